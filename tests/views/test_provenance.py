import pytest

import passlens
from passlens.graph.replay import Replay
from passlens.passes.check import problems_of
from passlens.passes.engine.plugins import load_plugins
from passlens.passes.engine.tracing import recorded_stages
from passlens.passes.verification import verify_stage
from passlens.teaching.samples import load_sample
from passlens.views.provenance import breaking_edit, history, steps_of_event
from support.reference import ROOT

FAULTS = ROOT / "tests" / "faults" / "app"


@pytest.fixture(autouse=True)
def wrong_passes():
    load_plugins([FAULTS / "plugin.py"])


def test_a_counterexample_finds_the_harmful_edit_and_not_the_first():
    [stage] = recorded_stages(load_sample("tour"), "two-phase")
    example = verify_stage(stage).counterexample
    step, node, is_exact = breaking_edit(stage, example.shows_in, [example.node])
    assert (step, stage.before[node].op, is_exact) == (24, "Mul", True)


def test_a_problem_finds_the_edit_that_brought_it_in():
    [stage] = recorded_stages(passlens.load(FAULTS / "sum.pbtxt"), "bypass")
    problem = verify_stage(stage).problem
    culprit = breaking_edit(stage, lambda g: problem.code in [p.code for p in problems_of(g)], problem.nodes)
    assert (culprit.step, culprit.is_exact) == (2, True)


def test_steps_after_which_the_graph_makes_no_sense_are_skipped():
    @passlens.rewrite("untidy")
    def untidy(ctx):
        graph = ctx.graph
        product = next(node for node in graph.nodes() if node.op == "Mul")
        for node in graph.nodes()[:6]:
            graph.update(node, device="/device:CPU:0")
        graph.remove(product)
        total = graph.add("sum", "AddV2", product.inputs, attrs=product.attrs)
        graph.redirect({product.out(): total.out()})
        for node in graph.nodes()[6:]:
            graph.update(node, device="/device:CPU:0")

    [stage] = recorded_stages(load_sample("tour"), "untidy")
    example = verify_stage(stage).counterexample
    culprit = breaking_edit(stage, example.shows_in, [example.node])
    assert 7 <= culprit.step <= 9 and not culprit.is_exact


@pytest.mark.parametrize(
    ("sample", "passes", "op", "fields"),
    [
        ("tour", "two-phase", "Mul", [("device",), ("op",)]),
        ("nested_branches", "functionalize-cond", "Mul", [("function",)]),
    ],
)
def test_history_names_the_step_that_gave_each_field_its_value(sample, passes, op, fields):
    [stage] = recorded_stages(load_sample(sample), passes)
    node = next(node for node in stage.before.nodes() if node.op == op)
    replay, [event] = Replay(stage.before, stage.journal), history([stage], node.id)
    steps = steps_of_event(replay, node.id, event)
    assert list(steps.values()) == fields
    for step, (field,) in steps.items():
        for number, has_it in ((step - 1, False), (step, True)):
            replay.seek(number)
            assert (getattr(replay.graph[node], field) == getattr(stage.after[node], field)) == has_it
