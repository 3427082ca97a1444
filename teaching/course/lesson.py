"""Reads a lesson: Markdown under a TOML header, in pages. docs/lessons.md describes the format."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...graph import PasslensError
from .measures import MEASURES

VERSION = 1

_HEADER = re.compile(r"\A\s*\+\+\+\n(.*?)^\+\+\+$", re.DOTALL | re.MULTILINE)
_PIECE = re.compile(r"^```([^\n]*)\n(.*?)^```[ \t]*$|^## +([^\n]+)$", re.DOTALL | re.MULTILINE)

_HEADER_KEYS = {"version": int, "title": str, "summary": str, "ops": list}
_SHOW_KEYS = {
    "form": str,
    "sample": str,
    "passes": str,
    "run": bool,
    "feeds": dict,
    "select": list,
    "step": dict | str,
    "group": str,
    "details": bool,
    "charts": bool,
}
_ASK_KEYS = {"question": str, "choices": list, "measure": str, "of": str, "passes": str, "feeds": dict}
_STEP_KEYS = {"node": str, "kind": str, "nth": int}


@dataclass(frozen=True)
class Scene:
    """What the view shows: the last of `passes`, or a run of its result."""

    program: str = ""
    form: str = "switch"
    sample: str = ""
    """A sample to show in place of the program."""
    passes: str = ""
    run: bool = False
    feeds: Mapping[str, Any] = field(default_factory=dict)
    select: list[str] = field(default_factory=list)
    step: str | Mapping[str, Any] = ""
    group: str = ""
    details: bool = False
    """Whether the right-hand panels are open. They would often give the answer away."""
    charts: bool = False


@dataclass(frozen=True)
class Question:
    question: str
    choices: list[Any]
    measure: str
    of: str = ""
    passes: str = ""
    feeds: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Page:
    title: str
    scene: Scene
    text: str = ""
    question: Question | None = None
    revealed_scene: Scene | None = None
    revealed_text: str = ""


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    title: str
    summary: str
    ops: list[str]
    """The ops whose inspector links here."""
    pages: list[Page]
    exercise: Page
    """What the playground opens with at the end."""


def parse_lesson(name: str, text: str) -> Lesson:
    header = _HEADER.match(text)
    if not header:
        raise PasslensError("it must start with a header between two lines of +++")
    about = _toml(header[1], "the header")
    if about.get("version") != VERSION:
        raise PasslensError(
            f"its header must say `version = {VERSION}`, the only version that this passlens reads"
        )
    _checked(about, "the header", _HEADER_KEYS, "title")
    pages = _pages(text[header.end() :])
    is_exercise = len(pages) > 1 and not pages[-1].question
    exercise = pages.pop() if is_exercise else Page("Your turn", pages[-1].scene)
    return Lesson(name, about["title"], about.get("summary", ""), about.get("ops", []), pages, exercise)


def _pages(body: str) -> list[Page]:
    pages: list[Page] = []
    position = 0
    for piece in (*_PIECE.finditer(body), None):
        kind, content, title = piece.groups("") if piece else ("", "", "")
        role = kind.split()[-1] if kind.split() else ""
        if piece and not title and role not in ("program", "show", "ask"):
            continue  # An ordinary code block stays in the text.
        text, position = body[position : piece.start() if piece else None], piece.end() if piece else 0
        if pages:
            _add(pages[-1], text, role, content)
        elif text.strip() or not title:
            raise PasslensError("after the header, every page must start with a `## Heading`")
        if title:
            pages.append(Page(title.strip(), Scene(pages[-1].scene.program if pages else "")))
    if not pages[0].scene.program:
        raise PasslensError("its first page needs a `python program` block")
    return pages


def _add(page: Page, text: str, role: str, content: str) -> None:
    """What follows the question waits until it has been answered."""
    if page.question:
        page.revealed_text += text
    else:
        page.text += text
    where = f"the `{role}` block of “{page.title}”"
    if page.question and role in ("program", "ask"):
        raise PasslensError(f"{where} comes after that page's question; start a new page")
    if role == "program":
        page.scene = replace(page.scene, program=content)
    elif role == "ask":
        page.question = Question(
            **_checked(_toml(content, where), where, _ASK_KEYS, "question", "choices", "measure")
        )
        if page.question.measure not in MEASURES:
            raise PasslensError(f"{where} names no measure that exists: use one of {', '.join(MEASURES)}")
    elif role == "show":
        scene = Scene(page.scene.program, **_checked(_toml(content, where), where, _SHOW_KEYS))
        if scene.form not in ("switch", "functional"):
            raise PasslensError(f"`form` in {where} must be switch or functional")
        if isinstance(scene.step, dict):
            _checked(scene.step, f"the step in {where}", _STEP_KEYS)
        if page.question:
            page.revealed_scene = scene
        else:
            page.scene = scene


def _toml(text: str, where: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise PasslensError(f"{where} is not TOML: {error}") from None


def _checked(table: dict[str, Any], where: str, types: Mapping[str, Any], *required: str) -> dict[str, Any]:
    for key in required:
        if key not in table:
            raise PasslensError(f"{where} needs `{key}`")
    for key, value in table.items():
        if key not in types:
            raise PasslensError(f"{where} has no key `{key}`; its keys are {', '.join(types)}")
        if not isinstance(value, types[key]):
            raise PasslensError(f"`{key}` in {where} cannot be a {type(value).__name__}")
    return table
