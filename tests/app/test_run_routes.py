"""The Run view's answers, without a browser."""

import io
import json
import re

import numpy as np
import pytest

import passlens
from passlens.components.shell import extensions
from passlens.components.shell.view import View
from passlens.graph import SILENT
from passlens.runtime.narration import Narration
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.teaching.samples import SAMPLES
from passlens.views.charts.runs import timeline_figure
from support.running import valued


@pytest.fixture
def server():
    return passlens.wsgi_app()


def ask(server, route, **state):
    return server.test_client().post(f"/api/{route}", json={"mode": "run", **state}).json


def rendered(server, name, **state):
    with server.app_context():
        return repr(extensions.panels[name].render(View({"mode": "run", **state})))


def words(moment):
    return "".join(text for text, _ in moment["sentence"])


def test_every_sample_runs_or_says_why_not(server):
    for sample in SAMPLES.values():
        state = {"graph": f"sample:{sample.name}", "stage": "0", "step": "end"}
        assert ask(server, "step", **state)["kind"] == ("failure" if sample.is_broken else "end"), sample.name
        names = ("run", "values", "timeline", "traffic", "choices")
        panels = "".join(rendered(server, name, sel="3", **state) for name in names)
        assert ("message error" in panels) == sample.is_broken, sample.name


def test_a_breakpoint_stops_where_its_node_fires_and_nowhere_else(server):
    state = {"graph": "sample:counting_loop", "stage": "0"}
    hits = ask(server, "breakpoints", **state, **{"break": "op:LoopCond"})["hits"]
    moments = [ask(server, "step", **state, step=step) for step in hits]
    assert {moment["kind"] for moment in moments} == {"loop-test"}
    assert [words(moment).endswith("ends.") for moment in moments] == [False] * (len(hits) - 1) + [True]


def test_a_step_is_the_same_from_either_side(server):
    state = {"graph": "sample:nested_loops_across_devices", "stage": "end", "seed": "3"}
    first = ask(server, "step", **state, step=90)
    ask(server, "step", **state, step="end")
    assert ask(server, "step", **state, step=90) == first and first["marks"]["tokens"]


def test_an_endless_run_is_stopped_and_can_be_made_longer(server):
    state = {"graph": "sample:counting_loop", "stage": "0", "feed": '{"n":1000000000}', "limit": "300"}
    assert "limit of 300 node firings" in words(ask(server, "step", **state, step="end"))
    assert json.dumps({"limit": 1500}) in rendered(server, "run", **state)


@pytest.mark.parametrize(
    "setting", [{"feed": "[1"}, {"feed": '{"y":1}'}, {"choose": '{"p":"x"}'}, {"fetch": "y"}]
)
def test_a_bad_setting_keeps_the_picture_and_is_named_in_the_form(server, setting):
    page = ask(server, "page", graph="sample:tour", **setting)
    assert page["timeline"] is None and page["panes"][0]["picture"]["boxes"]
    assert "message error" in rendered(server, "run", graph="sample:tour", sel="1", **setting)


def test_a_feed_that_a_pass_has_pinned_is_left_out(server):
    assert ask(server, "step", graph="sample:is_training", stage="end", step="end")["kind"] == "end"


def test_markup_in_a_name_stays_text_in_the_charts():
    trace = Narration(SILENT)
    execute(valued("<b>x</b> Const @<i>y</i>"), Settings(), observer=trace)
    drawn = json.dumps(timeline_figure(trace, 0))
    assert "&lt;b&gt;x" in drawn and "<b>" not in drawn and "<i>" not in drawn


@pytest.mark.borrows
def test_a_value_inside_an_onnx_loop_can_be_opened(tmp_path):
    pytest.importorskip("onnxruntime")
    (tmp_path / "m.onnxtxt").write_text("""<ir_version: 9, opset_import: ["": 18]>
        main (float[20,20] x) => (float[20,20] y) <int64 n = {3}> {
            y = Loop(n, , x) <body = g (int64 i, bool c, float[20,20] v) => (bool more, float[20,20] next) {
                more = Identity(c) next = Add(v, v) }> }""")
    server = passlens.wsgi_app([tmp_path / "m.onnxtxt"])
    state = {"stage": "0", "random": "1", "step": "end"}
    add = next(node for node in passlens.load(tmp_path / "m.onnxtxt").all_nodes() if node.op == "Add")
    assert "error" not in ask(server, "page", **state)
    assert "float32[20, 20]" in rendered(server, "run", **state)
    trips = dict.fromkeys(re.findall(r"tensor:run\.\d+\.0", rendered(server, "values", **state, sel=add.id)))
    assert len(trips) == 3
    first, _, last = (
        np.load(
            io.BytesIO(
                server.test_client().post("/api/tensor", json={"mode": "run", **state, "dialog": d}).data
            )
        )
        for d in sorted(trips, key=lambda dialog: int(dialog.split(".")[1]))
    )
    assert first.any() and (last == 4 * first).all()
    for dialog in ("tensor:run.99999.0", "tensor:weight.99999.0", "tensor:run.x", "tensor"):
        assert "no value here" in ask(server, "tensor", **state, dialog=dialog)["error"]
