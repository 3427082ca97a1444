"""The examples in docs/playground.md and docs/lessons.md."""

import re

from passlens.runtime import run
from passlens.teaching.compiler import compile_program
from passlens.teaching.course.lesson import parse_lesson
from passlens.teaching.course.library import open_library
from passlens.teaching.course.measures import MEASURES, Subject
from passlens.views.listing import listing_of
from support.reference import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def block(name, language):
    return re.search(rf"^(`{{3,}}){language}\n(.*?)^\1$", page(name), re.DOTALL | re.MULTILINE)[2]


def test_the_program_runs_and_has_the_listing_shown():
    program = compile_program(block("playground", "python"))
    assert run(program.graph, program.feeds).values == {"out0:0": 8}
    assert listing_of(program.graph).text(with_types=False) == block("playground", "text")


def test_the_lesson_is_one_and_has_an_answer():
    (first,) = parse_lesson("example", block("lessons", "markdown")).pages
    program = compile_program(first.scene.program)
    assert program.graph.find("while/Greater")
    assert MEASURES[first.question.measure](Subject(program.graph, None, "", program.feeds)) == 3


def test_every_lesson_and_measure_is_listed():
    assert [name for name in (*open_library().lessons, *MEASURES) if f"`{name}`" not in page("lessons")] == []
