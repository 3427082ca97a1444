"""For every pass, on random graphs: recording changes nothing, and the journal can be scrubbed."""

import random

import pytest

from passlens.graph.replay import Replay
from passlens.passes.engine.registry import Pass, catalogue
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.teaching.samples import load_sample
from support.gallery import TENSORFLOW_SAMPLES
from support.random_programs import random_program

# What has to run first for a pass to have work to do.
LEAD_UP = {
    "colocate": "place",
    "add-control-loops": "place colocate",
    "split": "place colocate add-control-loops",
    "check-delivery": "partition",
    "functionalize-cond": "functionalize-while",
    "lower": "functionalize",
}


def graphs_for(name):
    graphs = [
        random_program(seed, statements=3 if name == "check-delivery" else 5, devices=3).graph
        for seed in range(4)
    ]
    graphs += [
        load_sample(sample.name)
        for sample in TENSORFLOW_SAMPLES.values()
        if sample.is_broken or sample.stage == name
    ]
    for graph in graphs:
        for spec in parse_pipeline(LEAD_UP.get(name, "")):
            graph = run_stage(graph, spec).after
        yield graph


def spec_for(name, graph):
    predicates = [node.inputs[1] for node in graph.nodes() if node.op == "Switch"]
    branching = [graph.tensor_name(p) for p in predicates if graph[p.node].op != "LoopCond"] or ["none"]
    options = {"pin": f"{{tensor={branching[0]} value=false}}", "prune": "{outputs=out0}"}
    options |= dict.fromkeys(("check-flags", "check-target", "legalize"), "{target=tf2onnx}")
    options["set-shape"] = "{tensor=a shape=[]}"
    return parse_pipeline(name + options.get(name, ""))[0]


def contents(graph):
    nodes = graph.all_nodes()
    names = [graph.find(node.name, node.function).id for node in nodes]
    members = {body: [node.id for node in graph.nodes(body)] for body in graph.bodies()}
    return nodes, dict(graph.functions), [graph.out_edges(node) for node in nodes], names, members


def state(replay, number):
    replay.seek(number)
    return contents(replay.graph), {title: dict(table) for title, table in replay.tables.items()}


@pytest.mark.parametrize(
    "name",
    sorted(name for name, entry in catalogue().items() if isinstance(entry, Pass) and not entry.expand),
)
def test_a_recorded_run_is_the_real_run_and_can_be_scrubbed(name):
    steps = 0
    for graph in graphs_for(name):
        spec, original = spec_for(name, graph), contents(graph)
        plain, recorded = run_stage(graph, spec), run_stage(graph, spec, record=True)
        assert not plain.traceback
        assert contents(recorded.after) == contents(plain.after)
        assert recorded.problems == plain.problems
        assert contents(graph) == original

        replay = Replay(graph, recorded.journal)
        replay.seek(len(replay))
        assert plain.failure or contents(replay.graph) == contents(plain.after)
        assert state(replay, 0) == (original, {title: {} for title in replay.tables})
        for number in random.Random(0).choices(range(len(replay) + 1), k=3):
            replay.seek(0)
            forwards = state(replay, number)
            replay.seek(len(replay))
            assert state(replay, number) == forwards
        for number in range(1, len(replay) + 1):
            replay.seek(number)
            assert "{}" not in "".join(text for text, _ in replay.sentence(number))
        steps += len(replay)
    assert steps > 0
