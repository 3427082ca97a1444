"""The rows of the listing. The page gets their depths once, and their text as they come into view."""

from itertools import islice
from typing import Any

from ...graph import PasslensError
from ...views.listing.table import Table
from ...views.provenance import follow
from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.ids import MOST_SELECTED, parse_ids, spell_selection
from ..shell.view import View, digest

_MOST_ROWS = 400


def _table(view: View) -> tuple[Table, str]:
    """Of the panes that show code, and its key."""
    panes = view.mode.panes(view)
    shown = {"before": panes[:-1], "after": panes[-1:], "both": panes}.get(view["_sides"])
    if not shown:
        raise PasslensError("There is no such pane to list.")
    current_activity().begin("Listing")
    key = digest(view.subject_key, view.mode.name, view["_sides"], len(shown))
    return Table([pane.graph for pane in shown]), key


@route("listing")
def listing(view: View) -> dict[str, Any]:
    table, key = _table(view)
    revealed = parse_ids(view["reveal"])
    answer: dict[str, Any] = {"key": key, "selected": [], "selection": [], "reveal": []}
    for side, each in enumerate(table.listings):
        selected = [node.id for node in view.selected_in(each.graph)]
        answer["selected"].append(table.rows_of(side, selected))
        answer["selection"].append(selected[:MOST_SELECTED])
        answer["reveal"] += table.rows_of(side, follow(revealed, each.graph, view.finished_stages))[:1]
    return answer if view["_have"] == key else answer | table.outline()


@route("listing-rows")
def listing_rows(view: View) -> dict[str, Any]:
    table, key = _table(view)
    wanted = islice((at for at in parse_ids(view["_rows"]) if at < len(table.rows)), _MOST_ROWS)
    return {"key": key, "rows": {at: table.text(at, spell_selection) for at in wanted}}


@route("listing-find")
def listing_find(view: View) -> dict[str, Any]:
    """The rows of each side that hold some nodes, or else some text in their code or their nodes' names."""
    (table, key), text = _table(view), view["_text"].lower()
    nodes, found = parse_ids(view["_nodes"]), []
    for side, each in enumerate(table.listings):
        if text:
            named = {node.id for node in each.graph.by_id.values() if text in node.name.lower()}
            hits = {at for at, line in enumerate(each.lines) if text in line.code.lower()}
            hits.update(each.line_of[node] for node in named if node in each.line_of)
            found.append([at for at, row in enumerate(table.rows) if row[side] in hits])
        else:
            found.append(table.rows_of(side, nodes))
    return {"key": key, "rows": found}
