"""Compare lists what `passlens diff` lists."""

import pytest

import passlens
from passlens.formats.writing import to_bytes
from passlens.graph.naming import qualified_name
from passlens.views.change_groups import change_groups
from support.command import command
from support.dumps import APP_FAULTS, compared
from support.reference import ROOT, case_path

ONNX = APP_FAULTS.parent / "onnx-diff"
XLA = sorted((ROOT / "sample_graphs" / "xla_rnn").iterdir())
PAIRS = [
    (APP_FAULTS / "old" / "model.pbtxt", APP_FAULTS / "new" / "model.pbtxt"),
    (APP_FAULTS / "if_a.pbtxt", APP_FAULTS / "if_b.pbtxt"),
    *((ONNX / f"{name}_a.onnx", ONNX / f"{name}_b.onnx") for name in ("dimparam", "opset", "splitouts")),
    (XLA[0], XLA[-1]),
    (XLA[1], XLA[2]),
    (case_path("tf2_stateful"), case_path("while_with_cond")),
]


def leaves(groups):
    return [leaf for group in groups for leaf in (leaves(group.parts) if group.parts else [group])]


def assert_same_lists(old, new):
    stage, printed = (
        compared(passlens.load(old), passlens.load(new)),
        command("diff", old, new, "--json").json,
    )
    changes, groups = stage.changes, leaves(change_groups(stage))
    listed = [node for group in groups for node in group.nodes]
    assert sorted(listed) == sorted([*changes.added, *changes.removed, *changes.changed])
    assert sorted(map(qualified_name, changes.added.values())) == printed["added"]
    assert len(changes.removed) == len(printed["removed"])
    changed = sorted(qualified_name(node) for _, node in changes.changed.values())
    others = [f"@{name}" for name in changes.function_details] + ["@"] * bool(changes.model_details)
    assert changed + others == printed["changed"]
    assert sum(not group.nodes for group in groups) == len(others)


@pytest.mark.parametrize(
    ("old", "new"), [*PAIRS, *(pair[::-1] for pair in PAIRS)], ids=lambda path: path.name[-24:]
)
def test_pairs_of_files(old, new):
    assert_same_lists(old, new)


@pytest.mark.parametrize(
    ("case", "passes"), [("while_with_cond", "functionalize"), ("tf2_stateful", "lower")]
)
def test_a_graph_and_its_rewritten_file(tmp_path, case, passes):
    result = passlens.run_pipeline(passlens.load(case_path(case)), passes)
    (tmp_path / "new.pb").write_bytes(to_bytes(result.graph, ".pb"))
    assert_same_lists(case_path(case), tmp_path / "new.pb")


def titles(old, new):
    return [group.title for group in change_groups(compared(passlens.load(old), passlens.load(new)))]


def test_attributes_that_state_their_default_are_not_listed():
    assert "1 `MatMul` node differs in device" in titles(*PAIRS[0])
    assert "transpose" not in " ".join(titles(*PAIRS[0]))


def test_a_functions_attribute_is_named():
    assert titles(*PAIRS[1]) == ["Function `cond_true` differs in `_noinline`"]
