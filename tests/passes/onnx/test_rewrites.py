"""The judges of `pin`, `prune` and `inline` are ONNX's full checker and ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest

import passlens
from passlens.formats.saving import to_bytes
from support.needs import load_public

HEAD = '<ir_version: 9, opset_import: ["": 18, "mine": 1]> '
FEEDS = {"c": np.array(True), "n": np.array(3), "x": np.float32([1, -2]), "xs": np.float32([[1, 2], [3, 5]])}
INPUTS = "g (bool c, int64 n, float[N] x, float[2, 2] xs) => "


def parsed(text):
    return passlens.load(onnx.parser.parse_model(HEAD + text))


def results(graph, feeds=FEEDS):
    data, options = to_bytes(graph, ".onnx"), onnxruntime.SessionOptions()
    onnx.checker.check_model(data, full_check=True)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(data, options)
    values = session.run(None, {each.name: feeds[each.name] for each in session.get_inputs()})
    return {each.name: value.tolist() for each, value in zip(session.get_outputs(), values, strict=True)}


def rewritten(graph, passes, feeds=FEEDS):
    result = passlens.run_pipeline(graph, passes)
    assert result.problems == []
    assert results(result.graph, feeds) == results(graph, feeds)
    return result.graph


def ops(graph):
    return sorted(node.op for node in graph.all_nodes() if not node.is_implicit)


def test_prune_drops_the_values_and_captures_that_a_loop_does_not_need():
    graph = parsed(
        INPUTS
        + """(float[2] y, float[3, 2] all) {
        wasted = Exp(x)
        [loop] idle, helper, y, unread, all = Loop(n, c, x, x, x) <body = b
            (int64 i, bool go, float[2] u, float[2] h, float[2] v) =>
            (bool more, float[2] u2, float[2] h2, float[2] v2, float[2] s, float[2] t) {
            more = Identity(go) u2 = Mul(u, wasted) h2 = Neg(h) v2 = Add(v, h) s = Sin(u) t = Abs(v) }>
        }"""
    )
    pruned = rewritten(graph, "prune")
    assert ops(pruned) == ["Abs", "Add", "Identity", "Loop", "Neg"]
    assert (len(pruned.find("loop").inputs), pruned.find("loop").output_names) == (4, ("helper", "y", "all"))


def test_prune_keeps_the_layout_of_what_a_scan_still_stacks():
    graph = parsed(
        INPUTS
        + """(float[2, 2] y) {
        idle, unread, y = Scan(x, xs) <num_scan_inputs = 1, scan_output_axes = [0, 1],
            scan_output_directions = [0, 1],
            body = b (float[2] s, float[2] e) => (float[2] s2, float[2] p, float[2] q) {
            s2 = Add(s, e) p = Abs(s) q = Neg(e) }>
        }"""
    )
    assert ops(rewritten(graph, "prune")) == ["Neg", "Scan"]


def test_prune_drops_an_output_of_both_branches():
    graph = parsed(
        INPUTS
        + """(float[2] y) { unread, y = If(c) <
        then_branch = t () => (float[2, 2] a, float[2] b) { a = Sin(xs) b = Neg(x) },
        else_branch = e () => (float[2, 2] a, float[2] b) { a = Cos(xs) b = Abs(x) }> }"""
    )
    pruned = rewritten(graph, "prune")
    assert ops(pruned) == ["Abs", "If", "Neg"] and list(pruned.info.signatures[0].inputs) == ["c", "x"]


def choosing(test, initializers=""):
    return parsed(
        INPUTS
        + f"""(float[N] y) <int64[1] two = {{2}}{initializers}> {{ {test} y = If(p) <
        then_branch = t () => (float[N] a) {{ a = Neg(x) }},
        else_branch = e () => (float[N] b) {{ b = Abs(x) }}> }}"""
    )


def test_a_symbolic_dimension_decides_a_test_only_once_it_is_pinned():
    graph = choosing("s = Shape(x) p = Equal(s, two)")
    assert "If" in ops(rewritten(graph, "prune"))
    pinned = rewritten(graph, "pin{dim=N value=2} prune")
    assert (ops(pinned), str(pinned.find("x").types[0])) == (["Neg"], "float32[2]")
    assert "dimensions are N" in passlens.run_pipeline(graph, "pin{dim=M value=2}").failure.message


def test_a_pinned_value_decides_a_test():
    assert ops(rewritten(choosing("p = Less(n, two)"), "pin{tensor=n value=3} prune")) == ["Abs"]


def test_neither_a_stored_shape_nor_a_rounded_float_decides_a_test():
    stale = choosing("r = Relu(x) s = Shape(r) p = Equal(s, two)", ", float[2] r")
    rounded = choosing("h = Tanh(eight) p = Less(h, one)", ", float eight = {8}, float one = {1}")
    assert all("If" in ops(passlens.run_pipeline(graph, "prune").graph) for graph in (stale, rounded))


def test_an_initializer_that_can_be_fed_decides_nothing():
    model = onnx.load_from_string(to_bytes(choosing("p = Identity(c)"), ".onnx"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(True), "c"))
    assert "If" in ops(passlens.run_pipeline(passlens.load(model), "prune").graph)


FUNCTIONS = """
<domain: "mine", opset_import: ["": 18, "mine": 1]>
Outer <slope: float = 0.25> (p, v) => (r) { r = If(p) <
    then_branch = t () => (float[2] a) { a = LeakyRelu<alpha: float = @slope>(v) },
    else_branch = e () => (float[2] b) { b = mine.Inner(v) }> }
<domain: "mine", opset_import: ["": 18]>
Inner (v, low) => (r) { r = Clip(v, low) }
"""


def test_inline_binds_attributes_defaults_and_omitted_inputs():
    graph = parsed(
        INPUTS + "(float[2] y) { t = mine.Outer(c, x) y = mine.Outer<slope = 0.5>(c, t) }" + FUNCTIONS
    )
    inlined = passlens.run_pipeline(graph, "inline").graph
    assert ops(inlined) == ["Clip", "Clip", "If", "If", "LeakyRelu", "LeakyRelu"]
    assert not onnx.load_from_string(to_bytes(inlined, ".onnx")).functions
    assert results(inlined) == {"y": [1, -0.25]}
    assert results(inlined, FEEDS | {"c": np.array(False)}) == {"y": [1, -2]}


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ('["": 11]> F (v) => (r) { r = Softmax(v) }', "version 11"),
        ('["mine": 1]> F (v) => (r) { r = mine.F(v) }', "itself"),
    ],
)
def test_inline_leaves_a_call_and_says_why(function, words):
    graph = parsed(INPUTS + '(float[2] y) { y = mine.F(x) } <domain: "mine", opset_import: ' + function)
    result = passlens.run_pipeline(graph, "inline")
    assert not result.stages[0].changes and words in result.problems[0].message


def test_silero_vad_at_16_khz_loses_its_ifs():
    graph, random = load_public("silero_vad_16k.onnx.gz"), np.random.default_rng(0)
    feeds = {"input": random.random((1, 576), "float32"), "state": random.random((2, 1, 128), "float32")}
    passes = "pin{tensor=sr value=16000} pin{dim=batch value=1} pin{dim=sequence value=576} prune"
    assert not rewritten(graph, passes, feeds | {"sr": np.array(16000)}).functions
