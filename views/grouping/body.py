"""The nodes and edges that are drawn for one function, or for the top level."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ...dialects.tensorflow import kinds
from ...graph import CONTROL, Graph, Node
from ...graph.functions import callees
from .groups import Group, Member

TRANSFER = -2
"""The port at both ends of the line from a Send to its Recv, which is no edge of the graph."""

PlainEdge = tuple[int, int, int, int]
"""Equal to the `Edge` with the same fields, and several times quicker to make."""

_TRANSFERRING = kinds.SEND | kinds.RECV
_ALWAYS_CALLING = kinds.IF | kinds.WHILE | kinds.CASE | kinds.CALL


@dataclass(eq=False)
class Body:
    function: str
    nodes: dict[int, Node]
    rewired: dict[int, list[PlainEdge]]
    """All the edges into each node that has other edges here than its own inputs."""
    calls: dict[int, list[tuple[str, str]]] = field(default_factory=dict)
    """(role, function) for each library function that a node calls."""
    sizes: dict[int, int] = field(default_factory=dict)
    """How many nodes are in the functions that each of those nodes reaches."""
    stand_ins: dict[int, int] = field(default_factory=dict)
    """For a node that the analysed graph lacks, one that it has and whose groups it joins."""
    later_ops: dict[int, str] = field(default_factory=dict)
    """The last op of each node that a pass turns into another."""
    absorbed: dict[int, list[Node]] = field(default_factory=dict)
    """The nodes that were folded into each of their users."""
    _ops: dict[Group, Counter[str]] = field(default_factory=dict, init=False)
    _inflows: dict[Group, list[PlainEdge]] = field(default_factory=dict, init=False)

    def edges(self) -> list[PlainEdge]:
        return self.edges_to(self.nodes)

    def edges_to(self, targets: Collection[int], unless_from: Container[int] = ()) -> list[PlainEdge]:
        nodes, rewired = self.nodes, self.rewired
        if not rewired:
            return edges_into(map(nodes.__getitem__, targets), unless_from)
        edges = edges_into((nodes[node_id] for node_id in targets if node_id not in rewired), unless_from)
        others = (edge for node_id in targets if node_id in rewired for edge in rewired[node_id])
        return edges + [edge for edge in others if edge[0] not in unless_from]

    def inflow(self, members: Iterable[Member]) -> list[PlainEdge]:
        """The edges into each member, but for those that a group keeps to itself.

        A group's are worked out once, from those of the groups in it where they are known.
        """
        members = list(members)
        edges = self.edges_to([member for member in members if isinstance(member, int)])
        for group in members:
            if isinstance(group, Group):
                edges += self._inflows[group] if group in self._inflows else self._find_inflow(group)
        return edges

    def _find_inflow(self, group: Group) -> list[PlainEdge]:
        inside = set(group.nodes)
        if any(member in self._inflows for member in group.contents):
            edges = [edge for edge in self.inflow(group.contents) if edge[0] not in inside]
        else:
            edges = self.edges_to(group.nodes, unless_from=inside)
        return self._inflows.setdefault(group, edges)

    def ops_in(self, member: Member) -> Mapping[str, int]:
        """How many of each."""
        if isinstance(member, int):
            return {self.nodes[member].op: 1}
        if member not in self._ops:
            self._ops[member] = Counter([self.nodes[node_id].op for node_id in member.nodes])
        return self._ops[member]

    @cached_property
    def sources(self) -> dict[int, list[int]]:
        """The producers of each node, back edges apart."""
        found: dict[int, list[int]] = {node_id: [] for node_id in self.nodes}
        nodes = self.nodes
        for src, _, dst, _ in self.edges():
            if nodes[src].op not in kinds.NEXT_ITERATION:
                found[dst].append(src)
        return found

    @cached_property
    def recv_users(self) -> dict[int, int]:
        """A user of each Recv, which is named for the far end of its transfer but belongs at this one."""
        recvs = {node.id for node in self.nodes.values() if node.op in kinds.RECV}
        return {src: dst for src, _, dst, _ in self.edges() if src in recvs} if recvs else {}

    @cached_property
    def depths(self) -> dict[int, int]:
        """The length of the longest path to each node."""
        sources = self.sources
        depths: dict[int, int] = {}
        pending = list(reversed(sources))
        while pending:
            node_id = pending.pop()
            if node_id < 0:
                depths[~node_id] = max((depths[src] + 1 for src in sources[~node_id]), default=0)
            elif node_id not in depths:
                depths[node_id] = 0
                pending += [~node_id, *sources[node_id]]  # The complement marks the return to a node.
        return depths


def body_of(graph: Graph, function: str) -> Body:
    nodes = graph.nodes(function)
    by_id = {node.id: node for node in nodes}
    rewired = {edge[2]: [*edges_into([by_id[edge[2]]]), edge] for edge in transfers_among(nodes)}
    return Body(function, by_id, rewired, calls_among(graph, nodes))


def edges_into(nodes: Iterable[Node], unless_from: Container[int] = ()) -> list[PlainEdge]:
    edges = []
    for node in nodes:
        slot = 0  # Counted by hand, which is quicker than `enumerate` for so few.
        for src, port in node.inputs:
            if src not in unless_from:
                edges.append((src, port, node.id, slot))
            slot += 1  # noqa: SIM113
        for src in node.controls if len(node.controls) < 2 else dict.fromkeys(node.controls):
            if src not in unless_from:
                edges.append((src, CONTROL, node.id, CONTROL))
    return edges


def by_target(targets: Iterable[int], edges: Iterable[PlainEdge]) -> dict[int, list[PlainEdge]]:
    found: dict[int, list[PlainEdge]] = {node_id: [] for node_id in targets}
    for edge in edges:
        found.setdefault(edge[2], []).append(edge)
    return found


def transfers_among(nodes: Iterable[Node]) -> list[PlainEdge]:
    """A line from each Send to the Recvs that have its key."""
    sends: dict[tuple[str, ...], int] = {}
    recvs: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for node in nodes:
        if node.op in _TRANSFERRING:
            key = tuple(node.attr(name, "") for name in ("tensor_name", "send_device", "recv_device"))
            if node.op in kinds.SEND:
                sends.setdefault(key, node.id)
            else:
                recvs[key].append(node.id)
    return [(send, TRANSFER, recv, TRANSFER) for key, send in sends.items() if key[0] for recv in recvs[key]]


def calls_among(graph: Graph, nodes: list[Node]) -> dict[int, list[tuple[str, str]]]:
    """Reading attributes is slow, so an op whose first node names no function is taken never to."""
    calls: dict[int, list[tuple[str, str]]] = {}
    plain_ops: set[str] = set()
    for node in nodes if graph.functions else ():
        if node.op not in plain_ops:
            named = callees(graph, node)
            if known := [(role, name) for role, name in named if name in graph.functions]:
                calls[node.id] = known
            elif not named and node.op not in _ALWAYS_CALLING:
                plain_ops.add(node.op)
    return calls
