"""A body with every node and edge that a stage has at any moment, so that one layout serves them all."""

from collections import defaultdict, deque
from dataclasses import replace

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.control import Loop
from ...graph.journal import NODES, Journal
from .body import Body, PlainEdge, body_of, by_target, edges_into, ops_with, transfers_among
from .outline import outline_cache


class History:
    """A node is drawn in the body where it began, even after a pass moves it into a new function."""

    def __init__(self, graph: Graph, journal: Journal, after: Graph) -> None:
        self.graph = graph
        self.outlines = outline_cache(graph)
        self.versions: defaultdict[int, list[Node]] = defaultdict(list)
        for store, key, _, new in journal.edits:
            if store == NODES and new:
                self.versions[key].append(new)
        dialect, new = dialect_of(after), (after[n] for n in self.versions if n in after and n not in graph)
        loops = (node for node in new if after.functions and isinstance(dialect.control(after, node), Loop))
        self.counters = frozenset(n for loop in loops for n in dialect.bookkeeping(after, loop).nodes)
        """The new nodes that only count the trips of a new loop."""
        self.stand_ins = self._find_stand_ins()
        self.touched: defaultdict[str, list[int]] = defaultdict(list)
        for node_id in self.versions:
            self.touched[self.function_of(node_id)].append(node_id)

    def function_of(self, node_id: int) -> str:
        known = self.graph.by_id.get(self.stand_ins.get(node_id, node_id))
        if known:
            return known.function
        function = self.versions[node_id][0].function if node_id in self.versions else ""
        return function if function in self.graph.functions else ""

    def _find_stand_ins(self) -> dict[int, int]:
        """A new node is grouped with its origin, or else with a neighbour. An argument prefers its user."""
        old = self.graph.by_id
        stand_ins: dict[int, int] = {}
        neighbours: defaultdict[int, list[int]] = defaultdict(list)
        for node_id, versions in self.versions.items():
            if node_id not in old and not versions[0].is_implicit:
                stand_ins |= self._origin_of(node_id)
            for src in {src for version in versions for src in version.producers()}:
                neighbours[src].append(node_id)
                neighbours[node_id].append(src)
        closing = ops_with(dialect_of(self.graph), "merge", "exit")
        anchors = sorted(neighbours.keys() & old.keys(), key=lambda n: (old[n].op not in closing, n))
        pending = deque([*anchors, *stand_ins])
        while pending:
            placed = pending.popleft()
            host = stand_ins.get(placed, placed)
            for other in neighbours[placed]:
                if (
                    other in self.versions
                    and other not in old
                    and other not in stand_ins
                    and self._may_join(other, host)
                ):
                    stand_ins[other] = host
                    pending.append(other)
        for node_id in self.versions.keys() - old.keys() - stand_ins.keys():
            stand_ins |= self._origin_of(node_id)
        return stand_ins

    def _origin_of(self, node_id: int) -> dict[int, int]:
        """The node with its origin, if it has one. An If or a While goes with the Merges that it replaces."""
        old, traits = self.graph.by_id, dialect_of(self.graph).traits
        origins = [o for o in self.versions[node_id][0].origins if o in old and self._may_join(node_id, o)]
        return {node_id: min(origins, key=lambda origin: not traits(old[origin]).merge)} if origins else {}

    def _may_join(self, new: int, old: int) -> bool:
        """A copy that was made in another existing body, as by inlining, belongs there."""
        function = self.versions[new][0].function
        return function == self.graph[old].function or (
            bool(function) and function not in self.graph.functions
        )

    def body(self, function: str) -> Body:
        first = body_of(self.graph, function)
        touched = self.touched.get(function, [])
        nodes = dict(first.nodes)
        for node_id in touched:
            versions = self.versions[node_id]
            nodes[node_id] = nodes.get(node_id, versions[0])._replace(device=versions[-1].device)
        later = edges_into([version for node_id in touched for version in self.versions[node_id]])
        transfers = transfers_among(first.dialect, nodes.values())
        targets = {*touched, *(edge[2] for edge in transfers)}
        edges = dict.fromkeys([*first.edges_to(targets & first.nodes.keys()), *later, *transfers])
        rewired = first.rewired | by_target(targets, (edge for edge in edges if edge[0] in nodes))
        later_ops = {n: op for n in touched if (op := self.versions[n][-1].op) != nodes[n].op}
        return replace(
            first,
            nodes=nodes,
            rewired=rewired,
            stand_ins=self.stand_ins,
            later_ops=later_ops,
            counters=self.counters,
        )

    def edges_missing_from(self, graph: Graph) -> set[PlainEdge]:
        """The edges of the history that `graph`, one of its moments, lacks."""
        olds = [self.graph[node_id] for node_id in self.versions if node_id in self.graph]
        ever = edges_into(olds + [version for versions in self.versions.values() for version in versions])
        return set(ever).difference(
            edges_into([graph[node_id] for node_id in self.versions if node_id in graph])
        )
