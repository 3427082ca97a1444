import numpy as np
import pytest

import passlens
from passlens import runtime
from passlens.dialects.tensorflow.control import bookkeeping
from passlens.graph.dtypes import BOOL, INT32, RESOURCE
from passlens.graph.values import Shape
from support.execution import assert_same_results
from support.faults import applied, constant, doubling_loop
from support.needs import load_public, needs_tensorflow
from support.outline import op_counts, outline, raw_control_flow
from support.real_tensorflow import imported, run_in_tensorflow
from support.reference import load_case

WHILE = "While(body[], cond[])"
COUNTER = ("v VariableV2", "init Assign v x", "ref RefEnter v")
CONSTANT = {"is_constant": True}
SECOND_VARIABLE = (
    *("enter2 Enter x", "merge2 Merge enter2 next2", "switch2 Switch merge2 cond", "out2 Exit switch2"),
    *("update AssignAdd ref switch2:1", "next2 NextIteration switch2:1 ^update"),
)


def outcome(graph, fetch="out"):
    result = runtime.run(graph, {}, [fetch], init=["init"] if graph.find("init") else [])
    return result.failure or (result.values[fetch], result.variables)


def test_the_while_takes_the_loop_cond_s_name_and_keeps_exits_device_and_parallelism():
    graph = load_case("while_sequential")
    converted = applied(graph, "functionalize-while")
    loop, last = converted.find("while/LoopCond"), converted.find("while/Exit_1")
    assert (loop.op, loop.attrs["parallel_iterations"], len(loop.inputs)) == ("While", 1, 7)
    assert (last.op, last.inputs[0].node, last.id) == ("Identity", loop.id, graph.find("while/Exit_1").id)
    graph = load_case("devices_loop_two")
    converted = applied(graph, "functionalize")
    assert converted.find("while/LoopCond").device == graph.find("while/LoopCond").device
    assert converted.find("while/LoopCond").attrs["_lower_using_switch_merge"]
    assert all(converted[node].device == node.device for node in graph.nodes() if node in converted)


def test_resources_come_last_and_an_update_is_a_control_result():
    converted = applied(load_case("variable_resource_in_loop"), "functionalize")
    loop = converted.find("while/LoopCond")
    assert loop.attrs["T"][-1] == RESOURCE
    assert converted.functions[loop.attrs["body"].name].is_stateful
    assert not converted.functions[loop.attrs["cond"].name].is_stateful


def test_alone_it_leaves_the_conditionals_in_the_body():
    graph = load_case("while_with_cond")
    converted = applied(graph, "functionalize-while")
    assert (outline(converted), op_counts(converted)["Merge"]) == (WHILE, 1)
    assert_same_results(graph, converted)


def test_a_loop_inside_a_function_is_converted_there():
    graph = load_public("ascend_geop_while_loop.pbtxt")
    [function] = graph.functions
    assert outline(applied(graph, "functionalize"), function) == WHILE


def test_a_loop_with_no_exit_and_an_unused_enter():
    converted = applied(doubling_loop("spare Enter x", drop=["out"]), "functionalize{counter=false}")
    assert [node.op for node in converted.nodes()] == ["Const", "Const", "While"]
    assert len(converted.find("cond").inputs) == 2


@pytest.mark.parametrize(
    ("lines", "out", "final"),
    [
        pytest.param(
            ["sum AddV2 merge merge", "less Less sum limit", "twice Mul body sum"],
            8,
            1,
            id="pure head shared",
        ),
        pytest.param(
            ["count AssignAdd ref merge", "less Less merge limit ^count"], 16, 32, id="update in the test"
        ),
        pytest.param(
            ["count AssignAdd ref merge", "next NextIteration twice ^count"], 16, 32, id="awaited head"
        ),
        pytest.param(
            ["count AssignAdd ref merge", "less Less count limit", "twice AddV2 body count"],
            8,
            13,
            id="stateful head shared",
        ),
        pytest.param(["last Neg switch", "out Exit last"], -16, 1, id="op before the Exit"),
        pytest.param(
            ["minus Neg merge", "other Switch minus cond", "out Exit other"], -16, 1, id="Exit of the head"
        ),
        pytest.param(["test Identity cond", "switch Switch merge test"], 16, 1, id="Identity after LoopCond"),
    ],
)
def test_loops_of_unusual_shape(lines, out, final):
    attrs = {"ref": CONSTANT, "enter": {"parallel_iterations": 1}, "test": {"T": BOOL}}
    graph = doubling_loop(*COUNTER, *lines, **attrs)
    converted = applied(graph, "functionalize")
    assert raw_control_flow(converted) == []
    assert op_counts(converted)["AssignAdd"] == op_counts(graph)["AssignAdd"]
    assert outcome(converted) == (out, {"v": final})


def test_gated_gradients_keep_the_usual_form():
    """An optimizer makes both outputs of a gradient loop's Switch wait for the Switch."""
    lines = (
        "gate NoOp ^switch",
        "body Identity switch:1 ^gate",
        "last Identity switch ^gate",
        "out Exit last",
    )
    converted = applied(doubling_loop(*lines), "functionalize")
    assert (outline(converted), outcome(converted)) == (WHILE, (16, {}))


def test_a_switch_on_a_cycle_through_any_enter_of_a_frame_stays():
    graph = doubling_loop("late Enter odd:1", "odd Switch x late")
    result = passlens.run_pipeline(graph, "functionalize")
    assert result.failure is None
    assert result.graph.all_nodes() == graph.all_nodes()


def test_an_update_that_no_read_exit_needs_does_not_start_to_run():
    graph = doubling_loop(*COUNTER, *SECOND_VARIABLE, "result Neg out", ref=CONSTANT)
    assert outcome(applied(graph, "functionalize"), "result") == outcome(graph, "result") == (-16, {"v": 1})
    assert outcome(applied(graph, "functionalize", fetches=["out2"]), "out2") == (1, {"v": 5})


def test_exits_that_need_different_updates_get_a_note():
    graph = doubling_loop(*COUNTER, *SECOND_VARIABLE, "a Neg out", "b Neg out2", ref=CONSTANT)
    note, declared = passlens.run_pipeline(graph, "functionalize").problems
    assert declared.code == "variable-redeclared"
    assert note.message == "A While runs as a whole, so fetching `out` alone now runs `update` too."


@needs_tensorflow
def test_a_reference_can_be_a_loop_variable():
    graph = doubling_loop(
        *("v VariableV2", "init Assign v x", "enter RefEnter v", "merge RefMerge enter next"),
        *("switch RefSwitch merge cond", "twice AssignAdd switch:1 two", "next RefNextIteration twice"),
        *("last RefExit switch", "out AssignAdd last x"),
    )
    assert run_in_tensorflow(applied(graph, "functionalize"), {}, ["out:0"], ["init"]) == {
        "values": {"out:0": 12}
    }


@needs_tensorflow
def test_a_variable_may_change_its_shape():
    graph = doubling_loop(
        *("size Size merge", "less Less size limit", "two Const ^body", "twice ConcatV2 body body two"),
        x=constant([1.0]),
        ten=constant(5, INT32),
        two=constant(0, INT32),
        less={"T": INT32},
        limit={"T": INT32, **CONSTANT},
    )
    converted = applied(graph, "functionalize")
    assert converted.find("cond").attrs["output_shapes"] == (Shape(()), Shape(()), Shape(None), Shape(None))
    assert imported(converted).get_tensor_by_name("out:0").shape.rank is None
    np.testing.assert_array_equal(run_in_tensorflow(converted, {}, ["out:0"])["values"]["out:0"], [1] * 8)


@pytest.mark.parametrize(
    ("lines", "attrs", "why"),
    [
        (["twice Frobnicate body"], {}, "no known outputs"),
        (["two Placeholder ^body"], {}, "has to be fed"),
        (["twice Neg merge"], {}, "never ends"),
        (["out Exit merge"], {}, "does not fire just once"),
        ([], {"limit": {"is_constant": False}}, "only in the first iteration"),
        (["twice Cast merge:1 ^body"], {}, "`merge:1` is read"),
        (["half Switch body less", "twice Neg half"], {}, "in a branch of its own"),
        (
            ["p Const", "side Switch x p", "maybe Enter side", "twice Mul body maybe", "y Neg out"],
            {"maybe": CONSTANT},
            "can be dead",
        ),
        (["late Enter out", "twice Mul body late"], {"late": CONSTANT}, "cycle"),
    ],
)
def test_a_loop_with_no_functional_form_is_left_whole(lines, attrs, why):
    graph = doubling_loop(*lines, **attrs)
    result = passlens.run_pipeline(graph, "functionalize-while")
    [warning] = result.problems
    assert (warning.severity, warning.code) == ("warning", "loop-left")
    assert why in warning.message
    assert result.graph.all_nodes() == graph.all_nodes()


@pytest.mark.parametrize(
    ("options", "shape", "codes"),
    [
        ("only=elsewhere", "", []),
        ("only=outer/inner", WHILE, []),
        ("only=outer", f"While(body[{WHILE}], cond[])", []),
        ("skip=outer/inner", "", ["loop-left"]),
    ],
)
def test_the_filter_can_choose_an_inner_loop_but_not_only_an_outer_one(options, shape, codes):
    graph = load_case("while_nested")
    result = passlens.run_pipeline(graph, f"functionalize{{{options}}}")
    assert (outline(result.graph), [problem.code for problem in result.problems]) == (shape, codes)
    assert_same_results(graph, result.graph)


def test_the_counter_and_the_limit_are_known_as_bookkeeping():
    converted = applied(doubling_loop(), "functionalize")
    bare = applied(doubling_loop(), "functionalize{counter=false}")
    found = bookkeeping(converted, converted.find("cond"))
    assert found.positions == (0, 1)
    assert len(converted.by_id) - len(found.nodes) == len(bare.by_id)
    assert bookkeeping(bare, bare.find("cond")).positions == ()


def test_each_variable_and_each_merge_has_its_own_steps():
    graph = load_case("while_with_cond")
    steps = passlens.trace(graph, "functionalize")
    merges = [node for node in graph.nodes() if node.op == "Merge"]
    assert len(merges) > 2
    for merge in merges:
        about = [s.text for s in steps if s.kind in ("variables", "result") and f"`{merge.name}`" in s.text]
        assert len(about) == 1, merge.name
