"""Wrong passes of our own: at the top, in a branch, at a loop's trip, in pairs, and in dumps."""

import runpy
import shlex
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

import passlens
from passlens import PasslensError
from passlens.bisection.drift import aligned, drift_between
from passlens.bisection.examples import Example
from passlens.bisection.pipeline import steps_of
from passlens.bisection.recordings import Runner
from passlens.bisection.shrinking import minimized, size_of
from passlens.graph import SILENT
from passlens.passes.engine.plugins import load_plugins
from passlens.passes.engine.registry import catalogue
from passlens.passes.engine.specs import parse_pipeline
from passlens.teaching.compiler import compile_program
from support.command import command
from support.needs import needs_tensorflow
from support.reference import ROOT

pytestmark = pytest.mark.borrows

PLUGIN = ROOT / "tests/faults/optimizers/planted.py"
TOP = """g (float[4] x) => (float[4] y) <float zero = {0}, float three = {3}> {
    [a] a = Sin(x) [b] b = Div(a, three) [floor] c = Max(b, zero) [d] d = Add(c, x) [soft] e = Softsign(d)
    [f] f = Cos(e) [out] y = Add(f, a) }"""
RARE_BRANCH = """g (float[4] x, int64 k) => (float[4] y) <int64 three = {3}, int64 wanted = {999}> {
    [a] a = Sin(x) [times] t = Mul(k, three) [test] p = Equal(t, wanted)
    [choice] y = If(p) <
        then_branch = yes () => (float[4] r) { [b] b = Neg(a) [soft] s = Softsign(b) [c] r = Cos(s) },
        else_branch = no () => (float[4] q) { [e] q = Exp(a) }> }"""
LATE_TRIP = """g (float[4] x) => (float[4] y) <int64 n = {9}, bool go = {1}, float most = {5.5}> {
    [start] a = Sin(x)
    [loop] y = Loop(n, go, a) <body = body (int64 i, bool on, float[4] v) => (bool again, float[4] w) {
        [keep] again = Identity(on) [count] f = Cast<to = 1>(i) [cap] m = Min(f, most)
        [wave] s = Sin(v) [sum] w = Add(s, m) }> }"""
PROGRAM = """
def f(x: float):
    i = 0
    while i < 3:
        x = x * 2.0 - 1.5
        i = i + 1
    return x
"""


@pytest.fixture(autouse=True, scope="module")
def planted():
    known = dict(catalogue())
    load_plugins([PLUGIN])
    yield
    for name in catalogue().keys() - known.keys():
        del catalogue()[name]


def model(text):
    return onnx.parser.parse_model('<ir_version: 9, opset_import: ["": 18]>' + text)


def bisect(text, passes, **options):
    return passlens.bisect(passlens.load(model(text)), passes, **options)


def told(found):
    return found.outcome, found.passes, found.nodes, found.tensor


def test_the_guilty_pass_is_told_from_one_that_only_rounds():
    found = bisect(TOP, "divide-by-reciprocal softsign-to-tanh onnxruntime")
    assert told(found) == ("differs", ("softsign-to-tanh",), ("soft",), "e")
    assert size_of(found.reproducer.graph) == 1


def test_rounding_is_no_fault_even_where_it_is_magnified():
    text = """g (float[64] x) => (float[64] y) <float three = {3}, float big = {1000}> {
        a = Add(x, big) b = Div(a, three) c = Mul(b, three) y = Sub(c, a) }"""
    graph, x = passlens.load(model(text)), {"x": np.linspace(0, 1, 64, dtype="float32")}
    rewritten = passlens.run_pipeline(graph, "divide-by-reciprocal").graph
    assert not np.allclose(*(passlens.run(each, x).values["y"] for each in (graph, rewritten)))
    assert passlens.bisect(graph, "divide-by-reciprocal").outcome == "same"


def test_a_rare_branch_is_reached_and_lifted():
    found = bisect(RARE_BRANCH, "softsign-to-tanh")
    assert told(found) == ("differs", ("softsign-to-tanh",), ("soft",), "s")
    assert found.example.feeds["k"] == 333 and not found.reproducer.graph.functions


def test_the_trip_is_named_and_its_values_are_the_feeds():
    found = bisect(LATE_TRIP, "min-to-left")
    assert told(found) == ("differs", ("min-to-left",), ("cap",), "m")
    assert "in trip 6 of `loop`" in dict(found.evidence)["First difference"]
    assert found.reproducer.feeds == {"f": 6}


def test_a_loop_that_some_inputs_make_endless():
    text = """g (float x) => (float y) <bool go = {1}, float two = {2}, float most = {50}> {
        [loop] y = Loop("", go, x) <body = body (int64 i, bool on, float v) => (bool again, float w) {
            [twice] d = Mul(v, two) [cap] w = Min(d, most) [test] again = Less(w, most) }> }"""
    assert told(bisect(text, "min-to-left")) == ("differs", ("min-to-left",), ("cap",), "w")


def test_two_passes_that_must_meet_are_both_named():
    found = bisect(TOP, "max-to-relu divide-by-reciprocal onnxruntime relu-to-abs")
    assert told(found)[:3] == ("differs", ("max-to-relu", "relu-to-abs"), ("floor",))
    assert size_of(found.reproducer.graph) == 1
    assert bisect(TOP, "relu-to-abs max-to-relu").outcome == "same"


@pytest.mark.parametrize(
    ("text", "name", "node"),
    [(LATE_TRIP, "lose-an-input", "cap"), (RARE_BRANCH, "raise-at-softsign", "soft")],
)
def test_an_invalid_result_and_an_exception_are_shrunk_too(text, name, node):
    found = bisect(text, name)
    assert told(found) == ("fails", (name,), (node,), None) and size_of(found.reproducer.graph) == 1


def test_what_a_pass_is_meant_to_change_is_no_fault():
    assert bisect(RARE_BRANCH, "pin{tensor=k value=5} softsign-to-tanh").outcome == "same"
    assert bisect(RARE_BRANCH, "softsign-to-tanh", feeds={"k": 333}).outcome == "differs"


@pytest.mark.parametrize("passes", ["swap-sub", "functionalize swap-sub"])
def test_a_tensorflow_loop(passes, tmp_path):
    graph = compile_program(PROGRAM).graph
    found = passlens.bisect(graph, passes)
    (sub,) = (node.name for node in graph.nodes() if node.op == "Sub")
    assert told(found) == ("differs", ("swap-sub",), (sub,), f"{sub}:0")
    assert size_of(found.reproducer.graph) == 1
    with pytest.raises(AssertionError, match="Differs"):
        runpy.run_path(str(found.save(tmp_path / "small.pbtxt")[2]))


@needs_tensorflow
def test_the_script_for_grappler_needs_only_tensorflow(tmp_path):
    """No fault of Grappler's is at hand, so it is blamed for another's, and the script clears it."""
    found = passlens.bisect(compile_program(PROGRAM).graph, "swap-sub")
    (step,) = steps_of((), parse_pipeline("grappler{skip=remapper}"))
    script = replace(found, parts=tuple(step.parts[-1:])).save(tmp_path / "small.pbtxt")[2]
    assert "passlens" not in script.read_text()
    assert runpy.run_path(str(script))["got"] == [found.reproducer.fault.expected]


def test_dumps(tmp_path):
    result = passlens.run_pipeline(
        passlens.load(model(TOP)), "max-to-relu softsign-to-tanh divide-by-reciprocal"
    )
    (folder := tmp_path / "dumps").mkdir()
    for number, graph in enumerate([result.source, *(stage.after for stage in result.stages)]):
        passlens.save(graph, folder / f"{number}_step.onnx")
    done = command("bisect", folder, "-o", tmp_path / "small.onnx", "--json")
    assert (done.json["outcome"], done.json["nodes"], done.json["tensor"]) == ("differs", ["soft"], "e")
    assert done.json["passes"][0].startswith("2")
    assert [node.op_type for node in onnx.load(tmp_path / "small.onnx").graph.node] == ["Softsign"]
    assert "untested" in (tmp_path / "small.md").read_text()


def test_a_command_can_be_the_judge(tmp_path):
    onnx.save(model(TOP), path := tmp_path / "model.onnx")

    def judged(code):
        test = shlex.join([sys.executable, "-S", "-c", f"import sys; sys.exit({code})"])
        return command(
            "bisect", path, "-p", "divide-by-reciprocal max-to-relu", "--test", test, "--json"
        ).json

    has_relu = "b'Relu' in open(sys.argv[1], 'rb').read()"
    found = judged(has_relu)
    assert (found["outcome"], found["passes"], found["nodes"]) == ("differs", ["max-to-relu"], ["floor"])
    assert [judged(code)["outcome"] for code in (0, 1, f"125 * ({has_relu})")] == [
        "same",
        *["inconclusive"] * 2,
    ]
    assert "could not be run" in command("bisect", path, "-p", "max-to-relu", "--test", "./no-such-test").err


def test_text_from_the_graph_stays_text(tmp_path):
    proto, name = model(TOP), "```\n'''\"\"\"; raise SystemExit # {0} <b>"
    proto.graph.node[4].name = proto.graph.node[4].output[0] = proto.graph.node[5].input[0] = name
    *_, script, page = passlens.bisect(passlens.load(proto), "softsign-to-tanh").save(tmp_path / "it's.onnx")
    with pytest.raises(AssertionError, match="Differs"):
        runpy.run_path(str(script))
    assert "````text" in page.read_text()


def test_unusable_arguments_are_refused_and_no_input_is_overwritten(tmp_path):
    onnx.save(model(TOP), path := tmp_path / "model.onnx")
    (plugin := tmp_path / "small.py").write_text("")
    for words, message in [
        ([], "nothing to bisect"),
        (["-p", "functionalize"], "does not apply"),
        (["-p", "max-to-relu", "-o", path], "is the input"),
        (["-p", "max-to-relu", "--plugin", plugin, "-o", tmp_path / "small.onnx"], "is the input"),
        (["-p", "max-to-relu", "-o", tmp_path / "small.md"], "cannot name a reproducer"),
    ]:
        done = command("bisect", path, *words)
        assert done.status == 2 and message in done.err
    with pytest.raises(PasslensError, match="no reproducer"):
        bisect(TOP, "max-to-relu").save(tmp_path / "none.onnx")


def test_a_report_replaces_an_earlier_one_but_no_script_of_the_users(tmp_path):
    onnx.save(model(RARE_BRANCH), source := tmp_path / "m.onnx")
    (script := tmp_path / "train.py").write_text("mine")
    arguments = "bisect", source, "-p", "softsign-to-tanh", "-o", tmp_path / "train.onnx"
    assert (command(*arguments).status, script.read_text()) == (2, "mine")
    assert [command(*arguments, *more).status for more in (["--force"], [])] == [1, 1]


@pytest.mark.parametrize("name", ["m.onnx", "train.onnx"])
def test_saving_from_python_replaces_neither_the_model_nor_a_script(tmp_path, name):
    onnx.save(model(RARE_BRANCH), source := tmp_path / "m.onnx")
    (tmp_path / "train.py").write_text("mine")
    found = passlens.bisect(source, "softsign-to-tanh")
    with pytest.raises(PasslensError, match="would replace"):
        found.save(tmp_path / name)
    assert len(found.save(tmp_path / name, force=True)) == 4


def test_drift_in_half_precision_starts_at_an_overflow():
    text = "g (T[2] x) => (T[2] y) { [a] a = Sin(x) [b] b = Mul(x, x) [c] c = Mul(b, b) [d] y = Add(a, c) }"
    wide, narrow = (passlens.load(model(text.replace("T[", f"{kind}["))) for kind in ("float", "float16"))

    def drift(x):
        example = Example({"x": np.array([x, 0.1], "float32")})
        return drift_between(wide, aligned(wide, narrow), example, Runner(SILENT), allows_narrowing=True)

    assert drift(1.1).start is None and 1e-5 < drift(1.1).before[wide.find("d").id] < 1e-2
    assert wide[drift(20.1).start.value.node].name == "c"


@pytest.mark.parametrize("needed", [set(), {0}, {3, 17}, set(range(20))])
def test_delta_debugging_keeps_just_what_is_needed(needed):
    assert set(minimized(range(20), needed.issubset)) == needed
