"""HLO's `while`, `conditional`, `call` and `fusion`, as structured control flow.

Tuples are already taken apart, so a node has one input for each argument of the functions that it runs.
"""

from ...graph import Graph, Node
from ...graph.control import Branch, Call, Carried, Control, Loop
from ...graph.dtypes import BOOL
from ...graph.functions import function_in
from .spelling import operand_type


def control_of(graph: Graph, node: Node) -> Control | None:
    match node.op:
        case "fusion" | "call" if function := function_in(node, "calls") or function_in(node, "to_apply"):
            return Call(function, node.inputs)
        case "while":
            carried = tuple(Carried(value, at, at, at) for at, value in enumerate(node.inputs))
            return Loop(function_in(node, "body"), carried, test=function_in(node, "condition"))
        case "conditional":
            return _branch(graph, node)
    return None


def _branch(graph: Graph, node: Node) -> Branch:
    """Each arm has operands of its own. By a predicate the true arm is first; by an index, arm 0."""
    names = [each.name for each in node.attr("branch_computations", ())]
    names = names or [function_in(node, "true_computation"), function_in(node, "false_computation")]
    arms, start = [], 1
    for at, name in enumerate(names):
        count = len(graph.functions[name].arguments) if name in graph.functions else 0
        arms.append(Call(name, node.inputs[start : start + count], str(at)))
        start += count
    if not node.inputs:
        return Branch(None, tuple(arms), is_indexed=True)
    selector, is_predicate = node.inputs[0], operand_type(graph, node, 0).dtype == BOOL
    if len(arms) != 2 or not (is_predicate or _is_converted_predicate(graph, graph[selector.node])):
        return Branch(selector, tuple(arms), is_indexed=True)
    no, yes = reversed(arms) if is_predicate else arms
    return Branch(selector, (no._replace(role="else"), yes._replace(role="then")))


def _is_converted_predicate(graph: Graph, node: Node) -> bool:
    """JAX writes `cond` as a choice by index, 0 or 1. The conversion may be the root of a fusion."""
    fused = graph.functions.get(function_in(node, "calls")) if node.op == "fusion" else None
    if fused and len(fused.results) == 1 and (root := graph[fused.results[0]].inputs):
        node = graph[root[0].node]
    return node.op == "convert" and len(node.inputs) == 1 and operand_type(graph, node, 0).dtype == BOOL
