"""StableHLO's, `scf`'s and `affine`'s loops and branches, and calls, as structured control flow.

The outer values that an op's regions read follow its own operands, and their own arguments.
"""

from ...graph import Graph, Node
from ...graph.control import Branch, Call, Captured, Carried, Control, Loop, Scanned
from ...graph.functions import function_in
from . import ops
from .spelling import is_bool_conversion


def control_of(graph: Graph, node: Node) -> Control | None:
    op, selector, operands = node.op, next(iter(node.inputs), None), node.inputs[1:]
    if op in ops.CALLS:
        callee = function_in(node, ops.CALLS[op])
        return Call(callee, node.inputs) if callee else None
    if op in ops.IFS and function_in(node, "then"):
        return Branch(
            selector, tuple(Call(function_in(node, role), operands, role) for role in ("else", "then"))
        )
    if op in ops.CASES and (branches := node.attr(ops.BRANCHES, ())):
        if (
            len(branches) == 2 and selector and is_bool_conversion(graph, graph[selector.node])
        ):  # JAX's `cond`.
            no, yes = map(str, branches)
            return Branch(selector, (Call(no, operands, "else"), Call(yes, operands, "then")))
        arms = (Call(str(each), operands, str(at)) for at, each in enumerate(branches))
        return Branch(selector, tuple(arms), is_indexed=True)
    is_loop = op in ops.WHILES or op in ops.FORS or (op in ops.PARALLEL_LOOPS and not node.types)
    return _loop(graph, node) if is_loop and function_in(node, "body") in graph.functions else None


def _loop(graph: Graph, node: Node) -> Loop | None:
    body = graph.functions[function_in(node, "body")]
    own = sum(ops.CAPTURED not in graph[each].attrs for each in body.arguments)
    counts = ops.COUNTS in node.attrs
    inputs = (node.inputs[1:2] + node.inputs[3:]) if counts else node.inputs  # One for each argument.
    if len(inputs) != len(body.arguments):
        return None
    captured = tuple(Captured(inputs[at], at) for at in range(own, len(inputs)))
    if ops.ROTATED in node.attrs and own:
        carried = tuple(Carried(inputs[at], at, at, at - 1) for at in range(1, own))
        return Loop(body.name, carried, condition=Carried(inputs[0], 0, 0, None), captured=captured)
    if node.op in ops.WHILES:
        carried = tuple(Carried(inputs[at], at, at, at) for at in range(own))
        return Loop(body.name, carried, test=function_in(node, "cond"), captured=captured)
    indices = min(own, 1) if node.op in ops.FORS else own
    carried = tuple(Carried(inputs[at], at, at - indices, at - indices) for at in range(indices, own))
    if counts and own:
        return Loop(body.name, carried, trip_count=inputs[0], counter=0, captured=captured)
    return Loop(body.name, carried, captured=captured, scanned=tuple(map(Scanned, inputs, range(indices))))
