"""TensorFlow's If, Case, While and calls, as structured control flow."""

from ...graph import Graph, Node
from ...graph.control import Bookkeeping, Branch, Call, Carried, Control, Loop
from ...graph.node import RESULT
from ...graph.values import FunctionRef
from . import kinds

_MOST_BOOKKEEPING_NODES = 20
_NO_FUNCTION = FunctionRef("")


def function_refs(node: Node) -> list[FunctionRef]:
    """By branch number, which for an If is else, then; or condition, body; or the one that is called."""
    if node.op in kinds.CASE:
        return [ref if isinstance(ref, FunctionRef) else _NO_FUNCTION for ref in node.attr("branches", ())]
    roles = ("else_branch", "then_branch") if node.op in kinds.IF else ("f",)
    return [node.attr(role, _NO_FUNCTION) for role in (("cond", "body") if node.op in kinds.WHILE else roles)]


def functional_control(node: Node, functions: list[str]) -> Control:
    """For an op in `kinds.FUNCTIONAL`, with its functions in the order of `function_refs`."""
    if node.op in kinds.CALL:
        return Call(functions[0], node.inputs)
    if node.op in kinds.WHILE:
        test, body = functions
        return Loop(body, tuple(Carried(value, at, at, at) for at, value in enumerate(node.inputs)), test)
    is_indexed, operands = node.op in kinds.CASE, node.inputs[1:]
    roles = map(str, range(len(functions))) if is_indexed else ("else", "then")
    arms = tuple(Call(function, operands, role) for function, role in zip(functions, roles, strict=True))
    return Branch(node.inputs[0] if node.inputs else None, arms, is_indexed)


def bookkeeping(graph: Graph, loop: Node) -> Bookkeeping:
    """Empty unless `loop` is a While in TensorFlow 2's layout whose first two values only go round."""
    functions = (
        [graph.functions.get(ref.name) for ref in function_refs(loop)] if loop.op in kinds.WHILE else []
    )
    if len(functions) != 2 or len(loop.inputs) < 2:
        return Bookkeeping()
    test, body = functions
    if not (test and body) or min(len(test.arguments), len(body.arguments), len(body.results)) < 2:
        return Bookkeeping()
    starts = [graph[src] for src, _ in loop.inputs[:2]]
    if any(node.op not in kinds.CONST for node in starts):
        return Bookkeeping()
    found = [*test.arguments[:2], *body.arguments[:2]]
    found += [edge.dst for edge in graph.uses(loop.id) if edge.src_port in (0, 1)]
    steps: list[int] = []
    for node in map(graph.__getitem__, found):  # All that reads them, which grows as it is found.
        if node.op in ("Add", "AddV2") and not steps:
            steps = [src for src, _ in node.inputs if src != body.arguments[0]]
            if len(steps) != 1 or graph[steps[0]].op not in kinds.CONST:
                return Bookkeeping()
        elif not (node.is_implicit or node.op == "Identity") or node.controls:
            return Bookkeeping()
        found += graph.consumer_ids(node.id)
        if len(found) > _MOST_BOOKKEEPING_NODES:
            return Bookkeeping()
    if not steps or {node for node in found if graph[node].op == RESULT} != set(body.results[:2]):
        return Bookkeeping()
    constants = (node for node in (*steps, *(start.id for start in starts)) if len(graph.uses(node)) == 1)
    return Bookkeeping((0, 1), frozenset([*found, *constants]))
