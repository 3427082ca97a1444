"""How MLIR's ops read as code."""

import re
from math import inf
from typing import Any

from ...graph import Graph, Node
from ...graph.dtypes import BOOL
from ...graph.spelling import NEGATIVE, NOT, Operand, Precedence, Spelling, call, cast, infix, subscript
from ...graph.types import TensorType
from ...graph.values import Tensor
from ...graph.wording import printable
from ..literals import attribute_literal, small_value
from ..sources import sources_of
from . import ops

_HLO_SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "power": "**", "dot": "@", "xor": "^"}
_ARITH_SYMBOLS = {"addi": "+", "addf": "+", "subi": "-", "subf": "-", "muli": "*", "mulf": "*", "divf": "/"}
_SYMBOLS = {
    **{op: symbol for name, symbol in _HLO_SYMBOLS.items() for op in ops.hlo(name)},
    **{f"arith.{name}": symbol for name, symbol in _ARITH_SYMBOLS.items()},
    "arith.xori": "^",
    "arith.floordivsi": "//",
}
_LOGIC = {
    **dict.fromkeys((*ops.hlo("and"), "arith.andi"), ("&", "and")),
    **dict.fromkeys((*ops.hlo("or"), "arith.ori"), ("|", "or")),
}
_DIRECTIONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_PREDICATES = {
    "arith.cmpi": ("==", "!=", "<", "<=", ">", ">=", "ult", "ule", "ugt", "uge"),
    "arith.cmpf": (
        *("false", "==", ">", ">=", "<", "<=", "one", "ord"),
        *("ueq", "ugt", "uge", "ult", "ule", "!=", "uno", "true"),
    ),
}
"""By their numbers. Those with no symbol differ from Python's operators on signs or on NaN."""
_COMPARE, _CONVERT, _DIVIDE, _NOT = (ops.hlo(name) for name in ("compare", "convert", "divide", "not"))
_NEGATE, _TUPLE_ITEM = {*ops.hlo("negate"), "arith.negf"}, ops.hlo("get_tuple_element")
_REDUCE = ops.hlo("reduce")
_REDUCTIONS = {"add": ("sum", 0), "multiply": ("prod", 1), "maximum": ("max", -inf), "minimum": ("min", inf)}
_FAMILIAR = re.compile(r"^(?:stablehlo|mhlo|chlo|arith|math)\.")
_DEFAULT = re.compile(r"#arith\.\w+<none>|DEFAULT")
_STRUCT = re.compile(r"#\w+\.\w+<(\w+ = \[[\d, ]*\](?:, \w+ = (?:\[[\d, ]*\]|\d+))*)>")
_CONSTANT_MAP = re.compile(r"affine_map<\(\) -> \((-?\d+)\)>")


def op_spelling(graph: Graph, node: Node) -> Spelling:
    op, count = node.op, len(node.inputs)
    result = node.types[0] if node.types and isinstance(node.types[0], TensorType) else TensorType()
    is_truth = (result.dtype, result.dims) == (BOOL, ())
    if count == 2:
        if op in _SYMBOLS:
            return infix(_SYMBOLS[op])
        if op in _LOGIC:
            return infix(_LOGIC[op][is_truth])
        if op in _DIVIDE and "int" not in str(result.dtype):
            return infix("/")
        if op in _COMPARE and node.attr("compare_type", "") != "TOTALORDER":
            return _comparison(_DIRECTIONS.get(node.attr("comparison_direction", ""), ""), node)
        if op in _PREDICATES and 0 <= (number := node.attr("predicate", -1)) < len(_PREDICATES[op]):
            return _comparison(_PREDICATES[op][number], node)
        if op in _REDUCE and (name := _reduction(graph, node)):
            return call(name, 1, f"axis={attribute_literal(node.attr('dimensions', ()))}")
    if count == 1:
        if op in _NEGATE:
            return NEGATIVE
        if op in _NOT and is_truth:
            return NOT
        if op in _CONVERT and result.dtype:
            is_float = str(result.dtype) in ("float32", "float64")
            return cast(str(result.dtype), keeps_value=is_float or is_bool_conversion(graph, node))
        if op in _TUPLE_ITEM:
            return subscript(str(node.attr("index", 0)))
        if op == ops.ARM and "cases" in node.attrs:
            return Spelling(
                (attribute_literal(node.attrs["cases"]), ".index(", Operand(0), ")"), Precedence.ATOM
            )
    if op == ops.RANGE:
        if not count and (bounds := _constant_bounds(node)):
            return call("range", 0, *bounds)
        if count == 3 and len(node.types) == 1 and {ops.SOURCE, ops.PATH}.issuperset(node.attrs):
            return call("range", 3)
    return _as_call(node)


def is_bool_conversion(graph: Graph, node: Node) -> bool:
    """Whether it turns a boolean into 0 or 1."""
    if node.op not in _CONVERT or len(node.inputs) != 1:
        return False
    source, port = node.inputs[0]
    return graph[source].types[port : port + 1] == (TensorType(BOOL, ()),)


def _reduction(graph: Graph, node: Node) -> str:
    """Its usual name, if it starts from the value that changes nothing."""
    name, neutral = _REDUCTIONS.get(node.attr("applies", "").rpartition(".")[2], ("", None))
    start = graph[sources_of(graph).origin(node.inputs[1]).node]
    value = start.attrs.get("value") if start.op in ops.CONSTANTS else None
    return name if isinstance(value, Tensor) and small_value(value) == neutral else ""


def _comparison(symbol: str, node: Node) -> Spelling:
    return call(symbol, 2) if symbol.isalpha() else infix(symbol) if symbol else _as_call(node)


def _constant_bounds(node: Node) -> list[str]:
    start, end = (_CONSTANT_MAP.fullmatch(node.attr(f"{side}BoundMap", "")) for side in ("lower", "upper"))
    return [start[1], end[1], str(node.attr("step", 1))] if start and end else []


def _as_call(node: Node) -> Spelling:
    keywords = []
    for name, value in node.attrs.items():
        if name.startswith("_") or name in (ops.SOURCE, ops.PATH) or _is_default(value):
            continue
        if isinstance(value, str) and (fields := _STRUCT.fullmatch(value)):
            keywords.append(fields[1].replace(" = ", "="))
        else:
            keywords.append(f"{printable(name)}={attribute_literal(value)}")
    return call(printable(_FAMILIAR.sub("", node.op)), len(node.inputs), *keywords)


def _is_default(value: Any) -> bool:
    items = value if isinstance(value, tuple) else (value,)
    return all(isinstance(each, str) and _DEFAULT.fullmatch(each) for each in items)
