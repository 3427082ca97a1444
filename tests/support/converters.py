"""Takes a graph through the real converters, and runs what they write."""

import contextlib
import io
import logging
import tempfile
from pathlib import Path

import numpy as np

import passlens
from passlens.passes.check.targets import check
from support.real_tensorflow import tensorflow


def _node(tensor):
    return tensor.removesuffix(":0")


def through_tflite(path, inputs, outputs):
    """Builtin ops only. Returns a function from feeds to the outputs."""
    tf = tensorflow()
    names = list(map(_node, inputs)), list(map(_node, outputs))
    converter = tf.lite.TFLiteConverter.from_frozen_graph(str(path), *names)
    with contextlib.redirect_stdout(io.StringIO()):
        model = converter.convert()

    def run(feeds):
        interpreter = tf.lite.Interpreter(model_content=model)
        slots = [each["index"] for each in interpreter.get_input_details()]
        for slot, tensor in zip(slots, inputs, strict=True):
            interpreter.resize_tensor_input(slot, np.shape(feeds[tensor]))
        interpreter.allocate_tensors()
        for slot, tensor in zip(slots, inputs, strict=True):
            interpreter.set_tensor(slot, feeds[tensor])
        interpreter.invoke()
        return [  # The interpreter cannot hand out an empty tensor.
            interpreter.get_tensor(each["index"])
            if all(each["shape"])
            else np.zeros(each["shape"], each["dtype"])
            for each in interpreter.get_output_details()
        ]

    return run


def through_tf2onnx(path, inputs, outputs, *, as_command=False):
    """`as_command` loads the file as `python -m tf2onnx.convert --graphdef` does, which optimises it more."""
    tf = tensorflow()
    import onnxruntime
    import tf2onnx

    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    inputs, outputs = list(inputs), list(outputs)
    if as_command:
        graph_def, inputs, outputs = tf2onnx.tf_loader.from_graphdef(str(path), inputs, outputs)
        model, _ = tf2onnx.convert._convert_common(graph_def, input_names=inputs, output_names=outputs)
    else:
        graph_def = tf.GraphDef.FromString(Path(path).read_bytes())
        model, _ = tf2onnx.convert.from_graph_def(graph_def, input_names=inputs, output_names=outputs)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    taken = [each.name for each in session.get_inputs()]
    taken += [each.name for each in session.get_overridable_initializers() if each.name in inputs]
    return lambda feeds: session.run(list(outputs), {tensor: feeds[tensor] for tensor in taken})


CONVERTERS = {"tflite": through_tflite, "tf2onnx": through_tf2onnx}


def converted(graph, target, inputs, outputs, **options):
    """The inputs that a pass has removed are left out."""
    with tempfile.TemporaryDirectory() as folder:
        passlens.save(graph, path := Path(folder, "model.pb"))
        taken = [name for name in inputs if (node := graph.find(_node(name))) and node.op != "Const"]
        return CONVERTERS[target](path, taken, outputs, **options)


def assert_same_values(got, expected, rtol=1e-4):
    for one, other in zip(got, expected, strict=True):
        assert (np.shape(one), np.asarray(one).dtype) == (np.shape(other), np.asarray(other).dtype)
        if np.asarray(other).dtype.kind == "f":
            np.testing.assert_allclose(one, other, rtol=rtol, atol=1e-5)
        else:
            np.testing.assert_array_equal(one, other)


def prepared(graph, target, outputs=(), before=""):
    result = passlens.run_pipeline(graph, f"{before} prepare{{target={target}}}", fetches=outputs)
    assert not result.failure, result.stages[-1].traceback or result.failure
    return result.graph


def refusals(graph, target):
    return [problem for problem in check(graph, target=target) if problem.severity == "error"]


def assert_converts(graph, target, model, **options):
    """`graph` is what became of `model`."""
    assert refusals(graph, target) == [], refusals(graph, target)
    run = converted(graph, target, model.inputs, model.outputs, **options)
    for feeds, expected in zip(model.runs, model.expected, strict=True):
        assert_same_values(run(feeds), expected)
