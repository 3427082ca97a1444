"""The header: which graph, which function, which mode."""

import dash_mantine_components as dmc
from dash import html

from ...graph.wording import counted, printable
from ...views.drawing.picture import default_function
from ..shell.extensions import fill, panel
from ..shell.view import View, modes
from ..shell.widgets import TOP_LEVEL, bound, button, does, goes, menu, picker, pressed
from .export import export_menu


@panel("header", "Header", "header", uses=("mode", "main", "function", "_uploads"))
def header(view: View) -> html.Div:
    # The modes keep to the right, so that they stay put when the graph's name or the picker changes.
    spacer = html.Span(className="spacer")
    parts = [_graph_menu(view), *fill("header", view), _function_picker(view), spacer, _modes(view)]
    return html.Div([*parts, export_menu(view)], className="bar")


def open_files(view: View) -> dict[str, str]:
    """The titles of the named files and this tab's uploads, by their values of `graph`."""
    files = view.workspace.files
    keys = [*files.named, *(key.removeprefix("file:") for key in view["_uploads"].split())]
    return {f"file:{key}": bundle.title for key in keys if (bundle := files.find(key))}


def _graph_menu(view: View) -> dmc.Menu:
    titles = open_files(view)
    items = [
        *(dmc.MenuItem(printable(title), **goes(graph=key, stage="start")) for key, title in titles.items()),
        *([dmc.MenuDivider()] if titles else []),
        dmc.MenuItem("Open a file… (or drop it on the page)", **does("open-files")),
        dmc.MenuItem("Open a folder…", **does("open-folder")),
        *fill("graph-menu", view),
        dmc.MenuItem("Samples", **goes(explore="samples", main=None, left=None)),
    ]
    return menu(printable(view.source.title), items, "graph-menu")


def function_on_show(view: View) -> str:
    chosen = view.options_for(view.graph).function
    return default_function(view.graph) if chosen is None else chosen


def _function_picker(view: View) -> dmc.Select | None:
    graph = view.graph
    if not graph.functions:
        return None
    choices = {
        name or TOP_LEVEL: f"{name or 'top level'} ({counted(graph.size(name), 'node')})"
        for name in graph.bodies()
    }
    chosen = function_on_show(view) or TOP_LEVEL
    return picker("Function", choices, 520, id=bound("function"), value=chosen, w=230)


def _modes(view: View) -> html.Nav:
    learning = view["main"] == "learn"
    buttons = [
        button(
            mode.title,
            goes(mode=None if mode.name == "passes" else mode.name, main=None)
            | pressed(mode is view.mode and not learning)
            | {"id": f"mode-{mode.name}"},
        )
        for _, mode in sorted(modes.items())
        if mode.offered(view) or mode is view.mode
    ]
    buttons.append(button("Learn", goes(main="learn", left=None) | pressed(learning) | {"id": "mode-learn"}))
    return html.Nav(buttons, className="modes")
