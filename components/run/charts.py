"""The timeline and the traffic chart, under the picture."""

from typing import Any

from dash import Dash, Input, dcc, html

from ...graph.wording import printable
from ...views.charts.style import CHART_CONFIG
from ..shell.callbacks import navigate
from ..shell.extensions import panel, setup, slot
from ..shell.view import View
from ..shell.widgets import button, goes, hint, pressed
from .parameters import PARAMETERS, is_running
from .recording import recording_or_none


def _is_shown(view: View) -> bool:
    recording = recording_or_none(view) if is_running(view) and view["charts"] != "off" else None
    return recording is not None and not recording.was_refused


def _chart(name: str, figure: dict[str, Any], caption: str) -> list[Any]:
    graph = dcc.Graph(id=name, figure=figure, config=CHART_CONFIG, style={"height": "100%"})
    return [html.Div(graph, className="run-chart"), hint(printable(caption))]


@panel("timeline", "Timeline", "bottom", uses=PARAMETERS, shown=_is_shown, order=10)
def timeline(view: View) -> list[Any]:
    from ...views.charts.runs import message_summary, timeline_figure

    recording = recording_or_none(view)
    if recording is None:
        return []
    figure = timeline_figure(recording.trace, recording.timeline.resolve(view["step"]))
    messages = f" {message_summary(recording.trace)}" if recording.result.messages else ""
    return _chart(
        "run-timeline", figure, f"Each mark is a firing: click to go to it, drag to zoom.{messages}"
    )


@panel("traffic", "Device traffic", "bottom", uses=PARAMETERS, shown=_is_shown, order=11)
def traffic(view: View) -> list[Any]:
    from ...views.charts.runs import message_summary, traffic_figure

    recording = recording_or_none(view)
    if recording is None or not recording.result.messages:
        return [hint("No message is sent. To see some, run a graph on several devices after it is split.")]
    return _chart("run-traffic", traffic_figure(recording.trace), message_summary(recording.trace))


@slot("toolbar", order=80)
def charts_button(view: View) -> html.Button | None:
    is_on = view["charts"] != "off"
    return (
        button("Charts", goes(charts="off" if is_on else None) | pressed(is_on)) if is_running(view) else None
    )


@setup
def seek_on_click(app: Dash) -> None:
    app.clientside_callback(
        "click => click ? {step: click.points[0].x} : window.dash_clientside.no_update",
        navigate(),
        Input("run-timeline", "clickData"),
        prevent_initial_call=True,
    )
