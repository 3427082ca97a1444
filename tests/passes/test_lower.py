import os

import pytest

import passlens
from passlens import runtime
from passlens.dialects.tensorflow import kinds
from passlens.graph import Function, limits
from passlens.graph.dtypes import BOOL, FLOAT32, INT32
from passlens.graph.functions import add_argument, add_control_result, add_result
from passlens.graph.schema import message
from passlens.graph.values import AttrPlaceholder, FunctionRef, Shape
from passlens.teaching.compiler import compile_program
from support.awkward_shapes import nested_conds
from support.execution import assert_runs_as_recorded, assert_same_results
from support.faults import applied, constant, errors_of, typed
from support.needs import load_public, needs_tensorflow
from support.random_programs import random_program
from support.real_tensorflow import assert_gives_recorded_results, run_in_tensorflow
from support.reference import each_case, expected, load_case

FUNCTIONAL = kinds.IF | kinds.WHILE | kinds.CASE | kinds.CALL
PROGRAMS = int(os.environ.get("PASSLENS_RANDOM_PROGRAMS", 12))
FLOATS = {"Tin": (FLOAT32,), "Tout": (FLOAT32,)}


def round_trip(case):
    lowered = applied(load_case(case), "functionalize lower")
    assert {node.op for node in lowered.nodes()}.isdisjoint(FUNCTIONAL)
    assert errors_of(lowered) == []
    assert all("never_run" in name for name in lowered.functions)
    return lowered


def with_unary_function(graph, name, op, dtype=FLOAT32, **attrs):
    graph.put_function(name, Function(name))
    argument = add_argument(graph, name, "a", dtype)
    node = graph.add("node", op, [argument.out()], attrs=attrs or {"T": dtype}, function=name)
    result = add_result(graph, name, "r", node.out(), dtype)
    graph.put_function(name, Function(name, (argument.id,), (result.id,)))
    return graph


def calling(name, *lines, argument="x", **attrs):
    call = {"f": FunctionRef(name), **FLOATS, **attrs}
    return typed("x Const", *lines, f"out PartitionedCall {argument}", out=call)


# `functionalize` makes the dead fetch of cond_control_out fail by an assertion; TensorFlow judges that below.
@each_case(lambda case: not case.startswith("bad_") and case != "cond_control_out")
def test_lowering_what_was_functionalized_keeps_the_recorded_values(case):
    assert_runs_as_recorded(round_trip(case), case)


@needs_tensorflow
@each_case(
    lambda case: case.startswith(("tf2_", "variable_", "while_", "cond_control", "cond_effect", "cond_three"))
)
def test_and_does_so_in_tensorflow(case):
    assert_gives_recorded_results(round_trip(case), expected(case))


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_programs_agree_with_python_when_lowered_and_partitioned(seed):
    program = random_program(seed, devices=2, form="functional")
    for passes in ("lower", "lower partition", "lower functionalize lower"):
        lowered = applied(program.graph, passes)
        for feeds in program.runs:
            got = runtime.run(lowered, feeds, program.fetches, seed=seed + 1)
            assert got.values == pytest.approx(program.python_results(feeds))


@pytest.mark.parametrize("model", ["guesslang.saved_model.pb", "tfnet_keras_lstm.saved_model.pb.gz"])
def test_public_models_are_not_found_different(model):
    graph = load_public(model)
    lowered = applied(graph, "lower")
    assert {node.op for node in lowered.nodes()}.isdisjoint(FUNCTIONAL)
    assert errors_of(lowered) == []
    assert_same_results(graph, lowered, runs=2)


def test_an_unchanged_variable_is_a_constant_enter_in_a_frame_named_after_the_while():
    source = "def f(n: int):\n  i = 0\n  while i < n:\n    i += 1\n  return i"
    graph = compile_program(source, "functional").graph
    [loop] = [node for node in graph.nodes() if node.op in kinds.WHILE]
    graph.update(loop, attrs=loop.attrs.updated(parallel_iterations=3))
    enters = [node.attrs for node in applied(graph, "lower").nodes() if node.op == "Enter"]
    assert sorted(attrs["is_constant"] for attrs in enters) == [False, True]
    assert {(attrs["frame_name"], attrs["parallel_iterations"]) for attrs in enters} == {(loop.name, 3)}


def test_a_call_with_a_dead_argument_has_no_effect_even_if_it_ignores_it():
    graph = calling("f", "p Placeholder", "s Switch x p", argument="s:1")
    with_unary_function(graph, "f", "Neg")
    variable = graph.add("v", "VariableV2", attrs={"dtype": FLOAT32, "shared_name": "v"}, function="f")
    one = graph.add("one", "Const", attrs=constant(1), function="f")
    update = graph.add("set", "Assign", [variable.out(), one.out()], attrs={"T": FLOAT32}, function="f")
    must_run = add_control_result(graph, "f", "set", [update.id])
    graph.put_function("f", graph.functions["f"]._replace(control_results=(must_run.id,)))
    lowered = applied(graph, "lower")
    assert [runtime.run(lowered, {"p": p}, ["^out"]).variables for p in (False, True)] == [{}, {"v": 1}]


@needs_tensorflow
def test_a_predicate_that_is_no_boolean_is_made_one():
    branches = {
        "then_branch": FunctionRef("neg"),
        "else_branch": FunctionRef("abs"),
        "Tcond": INT32,
        **FLOATS,
    }
    graph = typed("n Placeholder", "x Const", "out StatelessIf n x", n={"dtype": INT32}, out=branches)
    lowered = applied(with_unary_function(with_unary_function(graph, "neg", "Neg"), "abs", "Abs"), "lower")
    assert [run_in_tensorflow(lowered, {"n:0": n}, ["out:0"])["values"]["out:0"] for n in (0, 5)] == [1, -1]


def test_a_generic_function_takes_its_caller_s_attributes():
    graph = calling("f", f=FunctionRef("f", (("T", FLOAT32),)))
    with_unary_function(graph, "f", "Neg", T=AttrPlaceholder("T"))
    assert applied(graph, "lower").find("out/node").attrs["T"] == FLOAT32


@pytest.mark.parametrize(
    ("graph", "severity", "why"),
    [
        (calling("gone"), "warning", "not in the library"),
        (with_unary_function(calling("f"), "f", "f"), "warning", "recursive"),
        (with_unary_function(calling("f", argument="x x"), "f", "Neg"), "warning", "does not take 2 values"),
        (with_unary_function(calling("f", _XlaMustCompile=True), "f", "Neg"), "note", "XLA"),
    ],
)
def test_what_cannot_be_copied_is_left_whole_and_reported(graph, severity, why):
    result = passlens.run_pipeline(graph, "lower")
    [problem] = result.problems
    assert (result.graph, problem.severity) == (graph, severity)
    assert why in problem.message


def test_outputs_of_an_unknown_op_are_not_guessed():
    [problem] = passlens.run_pipeline(load_public("serving_tf_text.saved_model.pb.gz"), "lower").problems
    assert "ConstrainedSequence" in problem.message


def test_names_do_not_grow_with_the_depth_of_nesting():
    nest = applied(nested_conds(400), "functionalize")
    lowered = applied(nest, "lower")
    assert {node.op for node in lowered.nodes()}.isdisjoint(FUNCTIONAL)
    assert max(len(node.name) for node in lowered.nodes()) < 300


def test_growth_stops_at_the_limit_on_nodes():
    graph = load_case("tf2_stateful")
    limits.NODES.value = len(graph.by_id)
    with pytest.raises(passlens.PasslensError, match="--max-nodes"):
        passlens.run_pipeline(graph, "lower")


def test_an_argument_that_the_function_ignores_is_still_computed():
    graph = with_unary_function(calling("f", "v VariableV2", "set Assign v x", argument="set"), "f", "Neg")
    graph.update(graph.find("node", "f"), op="Const", inputs=(), attrs=constant(5))
    run = runtime.run(applied(graph, "lower"), {}, ["out"])
    assert (run.values, run.variables) == ({"out": 5}, {"v": 1})


def test_a_cycle_is_not_copied_out_of_its_function():
    graph = with_unary_function(calling("f"), "f", "Neg")
    node = graph.find("node", "f")
    graph.add_controls(node, [node.id])
    result = passlens.run_pipeline(graph, "lower")
    assert result.graph is graph
    assert "illegal cycle" in result.problems[0].message


def with_unawaited_check(graph):
    """`f` negates its argument, beside an assertion that fails."""
    with_unary_function(graph, "f", "Neg")
    false = graph.add("false", "Const", attrs=constant(False, BOOL), function="f")
    graph.add("check", "Assert", [false.out(), false.out()], attrs={"T": (BOOL,)}, function="f")
    return graph


@pytest.mark.parametrize("is_marked", [False, True])
def test_a_stateful_node_that_no_result_needs_runs_as_it_did(is_marked):
    graph = with_unawaited_check(calling("f", _lower_using_switch_merge=is_marked))
    for each in (graph, applied(graph, "lower")):
        assert (runtime.run(each).failure is None) == is_marked
    notes = [problem.code for problem in passlens.run_pipeline(graph, "lower").problems]
    assert notes == (["never-run"] if is_marked else [])


def test_and_keeps_its_function_whole_if_it_could_be_dead():
    graph = with_unawaited_check(calling("f"))
    false = graph.find("false", "f").out()
    switch = graph.add("switch", "Switch", [false, false], attrs={"T": BOOL}, function="f")
    graph.set_input(graph.find("check", "f"), 0, switch.out(1))
    [stage] = passlens.run_pipeline(graph, "lower").stages
    assert ([problem.code for problem in stage.problems], bool(stage.changes)) == (["not-lowered"], False)


def test_an_if_on_a_vector_asks_whether_it_is_empty():
    branches = {"then_branch": FunctionRef("f"), "else_branch": FunctionRef("g"), "Tcond": BOOL, **FLOATS}
    graph = typed("p Placeholder", "x Const", "out If p x", p={"shape": Shape((-1,))}, out=branches)
    lowered = applied(with_unary_function(with_unary_function(graph, "f", "Neg"), "g", "Abs"), "lower")
    assert runtime.run(lowered, {"p": [False]}, ["out:0"]).values["out:0"] == -1


def test_a_control_trigger_in_a_branch_that_is_not_taken_wakes_nothing():
    branches = {"then_branch": FunctionRef("f"), "else_branch": FunctionRef("g"), "Tcond": BOOL, **FLOATS}
    graph = with_unary_function(typed("p Placeholder", "x Const", "out If p x", out=branches), "g", "Neg")
    with_unawaited_check(graph)
    graph.add_controls(graph.find("false", "f"), [graph.add("trigger", "ControlTrigger", function="f").id])
    for each in (graph, applied(graph, "lower")):
        assert runtime.run(each, {"p": False}, ["out"]).values == {"out": -1}
        assert runtime.run(each, {"p": True}, ["out"]).failure.code == "assertion-failed"


def test_an_assignment_by_reference_is_not_stateful_so_it_does_not_run_unasked():
    graph = with_unary_function(calling("f"), "f", "Neg")
    attrs = {"dtype": FLOAT32, "shape": Shape(()), "shared_name": "v"}
    variable = graph.add("v", "VariableV2", attrs=attrs, function="f")
    graph.add("set", "Assign", [variable.out(), graph.tensor("a", "f")], attrs={"T": FLOAT32}, function="f")
    for each in (graph, applied(graph, "lower")):
        run = runtime.run(each, {}, ["out"])
        assert (run.values, run.variables) == ({"out": -1}, {})


def test_a_generic_function_s_attributes_reach_the_branches_of_a_case():
    graph = calling("f", f=FunctionRef("f", (("T", FLOAT32),)))
    with_unary_function(graph, "g", "Neg", T=AttrPlaceholder("U"))
    with_unary_function(
        graph, "f", "Case", branches=(FunctionRef("g", (("U", AttrPlaceholder("T")),)),), **FLOATS
    )
    index = graph.add("index", "Const", attrs=constant(0, INT32), function="f")
    graph.update(graph.find("node", "f"), inputs=[index.out(), graph.tensor("a", "f")])
    assert applied(graph, "lower").find("out/node/case0/node").attrs["T"] == FLOAT32


def test_a_function_used_as_an_op_runs_its_stateful_nodes_even_if_marked():
    graph = with_unawaited_check(typed("x Const", "out f x", out={"_lower_using_switch_merge": True}))
    for each in (graph, applied(graph, "lower")):
        assert runtime.run(each, {}, ["out"]).failure.code == "assertion-failed"


def test_a_generic_function_s_default_serves_where_the_caller_gives_no_value():
    graph = with_unary_function(calling("f"), "f", "Neg", T=AttrPlaceholder("T"))
    declared = {"name": "T", "type": "type", "default_value": {"type": FLOAT32}}
    source = message("FunctionDef")(signature={"name": "f", "attr": [declared]})
    graph.put_function("f", graph.functions["f"]._replace(source=source))
    assert applied(graph, "lower").find("out/node").attrs["T"] == FLOAT32
