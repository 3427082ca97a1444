"""A Plotly figure of patterns: a row for each, with a small drawing on the left and its count as a bar.

Heights are in pixels, measured downwards. Colours of text and boxes come from the page's CSS.
"""

from collections import defaultdict
from typing import Any

from ...passes.patterns.ports import port_name
from ...passes.patterns.search import Pattern
from ...passes.patterns.signature import Shape
from .style import Figure, plotly_text

Point = tuple[float, float]

_LINE_HEIGHT, _PADDING = 21, 16
_DRAWING_SHARE = 0.72
_LETTERS_ACROSS = 66
_MOST_LABELLED_LAYERS, _MOST_LABELLED_ROWS = 8, 6
_INK, _BAR, _CHOSEN, _WASH, _CLEAR = "#848d99", "#7fa9d4", "#e69f00", "rgba(230,159,0,0.14)", "rgba(0,0,0,0)"


def pattern_chart(patterns: dict[int, Pattern], most: int, chosen: int) -> Figure:
    """`patterns` are keyed by rank, which a click reports as `customdata`. `most` is the top of the scale.

    The layout's `meta` gives the top and bottom of the chosen row.
    """
    sketch, middles, heights = _Sketch(), [], []
    for pattern in patterns.values():
        top = sum(heights)
        heights.append(sketch.add(pattern.shape, top))
        middles.append(top + heights[-1] / 2)
    rows = {"type": "bar", "orientation": "h", "y": middles, "customdata": list(patterns)}
    backdrop = rows | {
        "x": [1] * len(patterns),
        "width": heights,
        "marker": {"color": [_WASH if rank == chosen else _CLEAR for rank in patterns], "line": {"width": 0}},
        "hoverinfo": "text",
        "hovertext": [_described(pattern.shape) for pattern in patterns.values()],
    }
    counts = rows | {
        "x": [pattern.count for pattern in patterns.values()],
        "xaxis": "x2",
        "width": 16,
        "marker": {"color": [_CHOSEN if rank == chosen else _BAR for rank in patterns]},
        "text": [f"{pattern.count:,}" for pattern in patterns.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "none",
    }
    hidden = {"visible": False, "fixedrange": True}
    ranks = [_text(f"{rank}", (0, y), xanchor="right") for rank, y in zip(patterns, middles, strict=True)]
    rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": _INK, "width": 0.3}}
    above = sum(height for rank, height in zip(patterns, heights, strict=True) if rank < chosen)
    layout = {
        "meta": [above, above + dict(zip(patterns, heights, strict=True)).get(chosen, 0)],
        "height": sum(heights),
        "margin": {"l": 34, "r": 56, "t": 0, "b": 0},
        "xaxis": hidden | {"range": [0, 1], "domain": [0, _DRAWING_SHARE]},
        "xaxis2": hidden | {"range": [0, most], "domain": [_DRAWING_SHARE + 0.01, 1]},
        "yaxis": hidden | {"range": [sum(heights), 0]},
        "annotations": [*ranks, *sketch.labels],
        "shapes": [rule | {"y0": y - h / 2, "y1": y - h / 2} for y, h in zip(middles, heights, strict=True)],
        "font": {"size": 11, "family": "system-ui, sans-serif"},
        "hoverlabel": {"align": "left"},
        "showlegend": False,
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
    }
    return {"data": [backdrop, counts, *sketch.traces()], "layout": layout}


class _Sketch:
    """Data flows from left to right. A pattern too large to label is drawn as dots."""

    def __init__(self) -> None:
        self.labels: list[Figure] = []
        self.dots: list[Point] = []
        self.wires: dict[bool, list[tuple[Point, Point, Point]]] = {False: [], True: []}
        """By whether they are control edges."""

    def add(self, shape: Shape, top: float) -> int:
        """Draw a shape below `top`, and return its height."""
        layers = _layers(shape)
        tallest = max(map(len, layers))
        is_labelled = len(layers) <= _MOST_LABELLED_LAYERS and tallest <= _MOST_LABELLED_ROWS
        lines = min(max(tallest, 1.3), _MOST_LABELLED_ROWS) * _LINE_HEIGHT
        width = 1 / max(len(layers), 3)
        places = {
            node: ((column + 0.5) * width, top + _PADDING / 2 + (row + 0.5) * lines / len(layer))
            for column, layer in enumerate(layers)
            for row, node in enumerate(layer)
        }
        for node, links in enumerate(shape.links):
            for src in dict.fromkeys(src for _, _, src in links):
                ports = [(own, other) for own, other, each in links if each == src]
                self.wire(places[src], places[node], width, ports, is_labelled)
            if is_labelled:
                name = _shortened(shape.ops[node], int(_LETTERS_ACROSS * width))
                self.labels.append(_text(name, places[node], bordercolor=_INK, bgcolor="#fff", borderpad=1))
            else:
                self.dots.append(places[node])
        return round(lines + _PADDING)

    def wire(
        self, start: Point, end: Point, width: float, ports: list[tuple[int, int]], is_labelled: bool
    ) -> None:
        """One line stands for all the links from one node to another."""
        x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        columns = round((end[0] - start[0]) / width)
        if columns == 0:  # On a cycle: bow out to one side going down, and to the other going up.
            x += width * (0.42 if end[1] >= start[1] else -0.42)
        elif columns > 1:  # Pass under the nodes in between.
            y += _LINE_HEIGHT * 0.65
        self.wires[all(own < 0 for own, _ in ports)].append((start, (x, y), end))
        words = " ".join(filter(None, (_ports_in_brief(*pair, len(ports) > 1) for pair in ports[:3])))
        if words and is_labelled:
            self.labels.append(_text(words, (x, y), font={"size": 9}, yshift=8 if y <= end[1] else -8))

    def traces(self) -> list[Figure]:
        traces = [_scatter(self.dots, mode="markers", marker={"color": _BAR, "size": 6})]
        for is_control, wires in self.wires.items():
            line = {"color": _INK, "width": 1.2, "shape": "spline", "dash": "dot" if is_control else "solid"}
            heads = {
                "symbol": "arrow",
                "angleref": "previous",
                "size": [0, 8, 0, 0] * len(wires),
                "opacity": 1,
            }
            points = [point for wire in wires for point in (*wire, (None, None))]
            traces.append(
                _scatter(points, mode="lines+markers", line=line, marker=heads | {"line": {"width": 0}})
            )
        return traces


def _layers(shape: Shape) -> list[list[int]]:
    """Each node stands just before its earliest consumer. The nodes of a cycle share a layer."""
    import networkx as nx

    backwards = nx.DiGraph()
    backwards.add_nodes_from(range(len(shape.ops)))
    backwards.add_edges_from((node, src) for node, links in enumerate(shape.links) for _, _, src in links)
    acyclic, slots = nx.condensation(backwards), defaultdict(list)
    layers: list[list[int]] = []
    for generation in nx.topological_generations(acyclic):
        members = [node for component in generation for node in acyclic.nodes[component]["members"]]
        layers.append(sorted(members, key=lambda node: (slots[node][:1], node)))
        for row, node in enumerate(layers[-1]):
            for own, _, src in shape.links[node]:
                slots[src].append((row, own))
    return layers[::-1]


def _ports_in_brief(own: int, other: int, has_siblings: bool) -> str:
    """Leaves out the usual ports, `o0` and `i0`, and those that a dotted line shows."""
    names = [port_name(port) for port in (other, own) if port > 1]
    return "→".join(names) or (port_name(own) if has_siblings else "")


def _described(shape: Shape) -> str:
    parts = str(shape).split(",")[:-1]
    return "<br>".join(plotly_text(_shortened(part, 70)) for part in parts[:8]) + "<br>…" * (len(parts) > 8)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _text(text: str, at: Point, **style: Any) -> Figure:
    return {
        "text": plotly_text(text),
        "x": at[0],
        "y": at[1],
        "showarrow": False,
        "xanchor": "center",
        "yanchor": "middle",
    } | style


def _scatter(points: list[Any], **style: Any) -> Figure:
    return {
        "type": "scatter",
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "hoverinfo": "skip",
    } | style
