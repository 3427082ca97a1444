import runpy

import pytest

import passlens
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.passes.check import problems_of
from passlens.passes.engine.presets import PRESETS
from passlens.runtime import run
from passlens.teaching.samples import FOLDER, SAMPLES, load_sample
from support.needs import needs_tensorflow
from support.real_tensorflow import run_in_tensorflow
from support.reference import ROOT

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def test_the_files_are_what_the_script_makes():
    make = runpy.run_path(str(ROOT / "scripts" / "make_samples.py"))["make"]
    assert {path.stem for path in FOLDER.glob("*.pbtxt")} == SAMPLES.keys()
    for sample in SAMPLES.values():
        assert to_graph_def(make(sample)) == to_graph_def(passlens.load(sample.path)), sample.name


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
@each_sample
def test_tensorflow_agrees(sample):
    graph = load_sample(sample.name)
    got = run_in_tensorflow(graph, dict(sample.feeds), sample.fetches)
    assert got.get("values") == (
        None if sample.is_broken else run(graph, sample.feeds, sample.fetches).values
    )
