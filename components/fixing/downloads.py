"""The graph on show as the MetaGraph or SavedModel that it came from, and a selection as a reproducer."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from flask import Response

from ...formats.saving import to_bytes
from ...formats.tensorflow.container_writer import container_kind, download, export_notes
from ...passes.tensorflow.reproducer import reproducer
from ..panels.export import file_stem, selected_ids
from ..shell.extensions import panel, route, slot
from ..shell.ids import parse_ids
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import button, downloads, goes, prose

_TITLES = {"SavedModel": "SavedModel, zipped (.zip)", "MetaGraphDef": "MetaGraph (.meta)"}
_CONTENTS = {
    "SavedModel": "The zip holds this stage's graph, with the model's signatures, variables and assets.",
    "MetaGraphDef": "The file holds this stage's graph, with the saver and collections. Restore it from the "
    "checkpoint that you have.",
}


@slot("export-graph", order=10)
def menu_items(view: View) -> list[dmc.MenuItem]:
    if view.graph.info.dialect != "tensorflow":
        return []
    title = _TITLES.get(container_kind(view.graph))
    container = [dmc.MenuItem(f"{title}…", **goes(dialog="container"))] if title else []
    return [
        *container,
        dmc.MenuItem("The selection, as a small reproducer (.pbtxt)", **downloads("reproducer")),
    ]


def save_button(view: View) -> html.Button:
    """Saves the graph on show as the kind of file that it came from."""
    props = goes(dialog="container") if container_kind(view.graph) in _TITLES else downloads("graph")
    return button("Save the fixed graph", props | {"id": "save-fixed"}, "primary")


@panel("container", "Write the model back", "dialog")
def container_dialog(view: View) -> list[Any]:
    """A dialog, so that what will be left out is said before the file is saved."""
    notes = export_notes(view.graph)
    kind = container_kind(view.graph)
    return [
        html.P(_CONTENTS[kind]),
        *(html.P(prose(note.message), className="message warning") for note in notes),
        button(f"Save the {_TITLES[kind]}", downloads("container") | {"id": "save-container"}, "primary"),
    ]


@route("container")
def container(view: View) -> Response:
    suffix, content = download(view.graph)
    return attachment(file_stem(view) + suffix, content)


@route("reproducer")
def reproducer_file(view: View) -> Response:
    graph = view.graph
    named = [node for node in parse_ids(view["_nodes"]) if node in graph]
    chosen = named or selected_ids(view, graph)
    name = f"{file_stem(view)}.reproducer.pbtxt"
    return attachment(name, to_bytes(reproducer(graph, chosen), name))
