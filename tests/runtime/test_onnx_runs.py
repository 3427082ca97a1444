"""Our executor steps ONNX's control flow, and ONNX Runtime computes the nodes.

PASSLENS_FUZZ_CASES raises the number of random programs.
"""

import gzip
import os

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import passlens
from passlens import Opaque
from passlens.runtime.frameworks import onnx_kernels
from support.needs import corpus_path
from support.onnx_suite import backend_cases, random_model
from support.running import firings_of, traced

onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.borrows

CASES = int(os.environ.get("PASSLENS_FUZZ_CASES", "12"))


def parsed(text, opsets='"": 18'):
    return onnx.parser.parse_model(f"<ir_version: 9, opset_import: [{opsets}]>\n{text}")


def in_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def assert_gives(model, feeds, wanted, rtol=1e-4, atol=1e-5):
    result = passlens.run(passlens.load(model), feeds)
    assert (result.failure, result.warnings) == (None, [])
    assert list(result.values) == [each.name for each in model.graph.output]
    for ours, theirs in zip(result.values.values(), wanted, strict=True):
        assert isinstance(ours, list) == isinstance(theirs, list) and (ours is None) == (theirs is None)
        pairs = (
            zip(ours, theirs, strict=True)
            if isinstance(ours, list)
            else [(ours, theirs)] * (ours is not None)
        )
        for a, b in pairs:
            assert (a.dtype, a.shape) == (b.dtype, b.shape)
            np.testing.assert_allclose(a.astype("float64"), b.astype("float64"), rtol, atol)


def as_value(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def test_the_control_flow_cases_of_onnxs_own_suite():
    cases = [c for c in backend_cases() if {"If", "Loop", "Scan"} & {n.op_type for n in c.model.graph.node}]
    assert len(cases) >= 20
    wrong = {}
    for case in cases:
        for inputs, outputs in case.data_sets:
            feeds = {
                each.name: as_value(value) for each, value in zip(case.model.graph.input, inputs, strict=True)
            }
            try:
                assert_gives(case.model, feeds, list(map(as_value, outputs)), case.rtol, case.atol)
            except Exception as error:
                wrong[case.name] = repr(error)[:300]
    assert wrong == {}, len(cases)


@pytest.mark.parametrize("seed", range(CASES))
def test_random_nested_programs_give_onnxruntimes_values(seed):
    model, random = random_model(seed), np.random.default_rng(seed)
    onnx.checker.check_model(model, full_check=True)
    x, y, *rows = random.uniform(-1, 1, (6, 3)).astype("float32")
    feeds = {"x": x, "y": y, "rows": np.stack(rows), "n": np.array(seed % 4)}
    assert_gives(model, feeds, in_onnxruntime(model, feeds))


def test_silero_gives_onnxruntimes_values():
    model = onnx.load_from_string(gzip.decompress(corpus_path("silero_vad_16k.onnx.gz").read_bytes()))
    sound = np.sin(np.arange(576, dtype="float32") / 9)[None]
    feeds = {"input": sound, "state": np.zeros((2, 1, 128), "float32"), "sr": np.array(16000)}
    assert_gives(model, feeds, in_onnxruntime(model, feeds))


HALVING = """main (float x, int64 n) => (float y) <float one = {1}> {
    y = Loop(n, , x) <body = g (int64 i, bool c, float v) => (bool more, float next) {
        more = Identity(c) [less] less = Sub(v, one) [root] next = Sqrt(less) }> }"""


def test_a_value_inside_a_loop_is_seen_in_each_trip_and_its_first_nan_is_found():
    graph = passlens.load(parsed(HALVING))
    _, trace = traced(graph, {"x": 26, "n": 2}, borrows=True)
    root = next(node for node in graph.all_nodes() if node.op == "Sqrt")
    assert [firing.outputs[0] for firing in trace.by_node[root.id]] == [5, 2]
    assert firings_of(graph, trace, "y")[-1].outputs == (2,)
    failure = passlens.run(graph, {"x": 26, "n": 9}, stop_at_nan=True).failure
    assert "`root` gave the first NaN in iteration 4" in failure.message


def test_without_borrowing_the_control_flow_still_runs(monkeypatch):
    monkeypatch.setenv("PASSLENS_BORROW", "0")
    graph = passlens.load(parsed(HALVING))
    assert passlens.run(graph, {"x": 26, "n": 0}).values == {"y": 26}
    assert type(passlens.run(graph, {"x": 26, "n": 2}).values["y"]) is Opaque


def test_a_local_function_takes_its_callers_attributes():
    model = parsed(
        """main (float[2] x) => (float[2] a, float[2] b) { a = mine.Leak<slope = 0.5>(x) b = mine.Leak(x) }
        <domain: "mine", opset_import: ["": 18]>
        Leak <slope: float = 0.25> (v, unused) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }""",
        '"": 18, "mine": 1',
    )
    assert_gives(model, {"x": [-4, 1]}, [np.float32([-2, 1]), np.float32([-1, 1])])


def test_a_node_that_repeats_a_name_is_handed_over_with_only_its_own_attributes():
    text = "g (float[1] x) => (float[1] y) { [same] t = Neg(x) [same] y = Abs(t) }"
    graph = passlens.load(onnx.parser.parse_model('<ir_version: 9, opset_import: ["": 18]> ' + text))
    assert not onnx_kernels._node_proto(graph, graph.find("same_1")).attribute


def test_the_old_scan_runs_once_for_each_row_of_its_batch():
    model = parsed(
        """main (int64[2] lengths, float[2,2] s, float[2,3,2] x) => (float[2,2] last, float[2,3,2] all) {
        last, all = Scan(lengths, s, x) <num_scan_inputs = 1, directions = [1],
            body = g (float[2] a, float[2] b) => (float[2] c, float[2] d) {
                top = ReduceMax(b) c = Add(a, top) d = Identity(c) }> }""",
        '"": 8',
    )
    feeds = {
        "lengths": np.array([3, 2]),
        "s": np.ones((2, 2), "f"),
        "x": np.arange(12, dtype="f").reshape(2, 3, 2),
    }
    assert_gives(model, feeds, in_onnxruntime(model, feeds))


def test_the_old_scan_captures_the_whole_of_a_value_that_it_also_carries():
    model = onnx.parser.parse_model(
        """<ir_version: 3, opset_import: ["": 8]> g (float[2,1] s, float[2,3,1] xs) => (float[2,1] y) {
        y = Scan("", s, xs) <num_scan_inputs = 1, body = b (float[1] v, float[1] x) => (float[1] w) {
            all = ReduceSum<axes = [0], keepdims = 0>(s) more = Mul(all, x) w = Add(v, more) }> }"""
    )
    feeds = {"s": np.float32([[1], [10]]), "xs": np.ones((2, 3, 1), "float32")}
    [value] = passlens.run(passlens.load(model), feeds=feeds).values.values()
    assert value.tolist() == [[34], [43]]


def test_errors_fail_the_run_and_random_ops_are_opaque():
    graph = passlens.load(parsed("main (float[N] x, float[M] y) => (float[N] z) { z = Add(x, y) }"))
    assert passlens.run(graph, {"x": [1, 2], "y": [1, 2, 3]}).failure.code == "kernel-error"
    graph = passlens.load(parsed("main (float[2] x) => (float[2] z) { z = RandomUniformLike(x) }"))
    assert type(passlens.run(graph, {"x": [1, 2]}).values["z"]) is Opaque


def test_no_file_that_a_model_names_reaches_onnxruntime(tmp_path, monkeypatch):
    (tmp_path / "secret").write_bytes(np.float32([7]).tobytes())
    (tmp_path / "model").mkdir()
    model = parsed(
        """main (int64[1] s) => (float[2] a, float[2] b) {
        a = ConstantOfShape<value = float[1] {0}>(s)
        b = com.microsoft.EPContext<embed_mode = 0, ep_cache_context = "secret">(s) }""",
        '"": 18, "com.microsoft": 1',
    )
    tensor = model.graph.node[0].attribute[0].t
    tensor.ClearField("float_data")
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value="../secret")
    (tmp_path / "model" / "m.onnx").write_bytes(model.SerializeToString())
    monkeypatch.setattr(onnx_kernels, "in_worker", lambda *_, **__: pytest.fail("it was handed over"))
    graph = passlens.load(tmp_path / "model" / "m.onnx")
    assert [type(value) for value in passlens.run(graph, {"s": [2]}).values.values()] == [Opaque, Opaque]
    assert not onnx_kernels.can_run_whole(graph)


def test_minilm_gives_onnxruntimes_values():
    hub = pytest.importorskip("huggingface_hub")
    try:
        path = hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        pytest.skip(f"all-MiniLM-L6-v2 cannot be downloaded: {error}")
    model, words = onnx.load(path), np.array([[101, 7592, 2088, 2003, 2307, 102]])
    feeds = {"input_ids": words, "attention_mask": words * 0 + 1, "token_type_ids": words * 0}
    assert_gives(model, feeds, in_onnxruntime(model, feeds), rtol=0, atol=1e-4)


def chain(length, last):
    lines = " ".join(f"v{at + 1} = Sin(v{at})" for at in range(length))
    text = last.replace("V", f"v{length}")
    return passlens.load(
        parsed(f"main (float[N,3] v0) => (float[N,3] y) <float two = {{2}}> {{ {lines} {text} }}")
    )


@pytest.mark.parametrize("length", [2, 120])
def test_verification_steps_small_models_and_runs_large_ones_whole(length):
    before = chain(length, "[old] y = Add(V, V)")
    verdict = passlens.verify(before, chain(length, "[new] y = Mul(V, two)"), runs=2)
    assert verdict.outcome == "same" and ("whole models" in verdict.summary) == (length > 100), (
        verdict.summary
    )
    verdict = passlens.verify(before, chain(length, "[new] y = Mul(V, V)"), runs=2)
    assert verdict.outcome == "differs" and "`y` was" in verdict.summary, verdict.summary
