"""The lesson format, and the answers that the engine gives to our lessons."""

import pytest
from markdown_it import MarkdownIt

from passlens.components.learn.lessons import opens_exercise, page_as_markdown
from passlens.components.learn.panel import spelled_out
from passlens.components.learn.scenes import answer_to, parameters_of
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from passlens.dialects.tensorflow import kinds
from passlens.graph import PasslensError
from passlens.runtime.narration import ITERATIONS
from passlens.teaching.course.firing_rules import firing_rule
from passlens.teaching.course.lesson import Question, Scene, parse_lesson
from passlens.teaching.course.library import open_library

LESSONS = open_library().lessons

# The explanations are written for these answers, so a change in the engine must not pass unseen.
ANSWERS = {
    "switch-and-merge": ["dead", "dead", "-3"],
    "both-branches": ["it fails", "unconditional", "6"],
    "pivots": ["dead", "false"],
    "frames": ["4", "1, 2, 3 and dead", "4"],
    "parallel-iterations": ["3", "1"],
    "tarjan": ["yes", "2", "1"],
    "cond-states": ["not p", "Greater", "1"],
    "control-loops": ["it hangs", "8", "12"],
    "moving-control-edges": ["cond/pivot_t", "2", "the graph is refused"],
    "patterns": ["3", "2"],
    "three-loops": ["6", "1", "2"],
}

HEADER = '+++\nversion = 1\ntitle = "Mine"\n+++\n'
PAGE = "## One\n```python program\ndef f(x: int = 2):\n    return -x\n```\n"
ASK = '```toml ask\nquestion = "What?"\nchoices = [2]\nmeasure = "result"\n```\n'


@pytest.fixture(scope="module")
def view():
    import_components()
    return View({}, Workspace())


@pytest.mark.parametrize("name", ANSWERS)
def test_every_scene_can_be_shown_and_every_answer_is_on_offer(view, name):
    answers = []
    for page in (*LESSONS[name].pages, LESSONS[name].exercise):
        for scene in filter(None, (page.scene, page.revealed_scene)):
            shown = View(parameters_of(view, scene), view.workspace)
            assert (shown.mode.timeline(shown) is not None) == bool(scene.step)
        if page.question:
            answers.append(answer_to(view, page.scene, page.question))
            assert answers[-1] in map(str, page.question.choices)
    assert answers == ANSWERS[name]


def test_an_exercise_opens_on_what_it_asks_about(view):
    def opening(name, edit=("", "")):
        parameters = opens_exercise(view, LESSONS[name])
        return View(parameters | {"program": parameters["program"].replace(*edit)}, view.workspace)

    def count(shown, op):
        return sum(node.op == op for node in shown.graph.all_nodes())

    overlapping = opening("parallel-iterations")
    state = overlapping.mode.timeline(overlapping).replay
    state.seek(overlapping.number("step"))
    assert len(state.tables[ITERATIONS]) == 1 + 2 and overlapping["right"] != "True"
    assert count(opening("cond-states"), "If") == 1
    assert count(opening("cond-states", ("abs(y)", "abs(x)")), "If") == 2
    assert count(opening("control-loops"), "NextIteration") == 1 + 2
    swapped = ('while x < 5:\n        with device("CPU:1"):', 'with device("CPU:1"):\n        while x < 5:')
    assert count(opening("control-loops", swapped), "NextIteration") == 1


@pytest.mark.parametrize(
    ("link", "wanted"),
    [
        ({"learn": "frames/3"}, {"graph": "program:", "learn": "frames/3", "passes": "frames"}),
        ({"learn": "playground/control-loops"}, {"passes": "partition", "stage": 4}),
        ({"learn": "playground", "program": "def f(): return 1"}, {"program": "def f(): return 1"}),
        ({"learn": "no-such-lesson"}, {"graph": "sample:tour", "main": "learn"}),
    ],
)
def test_a_link_that_names_no_graph_is_spelled_out(view, link, wanted):
    parameters = spelled_out(view.but(**link))
    assert wanted.items() <= parameters.items()
    assert spelled_out(view.but(**link | parameters)) is None


def test_an_answer_follows_the_program_and_the_feeds(view):
    program = Scene("def f(n: int = 2):\n    for i in range(n):\n        n += 1\n    return n")
    assert answer_to(view, program, Question("", [], "iterations")) == "3"
    assert answer_to(view, program, Question("", [], "iterations", feeds={"n": 6})) == "7"
    assert answer_to(view, program, Question("", [], "live-tokens", of="while/Add")) == "2"
    assert answer_to(view, program, Question("", [], "loops")) == "2"


def test_every_control_flow_op_has_a_rule_and_a_lesson():
    library = open_library()
    assert not library.faults and list(library.lessons) == list(ANSWERS)
    for op in kinds.CONTROL_FLOW | kinds.IF | kinds.WHILE | kinds.CASE | kinds.SEND | kinds.RECV:
        assert firing_rule(op) and library.lesson_on(op), op
    assert firing_rule("AddV2") is None


def test_what_follows_a_question_is_held_back():
    code = "```python\n## not a heading\n```\n"
    lesson = parse_lesson(
        "mine", f"{HEADER}{PAGE}Before\n{code}{ASK}After\n```toml show\nrun = true\n```\n## Go\nPlay"
    )
    (page,) = lesson.pages
    assert (page.text.strip(), page.revealed_text.strip()) == (f"Before\n{code}".strip(), "After")
    assert not page.scene.run and page.revealed_scene.run
    assert (lesson.exercise.text.strip(), lesson.exercise.scene.program) == ("Play", page.scene.program)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PAGE, "must start with a header"),
        (HEADER.replace("1", "2") + PAGE, "version = 1"),
        (HEADER.replace("title", "name") + PAGE, "needs `title`"),
        (HEADER, "must start with a `## Heading`"),
        (HEADER + "## One\nText", "needs a `python program` block"),
        (HEADER + PAGE + "```toml show\nrun = \n```", "is not TOML"),
        (HEADER + PAGE + "```toml show\nrun = 3\n```", "cannot be a"),
        (HEADER + PAGE + "```toml show\nstep = { at = 3 }\n```", "has no key `at`"),
        (HEADER + PAGE + ASK.replace("result", "luck"), "names no measure"),
        (HEADER + PAGE + '```toml show\nform = "onnx"\n```', "switch or functional"),
        (HEADER + PAGE + ASK + ASK, "start a new page"),
    ],
)
def test_a_faulty_lesson_says_what_is_wrong(text, words):
    with pytest.raises(PasslensError, match=words):
        parse_lesson("mine", text)


def test_a_teachers_folder_adds_replaces_and_reports(tmp_path):
    for name in ("10-last.md", "9-frames.md", "2-first.md"):
        (tmp_path / name).write_bytes((HEADER + PAGE).replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "notes.md").write_text("Not a lesson.")
    library = open_library([tmp_path])
    assert list(library.lessons) == [*ANSWERS, "first", "last"]
    assert library.lessons["frames"].title == "Mine"
    assert [fault.split()[0] for fault in library.faults] == ["notes.md"]


def test_a_choice_stays_plain_text_in_an_exported_page(view, tmp_path):
    (tmp_path / "mine.md").write_text(HEADER + PAGE + ASK.replace("[2]", '["# a", "*b*"]'))
    page = MarkdownIt().render(page_as_markdown(view.but(learn="mine"), open_library([tmp_path])))
    assert "<li># a</li>\n<li>*b*</li>\n<li>-2</li>" in page
