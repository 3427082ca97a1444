"""The selected node in this run: why it is dead or has not fired, and its value in each iteration."""

from typing import TYPE_CHECKING, Any

from dash import html

from ...dialects import dialect_of
from ...dialects.ports import output_ports
from ...graph import TOP, Node
from ...graph.wording import printable
from ..shell.extensions import panel
from ..shell.view import View
from ..shell.widgets import breakpoint_button, button, goes, hint, link, section
from .choices import choice_buttons
from .parameters import PARAMETERS, feeds_of, is_running, json_object, spell_json
from .reasons import explanation_block, value_text
from .recording import Recording, example_of, recording_or_none
from .tensors import tensor_section, value_link

if TYPE_CHECKING:
    from ...runtime.trace import Firing

MOST_ROWS = 24
_MOST_OUTPUTS = 4


@panel("values", "In this run", "inspect", uses=("sel", "step", *PARAMETERS), shown=is_running, order=10)
def node_values(view: View) -> list[Any]:
    recording = recording_or_none(view)
    nodes = view.selected_in(recording.graph) if recording else []
    if not (recording and nodes):
        return [hint("Click a node to see its value in each iteration, or why it is dead or has not fired.")]
    node = nodes[-1]
    now = recording.trace.firings_until(recording.timeline.resolve(view["step"]))
    firings = [each for each in recording.trace.by_node.get(node.id, ()) if each.outputs is not None]
    past = [each for each in firings if each.number < now]
    return [
        html.H2(printable(node.name), className="node-title"),
        _tools(view, node),
        *_why(recording, node, past, now),
        _choice(view, recording, node, (past or firings)[-1 if past else 0].tag if firings else ()),
        *tensor_section(recording, firings, len(past)),
        _history(recording, firings, len(past)) if firings else None,
    ]


def _tools(view: View, node: Node) -> html.Div:
    buttons = [breakpoint_button(node)]
    if node.function == TOP and not example_of(view):
        buttons.append(button("Fetch", goes(fetch=node.name, step=0) | {"title": "Run only what this needs"}))
        if (
            node.name not in feeds_of(view)
            and output_ports(view.graph, node) != []
            and not dialect_of(view.graph).traits(node).steers
        ):
            fed = spell_json(json_object(view, "feed") | {node.name: 0})
            buttons.append(button("Feed", goes(feed=fed, step=0) | {"title": "Add it to the feeds"}))
    return html.Div(buttons, className="buttons-row")


def _why(recording: Recording, node: Node, past: "list[Firing]", now: int) -> list[Any]:
    from ...runtime.explanations import why_dead, why_waiting

    blocks = []
    if past and (past[-1].dead or past[-1].received_dead):
        blocks.append(section("Why is this dead?", explanation_block(recording, why_dead(past[-1]))))
    if waiting := why_waiting(recording.graph, recording.trace, node, now):
        blocks.append(section("Why has this not fired?", explanation_block(recording, waiting)))
    return blocks


def _choice(view: View, recording: Recording, node: Node, tag: object) -> html.Section | None:
    """The opaque predicates that this node decided, or that reach it."""
    inputs = [
        token.value
        for each in recording.trace.by_node.get(node.id, ())
        if each.tag == tag
        for token in each.inputs
    ]
    names = {getattr(value, "name", None) for value in inputs}
    decisions = [
        each
        for each in recording.result.decisions
        if each.value.name in names or (each.node, each.tag) == (node.id, tag)
    ]
    if not decisions or example_of(view):
        return None
    rows = [
        html.Div([value_text(each.value), choice_buttons(view, each)], className="run-row choice-row")
        for each in decisions[:4]
    ]
    return section("Choose the branch", *rows)


def _history(recording: Recording, firings: "list[Firing]", done: int) -> html.Section:
    """A window around the present. What is still to come is dimmed."""
    first = max(0, min(done - MOST_ROWS // 2, len(firings) - MOST_ROWS))
    rows = [
        _row(recording, firing, "current" if at == done - 1 else "future" if at >= done else "")
        for at, firing in enumerate(firings[first : first + MOST_ROWS], first)
    ]
    head = html.Tr([html.Th("iteration"), html.Th("value"), html.Th("step")])
    more = hint(f"{len(rows)} of {len(firings):,} firings.") if len(firings) > len(rows) else None
    return section("Values", html.Table([html.Thead(head), html.Tbody(rows)], className="run-history"), more)


def _row(recording: Recording, firing: "Firing", style: str) -> html.Tr:
    from ...runtime.tokens import tag_words, trips
    from ...runtime.values import DEAD

    outputs = (DEAD,) if firing.dead else (firing.outputs or (None,))
    shown = outputs[: 1 if firing.actor.is_merge or not firing.actor.node.inputs else _MOST_OUTPUTS]
    values = [part for port, value in enumerate(shown) for part in (", ", value_link(value, firing, port))][
        1:
    ]
    place = html.Td(".".join(map(str, trips(firing.tag))) or "–", title=printable(tag_words(firing.tag)))
    step = recording.trace.step_of(firing.number)
    return html.Tr([place, html.Td(values), html.Td(link(f"{step:,}", goes(step=step)))], className=style)
