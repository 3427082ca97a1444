import pytest

import passlens
from passlens.passes.control import control_structures
from passlens.passes.dumps.become import dump_stage
from passlens.passes.engine.stage import run_stage
from passlens.teaching.samples import load_sample
from passlens.views.change_groups import change_groups
from support.gallery import TENSORFLOW_SAMPLES
from support.needs import load_public
from support.sketch import names, sketch


def stages(graph, passes):
    return passlens.run_pipeline(graph, passes).stages


def titles(stage):
    return [group.title for group in change_groups(stage)]


def becoming(old, new):
    """As a stranger's optimizer is seen: only by its result."""
    return run_stage(old, dump_stage("optimizer", lambda: new))


@pytest.mark.parametrize("passes", ["repair transfer-control-edges partition", "repair functionalize lower"])
def test_every_touched_node_is_in_one_group_and_the_largest_comes_first(passes):
    changing = [
        stage for name in TENSORFLOW_SAMPLES for stage in stages(load_sample(name), passes) if stage.changes
    ]
    assert len(changing) > 10
    for stage in changing:
        groups, changes = change_groups(stage), stage.changes
        touched = sorted([*changes.added, *changes.removed, *changes.changed])
        assert sorted(node for group in groups for node in group.nodes) == touched
        sizes = [len(group.nodes) for group in groups]
        assert sizes == sorted(sizes, reverse=True)
        for group in (group for group in groups if group.parts):
            assert sorted(node for part in group.parts for node in part.nodes) == sorted(group.nodes)


def test_a_converted_loop_is_one_event_in_both_directions():
    converted, lowered = stages(load_sample("counting_loop"), "functionalize-while lower")
    assert titles(converted) == ["Loop `while` became a While"]
    [group] = change_groups(converted)
    assert converted.after[group.nodes[0]].op.endswith("While")
    assert [title.rpartition("` ")[2] for title in titles(lowered)] == ["became Switches and Merges"]


def test_a_fusion_is_told_by_its_ops_and_opens_to_each_place():
    old = sketch("x Placeholder", "a Exp x", "b Neg a", "m Abs b", "c Exp m", "d Neg c", "y Identity d")
    new = sketch("x Placeholder", "b Sigmoid x", "m Abs b", "d Sigmoid m", "y Identity d")
    stage = becoming(old, new)
    [group] = change_groups(stage)
    assert group.title == "2 `Exp` and 2 `Neg` nodes became 2 `Sigmoid` nodes"
    assert [names(old, part.nodes) for part in group.parts] == [["a", "b"], ["c", "d"]]


def test_a_reader_follows_what_was_removed_and_other_edits_stand_apart():
    old = sketch("x Placeholder", "i Identity x", "y Neg i", "k Const ^x", "z Exp y")
    new = sketch("x Placeholder", "y Neg x", "k Const", "z Exp y @/cpu:1")
    assert sorted(titles(becoming(old, new))) == [
        "1 `Exp` node was placed on `CPU:1`",
        "1 `Identity` node was removed",
        "1 constant lost a control input",
    ]


def test_thousands_of_changes_fit_on_one_screen():
    [stage] = stages(load_public("rexgym_ppo_walk.meta.gz"), "functionalize-while")
    assert titles(stage)[0] == "13 loops became While nodes"
    assert len(titles(stage)) <= 8


def test_a_node_that_lost_an_output_is_said_to():
    (pruned,) = stages(load_sample("onnx_loop"), "prune")
    titles = [group.title for group in change_groups(pruned)]
    assert titles[:2] == ["1 `Identity` and 1 `result` nodes were removed", "1 `Loop` node lost outputs"]


def test_conditionals_that_share_an_if_are_counted_as_the_model_tab_counts_them():
    stage = stages(load_public("tfnet_vd_cnn.meta.gz"), "functionalize")[-1]
    old, new = (len(control_structures(graph)) for graph in (stage.before, stage.after))
    assert old > new and titles(stage)[0] == f"{old} conditionals became {new} If nodes"
