"""Faults that a careless pass might leave, planted in a copy of a graph."""

from passlens.dialects.effects import is_stateful
from passlens.dialects.tensorflow import kinds


def with_swapped_branches(graph, switch):
    """The readers of a Switch's two outputs change places."""
    faulty = graph.fork()
    faulty.redirect({switch.out(0): switch.out(1), switch.out(1): switch.out(0)})
    return faulty


def without_control_edge(graph, source, node):
    faulty = graph.fork()
    faulty.update(node, controls=[each for each in node.controls if each != source.id])
    return faulty


def branch_switches(graph):
    """The Switches that are not a loop's own."""
    switches = (node for node in graph.nodes() if node.op in kinds.SWITCH)
    return [node for node in switches if graph[node.inputs[1].node].op not in kinds.LOOP_COND]


def edges_before_updates(graph):
    """(source, update) for each control edge into an op that writes a variable."""
    updates = (
        node for node in graph.nodes() if node.op.startswith(("Assign", "Apply", "Scatter", "ResourceApply"))
    )
    return [(graph[source], node) for node in updates if is_stateful(graph, node) for source in node.controls]
