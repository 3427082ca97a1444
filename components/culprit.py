"""Find the culprit: the button, what it finds, the chart of errors by stage, and the Drift mode.

`bisection` is imported on first use, so that the first picture does not wait for NumPy.
"""

import io
import zipfile
from functools import partial
from typing import TYPE_CHECKING, Any

from dash import Dash, Input, dcc, html
from flask import Response

from ..graph import Graph, Narrator, PasslensError
from ..graph.cache import SharedCache
from ..graph.dialect import Feature
from ..graph.wording import counted
from ..passes.engine.stage import Stage
from ..views.charts.style import CHART_CONFIG
from ..views.drawing.drift import drift_overlay
from ..views.drawing.highlights import Overlay
from ..views.drawing.picture import ViewOptions, draw_graph, draw_stage
from .shell.activity import current_activity
from .shell.callbacks import navigate
from .shell.extensions import add_mode, panel, route, setup, slot
from .shell.responses import attachment
from .shell.view import Mode, PaneSpec, View
from .shell.widgets import button, does, downloads, goes, hint, pressed, prose, selection

if TYPE_CHECKING:
    from ..bisection.examples import Example
    from ..bisection.recordings import Runner
    from ..bisection.report import Culprit
    from ..views.charts.drift import StageError

_STYLES = {"same": "", "differs": "error", "fails": "error", "inconclusive": "warning"}

_culprits: SharedCache["Culprit"] = SharedCache(8, lambda _: 1)
_examples: SharedCache["Example"] = SharedCache(8, lambda _: 1)
_overlays: SharedCache[Overlay] = SharedCache(32, lambda _: 1)
_errors: SharedCache[list["StageError"]] = SharedCache(32, lambda _: 1)


def _key(view: View) -> tuple[Any, ...]:
    return view.workspace, view.pipeline_key


def _found(view: View) -> "Culprit | None":
    return _culprits.peek(_key(view))


def _can_run(view: View) -> bool:
    return view.supports(Feature.EXECUTION)


def _is_comparison(view: View) -> bool:
    return bool(view.source.sides)


def _runner(task: str) -> "Runner":
    from ..bisection.recordings import Runner

    activity, narrator = current_activity(), Narrator()
    activity.begin(task)
    activity.watch(narrator)
    return Runner(narrator)


# The search


@slot("pipeline-tools", order=20)
def buttons(view: View) -> html.Button | None:
    if _is_comparison(view) and _can_run(view):
        is_on = view.mode.name == "drift"
        shows = goes(mode=None if is_on else "drift", stage=len(view.source.stages))
        return button("Compare values", shows | pressed(is_on) | {"id": "compare-values"})
    if not any(spec.definition.kind == "rewrite" for spec in view.specs):
        return None
    about = {"title": "Find the first pass whose result is invalid, fails or differs"}
    return button("Find the culprit", does("find-culprit") | about)


@route("culprit")
def find(view: View) -> dict[str, Any]:
    """Answers with the changes of URL that show what was found."""
    from ..bisection.search import find_culprit

    activity, narrator = current_activity(), Narrator()

    def announce(text: str) -> None:
        activity.begin(text)
        activity.watch(narrator)

    search = partial(
        find_culprit, view.input_graph, view.source.stages, view.own_specs, unread=view.source.unread
    )
    culprit = _culprits.get(_key(view), partial(search, narrator=narrator, announce=announce), activity.check)
    changes: dict[str, Any] = {"detail": "culprit", "right": None, "mode": None}
    if culprit.parts:
        changes |= {"stage": culprit.parts[-1].number, **selection(culprit.node_ids)}
    if _can_run(view) and culprit.outcome != "fails":
        changes |= {"mode": "drift"}
    return {"changes": changes}


@panel("culprit", "Culprit", "detail", shown=lambda view: _found(view) is not None, order=5)
def finding(view: View) -> list[Any]:
    from ..bisection.shrinking import size_of

    if (culprit := _found(view)) is None:
        return []
    graph = _source_of(view, culprit)
    nodes = [graph[node_id] for node_id in culprit.node_ids if node_id in graph]
    rows = [part for topic, text in culprit.evidence for part in (html.H4(topic), html.P(prose(text, nodes)))]
    tools = []
    if culprit.parts:
        tools.append(button("Show the changes", goes(stage=culprit.parts[-1].number, mode=None)))
    if found := culprit.reproducer:
        size = f"{counted(size_of(found.graph), 'node')} besides constants. {found.remark}"
        rows += [html.H4("Reproducer"), html.P(size)]
        tools.append(button("Save the bug report", downloads("bug-report"), "primary"))
    summary = html.P(prose(culprit.summary), className=f"message {_STYLES[culprit.outcome]}", id="culprit")
    return [summary, *rows, html.Div(tools, className="buttons-row")]


def _source_of(view: View, culprit: "Culprit") -> Graph:
    """The graph whose nodes the culprit names."""
    count = min(culprit.parts[-1].step.position, len(view.source.stages)) if culprit.parts else 0
    return view.but(stage=count).graph


@route("bug-report")
def bug_report(view: View) -> Response:
    from ..bisection.judging import usual_suffix
    from ..bisection.report import files_of

    if (culprit := _found(view)) is None:
        raise PasslensError("Find the culprit first.")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files_of(culprit, f"reproducer{usual_suffix(view.input_graph)}").items():
            archive.writestr(name, data)
    return attachment("reproducer.zip", stream.getvalue())


# Drift


def _example(view: View) -> "Example":
    """The inputs that show the fault, once one is found."""
    from ..bisection.checking import ordinary_example

    if (culprit := _found(view)) and culprit.example:
        return culprit.example
    draw = partial(ordinary_example, view.input_graph, {}, _runner("Drawing inputs"))
    return _examples.get((view.workspace, view.source.key), draw, current_activity().check)


def _overlay(view: View, stage: Stage) -> Overlay:
    from ..bisection.drift import drift_between

    def measure() -> Overlay:
        runner = _runner("Comparing values")
        return drift_overlay(
            drift_between(stage.before, stage.after, example, runner, allows_narrowing=_is_comparison(view))
        )

    example = _example(view)
    return _overlays.get((view.subject_key, example), measure, current_activity().check)


def _panes(view: View) -> list[PaneSpec]:
    stage = view.stage
    if stage is None or not _can_run(view):
        return [
            PaneSpec(
                view.source.first_name.capitalize(), view.graph, "drift", partial(draw_graph, view.graph)
            )
        ]
    overlay = _overlay(view, stage)

    def pane(title: str, graph: Graph, side: Any) -> PaneSpec:
        def draw(options: ViewOptions) -> Any:
            return draw_stage(stage, side, options, overlay=overlay)

        return PaneSpec(title, graph, (side, "drift", id(overlay)), draw)

    left, right = (view.stage_number == len(view.source.stages) and view.source.sides) or ("Before", "After")
    return [pane(left, stage.before, "before"), pane(right, stage.after, "after")]


add_mode(Mode("drift", "Drift", _panes, lambda view: None, offered=lambda view: bool(_found(view))))


def _stage_errors(view: View, example: "Example") -> list["StageError"]:
    from ..bisection.drift import output_error
    from ..views.charts.drift import StageError

    culprit, original = _found(view), view.input_graph
    guilty = {part.number for part in culprit.parts} if culprit else set()
    stages = view.workspace.stages(view.source, view.specs)
    runner = _runner("Measuring each stage's error")
    (expected,) = runner.outputs(original, (example,))
    errors = [StageError(0, view.source.first_name, output_error(expected, expected))]
    for number, stage in enumerate(stages, 1):
        runner.narrator.progress(number, len(stages))
        if stage.failure:
            errors.append(StageError(number, stage.name, None, number in guilty))
        elif stage.changes or number in guilty:
            (got,) = runner.outputs(stage.after, (example,), original)
            errors.append(StageError(number, stage.name, output_error(expected, got), number in guilty))
    return errors


@route("drift")
def measure_stages(view: View) -> dict[str, Any]:
    """The page asks before it shows the chart, so that the work has progress and can be cancelled."""
    example = _example(view)
    _errors.get((*_key(view), example), partial(_stage_errors, view, example), current_activity().check)
    return {}


def _is_charted(view: View) -> bool:
    return view.mode.name == "drift" and _can_run(view) and not _is_comparison(view)


@panel("drift", "Drift", "bottom", shown=_is_charted, order=5)
def chart(view: View) -> list[Any]:
    from ..views.charts.drift import drift_figure

    culprit = _found(view)
    example = (culprit and culprit.example) or _examples.peek((view.workspace, view.source.key))
    if (errors := _errors.peek((*_key(view), example))) is None:
        return [
            html.Div(button("Measure each stage's error", does("measure-drift")), className="buttons-row")
        ]
    figure = dcc.Graph(
        id="drift-chart",
        figure=drift_figure(errors, view.stage_number),
        config=CHART_CONFIG,
        style={"height": "100%"},
    )
    inputs = "the inputs that show the fault" if culprit and culprit.example else "drawn inputs"
    caption = f"The outputs' largest relative error after each stage, on {inputs}. Click to go to a stage."
    return [html.Div(figure, className="run-chart"), hint(caption)]


@setup
def go_to_stage_on_click(app: Dash) -> None:
    app.clientside_callback(
        "click => click ? {stage: click.points[0].customdata} : window.dash_clientside.no_update",
        navigate(),
        Input("drift-chart", "clickData"),
        prevent_initial_call=True,
    )
