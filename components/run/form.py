"""The form that sets up a run. assets/run reads its fields into the URL."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...dialects.ports import output_type
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.ops import declared_shape
from ...graph import Graph, Output, PasslensError
from ...graph.dtypes import BOOL
from ...graph.graph import split_tensor_name
from ...graph.wording import printable
from ..fixing.origins import step_button
from ..shell.extensions import panel
from ..shell.view import View
from ..shell.widgets import button, does, goes, hint, menu, named, pressed, prose, section
from ..verification import verdict_of
from .parameters import PARAMETERS, feeds_of, init_of, is_running, short_tensor, spell_json
from .recording import example_of, recording_of
from .results import outcome

MOST_FEEDS = 30


@panel("run", "Run", "main", uses=PARAMETERS, shown=is_running, order=10)
def run_form(view: View) -> list[Any]:
    if example_of(view):
        # The summary already says why a graph was refused.
        return [*_example(view), *([] if recording_of(view).was_refused else outcome(view))]
    ending = outcome(view)
    if view.graph.info.dialect != "tensorflow":
        return ending
    reset = button("Reset", goes(**dict.fromkeys(PARAMETERS), step=0) | does("reset-run"))
    actions = html.Div([button("Run", does("run"), "primary"), reset], className="buttons-row")
    return [html.Div([_feeds(view), *_options(view), actions], id="run-form"), *ending]


def _inputs(graph: Graph) -> dict[str, str]:
    """Each tensor that can be fed, with its name in a signature if it has one. Those come first."""
    public = {short_tensor(t): name for entry in graph.info.signatures for name, t in entry.inputs.items()}
    others = {
        node.name: "" for node in graph.nodes() if node.op in kinds.PLACEHOLDER and node.name not in public
    }
    return public | others


def _feeds(view: View) -> html.Section:
    try:
        feeds = feeds_of(view)
    except PasslensError:
        feeds = {}
    graph = view.graph
    inputs = dict.fromkeys(feeds, "") | graph.cached(_inputs)
    ordered = [name for name in (*graph.cached(_inputs), *feeds) if graph.find(split_tensor_name(name)[0])]
    shown = [name for at, name in enumerate(dict.fromkeys(ordered)) if at < MOST_FEEDS or name in feeds]
    rows = [_feed_row(graph, name, inputs[name], feeds.get(name)) for name in shown]
    if left_out := len(set(ordered)) - len(shown):
        rows.append(hint(f"{left_out:,} more inputs stay opaque. Select one in the picture to feed it."))
    return section("Feeds", *(rows or [hint("This graph has no placeholders.")]))


def _feed_row(graph: Graph, name: str, public_name: str, value: Any) -> Any:
    tensor: Output = graph.tensor(name)
    node, dtype = graph[tensor.node], output_type(graph, tensor).base
    shape = declared_shape(graph, node)
    kind = f"{dtype or ''}{shape if shape.dims else ''}"
    unfed = "opaque" if node.op in kinds.PLACEHOLDER and not node.inputs else "its own"
    text = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    if dtype == BOOL and not shape.dims and text in ("", "true", "false"):
        ways = [("true", "true"), ("false", "false"), ("?", "")]
        buttons = [
            button(word, does("run") | pressed(text == way) | {"data-value": way, "title": way or unfed})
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
    return [
        html.H3("Counterexample"),
        html.P(prose(verdict_of(view.stage).summary, view.graph.nodes()), className="message error"),
        html.Div(sides, className="modes"),
        html.Div(
            [
                step_button(view.stage, view.stage_number, [] if example.node is None else [example.node]),
                button("First difference", goes(example=example.side, step="difference")),
                button("Edit the feeds", edited),
            ],
            className="buttons-row",
        ),
    ]
