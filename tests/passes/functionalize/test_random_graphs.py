"""Random graphs, before and after. PASSLENS_FUZZ multiplies how many."""

import os

import numpy as np
import pytest

import passlens
from passlens import runtime
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from support.awkward_shapes import conds_in_a_row, nested_conds
from support.faults import applied
from support.gradient_programs import gradient_program
from support.needs import needs_tensorflow
from support.outline import op_counts, raw_control_flow
from support.random_programs import random_program
from support.real_tensorflow import AS_DEPLOYED, SETUPS, run_in_tensorflow
from support.wiring import random_wiring


def seeds(count):
    return pytest.mark.parametrize("seed", range(count * int(os.environ.get("PASSLENS_FUZZ", "1"))))


def observe(graph, feeds, fetch):
    result = runtime.run(graph, feeds, [fetch], init=["init"])
    if result.failure:
        assert result.failure.code in ("dead-fetch", "assertion-failed"), result.failure
        return "dead"
    return result.values, result.variables


def assert_each_fetch_alone_does_the_same(wiring, converted):
    converted = read_graph_def(to_graph_def(converted))
    for feeds in wiring.runs[:2]:
        for fetch in wiring.outputs:
            assert observe(converted, feeds, fetch) == observe(wiring.graph, feeds, fetch), (fetch, feeds)


@seeds(30)
def test_hand_wired_graphs_keep_every_value_and_every_update(seed):
    wiring = random_wiring(seed, 7)
    converted = applied(wiring.graph, "functionalize")
    assert raw_control_flow(converted) == []
    assert_each_fetch_alone_does_the_same(wiring, converted)


@seeds(10)
@pytest.mark.parametrize("passes", ["functionalize-cond", "functionalize{skip=merge_3,switch_5,exit_1}"])
def test_converting_only_a_part_keeps_them_too(seed, passes):
    wiring = random_wiring(seed, 7)
    result = passlens.run_pipeline(wiring.graph, passes)
    assert result.failure is None
    assert_each_fetch_alone_does_the_same(wiring, result.graph)


@seeds(10)
def test_compiled_programs_give_python_s_results(seed):
    program = random_program(seed, devices=2, jumps=True)
    converted = applied(program.graph, "functionalize")
    assert raw_control_flow(converted) == []
    for feeds in program.runs:
        assert runtime.run(converted, feeds, program.fetches).values == program.python_results(feeds)


@needs_tensorflow
@seeds(6)
def test_tensorflow_agrees_on_hand_wired_graphs(seed):
    graph, outputs, _, runs = random_wiring(seed, 6)
    converted = applied(graph, "functionalize")
    for fetch in outputs[:3]:
        before = run_in_tensorflow(graph, runs[0], [fetch], ["init"])
        for setup in SETUPS:
            after = run_in_tensorflow(converted, runs[0], [fetch], ["init"], **setup)
            assert after.get("values") == before.get("values"), setup


@needs_tensorflow
@pytest.mark.parametrize("seed", [2, 19, 27])
def test_tensorflow_agrees_on_gradients_with_variables_on_several_devices(seed):
    graph, fetches, runs = gradient_program(seed, devices=1 + seed % 2 * 2)
    converted = applied(graph, "functionalize")
    before, after = (run_in_tensorflow(each, runs[-1], fetches, ["init"]) for each in (graph, converted))
    assert raw_control_flow(converted) == []
    deployed = run_in_tensorflow(converted, runs[-1], fetches, ["init"], **AS_DEPLOYED)
    for got in (after, deployed):
        np.testing.assert_allclose(list(got["values"].values()), list(before["values"].values()), rtol=1e-4)


@pytest.mark.parametrize(
    ("shape", "ifs"), [(conds_in_a_row(4400), 1099), (nested_conds(1204), 300)], ids=["row", "nest"]
)
def test_long_rows_and_deep_nests_need_no_recursion(shape, ifs):
    assert op_counts(applied(shape, "functionalize"))["If"] == ifs
