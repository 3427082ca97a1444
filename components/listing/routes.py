"""The rows of the listing. The page gets their depths once, and their text as they come into view."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ...graph import PasslensError
from ...graph.wording import counted, printable
from ...views.listing import Line, Listing, listing_of
from ...views.listing.diff import Row, side_by_side
from ...views.provenance import follow
from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.ids import parse_ids, spell_ids
from ..shell.view import View, digest

_MOST_ROWS = 400
_MOST_SELECTED = 1500  # A selection travels in the URL.
_MARKS = {
    "+": "added",
    "-": "removed",
    "~": "changed",
    "!": "changed in a way that the code does not show",
    ">": "re-indented",
}


class _Table:
    """The listings of the panes that show code, as rows. Two are a diff."""

    def __init__(self, view: View) -> None:
        panes = view.mode.panes(view)
        shown = {"before": panes[:-1], "after": panes[-1:], "both": panes}.get(view["_sides"])
        if not shown:
            raise PasslensError("There is no such pane to list.")
        current_activity().begin("Listing")
        self.listings = [listing_of(pane.graph) for pane in shown]
        self.rows: list[Row] = side_by_side(self.listings[0], self.listings[-1])
        self.key = digest(view.subject_key, view.mode.name, view["_sides"], len(shown))

    def lines(self, row: Row) -> list[Line | None]:
        return [
            None if at is None else each.lines[at] for each, at in zip(self.listings, row[:2], strict=False)
        ]

    def rows_of(self, side: int, nodes: Iterable[int]) -> list[int]:
        line_of = self.listings[side].line_of
        lines = {line_of[node] for node in nodes if node in line_of}
        return [at for at, row in enumerate(self.rows) if row[side] in lines] if lines else []

    def summary(self) -> str:
        if len(self.listings) < 2:
            return counted(len(self.rows), "line")
        counts = Counter(row.mark for row in self.rows)
        found = [f"{counts[mark]:,} {words}" for mark, words in _MARKS.items() if counts[mark]]
        is_same_graph = self.listings[0] is self.listings[1]
        return ", ".join(found) or (
            "No change" if is_same_graph else "Same code; copies and wiring are not compared"
        )


@route("listing")
def listing(view: View) -> dict[str, Any]:
    table = _Table(view)
    revealed = parse_ids(view["reveal"])
    answer: dict[str, Any] = {"key": table.key, "selected": [], "selection": [], "reveal": []}
    for side, each in enumerate(table.listings):
        selected = [node.id for node in view.selected_in(each.graph)]
        answer["selected"].append(table.rows_of(side, selected))
        answer["selection"].append(selected[:_MOST_SELECTED])
        answer["reveal"] += table.rows_of(side, follow(revealed, each.graph, view.finished_stages))[:1]
    if view["_have"] != table.key:
        lines = list(map(table.lines, table.rows))
        answer |= {
            "depths": [[line.depth if line else -1 for line in side] for side in zip(*lines, strict=True)],
            "marks": "".join(row.mark for row in table.rows),
            "widest": [
                max(4 * line.depth + len(line.code) for line in each.lines) for each in table.listings
            ],
            "summary": table.summary(),
        }
    return answer


@route("listing-rows")
def listing_rows(view: View) -> dict[str, Any]:
    table = _Table(view)
    rows = {}
    for at in islice((at for at in parse_ids(view["_rows"]) if at < len(table.rows)), _MOST_ROWS):
        row = table.rows[at]
        sides = zip(table.listings, row[:2], strict=False)
        rows[at] = [None if number is None else _line(each, number) for each, number in sides]
    return {"key": table.key, "rows": rows}


def _line(listing: Listing, at: int) -> dict[str, Any]:
    line, graph = listing.lines[at], listing.graph
    return {
        "number": at + 1,
        "tokens": [
            (text, kind) if node is None else (text, kind, node, printable(graph[node].name))
            for text, kind, node, _ in line.tokens()
        ],
        "types": listing.types(line),
        "remark": listing.remark(line),
        "node": line.nodes[0] if line.nodes else None,
        "nodes": spell_ids(sorted(line.nodes[:_MOST_SELECTED])),
    }


@route("listing-find")
def listing_find(view: View) -> dict[str, Any]:
    """The rows of each side that hold some nodes, or else some text in their code or their nodes' names."""
    table, text = _Table(view), view["_text"].lower()
    nodes, found = parse_ids(view["_nodes"]), []
    for side, each in enumerate(table.listings):
        if text:
            named = {node.id for node in each.graph.by_id.values() if text in node.name.lower()}
            hits = {at for at, line in enumerate(each.lines) if text in line.code.lower()}
            hits.update(each.line_of[node] for node in named if node in each.line_of)
            found.append([at for at, row in enumerate(table.rows) if row[side] in hits])
        else:
            found.append(table.rows_of(side, nodes))
    return {"key": table.key, "rows": found}
