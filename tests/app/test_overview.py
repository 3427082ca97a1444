"""The first screen of a file, and what is offered for its dialect."""

import pytest
from plotly.io.json import to_json_plotly

from passlens.components.shell import extensions
from passlens.components.shell.dash_app import import_components
from passlens.components.shell.view import View
from passlens.components.shell.workspace import Workspace
from support.needs import corpus_path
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
