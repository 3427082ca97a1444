"""The passes that fix a model, on random wirings and on damaged graphs."""

import os
import random

import pytest

import passlens
from passlens import runtime
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.passes.check import problems_of
from passlens.passes.pin.predicates import predicates_of
from passlens.passes.tensorflow.cond_states import cond_states_of
from passlens.passes.tensorflow.frames import frames_of
from passlens.passes.tensorflow.reproducer import reproducer
from support.faults import applied, errors_of
from support.reference import CASES, expected, load_case
from support.wiring import random_wiring

SEEDS = range(int(os.environ.get("PASSLENS_RANDOM_PROGRAMS", 25)))
SMALL_CASES = [case for case in CASES if expected(case)["nodes"] < 80]
OPS = ["Switch", "RefSwitch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "Identity"]
OPS += ["Const", "ControlTrigger", "ReadVariableOp", "If", "While", "Case", "PartitionedCall", "_Recv", ""]


def outcome(graph, feeds, output):
    """A fetch's value and the variables after it, or None if the run fails."""
    run = runtime.run(
        graph, {name: v for name, v in feeds.items() if graph.find(name[:-2])}, [output], init=["init"]
    )
    return None if run.failure else (run.values, run.variables)


@pytest.mark.parametrize("seed", SEEDS)
def test_pinning_a_predicate_is_the_same_as_feeding_it(seed):
    graph, outputs, _, runs = random_wiring(seed)
    # Feeding is defined only outside loops and branches, so there the inputs that it comes from are pinned.
    tensors = [guard.tensor for guard in predicates_of(graph)]
    state_of = cond_states_of(graph).on
    free = [t for t in tensors if not state_of(t).conditions and not frames_of(graph).of[t.node].parent]
    for feeds in runs[:2]:
        pins = dict(list(feeds.items())[: 1 + seed % 3])
        pins |= {graph.tensor_name(tensor): seed % 2 for tensor in free[:1]}
        pinned = applied(
            graph, [f"pin{{tensor={name} value={value}}}" for name, value in reversed(pins.items())]
        )
        assert errors_of(pinned) == [] or errors_of(graph)
        rest = {name: value for name, value in feeds.items() if name not in pins}
        for output in outputs:
            wanted = outcome(graph, feeds | pins, output)
            if pinned.find(output.removeprefix("^").removesuffix(":0")):
                assert outcome(pinned, rest, output) == wanted
            else:
                assert wanted is None or output.startswith("^")


@pytest.mark.parametrize("seed", SEEDS)
def test_lowering_keeps_the_values_and_effects_of_a_functionalized_wiring(seed):
    graph, outputs, _, runs = random_wiring(seed)
    functional = passlens.run_pipeline(graph, "functionalize").graph
    lowered = applied(functional, "lower")
    for feeds in runs[:2]:
        for output in outputs:
            assert outcome(lowered, feeds, output) == outcome(functional, feeds, output)


def damaged(seed):
    rng = random.Random(seed)
    case = rng.choice(SMALL_CASES)
    graph_def = to_graph_def(
        applied(load_case(case), "functionalize" if seed % 3 == 0 and "bad" not in case else "")
    )
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    for _ in range(rng.randint(1, 4)):
        if not (nodes := rng.choice(bodies)):
            continue
        node, other = rng.choice(nodes), rng.choice(nodes)
        match rng.randrange(7):
            case 0:
                nodes.remove(node)
            case 1:
                node.op = rng.choice(
                    OPS + [function.signature.name for function in graph_def.library.function]
                )
            case 2 if node.input:
                node.input[rng.randrange(len(node.input))] = rng.choice(other.input or [other.name])
            case 3 if node.input:
                del node.input[rng.randrange(len(node.input))]
            case 4:
                node.input.append(rng.choice(["^", ""]) + other.name)
            case 5 if node.attr and other.attr:
                node.attr[rng.choice(sorted(node.attr))].CopyFrom(other.attr[rng.choice(sorted(other.attr))])
            case _:
                node.name = other.name
    return read_graph_def(graph_def), rng


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_graph_gets_a_diagnosis_and_never_a_crash(seed):
    for graph, rng in map(damaged, range(seed * 8, seed * 8 + 8)):
        assert all(node in graph for problem in problems_of(graph) for node in problem.nodes)
        nodes = graph.nodes()
        pins = [guard.pin_spec(graph, rng.choice(guard.values)) for guard in predicates_of(graph)[:2]]
        for spec in ["repair", "lower", "pin", f"prune{{outputs={nodes[-1].name}}}", *pins]:
            result = passlens.run_pipeline(graph, spec)
            failure = result.failure and result.failure.code
            assert failure not in ("crashed", "invalid-edit"), (
                spec,
                result.failure,
                result.stages[-1].traceback,
            )
            assert errors_of(graph) or not errors_of(result.graph), spec
        problems_of(reproducer(graph, [rng.choice(graph.all_nodes()).id]))
