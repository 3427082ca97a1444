"""A damaged graph gives a result, a failure or a refusal. PASSLENS_FUZZ_CASES raises the count."""

import os
from collections import Counter

import passlens
from passlens.graph.journal import Journal
from passlens.graph.narrator import Recorder
from passlens.graph.replay import Replay
from passlens.runtime.explanations import explain_failure, why_dead, why_waiting
from passlens.runtime.narration import Narration
from passlens.runtime.running import execute
from passlens.runtime.settings import Settings
from passlens.views.charts.runs import message_summary, timeline_figure, traffic_figure
from support.mutations import mutant

CASES = int(os.environ.get("PASSLENS_FUZZ_CASES", "120"))


def run_and_explain(graph, seed):
    journal = Journal()
    trace = Narration(Recorder(journal))
    inputs = (node for node in graph.nodes() if node.op == "Placeholder")
    feeds = {node.name: 1 for node in inputs} if seed % 2 else {}
    result = execute(graph, Settings(feeds, seed=seed % 3, max_steps=400), observer=trace)
    trace.conclude(result.failure, result.values)
    assert bool(result.failure) != bool(result.values)
    if result.failure:
        explain_failure(graph, trace, result.failure.code, graph[result.failure.nodes[0]])
    for node in graph.all_nodes():
        why_waiting(graph, trace, node, seed % (len(trace.firings) + 1))
    for firing in trace.firings:
        assert not (firing.dead or firing.received_dead) or why_dead(firing).reasons
    replay = Replay(graph, journal)
    assert all(replay.sentence(number + 1) for number in range(len(replay)))
    timeline_figure(trace, 0), traffic_figure(trace), message_summary(trace)
    return result.failure.code if result.failure else "ran"


def outcomes(attempt, cases):
    """How often each came about. A refusal is one of them, so that refusing everything can be noticed."""
    counts = Counter()
    for seed in range(cases):
        graph = mutant(seed)
        try:
            counts[attempt(graph, seed)] += 1
        except passlens.PasslensError:
            counts["refused"] += 1
    return counts


def test_runs_end_and_can_be_explained():
    counts = outcomes(run_and_explain, CASES)
    assert counts["ran"] > CASES / 6 and counts["invalid-graph"] > CASES / 6, counts
    assert counts["refused"] < CASES / 4, counts


def test_a_graph_never_differs_from_itself():
    counts = outcomes(lambda graph, seed: passlens.verify(graph, graph.fork(), runs=2).outcome, CASES // 4)
    assert not counts["differs"] and counts["same"] > CASES / 24, counts
