"""A picture reads like the program: its inputs and outputs, its weights, its types, and what a pass did."""

import numpy as np
import pytest

from passlens import load
from passlens.graph.changes import Changes
from passlens.graph.dtypes import FLOAT32, INT32
from passlens.graph.replay import Replay
from passlens.graph.tensors import from_array
from passlens.graph.values import Shape
from passlens.passes.control import control_structures
from passlens.passes.dumps.become import dump_stage
from passlens.passes.engine.pipeline import run_pipeline
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.teaching.samples import load_sample
from passlens.views.debugger.moments import moment
from passlens.views.debugger.timeline import Timeline
from passlens.views.drawing.edge_types import retyped_values
from passlens.views.drawing.picture import ViewOptions, draw_graph, draw_recording, draw_stage
from passlens.views.export.moments import at_moment
from passlens.views.export.svg import to_svg
from passlens.views.typeface import text_width
from support.needs import load_public
from support.pictures import assert_is_tidy, assert_shows_everything, box_named, boxes, ids_in, titles
from support.reference import ROOT, load_case
from support.sketch import sketch


def sample(name):
    return load(ROOT / "sample_graphs" / f"{name}.pbtxt")


def words(box):
    return [text for text, *_ in box["texts"]]


def place(box):
    return box["x"], box["y"], box["w"], box["h"]


def both_sides(stage, **options):
    return [draw_stage(stage, side, ViewOptions(**options)) for side in ("before", "after")]


def test_inputs_and_outputs_stay_outside_every_group_with_their_types():
    picture = draw_graph(load_public("mtcnn_frozen.pb.gz"))
    ends = {words(box)[0]: box for box in boxes(picture) if box["tone"] == "endpoint"}
    assert ends.keys() == {"input", "min_size", "thresholds", "factor", "prob", "landmarks", "box"}
    assert words(ends["input"])[1] == "in float32[?,?,3]" and words(ends["box"])[1].startswith("out? float32")
    assert not any("parent" in box for box in ends.values())
    assert {"before the loop", "after the loop"} <= set(titles(picture))


def test_a_weight_folds_into_its_user_and_can_be_revealed():
    weight = {"value": from_array(np.ones((3, 4)), FLOAT32)}
    graph = sketch("x Placeholder", "w Const", "dense MatMul x w", w=weight)
    picture = draw_graph(graph)
    assert [words(box) for box in boxes(picture, "folded")] == [["dense", "MatMul f32[3,4]"]]
    assert box_named(picture, "dense")["lead"] == graph.find("dense").id
    assert_shows_everything(picture, graph)
    assert graph.find("w").id in draw_graph(graph, ViewOptions(reveal=(graph.find("w").id,))).drawn


def typed_chain(dtype):
    x = {"dtype": FLOAT32, "shape": Shape((2, 3))}
    return sketch("x Placeholder", "a Cast x", "b Identity a", "y Neg b", x=x, a={"DstT": dtype})


def test_a_line_has_its_type_beside_it_and_on_hover():
    links = draw_graph(typed_chain(INT32)).to_json()["links"]
    assert [link["hint"] for link in links] == [["x float32[2,3]"], ["a int32"], ["b int32"]]
    assert [link.get("label", [""])[0] for link in links] == ["", "int32", "int32"]


@pytest.mark.parametrize("name", ["tour", "nested_loops", "branch_in_loop"])
def test_no_type_covers_a_box(name):
    picture = draw_graph(sample(name))
    labels = [link["label"] for link in picture.to_json()["links"] if "label" in link]
    assert labels
    for text, x, y, _ in labels:
        for left, top, width, height in map(place, boxes(picture, "node", "folded")):
            assert not (left - text_width(text, "type") < x < left + width and top - 5 < y < top + height + 5)


def test_a_changed_type_is_followed_downstream():
    before, after = typed_chain(INT32), typed_chain(FLOAT32)
    cast = before.find("a").id
    found = retyped_values(before, after, Changes(changed={cast: (before[cast], after[cast])}))
    assert {
        after[value.node].name: (str(old), str(new)) for value, (old, new) in found.items()
    } == dict.fromkeys("ab", ("int32[*]", "float32[*]"))


def test_the_trip_counter_of_a_while_is_set_aside():
    graph = run_pipeline(load_case("while_simple"), "functionalize").stages[-1].after
    bare = run_pipeline(load_case("while_simple"), "functionalize-while{counter=false}").stages[-1].after
    picture = draw_graph(graph)
    assert titles(picture, "folded") == ["trip counter"] * 3
    assert len(picture.drawn) == len(draw_graph(bare).drawn)


@pytest.mark.parametrize(
    "name", ["mtcnn_frozen.pb.gz", "rexgym_ppo_walk.meta.gz", "tfnet_lstm_crf_ner.meta.gz"]
)
def test_every_group_keeps_its_place_through_functionalize(name):
    for stage in run_pipeline(load_public(name), "functionalize").stages:
        before, after = both_sides(stage)
        old, new = (
            {box["key"]: place(box) for box in boxes(side) if "key" in box} for side in (before, after)
        )
        assert old == new
        assert_is_tidy(before)
        assert_is_tidy(after)
        assert_shows_everything(after, stage.after)


def test_a_loop_and_its_while_have_one_place_and_fold_together():
    stage = run_pipeline(sample("tour"), "functionalize-while").stages[0]
    before, after = both_sides(stage)
    loop, functional = (next(box for box in boxes(side) if box["tone"] == "loop") for side in (before, after))
    assert place(loop) == place(functional) and loop["key"] == functional["key"]
    assert place(box_named(before, "cond/Mul")) == place(box_named(after, "cond/Mul"))
    for side in both_sides(stage, closed=frozenset({loop["key"]})):
        assert [box["key"] for box in boxes(side) if box["tone"] == "folded-loop"] == [loop["key"]]


def test_no_node_is_drawn_in_the_lane_of_another_device():
    stage = run_pipeline(sample("tour"), "functionalize partition").stages[-1]
    picture, seen = draw_stage(stage, "after"), set()
    for lane in boxes(picture, "lane"):
        left, top, width, height = place(lane)
        for box in boxes(picture, "node"):
            if left < box["x"] < left + width and top < box["y"] < top + height:
                assert (
                    stage.after[box["id"]].device.endswith(lane["name"]) or stage.after[box["id"]].is_implicit
                )
                seen.add(lane["name"])
    assert seen == {"CPU:0", "CPU:1"}
    assert_is_tidy(picture)


def test_a_file_made_while_stepping_shows_that_step():
    plain = run_pipeline(load_case("while_simple"), "functionalize-while").stages[0]
    stage = run_stage(plain.before, plain.spec, record=True)
    picture, timeline = draw_recording(stage), Timeline(Replay(stage.before, stage.journal))
    for step, graph in ((0, stage.before), (len(timeline.replay), stage.after)):
        still = at_moment(picture, moment(timeline, step, picture))
        solid = {box["id"] for box in boxes(still, "node") if "ghost" not in box}
        assert solid == picture.drawn & graph.by_id.keys() != picture.drawn
        assert f"Step {step}:" in to_svg([("", still)])


def test_a_long_legend_holds_every_entry():
    lines = [
        line
        for i in range(60)
        for line in (f"p{i} Placeholder", f"s{i} Switch p{i} p{i}", f"n{i} Neg s{i}:1")
    ]
    stage = run_pipeline(sketch(*lines), "cond-states").stages[0]
    entries = [entry for entry in draw_stage(stage, "after").to_json()["legend"] if "tag" in entry]
    selected = {entry["label"]: stage.after[ids_in(entry["nodes"])[0]].name for entry in entries}
    assert selected == {f"p{i}": f"n{i}" for i in range(60)}
    assert sum("extra" in entry for entry in entries) == 12


def test_a_trip_counter_that_lowering_wires_in_is_laid_out_on_both_sides():
    stage = run_pipeline(load_case("while_map_fn"), "functionalize lower").stages[-1]
    for side in both_sides(stage):
        assert_is_tidy(side)


def test_the_inputs_of_a_busy_model_share_the_top_row_and_its_variables_a_box():
    picture = draw_graph(load_public("rexgym_ppo_walk.meta.gz"))
    top = min(box["y"] + box["h"] for box in boxes(picture))
    for name in ("is_training", "should_log", "do_report", "force_reset"):
        assert box_named(picture, name)["y"] < top
    assert box_named(picture, "variables")["kind"] == "folded"


def test_no_mark_of_a_folded_box_hides_an_arrowhead():
    stage = run_pipeline(load_public("mtcnn_frozen.pb.gz"), "functionalize").stages[-1]
    picture = draw_stage(stage, "after")
    tips = [link["tip"] for link in picture.data["links"] if "tip" in link]
    folded = [box for box in boxes(picture) if box["kind"] == "folded"]
    chips = [(box["x"] + x, box["y"] + y, w) for box in folded for *_, x, y, w in box.get("chips", ())]
    assert chips
    assert not [
        (x, y) for x, y in tips for left, top, w in chips if 0 < x - left < w and 0 < y - 3 - top < 13
    ]


def test_a_node_keeps_its_label_when_a_pass_removes_all_outside_its_scope():
    graph = sketch("x Placeholder", "block/a Neg x", "block/b Neg block/a", "other Neg x")
    after = graph.fork()
    after.update(after.find("block/a"), inputs=[])
    for name in ("other", "x"):
        after.remove(after.find(name))
    stage = run_stage(graph, dump_stage("optimizer", lambda: after))
    labels = [box_named(draw_stage(stage, side), "block/b")["texts"][0][0] for side in ("before", "after")]
    assert labels == ["block/b"] * 2


def test_the_state_tables_spell_conditions_as_code():
    graph = load_sample("branch_in_loop")
    stage = run_stage(graph, parse_pipeline("cond-states")[0], record=True)
    timeline = Timeline(Replay(graph, stage.journal))
    tables = moment(timeline, len(timeline.replay), draw_recording(stage))["tables"]
    for title in ("Interned states", "CondState of each node"):
        (rows,) = (table["rows"] for table in tables if table["title"] == title)
        assert "n % 2 == 0" in ["".join(text for text, _ in row["value"]) for row in rows]


def test_the_first_picture_of_mtcnn_shows_every_test():
    graph = load_public("mtcnn_frozen.pb.gz")
    shown = {box["texts"][0][0] for box in boxes(draw_graph(graph))}
    assert {each.heading for each in control_structures(graph)} <= shown
