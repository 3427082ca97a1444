"""The Predicates panel, with a button to pin each value, and pruning to the selection."""

from typing import Any

from dash import html

from ...dialects import dialect_of
from ...dialects.expressions import expression
from ...graph import TOP, Graph, Node
from ...graph.control import Branch
from ...graph.dialect import Feature
from ...graph.wording import counted, printable
from ...passes.engine.specs import spell_spec
from ...passes.pin.predicates import Guard, deciding_input, predicates_of
from ...passes.tensorflow.check.outputs import exits_after, loop_around
from ..shell.extensions import panel, slot
from ..shell.view import View
from ..shell.widgets import TOP_LEVEL, button, goes, hint, label, link, node_link, prose, selects
from .next_pass import applies, can_add

MOST_LISTED = 25
MOST_VALUES = 8


def _has_choices(graph: Graph) -> bool:
    """A loop's own Switches are none."""
    dialect = dialect_of(graph)

    def chooses(node: Node) -> bool:
        if dialect.traits(node).switch:
            return not any(dialect.traits(graph[source]).loop_cond for source, _ in node.inputs)
        return bool(graph.functions) and isinstance(dialect.control(graph, node), Branch)

    return any(map(chooses, graph.by_id.values()))


def asks_to_pin(**subject: str) -> dict[str, Any]:
    """Props that ask for the value of a `tensor` or a `dim`."""
    return goes(dialog=f"options:{spell_spec('pin', subject | {'value': ''})}")


def can_pin(view: View) -> bool:
    return view.mode.name == "passes" and can_add(view, "pin") and view.graph.cached(_has_choices)


@panel("predicates", "Predicates", "detail", shown=can_pin, order=30)
def predicates(view: View) -> list[Any]:
    guards = predicates_of(view.graph)
    if not guards:
        return [hint("This graph has no branches. A loop's own test cannot be pinned.")]
    rest = len(guards) - MOST_LISTED
    return [
        hint("Pin a predicate to a value, and the branches that can then never run are removed."),
        html.Ul(
            [_row(view, guard) for guard in guards[:MOST_LISTED]], className="plain-list", id="predicate-list"
        ),
        hint(*prose(f"And {rest:,} smaller ones, which the `pin` pass takes by name.")) if rest > 0 else None,
    ]


def _row(view: View, guard: Guard) -> html.Li:
    graph = view.graph
    node, name = graph[guard.tensor.node], graph.tensor_name(guard.tensor).removesuffix(":0")
    body = {"function": node.function or TOP_LEVEL}
    size = f"guards {counted(guard.guarded, 'node')}"
    pins = [
        button(
            value, applies(view, guard.pin_spec(graph, value)) | label(f"Pin {printable(name)} to {value}")
        )
        for value in guard.values[:MOST_VALUES]
    ]
    if (source := deciding_input(graph, guard)) and source.id != node.id:
        pins.append(button(printable(f"Pin {source.name}…"), asks_to_pin(tensor=source.name)))
    drives = link(size, selects(guard.choosers, **body) | {"title": "Select the nodes that test it"}, "size")
    where = html.Span(printable(f" in {node.function}"), className="hint") if node.function else None
    test = expression(graph, guard.tensor)
    spelled = html.Div(html.Code(test)) if test != name else None
    return html.Li(
        [node_link(node, name, **body), where, spelled, html.Div([drives, *pins], className="buttons-row")],
        className="predicate",
    )


@slot("selection-tools", order=20)
def prune_button(view: View, graph: Graph, nodes: list[Node]) -> html.Button | None:
    names = [node.name for node in nodes]
    can_be_named = all(node.function == TOP and node in view.graph and "," not in node.name for node in nodes)
    if not (can_be_named and len(nodes) <= MOST_LISTED and can_add(view, "prune")):
        return None
    text, title = "Prune to this", "Keep only what the selection needs"
    if view.supports(Feature.TOKEN_FLOW):
        loops = [(node, loop_around(view.graph, view.graph[node])) for node in nodes]
        ends = [exits_after(view.graph, node, loop) if loop else [node] for node, loop in loops]
        if not all(ends):
            return None
        if any(loop for _, loop in loops):
            names = list(dict.fromkeys(end.name for each in ends for end in each))
            text = "Prune to its loop"
            title = "A value in a loop cannot be fetched. Keep the loop's results that depend on it"
    return button(text, applies(view, spell_spec("prune", {"outputs": ",".join(names)})) | {"title": title})
