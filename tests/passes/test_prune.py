import pytest

import passlens
from passlens.dialects.tensorflow import kinds
from support.execution import assert_runs_as_recorded
from support.faults import applied, errors_of, ops_of, typed
from support.needs import load_public, needs_tensorflow
from support.real_tensorflow import imported
from support.reference import REFERENCE, each_case, expected, load_case


def names_in(graph):
    return [node.name for node in graph.nodes()]


@each_case(lambda case: not case.startswith("bad_"))
def test_the_recorded_values_survive(case):
    answers = expected(case)
    pruned = applied(load_case(case), "prune", [*answers["fetches"], *answers["init"]])
    assert errors_of(pruned) == []
    assert_runs_as_recorded(pruned, case, seeds=(0,))


@each_case(lambda case: case.startswith("devices_"))
def test_a_partitioned_graph_keeps_its_sends_and_control_loops(case):
    pruned = applied(load_case(case), "partition prune", expected(case)["fetches"])
    assert_runs_as_recorded(pruned, case, seeds=(0,))


def test_data_and_control_inputs_are_kept_and_the_rest_goes():
    graph = typed(
        "a Const", "b Const", "c Const", "out Neg a ^b", "after Neg out", out={"_class": ("loc:@c",)}
    )
    pruned = applied(graph, "prune{outputs=out:0}", fetches=["after"])
    assert (names_in(pruned), errors_of(pruned)) == (["a", "b", "out"], [])


def test_what_only_a_constant_predicate_s_dead_branch_needed_goes():
    graph = typed("p Const", "x Const", "y Const", "a Switch x p", "b Switch y p", "out Merge a b:1")
    assert names_in(applied(graph, "prune{outputs=out}")) == ["y", "out"]


def test_functions_go_with_their_callers():
    assert not applied(load_case("tf2_stateless_if"), "prune{outputs=x}").functions


def test_the_signatures_are_the_default():
    graph = passlens.load(REFERENCE / "containers" / "saved_model_tf1")
    pruned = applied(graph, "prune")
    assert all(pruned.tensor(tensor) for tensor in graph.info.wanted())


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("prune", "needs to know the outputs"),
        ("prune{outputs=y}", "no node named"),
        ("prune{outputs=x:2}", "1 output"),
    ],
)
def test_refusals(spec, complaint):
    assert complaint in passlens.run_pipeline(typed("x Const"), spec).failure.message


@needs_tensorflow
def test_a_batch_norm_model_pinned_and_pruned_has_no_switch_left():
    model = load_public("tfnet_vd_cnn.meta.gz")
    deployed = applied(model, "pin{tensor=is_training:0 value=false} prune", ["fc-3/ArgMax:0"])
    assert ops_of(deployed).isdisjoint(kinds.CONTROL_FLOW)
    assert [op.name for op in imported(deployed).get_operations() if op.type == "Placeholder"] == ["x"]
