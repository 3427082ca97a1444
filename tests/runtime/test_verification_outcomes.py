"""Wrong rewrites that a few runs on small numbers accept, and right ones that they reject."""

import numpy as np
import pytest

import passlens
from passlens import verify
from passlens.graph import Graph, dtypes
from passlens.graph.tensors import from_array
from passlens.graph.values import Shape
from support.command import command
from support.grappler import optimized_by_grappler
from support.needs import needs_tensorflow
from support.reference import ROOT, case_path, expected, load_case
from support.running import counting_loop

PAIRS = ROOT / "tests" / "faults" / "verify"
NAMES = sorted(path.name.partition(".")[0] for path in PAIRS.glob("*.before.pbtxt"))
F32, I32 = dtypes.FLOAT32, dtypes.INT32


def pair(name):
    return [PAIRS / f"{name}.{side}.pbtxt" for side in ("before", "after")]


def program(text, dtype=F32, shape=()):
    """`a Mul x 3; out Neg a`: name, op and operands: the inputs `x` and `y`, numbers, or other nodes."""
    graph = Graph()

    def operand(word):
        if word in "xy" and not graph.find(word):
            graph.add(word, "Placeholder", attrs={"dtype": dtype, "shape": Shape(shape)})
        if word[0].isalpha():
            return graph.tensor(word)
        return graph.add("c", "Const", attrs={"dtype": dtype, "value": from_array(float(word), dtype)}).out()

    for name, op, *words in map(str.split, text.split(";")):
        attrs = {"T": dtype} | ({"N": len(words)} if op == "Merge" else {})
        graph.add(name, op, list(map(operand, words)), attrs=attrs)
    return graph


def judge(before, after, dtype=F32, shape=(), **options):
    return verify(program(before, dtype, shape), program(after, dtype, shape), fetches="out", **options)


@pytest.mark.parametrize("borrows", [False, pytest.param(True, marks=needs_tensorflow)])
@pytest.mark.parametrize("name", NAMES)
def test_each_pair_is_judged_rightly(name, borrows):
    outcome = command("verify", *pair(name), "--fetch", "out", "--json")
    is_right = name.startswith("right_")
    assert list(outcome.json) == ["outcome", "proved", "summary", "nodes"]
    assert (outcome.status, outcome.json["outcome"]) == ((0, "same") if is_right else (1, "differs"))
    assert is_right or (outcome.json["nodes"] and not outcome.json["proved"])


def test_the_command_prints_its_evidence_and_refuses_what_has_no_answer(tmp_path):
    text = command("verify", *pair("wrong_far_branch")).out
    assert text.startswith("Differs with x = ") and "Proof: None" in text and text.endswith("Nodes: a\n")
    other = passlens.load(pair("wrong_relu6")[0]).fork(dialect="onnx")
    with pytest.raises(passlens.PasslensError, match=r"TensorFlow dialect and .* in ONNX"):
        verify(passlens.load(pair("wrong_relu6")[0]), other)
    for words, complaint in [
        (("--fetch", "nope"), "no node named `nope`"),
        (("--rtol", "-1"), "rtol must be"),
    ]:
        outcome = command("verify", *pair("right_commute_vec"), *words)
        assert outcome.status == 2 and complaint in outcome.err
    assert command("verify", *pair("wrong_relu6"), "--feed", "x=2").status == 0


def test_a_dialect_that_cannot_be_run_is_proved_or_inconclusive():
    old, new = (
        program(f"a {op} x; out Neg a").fork(dialect="graphengine", fetches=("out",)) for op in ("Abs", "Exp")
    )
    assert verify(old, old.fork()).proved
    verdict = verify(old, new)
    assert verdict.outcome == "inconclusive" and "graphs cannot be run" in verdict.summary


BRANCH = "s Switch x p; a {} s:1; out Merge s a"


@pytest.mark.parametrize(
    ("text", "old", "new", "dtype"),
    [
        ("out {} x y", "Less", "LessEqual", F32),
        ("m Mul x 3; out {} m 2997", "Less", "LessEqual", F32),
        ("m Mul x 3; k AddV2 m 7; p Equal k 1000; " + BRANCH, "Neg", "Abs", I32),
        ("m Mul x 7; k Sub m y; p Equal k 123456; " + BRANCH, "Neg", "Abs", I32),
        ("m Square x; p Equal m 169744; " + BRANCH, "Neg", "Square", I32),
        ("m Mul x 1e-9; out {} m 5", "Minimum", "Maximum", F32),
        ("out Mul x {}", "1", "1.0001", F32),
        ("out Mul x {}", "1", "1.00000001", dtypes.FLOAT64),
        ("a {} x; out Erf a", "Relu6", "Relu", F32),
    ],
)
def test_a_rare_or_small_difference_is_found(text, old, new, dtype):
    assert judge(text.format(old), text.format(new), dtype).outcome == "differs"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("out Mul x 2", "out AddV2 x x"),
        ("a RealDiv x 3; out Floor a", "a Mul x 0.33333334; out Floor a"),
        ("a Exp x; out Sub a 1", "out Expm1 x"),
        ("a Mul x y; b Mul x 7.3; out AddV2 a b", "a AddV2 y 7.3; out Mul x a"),
        ("a Relu x; out Relu a", "out Relu x"),
        ("a Neg x; b Neg a; out Erf b", "out Erf x"),
    ],
)
@pytest.mark.parametrize("shape", [(), (-1, 3)])
def test_algebra_that_only_rounds_differently_is_the_same(before, after, shape):
    verdict = judge(before, after, shape=shape)
    assert (verdict.outcome, verdict.proved) == ("same", False), verdict.summary


def test_tolerances_can_be_loosened_and_tightened():
    assert judge("out Mul x 1", "out Mul x 1.0001", rtol=1e-3).outcome == "same"
    assert judge("out Tanh x", "a Tanh x; out AddV2 a 1e-3", atol=1e-2).outcome == "same"
    assert command("verify", *pair("right_reassoc"), "--rtol", 0, "--atol", 0).status == 1
    assert command("verify", *pair("right_reassoc"), "--rtol", 0.01).status == 0


@pytest.mark.parametrize(
    ("before", "after", "words", "node"),
    [
        ("e Erf x; out Mul e 2", "e Erf x; out AddV2 e e", "could not be computed", "out"),
        ("t Tanh x; out Relu6 t", "t Tanh x; out Relu t", "no run gave it", "out"),
        ("t Tanh x; a Neg t; out Less a 5", "t Tanh x; a Abs t; out Less a 5", "no output showed it", "a"),
        ("l Log x; out Mul l 0", "out ZerosLike x", "NaN or infinity", "out"),
        (*(f"t Tanh x; p Less 2 t; {BRANCH.format(op)}" for op in ("Neg", "Abs")), "no run reached", "a"),
    ],
)
def test_thin_evidence_is_inconclusive_and_names_its_nodes(before, after, words, node):
    verdict = judge(before, after)
    assert verdict.outcome == "inconclusive" and words in verdict.summary and verdict.nodes == (node,)


@needs_tensorflow
def test_tensorflows_kernels_settle_what_opaque_values_leave_open():
    right = judge("e Erf x; out Mul e 2", "e Erf x; out AddV2 e e")
    assert right.outcome == "same" and "TensorFlow's kernels" in right.summary
    assert judge("e Erf x; out Mul e 2", "e Erf x; out Mul e e").outcome == "differs"


def test_a_change_past_a_loop_that_was_cut_is_inconclusive():
    graph = counting_loop("out Neg exit", ten=10**9)
    for op in ("Neg", "Abs"):
        changed = graph.fork()
        changed.update(graph.find("out"), op=op)
        changed.update(graph.find("less"), op="NotEqual")
        verdict = verify(graph, changed)
        assert verdict.outcome == "inconclusive" and "loop" in verdict.summary and verdict.nodes


def test_an_input_that_must_now_be_fed_is_a_difference():
    assert judge("out Neg x", "out Neg y").summary == "Differs: `y` must now be fed."


def test_variables_that_nothing_sets_are_given_numbers():
    def reading(op):
        graph = program("out Neg x")
        variable = graph.add("v", "VariableV2", attrs={"dtype": F32, "shape": Shape((2,))})
        graph.update(graph.find("out"), op=op, inputs=[variable.out()])
        return graph

    example = verify(reading("Relu"), reading("Relu6"), fetches="out").counterexample
    assert np.max(example.before.run().values["out"]) > 6


@needs_tensorflow
@pytest.mark.parametrize(
    "case",
    ["cond_gradient", "cond_nested", "while_rnn", "while_gradient", "tf2_stateless_while", "const_chain"],
)
def test_grappler_gets_no_red_cross(case):
    graph, fetches = passlens.load(case_path(case)), expected(case)["fetches"]
    optimized = optimized_by_grappler(graph, fetches)
    assert passlens.diff(load_case(case), optimized)
    verdict = verify(graph, optimized, fetches=fetches)
    assert verdict.outcome != "differs", verdict.summary


def test_a_dimension_is_drawn_past_a_constant_that_may_bound_it():
    cut, whole = program("out Identity x", shape=(-1,)), program("out Identity x", shape=(-1,))
    begin, end, step = (
        cut.add("c", "Const", attrs={"dtype": I32, "value": from_array([at], I32)}).out() for at in (0, 40, 1)
    )
    sliced = cut.add(
        "cut", "StridedSlice", [cut.tensor("x"), begin, end, step], attrs={"T": F32, "Index": I32}
    )
    cut.set_input(cut.find("out"), 0, sliced.out())
    assert "was float32[40], and is now float32[41]" in verify(cut, whole, fetches="out").summary


@pytest.mark.parametrize(("wide", "narrow"), [(dtypes.INT64, I32), (I32, F32)])
def test_a_cast_that_loses_large_integers_is_found(wide, narrow):
    before = program("a Cast x; out Cast a", wide)
    before.update(before.find("a"), attrs={"SrcT": wide, "DstT": narrow})
    before.update(before.find("out"), attrs={"SrcT": narrow, "DstT": wide})
    assert verify(before, program("out Identity x", wide), fetches="out").outcome == "differs"


@pytest.mark.parametrize(
    ("guarded", "node"),
    [
        ("p IsFinite x; out SelectV2 p x 0", "p"),
        ("t Tanh x; p Less t 2; out SelectV2 p x 0", "p"),
        ("a CheckNumerics x; out Identity a", "a"),
    ],
)
def test_a_dropped_guard_that_no_run_tipped_is_inconclusive(guarded, node):
    verdict = judge(guarded, "out Identity x")
    assert (verdict.outcome, verdict.nodes) == ("inconclusive", (node,))


def test_a_test_that_is_shared_or_constant_may_go():
    twice = "p IsFinite x; q IsFinite x; a SelectV2 p x 0; b SelectV2 q x 1; m Mul a 2; out Sub m b"
    once = "p IsFinite x; a SelectV2 p x 0; b SelectV2 p x 1; m AddV2 a a; out Sub m b"
    assert judge(twice, once).outcome == "same"
    assert judge("p Less 1 2; out SelectV2 p x 0", "out Identity x").outcome == "same"


def onnx_model(path, body):
    parser = pytest.importorskip("onnx.parser")
    text = f'<ir_version: 8, opset_import: ["" : 17]> g (float[N, 1, L] x) => (float[?, ?, ?] y) {{ {body} }}'
    path.write_bytes(parser.parse_model(text).SerializeToString())
    return passlens.load(path)


@pytest.mark.borrows
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t = Dropout(x) y = Neg(t)", "y = Neg(x)"),
        ("r = Relu(x) t = Relu(r) y = Conv(t, w)", "t = Relu(x) y = Conv(t, w)"),
    ],
    ids=["dropout", "refuses short inputs"],
)
def test_a_right_onnx_rewrite_is_the_same(tmp_path, before, after):
    weights = f"w = Constant<value = float[1, 1, 20] {{{', '.join('1' * 20)}}}>() "
    models = (onnx_model(tmp_path / f"{at}.onnx", weights + each) for at, each in enumerate((before, after)))
    verdict = verify(*models)
    assert verdict.outcome == "same", verdict.summary
