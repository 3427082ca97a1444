import pytest

import passlens
from passlens.teaching.compiler import compile_program
from passlens.teaching.samples import SAMPLES
from passlens.teaching.source_lines import lines_through
from support.gallery import TENSORFLOW_PRESETS
from support.random_programs import random_program


@pytest.mark.parametrize(
    ("form", "passes"),
    [*(("switch", preset.passes) for preset in TENSORFLOW_PRESETS.values()), ("functional", "lower")],
)
def test_every_node_keeps_a_line_through_the_passes(form, passes):
    for seed in range(5):
        program = random_program(seed, devices=2, form=form)
        result = passlens.run_pipeline(program.graph, passes)
        lines = lines_through(program.lines, result.stages)
        assert [node.name for node in result.graph.all_nodes() if node.id not in lines] == []


def test_an_if_and_a_while_come_from_their_statements():
    program = compile_program(SAMPLES["tour"].source)
    result = passlens.run_pipeline(program.graph, "functionalize")
    lines = lines_through(program.lines, result.stages)
    assert {node.op: lines[node.id] for node in result.graph.nodes() if node.op in ("If", "While")} == {
        "If": 2,
        "While": 6,
    }
