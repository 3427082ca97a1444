"""The Learn panel, and what it adds to the inspector."""

from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.dialect import Feature
from ...teaching.course.firing_rules import firing_rule
from ...teaching.course.library import open_library
from ..run.parameters import PARAMETERS
from ..shell.extensions import panel, route, slot
from ..shell.view import View
from ..shell.widgets import button, goes, hint, link, pressed, prose, section
from .lessons import homework, lesson_list, lesson_page, place_in, turns_to
from .playground import PLAYGROUND, opens_playground, playground


@panel("learn", "Learn", "main", uses=("learn", "mode", *PARAMETERS), order=90)
def learn(view: View) -> list[Any]:
    library = open_library(view.workspace.lesson_folders)
    first, _, rest = view["learn"].partition("/")
    title = None
    if first == PLAYGROUND:
        lesson = library.lessons.get(rest)
        body = playground(view, homework(view, library, lesson) if lesson else [])
    elif place := place_in(view, library):
        lesson, number, choice = place
        body = lesson_page(view, lesson, number, choice)
        title = html.Span(lesson.title, id="lesson-title")
    else:
        body = lesson_list(view, library)
    tabs = [
        button("Lessons", goes(learn=None) | pressed(first != PLAYGROUND) | {"id": "learn-lessons"}),
        button(
            "Playground",
            goes(**opens_playground(view)) | pressed(first == PLAYGROUND) | {"id": "learn-playground"},
        ),
    ]
    return [html.Div([*tabs, title], className="learn-tabs"), html.Div(body, className="learn-body")]


@route("scene")
def scene(view: View) -> dict[str, Any]:
    """For a link that names a lesson and no graph: the rest of the parameters."""
    place = place_in(view, open_library(view.workspace.lesson_folders))
    return {"go": turns_to(view, *place) if place else opens_playground(view)}


@slot("inspector", order=20)
def rule(view: View, graph: Graph, node: Node) -> html.Section | None:
    text = firing_rule(node.op) if view.supports(Feature.EXECUTION) else None
    if text is None:
        return None
    lesson = open_library(view.workspace.lesson_folders).lesson_on(node.op)
    more = lesson and link(f"Lesson: {lesson.title}", goes(**turns_to(view, lesson)) | {"id": "op-lesson"})
    return section("Firing rule", hint(*prose(text)), more)
