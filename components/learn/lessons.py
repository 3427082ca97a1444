"""A lesson, a page at a time. `learn` is `NAME/PAGE`, and then `/CHOICE` once the learner has predicted."""

import re
from dataclasses import replace
from typing import Any

from dash import dcc, html

from ...graph import Graph, PasslensError
from ...graph.graph import split_tensor_name
from ...teaching.course.lesson import Lesson, Page, Question, Scene
from ...teaching.course.library import Library
from ..shell.view import View
from ..shell.widgets import button, error_text, goes, hint, link, prose
from .playground import PLAYGROUND, plays
from .scenes import answer_to, graph_of, parameters_of


def turns_to(view: View, lesson: Lesson, number: int = 1, choice: int | None = None) -> dict[str, Any]:
    """The parameters that open a page and show its scene. A faulty page opens too, to say what is wrong."""
    page = lesson.pages[number - 1]
    place = {
        "main": "learn",
        "left": None,
        "learn": f"{lesson.name}/{number}" + (f"/{choice}" if choice else ""),
    }
    try:
        return parameters_of(view, (choice and page.revealed_scene) or page.scene) | place
    except PasslensError:
        return place


def opens_exercise(view: View, lesson: Lesson) -> dict[str, Any]:
    """The playground, on the exercise's scene. With no passes of its own, it offers the default ones."""
    scene = replace(lesson.exercise.scene, sample="", details=True)
    try:
        parameters = parameters_of(view, scene)
    except PasslensError:
        parameters = plays(scene.program, scene.form)
    return parameters | {"passes": scene.passes or None, "learn": f"{PLAYGROUND}/{lesson.name}"}


def current_page(view: View, library: Library) -> tuple[Lesson, int, int | None] | None:
    match = re.fullmatch(r"([^/]+)(?:/(\d{1,4})(?:/(\d{1,4}))?)?", view["learn"])
    if not match or match[1] not in library.lessons:
        return None
    lesson = library.lessons[match[1]]
    return lesson, min(max(int(match[2] or 1), 1), len(lesson.pages)), int(match[3] or 0) or None


def lesson_list(view: View, library: Library) -> list[Any]:
    entries = [
        html.Button(
            [html.B(f"{number}. {lesson.title}"), html.Span(prose(lesson.summary))],
            className="choice",
            **goes(**turns_to(view, lesson)),
        )
        for number, lesson in enumerate(library.lessons.values(), 1)
    ]
    return [
        hint("Five minutes each. You predict what a graph will do, and then watch it."),
        *(error_text(fault) for fault in library.faults),
        html.Div(entries, id="lesson-list"),
    ]


def lesson_page(view: View, lesson: Lesson, number: int, choice: int | None) -> list[Any]:
    page = lesson.pages[number - 1]
    try:
        parameters_of(view, (choice and page.revealed_scene) or page.scene)
        asked = _question(view, lesson, number, choice)
    except PasslensError as error:
        asked, choice = [error_text(f"This page has a fault: {error}")], 1
    count = html.Span(f"{number} of {len(lesson.pages)}", className="count")
    heading = _heading(f"{lesson.name}/{number}", page.title, count)
    is_done = bool(choice) or not page.question
    return [
        html.Article([heading, _markdown(view, page, page.text), *asked], id="lesson"),
        _footer(view, lesson, number, choice, is_done),
    ]


def _asked(
    view: View, scene: Scene, question: Question, choice: int | None
) -> tuple[str, list[str], str | None]:
    """The answer, the choices on offer, and the learner's guess if there is one."""
    answer, choices = answer_to(view, scene, question), list(map(str, question.choices))
    if answer not in choices:
        choices.append(answer)
    return answer, choices, choices[choice - 1] if choice and choice <= len(choices) else None


def _question(view: View, lesson: Lesson, number: int, choice: int | None) -> list[Any]:
    page = lesson.pages[number - 1]
    if page.question is None:
        return []
    answer, choices, guess = _asked(view, page.scene, page.question, choice)
    question = html.P([html.B("Predict: "), *prose(page.question.question)])
    if guess is None:
        buttons = [
            button(text, goes(**turns_to(view, lesson, number, n))) for n, text in enumerate(choices, 1)
        ]
        return [html.Div([question, html.Div(buttons, className="guesses")], className="question")]
    verdict = (
        ["✓ Yes: ", html.B(answer)]
        if guess == answer
        else [f"✗ You said “{guess}”. The answer is ", html.B(answer)]
    )
    said = html.P(verdict, id="verdict", role="status", className="added" if guess == answer else "removed")
    explanation = _markdown(view, page, page.revealed_text.replace("{answer}", answer))
    return [html.Div([question, said], className="question"), explanation]


def _footer(view: View, lesson: Lesson, number: int, choice: int | None, is_done: bool) -> html.Div:
    def onward(text: str, parameters: dict[str, Any]) -> html.Button:
        return button(text, goes(**parameters) | {"id": "lesson-next"}, "primary" if is_done else "")

    parts = [
        button("‹ Back", goes(**turns_to(view, lesson, number - 1))) if number > 1 else None,
        link("Reset the view", goes(**turns_to(view, lesson, number, choice)) | {"id": "lesson-reset"}),
        html.Span(className="spacer"),
    ]
    if number < len(lesson.pages):
        parts.append(onward("Next ›" if is_done else "Skip ›", turns_to(view, lesson, number + 1)))
    else:
        parts.append(onward("Your turn ›", opens_exercise(view, lesson)))
    return html.Div(parts, className="lesson-footer")


def exercise(view: View, library: Library, lesson: Lesson) -> list[Any]:
    """A lesson's exercise, and a button for the next lesson. They are shown under the editor."""
    lessons, page = list(library.lessons.values()), lesson.exercise
    following = [
        button(f"Next lesson: {each.title} ›", goes(**turns_to(view, each)) | {"id": "next-lesson"})
        for each in lessons[lessons.index(lesson) + 1 :][:1]
    ]
    return [
        html.Article([_heading(lesson.name, page.title), dcc.Markdown(page.text), *following], id="exercise")
    ]


def _heading(place: str, *children: Any) -> html.H2:
    """assets/learn/focus.js gives it the focus when `place` changes."""
    marked: Any = {"data-place": place}
    return html.H2(list(children), tabIndex=-1, **marked)


def page_as_markdown(view: View, library: Library) -> str:
    """What the learner is reading, for an exported page. An answer is in it only once it is on show."""
    first, _, rest = view["learn"].partition("/")
    if first == PLAYGROUND and (lesson := library.lessons.get(rest)):
        return f"## {lesson.title}: {lesson.exercise.title}\n{lesson.exercise.text}"
    if not (place := current_page(view, library)):
        return ""
    lesson, number, choice = place
    page = lesson.pages[number - 1]
    parts = [f"## {lesson.title}: {page.title}", page.text]
    if page.question:
        answer, choices, guess = _asked(view, page.scene, page.question, choice)
        parts.append(f"**Predict:** {page.question.question}")
        if guess is None:
            parts.append("\n".join(f"- {_escaped(each)}" for each in choices))
        else:
            parts += [
                f"The answer is **{_escaped(answer)}**.",
                page.revealed_text.replace("{answer}", answer),
            ]
    return "\n\n".join(parts)


def _escaped(text: str) -> str:
    """A choice is plain text in the app, so it must not turn into Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def _markdown(view: View, page: Page, text: str) -> dcc.Markdown:
    """Raw HTML stays text. A node's name in backticks becomes a link, if the page's graph is on show."""
    is_on_show = view.graph_key == graph_of(page.scene) and view["program"] == page.scene.program
    graph = view.graph if is_on_show else Graph()

    def linked(span: re.Match[str]) -> str:
        node = graph.find(split_tensor_name(span[1])[0]) if span[1] else None
        return f"[{span[0]}](#node-{node.id})" if node else span[0]

    return dcc.Markdown(re.sub(r"```[\s\S]*?```|`([^`\n]+)`", linked, text))
