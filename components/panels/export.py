"""The Export menu, and the files that it offers."""

import dataclasses

import dash_mantine_components as dmc
from dash import html
from flask import Response

from ...graph import Graph, PasslensError
from ...views.debugger.moments import moment
from ...views.export.moments import at_moment
from ...views.export.svg import to_svg
from ..shell.extensions import fill, panel, route
from ..shell.responses import attachment
from ..shell.view import View
from ..shell.widgets import button, downloads, goes, menu, named
from .saving import file_stem, menu_items


def export_menu(view: View) -> dmc.Menu:
    pictures = [
        dmc.MenuLabel("The picture"),
        dmc.MenuItem("SVG or PNG…", **goes(dialog="picture")),
        dmc.MenuItem("A page that steps without a server (.html)", **downloads("standalone", _asks=True)),
    ]
    items = [*menu_items(view), *fill("export-graph", view), *pictures]
    return menu("Export", items, "export-menu")


@panel("picture", "Save the picture", "dialog", uses=("mode", "sel"))
def picture_dialog(view: View) -> list[html.Div]:
    parts = {"both": "Both panes", "before": "Left pane", "after": "Right pane"}
    if len(view.mode.panes(view)) == 1:
        parts = {"after": "The pane"}
    if view.selection:
        parts["selection"] = "The selection"

    def saves(part: str, kind: str) -> html.Button:
        props = downloads("picture", _part=part, _png=kind == "PNG")
        return button(kind, props | named(f"{parts[part]} as {kind}"))

    return [
        html.Div(
            [html.Span(text, className="spacer"), saves(part, "SVG"), saves(part, "PNG")],
            className="buttons-row",
        )
        for part, text in parts.items()
    ]


def selected_ids(view: View, graph: Graph) -> list[int]:
    if ids := [node.id for node in view.selected_in(graph)]:
        return ids
    raise PasslensError("Select some nodes first: click one, or drag with Shift held.")


@route("picture")
def picture(view: View) -> Response:
    panes, timeline = view.mode.panes(view), view.mode.timeline(view)
    pictures = []
    for pane in {"both": panes, "before": panes[:1]}.get(view["_part"], panes[-1:]):
        options = view.options_for(pane.graph)
        if view["_part"] == "selection":
            options = dataclasses.replace(options, only=frozenset(selected_ids(view, pane.graph)))
        title = view.source.title
        if view.compared and len(panes) > 1:
            is_bare = pane.title in ("Before", "During", "After")
            title = f"{pane.title} {view.compared.name}" if is_bare else pane.title
        drawn = pane.draw(options)
        if timeline and pane is panes[-1]:
            step = view.step_in(timeline)
            title, drawn = f"{title}, step {step:,}", at_moment(drawn, moment(timeline, step, drawn))
        pictures.append((title, drawn))
    svg = to_svg(pictures, theme="dark" if view["_theme"] == "dark" else "light")
    return attachment(f"{file_stem(view)}.svg", svg, "image/svg+xml")
