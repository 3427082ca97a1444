"""The first picture of a large model, and the two sides of a stage of one."""

import pytest

from passlens.passes.engine.pipeline import run_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.views.drawing.picture import draw_graph, draw_recording, draw_stage
from passlens.views.grouping.body import body_of
from passlens.views.grouping.parts import title_of
from support.needs import load_public
from support.pictures import assert_is_tidy, assert_shows_everything, box_named, boxes, titles
from support.reference import load_case
from support.sketch import sketch


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        (["stem/Conv2D Conv2D", "norm Mul", "head/MatMul MatMul"], "stem … head"),
        (["res2a_branch1/Conv2D Conv2D", "res2c_branch2/Conv2D Conv2D"], "res2a … res2c"),
        (["ids Placeholder", "mask Placeholder"], "ids … mask"),
        (["a Const", "b Const", "c Const", "add Add", "add_1 Add", "Neg Neg"], "arithmetic"),
        (["add Add", "Relu Relu", "Relu_1 Relu", "Softmax Softmax"], "Softmax …"),
        (["add Add", "scores Mul", "Neg Neg"], "… scores"),
        (["x Const", "y Const", "add AddV2 x y"], "x + y"),
        (["a Const", "b Reshape"], "reshaping"),
    ],
)
def test_a_stretch_is_named_for_its_layers_or_its_inputs_before_its_ops(lines, title):
    body = body_of(sketch(*lines), "")
    assert title_of(body, list(body.nodes)) == title


def test_chores_share_the_last_row():
    picture = draw_graph(load_public("ssd300_train.pbtxt.gz"))
    aside = box_named(picture, "save, init, summaries")
    row = [box for box in boxes(picture) if box["y"] + box["h"] > aside["y"]]
    assert len(row) > 1 and all(box["y"] < aside["y"] + aside["h"] for box in row)
    assert "35 Conv2D" in box_named(picture, "ssd300")["texts"][1][0]


def test_only_the_glue_between_large_groups_is_drawn_lightly():
    picture = draw_graph(load_public("tfnet_lstm_crf_ner.meta.gz"))
    light = {box["name"] for box in boxes(picture, "folded") if box["tone"] == "op"}
    assert "shape(proj)[1] == 1" in light and light.isdisjoint({"words", "chars", "bi-lstm", "proj"})


@pytest.mark.parametrize("model", ["impala_agent.pbtxt.gz", "ssd300_train.pbtxt.gz"])
def test_both_sides_of_a_rewrite_are_cut_and_folded_alike(model):
    stage = run_pipeline(load_public(model), "functionalize").stages[-1]
    before, after = draw_stage(stage, "before"), draw_stage(stage, "after")
    assert {box.get("key") for box in boxes(before)} == {box.get("key") for box in boxes(after)}
    assert sorted(titles(before)) == sorted(titles(after))
    assert_shows_everything(after, stage.after)
    assert_is_tidy(after)


def test_a_loop_across_devices_shows_in_each_lane_that_has_part_of_it():
    stage = run_pipeline(load_public("impala_agent.pbtxt.gz"), "partition").stages[-1]
    picture = draw_stage(stage, "after")
    split = [box for box in boxes(picture, "folded") if "split loop" in box["texts"][-1][0]]
    assert [(box["name"], box["tone"]) for box in split] == [("vtrace_from_logits", "folded-loop")] * 2
    assert "1 loop" in box_named(picture, "gradients")["texts"][1][0]
    assert picture.to_json()["width"] < 760


def test_a_node_that_a_pass_turns_into_another_has_room_for_its_name_and_its_op():
    stage = run_pipeline(load_case("while_simple"), "functionalize-while").stages[-1]
    picture = draw_recording(run_stage(stage.before, stage.spec, record=True))
    box = box_named(picture, "while/Exit")
    assert [text[0] for text in box["texts"]] == ["Exit", "Exit"]
    assert (box["tone"], box["later"]["tone"]) == ("primitive", "op")
