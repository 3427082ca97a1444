import json
import xml.etree.ElementTree as xml

import pytest

import passlens
from support.command import command
from support.reference import case_path


def test_an_svg_shows_the_last_pass_before_and_after(tmp_path):
    assert (
        command("render", case_path("devices_loop_two"), "-p", "partition", "-o", tmp_path / "g.svg").status
        == 0
    )
    assert {"Before split", "After split", "CPU:1"} <= set(xml.parse(tmp_path / "g.svg").getroot().itertext())


@pytest.mark.parametrize("name", ["g.dot", "g.json"])
def test_dot_and_json_hold_the_final_graph(tmp_path, name):
    assert (
        command("render", case_path("cond_simple"), "-p", "functionalize", "-o", tmp_path / name).status == 0
    )
    assert "If" in {node.op for node in passlens.load(tmp_path / name).nodes()}


def test_an_unknown_suffix_is_refused(tmp_path):
    outcome = command("render", case_path("cond_simple"), "-o", tmp_path / "g.bmp")
    assert (outcome.status, ".svg" in outcome.err) == (2, True)


def test_trace_lists_each_step_with_its_nodes():
    steps = command("trace", case_path("while_simple"), "-p", "loops", "--json").json["steps"]
    assert {"while/Merge", "while/NextIteration"} <= set(steps[-1]["nodes"])
    assert all(step["text"].endswith(".") for step in steps)


def test_hostile_names_stay_text(tmp_path):
    name = "</script><b>\x1b[31m\n图"
    (tmp_path / "g.pbtxt").write_text(
        f'node {{ name: {json.dumps(name, ensure_ascii=False).replace("u001b", "033")} op: "NoOp" }}', "utf-8"
    )
    traced = command("trace", tmp_path / "g.pbtxt", "-p", "loops").out
    assert "\\x1b[31m\\n图" in traced
    for output in (tmp_path / "g.svg", tmp_path / "g.html"):
        assert command("render", tmp_path / "g.pbtxt", "-o", output).status == 0
        assert "<b>" not in output.read_text("utf-8")
    assert any("<b>" in text for text in xml.parse(tmp_path / "g.svg").getroot().itertext())


def test_a_picture_of_a_region_left_whole_says_so(tmp_path):
    outcome = command(
        "render", case_path("bad_no_loop_cond"), "-p", "functionalize", "-o", tmp_path / "g.dot"
    )
    assert (outcome.status, "LoopCond" in outcome.err, (tmp_path / "g.dot").exists()) == (1, True, True)
