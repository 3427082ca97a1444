"""Moving the selection to another device, by way of the `move` option of `place`."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, no_update

from ...graph import Graph, Node, PasslensError
from ...graph.devices import typed_device
from ...graph.wording import counted, printable
from ...passes.engine.specs import PassSpec, members_of, parse_pipeline, spell_spec
from ...passes.tensorflow.partition.moves import device_choices, with_moves
from ...passes.tensorflow.partition.place import place
from ...passes.tensorflow.partition.split import split
from ..shell.callbacks import navigate
from ..shell.extensions import panel, setup, slot
from ..shell.view import View
from ..shell.widgets import button, error_text, goes, hint, prose, selection
from .pipeline import with_passes

_LEFT_BEHIND = dict.fromkeys(("mode", "only", "folds"))


@slot("selection-tools", order=10)
def move_button(view: View, graph: Graph, nodes: list[Node]) -> html.Button | None:
    if not members_of("place")[0].applies_to(graph):
        return None
    return button("Move to device…", goes(dialog="move"))


@panel("move", "Move to another device", "dialog", uses=("sel",))
def move_dialog(view: View) -> list[Any]:
    specs, at = _with_place(view)
    graph = _graph_before(view, specs, at)
    nodes = view.selected_in(graph)
    if not nodes:
        return [hint("Select some nodes first.")]
    choices = [button(printable(name), goes(**_moved(view, name))) for name in device_choices(graph)]
    subject = f"`{nodes[0].name}`" if len(nodes) == 1 else counted(len(nodes), "node")
    return [
        html.P(prose(f"Put {subject} on this device, and partition the graph again:")),
        html.Div(choices, className="buttons-row"),
        dmc.TextInput(
            id="move-device", label="Or another device", placeholder="GPU:1, then Enter", debounce=True
        ),
        html.Div(id="move-error"),
        hint(
            "Nodes that must share a device go together, and Switches, Enters and the like follow their data."
        ),
    ]


def _with_place(view: View) -> tuple[list[PassSpec], int]:
    """The user's passes, ending in `partition` if they had no `place`, and the position of that."""
    specs = list(view.own_specs)
    if _position(specs, place) is None:
        specs += parse_pipeline("partition")
    return specs, _position(specs, place) or 0


def _position(specs: list[PassSpec], function: Callable[..., Any], start: int = 0) -> int | None:
    return next((at for at in range(start, len(specs)) if specs[at].definition.function is function), None)


def _graph_before(view: View, specs: list[PassSpec], at: int) -> Graph:
    stages = view.workspace.stages(view.source, [*view.source.stages, *specs[:at]])
    return stages[-1].after if stages else view.input_graph


def _moved(view: View, device: str) -> dict[str, Any]:
    specs, at = _with_place(view)
    graph, settings = _graph_before(view, specs, at), dict(specs[at].settings)
    ids = [node.id for node in view.selected_in(graph)]
    settings["move"] = with_moves(settings.get("move", ""), graph, ids, device)
    passes = [*specs[:at], spell_spec("place", settings), *specs[at + 1 :]]
    # Nodes that later stages add are numbered afresh, so the selection becomes the nodes that were moved.
    return with_passes(view, passes, _position(specs, split, at) or at) | selection(ids) | _LEFT_BEHIND


@setup
def connect_move(app: Dash) -> None:
    @app.callback(
        navigate(),
        Output("move-error", "children"),
        Input("move-device", "n_submit"),
        State("move-device", "value"),
        State("state", "data"),
        prevent_initial_call=True,
    )
    def move_to_typed_device(
        submits: int | None, device: str | None, state: dict[str, str]
    ) -> tuple[Any, Any]:
        if not (submits and device):
            return no_update, no_update
        try:
            return _moved(View(state), typed_device(device).short), None
        except PasslensError as error:
            return no_update, error_text(error)
