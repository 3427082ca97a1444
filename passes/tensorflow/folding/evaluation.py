"""Which way a constant sends a Switch, an If or a Case. The kernels are imported only when needed."""

from dataclasses import dataclass
from typing import Any

from ....dialects.ports import known_shape
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.in_functions import LOWER
from ....graph import Graph, Node

_LOGIC = ("LogicalAnd", "LogicalOr", "LogicalNot", "Squeeze")


@dataclass(frozen=True)
class Uniform:
    """A boolean tensor of known elements but unknown shape, since an unknown operand may broadcast it."""

    element: bool

    def __bool__(self) -> bool:
        return self.element

    def __str__(self) -> str:
        return str(self.element)


def evaluate(graph: Graph, node: Node, inputs: list[Any]) -> list[Any]:
    """As `constant_outputs`, with logic that one known operand decides."""
    if node.op in _LOGIC:
        known = [None if is_rounded(value) else value for value in inputs]
        is_partial = any(value is None or isinstance(value, Uniform) for value in known)
        if is_partial and (decided := _elementwise_logic(node.op, known)):
            return decided
    if any(value is None or isinstance(value, Uniform) for value in inputs) and node.op not in kinds.CONST:
        return []
    from ....runtime.constants import constant_outputs

    return constant_outputs(graph, node, inputs)


def is_rounded(value: Any) -> bool:
    if value is None:
        return False
    from ....runtime.constants import ROUNDED

    return value is ROUNDED


def chosen_branch(graph: Graph, node: Node, selector: Any) -> int | None:
    """The output or the branch function that a value selects; None if it is unknown or no valid choice."""
    if selector is None or is_rounded(selector) or getattr(selector, "ndim", 0):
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
    is_lowered = choice.attr(LOWER, False)
    return is_lowered or known_shape(graph, choice.inputs[0]).dims == ()


def _elementwise_logic(op: str, inputs: list[Any]) -> list[Any]:
    """Logic goes element by element, and one operand may decide, as in `is_training and step < 100`."""
    truths = {None if value is None or getattr(value, "ndim", 0) else bool(value) for value in inputs}
    if op in ("LogicalAnd", "LogicalOr") and (decisive := op == "LogicalOr") in truths:
        return [Uniform(decisive)]
    return [] if None in truths else [Uniform(all(truths) != (op == "LogicalNot"))]
