"""The Outline panel: the headings of the listing, which are its functions, loops and conditionals."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from dash import html

from ...graph import Graph
from ...graph.wording import counted
from ...views.listing import Listing, listing_of
from ..shell.extensions import panel
from ..shell.ids import parse_ids, spell_ids, spell_selection
from ..shell.view import View
from ..shell.widgets import goes, hint, label, link

PAGE = 60


@dataclass(eq=False)
class _Heading:
    line: int
    inner: "list[_Heading]" = field(default_factory=list)
    is_open_at_first: bool = False


def _headings(graph: Graph) -> list[_Heading]:
    """Whole blocks are unfolded at first, while they fit a page."""
    path = [_Heading(-1)]
    for at, line in enumerate(listing_of(graph).lines):
        if line.is_heading:
            del path[line.depth + 1 :]
            path[-1].inner.append(heading := _Heading(at))
            path.append(heading)
    top = path[0].inner
    room, pending = PAGE - min(len(top), PAGE // 2), deque(top)
    while pending:
        heading = pending.popleft()
        if len(heading.inner) <= room or heading is top[0]:
            room -= len(heading.inner)
            heading.is_open_at_first = True
            pending += heading.inner
    return top


@panel("outline", "Outline", "explore", uses=("sel", "lines", "line"), order=30)
def outline(view: View) -> list[Any]:
    graph, toggled = view.graph, set(parse_ids(view["lines"]))
    listing, shown, pending = listing_of(graph), [], graph.cached(_headings)[::-1]
    while pending:
        heading = pending.pop()
        shown.append((heading, is_open := heading.is_open_at_first != (heading.line in toggled)))
        pending += heading.inner[::-1] if is_open else ()
    selected = {listing.line_of.get(node.id, -1) for node in view.selected_in(graph)}
    first = view.number("line") if view.number("line") < len(shown) else 0
    rows = [_row(listing, each, is_open, toggled, selected) for each, is_open in shown[first : first + PAGE]]
    later = len(shown) - first - PAGE
    return [
        hint(link("Earlier lines", goes(line=max(first - PAGE, 0)))) if first else None,
        html.Div(rows, className="outline-rows", id="outline-rows"),
        hint(link(f"{later:,} more lines", goes(line=first + PAGE))) if later > 0 else None,
        hint(link("Read it all as code", goes(code="both"))),
    ]


def _row(
    listing: Listing, heading: _Heading, is_open: bool, toggled: set[int], selected: set[int]
) -> html.Div:
    line, span = listing.lines[heading.line], set(range(heading.line, listing.end_of(heading.line)))
    nodes = [node for at in sorted(span) for node in listing.lines[at].nodes]
    text, fold = listing.title(line), None
    if heading.inner:
        props = goes(lines=spell_ids(sorted(toggled ^ {heading.line})))
        props |= label(f"{'Fold' if is_open else 'Unfold'} {text}")
        fold = html.Button("▾" if is_open else "▸", className="fold", **props)
    for inner in heading.inner if is_open and selected else ():
        span -= set(range(inner.line, listing.end_of(inner.line)))
    name = line.statement.remarks[1] if line.statement.test else ""
    about: dict[str, Any] = {
        "title": f"{text} {name} ({counted(len(nodes), 'node')})",
        "data-size": f"{len(nodes):,}",
        "data-remark": _shortened(name),
        **(goes(sel=spell_selection(nodes), reveal=nodes[0]) if nodes else {}),
    }
    button = html.Button(text, className="heading", **about)
    style = {"paddingLeft": 14 + 12 * min(line.depth, 12)}
    return html.Div([fold, button], className="" if selected.isdisjoint(span) else "marked", style=style)


def _shortened(name: str) -> str:
    """Only a scope's start and end fit, and they are what tells a model's loops apart."""
    scope = name.removesuffix("/while")
    return f"# {scope if len(scope) <= 26 else f'{scope[:12]}…{scope[-13:]}'}" if "/" in name else ""
