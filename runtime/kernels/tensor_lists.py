"""TensorLists, which TensorFlow 2 uses in place of TensorArrays and stacks. A list is an immutable value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..state import State
from ..tokens import Task
from ..values import Opaque, Resource, Value, is_array
from .registry import Attributes, Unsupported, filled, integers, make_room, stateful_kernel, type_of


@dataclass(frozen=True, repr=False, eq=False)
class TensorList(Resource):
    items: tuple[Value, ...]
    """None where nothing has been set."""
    shape: Value

    @cached_property
    def name(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Opaque.made(f"of {len(self.items)}", self.items).name

    @property
    def label(self) -> str:
        return f"TensorList of {len(self.items):,}"

    def item(self, index: int, attrs: Attributes, hint: Value) -> Value:
        if not 0 <= index < len(self.items):
            raise IndexError(f"index {index} is outside a list of {len(self.items)}")
        return self.zeros((), attrs, hint) if self.items[index] is None else self.items[index]

    def stacked(self, indices: Sequence[int], attrs: Attributes, hint: Value) -> Value:
        rows = [self.item(index, attrs, hint) for index in indices]
        make_room([sum(row.size for row in rows)])
        return np.stack(rows) if rows else self.zeros((0,), attrs, hint)

    def zeros(self, leading: tuple[int, ...], attrs: Attributes, hint: Value) -> Value:
        shapes = [
            integers(hint),
            integers(self.shape),
            *(item.shape for item in self.items if is_array(item)),
        ]
        shape = next((each for each in shapes if min(each, default=0) >= 0), None)
        if shape is None:
            raise ValueError("nothing was set there, and the shape of an element is unknown")
        return filled((*leading, *shape), 0, type_of(attrs, "element_dtype"))


def _list_kernel(op: str) -> Callable[[Callable[..., Sequence[Value]]], None]:
    """Registers a `kernel(attrs, *inputs)` that is called only if no input is opaque."""

    def register(kernel: Callable[..., Sequence[Value]]) -> None:
        @stateful_kernel(op)
        def checked(state: State, task: Task, *inputs: Value) -> Sequence[Value]:
            if any(type(value) is Opaque for value in inputs):
                raise Unsupported
            return kernel(task.actor.operation.attrs, *inputs)

    return register


@_list_kernel("EmptyTensorList")
def empty(attrs: Attributes, shape: Value, capacity: Value) -> Sequence[Value]:
    return (TensorList((), shape),)


@_list_kernel("TensorListReserve")
def reserve(attrs: Attributes, shape: Value, length: Value) -> Sequence[Value]:
    make_room([length])
    return (TensorList((None,) * int(length), shape),)


@_list_kernel("TensorListFromTensor")
def from_tensor(attrs: Attributes, rows: Value, shape: Value) -> Sequence[Value]:
    return (TensorList(tuple(rows[index, ...] for index in range(len(rows))), np.array(rows.shape[1:])),)


@_list_kernel("TensorListLength")
def length(attrs: Attributes, source: TensorList) -> Sequence[Value]:
    return (np.int32(len(source.items)),)


@_list_kernel("TensorListGetItem")
def get_item(attrs: Attributes, source: TensorList, index: Value, shape: Value) -> Sequence[Value]:
    return (source.item(int(index), attrs, shape),)


@_list_kernel("TensorListSetItem")
def set_item(attrs: Attributes, source: TensorList, index: Value, item: Value) -> Sequence[Value]:
    items = list(source.items)
    if attrs.get("resize_if_index_out_of_bounds"):
        make_room([index])
        items += [None] * (int(index) + 1 - len(items))
    if not 0 <= index < len(items):
        raise IndexError(f"index {index} is outside a list of {len(items)}")
    items[int(index)] = item
    return (replace(source, items=tuple(items)),)


@_list_kernel("TensorListPushBack")
def push_back(attrs: Attributes, source: TensorList, item: Value) -> Sequence[Value]:
    return (replace(source, items=(*source.items, item)),)


@_list_kernel("TensorListPopBack")
def pop_back(attrs: Attributes, source: TensorList, shape: Value) -> Sequence[Value]:
    return (replace(source, items=source.items[:-1]), source.item(len(source.items) - 1, attrs, shape))


@_list_kernel("TensorListStack")
def stack(attrs: Attributes, source: TensorList, shape: Value) -> Sequence[Value]:
    return (source.stacked(range(len(source.items)), attrs, shape),)


@_list_kernel("TensorListResize")
def resize(attrs: Attributes, source: TensorList, size: Value) -> Sequence[Value]:
    make_room([size])
    return (replace(source, items=(*source.items, *(None,) * int(size))[: int(size)]),)


@_list_kernel("TensorListGather")
def gather(attrs: Attributes, source: TensorList, indices: Value, shape: Value) -> Sequence[Value]:
    return (source.stacked(integers(indices), attrs, shape),)


@_list_kernel("TensorListScatterIntoExistingList")
def scatter(attrs: Attributes, source: TensorList, rows: Value, indices: Value) -> Sequence[Value]:
    places = integers(indices)
    if min(places, default=0) < 0:
        raise IndexError(f"index {min(places)} is outside any list")
    make_room([size := max(places, default=-1) + 1])
    items = [*source.items, *(None,) * (size - len(source.items))]
    for position, index in zip(range(len(rows)), places, strict=True):
        items[index] = rows[position, ...]
    return (replace(source, items=tuple(items)),)


@_list_kernel("TensorListSplit")
def split(attrs: Attributes, whole: Value, shape: Value, lengths: Value) -> Sequence[Value]:
    return (TensorList(tuple(np.split(whole, np.cumsum(lengths))[:-1]), shape),)


@_list_kernel("TensorListConcatV2")
def concat(attrs: Attributes, source: TensorList, shape: Value, leading: Value) -> Sequence[Value]:
    if not source.items or any(item is None for item in source.items):
        raise Unsupported
    make_room([sum(item.size for item in source.items)])
    return np.concatenate(source.items), np.array([len(item) for item in source.items], np.int64)
