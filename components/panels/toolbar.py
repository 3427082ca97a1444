"""The bar above the panes: which stage, and how to draw it."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph.wording import printable
from ..shell.extensions import fill, panel
from ..shell.view import GROUPINGS, View
from ..shell.widgets import button, goes, label, menu, pressed

_ISOLATIONS = {"near": "a neighbourhood", "inputs": "inputs", "outputs": "outputs", "path": "a path"}


@panel(
    "toolbar",
    "Toolbar",
    "toolbar",
    uses=("mode", "group", "simple", "single", "only", "folds", "quiet"),
)
def toolbar(view: View) -> html.Div:
    number, names = view.stage_number, [view.source.first_name, *(spec.name for spec in view.specs)]
    listed = view.listed_stages
    stages = [dmc.MenuItem(printable(names[at]), **goes(stage=at)) for at in listed[:300]]
    # The row of a whole pass comes after that of its last stage.
    earlier = max((at for at in listed if at < number + bool(view.span)), default=0)
    later = min((at for at in listed if at > number), default=len(names) - 1)
    return html.Div(
        [
            _stage_arrow("‹", "Previous stage (,)", earlier, number > 0),
            _stage_arrow("›", "Next stage (.)", later, later > number),
            menu(printable(f"all of {view.span.name}" if view.span else names[number]), stages, "stage-menu"),
            *fill("toolbar", view),
            html.Span(className="spacer"),
            _isolation(view),
            _grouping_menu(view),
            button(
                "Simplify",
                _flips(view, "simple") | {"title": "Fold constants and pivots into their users (m)"},
            ),
            button("One pane", _flips(view, "single") | {"title": "Show only the right pane (w)"})
            if view.stage and view.mode.name == "passes"
            else None,
        ],
        className="bar",
    )


def _stage_arrow(symbol: str, text: str, number: int, exists: bool) -> html.Button:
    return button(symbol, goes(stage=number) | label(text) | {"disabled": not exists}, "icon")


def _flips(view: View, parameter: str) -> dict[str, Any]:
    return goes(**{parameter: not view[parameter]}) | pressed(bool(view[parameter]))


def _isolation(view: View) -> html.Button | None:
    if not view["only"]:
        return None
    what = _ISOLATIONS.get(view["only"].partition(":")[0], "some nodes")
    return button(f"Only {what} ×", goes(only=None) | pressed(True) | {"title": "Show the whole graph"})


def _grouping_menu(view: View) -> dmc.Menu:
    items = [
        dmc.MenuItem("Whatever suits the stage", **goes(group=None)),
        *(dmc.MenuItem(title, **goes(group=name)) for name, title in GROUPINGS.items()),
    ]
    items += [
        dmc.MenuDivider(),
        dmc.MenuItem("Unfold everything (z)", **goes(unfold=True, shut=None)),
        dmc.MenuItem(
            "Fold as at first (Z)", **goes(unfold=None, open=None, shut=None, reveal=None, stepped=None)
        ),
    ]
    return menu(f"Group: {GROUPINGS.get(view['group'], 'auto').lower()}", items, "group-menu")
