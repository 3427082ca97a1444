"""How HLO's instructions read as Python."""

import re

from ...graph import Graph, Node
from ...graph.dtypes import BOOL
from ...graph.spelling import NEGATIVE, NOT, Spelling, call, cast, infix, subscript
from ...graph.types import TensorType
from ...graph.values import FunctionRef
from ...graph.wording import printable
from ..literals import attribute_literal
from ..names import function_name
from .ops import COMMUTATIVE, LOCATION_ATTRS, SHAPE

_SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "power": "**", "xor": "^"}
_LOGIC = {"and": "&", "or": "|"}
_DIRECTIONS = {"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "==", "NE": "!="}
_SHORT = {"exponential": "exp", "sine": "sin", "cosine": "cos", "log-plus-one": "log1p", "not": "invert"}
_SHOWN_WITH_SHAPE = {"reshape", "bitcast", "broadcast", "iota", "constant", "rng"}
_HIDDEN_ATTRS = {
    SHAPE,
    *LOCATION_ATTRS,
    "backend_config",
    "frontend_attributes",
    "sharding",
    "value",
    "api_version",
}
_SPANS = re.compile(r"\{(?:\[\d+:\d+(?::\d+)?\](?:, )?)+\}")


def op_spelling(graph: Graph, node: Node) -> Spelling:
    """Integers divide towards zero, unlike Python's, so `divide` and `remainder` stay calls for them."""
    op, count, result = node.op, len(node.inputs), _result(node)
    is_truth = (result.dtype, result.dims) == (BOOL, ())
    if count == 2:
        if symbol := _SYMBOLS.get(op):
            return infix(symbol)
        if op in _LOGIC:
            return infix(op if is_truth else _LOGIC[op])
        if op == "divide" and "int" not in str(result.dtype):
            return infix("/")
        if op == "compare" and "type" not in node.attrs and node.attr("direction", "") in _DIRECTIONS:
            return infix(_DIRECTIONS[node.attr("direction", "")])
        if op == "dot" and _is_matrix_product(graph, node):
            return infix("@")
    if count == 1 and (spelling := _unary(graph, node, result)):
        return spelling
    return call(_SHORT.get(op) or function_name(op), count, *_keywords(graph, node, result))


def _unary(graph: Graph, node: Node, result: TensorType) -> Spelling | None:
    op, operand = node.op, operand_type(graph, node, 0)
    if op == "negate":
        return NEGATIVE
    if op == "not" and (result.dtype, result.dims) == (BOOL, ()):
        return NOT
    if op == "convert" and result.dtype:
        return cast(str(result.dtype), keeps_value=operand.dtype in (BOOL, result.dtype))
    if op == "copy" or (op in ("reshape", "bitcast") and operand == result and result.dims == ()):
        return call(op, 1)._replace(keeps_value=True)
    if op == "slice" and _SPANS.fullmatch(spans := node.attr("slice", "")):
        return subscript(re.sub(r"[][{}]", "", re.sub(r"(:\d+):1\]", r"\1]", spans)))
    return None


def _keywords(graph: Graph, node: Node, result: TensorType) -> list[str]:
    keywords = []
    if node.op in _SHOWN_WITH_SHAPE and result.dims is not None:
        keywords.append(f"shape={list(result.dims)}")
    for name in node.attrs:
        if name not in _HIDDEN_ATTRS and (value := node.attrs[name]) != ():
            text = isinstance(value, FunctionRef) and _only_op(graph, value.name)
            keywords.append(f"{function_name(printable(name))}={text or attribute_literal(value)}")
    return keywords


def _only_op(graph: Graph, name: str) -> str:
    """`add`, for a computation that only adds its two parameters."""
    function = graph.functions.get(name)
    if function is None or len(function.results) != 1 or not graph[function.results[0]].inputs:
        return ""
    root = graph[graph[function.results[0]].inputs[0].node]
    is_plain = sorted(each.node for each in root.inputs) == sorted(function.arguments)
    return function_name(root.op) if is_plain and root.op in COMMUTATIVE else ""


def _is_matrix_product(graph: Graph, node: Node) -> bool:
    left, right = (len(operand_type(graph, node, slot).dims or ()) for slot in (0, 1))
    contracted = node.attr("lhs_contracting_dims", ()), node.attr("rhs_contracting_dims", ())
    return right <= 2 and contracted == ((left - 1,), (0,)) and not node.attr("lhs_batch_dims", ())


def _result(node: Node) -> TensorType:
    return node.types[0] if len(node.types) == 1 and isinstance(node.types[0], TensorType) else TensorType()


def operand_type(graph: Graph, node: Node, slot: int) -> TensorType:
    source, port = node.inputs[slot]
    found = next(iter(graph[source].types[port:]), None)
    return found if isinstance(found, TensorType) else TensorType()
