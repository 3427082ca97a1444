import pytest

import passlens
from support.reference import ROOT

MODEL = b"""<ir_version: 9, opset_import: ["": 18]> g (float[2] x) => (float[2] y)
    { [spare] u = Exp(x) [act] y = Relu(x) }"""


def test_a_function_on_a_model_proto_is_a_pass_with_options():
    @passlens.onnx_pass("swap")
    def swap(model, op: str = "Abs"):
        """Swap the activation."""
        model.graph.node[1].op_type = op

    [stage] = passlens.run_pipeline(passlens.load(MODEL), "swap{op=Neg}").stages
    assert [(old.op, new.op) for old, new in stage.changes.changed.values()] == [("Relu", "Neg")]
    assert stage.spec.definition.summary == "Swap the activation."


@pytest.mark.parametrize("make", [lambda kind: kind, lambda kind: kind()], ids=["class", "instance"])
def test_an_onnx_ir_pass_is_a_pass(make):
    common = pytest.importorskip("onnx_ir.passes.common")
    passlens.onnx_pass("tidy")(make(common.RemoveUnusedNodesPass))
    [stage] = passlens.run_pipeline(passlens.load(MODEL), "tidy").stages
    assert [node.name for node in stage.changes.removed.values()] == ["spare"]


def test_a_function_on_a_graph_def_is_a_pass():
    @passlens.graphdef_pass("place-all")
    def place_all(graph_def):
        graph_def.node[0].device = "/cpu:1"
        return graph_def

    [stage] = passlens.run_pipeline(passlens.load(ROOT / "sample_graphs/tour.pbtxt"), "place-all").stages
    assert [new.device for _, new in stage.changes.changed.values()] == ["/cpu:1"]


def test_a_result_of_the_wrong_kind_fails_the_stage():
    passlens.onnx_pass("wrong")(lambda model: model.graph)
    assert (
        "must return None or the message onnx.ModelProto"
        in passlens.run_pipeline(passlens.load(MODEL), "wrong").failure.message
    )


def test_a_new_order_of_inputs_and_outputs_is_kept(tmp_path):
    onnx = pytest.importorskip("onnx")

    @passlens.onnx_pass("turn")
    def turn(model):
        model.graph.input.reverse()
        model.graph.output.reverse()

    text = b"""<ir_version: 9, opset_import: ["": 18]> g (float a, float b) => (float y, float z)
        { y = Sub(a, b) z = Neg(a) }"""
    passlens.save(passlens.run_pipeline(passlens.load(text), "turn").graph, tmp_path / "m.onnx")
    written = onnx.load(tmp_path / "m.onnx").graph
    assert [each.name for each in (*written.input, *written.output)] == ["b", "a", "z", "y"]
    assert [list(node.input) for node in written.node] == [["a", "b"], ["a"]]
