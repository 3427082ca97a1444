"""Situations from public bug reports. Each `case.json` has the command, and the real runtime's values."""

import json
import shlex

import numpy as np
import pytest

import passlens
from passlens.passes.check import problems_of
from support.command import command
from support.needs import needs_tensorflow
from support.real_tensorflow import AS_DEPLOYED, imported, run_in_tensorflow
from support.reference import ROOT

FAULTS = ROOT / "tests" / "faults"
REPORTS = FAULTS / "reports"


def case(name):
    return json.loads((REPORTS / name / "case.json").read_text("utf-8"))


@pytest.fixture
def reported(tmp_path, monkeypatch):
    """Runs a case's own command, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        words = shlex.split(case(name)["command"])[1:]
        return command(*(REPORTS / name / word if word in files_of(name) else word for word in words))

    return run


def files_of(name):
    return {file.name for file in (REPORTS / name).iterdir()}


def advised_command(out):
    return next(shlex.split(line)[1:] for line in out.splitlines() if line.startswith("    passlens apply"))


def assert_gives(file, feeds, values):
    graph = passlens.load(file)
    inputs = {f"{node.name}:0" for node in graph.nodes() if node.op == "Placeholder"}
    got = run_in_tensorflow(graph, {name: feeds[name] for name in inputs}, list(values), **AS_DEPLOYED)
    for tensor, value in values.items():
        np.testing.assert_allclose(got["values"][tensor], value)


SAID = {
    "dead_output_no_fetch": ("warning [dead-fetch]: `y`", "`cond/Merge`"),
    "flag_not_named": ("warning [needs-pinning]", "pin{tensor=drop/keras_learning_phase:0 value=false}"),
    "frozen_resource_update": ("error [frozen-resource]: `cond/AssignSubVariableOp`", "prune{outputs=y}"),
    "merge_unguarded_hidden": ("warning [merge-of-live-inputs]: `cond/Merge`", "-p repair -p functionalize"),
    "onnx_analyze_says_none": ("", "0 loops, 1 conditional", "if c"),
    "onnx_branch_ranks_differ": ("warning [branch-ranks-differ]", "rank 1", "rank 2", "`shape`"),
    "onnx_branch_returns_outer": ("error [returns-outer-value]", "else_branch", "`r`", "-p repair"),
    "onnx_branch_types_differ": ("error [branch-types-differ]", "bool in then_branch and uint8 in else"),
    "onnx_outer_name_gone": ("error [undefined-value]: `scale`", "pick/then_branch"),
    "onnx_unsorted_capture": ("error [used-before-made]: `pick`", "‘late’", "-p repair"),
    "predicate_written_in_branch": ("warning [predicate-overwritten]: `first`", "`cond/Assign_1`"),
    "tf2onnx_message": ("error [target-needs-functional]", "-p functionalize"),
    "tfjs_dynamic_op": ("warning [target-needs-async]", "lstm/while", "unrolled"),
    "tfjs_fused_op_unknown": ("No problems found.",),
    "tflite_old_message": ("error [training-flag]: `phase`", "value=false}' -p 'prune{outputs=y}'"),
    "unguarded_resource_update": ("warning [unguarded-effect]: `AssignAddVariableOp`",),
    "xla_loop_folded": ("", "while.22 (while) became this constant, int32[] 0"),
}
MENDED = [
    *("dangling_pivot", "frozen_unguarded_update", "merge_on_equal_predicates", "merge_unguarded_tensor"),
    *("stale_warning_after_fix", "tf2onnx_wrong_values"),
]


def test_every_report_is_tested():
    assert sorted([*SAID, *MENDED]) == sorted(folder.name for folder in REPORTS.iterdir())


@pytest.mark.parametrize("name", SAID)
def test_the_answer_speaks_about_the_reported_graph(name, reported):
    out, (start, *parts) = reported(name).out, SAID[name]
    assert out.startswith(start), out
    assert [part for part in parts if part not in out] == [], out
    assert [text for text in ("is_training", "Add a Cast", "usually means") if text in out] == []


@pytest.mark.parametrize("name", MENDED)
def test_the_reported_command_writes_a_sound_graph_with_no_warning(name, reported):
    done = reported(name)
    assert (done.status, "warning" in done.err) == (0, False), done
    assert problems_of(passlens.load("out.pb")) == []


@needs_tensorflow
@pytest.mark.parametrize("name", MENDED)
def test_and_tensorflow_gives_its_values(name, reported):
    reported(name)
    if "values" in case(name):
        assert_gives("out.pb", case(name)["feeds"], case(name)["values"])
    else:  # The input that bypassed its Switch is the result only where the branch is not taken.
        assert_gives("out.pb", {"x:0": [1, -1]}, {"y:0": [1, -1]})
        assert_gives("out.pb", {"x:0": [-1, 1]}, {"y:0": [-2, 2]})


@needs_tensorflow
@pytest.mark.parametrize(
    "name", ["flag_not_named", "frozen_resource_update", "merge_unguarded_hidden", "tf2onnx_message"]
)
def test_the_advised_command_gives_a_graph_that_tensorflow_runs_rightly(name, reported):
    words = advised_command(reported(name).out)
    assert command(*words).status == 0
    assert_gives(words[-1], case(name)["feeds"], case(name)["values"])


@needs_tensorflow
def test_a_model_frozen_with_resource_variables_is_told_its_own_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = command("check", FAULTS / "app" / "bn_res.pb").out
    assert (out.count("[frozen-resource]"), "Cast" in out) == (3, False)
    assert "pin{tensor=phase_train:0 value=false}" in (words := advised_command(out))
    assert command(*words).status == 0
    assert imported(passlens.load(words[-1])).get_operations()


@pytest.mark.parametrize(
    ("file", "codes"),
    [
        ("bad_name.pb", ["illegal-name"]),
        ("removed_op.pb", ["removed-op"]),
        ("min_consumer.pb", ["unsupported-version"]),
        ("tfjs_s_array.json", []),
        ("fn_named_as_op.onnx", []),
    ],
)
def test_a_file_is_refused_just_if_its_framework_refuses_it(file, codes):
    done = command("check", FAULTS / "files" / file, "--json")
    found = [problem["code"] for problem in done.json["problems"] if problem["severity"] != "note"]
    assert (found, done.status) == (codes, len(codes))


def test_tensorflow_js_may_spell_a_string_as_its_bytes():
    assert passlens.load(FAULTS / "files" / "tfjs_s_array.json").find("y").attrs["data_format"] == "NHWC"
