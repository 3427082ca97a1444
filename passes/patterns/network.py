"""A graph as the search walks it: who is linked to whom and how, and which producers come as a group."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.dialect import Feature
from ...graph.node import MISSING
from ..engine import Context
from .ports import port_pair, traits_of
from .signature import Shape


class Network:
    def __init__(self, graph: Graph, nodes: list[Node]) -> None:
        self.ops = {node.id: node.op for node in nodes}
        self.inbound: dict[int, dict[int, list[tuple[int, int]]]] = {}
        """The port pairs of the links into a node, by producer."""
        self.groups: dict[int, list[frozenset[int]]] = {}
        """Producers of which a set that holds the node must hold all or none."""
        for node in nodes:
            self._read(graph, node)

        numbers: dict[Any, int] = defaultdict(lambda: len(numbers))
        self.labels = {n: numbers[op, *self.inbound[n].get(n, ())] for n, op in self.ops.items()}
        """Equal for nodes that look alike by themselves."""
        self.neighbours: dict[int, dict[int, int]] = {node: {} for node in self.ops}
        """With a number that is equal for pairs that are linked alike."""
        for node, producers in self.inbound.items():
            for src in (src for src in producers if src != node and src in self.ops):
                there, back = tuple(producers[src]), tuple(self.inbound[src].get(node, ()))
                self.neighbours[node][src], self.neighbours[src][node] = (
                    numbers[there, back],
                    numbers[back, there],
                )

    def _read(self, graph: Graph, node: Node) -> None:
        traits = traits_of(graph, node)
        inbound = self.inbound[node.id] = {}
        for pair, src in sorted((port_pair(edge, traits), edge.src) for edge in node.in_edges()):
            inbound.setdefault(src, []).append(pair)
        data = [src for src, _ in node.inputs] if traits.all_inputs_or_none else ()
        self.groups[node.id] = [group for group in map(frozenset, (data, node.controls)) if len(group) > 1]

    def shape_of(self, members: Sequence[int]) -> Shape:
        links = (
            tuple((*pair, at) for at, src in enumerate(members) for pair in self.inbound[node].get(src, ()))
            for node in members
        )
        return Shape(tuple(self.ops[node] for node in members), tuple(links))


def report_faults(ctx: Context, nodes: list[Node]) -> None:
    """What TensorFlow's analyzer refuses. Here the search goes on, with the nodes as they are."""
    graph = ctx.graph
    uses = Counter((node.function, node.name) for node in nodes)
    if twins := [node for node in nodes if uses[node.function, node.name] > 1]:
        ctx.report("error", "duplicate-name", "{} do not have names of their own.", twins)
    if dangling := [node for node in nodes if any(graph[src].op == MISSING for src in node.producers())]:
        ctx.report(
            "error", "missing-input", "An input of {} is not in the graph, so it is in no pattern.", dangling
        )
    most = {node.id: traits_of(graph, node).most_inputs for node in nodes}
    if crowded := [
        node for node in nodes if (limit := most[node.id]) is not None and len(node.inputs) > limit
    ]:
        ctx.report("error", "too-many-inputs", "There are more data inputs than the op takes on {}.", crowded)
    dialect, examples = dialect_of(graph), {node.op: node for node in nodes}
    unknown = {op for op, node in examples.items() if dialect.input_count(graph, node) is None}
    if unknown and Feature.OP_TABLE in dialect.features:
        template = "The op table does not have {}, so their inputs are matched by position."
        ctx.report("note", "unknown-op", template, unknown)
