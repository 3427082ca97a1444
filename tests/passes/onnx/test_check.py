"""Each fault of an ONNX model is found with its cause, and repaired where one fix is clear."""

import json

import onnx
import onnxruntime
import pytest

import passlens
from passlens.formats.writing import to_bytes
from passlens.isolation.extras import Extra
from passlens.passes.check.matching import codes_for
from passlens.passes.check.targets import check
from support.reference import ROOT

REPORTS = ROOT / "tests/faults/reports"
HEAD = '<ir_version: 9, opset_import: ["": 18]> g (bool c, int64 n, float[2] x) => (float[2] y) '
ELSE = "else_branch = e () => (float[2] b) { b = Identity(x) }"
LOOP = """{ [loop] y = Loop(n, c, x) <body = l (int64 i, bool go, float[2] v) => (bool more, double[2] w)
    { more = Identity(go) w = Cast<to = 11>(v) }> }"""
WRITTEN = {
    "shadowed-value": f"""{{ t = Neg(x) y = If(c) <
        then_branch = t () => (float[2] t) {{ [inner] t = Abs(x) }}, {ELSE}> }}""",
    "duplicate-value": "{ y = Neg(x) [again] y = Abs(x) }",
    "repeated-node-name": "{ [twin] t = Neg(x) [twin] y = Abs(t) }",
    "branch-counts-differ": f"""{{ [pick] y = If(c) <
        then_branch = t () => (float[2] a, float[2] z) {{ a = Abs(x) z = Neg(x) }}, {ELSE}> }}""",
    "loop-type-changes": LOOP,
    "stale-type": "<float16[2] h> { [cast] h = Cast<to = 1>(x) y = Cast<to = 1>(h) }",
    "onnx-checker": f"{{ y = If(c) <then_branch = t () => (float[2] a) {{ [sum] a = Add(x, n) }}, {ELSE}> }}",
}
CULPRITS = dict(zip(WRITTEN, ["inner", "again", "twin_1", "pick", "loop", "cast", "sum"], strict=True))
REPORTED = {
    "onnx_outer_name_gone": ("undefined-value", "`scale` in ‘pick/then_branch’ reads `gain`"),
    "onnx_unsorted_capture": (
        "used-before-made",
        "`pick` reads ‘late’ in ‘pick/then_branch’, but `appended`",
    ),
    "onnx_branch_returns_outer": ("returns-outer-value", "‘pick/else_branch’ returns the outer value `r`"),
    "onnx_branch_types_differ": (
        "branch-types-differ",
        "`pick` is bool in then_branch and uint8 in else_branch",
    ),
}


def reported(name):
    return passlens.load(REPORTS / name / "model.onnx")


def written(code):
    return passlens.load(onnx.parser.parse_model(HEAD + WRITTEN[code]))


def complaints(graph):
    """What the checker and ONNX Runtime say of the saved model."""
    data, said = to_bytes(graph, ".onnx"), []
    for judge in (
        lambda: onnx.checker.check_model(data, full_check=True),
        lambda: onnxruntime.InferenceSession(data),
    ):
        try:
            judge()
        except Exception as error:
            said.append(str(error))
    return said


@pytest.mark.parametrize("name", REPORTED)
def test_a_reported_fault_is_named_with_its_node_and_branch(name):
    code, words = REPORTED[name]
    [problem] = check(reported(name))
    assert (problem.severity, problem.code) == ("error", code) and words in problem.message
    case = json.loads((REPORTS / name / "case.json").read_text())
    assert all(
        code in codes_for(case[tool]) for tool in ("onnx_checker", "onnxruntime") if case[tool] != "ok"
    )


@pytest.mark.parametrize("code", WRITTEN)
def test_what_the_tools_reject_is_found_on_its_node_and_by_their_words(code):
    graph = written(code)
    [problem] = check(graph)
    assert (problem.code, graph[problem.nodes[0]].name) == (code, CULPRITS[code])
    assert any(code in codes_for(message) for message in complaints(graph)), complaints(graph)


def test_a_repeated_attribute_is_not_hidden_from_the_checker():
    model = onnx.parser.parse_model(HEAD + "{ [leaky] y = LeakyRelu<alpha = 0.5, alpha = 0.25>(x) }")
    [problem] = check(passlens.load(model))
    assert problem.code == "onnx-checker" and "'alpha' appeared multiple times" in problem.message


def test_branches_of_two_ranks_are_a_warning_with_the_test_that_decides():
    graph = reported("onnx_branch_ranks_differ")
    warning, note = check(graph)
    assert "of rank 1 in then_branch and of rank 2 in else_branch" in warning.message
    assert note.code == "fixed-by-shapes" and "always true, by `shape`" in note.message
    assert check(graph, target="tensorrt")[0].code == "target-needs-fixed-shapes"
    assert check(passlens.run_pipeline(graph, "prune").graph, target="tensorrt") == []


def test_a_sound_model_has_no_problems_and_is_not_repaired():
    graph = reported("onnx_analyze_says_none")
    assert check(graph) == [] and not passlens.run_pipeline(graph, "repair").stages[0].changes


def test_without_onnx_the_ops_are_said_to_be_unchecked(monkeypatch):
    monkeypatch.setattr(Extra, "is_installed", False)
    assert [problem.code for problem in check(written("onnx-checker"))] == ["not-checked"]


@pytest.mark.parametrize(
    "name", ["onnx_unsorted_capture", "onnx_branch_returns_outer", "shadowed-value", "repeated-node-name"]
)
def test_a_repaired_model_satisfies_both_tools(name):
    graph = reported(name) if name in REPORTED else written(name)
    result = passlens.run_pipeline(graph, "repair")
    assert complaints(graph) and result.stages[0].changes
    assert (result.problems, complaints(result.graph), check(result.graph)) == ([], [], [])


@pytest.mark.parametrize("code", ["duplicate-value", "stale-type"])
def test_a_fault_with_two_fixes_is_left(code):
    result = passlens.run_pipeline(written(code), "repair")
    assert not result.stages[0].changes and [problem.code for problem in result.problems] == [code]
