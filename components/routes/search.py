"""Search as the user types."""

from typing import Any

from ...graph.wording import printable
from ...views.search import search
from ..shell.extensions import route
from ..shell.ids import spell_ids
from ..shell.view import View

MOST_LISTED = 40


@route("search")
def search_nodes(view: View) -> dict[str, Any]:
    """Searches both panes, so that a node which the stage removed is found too."""
    found = search(view.graph, view["_query"])
    if view.compared and view.compared.changes.removed:
        ids = {node.id for node in found}
        found += [node for node in search(view.compared.before, view["_query"]) if node.id not in ids]
    return {
        "total": len(found),
        "all": spell_ids(sorted([node.id for node in found])),
        "nodes": [
            {
                "id": node.id,
                "name": printable(node.name),
                "op": printable(node.op),
                "function": printable(node.function),
            }
            for node in found[:MOST_LISTED]
        ],
    }
