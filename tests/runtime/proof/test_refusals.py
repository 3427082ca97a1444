"""Each way in which two graphs can differ though their values look alike, beside a twin that is proved."""

import pytest

import passlens
from passlens.graph import Output
from passlens.graph.dtypes import BOOL, FLOAT32, INT32
from passlens.graph.journal import Journal
from passlens.graph.narrator import Recorder
from passlens.graph.wording import mentions, plain, sentence
from passlens.runtime.proof import prove
from support.random_programs import random_program
from support.reference import expected, load_case
from support.running import channel, counting_loop, valued

INPUTS = ("x Placeholder", "y Placeholder", "p Placeholder", "q Placeholder")
COND = ("s Switch x p", "f Identity s", "t Identity s:1")
VARIABLE = ("v VariableV2", "set Assign v x")


def graph(*lines, **attrs):
    return valued(*INPUTS, *lines, **attrs)


def reason(before, after, fetches=("out",), **options):
    proof = prove(before, after, fetches, **options)
    assert proof.proved != bool(proof.reason)
    return proof.reason


def edited(original, name, **fields):
    """`inputs` and `controls` are given by name."""
    copy = original.fork()
    node = next(node for node in copy.all_nodes() if node.name == name)
    if "inputs" in fields:
        fields["inputs"] = [copy.tensor(each, node.function) for each in fields["inputs"]]
    if "controls" in fields:
        fields["controls"] = [copy.find(each, node.function).id for each in fields["controls"]]
    if "attrs" in fields:
        fields["attrs"] = node.attrs.updated(**fields["attrs"])
    copy.update(node, **fields)
    return copy


def test_forwarding_sharing_and_commuting_are_proved():
    before = graph("a Mul x y", "b Mul y x", "c Snapshot b", "out Sub a c")
    assert reason(before, graph("m Mul y x", "out Sub m m")) == ""


@pytest.mark.parametrize("op", ["Sub", "AddN"])
def test_other_operands_keep_their_order(op):
    rest = " p" * (op == "AddN")
    assert "computed in another way" in reason(graph(f"out {op} x y{rest}"), graph(f"out {op}{rest} y x"))


def test_an_attribute_may_be_left_to_its_default():
    plain_product = graph("out MatMul x y")
    assert reason(plain_product, graph("out MatMul x y", out={"transpose_a": False})) == ""
    assert reason(plain_product, graph("out MatMul x y", out={"transpose_a": True}))


def test_the_first_difference_is_named():
    before, after = (graph("a Neg x", f"b {op} a", "out Abs b") for op in ("Relu6", "Relu"))
    proof = prove(before, after, ["out"])
    assert proof.mismatches[0] == (before.tensor("b"), after.tensor("b"))
    assert {after[each].name for each in proof.matched} == {"x", "a"}


def test_weights_that_the_file_lacks_are_told_apart_by_name():
    before = graph("a Const", "b Const", "out Sub a b", a={"dtype": FLOAT32}, b={"dtype": FLOAT32})
    assert reason(before, before.fork()) == ""
    assert reason(before, edited(before, "out", inputs=["b", "a"]))


def test_a_constant_that_is_known_to_be_fed_is_an_input():
    before = graph("c Const", "d Const", "out Neg c", c=1, d=1)
    after = edited(before, "out", inputs=["d"])
    assert reason(before, after) == ""
    assert reason(before.fork(feeds={"c:0": 2}), after)


def test_a_pinned_graph_is_proved_only_for_its_own_value():
    before = graph(*COND, "n Neg t", "out Merge f n", p={"dtype": BOOL}, out={"N": 2})
    after = passlens.run_pipeline(before, "pin{tensor=p value=true}").graph
    assert reason(before, after, feeds={"p": True}) == ""
    assert reason(before, after, feeds={"p": False})


def test_a_value_must_be_dead_when_it_was():
    assert "another condition" in reason(graph(*COND, "out Identity t"), graph(*COND, "out Identity x"))


def test_a_merge_of_two_live_inputs_has_no_normal_form():
    racy = graph("out Merge x y", out={"N": 2})
    assert "live at once" in reason(racy, racy.fork())


def test_an_op_that_may_fail_stays_in_its_branch():
    before = graph(*COND, "g Gather t y", "out Merge f g", out={"N": 2})
    hoisted = graph(*COND, "h Gather x y", "g Identity h ^t", "out Merge f g", out={"N": 2})
    assert "`h` may run where the original does not" in reason(before, hoisted)
    assert "`h` may fail in the original" in reason(hoisted, before)


def test_an_unused_input_may_not_become_needed():
    assert "`y` may run" in reason(graph("out Neg x"), graph("out Neg x ^y"))


@pytest.mark.parametrize("effect", ["e Assert p x", "e Abort", "e Custom x"])
def test_an_effect_may_be_neither_dropped_nor_added(effect):
    loud, quiet = graph(effect, "out Neg x ^e"), graph(effect, "out Neg x")
    assert "is gone" in reason(loud, quiet)
    assert "is new" in reason(quiet, loud)


def test_each_output_keeps_its_effects():
    before, after = (
        graph("e Assert p x", f"out Neg x{a}", f"o2 Abs x{b}") for a, b in [(" ^e", ""), ("", " ^e")]
    )
    assert "in only one of the graphs" in reason(before, after, ["out", "o2"])


@pytest.mark.parametrize("op", ["RandomUniform", "FractionalMaxPool", "Custom"])
def test_two_draws_are_not_one(op):
    before = graph(f"a {op} x", f"b {op} x", "out Sub a b")
    assert reason(before, before.fork()) == ""
    assert reason(before, edited(before, "out", inputs=["a", "a"]))
    assert reason(before, edited(before, "out", inputs=["b", "a"]))


def test_a_race_may_be_settled_but_not_started():
    ordered = graph(*VARIABLE, "get Identity v ^set", "out Neg get ^set")
    racy = edited(ordered, "get", controls=[])
    assert reason(racy, ordered) == ""
    assert reason(ordered, racy) == "`get` may not always wait for `set`"


def test_a_merge_waits_only_for_its_live_input():
    lines = (*VARIABLE, *COND, "a Neg t ^set", "m Merge f a", "get Identity v ^m ^set", "out Neg get")
    ordered = graph(*lines, m={"N": 2})
    sometimes = edited(ordered, "get", controls=["m"])
    assert "may not always wait" in reason(ordered, sometimes)
    assert reason(sometimes, sometimes.fork()) == ""
    never = edited(edited(sometimes, "a", controls=[]), "out", controls=["set"])
    assert "may not always wait" in reason(sometimes, never)


def test_nothing_new_may_wait_for_a_queue():
    before = graph("k FIFOQueueV2", "put QueueEnqueueV2 k x", "get QueueDequeueV2 k", "out Neg get ^put")
    assert "can block" in reason(before, edited(before, "put", controls=["get"]))


def test_the_first_values_of_variables_are_compared():
    before = graph(*VARIABLE, "init NoOp ^set", "out Neg v")
    assert "`set` has other operands" in reason(before, edited(before, "set", inputs=["v", "y"]))


def test_a_lost_sink_is_not_proved():
    assert "`out` is gone" in reason(graph("a Neg x", "out Const", out=1), graph("a Neg x"), ())


def test_a_message_for_another_graph_is_an_output():
    before = graph("out _Send x", out=channel("t"))
    assert reason(before, before.fork(), ()) == ""
    assert reason(before, edited(before, "out", inputs=["y"]), ())


@pytest.mark.parametrize(
    ("name", "fields", "why"),
    [
        ("less", {"op": "LessEqual"}, "computed in another way"),
        ("add", {"inputs": ["body", "ten"]}, "computed in another way"),
        ("add", {"inputs": ["merge", "ten"]}, "does not go round just when"),
        ("one", {"controls": []}, "different loops"),
        ("one", {"controls": ["body", "enter"]}, "only the first trip"),
        ("exit", {"inputs": ["switch:1"]}, "does not wait for its loop's test"),
        ("enter", {"controls": ["exit"]}, "cycle that is no loop"),
        ("enter", {"attrs": {"parallel_iterations": 0}}, "loop that can run"),
    ],
)
def test_a_changed_loop(name, fields, why):
    loop = counting_loop(merge={"N": 2})
    assert reason(loop, loop.fork(), ["exit"]) == ""
    assert why in reason(loop, edited(loop, name, **fields), ["exit"])


def test_a_loop_that_may_never_end_is_not_dropped():
    before = counting_loop("out Identity start ^exit", merge={"N": 2}, add={"T": INT32})
    assert "may fail in the original" in reason(before, edited(before, "out", controls=[]))


def test_a_loop_may_not_wait_for_its_own_end():
    loop = counting_loop("late Enter exit", merge={"N": 2}, late={"is_constant": True})
    stuck = edited(loop, "add", controls=["late"])
    assert "cycle that is no loop" in reason(stuck, stuck.fork(), ["exit"])


def test_effects_keep_their_order_from_trip_to_trip():
    lines = ("v VariableV2", "in RefEnter v", "set Assign in body")
    attrs = {"merge": {"N": 2}, "in": {"is_constant": True, "frame_name": "loop"}}
    loose = counting_loop(*lines, **attrs)
    chained = edited(loose, "add", controls=["set"])
    assert reason(loose, loose.fork(), ()) == ""
    assert reason(chained, passlens.run_pipeline(chained, "functionalize").graph, ["exit"]) == ""
    assert "may not always wait for `set`" in reason(chained, loose, ["^set"])
    assert "may overlap" in reason(edited(loose, "enter", attrs={"parallel_iterations": 1}), loose, ())


@pytest.mark.parametrize("encoding", ["leader", "leaderless", "off"])
def test_a_partitioned_loop_needs_its_control_loops(encoding):
    before = load_case("devices_loop_two")
    after = passlens.run_pipeline(before, f"partition{{control_loops={encoding}}}").graph
    assert (reason(before, after, expected("devices_loop_two")["fetches"]) == "") == (encoding != "off")


def test_every_recv_must_be_served():
    before = load_case("devices_one_way")
    after = passlens.run_pipeline(before, "partition").graph
    send = next(node for node in after.nodes() if node.op == "_Send")
    for attrs in ({"tensor_name": "other"}, {"send_device_incarnation": 7}):
        changed = edited(after, send.name, attrs=attrs)
        assert "not served" in reason(before, changed, expected("devices_one_way")["fetches"])


def test_a_function_that_calls_itself_has_no_normal_form():
    recursive = load_case("tf2_partitioned_call")
    call = next(node for node in recursive.nodes() if "PartitionedCall" in node.op)
    function = recursive.functions[call.attrs["f"].name]
    arguments = map(Output, function.arguments)
    again = recursive.add("again", function.name, arguments, function=function.name)
    recursive.set_input(function.results[0], 0, again.out())
    assert "recursive" in reason(recursive, recursive.fork(), ())


def test_a_long_chain_needs_no_recursion():
    chain = graph(*(f"n{at + 1} Neg n{at}" for at in range(3000)), "n0 Const", "out Switch x n3000", n0=1)
    assert reason(chain, chain.fork(), ["out:1"]) == ""


@pytest.mark.parametrize("case", ["while_with_cond", "variable_ref_in_loop", "devices_loop_two"])
@pytest.mark.parametrize("passes", ["functionalize", "partition"])
def test_a_recorded_proof_names_only_nodes_of_the_rewritten_graph(case, passes):
    before, journal = load_case(case), Journal()
    after = passlens.run_pipeline(before, passes).graph
    assert prove(before, after, narrator=Recorder(journal)) == prove(before, after)
    assert all(each in after for step in journal.steps for each in mentions(step.args))
    said = [plain(sentence(step.template, step.args, lambda n: after[n].name)) for step in journal.steps]
    assert not [text for text in said if "{}" in text]
    assert journal.steps[-1].kind == "proved"
    assert set(journal.tables) == {"Value", "Live when"}


@pytest.mark.parametrize("view", ["Identity get", "Reshape get y"])
def test_a_write_waits_for_all_that_uses_the_variables_buffer(view):
    lines = ("v VariableV2", "get Identity v", f"view {view}", "use Neg view", "set Assign v x ^use ^view")
    ordered = graph(*lines, "out Abs use ^set")
    assert reason(ordered, ordered.fork()) == ""
    assert reason(ordered, edited(ordered, "set", controls=["view"])) == "`set` may not always wait for `use`"


def test_a_loop_variable_that_a_pinned_branch_leaves_alone_is_no_variable():
    for seed in (105, 113):
        before = random_program(seed, devices=1 + seed % 3, jumps=True).graph
        after = passlens.run_pipeline(before, "pin{tensor=p value=true}").graph
        assert reason(before, after, (), feeds={"p": True}) == ""


def test_a_snapshot_of_a_reference_is_no_identity():
    """In TensorFlow, the Identity's reader sees the update."""
    copied = graph("v VariableV2", "get Snapshot v", "set AssignAdd v x ^get", "out Neg get ^set")
    assert reason(copied, copied.fork()) == ""
    shared = edited(copied, "get", op="Identity")
    assert reason(copied, shared)
    assert "own buffer" in passlens.verify(copied, shared, fetches="out").summary


@pytest.mark.parametrize("op", ["CheckNumerics", "PlaceholderWithDefault"])
def test_an_effect_or_an_input_may_hand_on_a_variables_buffer(op):
    lines = ("v VariableV2", f"get {op} v", "use Neg get", "set Assign v x ^use ^get")
    ordered = graph(*lines, "out Abs use ^set")
    assert reason(ordered, ordered.fork()) == ""
    assert "`set` may not always wait" in reason(ordered, edited(ordered, "set", controls=["get"]))


def test_a_value_that_is_overwritten_in_place_may_not_be_shared():
    before = graph("a Neg x", "b Neg x", "i Const", "u InplaceAdd a i y", "out Abs b ^u", i=0)
    after = edited(before, "out", inputs=["a"])
    assert "overwrites its input" in reason(before, after)
    assert passlens.verify(before, after, fetches="out").outcome == "inconclusive"


def test_a_gradient_has_no_normal_form():
    assert "takes a gradient" in reason(*[graph("out SymbolicGradient x y")] * 2)


def test_a_selected_reference_is_not_taken_for_a_value():
    ordered = graph(*VARIABLE, "r RefSelect y v", "get Neg r ^set", "out Abs get ^set")
    assert "which variable `r`" in reason(ordered, edited(ordered, "get", controls=[]))


def test_handles_without_a_shared_name_may_be_one_variable():
    lines = ("a VarHandleOp", "b VarHandleOp", "set AssignVariableOp a x", "get ReadVariableOp b ^set")
    for attrs, is_proved in [({}, False), ({name: {"shared_name": name} for name in "ab"}, True)]:
        ordered = graph(*lines, "out Abs get ^set", **attrs)
        assert (reason(ordered, edited(ordered, "get", controls=[])) == "") == is_proved


def test_a_vector_of_false_is_true_to_tobool():
    lines = ("no Const", "none LogicalAnd no p", "c ToBool none")
    before = graph(*lines, "s Switch x c", "f Neg s", "t Abs s:1", "out Merge f t", no=False, out={"N": 2})
    assert reason(before, graph(*lines, "out Neg x ^c", no=False))
