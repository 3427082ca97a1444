"""What a saved file holds, and what the user is told of it."""

import json
import xml.etree.ElementTree as xml
from urllib.parse import unquote

import pytest
from plotly.io.json import to_json_plotly

import passlens
from passlens.components.fixing.remedies import pin_training_flags
from passlens.components.panels.pipeline import chooses_preset
from passlens.components.panels.saving import save_fixed
from passlens.components.shell import extensions
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from passlens.formats.loading import load_bytes
from passlens.passes.engine.presets import PRESETS
from support.needs import needs_tensorflow
from support.reference import ROOT

import_components()


def saved(**state):
    response = passlens.wsgi_app().test_client().post("/api/graph", json=state)
    return load_bytes(response.data, "saved"), unquote(response.headers["X-Note"])


def test_a_file_from_the_default_pipeline_says_that_its_nodes_were_placed():
    graph, note = saved(graph="sample:counting_loop", stage="end")
    assert "changes of `place`" in note
    assert f"set the device of {graph.size()} nodes" in note


def test_a_file_saved_early_says_what_it_lacks():
    graph, note = saved(graph="sample:counting_loop", passes=PRESETS["functionalize"].passes, stage=1)
    assert any(node.op == "Enter" for node in graph.nodes())
    assert "as it was opened" in note
    assert "come later: `functionalize-while`" in note


@pytest.mark.parametrize(
    "name", ["functionalize", *(pytest.param(each, marks=needs_tensorflow) for each in ("tflite", "tf2onnx"))]
)
def test_a_conversion_lands_on_its_last_stage_and_offers_to_save(name):
    start = View({"graph": "sample:counting_loop", "passes": "repair loops"}, Workspace())
    view = start.but(**chooses_preset(start, PRESETS[name]))
    assert (view.specs[0].name, view.stage_number, view.stage.failure) == ("repair", len(view.specs), None)
    assert '"id":"save"' in to_json_plotly(extensions.panels["toolbar"].render(view))
    assert '"id":"save"' not in to_json_plotly(extensions.panels["toolbar"].render(view.but(stage=2)))
    graph, note = saved(**view.state)
    assert any(node.op.endswith("While") for node in graph.nodes())
    assert "`functionalize-while`" in note
    assert view.but(**chooses_preset(view, PRESETS[name])).specs == view.specs


def chosen(name, passes):
    start = View({"graph": "sample:counting_loop", "passes": passes}, Workspace())
    changes = chooses_preset(start, PRESETS[name])
    return [str(spec) for spec in start.but(**changes).specs], changes.get("_notice", "")


@pytest.mark.parametrize("before", ["loops frames cond-states transfer-control-edges", "functionalize", ""])
def test_a_preset_keeps_device_moves_or_says_that_it_does_not(before):
    passes = f"repair {before} partition{{move=x@CPU:1}}"
    specs, notice = chosen("default", passes)
    assert (specs[0], "place{move=x@CPU:1}" in specs, "move" in notice) == ("repair", True, False)
    specs, notice = chosen("tflite", passes)
    assert "leaves out `place{move=x@CPU:1}`" in notice


def test_a_preset_names_only_the_work_that_the_user_put_in():
    assert chosen("tf2onnx", f"repair {PRESETS['tflite'].passes}")[1] == ""
    assert chosen("functionalize", PRESETS["default"].passes)[1] == ""
    assert "out `prune`." in chosen("functionalize", "loops prune frames")[1]


def test_the_fixed_graph_is_saved_without_the_default_pipeline():
    state = {"graph": "sample:lost_anchor", "passes": f"repair {PRESETS['default'].passes}", "stage": "end"}
    button = save_fixed(View(state, Workspace()))[0].children
    graph, note = saved(**state | json.loads(getattr(button, "data-with")))
    assert not any(node.device for node in graph.nodes())
    assert note.startswith("The file includes the changes of `repair`.")


def test_a_picture_saved_while_stepping_shows_the_step():
    client = passlens.wsgi_app().test_client()

    def solid_recvs(step):
        svg = xml.fromstring(client.post("/api/picture", json={"stage": "split", "step": step}).text)
        faint = {inner for group in svg.iter() if group.get("opacity") for inner in group.iter()}
        return sum(each.text == "Recv" for each in svg.iter() if each not in faint)

    assert (solid_recvs(0), solid_recvs(1)) == (0, 1)
    assert solid_recvs("end") > 1


@needs_tensorflow
def test_a_training_flag_that_stops_a_conversion_is_pinned_with_one_button():
    workspace = Workspace()
    workspace.files.add_named([ROOT / "docs" / "examples" / "frozen.pbtxt"])
    view = View({"passes": PRESETS["tflite"].passes, "stage": "end"}, workspace)
    assert view.stage.failure.code == "training-flag"
    after = view.but(**json.loads(getattr(pin_training_flags(view, view.stage).children, "data-go")))
    assert (after.stage.failure, after.stage_number) == (None, len(after.specs))
    assert all(node.op != "Switch" for node in after.graph.nodes())
    assert "score:0" in to_json_plotly(extensions.panels["save"].render(after))
