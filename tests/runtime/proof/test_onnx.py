"""Another dialect is proved through `control()` alone."""

import pytest

import passlens
from passlens.runtime.proof import prove

parser = pytest.importorskip("onnx.parser")

LOOP = """
g (int64 n, bool c, float[2] x, float[2] w) => (float[2] y, float[?, 2] all) {
  y, all = Loop(n, c, x) <body = b (int64 i, bool go, float[2] v) => (bool more, float[2] next,
    float[2] row) {
    more = Identity(go)
    next = Add(v, w)
    row = Neg(v)
  }>
}"""
SCAN = """
g (float[2] x, float[3, 2] rows) => (float[2] y, float[3, 2] all) {
  y, all = Scan(x, rows) <num_scan_inputs = 1, scan_input_directions = [0], scan_output_directions = [0],
    body = b (float[2] v, float[2] r) => (float[2] next, float[2] row) {
      next = Add(v, r)
      row = Neg(v)
  }>
}"""
IF = """
g (bool c, float[6] x, float[6] w) => (float[?] y) {
  y = If(c) <then_branch = t () => (float[?] a) { a = Add(x, w) },
             else_branch = e () => (float[?] b) { b, unused = Split(x) }>
}"""


@pytest.fixture
def load(tmp_path):
    def load(text, opset=13):
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {text}')
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.onnx"
        path.write_bytes(model.SerializeToString())
        return passlens.load(path)

    return load


@pytest.mark.parametrize(
    ("text", "old", "new", "is_same"),
    [
        (LOOP, "Add(v, w)", "Add(w, v)", True),
        (LOOP, "row = Neg(v)", "copy = Identity(v) row = Neg(copy)", True),
        (LOOP, "Loop(n, c, x)", 'Loop("", c, x)', False),
        (LOOP, "Loop(n, c, x)", 'Loop(n, "", x)', False),
        (LOOP, "Identity(go)", "Not(go)", False),
        (LOOP, "Add(v, w)", "Add(v, x)", False),
        (LOOP, "Neg(v)", "Neg(next)", False),
        (SCAN, "Add(v, r)", "Add(r, v)", True),
        (SCAN, "input_directions = [0]", "input_directions = [1]", False),
        (SCAN, "output_directions = [0]", "output_directions = [1]", False),
        (IF, "Add(x, w)", "Add(w, x)", True),
        (IF, "b, unused =", "b, unused, third =", False),
        (IF, "Add(x, w)", "Sub(x, w)", False),
    ],
    ids=lambda value: value if len(str(value)) < 50 else "",
)
def test_an_edit(load, text, old, new, is_same):
    assert old in text
    proof = prove(load(text), load(text.replace(old, new)))
    assert proof.proved == is_same, proof.reason


def test_another_opset_is_not_proved(load):
    assert "versions" in prove(load(IF), load(IF, opset=11)).reason
