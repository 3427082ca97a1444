import itertools
import random

import networkx as nx
import pytest

from passlens import run_pipeline
from passlens.graph import Cancelled
from passlens.graph.dtypes import FLOAT32, STRING
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.passes.patterns.ports import Link, port, port_model, port_name
from support.reference import load_case
from support.sketch import names, sketch

CONSTS = [f"{name} Const" for name in "abcde"]
M = [*CONSTS, "p AddN a b", "q AddN c d e e", "s Sub p q"]
N = [*CONSTS, "p IdentityN a b ^c ^d ^e", "q IdentityN c d e e", "s Sub p q"]
ARITY = {"Const": [0], "Neg": [1], "Sub": [2], "Mul": [2], "AddN": [1, 2, 3], "IdentityN": [2, 3]}


def search(graph, size, options=""):
    [stage] = run_pipeline(graph, f"patterns{{size={size} {options}}}").stages
    assert stage.failure is None, stage.traceback
    return stage.facts


def sets_in(graph, size):
    return sorted("".join(names(graph, each)) for p in search(graph, size).patterns for each in p.occurrences)


def random_graph(rng):
    """Any wiring at all: cycles, self-edges and repeated edges."""
    count, ops = rng.randint(5, 10), rng.sample(sorted(ARITY), rng.randint(1, 4))
    lines = []
    for node in range(count):
        op = rng.choice(ops)
        inputs = [f"n{rng.randrange(count)}:{rng.choice([0, 0, 0, 1])}" for _ in range(rng.choice(ARITY[op]))]
        controls = [f"^n{rng.randrange(count)}" for _ in range(rng.choice([0, 0, 0, 1, 2]))]
        lines.append(" ".join([f"n{node}", op, *inputs, *controls]))
    return sketch(*lines)


def as_networkx(graph, members):
    """Written from the rules, without the code under test."""
    result = nx.DiGraph()
    result.add_nodes_from((member, {"op": graph[member].op}) for member in members)
    for edge in (e for member in members for e in graph[member].in_edges() if e.src in members):
        slot = 0 if graph[edge.dst].op in ("Mul", "AddN") and not edge.is_control else edge.dst_port
        ports = result.get_edge_data(edge.src, edge.dst, {}).get("ports", [])
        result.add_edge(edge.src, edge.dst, ports=sorted([*ports, (edge.src_port, slot)]))
    return result


def is_admissible(graph, members):
    for node in map(graph.__getitem__, members):
        data = [src for src, _ in node.inputs] if node.op in ("Mul", "AddN", "IdentityN") else []
        if any(len({src in members for src in group}) > 1 for group in (data, node.controls)):
            return False
    return nx.is_weakly_connected(as_networkx(graph, members))


def alike(first, second):
    return nx.is_isomorphic(first, second, node_match=dict.__eq__, edge_match=dict.__eq__)


@pytest.mark.parametrize("seed", range(60))
def test_sets_equal_brute_force_and_groups_equal_isomorphism(seed):
    graph = random_graph(random.Random(seed))
    for size in range(1, 6):
        found = search(graph, size).patterns
        brute = [
            each for each in itertools.combinations(range(graph.size()), size) if is_admissible(graph, each)
        ]
        assert sorted(tuple(sorted(each)) for pattern in found for each in pattern.occurrences) == brute
        drawn = [[as_networkx(graph, each) for each in pattern.occurrences] for pattern in found]
        assert all(alike(first, other) for first, *others in drawn for other in others)
        assert not any(alike(a[0], b[0]) for a, b in itertools.combinations(drawn, 2))
        assert len({pattern.signature for pattern in found}) == len(found)


@pytest.mark.parametrize(("lines", "totals"), [(M, [8, 2, 2, 2, 2, 1, 0, 1]), (N, [8, 2, 2, 3, 4, 2, 2, 1])])
def test_graphs_m_and_n(lines, totals):
    graph = sketch(*lines)
    assert [search(graph, size).total for size in range(10)] == [0, *totals, 0]
    assert sets_in(graph, 3) == ["abp", "pqs"]
    assert "cdeq" in sets_in(graph, 4)
    assert ("cdep" in sets_in(graph, 4)) == (lines is N)


def test_the_signature_is_spelled_by_rank():
    [pattern] = search(sketch("square Mul c c", "c Const"), 2).patterns
    assert (pattern.signature, pattern.occurrences) == ("0:Const,1:Mul[i0:o0:0][i0:o0:0],", [(1, 0)])


@pytest.mark.parametrize(
    ("op", "dtype", "shapes"),
    [
        ("Mul", FLOAT32, 1),
        ("Add", FLOAT32, 1),
        ("Add", STRING, 2),
        ("Sub", FLOAT32, 2),
        ("Maximum", FLOAT32, 2),
    ],
)
def test_swapping_inputs_matters_unless_the_op_is_commutative(op, dtype, shapes):
    lines = ["a Const", "b Placeholder", f"x {op} a b", "c Const", "d Placeholder", f"y {op} d c"]
    assert len(search(sketch(*lines, x={"T": dtype}, y={"T": dtype}), 3).patterns) == shapes


def test_a_cut_off_says_so_and_misses_only_sets_around_the_busiest_nodes():
    graph = sketch("hub Const", *(f"n{i} Neg hub" for i in range(60)), "a Const", "b Abs a", "c Abs b")
    [stage] = run_pipeline(graph, "patterns{size=3 budget=500}").stages
    assert names(graph, stage.facts.unfinished) == ["hub"]
    assert [problem.code for problem in stage.problems] == ["cut-off"]
    assert stage.facts.patterns[-1].signature == "0:Abs[i0:o0:2],1:Abs[i0:o0:0],2:Const,"
    assert not stage.facts.complete and stage.facts.total < search(graph, 3).total == 60 * 59 // 2 + 1


def test_a_search_can_be_cancelled():
    with pytest.raises(Cancelled):
        run_stage(sketch(*M), parse_pipeline("patterns")[0], watch=lambda narrator: narrator.cancel())


def test_recording_changes_nothing():
    graph = load_case("while_simple")
    stage = run_stage(graph, parse_pipeline("patterns{size=4}")[0], record=True)
    assert [p.occurrences for p in stage.facts.patterns] == [p.occurrences for p in search(graph, 4).patterns]
    assert sum(step.kind == "found" for step in stage.journal.steps) == stage.facts.total


def test_occurrences_that_overlap_are_not_folded_together():
    graph = sketch("n0 Neg", *(f"n{i} Neg n{i - 1}" for i in range(1, 5)))
    [pattern] = search(graph, 2).patterns
    assert (pattern.count, list(map(sorted, pattern.disjoint_occurrences))) == (4, [[0, 1], [2, 3]])


def test_functions_are_searched_on_request():
    graph = load_case("tf2_stateless_while")
    assert search(graph, 1).total == graph.size()
    assert search(graph, 1, "functions=true").total == sum(map(graph.size, graph.bodies()))


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["a Const", "a Const"], "duplicate-name"),
        (["a Const", "b Mystery a"], "unknown-op"),
        (["a Const", "b Neg nowhere"], "missing-input"),
        (["a Const", "b Neg a a"], "too-many-inputs"),
    ],
)
def test_faults_are_reported_and_the_search_goes_on(lines, code):
    [stage] = run_pipeline(sketch(*lines), "patterns{size=1}").stages
    assert ([problem.code for problem in stage.problems], stage.facts.total) == ([code], 2)


def test_sizes_past_64_are_refused():
    assert "at most 64" in run_pipeline(sketch(*M), "patterns{size=65}").failure.message


def test_ports_sort_and_print():
    ports = [port(-1, inbound=False), port(-1, inbound=True), port(0, inbound=False), port(100, inbound=True)]
    assert (ports, list(map(port_name, ports))) == ([-2, -1, 0, 201], ["oC", "iC", "o0", "i100"])


@pytest.mark.parametrize(
    ("op", "flags", "second", "multi_inputs"),
    [
        ("Sub", (False, False), "i1", ("iC",)),
        ("Mul", (True, True), "i0", ("iC", "i0")),
        ("AddN", (True, True), "i0", ("iC", "i0")),
        ("ShapeN", (False, True), "i1", ("iC",)),
        ("QuantizedConcat", (False, True), "i1", ("iC",)),
    ],
)
def test_links_are_recorded_at_both_ends(op, flags, second, multi_inputs):
    graph = sketch("a Const", "b Const", f"n {op} a b:2 ^a ^b")
    model = port_model(graph, graph[2])
    assert (model.commutative, model.all_inputs_or_none, model.multi_inputs) == (*flags, multi_inputs)
    assert model.links == [
        Link("iC", 0, "oC"),
        Link("iC", 1, "oC"),
        Link("i0", 0, "o0"),
        Link(second, 1, "o2"),
    ]
    assert port_model(graph, graph[1]).links == [Link("oC", 2, "iC"), Link("o2", 2, second)]
