"""Graph and options in, picture out. Any thread may call these, and the results are cached."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from ...dialects.types import types_of
from ...graph import Edge, Graph, Problem
from ...graph.cache import SharedCache
from ...graph.collector import collector_paused
from ...passes.engine.stage import Stage
from ..grouping.endpoints import default_function
from ..grouping.lanes import is_partitioned
from ..layout import ROW_WIDTH
from ..options import Grouping, ViewOptions
from ..typeface import FAMILY, FONTS
from .elements import Drawing, Json
from .highlights import Highlight, Overlay, devices
from .legend import legend_of
from .links import links_of
from .marks import Marks
from .pairing import arrange_together
from .palette import LINE_STYLES, palette
from .scene import Scene
from .stage_sides import StageSides
from .subject import Subject
from .unfolding import Tree, unfold, unfold_both

__all__ = ["Picture", "ViewOptions", "default_function", "draw_graph", "draw_recording", "draw_stage"]

FORMAT_VERSION = 1
_DEFAULTS = ViewOptions()
_WIDE_ROWS = 760
"""A graph on its own has the width of both panes."""
_BOXES_KEPT = 4000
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
        """assets/canvas/types.js describes it. It is shared with other callers, so not to be changed."""
        return self.data

    @cached_property
    def drawn(self) -> frozenset[int]:
        """The nodes that have a box of their own."""
        return frozenset(box["id"] for box in self.data["boxes"] if "id" in box)


def draw_graph(
    graph: Graph, options: ViewOptions = _DEFAULTS, problems: Iterable[Problem] = (), *, is_wide: bool = True
) -> Picture:
    problems = tuple(problems)

    def draw() -> Picture:
        marks = Marks()
        marks.add_problems(problems)
        grouping = "device" if graph.cached(is_partitioned) else "control"
        return _draw(
            Subject(graph, options, row_width=_WIDE_ROWS if is_wide else ROW_WIDTH),
            grouping,
            Highlight(),
            marks,
        )

    return graph.cached(_picture_cache).get((options, problems, is_wide, types_of(graph).is_inferred), draw)


def draw_stage(
    stage: Stage,
    side: Literal["before", "after"],
    options: ViewOptions = _DEFAULTS,
    problems: Iterable[Problem] = (),
    overlay: Overlay | None = None,
    *,
    is_alone: bool = False,
) -> Picture:
    """What the pass left alone has the same folds and the same place on both sides.

    A side that `is_alone` on the screen keeps no room for what only the other has.
    """
    sides, pictures = _kept_for(stage)
    problems = tuple(problems)

    @collector_paused()
    def draw() -> Picture:
        before, after = sides.subject(stage.before, options), sides.subject(stage.after, options)
        marks = sides.marks(side == "before", options, problems)
        highlight = sides.highlight_before if side == "before" else sides.highlight_after
        if overlay:
            before, after = (replace(each, focus=overlay.focus) for each in (before, after))
            highlight = overlay.before if side == "before" else overlay.after
            marks = Marks(absent_nodes=marks.absent_nodes, absent_edges=marks.absent_edges)
        subject, twin = (before, after) if side == "before" else (after, before)
        function = subject.shown_function()
        is_paired = sides.changes and not (is_alone or sides.share_a_layout(options))
        if not is_paired or function != twin.shown_function():
            return _draw(subject, sides.grouping, highlight, marks, twin)
        grouping, marked = (
            options.grouping or sides.grouping,
            sides.changed_edges.union(*marks.edges.values()),
        )
        old, new, pairs = unfold_both(before, after, function, grouping)
        first, second = _scene(before, old, marked), _scene(after, new, marked)
        arrange_together(first, second, pairs)
        tree, scene = (old, first) if side == "before" else (new, second)
        return _picture(subject.graph, tree, scene, highlight, marks)

    inferred = [types_of(graph).is_inferred for graph in (stage.before, stage.after)]
    return pictures.get((side, options, problems, overlay, is_alone, *inferred), draw)


def draw_recording(stage: Stage, options: ViewOptions = _DEFAULTS) -> Picture:
    """Every node and edge that exists at any moment of the stage, so that nothing moves between steps."""
    sides, pictures = _kept_for(stage)
    return pictures.get(
        options, lambda: _draw(sides.whole_history(options), sides.grouping, sides.highlight_after, Marks())
    )


def _picture_cache(_: Graph) -> SharedCache[Picture]:
    return SharedCache(_BOXES_KEPT, lambda picture: len(picture.data["boxes"]) + 200)


_KEPT: WeakKeyDictionary[Stage, tuple[StageSides, SharedCache[Picture]]] = WeakKeyDictionary()
_KEPT_LOCK = threading.Lock()


def _kept_for(stage: Stage) -> tuple[StageSides, SharedCache[Picture]]:
    with _KEPT_LOCK:
        kept = _KEPT.get(stage)
    kept = kept or (StageSides(stage), _picture_cache(stage.after))
    with _KEPT_LOCK:
        return _KEPT.setdefault(stage, kept)


@collector_paused()
def _draw(
    subject: Subject, usual: Grouping, highlight: Highlight, marks: Marks, twin: Subject | None = None
) -> Picture:
    tree = unfold(subject, subject.shown_function(), subject.options.grouping or usual, twin)
    scene = _scene(subject, tree, set().union(*marks.edges.values()))
    return _picture(subject.graph, tree, scene.laid_out(), highlight, marks)


def _scene(subject: Subject, tree: Tree, marked: set[Edge]) -> Scene:
    return Scene(tree.root, links_of(tree.root, marked), subject.row_width)


def _picture(graph: Graph, tree: Tree, scene: Scene, highlight: Highlight, marks: Marks) -> Picture:
    root, outline = tree.root, tree.root.outline
    if outline.grouping == "device" and not highlight.entries:
        highlight = devices(graph)
    drawing = Drawing(scene, highlight, marks)
    data = {
        "version": FORMAT_VERSION,
        "graph": graph.info.name,
        "function": outline.body.function,
        "grouping": outline.grouping,
        "width": scene.faces[root].width,
        "height": scene.faces[root].height,
        "places": scene.places,
        "boxes": drawing.boxes,
        "links": drawing.links,
        "shapes": list(drawing.shapes),
        "legend": legend_of(drawing),
        "note": highlight.note,
        "style": _STYLE,
    }
    return Picture(data, tree.revealed)
