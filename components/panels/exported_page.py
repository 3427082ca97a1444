"""What is on show, as one HTML file that needs no server."""

from collections.abc import Iterable
from dataclasses import replace

from flask import Response

from ...teaching.course.library import open_library
from ...views.export.standalone import (
    Margin,
    Opening,
    Scene,
    omissions,
    pipeline_scenes,
    scene,
    standalone_page,
    with_steps,
)
from ..learn.lessons import page_as_markdown
from ..learn.programs import GRAPH, source_lines
from ..run.parameters import is_running
from ..run.results import outcome_in_words
from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.responses import attachment
from ..shell.view import View
from .saving import file_stem

_MOST_OMISSIONS = 6


@route("standalone")
def exported_page(view: View) -> Response:
    """The whole pipeline or, in another mode, the run on show. The note says what is cut short."""
    timeline = view.mode.timeline(view)
    step = view.step_in(timeline) if timeline else None
    selection = [node.id for node in view.selected_in(view.graph)]
    opening = Opening(view.stage_number, step, selection, bool(view["code"]))
    if view.mode.name != "passes":
        scenes, opening = [_scene_on_show(view, view.mode.title)], replace(opening, scene=0)
    else:
        stages = view.workspace.stages(view.source, view.specs)
        scenes = _gathered(
            pipeline_scenes(view.input_graph, stages, view.options_for, opening, bool(view["single"]))
        )
        if (whole := view.compared) and whole is not view.stage:
            opening = replace(opening, scene=view.stage_number + 1)
            scenes.insert(
                opening.scene, _scene_on_show(view, f"all of {whole.name}", whole.spec.definition.summary)
            )
    page = standalone_page(view.source.title, scenes, opening, _margin(view))
    cuts = omissions(scenes)
    more = (
        [f"{len(cuts) - _MOST_OMISSIONS:,} more stages are cut too."] if len(cuts) > _MOST_OMISSIONS else []
    )
    return attachment(f"{file_stem(view)}.html", page, "text/html", " ".join(cuts[:_MOST_OMISSIONS] + more))


def _gathered(scenes: Iterable[Scene]) -> list[Scene]:
    gathered = []
    for each in scenes:
        current_activity().begin(f"Exporting what follows {each['title']}")
        gathered.append(each)
    return gathered


def _scene_on_show(view: View, title: str, *notes: str) -> Scene:
    specs = view.mode.panes(view)[-1 if view["single"] else 0 :]
    panes = [(each.title, each.graph, each.draw(view.options_for(each.graph))) for each in specs]
    shown = scene(title, list(notes), panes) | {"result": outcome_in_words(view) if is_running(view) else []}
    timeline, (last, _, picture) = view.mode.timeline(view), panes[-1]
    return with_steps(shown, last, timeline, picture, view.step_in(timeline)) if timeline else shown


def _margin(view: View) -> Margin:
    is_learning = view["main"] == "learn"
    lesson = page_as_markdown(view, open_library(view.workspace.lesson_folders)) if is_learning else ""
    if view.graph_key != GRAPH:
        return Margin(lesson=lesson)
    last = view.but(stage="end") if view.mode.name == "passes" else view
    return Margin(view["program"], source_lines(last)["lines"], lesson)
