"""Graph and options in, picture out. Any thread may call these, and the results are cached."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from ..graph import Graph, Problem
from ..graph.cache import SharedCache
from ..graph.changes import differing_fields
from ..graph.collector import collector_paused
from ..graph.devices import short_name as device_name
from ..passes.engine.stage import Stage
from .body import transfers_among
from .contents import Library
from .drawing import Drawing, Json
from .highlights import DEVICE_STAGES, Highlight, devices, highlight_of
from .legend import legend_of
from .links import links_of
from .marks import Marks
from .options import Grouping, ViewOptions
from .outline import MOST_IN_FLAT_LANES
from .palette import LINE_STYLES, palette
from .scene import Scene
from .subject import Subject, default_function
from .typeface import FAMILY, FONTS
from .unfolding import unfold
from .union import History

__all__ = ["Picture", "ViewOptions", "default_function", "draw_graph", "draw_recording", "draw_stage"]

FORMAT_VERSION = 1
_DEFAULTS = ViewOptions()
_BOXES_KEPT = 4000
_NEARLY_ALL = 0.95
_STYLE = {
    "family": FAMILY,
    "fonts": {name: font._asdict() for name, font in FONTS.items()},
    "lines": LINE_STYLES,
    "themes": {"light": palette("light"), "dark": palette("dark")},
}


@dataclass(frozen=True, eq=False)
class Picture:
    data: Json
    revealed: frozenset[str]
    """The keys of the groups that are open only because of `reveal`."""

    def to_json(self) -> Json:
        """Shared with other callers, so not to be changed."""
        return self.data

    @cached_property
    def drawn(self) -> frozenset[int]:
        """The nodes that have a box of their own."""
        return frozenset(box["id"] for box in self.data["boxes"] if "id" in box)


class _Kept:
    """What is kept for as long as a stage or a graph lives. It must not refer to the stage."""

    def __init__(self, _: object = None) -> None:
        self.pictures = SharedCache[Picture](_BOXES_KEPT, lambda picture: len(picture.data["boxes"]) + 200)
        self.highlights = SharedCache[Highlight](2)
        self.focus = SharedCache[frozenset[int]](1)
        self.history = SharedCache[History](1)


_KEPT: WeakKeyDictionary[Stage, _Kept] = WeakKeyDictionary()
_KEPT_LOCK = threading.Lock()


def draw_graph(graph: Graph, options: ViewOptions = _DEFAULTS, problems: Iterable[Problem] = ()) -> Picture:
    problems = tuple(problems)

    def draw() -> Picture:
        marks = Marks()
        marks.add_problems(problems)
        grouping = options.grouping or graph.cached(_natural_grouping)
        return _draw(Subject(graph, options), grouping, Highlight(), marks)

    return graph.cached(_Kept).pictures.get((options, problems), draw)


def draw_stage(
    stage: Stage,
    side: Literal["before", "after"],
    options: ViewOptions = _DEFAULTS,
    problems: Iterable[Problem] = (),
) -> Picture:
    """Where they can, both sides have one layout, so that only what the pass changed differs."""
    is_before, problems = side == "before", tuple(problems)
    graph = stage.before if is_before else stage.after

    def draw() -> Picture:
        marks, history = Marks(), None
        marks.add_changes(stage.changes, is_before)
        marks.add_problems([*problems, *(() if is_before else stage.problems)])
        grouping = _grouping(stage, options)
        if _can_share_layout(stage, grouping) and not options.simplify:
            history = _history(stage)
            marks.absent_nodes = set(history.versions).union(stage.changes.removed).difference(graph.by_id)
            marks.absent_edges = history.edges_missing_from(graph)
            if not stage.changes.added:
                marks.edges["removed"] = stage.changes.removed_edges
        subject = Subject(stage.before if history else graph, options, history, _focus(stage))
        other = stage.after if is_before else stage.before
        twin = None if history or other is graph else Subject(other, options, focus=subject.focus)
        return _draw(subject, grouping, _highlight(stage, is_before), marks, twin)

    return _kept(stage).pictures.get((side, options, problems), draw)


def draw_recording(stage: Stage, options: ViewOptions = _DEFAULTS) -> Picture:
    """Every node and edge that exists at any moment of the stage, so that nothing moves between steps."""

    def draw() -> Picture:
        history = _history(stage) if stage.after is not stage.before or stage.failure else None
        subject = Subject(stage.before, options, history, _focus(stage))
        return _draw(subject, _grouping(stage, options), _highlight(stage, is_before=False), Marks())

    return _kept(stage).pictures.get(("recording", options), draw)


def _kept(stage: Stage) -> _Kept:
    with _KEPT_LOCK:
        return _KEPT.get(stage) or _KEPT.setdefault(stage, _Kept())


def _history(stage: Stage) -> History:
    return _kept(stage).history.get(None, lambda: History(stage))


def _highlight(stage: Stage, is_before: bool) -> Highlight:
    graph = stage.before if is_before else stage.after
    return _kept(stage).highlights.get(
        is_before, lambda: highlight_of(stage.name, stage.facts, graph, is_before)
    )


def _focus(stage: Stage) -> frozenset[int]:
    """What a rewrite changed or an analysis found, unless that is nearly everything."""

    def find() -> frozenset[int]:
        changes = stage.changes
        found = (entry.nodes for entry in _highlight(stage, is_before=False).entries if not entry.is_device)
        nodes = frozenset([*changes.added, *changes.removed, *changes.changed]) or frozenset().union(*found)
        return nodes if len(nodes) < _NEARLY_ALL * len(stage.after.by_id) else frozenset()

    return _kept(stage).focus.get(None, find)


def _can_share_layout(stage: Stage, grouping: Grouping) -> bool:
    """If only control edges moved, or if nodes came and went where no group would count them."""
    changes = stage.changes
    if not changes or changes.functions:
        return False
    fields = {field for pair in changes.changed.values() for field in differing_fields(*pair)}
    if not changes.added and not changes.removed:
        return fields <= {"controls", "control_slots"}
    is_flat = grouping == "device" and len(stage.before.by_id) + len(changes.added) <= MOST_IN_FLAT_LANES
    return is_flat and not stage.after.functions and fields <= {"inputs", "controls", "control_slots"}


def _grouping(stage: Stage, options: ViewOptions) -> Grouping:
    if options.grouping or stage.name not in DEVICE_STAGES:
        return options.grouping or stage.after.cached(_natural_grouping)
    spellings = {node.device for graph in (stage.before, stage.after) for node in graph.by_id.values()}
    return "device" if len(set(map(device_name, spellings))) > 1 else "control"


def _natural_grouping(graph: Graph) -> Grouping:
    """Lanes, for a graph that is partitioned already."""
    nodes = graph.by_id
    is_split = any(
        nodes[send].device != nodes[recv].device for send, _, recv, _ in transfers_among(nodes.values())
    )
    return "device" if is_split else "control"


def _function(subject: Subject) -> str:
    """A function that this side of a stage lacks gives way to the default one."""
    graph, options = subject.graph, subject.options
    if options.function == "" or options.function in graph.functions:
        return options.function or ""
    isolated = (subject.function_of(node_id) for node_id in sorted(options.only or ()))
    default = default_function(graph)
    if options.function is None and options.reveal and not subject.shows(options.reveal, default):
        return next((f for f in map(subject.function_of, options.reveal) if f is not None), default)
    return next((function for function in isolated if function is not None), default)


@collector_paused()
def _draw(
    subject: Subject, grouping: Grouping, highlight: Highlight, marks: Marks, twin: Subject | None = None
) -> Picture:
    graph, function = subject.graph, _function(subject)
    if grouping == "device" and not highlight.entries:
        highlight = devices(graph)
    root, revealed = unfold(subject, function, grouping, twin)
    links = links_of(root, {edge for edges in marks.edges.values() for edge in edges})
    library = graph.cached(Library)
    scene = Scene(root, links, library)
    drawing = Drawing(library, scene, highlight, marks)
    size = scene.faces[root]
    data = {"version": FORMAT_VERSION, "graph": graph.info.name, "function": function, "grouping": grouping}
    data |= {
        "width": size.width,
        "height": size.height,
        "places": len(scene.items),
        "boxes": drawing.boxes,
        "links": drawing.links,
    }
    data |= {
        "shapes": list(drawing.shapes),
        "legend": legend_of(drawing),
        "note": highlight.note,
        "style": _STYLE,
    }
    return Picture(data, revealed)
