"""The Export menu, and the files that it offers."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import dash_mantine_components as dmc
from flask import Response

from ...formats.saving import to_bytes
from ...graph import PasslensError
from ...views import standalone
from ...views.svg import to_svg
from ..shell.activity import current_activity
from ..shell.extensions import fill, route
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import downloads, menu

_GRAPH_FORMATS = {
    ".pb": "GraphDef, binary",
    ".pbtxt": "GraphDef, text",
    ".dot": "DOT",
    ".json": "Node-link JSON",
}


def export_menu(view: View) -> dmc.Menu:
    parts = {"both": "Both panes", "before": "Left pane", "after": "Right pane"}
    if view.stage is None or view.mode.name != "passes":
        parts = {"after": "The pane"}
    parts["selection"] = "The selection"
    items: list[Any] = [dmc.MenuLabel("Picture")]
    for kind, png in (("SVG", None), ("PNG", True)):
        choices = [
            dmc.MenuItem(text, **downloads("picture", _part=part, _png=png)) for part, text in parts.items()
        ]
        items.append(dmc.SubMenu([dmc.SubMenuTarget(dmc.SubMenuItem(kind)), dmc.SubMenuDropdown(choices)]))
    items.append(dmc.MenuItem("A page that steps without a server (.html)", **downloads("standalone")))
    items += [*fill("export-picture", view), dmc.MenuLabel("The graph after this stage")]
    for suffix, text in _GRAPH_FORMATS.items():
        if view.graph.info.dialect == "tensorflow" or not suffix.startswith(".pb"):
            items.append(dmc.MenuItem(f"{text} ({suffix})", **downloads("graph", _suffix=suffix)))
    return menu("Export", [*items, *fill("export-graph", view)], "export-menu")


def file_stem(view: View) -> str:
    """Never the name of the file that was opened, so that a download cannot be taken for it."""
    kind, _, sample = view.graph_key.partition(":")
    name = sample if kind == "sample" else view.source.title.partition(".")[0]
    return f"{name}.{view.stage.name if view.stage else 'input'}"


@route("picture")
def picture(view: View) -> Response:
    panes = view.mode.panes(view)
    pictures = []
    for pane in {"both": panes, "before": panes[:1]}.get(view["_part"], panes[-1:]):
        options = view.options_for(pane.graph)
        if view["_part"] == "selection":
            selected = [node.id for node in view.selected_in(pane.graph)]
            if not selected:
                raise PasslensError("Select some nodes first: click one, or drag with Shift held.")
            options = dataclasses.replace(options, only=frozenset(selected))
        title = f"{pane.title} {view.stage.name}" if view.stage and len(panes) > 1 else view.source.title
        pictures.append((title, pane.draw(options)))
    svg = to_svg(pictures, theme="dark" if view["_theme"] == "dark" else "light")
    return attachment(f"{file_stem(view)}.svg", svg, "image/svg+xml")


@route("graph")
def graph(view: View) -> Response:
    name = file_stem(view) + (view["_suffix"] if view["_suffix"] in _GRAPH_FORMATS else ".pb")
    return attachment(name, to_bytes(view.graph, name))


@route("standalone")
def standalone_page(view: View) -> Response:
    """The whole pipeline or, in another mode, the run on show."""
    if view.mode.name == "passes":
        stages = view.workspace.stages(view.source, view.specs)
        scenes = standalone.pipeline_scenes(view.input_graph, stages, view.options_for)
    else:
        pane = view.mode.panes(view)[-1]
        drawn, timeline = pane.draw(view.options_for(pane.graph)), view.mode.timeline(view)
        scene = standalone.scene(view.mode.title, [], [standalone.pane(pane.title, pane.graph, drawn)])
        scenes = [scene | (standalone.steps(pane.title, timeline, drawn) if timeline else {})]
    page = standalone.standalone_page(view.source.title, _cancellable(scenes), view.stage_number)
    return attachment(f"{file_stem(view)}.html", page, "text/html")


def _cancellable(scenes: Iterable[standalone.Scene]) -> Iterator[standalone.Scene]:
    for scene in scenes:
        current_activity().begin(f"Exporting what follows {scene['title']}")
        yield scene
