"""The ops of ONNX that read better as an operator than as a call."""

from typing import Any

from ...graph import Graph, Node
from ...graph.spelling import NEGATIVE, NOT, Operand, Spelling, call, cast, infix, subscript
from ...graph.values import Tensor
from ..literals import small_value
from .types import ELEMENT_TYPES, GIVES_BOOL, GIVES_INT64

_SYMBOLS = {
    "Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Pow": "**", "Less": "<", "LessOrEqual": "<=",
    "Greater": ">", "GreaterOrEqual": ">=", "Equal": "==", "And": "and", "Or": "or", "Xor": "^",
    "BitwiseAnd": "&", "BitwiseOr": "|", "BitwiseXor": "^", "MatMul": "@",
}  # fmt: skip
_UNARY = {"Not": NOT, "Neg": NEGATIVE}
_TO_THE_END = 2**31 - 1
_MOST_AXES = 8


def op_spelling(graph: Graph, node: Node) -> Spelling | None:
    """For an op of the standard domain."""
    op, count = node.op, len(node.inputs)
    if op in _SYMBOLS and count == 2 and "axis" not in node.attrs:
        return infix(_SYMBOLS[op])
    if op in _UNARY and count == 1:
        return _UNARY[op]
    if op == "Mod" and count == 2:
        return call("fmod", 2) if node.attr("fmod", 0) else infix("%")
    if op == "Cast" and count == 1 and (to := ELEMENT_TYPES.get(node.attr("to", 0))):
        is_whole = graph[node.inputs[0].node].op in GIVES_BOOL | GIVES_INT64
        return cast(to, keeps_value=to in ("float32", "float64") or (is_whole and to in ("int32", "int64")))
    if op == "Gather" and count == 2 and 0 <= (axis := node.attr("axis", 0)) < _MOST_AXES:
        return subscript(":, " * axis, Operand(1))
    return _slice(graph, node) if op == "Slice" and count >= 3 else None


def _slice(graph: Graph, node: Node) -> Spelling | None:
    given = [_constant(graph, node, slot) for slot in range(1, len(node.inputs))]
    if len(given) > 4 or not all(isinstance(each, list) and len(each) == len(given[0]) for each in given):
        return None
    count = len(given[0])
    starts, ends, axes, steps = [*given, *[list(range(count)), [1] * count][len(given) - 2 :]]
    if not axes or not all(isinstance(a, int) and 0 <= a < _MOST_AXES for a in axes):
        return None
    items = [":"] * (max(axes) + 1)
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        if not all(isinstance(each, int) for each in (start, end, step)):
            return None
        is_open = end >= _TO_THE_END if step > 0 else end <= -_TO_THE_END
        first = start if start or step < 0 else ""
        items[axis] = f"{first}:{'' if is_open else end}{'' if step == 1 else f':{step}'}"
    return subscript(", ".join(items))


def _constant(graph: Graph, node: Node, slot: int) -> Any:
    source = graph[node.inputs[slot].node]
    value = source.attrs.get("value") if source.op == "Constant" or source.is_implicit else None
    return small_value(value) if isinstance(value, Tensor) else None
