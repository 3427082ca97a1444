"""The nesting of a graph's If and While nodes, spelled as in the reference cases."""

from collections import Counter

from passlens.dialects.tensorflow import kinds
from passlens.graph.functions import callees


def outline(graph, function=""):
    def spell(node):
        roles = sorted((role.replace("es[", "").rstrip("]"), name) for role, name in callees(graph, node))
        return f"{node.op}({', '.join(f'{role}[{outline(graph, name)}]' for role, name in roles)})"

    return " ".join(sorted(spell(node) for node in graph.nodes(function) if callees(graph, node)))


def op_counts(graph):
    return Counter(node.op for node in graph.all_nodes())


def raw_control_flow(graph):
    """The names of the Switch, Merge, Enter, Exit, NextIteration and LoopCond nodes in any body."""
    return sorted(node.name for node in graph.all_nodes() if node.op in kinds.CONTROL_FLOW)
