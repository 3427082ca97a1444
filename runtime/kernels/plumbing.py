"""Ops that make, forward or check a value without computing on it."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ...dialects import dialect_of
from ...dialects.tensorflow import kinds
from ...graph import PasslensError
from ...graph.dialect import Traits
from ...graph.dtypes import STRING
from ...graph.errors import LimitError
from ...graph.schema import message
from ...graph.tensors import numpy_type, to_array
from ...graph.values import Tensor
from ..pruning import INSTANTIATED_RESULTS
from ..state import State
from ..tokens import Task, trips
from ..values import Opaque, Value, describe, digest, encoded, is_array
from .registry import LARGEST, Unsupported, integers, make_room, stateful_kernel, type_of

_NOISE_STEPS = 2**10  # So that 1 + noise is exact, and below 2, in float16 too.


def kernel_by_traits(traits: Traits) -> Callable[..., Sequence[Value]] | None:
    """The kernels that every dialect gets."""
    if traits.constant:
        return const
    return placeholder if traits.input else identity if traits.forwards else no_op if traits.no_op else None


@stateful_kernel(*kinds.CONST)
def const(state: State, task: Task) -> Sequence[Value]:
    operation, largest = task.actor.operation, LARGEST.get() or 0
    if largest not in operation.constants:
        operation.constants[largest] = _decoded(
            dialect_of(state.graph).constant_value(operation.node), largest
        )
    value = operation.constants[largest]
    return (Opaque.input(state.label(operation.node) or "constant") if value is None else value,)


def _decoded(tensor: Value, largest: int) -> Value:
    """None if the file does not hold the value."""
    if not isinstance(tensor, Tensor) or tensor.shape.dims is None:
        return None
    if tensor.shape.dims == () and tensor.dtype != STRING:
        return _scalar(tensor.proto.SerializeToString())
    return _array(tensor, largest)


@lru_cache(1024)
def _scalar(stored: bytes) -> Value:
    """Most constants are one of a few small numbers."""
    return _array(Tensor(message("TensorProto").FromString(stored)), 0)


def _array(tensor: Tensor, largest: int) -> Value:
    if numpy_type(tensor.dtype) is None or 0 < largest < math.prod(tensor.shape.dims or ()):
        return Opaque(digest([tensor.digest]), "Const")
    stored = Tensor(tensor.proto)  # Weights that can no longer be read are an error.
    try:
        array = to_array(stored)
    except LimitError:
        raise
    except PasslensError:
        return None  # Graphs written for TensorBoard have their large constants cut out.
    array.flags.writeable = False
    return array if array.ndim or array.dtype == object else array[()]


@stateful_kernel("Placeholder", "PlaceholderV2")
def placeholder(state: State, task: Task) -> Sequence[Value]:
    return (Opaque.input(task.actor.node.name),)


@stateful_kernel(
    *kinds.IDENTITY, "IdentityN", "PlaceholderWithDefault", "PreventGradient", "Snapshot", "StopGradient"
)
def identity(state: State, task: Task, *values: Value) -> Sequence[Value]:
    return values


@stateful_kernel("ToBool")
def opaque_to_bool(state: State, task: Task, value: Value) -> Sequence[Value]:
    """An If takes an opaque predicate as it is, so its lowered form must decide the same value."""
    return (value,)


@stateful_kernel("_Arg", "_DeviceArg")
def instantiated_argument(state: State, task: Task) -> Sequence[Value]:
    """A dump of a function has it at the top level, with its arguments and results known by position."""
    return (Opaque.input(f"argument {task.actor.node.attr('index', 0)}"),)


@stateful_kernel(*INSTANTIATED_RESULTS)
def instantiated_result(state: State, task: Task, value: Value) -> Sequence[Value]:
    state.log(task, "write", f"result {task.actor.node.attr('index', 0)}", value)
    return ()


@stateful_kernel("NoOp")
def no_op(state: State, task: Task, *ignored: Value) -> Sequence[Value]:
    return ()


@stateful_kernel("Print")
def print_(state: State, task: Task, value: Value, *printed: Value) -> Sequence[Value]:
    state.log(task, "call", "Print", Opaque.made("Print", printed))
    return (value,)


@stateful_kernel("Assert")
def assert_(state: State, task: Task, condition: Value, *data: Value) -> Sequence[Value]:
    """An opaque condition is not decided: the check passes, and counts as a side effect."""
    if not is_array(condition):
        raise Unsupported
    if not condition:
        shown = " ".join(describe(value) for value in data)
        state.fail(task, f"the assertion is false{shown and ': '}{shown}", "assertion-failed")
    return ()


@stateful_kernel("CheckNumerics", "CheckNumericsV2")
def check_numerics(state: State, task: Task, value: Value) -> Sequence[Value]:
    if is_array(value) and not np.all(np.isfinite(value)):
        raise ValueError(f"{task.actor.node.attr('message', '')} the tensor has Inf or NaN values".strip())
    return (value,)


@stateful_kernel("RandomUniform")
def dropout_noise(state: State, task: Task, sizes: Value) -> Sequence[Value]:
    """TensorFlow 1 draws it even to keep every element, so if it were opaque, most models' outputs would be.

    Any other random value stays opaque, so that a branch on it can be chosen.
    """
    node = task.actor.node
    if state.probe or not (is_array(sizes) and "dropout" in node.name.lower() and state.borrower.is_active):
        raise Unsupported
    make_room(integers(sizes))
    name = int.from_bytes(digest([encoded(node.name)]))
    generator = np.random.default_rng([abs(state.settings.seed), name, *trips(task.iteration.tag)])
    steps = generator.integers(0, _NOISE_STEPS, integers(sizes), "uint16")
    return (np.asarray(steps / _NOISE_STEPS, type_of(task.actor.operation.attrs, "dtype")),)


@stateful_kernel("FakeParam")
def fake_param(state: State, task: Task) -> Sequence[Value]:
    """Fills a result that this branch has no value for. Nothing reads it."""
    return (Opaque.input("no value"),)
