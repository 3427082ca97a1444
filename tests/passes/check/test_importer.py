"""`check` against TensorFlow's importer, in both directions."""

import os

import pytest

from passlens.passes.check import problems_of
from passlens.passes.check.diagnosis import Question, diagnose
from passlens.runtime.frameworks import tensorflow_types
from support.faults import constant, typed
from support.import_mutants import import_error, mutant
from support.needs import needs_tensorflow

pytestmark = needs_tensorflow

MUTANTS = int(os.environ.get("PASSLENS_RANDOM_PROGRAMS", 25)) * 10
ON_IMPORT = {
    *("illegal-name", "removed-op", "unsupported-version", "bad-attribute", "missing-attribute"),
    *("function-named-as-op", "dangling-input", "no-such-output", "type-mismatch", "duplicate-name"),
}
"""The errors that the importer itself must object to, at the top level."""


def test_no_refusal_goes_unreported_and_no_such_error_is_made_up(monkeypatch):
    monkeypatch.setattr(tensorflow_types, "in_worker", lambda extra, work, *arguments: work(*arguments))
    wrong, refused = [], 0
    for seed in range(MUTANTS):
        case, edit, graph = mutant(seed)
        found = Question(target="tensorflow").findings(graph)
        faults = [p for p in found if p.severity == "error" or p.code in ("unknown-op", "malformed-device")]
        if said := import_error(graph):
            refused += 1
            wrong += [] if faults else [(seed, case, edit, said)]
        else:
            at_top = (p for p in faults if not any(graph[node].function for node in p.nodes))
            wrong += [(seed, case, edit, p.message) for p in at_top if p.code in ON_IMPORT]
    assert wrong == []
    assert MUTANTS / 3 < refused < MUTANTS


def test_a_message_about_shapes_has_tensorflow_asked():
    graph = typed("a Const", "b Const", "sum AddV2 a b", a=constant([1, 2]), b=constant([1, 2, 3]))
    assert problems_of(graph) == []
    question = Question(import_error(graph))
    [problem] = diagnose(graph, question.findings(graph), question.message).behind
    assert (problem.code, graph[problem.nodes[0]].name) == ("shape-mismatch", "sum")
    assert problem.message.endswith("but are 2 and 3 with input shapes: [2], [3].")


@pytest.mark.parametrize("name", ["a b", "_x", "x+y", "-x"])
def test_tensorflow_s_message_on_a_name_finds_it(name):
    graph = typed("x Const")
    graph.update(graph.find("x"), name=name)
    graph.info.graph_def.node[0].name = name
    assert [p.code for p in diagnose(graph, problems_of(graph), import_error(graph)).behind] == [
        "illegal-name"
    ]
