"""The judges of `pin`, `prune` and `inline` are ONNX's full checker and ONNX Runtime."""

import os
import random

import numpy as np
import onnx
import onnxruntime
import pytest

import passlens
from passlens.formats.writing import to_bytes
from support.needs import load_public
from support.onnx_suite import random_model

HEAD = '<ir_version: 9, opset_import: ["": 18, "mine": 1]> '
FEEDS = {"c": np.array(True), "n": np.array(3), "x": np.float32([1, -2]), "xs": np.float32([[1, 2], [3, 5]])}
INPUTS = "g (bool c, int64 n, float[N] x, float[2, 2] xs) => "


def parsed(text, head=HEAD):
    return passlens.load(onnx.parser.parse_model(head + text))


def as_model(graph):
    return onnx.load_from_string(to_bytes(graph, ".onnx"))


def results(graph, feeds=FEEDS):
    data, options = to_bytes(graph, ".onnx"), onnxruntime.SessionOptions()
    onnx.checker.check_model(data, full_check=True)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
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


def test_inline_leaves_a_call_that_passes_a_type():
    model = onnx.parser.parse_model(
        f"""{HEAD}{INPUTS}(bool y) {{ y = mine.F() }}
        <domain: "mine", opset_import: ["": 18]>
        F <t> () => (r) {{ o = Optional() r = OptionalHasElement(o) }}"""
    )
    passed = onnx.helper.make_attribute("t", onnx.helper.make_tensor_type_proto(1, [2]))
    model.graph.node[0].attribute.append(passed)
    model.functions[0].node[0].attribute.add(name="type", ref_attr_name="t", type=passed.type)
    result = passlens.run_pipeline(passlens.load(model), "inline")
    assert not result.stages[0].changes and "`t` cannot be copied" in result.problems[0].message


def branches(test, then, otherwise, name="r"):
    return f"""If({test}) <then_branch = t () => (float[2] {name}) {{ {then} }},
        else_branch = e () => (float[2] {name}) {{ {otherwise} }}>"""


def looping(initial, statement):
    return f"""Loop(n, c, {initial}) <body = b (int64 i, bool go, float[] v) => (bool more, float[] v2) {{
        more = Identity(go) {statement} }}>"""


PIN = "pin{tensor=c value=true}"


def test_an_output_that_moves_up_does_not_clash_with_a_name_in_a_later_branch():
    inner = branches("p", "y = Abs(a)", "y = Sin(x)", "y")
    graph = parsed(
        INPUTS
        + f"""(float[2] y, float[2] w) {{ p = Less(n, n) y, w = If(c) <
        then_branch = t () => (float[2] a, float[2] b) {{ a = Neg(x) b = {inner} }},
        else_branch = e () => (float[2] a, float[2] b) {{ a = Neg(x) b = Abs(x) }}> }}"""
    )
    assert ops(rewritten(graph, PIN)).count("If") == 1


def test_a_branch_that_comes_to_be_written_later_does_not_hide_an_outer_value():
    graph = parsed(
        INPUTS
        + f"""(float[2] y) {{ a = mine.Inner(x) b = {branches("c", "r = Abs(a)", "r = Sin(a)")}
        r = Neg(x) y = Mul(r, b) }} {FUNCTIONS}"""
    )
    assert results(passlens.run_pipeline(graph, "inline").graph) == {"y": [-1, 4]}


def test_a_loop_variable_does_not_hide_the_value_that_a_capture_now_stands_for():
    graph = parsed(
        INPUTS
        + f"""(float[2] y) {{ v = Abs(x) a = mine.Same(v) y = {looping("x", "v2 = Add(v, a)")} }}
        <domain: "mine", opset_import: ["": 18]> Same (p) => (p) {{}}"""
    )
    assert results(passlens.run_pipeline(graph, "inline").graph) == {"y": [4, 4]}


@pytest.mark.parametrize(
    "text",
    [
        "(float[2] y, float[2] y) { y = Neg(x) }",
        "(float[2] y) { [named] y_result = Abs(x) y = Neg(y_result) }",
    ],
)
def test_prune_keeps_every_output(text):
    graph = parsed(INPUTS + text)
    pruned = rewritten(graph, "prune")
    assert len(as_model(pruned).graph.output) == len(as_model(graph).graph.output)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("m = Abs(x)", [1, 2]),
        (f"m = {looping('x', 'v2 = Neg(v)')}", [-1, 2]),
        (f"m = {looping('x', 'v2 = Concat<axis = 0>(v, x)')}", [1, -2] * 4),
    ],
)
def test_an_inner_value_becomes_an_output_with_its_type(statement, expected):
    graph = parsed(INPUTS + f"(float[?] y) {{ {statement} y = Neg(m) }}")
    assert results(passlens.run_pipeline(graph, "prune{outputs=m}").graph) == {"m": expected}


@pytest.mark.parametrize(("step", "is_decided"), [("Neg(v)", True), ("Concat<axis = 0>(v, x)", False)])
def test_a_shape_in_a_loop_decides_a_test_only_if_every_trip_has_it(step, is_decided):
    test = f"s = Shape(v) p = Equal(s, two) q = {branches('p', 'r = Neg(x)', 'r = Abs(x)')}"
    body = f"{test} u = {step} total = ReduceSum(q) v2 = Add(u, total)"
    graph = parsed(INPUTS + f"(float[?] y) <int64[1] two = {{2}}> {{ y = {looping('x', body)} }}")
    assert ("If" not in ops(rewritten(graph, "pin{dim=N value=2} prune"))) == is_decided


def test_an_inner_test_with_no_stored_type_can_be_pinned():
    graph = choosing("p = Greater(n, two)")
    assert ops(rewritten(graph, "pin{tensor=p value=true} prune")) == ["Neg"]


def test_a_fetched_value_keeps_its_name_when_its_if_goes():
    choice = branches("c", "later = Abs(x) r = Neg(later)", "r = Sin(x)")
    graph = parsed(INPUTS + f"(float[2] y) {{ [if] m = {choice} [add] later = Add(m, m) y = Neg(later) }}")
    pinned = passlens.run_pipeline(graph, PIN, fetches=["m"]).graph
    assert "If" not in ops(pinned)
    kept = passlens.run_pipeline(pinned, "prune{outputs=m,later}").graph
    assert results(kept) == {"m": [-1, -2], "later": [-2, -4]}


def test_a_shape_is_pinned_where_the_dimensions_have_no_names():
    model = as_model(choosing("s = Shape(x) p = Equal(s, two)"))
    model.graph.input[2].type.tensor_type.shape.dim[0].Clear()
    graph = passlens.load(model)
    assert ops(rewritten(graph, "pin{tensor=x shape=[2]} prune")) == ["Neg"]
    assert "cannot be [2,2]" in passlens.run_pipeline(graph, "pin{tensor=x shape=[2,2]}").failure.message


def test_a_dimension_of_minus_one_is_unknown():
    model = as_model(choosing("f = Flatten<axis = 0>(xs) s = Size(f) p = Less(s, two)"))
    for dim in model.graph.input[3].type.tensor_type.shape.dim:
        dim.dim_value = -1
    assert "If" in ops(passlens.run_pipeline(passlens.load(model), "prune").graph)


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 8), (4, 8), (5, 10)])
def test_old_opsets_get_only_what_they_allow(ir_version, opset):
    graph = parsed(
        INPUTS
        + """(float[3, 2] y) { idle, y = Loop(n, c, x) <body = b (int64 i, bool go, float[2] v) =>
        (bool more, float[2] v2, float[2] s) { more = Identity(go) v2 = Neg(v) s = Abs(x) }> }""",
        f'<ir_version: {ir_version}, opset_import: ["": {opset}]> ',
    )
    assert list(rewritten(graph, f"{PIN} prune").info.signatures[0].inputs) == ["n", "x"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PASSLENS_FUZZ_CASES", "6"))))
def test_random_programs_keep_their_results(seed):
    """Each runs in a function, with some of its tests replaced by an input and one of its sums cut off."""
    model, choices = random_model(seed), random.Random(seed)
    nodes = list(model.graph.node)
    for node in nodes:
        nodes += (inner for each in node.attribute for inner in each.g.node)
        if node.op_type == "If" and choices.random() < 0.5:
            node.input[0] = choices.choice(["c", "yes"])
        if node.op_type in ("Sub", "Add") and choices.random() < 0.2:
            node.input[0] = "x"
    model.graph.input.append(onnx.helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    names = [each.name for each in (*model.graph.input, *model.graph.initializer)]
    feeds = {"x": np.float32([1, -2, 0.5]), "y": np.float32([0, 1, -3]), "n": np.array(2)}
    feeds |= {"rows": np.eye(4, 3, dtype="float32"), "c": np.array(False)}
    expected = results(passlens.load(model), feeds)
    rewritten(passlens.load(model), "repair pin{tensor=c value=false} prune", feeds)

    function = onnx.helper.make_function("mine", "F", names, ["out"], model.graph.node, model.opset_import)
    model.functions.append(function)
    model.opset_import.add(domain="mine", version=1)
    del model.graph.node[:]
    model.graph.node.extend(onnx.helper.make_node("F", names, [each], domain="mine") for each in ("a", "b"))
    model.graph.node.append(onnx.helper.make_node("Max", ["a", "b"], ["out"]))
    for passes in ("inline pin{tensor=c value=false} prune", "prune inline"):
        assert results(passlens.run_pipeline(passlens.load(model), passes).graph, feeds) == expected


def test_silero_vad_at_16_khz_loses_its_ifs():
    graph, random = load_public("silero_vad_16k.onnx.gz"), np.random.default_rng(0)
    feeds = {"input": random.random((1, 576), "float32"), "state": random.random((2, 1, 128), "float32")}
    passes = "pin{tensor=sr value=16000} pin{dim=batch value=1} pin{dim=sequence value=576} prune"
    assert not rewritten(graph, passes, feeds | {"sr": np.array(16000)}).functions
