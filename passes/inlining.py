"""Puts a function's body in place of the node that runs it, in a dialect with structured control flow."""

from collections import Counter

from ..dialects import dialect_of
from ..dialects.ports import output_type
from ..graph import Graph, Node, Output
from ..graph.control import Call
from ..graph.functions import callees
from ..graph.node import RESULT
from .engine import Context


def caller_counts(graph: Graph) -> Counter[str]:
    return Counter(name for node in graph.all_nodes() for _, name in callees(graph, node))


def obstacle_to_inlining(graph: Graph, node: Node, call: Call) -> str:
    """Why `inline` cannot do it, to follow "because"; or nothing."""
    function = graph.functions.get(call.function)
    if function is None:
        return f"the graph has no function ‘{call.function}’"
    results = [graph[result] for result in function.results]
    is_short = max(graph.ports_read(node), default=-1) >= len(results)
    if len(function.arguments) != len(call.operands) or is_short or not all(each.inputs for each in results):
        return f"it does not fit the signature of ‘{call.function}’"
    if any(operand.node == node.id for operand in node.inputs):
        return "it reads its own output"
    if node.controls or function.control_results or any(edge.is_control for edge in graph.out_edges(node)):
        return "it has control edges"
    if len(results) != 1 and _is_wanted(graph, node):
        return "its outputs are fetched by its name"
    return ""


def inline(ctx: Context, node: Node, call: Call, callers: Counter[str]) -> dict[int, int]:
    """Returns the id that each of the function's nodes has now, and keeps `callers` true.

    The nodes of a function that nothing else calls move, and so keep their ids.
    """
    graph, node = ctx.graph, ctx.graph[node]
    function = graph.functions[call.function]
    signature = {*function.arguments, *function.results}
    body = [each for each in graph.nodes(function.name) if each.id not in signature]
    moves = callers[function.name] == 1
    ids = {each.id: each.id if moves else graph.fresh_id() for each in body}
    bound = dict(zip(function.arguments, call.operands, strict=True))

    def outside(value: Output) -> Output:
        return bound[value.node] if value.node in bound else Output(ids[value.node], value.port)

    results = [outside(graph[result].inputs[0]) for result in function.results]
    for each in body:
        copy = each._replace(
            id=ids[each.id],
            name=graph.unique_name(each.name, node.function),
            inputs=tuple(map(outside, each.inputs)),
            controls=tuple(ids[src] for src in each.controls if src in ids),
            function=node.function,
            origins=each.origins if moves else (each.id,),
        )
        graph.put(copy.id, copy)
        if not moves:
            callers.update(name for _, name in callees(graph, copy))
    callers.subtract(name for _, name in callees(graph, node))
    if moves:
        for node_id in signature:
            graph.remove(node_id)
        graph.put_function(function.name, None)
    for port, name in enumerate(node.output_names[: len(results)]):
        if _is_fetched_value(graph, node, name):
            op, attrs = dialect_of(graph).identity_op(output_type(graph, results[port]))
            copy = graph.add(name, op, [results[port]], attrs=attrs, origins=[node.id])
            results[port] = graph.update(copy, output_names=(name,)).out()
    if _is_wanted(graph, node):
        op, attrs = dialect_of(graph).identity_op(output_type(graph, results[0]))
        graph.update(node, op=op, inputs=results, attrs=attrs)
    else:
        graph.redirect({node.out(port): value for port, value in enumerate(results)})
        graph.remove(node)
    return ids


def _is_fetched_value(graph: Graph, node: Node, name: str) -> bool:
    """Whether a value of the node is fetched by its own name, and no output of the graph keeps that."""
    if not graph.info.names_values or node.function or name not in graph.info.fetches:
        return False
    return all(each.op != RESULT or each.attr("name", "") != name for each in graph.consumers(node))


def _is_wanted(graph: Graph, node: Node) -> bool:
    """Whether it is fetched by the node's name."""
    wanted = (each for each in graph.info.wanted() if each not in node.output_names)
    names = (tensor.partition(":")[0] if not graph.find(tensor) else tensor for tensor in wanted)
    is_output = any(reader.op == RESULT for reader in graph.consumers(node))  # Which keeps the name.
    return not node.function and not is_output and node.name in names
