from collections import Counter

import pytest

from passlens import load
from passlens.graph.journal import NODES
from passlens.passes.engine.pipeline import run_pipeline
from passlens.passes.engine.presets import PRESETS
from passlens.passes.engine.stage import run_stage
from passlens.views.drawing.picture import ViewOptions, draw_graph, draw_recording, draw_stage
from support.gallery import TENSORFLOW_PRESETS
from support.needs import load_public
from support.pictures import (
    assert_is_tidy,
    box_named,
    boxes,
    groups_around,
    ids_in,
    legend,
    named_links,
    titles,
)
from support.reference import ROOT, expected, load_case
from support.sketch import names

ALL = ViewOptions(unfold_all=True)


def sides(case, passes):
    stage = run_pipeline(load_case(case), passes).stages[-1]
    return stage, draw_stage(stage, "before"), draw_stage(stage, "after")


def places(picture):
    return {box["name"]: (box["x"], box["y"]) for box in boxes(picture)}


def test_an_analysis_colours_only_its_after_side_in_the_same_layout():
    stage, before, after = sides("while_simple", "loops")
    assert places(before) == places(after)
    assert not any("highlight" in box for box in boxes(before))
    component = expected("while_simple")["scc"]["components"][0]
    assert names(stage.after, legend(after)["i"]) == sorted(component)
    assert sorted(box["name"] for box in boxes(after) if box.get("tag") == "1") == sorted(component)


def test_loops_that_share_a_component_are_told_apart_by_letters():
    stage, _, after = sides("while_swap", "loops")
    entries = [entry for entry in after.to_json()["legend"] if entry.get("tag", "")[-1:].isalpha()]
    shared = [
        loop
        for loop in stage.facts.loops
        if [x.component for x in stage.facts.loops].count(loop.component) > 1
    ]
    assert shared and sorted(ids_in(entry["nodes"]) for entry in entries) == sorted(
        loop.nodes or [loop.back_edge] for loop in shared
    )


def test_frames_and_conditions_have_legends():
    _, _, frames = sides("while_nested", "frames")
    assert box_named(frames, "outer/inner/Less")["tag"] == "2" and "outer/inner: while i < m" in legend(
        frames
    )
    stage, _, states = sides("cond_redundant_switch", "cond-states")
    recorded = expected("cond_redundant_switch")["cond_states"]["states"]
    dead = [
        name for name, state in recorded.items() if state == "dead" and stage.after.find(name).op != "Merge"
    ]
    assert dead and names(stage.after, legend(states)["dead: never runs"]) == sorted(dead)
    assert {"p", "not p"} <= legend(states).keys()


def test_devices_are_lanes_with_each_send_joined_to_its_recv():
    stage, before, after = sides("devices_loop_two", "partition")
    assert titles(after, "lane") == ["CPU:0", "CPU:1"]
    for transfer in stage.facts.transfers:
        send, recv = stage.after[transfer.send].name, stage.after[transfer.recv].name
        assert named_links(after)[send, recv]["style"] == "transfer"
        lane, box = box_named(after, transfer.receiver.short), box_named(after, recv)
        assert lane["x"] < box["x"] < lane["x"] + lane["w"] and box["mark"] == "added"
    assert len(legend(after)["control loop"]) == 10
    assert places(before).items() < places(after).items()
    assert before.drawn == stage.before.by_id.keys()
    assert draw_graph(stage.after).to_json()["grouping"] == "device"


def test_a_large_group_is_sliced_across_the_lanes():
    _, _, after = sides("random_three_devices", "partition")
    rows = Counter((box["name"], box["y"]) for box in boxes(after, "folded"))
    assert max(rows.values()) == 3
    assert_is_tidy(after)


def test_moved_control_edges_are_marked_on_both_sides():
    stage, before, after = sides("const_after_op", "transfer-control-edges")
    old, new = (
        {(stage.before[edge.src].name, stage.before[edge.dst].name) for edge in edges}
        for edges in (stage.changes.removed_edges, stage.changes.added_edges)
    )
    assert old and new and places(before) == places(after)
    assert {pair for pair, link in named_links(before).items() if link.get("mark")} == old
    assert {pair for pair, link in named_links(after).items() if link.get("mark") == "added"} == new
    assert {pair for pair, link in named_links(after).items() if link.get("ghost")} == old


def test_function_bodies_open_in_place_and_changes_show_on_both_sides():
    _, before, after = sides("cond_simple", "functionalize")
    assert box_named(before, "cond/mul/Switch")["mark"] == "removed"
    assert groups_around(after, "cond/mul") == ["If p", "else"]
    assert box_named(after, "else")["y"] == box_named(after, "then")["y"]
    assert box_named(before, "cond/mul")["mark"] == box_named(after, "cond/mul")["mark"] == "changed"


def test_a_folded_group_counts_the_changes_inside_it():
    stage, before, _ = sides("cond_simple", "functionalize")
    folded = draw_stage(stage, "before", ViewOptions(closed=frozenset({box_named(before, "if p")["key"]})))
    assert f"−{len(stage.changes.removed)}" in [chip[0] for chip in box_named(folded, "if p")["chips"]]


def test_a_problem_marks_its_nodes_and_its_edge():
    stage, _, after = sides("bad_missing_enter", "frames")
    problem = stage.problems[0]
    culprit = box_named(after, stage.after[problem.nodes[0]].name)
    assert culprit["mark"] == "error" and problem.message in culprit["hint"]
    assert any(link.get("mark") == "error" for link in after.to_json()["links"])


@pytest.mark.parametrize(
    "case", ["while_with_cond", "cond_nested", "devices_loop_two", "tf2_stateless_while"]
)
@pytest.mark.parametrize("passes", [*(preset.passes for preset in TENSORFLOW_PRESETS.values()), "lower"])
def test_a_recording_has_every_node_and_edge_of_every_moment(case, passes):
    for plain in run_pipeline(load_case(case), passes).stages:
        stage = run_stage(plain.before, plain.spec, record=True)
        picture = draw_recording(stage, ALL)
        versions = [edit.new for edit in stage.journal.edits if edit.store == NODES and edit.new]
        versions += stage.before.nodes()
        assert {node.id for node in versions} <= picture.drawn
        drawn = {edge for link in picture.to_json()["links"] for edge in link["edges"]}
        assert {edge for node in versions for edge in node.in_edges()} <= drawn
        assert_is_tidy(picture)


@pytest.mark.parametrize("name", ["mtcnn_frozen.pb.gz", "impala_agent.pbtxt.gz"])
@pytest.mark.parametrize("preset", TENSORFLOW_PRESETS)
def test_real_models_stay_tidy_through_the_presets(name, preset):
    for stage in run_pipeline(load_public(name), PRESETS[preset].passes).stages:
        for side in ("before", "after"):
            picture = draw_stage(stage, side)
            assert len(boxes(picture)) < 60
            assert_is_tidy(picture)


def test_a_stage_opens_what_it_is_about():
    loops, _, conds = run_pipeline(load_public("mtcnn_frozen.pb.gz"), "loops frames cond-states").stages
    picture = draw_stage(loops, "after")
    assert [box["name"] for box in boxes(picture, "open")] == ["pnet", "pnet/while"]
    assert {"rnet", "onet"} <= set(titles(picture, "folded"))
    assert "if shape(rnet)[0] > 0" in titles(draw_stage(conds, "after"), "open")


def test_loops_opens_a_loop_and_not_the_conditional_around_most_of_them():
    stage = run_pipeline(load_public("rexgym_ppo_walk.meta.gz"), "loops").stages[0]
    assert [box["tone"] for box in boxes(draw_stage(stage, "after"), "open")].count("loop") == 1


def test_a_constant_that_is_anchored_moves_into_its_loop():
    stage = run_pipeline(load(ROOT / "sample_graphs" / "lost_anchor.pbtxt"), "repair").stages[0]
    (constant,) = (old.name for old, _ in stage.changes.changed.values())
    assert groups_around(draw_stage(stage, "before"), constant) == []
    assert groups_around(draw_stage(stage, "after"), constant) == ["while i < n"]
