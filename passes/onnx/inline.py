"""Replaces each call to a local function by the function's body.

The call's attributes, or else the function's defaults, are bound in the copy, and an input that the call
omits stays omitted. A call is left if the function is recursive, or imports another opset than the model.
"""

from dataclasses import replace
from typing import Any

from ...dialects.onnx.markers import DOMAIN
from ...graph import TOP, Function, Graph, Node, Output, limits
from ...graph.control import Call
from ...graph.functions import reachable_functions
from ...graph.naming import unused_name
from ...graph.node import OMITTED
from ...graph.values import AttrPlaceholder, FunctionRef
from ..engine import Context, rewrite
from ..inlining import caller_counts, inline, obstacle_to_inlining
from ..unused_functions import remove_unused_functions
from .scopes import subgraphs


@rewrite("inline", dialects=("onnx",))
def inline_functions(ctx: Context) -> None:
    """Replace each call to one of the model's own functions by the function's body."""
    graph, taken = ctx.graph, dict.fromkeys(ctx.graph.bodies(), 0)
    functions, callers, inlined = list(graph.functions), caller_counts(graph), set()
    pending = graph.nodes(TOP)
    for node in (graph[each] for each in pending):
        pending += (inner for name in subgraphs(graph, node) for inner in graph.nodes(name))
        if node.op not in graph.functions:
            continue
        lacking = len(graph.functions[node.op].arguments) - len(node.inputs)
        if obstacle := _obstacle(graph, node, Call(node.op, (*node.inputs, *[node.out()] * lacking))):
            ctx.report("warning", "call-left", "{} still calls ‘{}’, because {}.", node, node.op, obstacle)
            continue
        omitted = [
            graph.add(f"{node.name}/omitted", OMITTED, function=node.function).out() for _ in range(lacking)
        ]
        graph.info = replace(graph.info, opsets={**_opsets(graph, node.op), **graph.info.opsets})
        copy = _bound_copy(graph, node, taken)
        callers[copy] = 1
        ids = inline(ctx, node, Call(copy, (*node.inputs, *omitted)), callers)
        limits.NODES.check(len(graph.by_id), "the inlined graph")
        pending += map(graph.__getitem__, ids.values())
        inlined.add(node.op)
        ctx.step("{} called ‘{}’, whose body now stands in its place.", node, node.op, kind="inline")
    called = reachable_functions(ctx.before, (n for name in inlined for n in ctx.before.nodes(name)))
    remove_unused_functions(ctx, inlined.union(called).intersection(functions))


def _obstacle(graph: Graph, node: Node, call: Call) -> str:
    if node.op in reachable_functions(graph, graph.nodes(node.op)):
        return "that function calls itself"
    if graph.info.model is None:
        return f"a graph read from {graph.info.format} lacks its functions' defaults and opsets"
    for domain, version in _opsets(graph, node.op).items():
        if (own := graph.info.opsets.get(domain, version)) != version:
            return f"that takes version {version} of ‘{domain or 'ai.onnx'}’, and the model {own}"
    given = _given_attributes(graph, node)
    if any(isinstance(value, FunctionRef) for value in given.values()):
        return "it passes a subgraph"
    passed = getattr(getattr(node.attrs.foreign, "proto", None), "attribute", ())
    for each in (*graph.info.model.local_functions[node.op].attribute_proto, *passed):
        value = given.get(each.name)  # A type, a sparse tensor or a missing one is only described, in text.
        is_text = any(isinstance(item, str) for item in (value if isinstance(value, tuple) else [value]))
        if is_text and each.type not in (each.STRING, each.STRINGS):
            return f"its attribute `{each.name}` cannot be copied"
    return obstacle_to_inlining(graph, node, call)


def _opsets(graph: Graph, function: str) -> dict[str, int]:
    from ...formats.onnx.reader import opsets_of

    return opsets_of(graph.info.model.local_functions[function])


def _given_attributes(graph: Graph, call: Node) -> dict[str, Any]:
    from ...formats.onnx.values import attribute_value

    defaults = graph.info.model.local_functions[call.op].attribute_proto
    external = graph.info.model.external
    given = {each.name: attribute_value(each, lambda *_: FunctionRef(""), external) for each in defaults}
    return given | {name: value for name, value in call.attrs.items() if name != DOMAIN}


def _bound_copy(graph: Graph, call: Node, taken: dict[str, int]) -> str:
    """A copy of the callee and its subgraphs for this one call. Returns its name."""
    given = _given_attributes(graph, call)
    copies = [(call.op, unused_name(call.name, taken))]

    def bound(value: Any) -> Any:
        if isinstance(value, FunctionRef) and value.name in graph.functions:
            copies.append((value.name, unused_name(f"{call.name}/{value.name}", taken)))
            return FunctionRef(copies[-1][1])
        return given.get(value.name) if isinstance(value, AttrPlaceholder) else value

    for old, new in copies:
        nodes, function = graph.nodes(old), graph.functions[old]
        ids = {node.id: graph.fresh_id() for node in nodes}
        for node in nodes:
            values = {name: bound(value) for name, value in node.attrs.items()}
            types = () if old == call.op else node.types  # A function's types hold for one use at most.
            copy = node._replace(
                id=ids[node.id],
                name=f"{call.name}/{node.name}",
                inputs=tuple(Output(ids[src], port) for src, port in node.inputs),
                attrs=node.attrs.updated(**values).without(*(n for n in values if values[n] is None)),
                function=new,
                origins=(node.id, call.id),
                types=types,
            )
            graph.put(copy.id, copy)
        arguments, results = (
            tuple(ids[each] for each in part) for part in (function.arguments, function.results)
        )
        graph.put_function(new, Function(new, arguments, results))
    return copies[0][1]
