import json

import numpy as np
import pytest

import passlens
from passlens import runtime
from passlens.dialects.tensorflow import kinds
from passlens.graph.dtypes import BOOL, INT32, DType
from passlens.graph.values import FunctionRef, Shape
from passlens.passes.pin.predicates import predicates_of
from support.faults import applied, constant, doubling_loop, errors_of, ops_of, typed
from support.needs import needs_tensorflow
from support.real_tensorflow import assert_gives_recorded_results, run_in_tensorflow
from support.reference import ROOT, each_case, expected, load_case

COND = ("x Const", "s Switch x p", "else Neg s", "then AddV2 s:1 s:1", "out Merge else then")


def pins_of(case):
    """For each recorded run, passes that pin all of its feeds, and the answers that should then hold."""
    answers = expected(case)
    for recorded in answers["runs"]:
        if "values" in recorded:
            feeds = recorded["feeds"].items()
            passes = [f"pin{{tensor={name} value='{json.dumps(value)}'}}" for name, value in feeds]
            yield passes, answers | {"runs": [recorded | {"feeds": {}}]}


def assert_gives(graph, answers):
    got = runtime.run(graph, {}, answers["fetches"], init=answers["init"])
    assert not got.failure
    for tensor, value in answers["runs"][0]["values"].items():
        np.testing.assert_allclose(got.values[tensor], value, rtol=1e-5, atol=1e-6)


@each_case(lambda case: not case.startswith("bad_"))
def test_pinning_a_feed_is_the_same_as_feeding_it(case):
    for passes, answers in pins_of(case):
        pinned = applied(load_case(case), passes, answers["fetches"])
        assert errors_of(pinned) == []
        assert_gives(pinned, answers)
        if case.startswith("cond_"):
            assert ops_of(pinned).isdisjoint(kinds.CONTROL_FLOW)


@needs_tensorflow
@pytest.mark.parametrize(
    "case",
    [
        "cond_value_index",
        "cond_gradient",
        "while_in_cond",
        "variable_ref_in_cond",
        "tf2_case",
        "tf2_stateful",
    ],
)
def test_tensorflow_agrees(case):
    for passes, answers in pins_of(case):
        assert_gives_recorded_results(applied(load_case(case), passes, answers["fetches"]), answers)


def test_only_the_branch_taken_is_left_under_the_same_names():
    pinned = applied(typed("p Placeholder", *COND), "pin{tensor=p:0 value=false}")
    assert [(node.name, node.op) for node in pinned.nodes()] == [
        *(("p", "Const"), ("x", "Const"), ("else", "Neg"), ("out", "Identity"))
    ]


def test_with_no_options_constant_predicates_fold():
    graph = typed("q Const", "p LogicalNot q", *COND)
    assert ops_of(applied(graph, "pin")) == {"Const", "LogicalNot", "Neg", "Identity"}


def test_a_default_is_no_constant():
    graph = typed("q Const", "p PlaceholderWithDefault q", *COND)
    assert applied(graph, "pin") is graph


def test_a_decided_switch_still_waits_for_its_predicate():
    graph = typed(
        *("v VariableV2", "one Const", "set Assign v one", "q Const", "p Identity q ^set", *COND),
        p={"T": BOOL},
    )
    assert runtime.run(applied(graph, "pin"), {}, ["out:0"]).variables == {"v": 1}


def test_a_tensor_pinned_inside_a_loop_stays_inside():
    graph = doubling_loop(
        *("p Less body two", "s Switch body p", "else Mul s two", "then Neg s:1", "twice Merge else then")
    )
    pinned = applied(graph, "pin{tensor=p value=false}")
    assert (errors_of(pinned), pinned.find("then")) == ([], None)
    assert runtime.run(pinned, {}, ["out:0"]).values == {"out:0": 16}


def test_a_merge_that_loses_one_of_three_inputs_keeps_its_value_index():
    graph = typed(
        *("p Placeholder", "q Placeholder", "x Const", "s Switch x p", "t Switch s:1 q"),
        *("merge Merge s t t:1", "out Identity merge:1"),
        merge={"N": 3},
        out={"T": INT32},
    )
    pinned = applied(graph, "pin{tensor=p value=true}")
    assert [runtime.run(pinned, {"q": q}, ["out"]).values["out"] for q in (False, True)] == [1, 2]


def test_a_merge_still_ignores_a_control_input_that_may_be_dead():
    graph = typed(
        *(
            "p Placeholder",
            "q Placeholder",
            *COND[:-1],
            "t Switch x q",
            "maybe Neg t:1",
            "out Merge else then ^maybe",
        )
    )
    assert runtime.run(applied(graph, "pin{tensor=p value=true}"), {"q": False}, ["out"]).values == {"out": 2}


@pytest.mark.parametrize(
    ("options", "fetch", "complaint"),
    [
        ("tensor=p value=false", "then", "never taken"),
        ("tensor=p value=0.5", "out", "of type bool"),
        ("tensor=p value=maybe", "out", "not JSON"),
        ("tensor=p:1 value=true", "out", "there is no `p:1`"),
        ("tensor=nowhere value=true", "out", "no node named"),
        ("tensor=p", "out", "needs a value and either"),
    ],
)
def test_refusals(options, fetch, complaint):
    result = passlens.run_pipeline(typed("p Placeholder", *COND), f"pin{{{options}}}", fetches=[fetch])
    assert complaint in result.failure.message


def test_predicates_are_listed_by_their_source_and_size():
    graph = load_case("cond_nested")
    outer, inner = predicates_of(graph)
    assert [graph[guard.tensor.node].name for guard in (outer, inner)] == ["p", "q"]
    assert outer.guarded > inner.guarded > 0
    assert outer.pin_spec(graph, outer.values[0]) == "pin{tensor=p:0 value=false}"


@pytest.mark.parametrize("case", ["tf2_case", "tf2_stateless_if", "tf2_partitioned_call"])
def test_every_listed_predicate_can_be_pinned_away(case):
    graph = load_case(case)
    [guard] = predicates_of(graph)
    for value in guard.values:
        assert predicates_of(applied(graph, guard.pin_spec(graph, value))) == []


def test_a_loop_s_own_test_is_neither_listed_nor_folded():
    graph = doubling_loop("less Const ^merge", less=constant(False, BOOL))
    assert predicates_of(graph) == []
    assert applied(graph, "pin") is graph


@pytest.mark.parametrize(("option", "variables"), [("", {"v": 1}), ("keep_effects=false", {})])
def test_an_update_outside_the_dead_branch_still_runs_unless_let_go(option, variables):
    update = ("v VariableV2", "one Const", "set Assign v one")
    graph = typed("p Placeholder", *update, *COND, "t Switch set p", "both Merge else t:1")
    result = passlens.run_pipeline(graph, f"pin{{tensor=p value=false {option}}}")
    assert [problem.code for problem in result.problems] == ["effect-behind-branch"]
    assert runtime.run(result.graph, {}, ["both"]).variables == variables


@pytest.mark.parametrize("logic", ["p Identity either", "p Squeeze either", "p LogicalAnd either either"])
def test_one_operand_can_decide_a_predicate(logic):
    lines = ("q Const", "other Placeholder", "either LogicalOr q other", logic, *COND)
    pinned = applied(typed(*lines, other={"dtype": BOOL}, p={"T": BOOL}), "pin")
    assert (pinned.find("else"), pinned.find("out").op) == (None, "Identity")


def test_but_it_does_not_decide_the_shape():
    lines = ("q Const", "mask Placeholder", "either LogicalOr q mask", "size Size either", "one Const")
    attrs = {"mask": {"dtype": BOOL}, "size": {"T": BOOL}, "one": constant(1, INT32), "p": {"T": INT32}}
    graph = typed(*lines, "p Greater size one", *COND, **attrs)
    assert applied(graph, "pin") is graph


@pytest.mark.parametrize(("value", "fits"), [("1", False), ("[[1,2,3]]", False), ("[[1,2]]", True)])
@pytest.mark.parametrize("attrs", [{"shape": Shape((-1, 2))}, {"_output_shapes": (Shape((-1, 2)),)}])
def test_the_value_must_fit_the_shape(value, fits, attrs):
    result = passlens.run_pipeline(typed("x Placeholder", x=attrs), f"pin{{tensor=x value={value}}}")
    assert (result.failure is None) == fits


def test_a_call_without_inputs_is_an_effect_too():
    lines = ("x StatefulPartitionedCall", "p Const", "s Switch x p", "else Neg s", "t Switch y p", "y Const")
    graph = typed(*lines, "out Merge else t:1", x={"f": FunctionRef("elsewhere")})
    assert applied(graph, "pin").find("out").controls == (graph.find("x").id,)


@pytest.mark.parametrize(
    ("tensor", "value", "out"), [("enter", 3, 12), ("next", 50, 50), ("cond", "false", 1)]
)
def test_a_loop_keeps_its_shape_when_a_part_of_it_is_pinned(tensor, value, out):
    graph = doubling_loop()
    pinned = applied(graph, f"pin{{tensor={tensor} value={value}}}")
    assert errors_of(pinned) == []
    assert all(pinned.find(name).inputs == graph.find(name).inputs for name in ("merge", "switch"))
    assert runtime.run(pinned, {}, ["out"]).values == {"out": out}


@pytest.mark.parametrize("is_marked", [False, True])
def test_one_operand_decides_an_if_only_where_its_predicate_must_be_a_scalar(is_marked):
    """To an If, a vector of falses is true. One that TensorFlow lowers to Switches takes no vector."""
    branches = {"then_branch": FunctionRef("f"), "else_branch": FunctionRef("g")}
    lines = ("q Const", "p Placeholder", "both LogicalAnd q p", "out If both")
    attrs = {"q": constant(False, BOOL), "p": {"shape": Shape(None)}}
    graph = typed(*lines, out=branches | {"_lower_using_switch_merge": is_marked}, **attrs)
    assert (applied(graph, "pin").find("out").op == "If") != is_marked


def test_bfloat16_is_not_computed_with_the_precision_of_float32():
    half = DType.named("bfloat16")
    lines = ("one Const", "tiny Const", "sum AddV2 one tiny", "p Greater sum one", *COND)
    graph = typed(*lines, one=constant(1, half), tiny=constant(0.001, half), sum={"T": half}, p={"T": half})
    assert applied(graph, "pin") is graph


@pytest.mark.parametrize(
    ("op", "a", "b", "result", "folds"),
    [
        ("AddV2", 0.5, 0.25, 0.75, True),
        ("Maximum", 0.1, 0.3, 0.3, True),
        ("AddV2", 0.1, 0.2, 0.3, False),
        ("FloorDiv", 1.0, 0.1, 10.0, False),
        ("Pow", 2.0, 3.0, 8.0, False),
        ("Maximum", 1e-40, 0.0, 0.0, False),
        ("Mul", 2.0**-100, 2.0**-40, 0.0, False),
    ],
)
def test_a_predicate_is_folded_only_if_no_rounding_can_change_it(op, a, b, result, folds):
    lines = ("a Const", "b Const", "result Const", f"got {op} a b", "p Equal got result", *COND)
    graph = typed(*lines, a=constant(a), b=constant(b), result=constant(result))
    pinned = passlens.run_pipeline(graph, "pin")
    assert (pinned.graph.find("else") is None) == folds
    assert [problem.code for problem in pinned.problems] == ([] if folds else ["depends-on-rounding"])


@needs_tensorflow
@pytest.mark.parametrize("name", ["denormal", "tanh8"])
def test_a_borderline_float_is_left_to_tensorflow(name):
    pruned = applied(passlens.load(ROOT / f"tests/faults/rewrites/{name}.pbtxt"), "prune", ["out0:0"])
    assert "Switch" in ops_of(pruned)
    assert run_in_tensorflow(pruned, {"x:0": 1.5}, ["out0:0"])["values"]["out0:0"] == 0.5


def test_what_waits_for_a_default_still_does_when_it_is_fed_or_pinned():
    lines = ("v VariableV2", "x Const", "set Assign v x", "d PlaceholderWithDefault set", "out Neg d ^d")
    graph = typed(*lines)
    for run in (
        runtime.run(graph, {"d": 5}, "out"),
        runtime.run(applied(graph, "pin{tensor=d value=5}"), {}, "out"),
    ):
        assert (run.values, run.variables) == ({"out": -5}, {"v": 1})
