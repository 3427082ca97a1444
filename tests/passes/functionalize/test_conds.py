import pytest

import passlens
from passlens import runtime
from passlens.graph.dtypes import BOOL, FLOAT32, INT32, RESOURCE
from passlens.graph.values import Shape
from support.execution import assert_same_results
from support.faults import applied, constant, typed
from support.needs import needs_tensorflow
from support.outline import op_counts, outline, raw_control_flow
from support.real_tensorflow import run_in_tensorflow
from support.reference import load_case

START = ("p Placeholder", "q Placeholder", "x Placeholder", "s Switch x p", "low Neg s", "high Square s:1")
IF = "If(else_branch[], then_branch[])"


def value(graph, fetch="out", init=(), **feeds):
    result = runtime.run(graph, {"x": 3.0, **feeds}, [fetch], init=init)
    assert not result.failure, result.failure
    return result.values[fetch]


def warnings(result):
    return [problem for problem in result.problems if problem.severity != "note"]


def test_the_if_is_named_and_typed_as_by_tensorflow_and_the_merge_survives():
    graph = load_case("cond_minimal")
    converted = applied(graph, "functionalize-cond")
    node, merge = converted.find("merge_if"), converted.find("merge")
    assert list(map(converted.tensor_name, node.inputs)) == ["p:0", "x:0"]
    assert set(node.attrs) == {"Tcond", "Tin", "Tout", "output_shapes", "then_branch", "else_branch"}
    assert (merge.id, merge.op, merge.inputs) == (graph.find("merge").id, "Identity", (node.out(),))
    assert node.origins == (merge.id,)
    assert converted[graph.find("Square")].function == node.attrs["then_branch"].name


def test_an_outside_constant_is_copied_once_into_each_branch_unless_it_is_fed():
    graph = typed(
        *START, "c Const", "a AddN low c c", "b AddN high c c", "out Merge a b", a={"N": 3}, b={"N": 3}
    )
    assert op_counts(applied(graph, "functionalize"))["Const"] == 3
    assert value(applied(graph.fork(feeds={"c:0": 5}), "functionalize"), p=True, c=5.0) == 19


def test_a_switch_is_not_redundant_because_its_data_is_a_decided_predicate():
    """TensorFlow's pass gives 23 here."""
    graph = typed(
        *START,
        *(
            "value Switch p p",
            "again Switch value:1 q",
            "f Cast again",
            "t Cast again:1",
            "ten Const",
            "twenty Const",
        ),
        *("a Mul f ten", "b Mul t twenty", "inner Merge a b", "sum AddV2 inner s:1", "out Merge low sum"),
        **{name: {"T": BOOL} for name in ("value", "again")},
        **{name: {"SrcT": BOOL, "DstT": FLOAT32} for name in "ft"},
        ten=constant(10),
        twenty=constant(20),
    )
    assert value(applied(graph, "functionalize"), p=True, q=False) == 13


def test_conditionals_that_feed_each_other_crosswise_stay_apart():
    graph = typed(
        *START,
        *("m1 Merge low high", "t Switch x q", "m2 Merge t t:1", "both AddV2 m1 m2"),
        *("u Switch both p", "m3 Merge u u:1", "v Switch both q", "m4 Merge v v:1", "out AddV2 m3 m4"),
    )
    assert outline(applied(graph, "functionalize")) == " ".join([IF] * 4)


def test_an_update_runs_only_for_the_result_that_needed_it():
    graph = typed(
        *START,
        *("v VariableV2", "one Const", "init Assign v one", "update AssignAdd v s:1"),
        *("quiet Merge low high", "loud Merge low update"),
    )
    converted = applied(graph, "functionalize")
    for fetch, final in (("quiet", 1), ("loud", 4)):
        assert runtime.run(converted, {"p": True, "x": 3.0}, [fetch], init=["init"]).variables == {"v": final}


def test_an_update_that_reaches_no_merge_is_a_control_result_and_keeps_its_name():
    graph = typed(
        *START,
        *("v VarHandleOp", "one Const", "init AssignVariableOp v one", "update AssignAddVariableOp v s:1"),
        "out Merge low high",
    )
    converted = applied(graph, "functionalize")
    assert len(converted.functions[converted[graph.find("update")].function].control_results) == 1
    for p, fetch, final in ((True, "^update", 4), (False, "^update", 1), (True, "out", 1)):
        result = runtime.run(converted, {"p": p, "x": 3.0}, [fetch], init=["init"])
        assert (result.failure, result.variables) == (None, {"v": final})


def test_a_stateful_node_that_can_never_run_is_kept_but_not_called():
    graph = typed(
        *START, "again Switch high p", "never Print again", "inner Merge never again:1", "out Merge low inner"
    )
    result = passlens.run_pipeline(graph, "functionalize")
    assert [problem.code for problem in result.problems if "never" in problem.message] == ["set-aside"]
    assert (op_counts(result.graph)["Print"], outline(result.graph)) == (1, IF)


def test_a_fetch_from_inside_tf_cond_is_kept_on_request():
    graph = applied(load_case("cond_simple"), "functionalize", fetches=["cond/add:0", "out0"])
    assert value(graph, "cond/add", p=True) == 4
    assert runtime.run(graph, {"p": False, "x": 3.0}, ["cond/add"]).failure


def test_the_second_output_of_a_merge_is_the_position_of_its_live_input():
    graph = typed(*START, "t Switch high q", "m Merge t:1 low t", m={"N": 3})
    converted = applied(graph, "functionalize", fetches=["m:1"])
    assert [value(converted, "m:1", p=p, q=q) for p, q in ((True, True), (False, True), (True, False))] == [
        0,
        1,
        2,
    ]


def test_switch_n_becomes_case():
    lines = (
        "k Placeholder",
        "x Placeholder",
        "s _SwitchN x k",
        "a Neg s:1",
        "b Square s:2",
        "out Merge s a b",
    )
    converted = applied(typed(*lines, k={"dtype": INT32}, s={"num_outs": 3}, out={"N": 3}), "functionalize")
    assert outline(converted) == "Case(branch0[], branch1[], branch2[])"
    assert [value(converted, k=k) for k in (0, 1, 2, 7, -1)] == [3, -3, 9, 9, 9]


def test_a_random_selector_becomes_a_chain_of_ifs():
    numbers = {name: constant(number, INT32) for name, number in (("n0", 0), ("n1", 1), ("n2", 2), ("n3", 3))}
    lines = [
        "x Placeholder",
        "shape Const",
        *(f"{name} Const" for name in numbers),
        "k RandomUniformInt shape n0 n3",
    ]
    for n, op in enumerate(("Neg", "Square", "Abs")):
        lines += [f"is{n} Equal k n{n}", f"s{n} Switch x is{n}", f"b{n} {op} s{n}:1"]
    graph = typed(*lines, "out Merge b0 b1 b2", out={"N": 3}, k={"Tout": INT32}, **numbers)
    assert [value(applied(graph, "functionalize"), k=k) for k in range(3)] == [-3, 9, 3]


@needs_tensorflow
@pytest.mark.parametrize(("p", "final"), [(True, 7), (False, 1)])
def test_a_reference_can_be_written_after_its_merge(p, final):
    graph = typed(
        *(
            "p Placeholder",
            "x Placeholder",
            "v VariableV2",
            "one Const",
            "init Assign v one",
            "s RefSwitch v p",
        ),
        *("up AssignAdd s:1 x", "down AssignSub s x", "m RefMerge up down", "out AssignAdd m x"),
    )
    converted = applied(graph, "functionalize")
    assert run_in_tensorflow(converted, {"p:0": p, "x:0": 3}, ["out:0"], ["init"]) == {
        "values": {"out:0": final}
    }


@needs_tensorflow
def test_a_resource_made_in_a_branch_can_pass_from_one_if_to_the_next():
    graph = typed(
        *(
            *START,
            "size Const ^high",
            "stack StackV2 size",
            "push StackPushV2 stack high",
            "m Merge low push",
        ),
        *(
            "t Switch m p",
            "pivot Identity t:1",
            "handle Identity stack",
            "pop StackPopV2 handle ^pivot",
            "out Merge t pop",
        ),
        size=constant(-1, INT32),
        handle={"T": RESOURCE},
        **{name: {"elem_type": FLOAT32} for name in ("stack", "pop")},
    )
    converted = applied(graph, "functionalize")
    assert op_counts(converted)["FakeParam"] == 1
    for p, out in ((True, 9), (False, -3)):
        assert run_in_tensorflow(converted, {"p:0": p, "x:0": 3}, ["out:0"]) == {"values": {"out:0": out}}


def test_a_switch_gives_the_type_of_an_argument_between_unknown_ops():
    graph = typed(*START, "a Foo", "t Switch a p", "b Bar t:1", "c Neg high ^b", "out Merge low c")
    assert applied(graph, "functionalize").find("out_if").attrs["Tin"] == (FLOAT32, FLOAT32)


def test_recorded_shapes_move_to_the_if():
    shapes = (Shape((2, -1)), Shape(()))
    converted = applied(typed(*START, "out Merge low high", out={"_output_shapes": shapes}), "functionalize")
    assert (
        converted.find("out_if").attrs["output_shapes"]
        == converted.find("out").attrs["_output_shapes"]
        == shapes[:1]
    )


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (["odd Frobnicate high", "m Merge low odd"], "no known outputs"),
        (["a Foo", "b Bar high a", "c Neg high ^b", "m Merge low c"], "the type of `a`"),
        (["fed Placeholder ^high", "m Merge low fed"], "has to be fed"),
        (["t Switch high q", "m Merge low t"], "do not cover every case"),
        (["m Merge low x"], "two live inputs"),
        (
            [
                "v VariableV2",
                "w VariableV2",
                "a RefSwitch v p",
                "b RefSwitch w p",
                "r RefMerge a b:1 ^low",
                "m Assign r x",
            ],
            "same variable",
        ),
    ],
)
def test_what_has_no_functional_form_is_left_whole_and_the_rest_is_converted(lines, why):
    graph = typed(*START, *lines, "good Switch x q", "out Merge good good:1")
    result = passlens.run_pipeline(graph, "functionalize")
    [warning] = warnings(result)
    assert why in warning.message
    assert outline(result.graph) == IF
    kept = [node for node in graph.nodes() if node.name not in ("good", "out")]
    assert [result.graph[node] for node in kept] == kept


def test_a_conditional_after_a_merge_that_can_be_dead_is_still_converted():
    graph = typed(*START, "t Switch high q", "m Merge low t", "u Switch m q", "a Neg u", "out Merge a u:1")
    result = passlens.run_pipeline(graph, "functionalize")
    assert warnings(result)[0].path
    assert (outline(result.graph), raw_control_flow(result.graph)) == (IF, ["m", "s", "t"])
    assert value(result.graph, p=True, q=False) == -9
    assert runtime.run(result.graph, {"p": True, "q": True, "x": 3.0}, ["out"]).failure.code == "dead-fetch"


def test_the_filter_can_choose_an_inner_conditional_but_not_only_an_outer_one():
    graph = load_case("cond_nested")
    inner = applied(graph, "functionalize{only=outer/inner}")
    assert (outline(inner), op_counts(inner)["Merge"]) == (IF, 1)
    assert_same_results(graph, inner)
    outer = passlens.run_pipeline(graph, "functionalize{skip=*/inner/Merge}")
    assert "`outer/Merge`" in warnings(outer)[0].message
    assert outer.graph.all_nodes() == graph.all_nodes()


def test_alone_it_converts_inside_a_loop_but_not_around_one():
    graph = load_case("while_with_cond")
    converted = applied(graph, "functionalize-cond")
    assert outline(converted) == IF
    assert_same_results(graph, applied(converted, "functionalize-while"))
    [warning] = warnings(passlens.run_pipeline(load_case("while_in_cond"), "functionalize-cond"))
    assert "functionalize-while" in warning.message


def test_a_partitioned_graph_is_left_alone():
    graph = applied(load_case("devices_cond"), "partition")
    result = passlens.run_pipeline(graph, "functionalize")
    assert "partitioned" in warnings(result)[0].message
    assert result.graph.all_nodes() == graph.all_nodes()
