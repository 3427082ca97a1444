"""The first screen of a file, and what is offered for its dialect."""

import re

import pytest
from plotly.io.json import to_json_plotly

import passlens
from passlens import PasslensError
from passlens.components.shell import extensions
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from passlens.isolation import extras
from passlens.passes.control import control_structures
from passlens.passes.engine import specs
from passlens.passes.engine.presets import PRESETS
from passlens.passes.engine.registry import Sequence, catalogue
from passlens.teaching.samples import SAMPLES
from passlens.views.change_groups import change_groups
from passlens.views.drawing.picture import draw_graph
from passlens.views.interface import interface_of
from support.needs import corpus_path, load_public
from support.reference import ROOT, case_path

import_components()


def opened(path, passes=""):
    workspace = Workspace(passes=passes)
    workspace.files.add_named([path])
    return View({}, workspace)


def rendered(name, view):
    return to_json_plotly(extensions.panels[name].render(view))


def test_a_file_opens_on_itself_but_links_samples_and_asked_passes_keep_their_stage():
    view = opened(case_path("while_nested"))
    link = view.but(graph=view.graph_key)
    assert [each.stage_number for each in (view, link.but(stage="start"))] == [0, 0]
    others = [link, view.but(step=3), opened(case_path("while_nested"), "frames")]
    others.append(view.but(graph="sample:tour", stage="start"))
    assert [each.stage_number for each in others] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("path", "step"),
    [
        (ROOT / "docs" / "examples" / "frozen.pbtxt", "See the first error"),
        (case_path("while_nested"), "Convert to If and While"),
    ],
)
def test_the_next_step_fits(path, step):
    assert f'"children":"{step}"' in rendered("model", opened(path))


def test_a_real_model_says_what_it_is():
    text = rendered("model", opened(corpus_path("mtcnn_frozen.pb.gz")))
    for words in (
        "894 nodes",
        "1 loop, 2 conditionals",
        "no problems found",
        "landmarks",
        "float32[3]",
        "while ",
    ):
        assert words in text


def test_what_does_not_apply_to_a_dialect_is_not_offered():
    view = opened(corpus_path("onnx_loop11.onnx"))
    offered = "".join(rendered(name, view) for name in ("add", "pipeline", "header", "model"))
    assert "patterns" in offered
    for words in ("cond-states", "functionalize", "partition", "TFLite", "GraphDef"):
        assert words not in offered


def test_a_node_in_nested_functions_lists_the_guards_around_it():
    view = opened(case_path("while_nested")).but(passes="functionalize", stage="end")
    inner = [node for node in view.graph.all_nodes() if node.function and node.op.endswith("While")]
    node = next(node for node in view.graph.nodes(inner[0].attrs["body"].name) if not node.is_implicit)
    assert rendered("inspector", view.but(sel=node.id)).count('"children":"while ') == 2


def test_the_likely_outputs_are_not_values_inside_a_branch():
    graph = load_public("rexgym_ppo_walk.meta.gz")
    found = {graph[each.output.node].name: each.name for each in interface_of(graph).outputs}
    assert found == {
        "Identity_1": "simulate/Merge_2/MergeSummary",
        "simulate/cond_3/Merge": "simulate/cond_3/mean_score",
        "simulate/cond_4/Merge": "simulate/cond_4/mean_length",
    }


@pytest.mark.parametrize(
    "name", ["rexgym_ppo_walk.meta.gz", "tfnet_vd_cnn.meta.gz", "silero_vad_16k.onnx.gz"]
)
def test_the_boxes_count_no_more_than_the_model_has(name):
    graph = load_public(name)
    details = [box["texts"][-1][0] for box in draw_graph(graph).data["boxes"] if box["kind"] == "folded"]

    def total(noun):
        return sum(int(n.replace(",", "")) for n in re.findall(rf"([\d,]+) {noun}s?\b", " ".join(details)))

    conditionals = sum(each.kind == "if" for each in control_structures(graph))
    assert 0 < total("if") <= conditionals and 0 < total("node") <= graph.total_size()


def test_a_conversion_ends_on_the_original_beside_the_result():
    view = opened(SAMPLES["onnx_if"].path, PRESETS["clean-up"].passes).but(stage="end")
    original, converted = view.mode.panes(view)
    assert view.compared.name == "clean-up" and view.stage.name == "check"
    assert "Power" in original.graph.functions and "Power" not in converted.graph.functions


@pytest.mark.parametrize(
    ("passes", "stage"), [("functionalize", "end"), ("functionalize partition", "functionalize")]
)
def test_one_screen_shows_all_stages_of_a_pass(passes, stage):
    view = View({"graph": "sample:tour", "passes": passes, "stage": stage}, Workspace())
    before, after = view.mode.panes(view)
    assert before.graph is view.input_graph and after.graph is view.stages[1].after
    titles = " ".join(group.title for group in change_groups(view.compared))
    assert "became a While" in titles and "became an If" in titles
    for alone in (view.but(stage=2), view.but(step=0)):
        assert alone.compared is view.stage and alone.subject_key != view.subject_key


def test_a_pass_that_ends_in_a_highlight_shows_its_last_stage():
    view = View({"graph": "sample:tour", "passes": "partition", "stage": "end"}, Workspace())
    assert view.compared.name == "split"


def test_without_the_extra_the_onnx_samples_work_or_name_it(monkeypatch):
    monkeypatch.setenv("PASSLENS_BORROW", "1")
    monkeypatch.setattr(extras, "_can_import", lambda module: False)
    specs._stages.cache_clear()  # Other tests have expanded the pass with the extra there.
    view = View({"graph": "sample:onnx_if", "stage": "end"}, Workspace())
    assert sorted(node.op for node in view.graph.nodes() if not node.is_implicit) == ["Mul", "ReduceMean"]
    assert "passlens[onnx]" in rendered("run", view.but(graph="sample:onnx_loop", mode="run"))
    with pytest.raises(PasslensError, match=r"pip install"):
        _ = view.but(passes="onnxruntime").stage


def test_a_whole_pass_counts_what_its_earlier_stages_reported():
    @passlens.rewrite("first-half")
    def first_half(ctx):
        """Warns."""
        ctx.report("warning", "left", "Something was left.")

    @passlens.rewrite("second-half")
    def second_half(ctx):
        """Does nothing."""

    catalogue()["halves"] = Sequence("halves", "Both.", ("first-half", "second-half"))
    view = opened(SAMPLES["tour"].path, "halves").but(stage="end")
    assert "its stages reported 1 problem" in rendered("problems", view)
