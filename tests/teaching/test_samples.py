import runpy

import numpy as np
import pytest

import passlens
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.passes.check import problems_of
from passlens.passes.engine.presets import PRESETS
from passlens.runtime import run
from passlens.teaching.samples import FOLDER, SAMPLES, load_sample
from support.gallery import TENSORFLOW_SAMPLES
from support.needs import needs_tensorflow
from support.real_tensorflow import run_in_tensorflow
from support.reference import ROOT

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def test_the_files_are_what_the_script_makes():
    make = runpy.run_path(str(ROOT / "scripts" / "make_samples.py"))["make"]
    assert {path.stem for path in FOLDER.glob("*.*")} - {"samples"} == SAMPLES.keys()
    for sample in TENSORFLOW_SAMPLES.values():
        assert to_graph_def(make(sample)) == to_graph_def(passlens.load(sample.path)), sample.name


@pytest.mark.borrows
@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - TENSORFLOW_SAMPLES.keys()))
def test_an_onnx_sample_is_what_the_script_makes_and_runs_as_in_onnxruntime(name):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    sample, graph = SAMPLES[name], load_sample(name)
    made = runpy.run_path(str(ROOT / "scripts" / "make_samples.py"))["make"](sample)
    assert to_bytes(made, sample.path.name) == sample.path.read_bytes()
    onnx.checker.check_model(sample.path, full_check=True)
    feeds = {
        tensor.removesuffix(":0"): np.array(value, np.float32 if isinstance(value, list) else np.int64)
        for tensor, value in sample.feeds.items()
    }
    (expected,) = onnxruntime.InferenceSession(sample.path).run(None, feeds)
    assert list(passlens.run(graph, graph.info.feeds).values.values()) == [expected]


@each_sample
def test_its_opening_stage_has_something_to_show(sample):
    graph = load_sample(sample.name)
    assert any(problem.severity == "error" for problem in problems_of(graph)) == sample.is_broken
    result = passlens.run_pipeline(graph, sample.pipeline or PRESETS["default"].passes)
    assert not result.failure
    stage = next(stage for stage in result.stages if stage.name == sample.stage)
    findings = {
        "loops": lambda: stage.facts.loops,
        "frames": lambda: stage.facts.loops,
        "cond-states": lambda: stage.facts.switches,
        "patterns": lambda: stage.facts.patterns[0].count > 1,
        "check": lambda: stage.problems,
    }
    assert findings.get(stage.name, lambda: stage.changes)()


def test_the_first_shows_all_four_highlights():
    result = passlens.run_pipeline(load_sample(next(iter(SAMPLES))), PRESETS["default"].passes)
    facts = {stage.name: stage.facts for stage in result.stages}
    assert facts["loops"].loops and facts["cond-states"].merges and facts["transfer-control-edges"].moved
    assert facts["add-control-loops"].loops and facts["split"].transfers


def test_repair_mends_the_lost_anchor():
    mended = passlens.run_pipeline(load_sample("lost_anchor"), "repair").graph
    assert run(mended, {"n": 3}).values == {"out0:0": 3}


@needs_tensorflow
@pytest.mark.parametrize("sample", TENSORFLOW_SAMPLES.values(), ids=TENSORFLOW_SAMPLES)
def test_tensorflow_agrees(sample):
    graph = load_sample(sample.name)
    got = run_in_tensorflow(graph, dict(sample.feeds), sample.fetches)
    assert got.get("values") == (
        None if sample.is_broken else run(graph, sample.feeds, sample.fetches).values
    )
