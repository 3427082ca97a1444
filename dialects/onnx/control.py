"""ONNX's If, Loop and Scan, as structured control flow.

The outer values that a node's subgraphs read follow its own inputs, and their own arguments.
"""

from ...graph import Graph, Node, Output
from ...graph.control import Branch, Call, Captured, Carried, Loop, Scanned, Stacked
from ...graph.functions import function_in
from ...graph.node import OMITTED

CAPTURED = "_captured"
"""The attribute that marks an argument of a subgraph as an outer value."""


def if_control(graph: Graph, node: Node) -> Branch:
    arms = (Call(function_in(node, f"{role}_branch"), node.inputs[1:], role) for role in ("else", "then"))
    return Branch(_given(graph, node, 0), tuple(arms))


def loop_control(graph: Graph, node: Node) -> Loop:
    """The inputs are (trip count, condition, variables...), and so are the body's, with the trip's number."""
    body = function_in(node, "body")
    own, results = _signature(graph, body)
    variables = max(0, min(own - 2, results - 1))
    return Loop(
        body,
        tuple(Carried(_given(graph, node, 2 + at), 2 + at, 1 + at, at) for at in range(variables)),
        condition=Carried(_given(graph, node, 1), 1, 0, None),
        trip_count=_given(graph, node, 0),
        counter=0,
        captured=tuple(Captured(node.inputs[at], at) for at in range(2 + variables, len(node.inputs))),
        stacked=tuple(Stacked(1 + at, at) for at in range(variables, results - 1)),
    )


def scan_control(graph: Graph, node: Node) -> Loop:
    """The inputs are (variables..., scanned...). Opset 8 puts lengths first, and has a batch axis."""
    body = function_in(node, "body")
    own, results = _signature(graph, body)
    is_batched = body in graph.functions and len(node.inputs) == len(graph.functions[body].arguments) + 1
    inputs = node.inputs[is_batched:]
    own = min(own, len(inputs))
    variables = min(own, max(0, own - node.attr("num_scan_inputs", 0)))

    def layout(side: str, at: int) -> tuple[int, bool]:
        axes = node.attr(f"scan_{side}_axes", ())
        directions = node.attr(
            "directions" if is_batched and side == "input" else f"scan_{side}_directions", ()
        )
        return axes[at] if at < len(axes) else int(is_batched), at < len(directions) and bool(directions[at])

    return Loop(
        body,
        tuple(Carried(inputs[at], at, at, at) for at in range(variables)),
        trip_count=_given(graph, node, 0) if is_batched else None,
        is_batched=is_batched,
        captured=tuple(Captured(inputs[at], at) for at in range(own, len(inputs))),
        scanned=tuple(
            Scanned(inputs[at], at, *layout("input", at - variables)) for at in range(variables, own)
        ),
        stacked=tuple(Stacked(at, at, *layout("output", at - variables)) for at in range(variables, results)),
    )


def _signature(graph: Graph, body: str) -> tuple[int, int]:
    """How many arguments a subgraph declares itself, and how many results."""
    function = graph.functions.get(body)
    if function is None:
        return 0, 0
    return sum(CAPTURED not in graph[each].attrs for each in function.arguments), len(function.results)


def _given(graph: Graph, node: Node, slot: int) -> Output | None:
    is_given = slot < len(node.inputs) and graph[node.inputs[slot].node].op != OMITTED
    return node.inputs[slot] if is_given else None
