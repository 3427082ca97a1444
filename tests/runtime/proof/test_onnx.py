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
COUNTED = LOOP.replace("Loop(n, c,", 'Loop(n, "",').replace("Identity(go)", "Constant<value = bool {1}>()")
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
    def load(text, opset=13, more=""):
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}{more}]> {text}')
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
        (COUNTED, "Add(v, w)", "Add(w, v)", True),
        (COUNTED, "bool {1}", "bool {0}", False),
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


def test_a_domain_that_only_one_model_imports_changes_nothing(load):
    assert prove(load(IF), load(IF, more=', "com.microsoft" : 1')).proved


def test_a_scan_may_take_its_direction_from_the_caller(load):
    text = """g (float[3] x) => (float[3] y) { y = local.F<d = [0]>(x) }
    <domain: "local", opset_import: ["" : 13]> F<d>(a) => (r) {
      r = Scan(a) <num_scan_inputs = 1, scan_input_directions: ints = @d,
                   body = b (float e) => (float o) { o = Neg(e) }>
    }"""
    forward, backward = (load(each, more=', "local" : 1') for each in (text, text.replace("[0]", "[1]")))
    assert "from the caller" in prove(forward, backward).reason
    assert passlens.verify(forward, backward).outcome != "same"


def test_a_row_of_a_batch_is_not_the_batch(load):
    text = """g (float[2, 1] s, float[2, 3, 1] x) => (float[2, 1] t, float[2, 3] y) {
      t, y = Scan("", s, x) <num_scan_inputs = 1, body = b (float[1] v, float[1] e) => (float[1] w, float o) {
        w = Identity(v)
        o = ReduceSum<keepdims = 0>(v)
      }>
    }"""
    assert prove(load(text, 8), load(text, 8)).proved
    assert not prove(load(text, 8), load(text.replace("0>(v)", "0>(s)"), 8)).proved


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("(float[2] y, ", "(float[2] t, ", "Differs: `y` is no longer an output."),
        ("y, float[2] z", "z, float[2] y", "Differs: `y` was output 0, and is now output 1."),
        ("(float[2] x)", "(float[2] x, float[2] w)", "Differs: `w` must now be fed."),
        ("float[2] z)", "float[2] z, float[2] t)", "Proved the same for all inputs."),
        ("y = Abs", "[named] y = Abs", "Proved the same for all inputs."),
    ],
)
def test_the_declared_inputs_and_outputs_are_verified_too(load, old, new, summary):
    text = "g (float[2] x) => (float[2] y, float[2] z) { y = Abs(x) t = Neg(y) z = Exp(t) }"
    assert passlens.verify(load(text), load(text.replace(old, new))).summary == summary
