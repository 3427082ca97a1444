"""The form that sets up a run. assets/run reads its fields into the URL."""

import json
from typing import TYPE_CHECKING, Any

import dash_mantine_components as dmc
from dash import html

from ...graph import PasslensError
from ...graph.dialect import Feature
from ...graph.dtypes import BOOL
from ...graph.wording import printable
from ..fixing.origins import step_button
from ..shell.extensions import panel
from ..shell.view import View
from ..shell.widgets import button, does, goes, hint, menu, named, pressed, prose, section
from ..verification import verdict_of
from .control_loops import control_loops_switch
from .parameters import PARAMETERS, feeds_of, init_of, is_running, short_tensor, spell_json
from .recording import example_of, recording_of
from .results import outcome

if TYPE_CHECKING:
    from ...runtime.inputs import Input

MOST_FEEDS = 30


@panel("run", "Run", "main", uses=PARAMETERS, shown=is_running, order=10)
def run_form(view: View) -> list[Any]:
    if example_of(view):
        # The summary already says why a graph was refused.
        return [*_example(view), *([] if recording_of(view).was_refused else outcome(view))]
    ending = outcome(view)
    if not view.supports(Feature.EXECUTION):
        return ending
    reset = button("Reset", goes(**dict.fromkeys(PARAMETERS), step=0) | does("reset-run"))
    stops = (
        goes(nan=not view["nan"])
        | pressed(bool(view["nan"]))
        | {"title": "Stop at the first NaN or infinity"}
    )
    actions = html.Div(
        [
            button("Run", does("run"), "primary"),
            reset,
            button("Stop at NaN", stops),
            control_loops_switch(view),
        ],
        className="buttons-row",
    )
    return [html.Div([_feeds(view), *_options(view), actions], id="run-form"), *ending]


def _feeds(view: View) -> html.Section:
    from ...runtime.inputs import input_named, inputs_of, node_of

    try:
        feeds = feeds_of(view)
    except PasslensError:
        feeds = {}  # The result says why.
    graph = view.graph
    inputs = {each.tensor: each for each in inputs_of(graph)}
    others = (name for name in feeds if name not in inputs and node_of(graph, name))
    inputs |= {name: input_named(graph, name) for name in others}
    shown = [each for at, each in enumerate(inputs.values()) if at < MOST_FEEDS or each.tensor in feeds]
    rows = [_feed_row(each, feeds.get(each.tensor)) for each in shown]
    if left_out := len(inputs) - len(shown):
        rows.append(hint(f"{left_out:,} more inputs stay opaque. Select one in the picture to feed it."))
    return section("Feeds", *([*rows, _array_buttons(view)] if rows else [hint("This graph has no inputs.")]))


def _array_buttons(view: View) -> html.Div:
    draws = goes(random=view.number("random") + 1, arrays=None, feed=None, step=0)
    picks = does("pick-arrays") | pressed(bool(view["arrays"]))
    buttons = [
        button("Random", draws | pressed(bool(view["random"])) | {"title": "Draw new random inputs"}),
        button("From .npz…", picks | {"title": "Or drop a .npz or .npy file on the page"}),
    ]
    return html.Div(buttons, className="buttons-row")


def _feed_row(wanted: "Input", value: Any) -> Any:
    """An array is shown behind an empty field, so that typing replaces it."""
    from ...runtime.values import describe, is_array

    name, public_name, dtype, shape, has_default = wanted
    kind = f"{dtype or ''}{shape if shape.dims else ''}"
    unfed = "its own" if has_default else "opaque"
    if is_array(value):
        unfed = "×".join(map(str, value.shape)) + " array" if value.ndim else printable(describe(value))
    text = "" if value is None or is_array(value) else json.dumps(value, ensure_ascii=False, default=str)
    if dtype == BOOL and not shape.dims and text in ("", "true", "false") and not getattr(value, "ndim", 0):
        chosen = unfed if is_array(value) else text
        ways = [("true", "true"), ("false", "false"), ("?", "")]
        buttons = [
            button(word, does("run") | pressed(chosen == way) | {"data-value": way, "title": way or unfed})
            for word, way in ways
        ]
        field: Any = {"data-feed": name, "data-value": text, "aria-label": printable(name)}
        control = html.Div(buttons, className="modes", role="group", **field)
    else:
        control = _input(text, unfed, f"Value of {printable(name)}", {"data-feed": name})
    return _row(printable(public_name or name), control, kind, printable(f"{name}: {kind}"))


def _input(text: str, placeholder: str, name: str, props: dict[str, Any]) -> dmc.TextInput:
    labelled: Any = props | named(name)
    return dmc.TextInput(value=text, placeholder=placeholder, size="xs", spellCheck=False, **labelled)


def _row(name: str, control: Any, kind: str = "", title: str = "") -> html.Div:
    label = html.Span([name, html.Small(kind)], className="run-label", title=title or name)
    return html.Div([label, control], className="run-row")


def _options(view: View) -> list[Any]:
    info = view.graph.info
    default = ", ".join(map(short_tensor, info.wanted())) or "every sink"
    default = "its outputs" if info.names_values and not info.fetches else default
    fields = [
        ("fetch", view["fetch"], printable(default), "Tensors to fetch, separated by commas"),
        ("init", view["init"], ", ".join(init_of(view.but(init=None))) or "none", "Nodes to run first"),
        ("seed", view["seed"], "0", "Seed for the order of firing and for opaque predicates"),
    ]
    rows = [
        _row(key, _input(text, empty, about, {"data-parameter": key}), title=about)
        for key, text, empty, about in fields
    ]
    signatures = [
        dmc.MenuItem(printable(entry.name), **goes(fetch=",".join(entry.outputs.values()), step=0))
        for entry in info.signatures
    ]
    if len(signatures) > 1:
        rows.insert(1, _row("", menu("From a signature", signatures, "run-signature")))
    return [section("Options", *rows)]


def _example(view: View) -> list[Any]:
    from ...runtime.values import to_json

    example = example_of(view)
    assert example and view.stage
    sides = [
        button(side.capitalize(), goes(example=side, step="difference") | pressed(view["example"] == side))
        for side in ("before", "after")
    ]
    feeds = {short_tensor(name): to_json(value) for name, value in example.feeds.items()}
    edited = goes(example=None, feed=spell_json(feeds), seed=example.after.settings.seed, step=0)
    near = [] if example.node is None else [example.node]
    return [
        html.H3("Counterexample"),
        html.P(prose(verdict_of(view.stage).summary, view.graph.nodes()), className="message error"),
        html.Div(sides, className="modes"),
        html.Div(
            [
                step_button(view.stage, view.stage_number, near, example.shows_in),
                button("First difference", goes(example=example.side, step="difference")),
                button("Edit the feeds", edited),
            ],
            className="buttons-row",
        ),
    ]
