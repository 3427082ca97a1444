"""PyTorch's higher-order ops, as structured control flow. They pass every outer value explicitly."""

from ...graph import Graph, Node
from ...graph.control import Branch, Call, Captured, Carried, Control, Loop, Scanned, Stacked
from ...graph.functions import function_in
from . import ops


def control_of(graph: Graph, node: Node) -> Control | None:
    inputs, body = node.inputs, function_in(node, "body")
    if node.op == ops.COND:
        arms = (Call(function_in(node, role), inputs[1:], role) for role in ("else", "then"))
        return Branch(next(iter(inputs), None), tuple(arms))
    if body not in graph.functions:
        return None
    if node.op in ops.WRAPPERS:
        return Call(body, inputs)
    if node.op not in ops.ROLES:
        return None
    carried = 0 if node.op == ops.MAP else _count(node, "init")
    own = min(len(inputs), carried + _count(node, "xs"))
    results = len(graph.functions[body].results)
    return Loop(
        body,
        tuple(Carried(inputs[at], at, at, at) for at in range(min(carried, own))),
        test=function_in(node, "cond") if node.op == ops.WHILE else None,
        captured=tuple(Captured(inputs[at], at) for at in range(own, len(inputs))),
        scanned=tuple(Scanned(inputs[at], at) for at in range(carried, own)),
        stacked=tuple(Stacked(at, at) for at in range(carried, results)),
    )


def _count(node: Node, argument: str) -> int:
    return sum(str(label).partition("[")[0] == argument for label in node.attr(ops.INPUTS, ()))
