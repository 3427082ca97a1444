import onnx
import pytest

import passlens
from passlens.dialects import dialect_of
from passlens.graph.control import Branch, Call, Captured, Carried, Loop, Scanned, Stacked
from support.reference import ROOT

MODEL = """<ir_version: 9, opset_import: ["": 18, "mine": 1]>
main (bool p, int64 n, float[2] x, float[2] w, float[2, 3] xs) => (float[2] z) {
    y = If(p) <then_branch = yes () => (float[2] a) { a = Neg(x) },
               else_branch = no () => (float[2] b) { b = Abs(x) }>
    last, all = Loop(n, "", y) <body = again (int64 i, bool go, float[2] v) => (bool go, float[2] u, int64 i)
        { u = Mul(v, w) }>
    total, each = Scan(last, xs) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_directions = [1],
        body = step (float[2] s, float[2] e) => (float[2] t, float[2] e) { t = Sum(s, e, w) }>
    z = mine.Loop(total)
}
"""


def control(graph, name):
    return dialect_of(graph).control(graph, graph.find(name))


@pytest.fixture(scope="module")
def model():
    return passlens.load(onnx.parser.parse_model(MODEL))


def test_an_onnx_if_passes_its_captures_to_both_arms(model):
    x = (model.tensor("x"),)
    arms = (Call("y/else_branch", x, "else"), Call("y/then_branch", x, "then"))
    assert control(model, "y") == Branch(model.tensor("p"), arms)


def test_an_onnx_loop_tells_its_kinds_of_value_apart(model):
    assert control(model, "last") == Loop(
        "last/body",
        (Carried(model.tensor("y"), 2, 1, 0),),
        condition=Carried(None, 1, 0, None),
        trip_count=model.tensor("n"),
        counter=0,
        captured=(Captured(model.tensor("w"), 3),),
        stacked=(Stacked(2, 1),),
    )


def test_an_onnx_scan_has_its_axes_and_directions(model):
    assert control(model, "total") == Loop(
        "total/body",
        (Carried(model.tensor("last"), 0, 0, 0),),
        captured=(Captured(model.tensor("w"), 2),),
        scanned=(Scanned(model.tensor("xs"), 1, axis=1),),
        stacked=(Stacked(1, 1, is_reversed=True),),
    )


def test_an_op_of_another_domain_is_no_loop(model):
    assert control(model, "z") is None


def test_tensorflows_if_and_while_name_their_functions_in_order():
    graph = passlens.load(ROOT / "tests/release/8fb02cd/functional.pbtxt")
    [choice], [loop] = ([node for node in graph.nodes() if node.op.endswith(op)] for op in ("If", "While"))
    branch, repeated = control(graph, choice.name), control(graph, loop.name)
    assert branch.functions == (choice.attrs["else_branch"].name, choice.attrs["then_branch"].name)
    assert (branch.selector, branch.arms[0].operands) == (choice.inputs[0], choice.inputs[1:])
    assert (repeated.test, repeated.body) == (loop.attrs["cond"].name, loop.attrs["body"].name)
    assert tuple(each.initial for each in repeated.carried) == loop.inputs
