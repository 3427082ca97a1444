"""Seeded mutants for verification: one small change to a graph, or to a rewrite of it, and a judge of it.

The judge runs both graphs plainly, on inputs that it draws without looking at either graph's constants.
"""

import random
from functools import cache
from typing import NamedTuple

import numpy as np

import passlens
from passlens.dialects import dialect_of
from passlens.dialects.ports import output_ports, output_type
from passlens.graph import Graph, dtypes
from passlens.graph.tensors import from_array, numpy_type, to_array
from passlens.passes.check import problems_of

from .random_programs import random_program
from .reference import CASES, expected, load_case

REWRITES = ("functionalize", "functionalize lower", "partition", "transfer-control-edges")
FAMILIES = (
    ("AddV2", "Sub", "Mul", "Maximum", "Minimum", "FloorMod", "TruncateMod", "SquaredDifference"),
    ("Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual"),
    ("Neg", "Abs", "Square", "Relu", "Relu6", "Sign", "Identity"),
    ("Tanh", "Sigmoid", "Sin", "Floor", "Ceil"),
    ("LogicalAnd", "LogicalOr"),
    ("Sum", "Max", "Min", "Mean"),
    ("AssignAdd", "AssignSub"),
    ("AssignAddVariableOp", "AssignSubVariableOp", "AssignVariableOp"),
)
_MOST_NODES, _JUDGED_FEEDS, _MOST_STEPS = 42, 40, 4000


class Original(NamedTuple):
    name: str
    graph: Graph
    fetches: tuple[str, ...]
    init: tuple[str, ...] = ()
    examples: tuple[dict, ...] = ()


class Mutant(NamedTuple):
    original: Original
    graph: Graph
    kind: str
    words: str


def arithmetic(seed):
    """A few ops with thresholds, far and near, and a branch on one of the results."""
    pick, graph = random.Random(seed), Graph()
    dtype = pick.choice((dtypes.FLOAT32, dtypes.INT32))
    typed = {"T": dtype}
    shape = {"dtype": dtype, "shape": passlens.graph.values.Shape(())}
    values = [graph.add(name, "Placeholder", attrs=shape).out() for name in "xy"]

    def operand():
        if pick.random() < 0.4:
            return pick.choice(values)
        value = from_array(pick.choice((2, 3, 6, 8, -5, 40, 300, 1000)), dtype)
        return graph.add("c", "Const", attrs={"dtype": dtype, "value": value}).out()

    def op(source):
        if pick.random() < 0.3:
            return graph.add("u", pick.choice(FAMILIES[2]), [source], attrs=typed).out()
        return graph.add("b", pick.choice(FAMILIES[0][:6]), [source, operand()], attrs=typed).out()

    for _ in range(3):
        values.append(op(pick.choice(values[-2:])))
    test = graph.add("test", pick.choice(FAMILIES[1][:5]), [values[-1], operand()], attrs=typed)
    switch = graph.add("switch", "Switch", [pick.choice(values), test.out()], attrs=typed)
    arms = [graph.add("arm", pick.choice(FAMILIES[2][:5]), [switch.out(at)], attrs=typed) for at in (0, 1)]
    merge = graph.add("merge", "Merge", [arm.out() for arm in arms], attrs={"N": 2, **typed})
    graph.add("out", "Identity", [op(merge.out())], attrs=typed)
    return Original(f"arithmetic {seed}", graph.fork(), ("out:0",))


@cache
def originals():
    found = [arithmetic(seed) for seed in range(40)]
    for case in CASES:
        answers = expected(case)
        runs = answers.get("runs") or [{"error": "none"}]
        if (
            answers["nodes"] <= _MOST_NODES
            and not case.startswith("bad_")
            and any("values" in r for r in runs)
        ):
            feeds = tuple(run["feeds"] for run in runs)
            found.append(
                Original(case, load_case(case), tuple(answers["fetches"]), tuple(answers["init"]), feeds)
            )
    for seed in range(30):
        program = random_program(seed, statements=2, depth=2, devices=1 + seed % 2, effects=False)
        if len(program.graph.by_id) <= 2 * _MOST_NODES:
            found.append(Original(f"program {seed}", program.graph, tuple(program.fetches), (), program.runs))
    return found


@cache
def _rewritten(index, passes):
    original = originals()[index]
    graph = passlens.run_pipeline(original.graph, passes).graph if passes else original.graph
    return None if any(problem.severity == "error" for problem in problems_of(graph)) else graph


def mutant(seed):
    pick = random.Random(seed)
    change = pick.choice(CHANGES)
    for _ in range(2000):
        index = pick.randrange(len(originals()))
        passes = "partition" if change is _control_loop else pick.choice(("", "", "", *REWRITES))
        if (source := _rewritten(index, passes)) is None:
            continue
        graph = source.fork()
        nodes = [node for node in graph.all_nodes() if not node.is_implicit]
        for node in pick.sample(nodes, len(nodes)):
            change(pick, graph, node)
            if graph.journal.edits:
                words = f"{originals()[index].name} [{passes}] at {node.name} ({node.op})"
                return Mutant(originals()[index], graph, change.__name__.strip("_"), words)
    raise AssertionError(f"no graph has a place for {change.__name__}")


def _op(pick, graph, node):
    for family in FAMILIES:
        if node.op in family and node.attr("T", dtypes.INT32) != dtypes.BOOL:
            graph.update(node, op=pick.choice([op for op in family if op != node.op]))


def _constant(pick, graph, node):
    tensor = dialect_of(graph).constant_value(node)
    if tensor is not None and (array := to_array(tensor).copy()).size and array.dtype.kind in "bif":
        at = pick.randrange(array.size)
        old = array.flat[at]
        new = not old if array.dtype.kind == "b" else pick.choice((old + 1, old - 1, old * 2 + 3, -old - 1))
        array.flat[at] = new
        graph.update(node, attrs=node.attrs.updated(value=from_array(array, tensor.dtype)))


def _port(pick, graph, node):
    """Another port of the same node, the operands swapped, or a neighbour's input of the same type."""
    if not node.inputs:
        return
    slot = pick.randrange(len(node.inputs))
    source = node.inputs[slot]
    producer = graph[source.node]
    choices = [producer.out(port) for port in range(len(output_ports(graph, producer) or ()))] * 3
    choices += [*producer.inputs, *node.inputs]
    dtype = output_type(graph, source)
    choices = [each for each in choices if each != source and output_type(graph, each) == dtype]
    if choices and (other := pick.choice(choices)) in node.inputs and pick.random() < 0.5:
        graph.update(node, inputs=[{source: other, other: source}.get(each, each) for each in node.inputs])
    elif choices:
        graph.set_input(node, slot, other)


def _attribute(pick, graph, node):
    attrs = {**dialect_of(graph).default_attrs(graph, node), **node.attrs}
    swaps = [{name: not value} for name, value in attrs.items() if type(value) is bool]
    swaps += [{name: value + 1} for name, value in attrs.items() if type(value) is int]
    swaps += [{name: value + "x"} for name, value in attrs.items() if type(value) is str and value]
    if "then_branch" in attrs:
        swaps += [{"then_branch": attrs["else_branch"], "else_branch": attrs["then_branch"]}] * 3
    if swaps:
        graph.update(node, attrs=node.attrs.updated(**pick.choice(swaps)))


def _control_edge(pick, graph, node):
    if node.controls and pick.random() < 0.9:
        dropped = pick.choice(node.controls)
        graph.update(node, controls=[src for src in node.controls if src != dropped])
    elif pick.random() < 0.1:
        earlier = [
            each.id for each in graph.nodes(node.function) if each.id < node.id and not each.is_implicit
        ]
        graph.add_controls(node, pick.sample(earlier, min(len(earlier), 1)))


def _device(pick, graph, node):
    graph.update(node, device=f"/job:localhost/replica:0/task:0/device:CPU:{pick.randrange(3)}")


def _control_loop(pick, graph, node):
    """One device loses the nodes that drive its part of a loop."""
    if "cloop" in node.name:
        gone = {each.id for each in graph.nodes() if "cloop" in each.name and each.device == node.device}
        for reader in graph.readers_of(gone) - gone:
            graph.update(reader, controls=[src for src in graph[reader].controls if src not in gone])
        if graph.readers_of(gone) <= gone:
            for each in gone:
                graph.remove(each)


CHANGES = (*[_op, _constant, _port] * 4, *[_attribute, _control_edge] * 3, _device, _control_loop)


@cache
def judged_feeds(name):
    """The original's own examples, then numbers of every magnitude in the shapes of those examples."""
    original = next(each for each in originals() if each.name == name)
    graph, pick = original.graph, np.random.default_rng(len(name))
    like = original.examples[0] if original.examples else {"x:0": 0, "y:0": 0}
    feeds = list(original.examples)
    for number in range(_JUDGED_FEEDS):
        scale, drawn = (3, 8, 8, 30, 400, 3000)[number % 6], {}
        for tensor, example in like.items():
            kind = numpy_type(output_type(graph, graph.tensor(tensor)))
            values = pick.uniform(-scale, scale, np.shape(example))
            drawn[tensor] = np.asarray(values > 0 if kind.kind == "b" else values.round(number % 2), kind)
        feeds.append(drawn)
    return feeds


def _outcome(original, graph, feeds, seed, most_steps):
    present = {name: value for name, value in feeds.items() if graph.find(name.partition(":")[0])}
    result = passlens.run(
        graph, present, original.fetches, init=original.init, seed=seed, max_steps=most_steps
    )
    return result.failure.code if result.failure else {**result.values, **result.variables}


def agree(old, new):
    if isinstance(old, str) or isinstance(new, str):
        return isinstance(old, str) and isinstance(new, str)
    return old.keys() == new.keys() and all(_same(old[name], new[name]) for name in old)


def _same(a, b):
    if not (isinstance(a, np.ndarray | np.generic) and isinstance(b, np.ndarray | np.generic)):
        return repr(a) == repr(b)
    is_float = a.dtype.kind == "f"
    return a.shape == b.shape and (
        np.allclose(a, b, 1e-4, 1e-6, equal_nan=True) if is_float else (a == b).all()
    )


@cache
def _expectations(name):
    """The feeds on which the original ends, and ends alike under three schedules."""
    original, found = next(each for each in originals() if each.name == name), []
    for feeds in judged_feeds(name):
        first = _outcome(original, original.graph, feeds, 0, _MOST_STEPS // 4)
        if first in ("assertion-failed", "dead-fetch") or not isinstance(first, str):
            others = (_outcome(original, original.graph, feeds, seed, _MOST_STEPS) for seed in (1, 2))
            found += [(feeds, first)] * all(agree(first, other) for other in others)
    return found


def witness(changed):
    """Feeds on which a plain run tells the mutant from its original, or None."""
    for seed, (feeds, old) in enumerate(_expectations(changed.original.name)):
        try:
            new = _outcome(changed.original, changed.graph, feeds, seed, 5 * _MOST_STEPS // 2)
        except passlens.PasslensError:
            return feeds
        if not agree(old, new):
            return feeds
    return None
