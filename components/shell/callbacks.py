"""Connects Dash to the URL: panels render from it, and inputs and callbacks change it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import MATCH, Dash, Input, Output, no_update
from flask import current_app

from ...graph import Cancelled, PasslensError
from . import extensions
from .activity import tracked
from .view import View
from .widgets import button, error_text, goes, hint


def navigate() -> Output:
    """An output for any callback: a dict of URL parameters to change, as for `widgets.goes`."""
    return Output("navigate", "data", allow_duplicate=True)


def connect(app: Dash) -> None:
    for name, panel in extensions.panels.items():
        if panel.dock != "dialog":
            _render_into(app, name, partial(_render_or_ask, panel))
    _render_into(app, "dialog", lambda view: extensions.panels[view["_panel"]].render(view))
    app.clientside_callback(
        "changes => { window.passlens.go(changes); }", Input("navigate", "data"), prevent_initial_call=True
    )
    app.clientside_callback(
        "opened => { if (!opened) window.passlens.go({dialog: null}, {replace: true}); }",
        Input("dialog", "opened"),
        prevent_initial_call=True,
    )
    # With an output of its own, an input does not fire merely because its panel was rendered.
    app.clientside_callback(
        """value => {
            const {no_update, callback_context} = window.dash_clientside;
            window.passlens.go({[callback_context.inputs_list[0].id.parameter]: value});
            return no_update;
        }""",
        Output({"parameter": MATCH}, "className"),
        Input({"parameter": MATCH}, "value"),
        prevent_initial_call=True,
    )


def _render_or_ask(panel: extensions.Panel, view: View) -> Any:
    if not (panel.analyses and view.defers_analyses):
        return panel.render(view)
    return [
        hint(
            f"With {view.input_graph.total_size():,} nodes, this graph has not been analysed or checked. "
            "That can take minutes, and three times the memory."
        ),
        button("Analyse it", goes(analyse=True)),
    ]


def _render_into(app: Dash, name: str, render: Callable[[View], Any]) -> None:
    @app.callback(
        Output(f"panel-{name}", "children"), Input(f"state-for-{name}", "data"), prevent_initial_call=True
    )
    def _(state: dict[str, str]) -> Any:
        try:
            with tracked(""):
                return render(View(state))
        except Cancelled:
            return no_update
        except PasslensError as error:
            return error_text(error)
        except Exception as error:  # Dash would leave the panel as it was, showing another state.
            current_app.logger.exception("The panel %s failed", name)
            return error_text(f"Internal error: {error!r}")
