"""The playground's controls. The editor itself is in assets/learn/."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph import PasslensError
from ...teaching.samples import SAMPLES
from ..run.control_loops import control_loops_switch
from ..run.parameters import PARAMETERS as RUN_PARAMETERS
from ..run.parameters import json_object, short_tensor
from ..run.results import outcome
from ..shell.extensions import route, slot
from ..shell.view import View
from ..shell.widgets import button, does, facts, goes, hint, menu, pressed, prose, section
from .programs import GRAPH

PLAYGROUND = "playground"

# Every program is the graph `program:`, so the page does not clear these by itself.
_LEFT_BEHIND = (
    *("mode", "step", "stepped", "break", "sel", "reveal", "only", "function", "group", "open", "shut"),
    *("left", "right", "draft", "folds", "repeats", "block", "pattern", "occurrence", *RUN_PARAMETERS),
)

_LAST_DRAFT = "last"
"""Asks assets/learn/drafts.js for the learner's latest program, in place of the one in the parameters."""

_SUBSET = {
    "Inputs": "`def f(n: int = 3, x: float = 0.5, p: bool = True):` A run uses the defaults.",
    "Operators": "`+ - * / // % **`, `< ==`, `and or not`, `a if p else b`, `abs min max int float bool`",
    "Control": "`if elif else`, `while`, `for i in range(...)`, `break`, `continue`, `return a, b`",
    "Devices": '`with device("GPU:0"):`',
    "Schedule": "`with parallel_iterations(1):` around a loop",
    "Effects": "`v = Variable(0)`, then `v += 1`; `assert n > 0`",
}


def plays(source: str, form: str = "switch", passes: str | None = None) -> dict[str, Any]:
    """The parameters that open a program in the playground."""
    return {
        **dict.fromkeys(_LEFT_BEHIND),
        "main": "learn",
        "learn": PLAYGROUND,
        "graph": GRAPH,
        "program": source,
        "form": "functional" if form == "functional" else None,
        "passes": passes,
        "stage": 0,
        "single": True,
        "charts": "off",
    }


def opens_playground(view: View) -> dict[str, Any]:
    """With the learner's own program; failing that with the one on show, or else the first sample's."""
    if view.graph_key == GRAPH and view["learn"] == PLAYGROUND:
        return {"main": "learn", "left": None}
    if view.graph_key == GRAPH:
        passes = None if view["passes"] == "none" else view["passes"]
        return plays(view["program"], view["form"], passes) | {"draft": _LAST_DRAFT}
    sample = SAMPLES.get(view.graph_key.removeprefix("sample:"))
    if not (sample and sample.source):
        sample = next(iter(SAMPLES.values()))
    return plays(sample.source or "", sample.form, sample.pipeline) | {"draft": _LAST_DRAFT}


@route("playground")
def playground_parameters(view: View) -> dict[str, Any]:
    """For the key that opens it."""
    return {"go": opens_playground(view)}


@slot("graph-menu")
def playground_item(view: View) -> dmc.MenuItem:
    return dmc.MenuItem("Write a program…", **goes(**opens_playground(view)))


def playground(view: View, exercise: list[Any]) -> list[Any]:
    if view.graph_key != GRAPH:
        return [button("Write a program", goes(**opens_playground(view)), "primary")]
    is_running, is_functional = view.mode.name == "run", view["form"] == "functional"
    forms = [
        button("Switch and Merge", goes(form=None, sel=None, reveal=None) | pressed(not is_functional)),
        button("If and While", goes(form="functional", sel=None, reveal=None) | pressed(is_functional)),
    ]
    run = button("▶ Run", does("play-program") | {"id": "run-program"}, "primary")
    stop = button("■ Stop", goes(mode=None) | {"id": "stop-program"}) if is_running else None
    stages = [
        button(name, goes(stage=number) | pressed(number == view.stage_number))
        for number, name in enumerate(["as compiled", *(spec.name for spec in view.specs)])
    ]
    subset = facts((name, prose(text)) for name, text in _SUBSET.items())
    return [
        html.Div([run, *forms, _examples(), stop, control_loops_switch(view)], className="buttons-row"),
        _run_settings(view),
        html.Div(outcome(view) if is_running else None, id="program-outcome"),
        *exercise,
        hint(
            "Click a line to find its nodes, or a node to find its line. ",
            "Ctrl+Enter runs the program, and Esc leaves the editor.",
        ),
        section("Show the graph after", html.Div(stages, className="buttons-row", id="program-stages")),
        html.Details([html.Summary("What you can write"), subset]),
    ]


def _run_settings(view: View) -> html.P | None:
    """What the Run tab has set, which makes a run differ from what the program says."""
    given = [f"{name} `{view[name]}`" for name in RUN_PARAMETERS if view[name] and name != "feed"]
    try:
        defaults = {short_tensor(name): value for name, value in view.input_graph.info.feeds.items()}
        feeds = [
            f"`{name}` left opaque" if value is None else f"`{name} = {json.dumps(value)[:40]}`"
            for name, value in json_object(view, "feed").items()
            if value != defaults.get(short_tensor(name))
        ]
    except PasslensError:
        feeds = [f"feed `{view['feed'][:40]}`"]
    if not (feeds or given):
        return None
    reset = button("Reset", goes(**dict.fromkeys(RUN_PARAMETERS)) | {"id": "reset-run-settings"})
    words = html.Span(prose(f"From the Run tab: {', '.join([*feeds, *given])}."))
    return html.P([words, reset], id="run-settings", className="message warning")


def _examples() -> dmc.Menu:
    items = [
        dmc.MenuItem(sample.title, **goes(**plays(sample.source, sample.form, sample.pipeline)))
        for sample in SAMPLES.values()
        if sample.source
    ]
    return menu("Examples", items, "program-examples")
