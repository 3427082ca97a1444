"""The inspector's history of a node: which pass and step made, changed or removed it."""

from typing import Any

from dash import html

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.wording import counted, printable
from ...passes.dumps.sequences import is_unreadable, shared_with
from ...views.edit_words import change_words, describe_change
from ...views.provenance import Event, history, steps_of_event
from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import link, node_link, section, selects

# A step's number needs a recording. For a larger graph, that is made only when the link is followed.
_RECORDED_UNASKED = 2500
_MOST_RELATED = 5
_LEADS = {"made": ", from ", "changed": ", inside ", "removed": ", for ", "copied": ", as "}


@slot("inspector", order=80)
def node_history(view: View, graph: Graph, node: Node) -> html.Section:
    events = history(view.finished_stages, node.id)
    lines = [html.Li(_line(view, node, event)) for event in events]
    unreadable = [*view.source.unread, *filter(is_unreadable, view.finished_stages)]
    if node.id in view.input_graph:
        first = link(printable(view.source.first_name), selects([node.id], stage=0))
        is_untouched = not events and len(view.finished_stages) == len(view.specs)
        is_untouched = is_untouched and not unreadable
        lines.insert(
            0, html.Li(["There from the start, in ", first, "; no pass changes it." if is_untouched else "."])
        )
    if unreadable:
        names = ", ".join(each.name for each in unreadable)
        lines.append(html.Li(printable(f"Cannot be read: {names}."), className="hint"))
    if (unread := len(view.source.stages) - len(view.finished_stages)) > 0:
        lines.append(html.Li(f"Not read yet: {counted(unread, 'later stage')}.", className="hint"))
    return section("History", html.Ul(lines, className="plain-list", id="history"))


def _line(view: View, node: Node, event: Event) -> list[Any]:
    stage = event.stage
    steps: dict[Any, tuple[str, ...]] = {f"edit:{node.id}": event.fields}
    if dialect_of(stage.after).clones_nodes or stage.changes.details is not None:
        steps = {}  # They would be our matching's, and not the compiler's.
    elif len(stage.before.by_id) <= _RECORDED_UNASKED:
        steps = steps_of_event(view.workspace.recording(stage)[1].replay, node.id, event) or steps
    line: list[Any] = [
        f"{event.verb.capitalize()} by ",
        *(printable(f"{name} or ") for name in shared_with(stage)),
        link(printable(stage.name), selects([node.id], stage=event.number, mode=None, step=None)),
    ]
    for index, (step, fields) in enumerate(steps.items()):
        text = f"step {step:,}" if isinstance(step, int) else "from its first edit"
        line += [
            "; " if index else ", ",
            link(text, selects([node.id], stage=event.number, mode=None, step=step)),
        ]
        if fields:
            old, new = stage.changes.changed[node.id]
            part = old._replace(**{field: getattr(new, field) for field in fields})
            line.append(printable(f": {describe_change(old, part)}"))
    if event.verb == "changed" and not steps:
        line.append(printable(f": {change_words(stage.changes, node.id)}"))
    for index, related in enumerate(event.related[:_MOST_RELATED]):
        line += [", " if index else _LEADS[event.verb], node_link(related, stage=event.number)]
    return [*line, " and more." if len(event.related) > _MOST_RELATED else "."]
