"""A Plotly figure of the outputs' error after each stage."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .style import Figure, chart_layout, plotly_text

_EXACT, _BROKEN = -9, 2
"""Where no error, and one that is infinite or has no measure, lie on the axis of powers of ten."""
_TICKS = {_EXACT: "0", -6: "1e-6", -3: "1e-3", 0: "1", _BROKEN: "broken"}
_PLAIN, _GUILTY = "#2f86d6", "#d01c1c"
_LONGEST_LABEL = 26


class StageError(NamedTuple):
    number: int
    name: str
    error: float | None
    """None if the stage failed, or its result could not be compared."""
    is_guilty: bool = False


def drift_figure(stages: Sequence[StageError], current: int) -> Figure:
    positions = list(range(len(stages)))
    points = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": positions,
        "y": [_height(each.error) for each in stages],
        "customdata": [each.number for each in stages],
        "text": [f"{plotly_text(each.name)}: {_words(each.error)}" for each in stages],
        "hoverinfo": "text",
        "line": {"shape": "hv", "color": _PLAIN, "width": 1.5},
        "marker": {
            "color": [_GUILTY if each.is_guilty else _PLAIN for each in stages],
            "symbol": [
                "x" if each.error is None else "diamond" if each.is_guilty else "circle" for each in stages
            ],
            "size": [13 if each.is_guilty else 9 for each in stages],
        },
    }
    axis = {"fixedrange": True, "automargin": True, "zeroline": False}
    labels = [plotly_text(each.name.rpartition("/")[2][:_LONGEST_LABEL]) for each in stages]
    cursor = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 1, "dash": "dot"}}
    layout = chart_layout(
        xaxis={**axis, "tickvals": positions, "ticktext": labels, "showgrid": False},
        yaxis={
            **axis,
            "tickvals": [*_TICKS],
            "ticktext": [*_TICKS.values()],
            "range": [_EXACT - 1, _BROKEN + 1],
        },
        shapes=[{**cursor, "x0": at, "x1": at} for at, each in enumerate(stages) if each.number == current],
        showlegend=False,
    )
    return {"data": [points], "layout": layout}


def _height(error: float | None) -> float:
    if error is None or error == math.inf:
        return _BROKEN
    return min(max(math.log10(error), _EXACT + 1), _BROKEN - 1) if error else _EXACT


def _words(error: float | None) -> str:
    if error is None:
        return "it fails, or gives no outputs to compare"
    return "another shape, or a new NaN or infinity" if error == math.inf else f"error {error:.2g}"
