"""The legend of a picture: its highlight, its marks, and the kinds of line that it has."""

from ...graph.wording import counted
from ..grouping.groups import id_ranges
from ..options import LARGE
from ..typeface import clipped
from .elements import Drawing, Json
from .highlights import LONGEST_LABEL
from .marks import SIGNS

_MOST_AT_FIRST = 48
_MOST_ENTRIES = 150
_LINES = {
    "back": "back edge",
    "control": "control edge",
    "predicate": "predicate",
    "transfer": "Send to Recv",
}
_MARKED_LINES = {
    "removed": "old edge",
    "added": "new edge",
    "error": "faulty edge",
    "warning": "doubtful edge",
}


def legend_of(drawing: Drawing) -> list[Json]:
    """An entry has a `tone` and a `tag`, or a line's `style`, or neither. One with `nodes` selects them."""
    return _highlighted(drawing) + _marked(drawing) + _lines(drawing)


def _highlighted(drawing: Drawing) -> list[Json]:
    """What is in view comes first. The rest is `extra`, and shows when the legend is raised."""
    entries = drawing.highlight.entries
    most = _MOST_AT_FIRST if len(drawing.scene.root.outline.body.graph.by_id) > LARGE else _MOST_ENTRIES
    if len(entries) > _MOST_AT_FIRST:
        on_boxes = {drawing.highlight.of.get(box.get("id", -1), entries[0]).tag for box in drawing.boxes}
        entries = sorted(entries, key=lambda e: (e.tag not in on_boxes, e not in drawing.entries_in_view))
    legend: list[Json] = [
        {
            "label": clipped(entry.label, LONGEST_LABEL),
            "tone": entry.tone,
            "tag": "" if entry.is_device and drawing.has_lanes else entry.tag,
            "nodes": id_ranges(entry.nodes),
        }
        for entry in entries[:most]
    ]
    if rest := entries[most:]:
        nodes = id_ranges(node for entry in rest for node in entry.nodes)
        legend.append({"label": f"the other {len(rest):,}", "nodes": nodes})
    for entry in legend[_MOST_AT_FIRST:] if most > _MOST_AT_FIRST else ():
        entry["extra"] = True
    return legend


def _marked(drawing: Drawing) -> list[Json]:
    return [
        {
            "label": f"{len(nodes):,} {'changed type' if mark == 'retyped' else mark}"
            if SIGNS[mark] != "!"
            else f"{mark}: {counted(len(nodes), 'node')}",
            "tone": mark,
            "tag": SIGNS[mark],
            "nodes": id_ranges(nodes),
        }
        for mark, nodes in drawing.marks.nodes.items()
        if nodes
    ]


def _lines(drawing: Drawing) -> list[Json]:
    legend: list[Json] = []
    for mark, edges in drawing.marks.edges.items():
        if edges:
            style = "control" if all(edge.is_control for edge in edges) else "data"
            ends = id_ranges(end for edge in edges for end in (edge.src, edge.dst))
            label = counted(len(edges), _MARKED_LINES[mark])
            legend.append({"label": label, "style": style, "mark": mark, "nodes": ends})
    styles = {link["style"] for link in drawing.links if "path" in link}
    legend += [{"label": label, "style": style} for style, label in _LINES.items() if style in styles]
    if quiet := sum("path" not in link for link in drawing.links):
        legend.append({"label": f"{counted(quiet, 'more link')} on hover"})
    return legend
