import random

import networkx as nx

import passlens
from passlens.passes.loops import find_loops
from passlens.passes.scc import strong_components
from support.reference import each_case, expected, load_case
from support.sketch import names, sketch


@each_case()
def test_components_and_loops_equal_the_recorded_ones(case):
    graph, recorded = load_case(case), expected(case)["scc"]
    found = find_loops(graph)
    assert sorted(names(graph, component) for component in found.components) == recorded["components"]
    loops = {graph[loop.back_edge].name: names(graph, loop.nodes) for loop in found.loops}
    assert loops == recorded["cycle_through"]


def test_tarjan_agrees_with_networkx_on_random_graphs():
    for seed in range(200):
        digraph = nx.gnp_random_graph(14, random.Random(seed).uniform(0.03, 0.25), seed, directed=True)
        theirs = [sorted(part) for part in nx.strongly_connected_components(digraph) if len(part) > 1]
        assert sorted(strong_components(nx.to_dict_of_lists(digraph))) == sorted(theirs)


def test_a_long_ring_needs_no_recursion():
    size = 100_000
    assert strong_components({node: [(node + 1) % size] for node in range(size)}) == [list(range(size))]


def test_a_self_edge_is_no_cycle():
    assert find_loops(sketch("a Neg a")).components == []


def test_swapping_variables_give_empty_loops():
    graph = sketch("a Merge x na", "b Merge x nb", "na NextIteration b", "nb NextIteration a ^b", "x Const")
    assert [names(graph, loop.nodes) for loop in find_loops(graph).loops] == [[], ["b", "nb"]]


def test_a_cycle_without_next_iteration_is_reported():
    result = passlens.run_pipeline(load_case("bad_cycle_without_next_iteration"), "loops")
    [problem] = result.problems
    assert (problem.code, names(result.graph, problem.nodes)) == ("illegal-cycle", ["a", "b"])


def test_loops_are_what_stays_on_a_cycle_with_one_back_edge_kept(monkeypatch):
    monkeypatch.setattr("passlens.passes.loops._BACK_EDGES_A_SWEEP", 3)
    for seed in range(150):
        pick = random.Random(seed)
        digraph = nx.gnp_random_graph(12, pick.uniform(0.1, 0.25), seed, directed=True)
        back_edges = set(pick.sample(range(12), 5))
        ops = {node: "NextIteration" if node in back_edges else "Merge" for node in digraph}
        graph = sketch(*(f"n{n} {ops[n]} " + " ".join(f"n{src}" for src in digraph.pred[n]) for n in digraph))
        found = find_loops(graph)
        for loop in found.loops:
            kept = set(found.components[loop.component]) - (back_edges - {loop.back_edge})
            cycles = nx.strongly_connected_components(digraph.subgraph(kept))
            assert loop.nodes == sorted(node for cycle in cycles if len(cycle) > 1 for node in cycle)
        assert len(found.loops) == len(back_edges & {node for part in found.components for node in part})
