"""Plotly figures of a tensor: its histogram, a heat map of a slice, and its value by iteration."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...runtime.summaries import Summary, as_real
from ..slices import Plane
from .style import Figure, chart_layout

_BINS = 48
_MOST_POINTS = 1000
_BLUE, _PALE_BLUE, _RED = "#2f86d6", "rgba(47,134,214,0.45)", "#d6336c"
_HUGE = 1e300  # So that the width of a range is a float too.


def _figure(data: list[Figure], **layout: Any) -> Figure:
    margin = {"l": 44, "r": 8, "t": 4, "b": 22}
    return {"data": data, "layout": chart_layout(margin=margin, showlegend=False, **layout)}


def histogram_figure(array: np.ndarray, summary: Summary) -> Figure:
    """Of the finite elements, of which there must be some. It is binned here, so that little is sent."""
    assert summary.minimum is not None and summary.maximum is not None
    low, high = (min(max(float(end), -_HUGE), _HUGE) for end in (summary.minimum, summary.maximum))
    if array.dtype.kind in "biu" and high - low < _BINS and max(abs(low), abs(high)) < 2**50:
        edges = np.arange(low - 0.5, high + 1)
    else:
        margin = max(abs(low) * 1e-3, 1e-30) if high - low <= abs(low) * 1e-12 else 0
        edges = np.linspace(low - margin, high + margin, _BINS + 1)
    counts, _ = np.histogram(as_real(array), edges)
    bars = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": _BLUE},
        "hovertemplate": "%{y:,} near %{x:.4g}<extra></extra>",
    }
    is_lopsided = bool(counts.max() > 200 * np.median(counts[counts > 0])) if counts.any() else False
    counts_axis = {"type": "log", "dtick": 1} if is_lopsided else {}
    return _figure([bars], bargap=0.05, xaxis={"zeroline": False}, yaxis={"fixedrange": True, **counts_axis})


def heat_map_figure(plane: Plane) -> Figure:
    """Values of both signs get a scale that is white at zero. NaNs and infinities are marked with a cross."""
    values = as_real(plane.values).astype("float64")
    is_finite = np.isfinite(values)
    is_signed = bool((values[is_finite] < 0).any() and (values[is_finite] > 0).any())
    cells = {
        "type": "heatmap",
        "x": list(plane.columns),
        "y": list(plane.rows),
        "z": [[float(f"{z:.6g}") if math.isfinite(z) else None for z in row] for row in values.tolist()],
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": "row %{y}, column %{x}: %{z}<extra></extra>",
        "hoverongaps": False,
        **({"colorscale": "RdBu", "zmid": 0} if is_signed else {"colorscale": "Viridis"}),
    }
    rows, columns = (each[:_MOST_POINTS] for each in np.nonzero(~is_finite))
    crosses = {
        "type": "scatter",
        "mode": "markers",
        "x": [plane.columns[at] for at in columns],
        "y": [plane.rows[at] for at in rows],
        "text": [str(value) for value in values[rows, columns]],
        "marker": {"symbol": "x", "color": _RED, "size": 7},
        "hovertemplate": "row %{y}, column %{x}: %{text}<extra></extra>",
    }

    def axis(positions: range) -> Figure:
        ends = [positions[0] - positions.step / 2, positions[-1] + positions.step / 2]
        ticks = {"dtick": 1} if positions[-1] - positions[0] < 10 else {}
        return {"range": ends, "showgrid": False, "zeroline": False, "constrain": "domain", **ticks}

    down = axis(plane.rows)
    down["range"].reverse()
    if 1 / 3 <= len(plane.rows) * plane.rows.step / (len(plane.columns) * plane.columns.step) <= 3:
        down["scaleanchor"] = "x"
    return _figure([cells, crosses] if len(rows) else [cells], xaxis=axis(plane.columns), yaxis=down)


class Point(NamedTuple):
    iteration: str
    summary: Summary
    go: dict[str, Any]
    """The URL parameters that a click sets."""


def iterations_figure(points: Sequence[Point], current: int | None) -> Figure:
    """A scalar's value in each iteration, or a tensor's minimum, mean and maximum."""
    chosen = list(enumerate(points))
    wrong = [(at, point) for at, point in chosen if point.summary.nans or point.summary.infinities]
    chosen = chosen[:: len(points) // _MOST_POINTS + 1]

    def line(name: str, field: str, colour: str) -> Figure:
        return {
            "type": "scatter",
            "mode": "lines+markers" if len(chosen) <= 60 else "lines",
            "x": [at for at, _ in chosen],
            "y": [getattr(point.summary, field) for _, point in chosen],
            "text": [point.iteration for _, point in chosen],
            "customdata": [point.go for _, point in chosen],
            "line": {"color": colour, "width": 1.5},
            "marker": {"size": 5},
            "hovertemplate": f"iteration %{{text}}: {name} %{{y:.6g}}<extra></extra>",
        }

    lines = [line("value", "mean", _BLUE)]
    if any(point.summary.size != 1 for point in points):
        ends = [line(end, end, _PALE_BLUE) for end in ("minimum", "maximum")]
        lines = [*ends, line("mean", "mean", _BLUE)]

    def rule(at: int, colour: str, dash: str) -> Figure:
        look = {"width": 1, "dash": dash, "color": colour}
        return {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": look}

    rules = [rule(at, _RED, "solid") for at, _ in wrong[:1]]
    rules += [] if current is None else [rule(current, "#8a939e", "dot")]
    ticks = chosen[:: len(chosen) // 9 + 1]
    across = {"tickvals": [at for at, _ in ticks], "ticktext": [point.iteration for _, point in ticks]}
    return _figure(
        lines,
        xaxis={**across, "showgrid": False, "zeroline": False},
        yaxis={"fixedrange": True, "zeroline": False},
        shapes=rules,
        hovermode="closest",
        hoverdistance=-1,
    )
