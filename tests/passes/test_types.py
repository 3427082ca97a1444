"""Types from the file, from our rules and from TensorFlow, and what reads them."""

import pytest

from passlens.dialects.types import types_of
from passlens.graph import Graph
from passlens.graph.dtypes import FLOAT32, STRING
from passlens.graph.tensors import from_array
from passlens.graph.values import Shape
from passlens.isolation.extras import TENSORFLOW
from passlens.passes.type_inference import infer_types
from passlens.teaching.compiler import compile_program
from passlens.views.search import search
from support.command import command

needs_inference = pytest.mark.skipif(not TENSORFLOW.is_installed, reason="TensorFlow is not installed")


def product():
    graph = Graph()
    x = graph.add("x", "Placeholder", attrs={"dtype": FLOAT32, "shape": Shape((-1, 30))})
    w = graph.add("w", "Const", attrs={"dtype": FLOAT32, "value": from_array([[0] * 20] * 30, FLOAT32)})
    copy = graph.add("copy", "Identity", [x.out()], attrs={"T": FLOAT32})
    y = graph.add("y", "MatMul", [copy.out(), w.out()], attrs={"T": FLOAT32})
    graph.add("size", "Size", [y.out()], attrs={"T": FLOAT32})
    return graph


def spelled(graph, types, *names):
    return [str(types.of(graph.tensor(name))) for name in names]


def test_our_rules_give_dtypes_and_carry_shapes_through_copies():
    graph = product()
    assert spelled(graph, types_of(graph), "copy", "w", "y", "size") == [
        "float32[?, 30]",
        "float32[30, 20]",
        "float32[*]",
        "int32[*]",
    ]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("dtype:int", ["size"]),
        ("shape:?,30", ["x", "copy"]),
        ("shape:30x20", ["w"]),
        ("shape:...,30 op:Identity", ["copy"]),
        ("shape:_,_,_", []),
        ("shape:[]", []),
    ],
)
def test_search_by_type(query, names):
    assert [node.name for node in search(product(), query)] == names


@needs_inference
def test_tensorflow_infers_the_rest_and_touches_nothing(tmp_path):
    graph, target = product(), tmp_path / "written"
    name = graph.add("name", "Const", attrs={"dtype": STRING, "value": from_array(str(target), STRING)})
    graph.add("write", "WriteFile", [name.out(), name.out()])
    graph.add("abort", "Abort")
    custom = graph.add("custom", "NoSuchOp", [graph.tensor("y")])
    graph.add("after", "Neg", [custom.out()], attrs={"T": FLOAT32})
    types = infer_types(graph)
    assert spelled(graph, types, "y", "size", "after") == ["float32[?, 20]", "int32[]", "float32[*]"]
    assert not target.exists()


@needs_inference
def test_shapes_go_into_branches_and_come_out_again():
    source = "def f(x: int, p: bool):\n    if p:\n        x = x * 2\n    return x + 1"
    graph = compile_program(source, "functional").graph
    assert spelled(graph, infer_types(graph), "out0") == ["int64[]"]


def test_onnx_values_go_by_their_names_and_keep_symbolic_sizes(tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """<ir_version: 8, opset_import: ["" : 17]>
        g (float[batch, 3] x) => (bool[batch, 3] z) <float[batch, 3] y> { y = Relu(x) z = Greater(x, y) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    types = command("analyze", tmp_path / "m.onnx", "--types", "--json").json["types"]
    assert types["x"] == types["y"] == {"dtype": "float32", "shape": ["batch", 3]}
    assert types["z"] == {"dtype": "bool", "shape": ["batch", 3]}
    assert "do not apply to ONNX" in command("analyze", tmp_path / "m.onnx").out
