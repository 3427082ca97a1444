"""In the Failure tab: buttons that give a stage what it stopped for, and run the pipeline on to its end."""

from collections.abc import Sequence
from typing import Any

from dash import html

from ...graph import TOP
from ...graph.wording import printable
from ...passes.engine.presets import final_preset
from ...passes.engine.specs import PassSpec, spell_spec
from ...passes.engine.stage import Stage
from ...passes.tensorflow.training_flags import training_flags
from ...views.interface import interface_of
from ..panels.pipeline import with_passes
from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import button, goes, hint, link

MOST_OUTPUTS = 8


def _stopped_for(view: View, stage: Stage, code: str) -> int | None:
    """The stage's position among the user's passes, if it failed with that code."""
    position = view.stage_number - 1 - len(view.source.stages)
    return position if stage.failure and stage.failure.code == code and position >= 0 else None


def _goes_on(view: View, specs: Sequence[PassSpec | str]) -> dict[str, Any]:
    return goes(**with_passes(view, specs, len(specs) - 1), sel=None, reveal=None, detail=None)


@slot("failure")
def pin_training_flags(view: View, stage: Stage) -> html.Div | None:
    position = _stopped_for(view, stage, "training-flag")
    if position is None:
        return None
    values = {flag.node.name: str(not flag.trains_when).lower() for flag in training_flags(stage.before)}
    pins = [spell_spec("pin", {"tensor": f"{name}:0", "value": value}) for name, value in values.items()]
    at = min(position, len(final_preset(view.own_specs, view.input_graph)[1]))
    text = ", ".join(f"{name} to {value}" for name, value in values.items())
    props = _goes_on(view, [*view.own_specs[:at], *pins, *view.own_specs[at:]]) | {"id": "pin-flags"}
    return html.Div(button(printable(f"Pin {text}"), props, "primary wraps"), className="buttons-row")


@slot("failure")
def choose_outputs(view: View, stage: Stage) -> list[Any] | None:
    position = _stopped_for(view, stage, "outputs-unknown")
    if position is None:
        return None
    graph = stage.before

    def keeps(names: list[str]) -> dict[str, Any]:
        specs: list[Any] = list(view.own_specs)
        specs[position] = spell_spec(stage.name, dict(stage.spec.settings) | {"outputs": ",".join(names)})
        return _goes_on(view, specs)

    selected = [node.name for node in view.selected_in(graph) if node.function == TOP]
    likely = [graph[each.output.node].name for each in interface_of(graph).outputs[:MOST_OUTPUTS]]
    choices = [button(printable(f"Keep {name}"), keeps([name]), "wraps") for name in likely]
    if selected:
        choices.insert(0, button("Keep the selection", keeps(selected) | {"id": "keep-selection"}, "primary"))
    typed = link("type their names", goes(dialog=f"options:{position}"))
    return [
        hint("Choose a likely output, select the outputs in the picture, or ", typed, "."),
        html.Div(choices, className="buttons-row", id="output-choices"),
    ]
