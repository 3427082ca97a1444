"""Computes small constants with the executor's kernels, which are imported only when one is needed."""

import math
from dataclasses import dataclass
from typing import Any

from ...dialects.effects import is_stateful
from ...dialects.ports import known_shape
from ...dialects.tensorflow import kinds
from ...graph import Graph, Node, PasslensError
from ...graph.values import Tensor

_LARGEST = 256
_VARY_BETWEEN_RUNS = kinds.PLACEHOLDER | kinds.CONTROL_FLOW


@dataclass(frozen=True)
class Uniform:
    """A boolean tensor of known elements but unknown shape, since an unknown operand may broadcast it."""

    element: bool

    def __bool__(self) -> bool:
        return self.element

    def __str__(self) -> str:
        return str(self.element)


def evaluate(graph: Graph, node: Node, inputs: list[Any]) -> list[Any]:
    """A node's outputs, given its inputs with None for the unknown. Empty if they cannot be told."""
    if node.op in kinds.CONST:
        return _stored_value(node)
    if any(value is None or isinstance(value, Uniform) for value in inputs):
        return _whatever_the_shapes(node.op, inputs)
    if not inputs or node.op in _VARY_BETWEEN_RUNS:
        return []
    return [] if is_stateful(graph, node) else _by_kernel(graph, node, inputs)


def chosen_branch(graph: Graph, node: Node, selector: Any) -> int | None:
    """The output or the branch function that a value selects; None if it is unknown or no valid choice."""
    if selector is None or getattr(selector, "ndim", 0):
        return None
    if node.op in kinds.SWITCH or node.op in kinds.IF:
        if isinstance(selector, Uniform) and node.op in kinds.IF and not _takes_a_scalar(graph, node):
            return None
        return kinds.TRUE_PORT if selector else kinds.FALSE_PORT
    ways = node.attr("num_outs", 0) if node.op in kinds.SWITCH_N else len(node.attr("branches", ()))
    if not ways or not str(selector).removeprefix("-").isdigit():
        return None
    return int(selector) if 0 <= int(selector) < ways else ways - 1


def _takes_a_scalar(graph: Graph, choice: Node) -> bool:
    """To an If, a vector of falses is true. One that TensorFlow lowers to Switches takes no vector."""
    is_lowered = choice.attr("_lower_using_switch_merge", False)
    return is_lowered or known_shape(graph, choice.inputs[0]).dims == ()


def _stored_value(const: Node) -> list[Any]:
    from ...graph.tensors import to_array

    tensor = const.attrs.get("value")
    if not isinstance(tensor, Tensor) or math.prod(tensor.shape.dims or ()) > _LARGEST:
        return []
    if str(tensor.dtype) == "bfloat16":  # It is held as float32, which rounds otherwise.
        return []
    try:
        return [to_array(tensor)]
    except PasslensError:
        return []


def _whatever_the_shapes(op: str, inputs: list[Any]) -> list[Any]:
    """Logic goes element by element, and one operand may decide, as in `is_training and step < 100`."""
    if op not in ("LogicalAnd", "LogicalOr", "LogicalNot", "Squeeze"):
        return []
    truths = {None if value is None or getattr(value, "ndim", 0) else bool(value) for value in inputs}
    if op in ("LogicalAnd", "LogicalOr") and (decisive := op == "LogicalOr") in truths:
        return [Uniform(decisive)]
    return [] if None in truths else [Uniform(all(truths) != (op == "LogicalNot"))]


def _by_kernel(graph: Graph, node: Node, inputs: list[Any]) -> list[Any]:
    import numpy as np

    from ...runtime.kernels import KERNELS, LARGEST
    from ...runtime.operation import Operation

    token = LARGEST.set(_LARGEST)
    try:
        with np.errstate(all="ignore"):
            returned = KERNELS[node.op](Operation(graph, node).attrs, *map(np.asarray, inputs))
    except Exception:  # No kernel, or an error that is for a run to meet.
        return []
    finally:
        LARGEST.reset(token)
    outputs = [] if returned is None else returned if isinstance(returned, tuple) else [returned]
    return [np.asarray(output) if np.size(output) <= _LARGEST else None for output in outputs]
