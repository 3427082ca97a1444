"""Highly regular shapes, on which colour refinement alone cannot decide."""

import itertools
import random

import networkx as nx
import pytest

from passlens.passes.patterns.signature import Shape, canonical


def shape_of(graph):
    graph = nx.convert_node_labels_to_integers(graph).to_directed()
    links = (tuple((1, 0, src) for src in graph.predecessors(node)) for node in range(len(graph)))
    return Shape(("Mul",) * len(graph), tuple(links))


def shrikhande():
    steps = [(0, 1), (1, 0), (1, 1)]
    return nx.Graph(
        ((x, y), ((x + a) % 4, (y + b) % 4)) for x in range(4) for y in range(4) for a, b in steps
    )


REGULAR = {
    "one-way ring": nx.cycle_graph(5, nx.DiGraph),
    "two-way ring": nx.cycle_graph(5),
    "chain": nx.path_graph(5, nx.DiGraph),
    "star": nx.star_graph(24),
    "bipartite": nx.complete_bipartite_graph(8, 8),
    "binary tree": nx.balanced_tree(2, 4),
    "frucht": nx.frucht_graph(),
    "petersen": nx.petersen_graph(),
    "rook": nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4)),
    "shrikhande": shrikhande(),
    "rings of 3, 3 and 6": nx.disjoint_union_all(map(nx.cycle_graph, (3, 3, 6))),
    "rings of 6 and 6": nx.disjoint_union_all(map(nx.cycle_graph, (6, 6))),
}


@pytest.mark.parametrize("name", REGULAR)
def test_every_order_of_the_nodes_gives_one_form(name):
    shape, rng = shape_of(REGULAR[name]), random.Random(0)
    form, order = canonical(shape)
    assert shape.reordered(order) == form
    for _ in range(6):
        assert canonical(shape.reordered(rng.sample(order, len(order))))[0] == form


def test_different_shapes_have_different_forms():
    assert len({canonical(shape_of(graph))[0] for graph in REGULAR.values()}) == len(REGULAR)


def test_forms_agree_with_isomorphism_on_random_cubic_graphs():
    graphs = [nx.random_regular_graph(3, 8, seed) for seed in range(25)]
    forms = [canonical(shape_of(graph))[0] for graph in graphs]
    for (a, form_a), (b, form_b) in itertools.combinations(zip(graphs, forms, strict=True), 2):
        assert (form_a == form_b) == nx.is_isomorphic(a, b)
