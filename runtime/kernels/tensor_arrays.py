"""TensorArrays: each element is written once, except that a gradient array adds up its writes.

Graphs order these ops by passing a dummy `flow` value along. A write that involves anything opaque goes into
the flow instead of the array, and so reaches just the reads that are ordered after it, under any schedule.
"""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ...graph.values import Shape
from ..state import State
from ..tokens import Task
from ..values import Opaque, Resource, Value, is_array
from .registry import Attributes, filled, integers, make_room, stateful_kernel, type_of

_FLOW = np.float32(0)


class TensorArray(Resource):
    def __init__(self, name: str, size: int, task: Task, original: "TensorArray | None" = None) -> None:
        self.name, self.size, self.original = name, size, original
        self.attrs = original.attrs if original else task.actor.operation.attrs
        self.elements: dict[int, Value] = {}
        self.cleared: set[int] = set()
        self.gradients: dict[str, TensorArray] = {}
        self.shape = self.attrs["element_shape"].dims

    def write(self, index: int, value: Value) -> None:
        if index >= self.size and self.attrs["dynamic_size"] and not self.original:
            self.size = index + 1
        self._check(index)
        if index in self.elements and not self.original:
            raise ValueError(f"element {index} has already been written")
        self.elements[index] = self.elements[index] + value if index in self.elements else value
        self.shape = value.shape

    def read(self, index: int) -> Value:
        self._check(index)
        if index in self.cleared:
            raise ValueError(f"element {index} was cleared when it was first read")
        if self.attrs["clear_after_read"]:
            self.cleared.add(index)
        if index in self.elements:
            return self.elements[index]
        model = self.original and self.original.elements.get(index)
        return self.zeros(()) if model is None else np.zeros_like(model)

    def zeros(self, leading: tuple[int, ...], hint: Shape | None = None) -> Value:
        shapes = (self.shape, self.original and self.original.shape, hint and hint.dims)
        shape = next((each for each in shapes if each is not None and min(each, default=0) >= 0), None)
        if shape is None:
            raise ValueError("nothing was written there, and the shape of an element is unknown")
        return filled((*leading, *shape), 0, type_of(self.attrs, "dtype"))

    def _check(self, index: int) -> None:
        if not 0 <= index < self.size:
            raise IndexError(f"index {index} is outside an array of {self.size}")


def _access(op: str, *, writes: bool = False) -> Callable[[Callable[..., Value]], None]:
    """Registers a `kernel(attrs, array, *operands)` that gets only numbers. A write returns nothing."""

    def register(kernel: Callable[..., Value]) -> None:
        @stateful_kernel(f"{op}V3")
        def access(state: State, task: Task, array: Value, *inputs: Value) -> Sequence[Value]:
            *operands, flow = inputs
            is_known = type(array) is TensorArray
            if is_known and all(map(is_array, inputs)):
                result = kernel(task.actor.operation.attrs, array, *operands)
                return result if type(result) is tuple else (flow if writes else result,)
            known = sorted(array.elements.items()) if is_known and not writes else []
            value = Opaque.made(op, [*inputs, *chain.from_iterable(known)])
            return (value, Opaque.made("Lengths", [value])) if op == "TensorArrayConcat" else (value,)

    return register


@stateful_kernel("TensorArrayV3")
def tensor_array(state: State, task: Task, size: Value) -> Sequence[Value]:
    if not is_array(size):
        return (TensorArray(state.label(task.actor.node), 0, task), Opaque.made("TensorArray", [size]))
    if size < 0:
        raise ValueError(f"its size is {size}")
    return (TensorArray(state.label(task.actor.node), int(size), task), _FLOW)


@stateful_kernel("TensorArrayGradV3")
def gradient_array(state: State, task: Task, array: Value, flow: Value) -> Sequence[Value]:
    source = task.actor.node.attr("source", "")
    if type(array) is not TensorArray:
        return (Opaque.made(f"gradient {source}", [array]), Opaque.made("TensorArrayGrad", [array, flow]))
    if source not in array.gradients:
        array.gradients[source] = TensorArray(f"{array.name} {source}", array.size, task, array)
    return (array.gradients[source], flow)


@_access("TensorArrayWrite", writes=True)
def write(attrs: Attributes, array: TensorArray, index: Value, value: Value) -> None:
    array.write(int(index), value)


@_access("TensorArrayScatter", writes=True)
def scatter(attrs: Attributes, array: TensorArray, indices: Value, rows: Value) -> None:
    for position, index in zip(range(len(rows)), integers(indices), strict=True):
        array.write(index, rows[position, ...])


@_access("TensorArraySplit", writes=True)
def split(attrs: Attributes, array: TensorArray, whole: Value, lengths: Value) -> None:
    for index, part in enumerate(np.split(whole, np.cumsum(lengths)[:-1])):
        array.write(index, part)


@_access("TensorArrayRead")
def read(attrs: Attributes, array: TensorArray, index: Value) -> Value:
    return array.read(int(index))


@_access("TensorArrayGather")
def gather(attrs: Attributes, array: TensorArray, indices: Value) -> Value:
    rows = [array.read(index) for index in integers(indices)]
    make_room([sum(row.size for row in rows)])
    return np.stack(rows) if rows else array.zeros((0,), attrs["element_shape"])


@_access("TensorArrayConcat")
def concat(attrs: Attributes, array: TensorArray) -> Value:
    make_room([array.size])
    parts = [array.read(index) for index in range(array.size)]
    make_room([sum(part.size for part in parts)])
    return np.concatenate(parts), np.array([len(part) for part in parts], np.int64)


@_access("TensorArraySize")
def size(attrs: Attributes, array: TensorArray) -> Value:
    return np.int32(array.size)
