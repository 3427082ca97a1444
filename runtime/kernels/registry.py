"""The tables of kernels, and what kernels share."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from ...dialects import dialect_named
from ...graph import limits
from ...graph.dtypes import DType
from ...graph.tensors import numpy_type
from ..values import Value

Attributes = Mapping[str, Any]
F = TypeVar("F", bound=Callable[..., Any])

_kernels: dict[str, dict[str, Callable[..., Any]]] = defaultdict(dict)
_stateful_kernels: dict[str, dict[str, Callable[..., Sequence[Value]]]] = defaultdict(dict)

KERNELS, STATEFUL_KERNELS = _kernels["tensorflow"], _stateful_kernels["tensorflow"]
"""TensorFlow's tables, which the modules of this folder fill."""

LARGEST: ContextVar[int | None] = ContextVar("largest", default=None)
"""If set, a result of more elements is left opaque instead of being computed."""


class Unsupported(Exception):
    """Raised by a kernel for a case that it does not cover. It is borrowed, or else left opaque."""


class TooLarge(Unsupported):
    """The result would pass `LARGEST`, so it is left opaque."""


def kernels_of(dialect: str) -> Mapping[str, Callable[..., Any]]:
    """By op."""
    return _kernels[dialect]


def stateful_kernels_of(dialect: str) -> Mapping[str, Callable[..., Sequence[Value]]]:
    return _stateful_kernels[dialect]


def register_kernel(*ops: str, dialect: str = "tensorflow") -> Callable[[F], F]:
    """Make the decorated `function(attrs, *inputs)` the kernel of these ops, in place of any other.

    `attrs` has the op's defaults filled in, and the inputs are NumPy values, which it must not change.
    It returns one value, a tuple for several outputs, or None. An exception fails the run.
    It is not called if an input is dead or opaque.
    """
    return _registering(_kernels[dialect_named(dialect).name], ops)


def stateful_kernel(*ops: str, dialect: str = "tensorflow") -> Callable[[F], F]:
    """For a `function(state, task, *inputs)` that returns its outputs, and sees handles and opaque values."""
    return _registering(_stateful_kernels[dialect], ops)


def _registering(table: dict[str, Any], ops: tuple[str, ...]) -> Callable[[F], F]:
    if not ops or not all(isinstance(op, str) for op in ops):
        raise TypeError('name the ops, as in @register_kernel("MyOp")')

    def register(function: F) -> F:
        table.update(dict.fromkeys(ops, function))
        return function

    return register


def make_room(shape: Iterable[Any]) -> None:
    """Call this before making a tensor that may be far larger than the inputs."""
    count, largest = math.prod(int(size) for size in shape), LARGEST.get()
    if largest and count > largest:
        raise TooLarge
    limits.TENSOR_ELEMENTS.check(count, "a tensor in this run")
    limits.RUN_BYTES.check(count * 4, "this run")


def type_of(attrs: Attributes, name: str) -> np.dtype[Any]:
    """The NumPy type that an attribute names."""
    dtype = attrs.get(name)
    kind = numpy_type(dtype) if isinstance(dtype, DType) and str(dtype) != "bfloat16" else None
    if kind is None:
        raise Unsupported
    return kind


def integers(value: Value) -> list[int]:
    return [int(item) for item in np.ravel(value)]


def integer(value: Value) -> int:
    """An axis or the like, which TensorFlow takes as a scalar or as a vector of one."""
    if np.size(value) != 1:
        raise ValueError(f"it needs one integer, but gets {np.size(value)}")
    return integers(value)[0]


def filled(shape: Iterable[int], fill: int, kind: np.dtype[Any]) -> np.ndarray:
    sizes = tuple(shape)
    make_room(sizes)
    return np.full(sizes, b"" if kind.kind == "O" else fill, kind)
