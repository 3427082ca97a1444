"""Plotly figures of a run: a timeline with a lane for each device, and the traffic between devices."""

from collections import Counter
from typing import Any

from ...dialects import dialect_of
from ...graph.devices import short_name
from ...graph.wording import counted
from ...runtime.narration import Narration
from ...runtime.sentences import input_token
from ...runtime.tokens import shortened, tag_words
from ...runtime.trace import Firing
from ...runtime.values import DEAD
from .style import Figure, chart_layout, plotly_text

MOST_FIRINGS = 1500
MOST_ARROWS = 600
_MOST_LOOPS_NAMED = 2
# Each reads on both themes and has a shape of its own as well.
_LIVE, _DEAD, _WAITING, _MESSAGE = "#2f86d6", "#8a939e", "#c98a00", "#d9622b"


def _thinned(items: list[Any], most: int) -> list[Any]:
    return items[:: len(items) // most + 1]


def timeline_figure(trace: Narration, step: int) -> Figure:
    """Time is the step number. The first shape is the cursor, which the page moves."""
    firings = [firing for firing in trace.firings if not firing.is_fetch]
    lanes = {device: at for at, device in enumerate(sorted({firing.actor.device for firing in firings}))}

    def points(name: str, chosen: list[Firing], symbol: str, colour: str) -> Figure:
        chosen = _thinned(chosen, MOST_FIRINGS)
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [trace.step_of(firing.number) for firing in chosen],
            "y": [lanes[firing.actor.device] for firing in chosen],
            "text": [plotly_text(f"{each.node.name} in {tag_words(each.tag)}") for each in chosen],
            "hovertemplate": "step %{x}: %{text}<extra></extra>",
            "marker": {"symbol": symbol, "color": colour, "size": 7, "line": {"color": colour, "width": 1.5}},
        }

    def arrows(name: str, receipts: list[Firing], colour: str, dash: str) -> Figure:
        ends = [end for each in _thinned(receipts, MOST_ARROWS) for end in (each.sender, each, None)]
        return {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [end and trace.step_of(end.number) for end in ends],
            "y": [end and lanes[end.actor.device] for end in ends],
            "hoverinfo": "skip",
            "line": {"color": colour, "width": 1.2, "dash": dash},
            "marker": {
                "symbol": "arrow",
                "angleref": "previous",
                "size": [0, 9, 0] * (len(ends) // 3),
                "opacity": 1,
                "line": {"width": 0},
            },
        }

    receipts = [firing for firing in firings if firing.sender]
    data = [
        points("live", [f for f in firings if not f.dead and f.outputs is not None], "line-ns", _LIVE),
        points("dead", [f for f in firings if f.dead], "x-thin", _DEAD),
        points("waits", [f for f in firings if not f.dead and f.outputs is None], "circle-open", _WAITING),
        arrows("message", [f for f in receipts if not f.received_dead], _MESSAGE, "solid"),
        arrows("dead message", [f for f in receipts if f.received_dead], _DEAD, "dot"),
    ]
    lane_axis = {
        "tickvals": list(lanes.values()),
        "ticktext": list(map(plotly_text, lanes)),
        "range": [len(lanes) - 0.6, -0.4],
    }
    cursor = {"type": "line", "x0": step, "x1": step, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 2}}
    layout = chart_layout(
        xaxis={
            "range": [-0.5, trace.step_of(len(trace.firings)) + 1.5],
            "showgrid": False,
            "zeroline": False,
        },
        yaxis={**lane_axis, "fixedrange": True, "zeroline": False, "automargin": True},
        shapes=[cursor],
        hovermode="closest",
        hoverdistance=-1,
    )
    return {"data": [series for series in data if series["x"]], "layout": layout}


def _sends(trace: Narration) -> list[Firing]:
    return [firing for firing in trace.firings if firing.actor.sends_message]


def traffic_figure(trace: Narration) -> Figure:
    counts: Counter[tuple[str, bool]] = Counter()
    sizes: Counter[str] = Counter()
    for send in _sends(trace):
        receiver = dialect_of(send.actor.graph).channel(send.node).receiver
        route = plotly_text(f"{send.actor.device} → {short_name(receiver)}")
        value = input_token(send, 0).value
        counts[route, value is DEAD] += 1
        sizes[route] += getattr(value, "nbytes", 0)
    routes = sorted(sizes)

    def bars(name: str, is_dead: bool, marker: Figure) -> Figure:
        notes = ["" if is_dead else f", {counted(sizes[route], 'byte')} known" for route in routes]
        return {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": routes,
            "x": [counts[route, is_dead] for route in routes],
            "customdata": notes,
            "hovertemplate": f"%{{y}}: %{{x}} {name}%{{customdata}}<extra></extra>",
            "marker": marker,
        }

    layout = chart_layout(
        barmode="stack",
        xaxis={
            "fixedrange": True,
            "showgrid": False,
            "tickformat": ",d",
            "nticks": min(10, max(counts.values(), default=0) + 1),
        },
        yaxis={
            "type": "category",
            "categoryorder": "category ascending",
            "autorange": "reversed",
            "fixedrange": True,
            "automargin": True,
            "ticksuffix": " ",
        },
    )
    dead = {"color": _DEAD, "pattern": {"shape": "/", "solidity": 0.15, "fgcolor": "#c9ced5"}}
    return {"data": [bars("live", False, {"color": _MESSAGE}), bars("dead", True, dead)], "layout": layout}


def message_summary(trace: Narration) -> str:
    """How many messages there were, and how many for each iteration of the busiest loops."""
    sends = _sends(trace)
    in_loop = Counter(send.tag[-1][0] for send in sends if send.tag and send.tag[-1][1] is not None)
    iterations = Counter(tag[-1][0] for tag in {tag for _, tag in trace.openings} if tag)
    rates = [
        f"{count / iterations[name]:.3g} per iteration of ‘{shortened(name)}’"
        for name, count in in_loop.most_common(_MOST_LOOPS_NAMED)
    ]
    total = counted(len(sends), "message") if sends else "No messages"
    return f"{total}: {', '.join(rates)}." if rates else f"{total}."
