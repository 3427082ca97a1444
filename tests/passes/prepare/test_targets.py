import json
import shlex

import numpy as np
import pytest

import passlens
from passlens.passes.check.targets import check
from support import array_models as models
from support.command import command
from support.converters import assert_same_values, converted, prepared, refusals
from support.needs import load_public, needs_tensorflow
from support.real_tensorflow import run_in_tensorflow, tensorflow
from support.reference import ROOT, load_case

REPORTS, MODELS = ROOT / "tests/faults/reports", ROOT / "tests/faults/models"


def case(name):
    return json.loads((REPORTS / name / "case.json").read_text("utf-8"))


def findings(file, *options):
    return command("check", file, *options, "--json").json["problems"]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("tf2onnx_message", ["`Merge`", "functionalize"]),
        ("tflite_old_message", ["pin{tensor=phase:0 value=false}"]),
        ("tfjs_dynamic_op", ["lstm/while", "executeAsync", "While", "unrolled"]),
    ],
)
def test_a_converters_message_leads_to_its_cause(name, said):
    *_, message = shlex.split(case(name)["command"])
    out = command("check", REPORTS / name / "graph.pbtxt", "--error", message).out
    assert [text for text in said if text not in out] == [], out


@needs_tensorflow
@pytest.mark.parametrize("passes", ["functionalize", "prepare{target=tf2onnx}"])
@pytest.mark.parametrize("name", ["tf2onnx_message", "tf2onnx_wrong_values"])
def test_tf2onnx_gives_the_reported_graphs_values(name, passes):
    graph = passlens.run_pipeline(passlens.load(REPORTS / name / "graph.pbtxt"), passes).graph
    x = np.array(case(name)["feeds"]["x:0"], "float32")
    [got] = converted(graph, "tf2onnx", ["x:0"], ["y:0"])({"x:0": x})
    assert got.tolist() == case(name)["values"]["y:0"]


def test_a_loop_without_a_counter_is_an_error_for_tf2onnx_only(tmp_path):
    graph = passlens.load(REPORTS / "tf2onnx_wrong_values/graph.pbtxt")
    passlens.save(passlens.run_pipeline(graph, "functionalize{counter=false}").graph, tmp_path / "bare.pb")
    assert command("check", tmp_path / "bare.pb", "--target", "tflite").status == 0
    refused = command("check", tmp_path / "bare.pb", "--target", "tf2onnx")
    assert (refused.status, "trip counter" in refused.out) == (1, True)


def test_the_findings_come_only_with_a_target():
    model = MODELS / "rnn_res/saved_model"
    assert findings(model) == []
    [error] = [each for each in findings(model, "--target", "tflite") if each["severity"] == "error"]
    assert (error["code"], error["nodes"]) == ("target-needs-tensors", ["TensorArray", "TensorArray_1"])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("const_one_branch", ["wrong value"]),
        ("const_operands_in_branch", ["wrong value"]),
        ("while_nested", ["a loop in a loop"]),
        ("while_gradient", ["stacks"]),
        ("cond_simple", []),
    ],
)
def test_what_tensorflow_js_4_22_got_wrong_is_said_beforehand(name, said):
    messages = " ".join(each.message for each in check(load_case(name), target="tfjs"))
    assert [each for each in ("wrong value", "a loop in a loop", "stacks") if each in messages] == said


def test_an_inner_loop_s_unread_exit_is_not_taken_for_an_output():
    result = passlens.run_pipeline(load_case("while_nested"), "keep-outputs")
    assert result.failure is None and result.graph.find("out0")


def test_an_unknown_target_is_refused_with_the_list():
    done = command("check", MODELS / "rnn_res/saved_model", "--target", "coreml")
    assert (done.status, "tflite, tf2onnx, tfjs, tensorrt" in done.err) == (2, True)


@needs_tensorflow
def test_tensorrt_is_warned_of_the_variables_that_grow():
    graph = passlens.run_pipeline(
        models.build(models.beam_search, batch=4).graph, "prepare{target=tf2onnx}"
    ).graph
    codes = [problem.code for problem in check(graph, target="tensorrt")]
    assert codes == ["target-needs-fixed-shapes"] * 2


@needs_tensorflow
def test_a_public_face_detector_converts_to_onnx_once_its_inputs_have_ranks():
    graph, outputs = load_public("mtcnn_frozen.pb.gz"), ["prob:0", "landmarks:0", "box:0"]
    assert "target-lacks-op" in [each.code for each in refusals(graph, "tflite")]
    assert {each.code for each in refusals(prepared(graph, "tf2onnx", outputs), "tf2onnx")} == {
        "target-needs-rank"
    }
    image = np.random.default_rng(0).uniform(0, 255, (60, 60, 3))
    feeds = {"input:0": image, "min_size:0": 20, "thresholds:0": [0.02, 0.0005, 0.0005], "factor:0": 0.7}
    feeds = {tensor: np.asarray(value, "float32") for tensor, value in feeds.items()}
    scalars = "set-shape{tensor=min_size:0 shape=[]} set-shape{tensor=factor:0 shape=[]}"
    ready = prepared(graph, "tf2onnx", outputs, scalars)
    assert refusals(ready, "tf2onnx") == []
    expected = list(run_in_tensorflow(graph, feeds, outputs)["values"].values())
    # Each of its three networks crops the image where the one before says, which magnifies rounding.
    assert_same_values(converted(ready, "tf2onnx", list(feeds), outputs)(feeds), expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("tensor=y:0 shape=[]", "not an input"),
        ("tensor=x:0 shape=[2]", "cannot have"),
        ("tensor=x shape=3", "list of sizes"),
    ],
)
def test_a_shape_that_cannot_be_set_is_refused(options, cause):
    result = passlens.run_pipeline(passlens.load(MODELS / "rnn_res/saved_model"), f"set-shape{{{options}}}")
    assert cause in result.failure.message


@needs_tensorflow
def test_a_table_whose_initializer_is_pruned_is_an_error():
    tf = tensorflow()
    with models.building() as built:
        table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a"], [1], value_dtype=tf.int64), 0
        )
        tf.identity(table.lookup(tf.placeholder(tf.string, [1], "x")), "y")
    graph = prepared(passlens.load(built.as_graph_def()), "tflite", ["y:0"])
    assert [each.code for each in refusals(graph, "tflite")] == ["target-lacks-table"]
