"""The ops of TensorFlow that read better as an operator than as a call. GraphEngine shares them."""

from typing import Any

from ...graph import Graph, Node
from ...graph.dtypes import UNKNOWN
from ...graph.spelling import (
    NEGATIVE,
    NOT,
    SAME,
    Operand,
    Spelling,
    call,
    cast,
    infix,
    listed,
    method,
    subscript,
)
from ...graph.values import Tensor
from ..literals import small_value
from . import kinds

_SYMBOLS = {
    "Add": "+", "AddV2": "+", "BiasAdd": "+", "Sub": "-", "Mul": "*", "RealDiv": "/", "FloorDiv": "//",
    "FloorMod": "%", "Pow": "**", "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=",
    "Equal": "==", "NotEqual": "!=", "LogicalAnd": "and", "LogicalOr": "or", "BitwiseAnd": "&",
    "BitwiseOr": "|", "BitwiseXor": "^", "MatMul": "@", "BatchMatMul": "@", "BatchMatMulV2": "@",
}  # fmt: skip
_FIXED = {
    **{op: infix(symbol) for op, symbol in _SYMBOLS.items()},
    "LogicalNot": NOT,
    "Neg": NEGATIVE,
    "ReadVariableOp": SAME,
    "Minimum": call("min", 2),
    "Maximum": call("max", 2),
    "Select": call("where", 3),
    "SelectV2": call("where", 3),
    "ToBool": cast("bool", keeps_value=False),
    "AssignVariableOp": method("assign", 2),
    "AssignAddVariableOp": method("assign_add", 2),
    "AssignSubVariableOp": method("assign_sub", 2),
    "Assign": method("assign", 2),
    "AssignAdd": method("assign_add", 2),
    "AssignSub": method("assign_sub", 2),
}
_OPERAND_COUNTS = {op: sum(isinstance(p, Operand) for p in each.parts) for op, each in _FIXED.items()}
_REDUCTIONS = {op: f"reduce_{op.lower()}" for op in ("Min", "Max", "Sum", "Mean", "Prod", "All", "Any")}
_TRANSPOSES = ("transpose_a", "transpose_b", "adj_x", "adj_y", "transpose_x1", "transpose_x2")
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def op_spelling(graph: Graph, node: Node) -> Spelling | None:
    op, count = node.op, len(node.inputs)
    if op in _FIXED:
        is_transposed = _SYMBOLS.get(op) == "@" and any(node.attr(name, False) for name in _TRANSPOSES)
        is_by_channel = op == "BiasAdd" and node.attr("data_format", "NHWC") != "NHWC"
        return _FIXED[op] if count == _OPERAND_COUNTS[op] and not (is_transposed or is_by_channel) else None
    if op == "Cast" and count == 1 and (to := node.attr("DstT", UNKNOWN)):
        source, target = str(node.attr("SrcT", UNKNOWN)), str(to)
        is_whole = source in ("bool", "int8", "uint8", "int16", "int32", "int64")
        keeps = target in ("float32", "float64") or (is_whole and target in ("int32", "int64"))
        return cast(target, keeps_value=source == target or (keeps and "complex" not in source))
    if op == "StridedSlice" and count == 4:
        return _slice(graph, node)
    if op == "Pack" and node.attr("axis", 0) == 0:
        return Spelling(listed("[", [*map(Operand, range(count))], "]"))
    if op in _REDUCTIONS:
        return call(_REDUCTIONS[op], count, *["keep_dims=True"] * node.attr("keep_dims", False))
    return None


def _slice(graph: Graph, node: Node) -> Spelling | None:
    bounds = [_constant(graph, node, slot) for slot in (1, 2, 3)]
    if not all(isinstance(each, list) and each and len(each) == len(bounds[0]) for each in bounds):
        return None
    items = []
    for axis, (begin, end, stride) in enumerate(zip(*bounds, strict=True)):
        no_begin, no_end, is_ellipsis, is_new, shrinks = (node.attr(m, 0) >> axis & 1 for m in _MASKS)
        span = f"{'' if no_begin else begin}:{'' if no_end else end}{'' if stride == 1 else f':{stride}'}"
        items.append("..." if is_ellipsis else "None" if is_new else str(begin) if shrinks else span)
    return subscript(", ".join(items))


def _constant(graph: Graph, node: Node, slot: int) -> Any:
    source = graph[node.inputs[slot].node]
    value = source.attrs.get("value") if source.op in kinds.CONST else None
    return small_value(value) if isinstance(value, Tensor) and "int" in str(value.dtype) else None
