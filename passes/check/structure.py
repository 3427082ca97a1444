"""Names: each is given once, and each one used refers to something."""

from collections.abc import Iterator

from ...dialects import dialect_of
from ...graph import Graph, Node, Problem
from ...graph.node import MISSING
from ..engine.context import describe_problem


def structural_faults(graph: Graph) -> Iterator[Problem]:
    nodes = graph.all_nodes()
    yield from _duplicate_names(graph)
    for node in nodes:
        if node.op == MISSING and graph.has_consumers(node):
            template = "{} cannot run without {}, but no node has that name."
            args = (graph.consumers(node), node, graph.out_edges(node))
            yield describe_problem(graph, "error", "dangling-input", template, *args)
        elif node.control_slots and has_early_controls(node):
            template = "{} lists a control input before a data input; control inputs must come last."
            yield describe_problem(graph, "error", "control-before-data", template, node, node.in_edges())


def has_early_controls(node: Node) -> bool:
    slots = node.control_slots
    return bool(slots) and len(slots) == len(node.controls) and slots[0] < len(node.inputs)


def stale_targets(graph: Graph, node: Node) -> list[str]:
    """The gone nodes that a top-level node is to be placed with. In a function, it may name a caller's."""
    return [name for name in dialect_of(graph).colocated_with(node) if not exists(graph, name)]


def exists(graph: Graph, name: str) -> bool:
    node = graph.find(name)
    return node is not None and node.op != MISSING


def _duplicate_names(graph: Graph) -> Iterator[Problem]:
    for first, *others in graph.namesakes():
        template = "{} nodes are named {}, so an input with that name could mean any of them."
        yield describe_problem(graph, "error", "duplicate-name", template, len(others) + 1, first, others)
