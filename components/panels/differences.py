"""The inspector's account of what the stage on show did to a node: each old value beside the new one."""

from itertools import zip_longest
from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.changes import Detail
from ...graph.wording import printable
from ...passes.diff.details import spell_value
from ...views.attribute_text import attribute_text
from ...views.edit_words import differing_attributes
from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import facts, hint, node_link, output_link, section

MOST_ROWS = 16
_LINKS = ("input ", "control inputs")

Difference = tuple[str, Any, Any]
"""A label, then what was there and what is there. None stands for nothing."""


@slot("inspector", order=10)
def differences(view: View, graph: Graph, node: Node) -> html.Section | None:
    stage = view.compared
    if stage is None or node.id not in stage.changes.changed:
        return None
    old, new = stage.changes.changed[node.id]
    links = _links(stage.before, old, stage.after, new)
    if (details := stage.changes.details) is None:
        found = [*_fields(old, new), *links, *_attributes(old, new)]
    else:
        others = (each for each in details[node.id] if not (links and each.what.startswith(_LINKS)))
        found = [*map(_detail, others), *links]
    rows = [(label, [_side("−", was), _side("+", now)]) for label, was, now in found[:MOST_ROWS]]
    return section(
        printable(f"Changed in {view.span.name}") if view.span else "Changed in this stage",
        html.Div(facts(rows), id="differences") if rows else hint("Only the order of its inputs."),
        hint(f"And {len(found) - MOST_ROWS:,} more.") if len(found) > MOST_ROWS else None,
    )


def _side(sign: str, value: Any) -> html.Div | None:
    if value is None:
        return None
    mark = html.B(sign, className="added" if sign == "+" else "removed")
    return html.Div([mark, html.Span(value)], className="change-row")


def _detail(detail: Detail) -> Difference:
    was, now = (None if value is None else printable(spell_value(value)) for value in detail[1:])
    return printable(detail.what.removeprefix("attribute ")), was, now


def _fields(old: Node, new: Node) -> list[Difference]:
    pairs = ((name, getattr(old, name), getattr(new, name)) for name in ("name", "op", "device", "function"))
    return [
        (name, printable(was) if was else None, printable(now) if now else None)
        for name, was, now in pairs
        if was != now
    ]


def _links(before: Graph, old: Node, after: Graph, new: Node) -> list[Difference]:
    inputs = [
        (f"input {port}", was and output_link(before, *was), now and output_link(after, *now))
        for port, (was, now) in enumerate(zip_longest(old.inputs, new.inputs))
        if was != now
    ]
    kept = set(old.controls) & set(new.controls)
    return [
        *inputs,
        *(("control", node_link(before[source]), None) for source in old.controls if source not in kept),
        *(("control", None, node_link(after[source])) for source in new.controls if source not in kept),
    ]


def _attributes(old: Node, new: Node) -> list[Difference]:
    def text(node: Node, name: str) -> str | None:
        return attribute_text(node.attrs[name]) if name in node.attrs else None

    return [(printable(name), text(old, name), text(new, name)) for name in differing_attributes(old, new)]
