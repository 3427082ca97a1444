import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import passlens
from passlens import PasslensError
from passlens.formats.writing import to_bytes
from passlens.graph.dtypes import INT32
from passlens.graph.functions import callees
from passlens.graph.node import MISSING, OMITTED
from passlens.graph.tensors import to_array
from passlens.graph.values import Shape
from passlens.passes.diff import diff
from support.files import GE_ONNX, GE_PROTO, read, remarks, wiring
from support.needs import load_public

MODEL = """<ir_version: 9, opset_import: ["": 18, "mine": 1]>
main (bool p, float[2] x, float[3, 2] xs) => (float[2] z) <float[2] w = {1.5, 2}> {
    y = If(p) <
        then_branch = yes () => (float[2] a) { a = Add(x, w) },
        else_branch = no () => (float[2] b) {
            b = Loop("", p, x) <
                body = again (int64 i, bool go, float[2] v) => (bool go, float[2] u) { u = Mul(v, w) }>
        }>
    total, each = Scan(y, xs) <num_scan_inputs = 1,
        body = step (float[2] s, float[2] e) => (float[2] t, float[2] e) { t = Add(s, e) }>
    z = mine.Twice(total)
}
<domain: "mine", opset_import: ["": 18]>
Twice (a) => (b) { b = Add(a, a) }
"""


def names(graph, ids):
    return [graph[node].name for node in ids]


@pytest.mark.parametrize("encode", [onnx.ModelProto.SerializeToString, str], ids=["binary", "text"])
def test_subgraphs_become_functions_and_captures_become_edges(encode):
    graph = read(encode(onnx.parser.parse_model(MODEL)))
    assert (graph.info.dialect, remarks(graph)) == ("onnx", [])
    assert wiring(graph) == {"y": "If p:0 x:0 w:0 p:0", "total": "Scan y:0 xs:0", "z": "Twice total:0"}
    assert callees(graph, graph.find("y")) == [
        ("else_branch", "y/else_branch"),
        ("then_branch", "y/then_branch"),
    ]
    assert names(graph, graph.functions["y/then_branch"].arguments) == ["x", "w", "p"]
    assert wiring(graph, "y/else_branch") == {"b": "Loop b/omitted:0 p:0 x:0 w:0"}
    assert graph.find("b/omitted", "y/else_branch").op == OMITTED
    assert names(graph, graph.functions["b/body"].arguments) == ["i", "go", "v", "w"]
    assert [graph.tensor_name(graph[node].inputs[0]) for node in graph.functions["b/body"].results] == [
        "go:0",
        "u:0",
    ]
    assert wiring(graph, "Twice") == {"b": "Add a:0 a:0"}
    assert to_array(graph.find("w").attrs["value"]).tolist() == [1.5, 2]


@pytest.mark.parametrize(
    "kind", ["float32", "float16", "float64", "int8", "int64", "uint32", "uint64", "bool"]
)
def test_tensors_keep_their_values(kind):
    array = np.array([[1, 0, 3]], kind)
    listed = helper.make_tensor(
        "listed", helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.flatten()
    )
    graph = passlens.load(helper.make_graph([], "g", [], [], [listed, numpy_helper.from_array(array, "raw")]))
    for node in graph.nodes():
        np.testing.assert_array_equal(to_array(node.attrs["value"]), array, strict=True)


def test_weights_in_another_file_are_not_taken_for_zeros():
    tensor = TensorProto(
        name="w", dims=[2], data_type=1, external_data=[{"key": "location", "value": "w.bin"}]
    )
    assert (
        passlens.load(helper.make_graph([], "g", [], [], [tensor])).find("w").attrs["value"]
        == "float32[2] in w.bin"
    )


def test_weights_that_were_stripped_are_not_taken_for_zeros():
    tensors = [TensorProto(name=f"w{size}", dims=[size], data_type=TensorProto.INT4) for size in (0, 2)]
    graph = passlens.load(helper.make_graph([], "g", [], [], tensors))
    assert [str(node.attrs["value"]) for node in graph.nodes()] == ["int4[0]", "int4[2], not in the file"]


def test_the_defaults_of_a_function_are_compared():
    texts = (MODEL.replace("Twice (a)", f"Twice <k: int = {default}> (a)") for default in (2, 3))
    [detail] = diff(*(passlens.load(onnx.parser.parse_model(text)) for text in texts)).changed_model
    assert detail.what == "defaults of ‘Twice’"


def test_onnx_models_are_compared_inside_their_subgraphs():
    old, new = (
        passlens.load(onnx.parser.parse_model(text)) for text in (MODEL, MODEL.replace("Mul(v", "Div(v"))
    )
    [change] = diff(old, new).changed
    assert (change.new.function, change.details) == ("b/body", [("op", "Mul", "Div")])
    with pytest.raises(PasslensError, match=r"use one of \.onnx, \.dot, \.json"):
        to_bytes(old, "out.pb")


def test_a_public_model_has_no_loose_ends():
    assert MISSING not in {node.op for node in load_public("silero_vad_16k.onnx.gz").all_nodes()}


def test_a_ge_proto_dump():
    graph = read(GE_PROTO)
    assert (graph.info.dialect, remarks(graph)) == ("graphengine", ["skipped"])
    assert wiring(graph) == {
        "x": "Data",
        "guard": "Assert x:0",
        "c": "Const ^guard",
        "w": "Constant",
        "a:b": "Conv x:0 a:b/omitted:0 c:0 ^w",
        "if": "If a:b:1",
        "out": "NetOutput if:0",
    }
    assert callees(graph, graph.find("if")) == [("subgraphs[0]", "then")]
    assert wiring(graph, "then") == {"x": "Data", "out": "NetOutput x:0"}
    assert dict(graph.find("a:b").attrs) == {"strides": (1, 2), "to": INT32}
    assert graph.find("x").attrs["_output_shapes"] == (Shape((2, -1)),)
    assert to_array(graph.find("c").attrs["value"]) == 7
    assert graph.find("w").attrs["value"] == "float32[], not in the dump"


def test_a_bare_graph_of_a_later_graphengine():
    """torchair dumps a graph with no model. A type in an attribute is not numbered as in a tensor."""
    graph = read("""name: "graph_1" attr_groups { }
        op { name: "x" type: "Data" attr_groups { } output_desc { dtype: DT_BF16 attr_groups { } } }
        op {
          name: "y" type: "Mine" input: "x:0"
          attr { key: "types" value { list { dt: [0, 1, 3, 9, 11, 12, 27] val_type: VT_LIST_DATA_TYPE } } }
          attr { key: "table" value { list_list_float { list_list_f { list_f: 1.5 } } } }
        }""")
    assert (wiring(graph), remarks(graph)) == ({"x": "Data", "y": "Mine x:0"}, ["skipped"])
    assert str(graph.find("x").attrs["_output_types"]) == "(bfloat16,)"
    assert str(graph.find("y").attrs["types"]) == "(float32, float16, int32, int64, float64, bool, bfloat16)"
    assert "1.5" in graph.find("y").attrs["table"]


def test_a_ge_onnx_dump():
    graph = read(GE_ONNX)
    assert graph.info.dialect == "graphengine"
    assert wiring(graph) == {"x": "Data", "c": "Const ^x", "conv": "Conv x:0 conv/omitted:0 c:1"}
    assert wiring(graph, "body") == {"y": "Data"}
    assert [dict(graph.find(name).attrs) for name in ("x", "c", "conv")] == [
        {},
        {"flag": 0},
        {"output_desc_shape:0": (1, 2)},
    ]


def test_control_edges_are_transferred_in_a_dump_with_unknown_fields():
    graph = read(GE_PROTO.replace("id: 1", "newer { a: 1 }").replace("DT_FLOAT", "DT_NEWER"))
    after = wiring(passlens.run_pipeline(graph, "transfer-control-edges").graph)
    assert "unknown-field" in remarks(graph)
    assert (after["c"], after["a:b"]) == ("Const", "Conv x:0 a:b/omitted:0 c:0 ^w ^guard")
