"""What a converted graph does next: imported under a prefix, differentiated, or run for several fetches."""

from itertools import permutations

import numpy as np
import pytest

import passlens
from passlens import runtime
from passlens.dialects.tensorflow import kinds
from passlens.graph.info import Signature
from support.faults import applied
from support.needs import needs_tensorflow
from support.outline import op_counts, raw_control_flow
from support.real_tensorflow import SETUPS, imported, run_in_tensorflow, session_on, tensorflow
from support.reference import ROOT

pytestmark = needs_tensorflow


def fault(name):
    [path] = (ROOT / "tests/faults/rewrites").glob(f"{name}.*")
    return passlens.load(path)


def built(program, version=1):
    """The graph of `program(tf, p, x)`, with its results as `out0`, `out1`, ..."""
    tf = tensorflow()
    tf.disable_control_flow_v2() if version == 1 else tf.enable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            results = program(tf, tf.placeholder(tf.bool, [], "p"), tf.placeholder(tf.float32, [], "x"))
            for number, result in enumerate(tf.nest.flatten(results)):
                tf.identity(result, f"out{number}")
    finally:
        tf.enable_control_flow_v2()
    return passlens.load(graph.as_graph_def())


def assert_gives(graph, feeds, values, init=()):
    for setup in SETUPS:
        got = run_in_tensorflow(graph, feeds, list(values), init, **setup)
        assert "values" in got, (setup, got)
        for tensor, value in values.items():
            np.testing.assert_allclose(got["values"][tensor], value, rtol=1e-5, atol=1e-6)


def in_one_session(graph, feeds, fetch_sets):
    with session_on(imported(graph)) as session:
        return [session.run(fetches, feeds) for fetches in fetch_sets]


def gradient_at_two(graph):
    with imported(graph).as_default() as whole:
        slope = tensorflow().gradients(whole.get_tensor_by_name("y:0"), whole.get_tensor_by_name("x:0"))
    with session_on(whole) as session:
        return session.run(slope, {"x:0": 2})[0]


def messages(result, code):
    return [problem.message for problem in result.problems if problem.code == code]


# The layout of a While, and names


def test_tensorflow_differentiates_a_converted_loop():
    assert gradient_at_two(applied(fault("grad_while_down"), "functionalize")) == 8


def test_and_nested_loops_with_a_conditional():
    def program(tf, p, x):
        def body(i, y):
            _, y = tf.while_loop(lambda j, _: j > 0, lambda j, z: (j - 1, z * x), [2, y])
            return i - 1, tf.cond(i > 1, lambda: y + x, lambda: y * 0.5)

        y = tf.identity(tf.while_loop(lambda i, _: i > 0, body, [2, x])[1], "y")
        return tf.gradients(y, x)

    graph = built(program)
    right = run_in_tensorflow(graph, {"x:0": 2}, ["out0:0"])["values"]["out0:0"]
    assert gradient_at_two(applied(graph, "prune{outputs=y} functionalize")) == right == 46


def test_lowering_a_loop_says_that_its_gradient_is_lost_until_it_is_converted_back():
    graph = fault("grad_while_v2")
    [note] = messages(passlens.run_pipeline(graph, "lower"), "no-gradient")
    assert "tf.gradients will fail on `while`" in note
    assert gradient_at_two(applied(graph, "lower functionalize")) == gradient_at_two(graph)


def test_a_loop_over_a_tensor_array_says_what_its_gradient_needs():
    def program(tf, p, x):
        return tf.identity(tf.foldl(tf.multiply, tf.stack([x, x, x])), "y")

    graph = built(program)
    result = passlens.run_pipeline(graph, "functionalize")
    assert "`tensor-lists` first" in messages(result, "no-gradient")[0]
    with pytest.raises(AssertionError):  # TensorFlow's own, with no message.
        gradient_at_two(result.graph)
    assert gradient_at_two(applied(graph, "tensor-lists functionalize")) == 12


def test_a_while_in_a_branch_has_its_limit_beside_it():
    converted = applied(fault("loop_cond_loop_grad"), "functionalize")
    loops = [node for node in converted.all_nodes() if node.op in kinds.WHILE]
    assert len({loop.function for loop in loops}) == 3
    assert {converted[src].op for loop in loops for src, _ in loop.inputs[:2]} == {"Const"}


def test_two_converted_models_share_a_graph():
    both = imported(applied(fault("times2"), "functionalize"), "a")
    imported(applied(fault("times3"), "functionalize"), "b", into=both)
    with session_on(both) as session:
        assert session.run(["a/y:0", "b/y:0"], {"a/x:0": 1, "b/x:0": 1}) == [2, 3]


def test_so_do_two_versions_that_an_earlier_pass_made_of_one_file():
    graph = built(
        lambda tf, p, x: tf.cond(x > 0, lambda: tf.cond(p, lambda: x * 2, lambda: x * 3), lambda: x)
    )
    first, second = (applied(graph, f"pin{{tensor=p value={p}}} functionalize") for p in ("true", "false"))
    with session_on(imported(second, "b", into=imported(first, "a"))) as session:
        assert session.run(["a/out0:0", "b/out0:0"], {"a/x:0": 1, "b/x:0": 1}) == [2, 3]


# Variables


def variables_after_one_write(first, second):
    with session_on(imported(second, "b", into=imported(first, "a"))) as session:
        session.run(["a/v/Assign", "b/v/Assign"])
        session.run("a/y:0", {"a/p:0": True})
        return session.run(["a/v:0", "b/v:0"])


def test_a_variable_stays_one_under_a_prefix_and_apart_from_another_model_s():
    graph, other = fault("ref_assign"), fault("ref_assign")
    other.update(other.find("y"), name="z")
    converted = [applied(each, "functionalize") for each in (graph, other)]
    assert raw_control_flow(converted[0]) == []
    assert variables_after_one_write(*converted) == [5, 1]


def test_two_imports_of_one_file_are_kept_apart_on_request_and_otherwise_warned_of():
    [note] = messages(passlens.run_pipeline(fault("ref_assign"), "functionalize"), "variable-redeclared")
    assert "import this one file twice" in note
    assert note.endswith("functionalize{variables=leave}.")
    result = passlens.run_pipeline(fault("ref_assign"), "functionalize{variables=leave}")
    assert "`v`, which has no shared_name" in messages(result, "conditional-left")[0]
    assert variables_after_one_write(result.graph, result.graph) == [5, 1]


# Several sets of fetches in one Session


def test_a_loop_and_its_gradient_can_be_fetched_in_turn():
    converted = applied(fault("loop_cond_loop_grad"), "functionalize")
    both, one = in_one_session(
        converted, {"x:0": 1.5, "p:0": True, "n:0": 3}, [["out0:0", "out1:0"], "out0:0"]
    )
    assert [*both, one] == pytest.approx([17.0859375, 79.734375, 17.0859375])


def two_loops(tf, p, x):
    def loop(limit):
        def body(y):
            twice, half = y * 2, y * 0.5
            return tf.cond(p, lambda: twice, lambda: y + half)

        return tf.while_loop(lambda y: y < limit, body, [x])

    return loop(10), loop(100)


def shared_input(tf, p, x):
    y = tf.exp(x)
    return tf.cond(p, lambda: y * y, lambda: x), y


def seeded(tf, p, x):
    y = tf.cond(p, lambda: tf.cond(x > 0, lambda: tf.random_uniform([], seed=3), lambda: x), lambda: x)
    return y, y + 1


@pytest.mark.parametrize("program", [two_loops, shared_input, seeded])
def test_each_order_of_fetches_gives_what_it_gave(program):
    graph = built(program)
    converted, feeds = applied(graph, "functionalize"), {"p:0": True, "x:0": 1}
    assert raw_control_flow(converted) == []
    for order in permutations([["out0:0"], ["out1:0"], ["out0:0", "out1:0"]]):
        assert in_one_session(converted, feeds, order) == in_one_session(graph, feeds, order)


# What a fetch needs


@pytest.mark.parametrize(
    ("name", "feeds", "value", "culprit"),
    [
        ("cond_unused_feed", {"p:0": True, "n:0": 3}, 4, "`label`"),
        ("cond_unused_error", {"p:0": True, "n:0": 30}, 31, "`cond/GatherV2`"),
        ("loop_unused_error", {"n:0": 30}, None, "`while/GatherV2`"),
    ],
)
def test_a_fetch_needs_no_more_than_it_did_or_else_a_note_says_what(name, feeds, value, culprit):
    graph = fault(name)
    right = run_in_tensorflow(graph, feeds, ["out0:0"])["values"]
    assert value in (None, right["out0:0"])
    converted = applied(graph, "functionalize", fetches=["out0:0"])
    assert raw_control_flow(converted) == []
    assert_gives(converted, feeds, right)
    [note] = messages(passlens.run_pipeline(graph, "functionalize"), "needs-more")
    assert note.endswith(f"may now also need {culprit}.")


def with_signatures(graph, *outputs):
    entries = tuple(Signature(tensor, {}, {"y": tensor}) for tensor in outputs)
    return graph.fork(signatures=entries)


def test_each_signature_gets_an_if_of_its_own():
    converted = applied(
        with_signatures(fault("cond_unused_feed"), "out0:0", "cond/Merge_1:0"), "functionalize"
    )
    assert op_counts(converted)["If"] == 2
    assert_gives(converted, {"p:0": True, "n:0": 3}, {"out0:0": 4})


def test_a_loop_that_two_signatures_need_differently_is_left():
    graph = with_signatures(fault("loop_unused_error"), "out0:0", "while/Exit_2:0")
    result = passlens.run_pipeline(graph, "functionalize")
    assert "‘out0:0’ would then need `while/GatherV2` too" in messages(result, "loop-left")[0]
    assert result.graph.all_nodes() == graph.all_nodes()


def test_a_training_graph_keeps_its_gradient_beside_a_known_fetch():
    converted = applied(fault("loop_cond_loop_grad"), "functionalize", fetches=["out0:0"])
    assert_gives(converted, {"x:0": 1.5, "p:0": True, "n:0": 3}, {"out0:0": 17.0859375, "out1:0": 79.734375})


def test_an_unneeded_variable_goes_with_its_readers_and_their_gradient():
    def program(tf, p, x):
        label = tf.placeholder(tf.float32, [], "label")
        y, loss = tf.while_loop(lambda y, _: y < 10, lambda y, loss: (y * 2, loss + y * label), [x, x])
        return y, tf.gradients(tf.cond(p, lambda: loss * loss, lambda: loss), x)

    result = passlens.run_pipeline(built(program), "functionalize", fetches=["out0:0"])
    assert {problem.severity for problem in result.problems} == {"note"}
    assert (len(messages(result, "unneeded-removed")), raw_control_flow(result.graph)) == (1, [])
    assert_gives(result.graph, {"x:0": 1}, {"out0:0": 16})


# Ops that differ inside a function


def private_queue(tf, p, x):
    return tf.cond(
        p,
        lambda: tf.raw_ops.QueueSizeV2(handle=tf.raw_ops.FIFOQueueV2(component_types=[tf.float32])),
        lambda: 0,
    )


def accumulated_in_a_loop(tf, p, x):
    return tf.while_loop(lambda y: y < 9, lambda y: tf.raw_ops.AccumulateNV2(inputs=[y, y], shape=[]), [x])


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("parallel_stack", "has no kernel"),
        ("session_handle", "Session's store of tensors"),
        ("iterator_in_cond", "start afresh"),
        ("pwd_in_cond", "may be fed"),
        (private_queue, "start afresh"),
        (accumulated_in_a_loop, "has no kernel"),
    ],
)
def test_an_op_that_needs_the_top_level_keeps_its_region_whole(source, why):
    graph = built(source) if callable(source) else fault(source)
    result = passlens.run_pipeline(graph, "functionalize")
    [warning] = result.problems
    assert (warning.severity, why in warning.message) == ("warning", True)
    assert result.graph.all_nodes() == graph.all_nodes()


def test_a_dequeue_may_wait_for_an_enqueue_in_the_branch_that_reads_it():
    for passes in ("lower", "lower functionalize"):
        assert_gives(applied(fault("queue_if"), passes), {"p:0": True, "n:0": 3}, {"out0:0": 6})


def test_grappler_keeps_the_side_of_a_switch_that_a_lowered_branch_reads():
    assert_gives(applied(fault("addn_cond"), "lower"), {"p:0": True, "x:0": 1.5}, {"out0:0": 4.5})
    doubled = built(lambda tf, p, x: tf.cond(p, lambda: x + x, lambda: x), version=2)
    assert_gives(applied(doubled, "lower"), {"p:0": True, "x:0": 1.5}, {"out0:0": 3})


def test_what_a_branch_never_ran_does_not_become_an_output():
    converted = applied(fault("opt_in_cond_res"), "lower functionalize")
    assert runtime.run(converted, {"p": False, "x": 1}, init=["init"]).failure is None
    sinks = [node.name for node in converted.nodes() if not converted.has_consumers(node)]
    assert "values" in run_in_tensorflow(converted, {"p:0": False, "x:0": 1}, sinks, ["init"])


# Gradients through a conditional


def nested(tf, p, x, leaf):
    return tf.cond(p, lambda: tf.cond(x > 1, lambda: leaf(1), lambda: leaf(2) * x), lambda: leaf(0) * 3)


def sparse_gradient(tf, p, x):
    table = tf.stack([x, x * x, x + 1])
    [slices] = tf.gradients(nested(tf, p, x, lambda at: tf.gather(table, [at, at])), table)
    return tf.convert_to_tensor(slices)


def second_derivative(tf, p, x):
    return tf.gradients(tf.gradients(nested(tf, p, x, lambda power: tf.sin(x) * x**power), x), x)


@pytest.mark.parametrize(
    ("source", "fetch"),
    [
        ("embed_grad_cond_res", "out0"),
        ("hess_cond", "out2"),
        (sparse_gradient, "out0"),
        (second_derivative, "out0"),
    ],
)
def test_a_gradient_through_a_conditional_converts(source, fetch):
    graph = built(source) if callable(source) else fault(source)
    converted, init = applied(graph, "functionalize"), ["init"] if graph.find("init") else []
    assert raw_control_flow(converted) == []
    for p, x in ((False, 1.5), (True, 1.5), (True, 0.5)):
        feeds = {"p:0": p} | ({"x:0": x} if graph.find("x") else {})
        assert_gives(converted, feeds, run_in_tensorflow(graph, feeds, [f"{fetch}:0"], init)["values"], init)
