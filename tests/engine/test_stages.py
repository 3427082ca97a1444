import pytest

import passlens
from passlens.graph import Cancelled, LimitError, limits
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from support.sketch import names, sketch


@pytest.fixture
def graph():
    return sketch("a Const", "b Neg a", "c Neg b")


def test_a_pass_that_raises_is_rolled_back_and_keeps_its_own_traceback(graph):
    @passlens.rewrite("faulty")
    def faulty(ctx):
        ctx.graph.remove(2)
        raise KeyError("oops")

    result = passlens.run_pipeline(graph, "loops faulty frames")
    assert [stage.name for stage in result.stages] == ["loops", "faulty"]
    assert (result.graph.size(), result.failure.code) == (3, "crashed")
    assert "in faulty" in result.stages[-1].traceback
    assert "run_stage" not in result.stages[-1].traceback


def test_a_refusal_is_the_last_step_and_marks_its_nodes(graph):
    @passlens.rewrite("picky")
    def picky(ctx):
        ctx.graph.update(0, name="renamed")
        raise passlens.Refusal("{} is not to my taste.", ctx.graph[1])

    assert [(step.kind, step.text, step.nodes) for step in passlens.trace(graph, "picky loops")] == [
        ("edit", "The name of `renamed` changes from a to renamed.", ("renamed",)),
        ("failure", "`b` is not to my taste.", ("b",)),
    ]


def test_a_pass_that_leaves_a_dangling_edge_fails(graph):
    passlens.rewrite("careless")(lambda ctx: ctx.graph.remove(1))
    failure = passlens.run_pipeline(graph, "careless").failure
    assert (failure.code, names(graph, failure.nodes)) == ("invalid-edit", ["b", "c"])


def test_an_analysis_may_not_edit(graph):
    passlens.analysis("meddling")(lambda ctx: ctx.graph.remove(2))
    assert passlens.run_pipeline(graph, "meddling").failure.code == "invalid-edit"


def test_a_pass_that_never_narrates_is_stepped_edit_by_edit(graph):
    @passlens.rewrite("mute")
    def mute(ctx):
        with ctx.phase("Shorten."):
            ctx.graph.set_input(2, 0, passlens.Output(0))
            ctx.graph.remove(1)
        ctx.graph.add("d", "Abs", [passlens.Output(2)])

    assert [step.text for step in passlens.trace(graph, "mute")] == [
        "Shorten.",
        "`c` now reads `a` in place of `b`.",
        "`b` (Neg) is removed.",
        "`d` (Abs) is added, reading `c`.",
    ]


def test_braces_in_a_name_stay_text():
    [_, step, *_] = passlens.trace(sketch("{}{0} Const"), "loops")
    assert step.text == "`{}{0}` is new, so it gets index 0 and goes on the stack."


def test_cancelling_stops_a_pass_at_its_next_step(graph):
    with pytest.raises(Cancelled):
        run_stage(graph, parse_pipeline("loops")[0], watch=lambda narrator: narrator.cancel())


def test_recording_stops_at_its_limit(graph):
    limits.RECORDED_STEPS.value = 2
    with pytest.raises(LimitError, match="--max-recorded-steps"):
        passlens.trace(graph, "loops")
