"""Numbers that sum up a node's surroundings, and are equal for nodes that correspond.

A sweep in topological order folds all of a node's ancestors into one hash, however deep the graph is.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import Graph, Node
from .labels import Labels, kind_of


class Link(NamedTuple):
    """An edge, seen from one of its ends."""

    is_input: bool
    src_port: int
    dst_port: int
    other: int


def links_of(graph: Graph, node: int) -> list[Link]:
    inputs = [Link(True, src_port, slot, src) for src, src_port, _, slot in set(graph[node].in_edges())]
    return inputs + [Link(False, src_port, slot, dst) for _, src_port, dst, slot in graph.out_edges(node)]


class Fingerprints:
    """For the unmatched nodes of one body. `anchors` numbers a matched node as it does its partner."""

    def __init__(
        self, graph: Graph, nodes: list[Node], labels: Labels, anchors: Callable[[int], int]
    ) -> None:
        self.links = {node.id: links_of(graph, node.id) for node in nodes}
        self._anchors = anchors
        dialect = dialect_of(graph)
        self._back_edges = {node.id for node in nodes if dialect.traits(node).next_iteration}
        order = self._topological_order()

        self.op = {node.id: hash(kind_of(graph, node)) for node in nodes}
        self.label = {node.id: labels.of(node) for node in nodes}
        self.ancestors = self._sweep(order, self.label, over_inputs=True)
        self.descendants = self._sweep(order[::-1], self.label, over_inputs=False)
        both = {node: hash((self.ancestors[node], self.descendants[node])) for node in self.links}
        _mix_in_frames(both, {node.id: dialect.frame(node) for node in nodes if dialect.traits(node).enter})
        self.whole = self._sweep(order[::-1], self._sweep(order, both, over_inputs=True), over_inputs=False)

    def is_inner(self, node: int) -> bool:
        return len({link.is_input for link in self.links[node]}) == 2

    def _topological_order(self) -> list[int]:
        """Back edges aside. The nodes on or after an illegal cycle are left out."""
        forward = {
            node: [link.other for link in links if not link.is_input and link.other in self.links]
            for node, links in self.links.items()
            if node not in self._back_edges
        }
        waiting = Counter(user for users in forward.values() for user in users)
        order = [node for node in self.links if not waiting[node]]
        for node in order:
            for user in forward.get(node, ()):
                waiting[user] -= 1
                if not waiting[user]:
                    order.append(user)
        return order

    def _sweep(self, order: list[int], start: dict[int, int], *, over_inputs: bool) -> dict[int, int]:
        swept, anchors, back_edges = dict(start), self._anchors, self._back_edges
        for node in order:
            total = 0
            for is_input, src_port, dst_port, other in self.links[node]:
                if is_input == over_inputs:
                    # Across a back edge the value would depend on how far the sweep has come.
                    known = start if (other if is_input else node) in back_edges else swept
                    total += hash(
                        (str(known[other] if other in known else anchors(other)), src_port, dst_port)
                    )
            swept[node] = hash((start[node], total))
        return swept


def _mix_in_frames(numbers: dict[int, int], enters: dict[int, Hashable]) -> None:
    """Enters that share a frame belong together, even where no edge says so."""
    frames: Counter[Hashable] = Counter()
    for node, frame in enters.items():
        frames[frame] += numbers[node]
    for node, frame in enters.items():
        numbers[node] = hash((numbers[node], frames[frame]))
