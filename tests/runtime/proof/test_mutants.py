"""Attacks the prover: no mutant that it proves may run differently. PASSLENS_PROOF_MUTANTS widens this."""

import os
import random
from functools import cache

import numpy as np
import pytest

import passlens
from passlens.graph import Output
from passlens.graph.tensors import from_array, to_array
from passlens.passes.check import problems_of
from passlens.runtime.proof import prove
from support.mutations import mutant as damaged
from support.reference import CASES, expected, load_case

MUTANTS = int(os.environ.get("PASSLENS_PROOF_MUTANTS", "600"))
BATCHES = 3
PIPELINES = ([], ["functionalize"], ["partition"], ["functionalize", "lower"])
SMALL = [case for case in CASES if not case.startswith("bad_") and expected(case)["nodes"] < 140]
SWAPS = {"AddV2": "Sub", "Sub": "AddV2", "Mul": "AddV2", "Less": "LessEqual", "Identity": "Neg"}
SWAPS |= {"Exit": "Identity", "NextIteration": "Identity", "LoopCond": "Identity", "NoOp": "ControlTrigger"}


@cache
def rewritten(case, pipeline):
    graph = load_case(case).fork(fetches=tuple(expected(case)["fetches"]))
    return graph, passlens.run_pipeline(graph, PIPELINES[pipeline]).graph


def mutate(graph, pick):
    """One edit, most often one that leaves the graph valid. Returns what it was."""
    node = pick.choice(graph.all_nodes())
    body = graph.nodes(node.function)
    other, slot = pick.choice(body), pick.randrange(len(node.inputs) or 1)
    kind = pick.choice(
        ["port", "input", "bypass", "swap", "drop", "drop", "wait", "move", "op", "attr", "device"]
    )
    if kind in ("drop", "move"):
        node = pick.choice([each for each in graph.all_nodes() if each.controls] or [node])
        controls = pick.sample(node.controls, max(0, len(node.controls) - 1))
        graph.update(
            node, controls=controls + [pick.choice(graph.nodes(node.function)).id] * (kind == "move")
        )
    elif kind == "wait" and not node.is_implicit:
        graph.add_controls(node, [other.id])
    elif kind == "port" and node.inputs:
        graph.set_input(node, slot, Output(node.inputs[slot].node, 1 - min(1, node.inputs[slot].port)))
    elif kind == "input" and node.inputs:
        alike = [each for each in body if each.op == graph[node.inputs[slot].node].op]
        graph.set_input(node, slot, pick.choice(alike).out(node.inputs[slot].port))
    elif kind == "bypass" and node.inputs and (above := graph[node.inputs[slot].node].inputs):
        graph.set_input(node, slot, above[0])
    elif kind == "swap":
        graph.update(node, inputs=node.inputs[::-1])
    elif kind == "op" and node.op in SWAPS:
        graph.update(node, op=SWAPS[node.op])
    elif kind == "device":
        graph.update(node, device=other.device)
    elif kind == "attr" and node.attrs:
        name = pick.choice(list(node.attrs))
        value = node.attrs[name]
        if name == "value" and to_array(value).dtype.kind in "if":
            value = from_array(to_array(value) + 1, value.dtype)
        elif type(value) in (bool, int):
            value = type(value)(not value)
        else:
            value = pick.choice([each.attrs[name] for each in graph.all_nodes() if name in each.attrs])
        graph.update(node, attrs=node.attrs.updated(**{name: value}))
    return f"{kind} at {node.name}"


def outcome(graph, case, feeds, seed):
    answers = expected(case)
    got = passlens.run(graph, feeds, answers["fetches"], init=answers["init"], seed=seed, max_steps=50_000)
    if got.failure:
        return "fails"
    return {name: np.asarray(value).tolist() for name, value in (got.values | got.variables).items()}


@cache
def outcomes_of_original(case):
    runs = expected(case)["runs"]
    return [[outcome(load_case(case), case, run["feeds"], seed) for seed in range(4)] for run in runs]


def errors(graph):
    return {problem.code for problem in problems_of(graph) if problem.severity == "error"}


@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_mutant_that_is_proved_runs_as_the_original(batch):
    proved, refused, wrong = 0, 0, []
    for seed in range(batch, MUTANTS, BATCHES):
        pick = random.Random(seed)
        case, pipeline = pick.choice(SMALL), pick.randrange(len(PIPELINES))
        before, correct = rewritten(case, pipeline)
        after, edits = correct.fork(), []
        while len(after.journal.edits) < 1 + seed % 4 // 3:
            edits.append(mutate(after, pick))
        if not prove(before, after).proved or errors(after) - errors(correct):
            refused += 1
            continue
        proved += 1
        for run, allowed in zip(expected(case)["runs"], outcomes_of_original(case), strict=True):
            if any(outcome(after, case, run["feeds"], order) not in allowed for order in (0, 1)):
                wrong.append((seed, case, PIPELINES[pipeline], edits[-2:]))
                break
    assert wrong == []
    assert min(proved, refused) > MUTANTS / BATCHES / 10


def test_a_damaged_graph_gets_an_answer():
    answers = [prove(graph, graph.fork()) for graph in map(damaged, range(MUTANTS // 3))]
    assert all(answer.proved != bool(answer.reason) for answer in answers)
    assert {answer.proved for answer in answers} == {True, False}
