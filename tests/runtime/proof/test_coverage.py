"""What the built-in passes do is proved."""

import pytest

import passlens
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.runtime.proof import prove
from support.needs import load_public
from support.random_programs import random_program
from support.reference import CASES, SCALE, expected, load_case

VALID = [case for case in CASES if not case.startswith("bad_")]
PASSES = {
    "functionalize": [],
    "lower": ["functionalize"],
    "partition": [],
    "transfer-control-edges": [],
    "prune": [],
}
"""Each with what gives it work to do."""


def rewritten(graph, passes):
    result = passlens.run_pipeline(graph, passes)
    assert not result.failure, result.failure
    return result.graph


@pytest.mark.parametrize("name", PASSES)
def test_every_valid_reference_case_is_proved(name):
    unproved, changed = {}, 0
    for case in VALID:
        fetches = tuple(expected(case)["fetches"])
        for wanted in (fetches,) if name == "prune" else (fetches, ()):
            before = rewritten(load_case(case).fork(fetches=wanted), PASSES[name])
            after = rewritten(before, [name])
            changed += after.by_id != before.by_id
            if not (proof := prove(before, after)).proved:
                unproved[case] = proof.reason
    assert unproved == {}
    assert changed >= 10


def test_pinning_any_flag_of_a_reference_case_is_proved():
    proved = 0
    for case in VALID:
        before = load_case(case).fork(fetches=tuple(expected(case)["fetches"]))
        flags = [name for name, value in expected(case)["runs"][0]["feeds"].items() if type(value) is bool]
        for flag, value in ((flag, value) for flag in flags for value in (False, True)):
            result = passlens.run_pipeline(before, f"pin{{tensor={flag} value={value}}}")
            if not result.failure:
                proof = prove(before, result.graph, feeds={flag: value})
                assert proof.proved, (case, flag, value, proof.reason)
                assert not prove(before, result.graph).proved
                proved += 1
    assert proved > 50


@pytest.mark.parametrize("seed", range(12))
def test_a_random_program_is_proved_through_each_form(seed):
    graph = random_program(seed, devices=1 + seed % 3, jumps=seed % 2 == 1).graph
    for passes in (["functionalize"], ["functionalize", "lower", "partition"], ["partition"]):
        proof = prove(graph, rewritten(graph, passes))
        assert proof.proved, (passes, proof.reason)


def test_a_large_graph_is_proved_with_its_loops():
    graph = passlens.load(SCALE / "random_1k.pb.gz")
    proof = prove(graph, rewritten(graph, "functionalize"))
    assert proof.proved, proof.reason
    assert proof.loops == sum(node.op == "LoopCond" for node in graph.nodes())


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("mtcnn_frozen.pb.gz", "functionalize"),
        ("guesslang.saved_model.pb", "lower"),
        ("tfnet_lstm_crf_ner.meta.gz", "partition"),
    ],
)
def test_a_public_model_is_proved(model, name):
    graph = load_public(model)
    proof = prove(graph, rewritten(graph, name))
    assert proof.proved, proof.reason


@pytest.mark.parametrize("passes", [["functionalize"], ["functionalize", "lower"]])
def test_graphs_that_share_only_names_are_proved(passes):
    unproved = {}
    for case in VALID:
        before = load_case(case)
        read_back = read_graph_def(to_graph_def(rewritten(before, passes)))
        if not (proof := prove(before, read_back)).proved:
            unproved[case] = proof.reason
    assert unproved == {}
