"""Faults of real optimizers, from the model to a script that shows them."""

import json
import runpy
from importlib.metadata import version

import onnx
import pytest

import passlens
from support.command import command
from support.needs import load_public, needs_tensorflow
from support.reference import ROOT

pytestmark = pytest.mark.borrows

CASES = sorted(path.parent for path in (ROOT / "tests/faults/optimizers").glob("*/case.json"))
UNRECORDED = {"disjoint_clips": "FuseSuccessiveClip", "negative_zero": "subexpression_elimination"}


@pytest.mark.parametrize("folder", CASES, ids=lambda path: path.name)
def test_the_recorded_fault_is_found_and_reduced(folder, tmp_path):
    case, small = json.loads((folder / "case.json").read_text()), tmp_path / "small.onnx"
    tool = case["optimizer"]
    pytest.importorskip(tool)
    done = command("bisect", folder / "model.onnx", "-p", tool, "-o", small, "--json")
    assert (done.json["outcome"], done.status) == (case["outcome"], int(case["outcome"] != "same"))
    if case["outcome"] == "same":
        assert not (done.json["passes"] or done.json["nodes"] or list(tmp_path.iterdir()))
        return
    guilty = (case["right_without"] or [UNRECORDED[folder.name]])[0]
    assert done.json["passes"][-1] == f"{tool}/{guilty}"
    assert done.json["nodes"] and set(done.json["nodes"]) <= set(case["nodes"])
    assert bool(done.json["tensor"]) == (case["outcome"] == "differs")

    model = onnx.load(small)
    onnx.checker.check_model(model, full_check=True)
    assert len(model.graph.node) <= 4
    assert not any(each.HasField("g") for node in model.graph.node for each in node.attribute)
    script = small.with_suffix(".py")
    assert "passlens" not in script.read_text()
    with pytest.raises(Exception, match=r"Not equal to tolerance|Arrays are not equal|data type for Clip"):
        runpy.run_path(str(script))
    page = small.with_suffix(".md").read_text()
    assert f"{tool} {version(tool)}" in page and "With that the fault is gone" in page


def test_the_workaround_works_and_the_script_then_passes(tmp_path):
    model = ROOT / "tests/faults/optimizers/integer_reciprocal/model.onnx"
    found = passlens.bisect(model, "onnxruntime")
    assert "in trip 0 of `n8629`" in dict(found.evidence)["First difference"]
    assert "disabled_optimizers=['DivMulFusion']" in dict(found.evidence)["Workaround"]
    assert passlens.bisect(model, "onnxruntime{skip=DivMulFusion}").outcome == "same"
    script = found.save(tmp_path / "small.onnx")[2]
    script.write_text(script.read_text().replace("ORT_ENABLE_EXTENDED", "ORT_DISABLE_ALL"))
    runpy.run_path(str(script))


def test_the_script_sees_a_large_integer_that_is_one_off(tmp_path):
    found = passlens.bisect(ROOT / "tests/faults/optimizers/integer_reciprocal/model.onnx", "onnxruntime")
    script = found.save(tmp_path / "small.onnx")[2]
    script.write_text(script.read_text().replace("run(original), run(model)", "[10**9], [10**9 + 1]"))
    with pytest.raises(AssertionError, match="not equal"):
        runpy.run_path(str(script))


def test_an_op_that_only_onnx_runtime_has_is_no_fault():
    model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 11]>
        g (float[2, 4] x) => (float[2, 4] y)
        <float two = {2}, float eps = {1e-5}, float[4] w = {1, 2, 3, 4}, float[4] b = {4, 3, 2, 1}> {
            m = ReduceMean<axes = [-1]>(x) d = Sub(x, m) p = Pow(d, two) v = ReduceMean<axes = [-1]>(p)
            e = Add(v, eps) s = Sqrt(e) n = Div(d, s) k = Mul(n, w) y = Add(k, b) }""")
    graph = passlens.load(model)
    assert "LayerNormalization" in {
        node.op for node in passlens.run_pipeline(graph, "onnxruntime").graph.nodes()
    }
    assert passlens.bisect(graph, "onnxruntime").outcome == "same"


@needs_tensorflow
def test_grappler_is_right_on_a_public_model():
    assert passlens.bisect(load_public("mtcnn_frozen.pb.gz"), "grappler").outcome == "same"
