"""The Learn panel, and what it adds to the inspector."""

from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.dialect import Feature
from ...teaching.course.firing_rules import firing_rule
from ...teaching.course.library import open_library
from ..run.parameters import PARAMETERS
from ..shell.extensions import panel, slot
from ..shell.view import View
from ..shell.widgets import button, error_text, goes, hint, link, pressed, prose, section
from .lessons import current_page, exercise, lesson_list, lesson_page, opens_exercise, turns_to
from .playground import PLAYGROUND, opens_playground, playground, plays


@panel("learn", "Learn", "main", uses=("learn", "mode", *PARAMETERS), order=90)
def learn(view: View) -> list[Any]:
    library = open_library(view.workspace.lesson_folders)
    first, _, rest = view["learn"].partition("/")
    title = None
    if first == PLAYGROUND:
        lesson = library.lessons.get(rest)
        body = playground(view, exercise(view, library, lesson) if lesson else [])
    elif place := current_page(view, library):
        lesson, number, choice = place
        body = lesson_page(view, lesson, number, choice)
        title = html.Span(lesson.title, id="lesson-title")
    else:
        unknown = [error_text(f"There is no lesson named `{first}`.")] if first else []
        body = [*unknown, *lesson_list(view, library)]
    tabs = [
        button("Lessons", goes(learn=None) | pressed(first != PLAYGROUND) | {"id": "learn-lessons"}),
        button(
            "Playground",
            goes(**opens_playground(view)) | pressed(first == PLAYGROUND) | {"id": "learn-playground"},
        ),
    ]
    return [html.Div([*tabs, title], className="learn-tabs"), html.Div(body, className="learn-body")]


@slot("short-link")
def spelled_out(view: View) -> dict[str, Any] | None:
    """The rest of the parameters, for a link such as `?learn=frames/3` that names no graph."""
    if view["graph"] or not view["learn"]:
        return None
    library = open_library(view.workspace.lesson_folders)
    first, _, rest = view["learn"].partition("/")
    if place := current_page(view, library):
        parameters = turns_to(view, *place)
    elif first != PLAYGROUND:
        parameters = {"main": "learn"}  # The list, which says that there is no such lesson.
    elif rest in library.lessons:
        parameters = opens_exercise(view, library.lessons[rest])
    elif view["program"]:
        parameters = plays(view["program"], view["form"], view["passes"] or None)
    else:
        parameters = opens_playground(view)
    return {"graph": view.graph_key} | parameters


@slot("inspector", order=20)
def firing_rule_section(view: View, graph: Graph, node: Node) -> html.Section | None:
    text = firing_rule(node.op) if view.supports(Feature.EXECUTION) else None
    if text is None:
        return None
    lesson = open_library(view.workspace.lesson_folders).lesson_on(node.op)
    more = lesson and link(f"Lesson: {lesson.title}", goes(**turns_to(view, lesson)) | {"id": "op-lesson"})
    return section("Firing rule", hint(*prose(text)), more)
