"""Whole models through `prepare` and the real converters."""

import numpy as np
import pytest

import passlens
from passlens.passes.check.targets import check
from support import array_models as models
from support.array_models import Model, build
from support.command import command
from support.converters import CONVERTERS, assert_converts, assert_same_values, converted, prepared
from support.needs import needs_tensorflow
from support.real_tensorflow import tensorflow
from support.reference import ROOT

pytestmark = needs_tensorflow
each_target = pytest.mark.parametrize("target", list(CONVERTERS))
MODELS = ROOT / "tests/faults/models"
PIN = "pin{tensor=is_training:0 value=false}"


@each_target
@pytest.mark.parametrize("file", ["model.ckpt.meta", "saved_model"])
@pytest.mark.parametrize(("name", "pins"), [("rnn_res", []), ("bn_ref", ["-p", PIN])])
def test_a_trained_model_converts_from_the_command_line(name, pins, file, target, tmp_path):
    fetch = ["--fetch", "y:0"] if file.endswith(".meta") else []
    out = tmp_path / "out.pb"
    done = command(
        "apply", MODELS / name / file, *pins, "-p", f"prepare{{target={target}}}", *fetch, "-o", out
    )
    assert done.status == 0, done
    assert command("check", out, "--target", target).status == 0
    values = np.load(MODELS / name / "values.npz")
    feeds = {f"{key}:0": values[key] for key in values if key not in ("y", "is_training")}
    assert_same_values(CONVERTERS[target](out, list(feeds), ["y:0"])(feeds), [values["y"]])


def test_a_training_flag_is_named_with_the_command(tmp_path):
    out = tmp_path / "out.pb"
    done = command("apply", MODELS / "bn_ref/saved_model", "-p", "prepare{target=tflite}", "-o", out)
    assert done.status != 0
    assert not out.exists()
    assert f'-p "{PIN}" -p "prepare{{target=tflite}}"' in done.err


@each_target
@pytest.mark.parametrize("program", models.PROGRAMS, ids=lambda program: program.__name__)
def test_a_model_with_frames_and_arrays_converts(program, target):
    model = build(program)
    assert_converts(prepared(model.graph, target, model.outputs), target, model)


@each_target
@pytest.mark.parametrize("program", [models.bidirectional_rnn, models.beam_search, models.ragged])
def test_a_model_with_functions_and_lists_converts(program, target):
    model, options = build(program, functional=True), {"as_command": True} if target == "tf2onnx" else {}
    assert_converts(prepared(model.graph, target, model.outputs), target, model, **options)


@each_target
def test_an_input_with_a_default_can_still_be_fed(target):
    def program(tf, x, n):
        step = tf.placeholder_with_default(1, [], "step")
        return [tf.while_loop(lambda i, _: i < n, lambda i, total: (i + 1, total + step), (0, 0))[1]]

    model = build(program)
    feeds = {"n:0": np.array(3, "int32"), "step:0": np.array(5, "int32")}
    run = converted(prepared(model.graph, target, model.outputs), target, list(feeds), model.outputs)
    assert run(feeds) == [15]


@pytest.fixture(scope="module")
def tensorflow_2_model(tmp_path_factory):
    """Its variables reach a loop and a branch as resources, through two calls."""
    tf, folder = tensorflow().compat.v2, tmp_path_factory.mktemp("saved_model")
    module = tf.Module()
    module.table, module.mean = tf.Variable(models.weights(0, 5, 3)), tf.Variable(0.5)

    @tf.function
    def layer(x, training):
        if training:
            module.mean.assign(tf.reduce_mean(x))
        return x - module.mean

    @tf.function(
        input_signature=[tf.TensorSpec([None], tf.int32, "ids"), tf.TensorSpec([], tf.bool, "training")]
    )
    def serve(ids, training):
        step = lambda total, i: layer(total * 0.5 + tf.gather(module.table, i), training)  # noqa: E731
        return {"y": layer(tf.scan(step, ids, tf.zeros(3)), training), "count": tf.size(ids)}

    tf.saved_model.save(module, str(folder), signatures=serve)
    ids, graph = np.array([4, 0, 2], "int32"), passlens.load(folder)
    [signature] = graph.info.signatures
    expected = serve(ids, tf.constant(False))
    outputs, values = (
        [signature.outputs[key] for key in expected],
        [each.numpy() for each in expected.values()],
    )
    return Model(graph, outputs, [{signature.inputs["ids"]: ids}], [values])


@each_target
def test_a_tensorflow_2_saved_model_converts_once_its_flag_is_pinned(tensorflow_2_model, target):
    model, pin = tensorflow_2_model, "pin{tensor=serving_default_training:0 value=false}"
    assert pin in passlens.run_pipeline(model.graph, f"prepare{{target={target}}}").failure.message
    assert_converts(prepared(model.graph, target, before=pin), target, model)


@pytest.mark.parametrize(
    ("target", "program", "functional"),
    [
        ("tflite", models.swaps_variables, False),
        ("tflite", models.swaps_through_ops_that_vanish, False),
        ("tflite", models.sums_a_shrinking_slice, False),
        ("tf2onnx", models.pads_with_minus_one, False),
        ("tf2onnx", models.divides_negative_integers, False),
        ("tf2onnx", models.selects_around_nan, False),
        ("tf2onnx", models.gathers_backwards, False),
        ("tf2onnx", models.writes_backwards, True),
    ],
)
def test_a_converter_that_is_silently_wrong_by_itself_is_warned_of(target, program, functional):
    model = build(program, functional=functional)
    graph = passlens.run_pipeline(
        model.graph, "legalize{target=tf2onnx}" if functional else "functionalize"
    ).graph
    got = converted(graph, target, model.inputs, model.outputs)(model.runs[0])
    with pytest.raises(AssertionError):
        assert_same_values(got, model.expected[0])
    assert "target-miscompiles" in [problem.code for problem in check(graph, target=target)]


@pytest.mark.parametrize(
    ("target", "program", "functional"),
    [
        ("tflite", models.map_with_conditional, False),
        ("tflite", models.beam_search, True),
        ("tflite", models.switches_by_index, True),
        ("tflite", models.divides_long_integers, False),
        ("tf2onnx", models.switches_by_index, True),
        ("tf2onnx", models.writes_in_a_branch, True),
        ("tf2onnx", models.writes_backwards, True),
    ],
)
def test_what_a_converter_refuses_is_said_beforehand(target, program, functional):
    model = build(program, functional=functional)
    assert check(model.graph, target=target, fetches=model.outputs)[0].severity == "error"
    with pytest.raises(Exception, match=r"(?i)flex op|element_shape|invalid|scan output|tensor ?list"):
        converted(model.graph, target, model.inputs, model.outputs)(model.runs[0])
