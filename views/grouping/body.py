"""The nodes and edges that are drawn for one function, or for the top level."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from ...dialects import dialect_of
from ...dialects.expressions import counted_heading, test_of
from ...graph import CONTROL, Graph, Node
from ...graph.control import Control
from ...graph.dialect import Channel, Dialect, Traits
from ...graph.functions import callees
from ...graph.node import IMPLICIT_OPS
from .endpoints import Endpoint, endpoints_of
from .groups import Group, Member

TRANSFER = -2
"""The port at both ends of the line from a Send to its Recv, which is no edge of the graph."""

SMALL = 90
"""A group of up to this many nodes is drawn much as it is. A larger one is summarised."""

_SAMPLE = 40

PlainEdge = tuple[int, int, int, int]
"""Equal to the `Edge` with the same fields, and several times quicker to make."""

Calls = list[tuple[str, str]]
"""(role, function) for each library function that a node calls, in reading order."""


@dataclass(eq=False)
class Body:
    graph: Graph
    """For names, tests and types. It lacks the nodes that a history adds."""
    dialect: Dialect
    function: str
    nodes: dict[int, Node]
    rewired: dict[int, list[PlainEdge]]
    """All the edges into each node that has other edges here than its own inputs."""
    calls: dict[int, Calls] = field(default_factory=dict)
    controls: dict[int, Control | None] = field(default_factory=dict)
    """How each of those nodes runs its functions."""
    sizes: dict[int, int] = field(default_factory=dict)
    """How many nodes are in the functions that each of those nodes reaches."""
    stand_ins: dict[int, int] = field(default_factory=dict)
    """For a node that the analysed graph lacks, one that it has and whose groups it joins."""
    later_ops: dict[int, str] = field(default_factory=dict)
    """The last op of each node that a pass turns into another."""
    counters: frozenset[int] = frozenset()
    """Nodes that a pass adds only to count a loop's trips."""
    absorbed: dict[int, list[Node]] = field(default_factory=dict)
    """The nodes that were folded into each of their users."""
    _ops: dict[Group, Counter[str]] = field(default_factory=dict, init=False)
    _inflows: dict[Group, list[PlainEdge]] = field(default_factory=dict, init=False)

    def traits(self, node_id: int) -> Traits:
        return self.dialect.traits(self.nodes[node_id])

    @property
    def is_in_large_graph(self) -> bool:
        return len(self.graph.by_id) > SMALL

    @cached_property
    def implicit(self) -> set[int]:
        return {node.id for node in self.nodes.values() if node.op in IMPLICIT_OPS}

    @cached_property
    def endpoints(self) -> dict[int, Endpoint]:
        return endpoints_of(self.graph, self.function, self.is_in_large_graph)

    def test(self, node_id: int | None) -> str:
        """As code; empty for a broken loop that has none."""
        return (
            test_of(self.graph, self.graph[node_id]) if node_id is not None and node_id in self.graph else ""
        )

    def control_title(self, node_id: int) -> str:
        """The op and the test of a node that branches or loops; a `for` if it only counts its trips."""
        counted = counted_heading(self.graph, self.graph[node_id]) if node_id in self.graph else ""
        return counted or f"{self.dialect.conventions.op_title(self.nodes[node_id].op)} {self.test(node_id)}"

    def title_of(self, group: Group) -> str:
        """A test is written out only when its box shows."""
        if group.kind == "loop" and (test := self.test(group.anchor)):
            return f"while {test}"
        if group.kind == "wrapper" and group.anchor is not None:
            return self.control_title(group.anchor)
        return f"{group.title} {self.test(group.anchor)}" if group.kind == "if" else group.title

    def is_gradient(self, member: Member) -> bool:
        """Whether most of a group computes gradients, going by a sample of its nodes."""
        scope = self.dialect.conventions.gradient_scope
        if scope is None or isinstance(member, int):
            return False
        sample = member.nodes[:: len(member.nodes) // _SAMPLE + 1]
        return 2 * sum(scope in self.nodes[node_id].name for node_id in sample) > len(sample)

    def is_named_input(self, node_id: int) -> bool:
        """Not one of the numbered inputs of a converted function, which may be hundreds of weights."""
        return (
            self.traits(node_id).input and self.nodes[node_id].op not in self.dialect.conventions.routine_ops
        )

    @cached_property
    def back_edge_ops(self) -> frozenset[str]:
        return ops_with(self.dialect, "next_iteration")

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
        nodes, back_edge_ops = self.nodes, self.back_edge_ops
        for src, _, dst, _ in self.edges():
            if nodes[src].op not in back_edge_ops:
                found[dst].append(src)
        return found

    @cached_property
    def recv_users(self) -> dict[int, int]:
        """A user of each Recv, which is named for the far end of its transfer but belongs at this one."""
        recv_ops = ops_with(self.dialect, "recv")
        recvs = {node.id for node in self.nodes.values() if node.op in recv_ops}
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
    nodes, dialect = graph.nodes(function), dialect_of(graph)
    by_id = {node.id: node for node in nodes}
    rewired = {edge[2]: [*edges_into([by_id[edge[2]]]), edge] for edge in transfers_among(dialect, nodes)}
    calls = calls_among(graph, nodes)
    controls = {caller: dialect.control(graph, by_id[caller]) for caller in calls}
    return Body(graph, dialect, function, by_id, rewired, calls, controls)


@cache
def ops_with(dialect: Dialect, *traits: str) -> frozenset[str]:
    """The ops that have any of these traits, for loops that cannot afford a call for each node."""
    return frozenset(op for op, has in dialect.op_traits.items() if any(getattr(has, t) for t in traits))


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


def transfers_among(dialect: Dialect, nodes: Iterable[Node]) -> list[PlainEdge]:
    """A line from each Send to the Recvs on its channel."""
    sends: dict[Channel, int] = {}
    recvs: defaultdict[Channel, list[int]] = defaultdict(list)
    transferring = ops_with(dialect, "send", "recv")
    for node in nodes:
        if node.op in transferring and (channel := dialect.channel(node)).tensor:
            if dialect.traits(node).send:
                sends.setdefault(channel, node.id)
            else:
                recvs[channel].append(node.id)
    return [(send, TRANSFER, recv, TRANSFER) for channel, send in sends.items() for recv in recvs[channel]]


def calls_among(graph: Graph, nodes: list[Node]) -> dict[int, Calls]:
    """Reading attributes is slow, so an op that can name no function is searched only at its first node."""
    dialect, calls = dialect_of(graph), {}
    plain_ops = set(IMPLICIT_OPS)
    for node in nodes if graph.functions else ():
        if node.op not in plain_ops:
            named = callees(graph, node)
            if control := dialect.control(graph, node):
                named = _in_reading_order(control, named)
            if known := [(role, name) for role, name in named if name in graph.functions]:
                calls[node.id] = known
            elif not named and not dialect.may_name_functions(graph, node.op):
                plain_ops.add(node.op)
    return calls


def _in_reading_order(control: Control, named: Calls) -> Calls:
    """A loop's test before its body, and else before then, as at a Switch. Other functions come last."""
    ordered, rest = [], list(named)
    for position, function in enumerate(control.functions):
        found = next((at for at, (_, name) in enumerate(rest) if name == function), None)
        ordered.append((str(position), function) if found is None else rest.pop(found))
    return ordered + rest
