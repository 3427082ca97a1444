"""The main view: one stage of the pipeline, before and after, or step by step."""

from collections.abc import Callable
from functools import partial

from ..graph import Graph, Problem
from ..graph.wording import printable
from ..passes.check import problems_of
from ..passes.dumps.sequences import is_unreadable, shared_with
from ..passes.patterns.search import Patterns
from ..views.debugger.timeline import Timeline
from ..views.drawing.picture import Picture, ViewOptions, draw_graph, draw_recording, draw_stage
from .shell.extensions import add_mode
from .shell.view import Mode, PaneSpec, View


def _is_stepping(view: View) -> bool:
    """A stage that failed opens in the debugger, at the failure. An unreadable dump has no steps."""
    stage = view.stage
    return stage is not None and bool(view["step"] or (stage.failure and not is_unreadable(stage)))


def _panes(view: View) -> list[PaneSpec]:
    stage, graph = view.compared, view.graph
    is_checked = bool(view["problem"]) or not (view.is_large or view["_unchecked"])

    def pane(title: str, shown: Graph, draw: Callable[[ViewOptions, list[Problem]], Picture]) -> PaneSpec:
        marked = [each for each in problems_of(shown) if each.severity != "note"] if is_checked else []
        key = (title, shown is graph, bool(marked), bool(view["single"]))
        return PaneSpec(title, shown, key, lambda options: draw(options, marked))

    if stage is None:
        return [pane(view.source.first_name.capitalize(), graph, partial(draw_graph, graph))]
    if isinstance(stage.facts, Patterns) and not _is_stepping(view):  # Both sides would be the same.
        return [pane("Patterns", graph, partial(draw_graph, graph))]
    if is_unreadable(stage) and not _is_stepping(view):
        readable = (each.name for each in reversed(view.stages) if not each.failure)
        title = printable(f"Last readable dump: {next(readable, view.source.first_name)}")
        return [pane(title, graph, partial(draw_graph, graph))]
    is_last_of_source = view.stage_number == len(view.source.stages)
    left, right = (is_last_of_source and view.source.sides) or ("Before", "After")
    if unread := shared_with(stage):
        left = printable(f"Before {unread[0]}")
    before = pane(left, stage.before, partial(draw_stage, stage, "before"))
    if _is_stepping(view):
        recorded, _ = view.workspace.recording(stage)
        return [before, PaneSpec("During", graph, "during", partial(draw_recording, recorded))]
    return [before, pane(right, graph, partial(draw_stage, stage, "after", is_alone=bool(view["single"])))]


def _timeline(view: View) -> Timeline | None:
    return view.workspace.recording(view.stage)[1] if view.stage and _is_stepping(view) else None


add_mode(Mode("passes", "Passes", _panes, _timeline))
