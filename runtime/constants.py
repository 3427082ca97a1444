"""Computes small constants before any run, but only where every runtime must give the same bits.

Runtimes differ in the last digits of a function such as tanh, in the order of a sum, and in whether they
flush denormals to zero. So an op that touches floats is computed only if it never rounds, or if its result
here is exact. Otherwise its value is ROUNDED: constant, but not to be relied on.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ..dialects import dialect_of
from ..dialects.effects import is_stateful
from ..graph import Graph, Node, PasslensError
from ..graph.tensors import to_array
from .kernels import LARGEST, kernels_of
from .operation import Operation

ROUNDED: Any = object()

_MOST_ELEMENTS = 256
_as_fractions = np.frompyfunc(Fraction, 1, 1)


def constant_outputs(graph: Graph, node: Node, inputs: Sequence[Any]) -> list[Any]:
    """A node's outputs. Each of those and of `inputs` is an array, ROUNDED, or None if it is unknown.

    The list is empty if nothing can be told.
    """
    dialect = dialect_of(graph)
    traits = dialect.traits(node)
    if traits.constant:
        return _stored_value(graph, node)
    if not inputs or traits.input or traits.steers or is_stateful(graph, node):
        return []
    if any(value is None for value in inputs):
        return []
    if any(value is ROUNDED for value in inputs):
        return [ROUNDED]
    arrays = [np.asarray(value) for value in inputs]
    outputs = _by_kernel(graph, node, arrays)
    has_floats = any(value is not None and value.dtype.kind in "fc" for value in (*arrays, *outputs))
    may_round = has_floats and node.op not in dialect.never_rounds
    if may_round and not _is_exact(dialect.arithmetic.get(node.op), arrays, outputs):
        return [ROUNDED] * len(outputs)
    return [value if value is None else _unless_unportable(value) for value in outputs]


def _stored_value(graph: Graph, node: Node) -> list[Any]:
    tensor = dialect_of(graph).constant_value(node)
    if tensor is None or math.prod(tensor.shape.dims or ()) > _MOST_ELEMENTS:
        return []
    if str(tensor.dtype) == "bfloat16":  # It is held as float32, which rounds otherwise.
        return []
    try:
        return [_unless_unportable(to_array(tensor))]
    except PasslensError:
        return []


def _unless_unportable(value: np.ndarray) -> Any:
    """A denormal may be taken for zero, and runtimes disagree on the minimum of a NaN and a number."""
    if value.dtype.kind not in "fc":
        return value
    size = np.abs(value)
    return value if np.all((size == 0) | (size >= np.finfo(value.dtype).tiny)) else ROUNDED


def _is_exact(operator: Callable[..., Any] | None, inputs: list[np.ndarray], outputs: list[Any]) -> bool:
    values = [*inputs, *outputs]
    if operator is None or len(outputs) != 1:
        return False
    if not all(each is not None and each.dtype.kind in "biuf" and np.isfinite(each).all() for each in values):
        return False
    *operands, result = (_as_fractions(each.astype(object)) for each in values)
    try:
        return bool(np.all(operator(*operands) == result))
    except (TypeError, ValueError):  # A malformed node has other operands than its op takes.
        return False


def _by_kernel(graph: Graph, node: Node, inputs: list[np.ndarray]) -> list[Any]:
    token = LARGEST.set(_MOST_ELEMENTS)
    try:
        with np.errstate(all="ignore"):
            kernel = kernels_of(graph.info.dialect)[node.op]
            returned = kernel(Operation(graph, node).attrs, *inputs)
    except Exception:  # No kernel, or an error that is for a run to meet.
        return []
    finally:
        LARGEST.reset(token)
    outputs = [] if returned is None else returned if isinstance(returned, tuple) else [returned]
    return [np.asarray(output) if np.size(output) <= _MOST_ELEMENTS else None for output in outputs]
