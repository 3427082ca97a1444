"""A damaged graph gives a result, a failure or a refusal. PASSLENS_FUZZ_CASES raises the count."""

import os
from contextlib import suppress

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


def test_runs_end_and_can_be_explained():
    for seed in range(CASES):
        with suppress(passlens.PasslensError):
            run_and_explain(mutant(seed), seed)


def test_a_graph_never_differs_from_itself():
    for seed in range(CASES // 4):
        graph = mutant(seed)
        with suppress(passlens.PasslensError):
            verdict = passlens.verify(graph, graph.fork(), runs=2)
            assert verdict.outcome != "differs", (seed, verdict.summary)
