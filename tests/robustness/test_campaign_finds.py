"""A small example of each kind of fault that the campaign has found."""

import random
import zipfile

import numpy as np
import onnx
import onnx.reference
import pytest

import passlens
from passlens import PasslensError
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.graph import limits
from passlens.graph.dtypes import STRING
from passlens.runtime.array_files import npy_bytes, read_arrays
from passlens.runtime.inputs import matched_feeds
from passlens.teaching.samples import load_sample
from support import trials
from support.bad_inputs import ORIGINALS
from support.files import read, refusal, zipped
from support.needs import needs_tensorflow
from support.reference import load_case

ARRAY = npy_bytes(np.arange(99))


def onnx_model(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> {text}')


def hlo(*lines):
    return read("HloModule m\nENTRY main {\n" + "\n".join(lines) + "\n}")


@pytest.mark.parametrize(
    "data",
    [
        ARRAY.replace(b"}", b" ", 1),
        ARRAY.replace(b"'descr'", b"['des']"),
        (packed := zipped({"x.npy": ARRAY}, zipfile.ZIP_LZMA))[:44] + b"\xff" * 8 + packed[52:],
    ],
    ids=["an open bracket", "a list for a key", "LZMA"],
)
def test_damaged_feeds(data, tmp_path):
    (tmp_path / "x.npz").write_bytes(data)
    with pytest.raises(PasslensError, match="is damaged"):
        read_arrays(tmp_path / "x.npz")


def test_the_name_of_a_fed_array_stays_on_one_line():
    graph = passlens.load(onnx_model("g (float x, float y) => (float z) { z = Add(x, y) }"))
    with pytest.raises(PasslensError, match=r"`a\\nb` is named after no tensor"):
        matched_feeds(graph, {"a\nb": np.float32(1)})


def test_onnx_text_fields_that_are_not_utf_8_are_kept():
    model = onnx_model("g (float x) => (float y) { y = Neg(x) }")
    model.producer_name = model.graph.name = model.graph.node[0].doc_string = "????"
    data = model.SerializeToString().replace(b"????", "模型".encode("gbk"))
    assert to_bytes(read(data), ".onnx") == data


def test_pruning_an_onnx_model_that_lists_no_outputs():
    arms = "then_branch = t () => (float a) { a = Neg(x) }, else_branch = e () => (float b) { b = Abs(x) }"
    graph = passlens.load(onnx_model(f"g (float x) => () <bool p = {{1}}> {{ y = If(p) <{arms}> }}"))
    result = passlens.run_pipeline(graph, "prune{outputs=y}")
    pruned = onnx.load_from_string(to_bytes(result.graph, ".onnx"))
    assert onnx.reference.ReferenceEvaluator(pruned).run(["y"], {"x": np.float32(2)}) == [-2]


def test_hlo_with_a_repeated_name_is_the_same_as_itself():
    graph = hlo("x = f32[] parameter(0)", "y = f32[] negate(x)", "ROOT y = f32[] negate(x)")
    assert not passlens.diff(graph, graph.fork())


def test_a_loop_whose_body_has_another_name_is_pruned_around():
    body = "g (int64 i, bool c, float v) => (bool c, float v) { }"
    graph = passlens.load(
        onnx_model(f"g (int64 n, float x) => (float y) {{ y = Loop(n, , x) <b = {body}> }}")
    )
    assert passlens.run_pipeline(graph, "prune").failure is None


def test_a_while_whose_test_gives_nothing_is_left_to_check():
    graph_def = to_graph_def(load_sample("if_and_while"))
    [test] = [node.attr["cond"].func.name for node in graph_def.node if "cond" in node.attr]
    [function] = [each for each in graph_def.library.function if each.signature.name == test]
    del function.signature.output_arg[:]
    function.ret.clear()
    result = passlens.run_pipeline(passlens.load(graph_def), "legalize{target=tf2onnx}")
    assert result.failure is None and trials.errors(result.graph)


@pytest.mark.parametrize("cause", ["wrong number of inputs", "another type"])
def test_a_malformed_array_is_left(cause):
    graph = load_case("while_tensor_array")
    [array] = [node for node in graph.nodes() if node.op == "TensorArrayV3"]
    graph.update(
        array, **{"inputs": ()} if "inputs" in cause else {"attrs": array.attrs.updated(dtype=STRING)}
    )
    [problem] = passlens.run_pipeline(graph, "tensor-lists").problems
    assert (problem.code, cause in problem.message) == ("array-left", True)


@needs_tensorflow
def test_a_list_whose_write_lacks_an_input_is_left():
    graph = passlens.run_pipeline(load_case("while_tensor_array"), "tensor-lists functionalize").graph.fork()
    [write] = [node for node in graph.all_nodes() if node.op == "TensorListSetItem"]
    graph.update(write, inputs=write.inputs[:2])
    result = passlens.run_pipeline(graph, "dense-lists")
    assert result.failure is None and "wrong number of inputs" in result.problems[0].message


@pytest.mark.parametrize(
    "graph",
    [
        onnx_model("g (int64 n, float x) => (float y) { y = Loop(n, , x) }").SerializeToString(),
        'graph { name: "g" op { name: "if" type: "If" subgraph_name: "then" } } graph { name: "then" }',
    ],
    ids=["a Loop with no body", "an empty subgraph"],
)
def test_what_lacks_a_body_is_drawn(graph):
    for seed in range(4):
        assert trials.drawing(read(graph), None, random.Random(seed))


def test_an_op_that_lacks_an_input_is_not_legalized():
    graph = read("digraph { x [op=Placeholder, dtype=int32]; y [op=FloorDiv, T=int32]; x -> y }")
    result = passlens.run_pipeline(graph, "legalize{target=tf2onnx}")
    assert result.failure is None and not result.stages[0].changes


def test_a_branch_that_returns_its_own_if_stays():
    arms = "then_branch = t () => (float y) { }, else_branch = e () => (float b) { b = Abs(x) }"
    text = f"g (float x) => (float z) <bool p = {{1}}> {{ y = If(p) <{arms}> z = Neg(y) }}"
    [problem] = passlens.run_pipeline(passlens.load(onnx_model(text)), "pin").problems
    assert problem.message.endswith("because it reads its own output.")


def test_an_array_whose_handle_is_an_input_too_many_is_left():
    graph = load_case("while_tensor_array")
    [array] = [node for node in graph.nodes() if node.op == "TensorArrayV3"]
    last = next(node for node in graph.nodes() if node.op == "Exit")
    graph.update(last, inputs=(*last.inputs, array.out(0)))
    assert [each.code for each in passlens.run_pipeline(graph, "tensor-lists").problems] == ["array-left"]


def test_a_custom_op_that_is_inlined_into_a_function_can_be_saved():
    shape = 'attr { key: "_output_shapes" value { list { shape { } } } }'

    def function(name, op, output, attrs=""):
        return f"""function {{ signature {{ name: "{name}" output_arg {{ name: "y" type: DT_FLOAT }} }}
            node_def {{ name: "n" op: "{op}" {attrs} }} ret {{ key: "y" value: "n:{output}:0" }} }}"""

    library = function("outer", "inner", "y") + function("inner", "Mine", "made", shape)
    runner = 'node { name: "out" op: "Runs" attr { key: "f" value { func { name: "outer" } } } }'
    graph = read(f"{runner} library {{ {library} }}")
    assert b'"n/n:made:0"' in to_bytes(passlens.run_pipeline(graph, "inline-calls").graph, ".pbtxt")


def test_a_fed_array_that_does_not_fit_is_shown_on_one_line():
    graph = passlens.load(onnx_model("g (bool p) => (bool q) { q = Not(p) }"))
    with pytest.raises(PasslensError, match=r"which array\(\[\[0.5\], \[0.5\]\]\) is not"):
        passlens.run(graph, {"p": np.full((2, 1), 0.5)})


def test_bytecode_on_which_jaxlib_hangs_does_not_get_the_whole_time():
    pytest.importorskip("jaxlib")
    data = (ORIGINALS / "bytecode.mlirbc").read_bytes()
    read(data)  # Starts the worker.
    limits.WORKER_SECONDS.value = 7
    assert "was stopped after 1 second" in refusal(data[:299] + b"\r" + data[300:])


@needs_tensorflow
def test_a_list_that_is_filled_by_an_unknown_op_becomes_a_valid_tensor():
    graph = passlens.run_pipeline(load_case("while_tensor_array"), "tensor-lists functionalize").graph.fork()
    [product] = [node for node in graph.all_nodes() if node.op == "Mul"]
    graph.update(product, op="no such op", output_names=("z:0",))
    [stage] = passlens.run_pipeline(graph, "dense-lists").stages
    assert stage.changes and not trials.errors(stage.after)


def test_an_onnx_model_with_no_node_and_no_name_is_recognised():
    model = onnx_model("g (float x) => (float x) { }")
    model.graph.ClearField("name")
    assert read(model.SerializeToString()).info.dialect == "onnx"
