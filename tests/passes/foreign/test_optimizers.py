"""Each optimizer expands to its own passes, and the last stage is what it gives when run whole."""

import onnx
import onnxruntime
import pytest

import passlens
from passlens import PasslensError
from passlens.formats.writing import to_bytes
from passlens.passes.engine.specs import parse_pipeline
from passlens.runtime.frameworks.optimizers import Optimizer
from support.needs import needs_tensorflow
from support.real_tensorflow import tensorflow
from support.reference import ROOT, load_case

MODELS = ROOT / "tests/faults/optimizers"
FUSABLE = """<ir_version: 9, opset_import: ["": 18]> g (float[2, 2] x) => (float[2, 2] y)
    <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {5, 6}>
    { [product] p = MatMul(x, w) [sum] s = Add(p, b) [out] y = Neg(s) }"""


def whole(tool, path, folder):
    if tool == "onnxruntime":
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(folder / "whole.onnx")
        onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        return folder / "whole.onnx"
    module = pytest.importorskip(tool)
    optimize = (
        module.optimizer.optimize
        if tool == "onnxscript"
        else getattr(module, "slim", None) or module.optimize
    )
    return optimize(onnx.load(path))


def changing(result):
    return [stage.name for stage in result.stages if stage.changes]


@pytest.mark.parametrize(
    ("tool", "case", "own_pass"),
    [
        ("onnxruntime", "integer_reciprocal", "DivMulFusion"),
        ("onnxscript", "disjoint_clips", "FuseSuccessiveClip"),
        ("onnxoptimizer", "pad_then_average", "fuse_pad_into_pool"),
        ("onnxslim", "negative_zero", "dead_node_elimination"),
    ],
)
def test_the_last_stage_is_the_tool_run_whole(tool, case, own_pass, tmp_path):
    expected = passlens.load(whole(tool, MODELS / case / "model.onnx", tmp_path))
    result = passlens.run_pipeline(passlens.load(MODELS / case / "model.onnx"), tool)
    assert result.failure is None and f"{tool}/{own_pass}" in changing(result)
    assert not passlens.diff(result.graph, expected)
    assert not passlens.diff(passlens.load(to_bytes(result.graph, ".onnx")), expected)


@needs_tensorflow
def test_grapplers_last_stage_is_grappler_run_whole():
    from tensorflow.python.grappler import tf_optimizer

    tf, graph = tensorflow(), load_case("while_with_cond")
    model = tf.MetaGraphDef(graph_def=tf.GraphDef.FromString(to_bytes(graph, ".pb")))
    model.collection_def["train_op"].node_list.value.append("out0")
    config = tf.ConfigProto(graph_options={"rewrite_options": {"min_graph_nodes": -1}})
    result = passlens.run_pipeline(graph, "grappler", fetches=["out0:0"])
    assert result.failure is None and changing(result)
    assert not passlens.diff(result.graph, passlens.load(tf_optimizer.OptimizeGraph(config, model)))


@needs_tensorflow
@pytest.mark.parametrize("op", ["ReadFile", "Abort", "DebugIdentity"])
def test_grappler_is_not_given_an_op_that_folding_would_let_out(op):
    graph = load_case("while_with_cond").fork()
    graph.add("risky", op)
    assert "may run `risky`" in passlens.run_pipeline(graph, "grappler").failure.message


def test_a_fused_node_comes_from_those_that_it_replaced():
    result = passlens.run_pipeline(passlens.load(FUSABLE.encode()), "onnxruntime{passes=MatMulAddFusion}")
    [stage] = (each for each in result.stages if each.changes)
    [gemm] = stage.changes.added.values()
    assert (stage.name, gemm.op) == ("onnxruntime/MatMulAddFusion", "Gemm")
    assert {stage.before[each].name for each in gemm.origins} == {"product", "sum"}


def test_an_error_in_the_tool_fails_the_stage_that_brings_it():
    graph = passlens.load(MODELS / "relu_clip_double/model.onnx")
    result = passlens.run_pipeline(graph, "onnxruntime")
    assert (
        result.stages[-1].name == "onnxruntime/FuseReluClip"
        and "Unexpected data type" in result.failure.message
    )
    assert passlens.run_pipeline(graph, "onnxruntime{skip=FuseReluClip}").failure is None


def test_a_name_that_the_tool_would_ignore_is_an_error():
    with pytest.raises(PasslensError, match="did you mean `DivMulFusion`"):
        parse_pipeline("onnxruntime{skip=DivMulFuson}")


def test_the_stages_are_spelled_as_the_pass_that_they_came_from():
    specs = parse_pipeline("prune onnxruntime{level=basic} onnxruntime{level=basic} repair")
    assert parse_pipeline(map(str, specs)) == specs and len(set(specs)) == len(specs) > 20


def test_the_tool_runs_far_less_often_than_it_has_passes_and_not_again_for_stepping(monkeypatch):
    runs, run = [], Optimizer.run
    monkeypatch.setattr(Optimizer, "run", lambda *arguments: runs.append(1) or run(*arguments))
    graph = passlens.load(FUSABLE.encode())
    stages = passlens.run_pipeline(graph, "onnxruntime").stages
    count = len(runs)
    assert 0 < count < len(stages) / 3
    assert any("is new" in step.text for step in passlens.trace(graph, "onnxruntime")) and len(runs) == count
