import pytest

import passlens
from passlens.graph.replay import Replay
from passlens.passes.check import problems_of
from passlens.passes.engine.stage import run_stage
from support import array_models as models
from support.array_models import build
from support.converters import assert_same_values
from support.needs import needs_tensorflow
from support.real_tensorflow import AS_DEPLOYED, run_in_tensorflow

pytestmark = needs_tensorflow
WITH_ARRAYS = [
    models.bidirectional_rnn,
    models.beam_search,
    models.writes_in_a_branch,
    models.leaves_gaps,
    models.scatters_and_gathers,
    models.ragged,
    models.splits,
    models.nested_maps,
]


def assert_runs_as_before(graph, model):
    assert [problem for problem in problems_of(graph) if problem.severity == "error"] == []
    for feeds, expected, setting in zip(model.runs, model.expected, ({}, AS_DEPLOYED, {}), strict=True):
        got = run_in_tensorflow(graph, feeds, model.outputs, **setting)
        assert "values" in got, got
        assert_same_values(list(got["values"].values()), expected)


@pytest.mark.parametrize("passes", ["tensor-lists", "functionalize tensor-lists"])
@pytest.mark.parametrize("program", WITH_ARRAYS, ids=lambda program: program.__name__)
def test_lists_give_what_the_arrays_gave(program, passes):
    model = build(program)
    result = passlens.run_pipeline(model.graph, passes, fetches=model.outputs)
    assert [problem for problem in result.problems if problem.severity != "note"] == []
    nodes = result.graph.all_nodes()
    assert [node.name for node in nodes if node.op.startswith("TensorArray")] == []
    assert [node.name for node in nodes if "resource" in str(node.attrs.get("T"))] == []
    assert_runs_as_before(result.graph, model)


def test_an_rnn_gets_the_lists_that_tensorflow_2_would_give_it():
    graph = passlens.run_pipeline(build(models.bidirectional_rnn).graph, "tensor-lists").graph
    ops = sorted(node.op.removeprefix("TensorList") for node in graph.nodes() if "TensorList" in node.op)
    assert ops == sorted(["FromTensor", "GetItem", "Reserve", "SetItem", "Stack"] * 2)


def reads_by_an_old_flow(tf, x, n):
    array = tf.TensorArray(tf.float32, 1)
    with tf.control_dependencies([array.write(0, x).flow]):
        return [array.read(0)]


def does_not_carry_the_flow(tf, x, n):
    """One trip at a time, or TensorFlow itself may stack the array before its first write."""
    array = tf.TensorArray(tf.float32, n)
    loop = (lambda i, _: i < n, lambda i, _: (i + 1, array.write(i, x[i])), (0, array))
    return [tf.while_loop(*loop, parallel_iterations=1)[1].stack()]


def loses_the_flow_in_a_branch(tf, x, n):
    array = tf.TensorArray(tf.float32, 1, element_shape=[3])

    def write():
        with tf.control_dependencies([array.write(0, x[0]).flow]):
            return tf.identity(0)

    return [array.read(tf.cond(n > 2, write, lambda: 0))]


def takes_a_gradient(tf, x, n):
    return tf.gradients(tf.TensorArray(tf.float32, 1).write(0, x * x).read(0), x)


@pytest.mark.parametrize("passes", ["tensor-lists", "functionalize tensor-lists"])
@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (reads_by_an_old_flow, "not by the array's flow"),
        (does_not_carry_the_flow, "does not carry its flow"),
        (loses_the_flow_in_a_branch, "not by the array's flow"),
        (takes_a_gradient, "gradient"),
    ],
)
def test_an_array_that_a_list_would_not_match_is_left_with_the_reason(program, reason, passes):
    model = build(program)
    result = passlens.run_pipeline(model.graph, passes)
    [problem] = result.stages[-1].problems
    assert (problem.code, problem.severity) == ("array-left", "warning")
    assert reason in problem.message
    assert not result.stages[-1].changes


def test_a_list_of_unknown_rank_stays_a_list():
    def program(tf, x, n):
        return [tf.TensorArray(tf.float32, 1).write(0, tf.squeeze(x[:n])).read(0)]

    model = build(program)
    result = passlens.run_pipeline(model.graph, "prepare{target=tflite}", fetches=model.outputs)
    assert [problem.code for problem in result.problems] == ["list-left", "target-needs-tensors"]
    assert_runs_as_before(result.graph, model)


def test_pushes_and_pops_become_tensors():
    def program(tf, x, n):
        ops, typed = tf.raw_ops, {"element_dtype": tf.float32}
        items = ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, **typed)
        for item in (x[:1], x, x[:n]):
            items = ops.TensorListPushBack(input_handle=items, tensor=item)
        items, last = ops.TensorListPopBack(input_handle=items, element_shape=-1, **typed)
        whole, lengths = ops.TensorListConcatV2(
            input_handle=items, element_shape=-1, leading_dims=tf.constant([], tf.int64), **typed
        )
        return [last, whole, lengths]

    model = build(program)
    graph = passlens.run_pipeline(model.graph, "dense-lists").graph
    assert [node.name for node in graph.nodes() if "TensorList" in node.op] == []
    assert_runs_as_before(graph, model)


def test_each_stage_of_prepare_can_be_stepped_to_its_result():
    model = build(models.ragged)
    result = passlens.run_pipeline(model.graph, "prepare{target=tf2onnx}", fetches=model.outputs)
    for stage in result.stages:
        replay = Replay(stage.before, run_stage(stage.before, stage.spec, record=True).journal)
        for number in range(1, len(replay) + 1):
            replay.seek(number)
            assert "{}" not in "".join(text for text, _ in replay.sentence(number))
        assert len(replay) > 0
        assert replay.graph.all_nodes() == stage.after.all_nodes()
    assert_runs_as_before(result.graph, model)
