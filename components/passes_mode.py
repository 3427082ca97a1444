"""The main view: one stage of the pipeline, before and after, or step by step."""

from ..passes.check import problems_of
from ..views.picture import draw_graph, draw_recording, draw_stage
from ..views.timeline import Timeline
from .shell.extensions import Mode, PaneSpec, add_mode
from .shell.view import View


def _is_stepping(view: View) -> bool:
    """A stage that failed opens in the debugger, at the failure."""
    return view.stage is not None and bool(view["step"] or view.stage.failure)


def _panes(view: View) -> list[PaneSpec]:
    stage, graph = view.stage, view.graph
    if stage is None:
        title = view.source.first_name.capitalize()
        return [
            PaneSpec(title, graph, "input", lambda options: draw_graph(graph, options, problems_of(graph)))
        ]
    before = PaneSpec(
        "Before",
        stage.before,
        "before",
        lambda options: draw_stage(stage, "before", options, problems_of(stage.before)),
    )
    if _is_stepping(view):
        recorded, _ = view.workspace.recording(stage)
        return [
            before,
            PaneSpec("During", graph, "during", lambda options: draw_recording(recorded, options)),
        ]
    after = PaneSpec(
        "After", graph, "after", lambda options: draw_stage(stage, "after", options, problems_of(graph))
    )
    return [before, after]


def _timeline(view: View) -> Timeline | None:
    return view.workspace.recording(view.stage)[1] if view.stage and _is_stepping(view) else None


add_mode(Mode("passes", "Passes", _panes, _timeline))
