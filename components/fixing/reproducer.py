"""Saves a selection, or the nodes of a problem, as a small graph."""

import dash_mantine_components as dmc
from flask import Response

from ...formats.registry import writers_for
from ...formats.writing import to_bytes
from ...passes.tensorflow.reproducer import reproducer
from ..panels.export import selected_ids
from ..panels.saving import file_stem, included_stages
from ..shell.extensions import route, slot
from ..shell.ids import parse_ids
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import downloads


def has_reproducers(view: View) -> bool:
    """They are text GraphDefs."""
    return any(".pbtxt" in writer.suffixes for writer in writers_for(view.graph))


@slot("export-graph", order=10)
def menu_item(view: View) -> dmc.MenuItem | None:
    if not has_reproducers(view):
        return None
    return dmc.MenuItem("The selection, as a small reproducer (.pbtxt)", **downloads("reproducer"))


@route("reproducer")
def reproducer_file(view: View) -> Response:
    graph = view.graph
    named = [node for node in parse_ids(view["_nodes"]) if node in graph]
    chosen = named or selected_ids(view, graph)
    name = f"{file_stem(view)}.reproducer.pbtxt"
    return attachment(name, to_bytes(reproducer(graph, chosen), name), note=included_stages(view))
