"""The order in which conditions flow through one body, and the edges that they take."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.reach import follow

VARIABLES = frozenset({"Variable", "VariableV2"})
REROUTED = kinds.MERGE | kinds.RECV
"""The only ops whose `sources` need not be their inputs."""
_WAIT_OTHERWISE = REROUTED | kinds.ENTER
_SURVEYED = kinds.CONTROL_FLOW | kinds.SEND | kinds.RECV | {"Identity"}

Vertex = int | str
"""A node, or the name of a frame."""


def fed_nodes(graph: Graph) -> set[int]:
    """The top-level nodes that the user, or a signature, is known to feed."""
    return graph.nodes_named(graph.info.fed())


def fed_nodes_of_the_file(graph: Graph) -> set[int]:
    """A Const that the file lists as an input is meant to be fed, unlike one that `pin` has made of it."""
    return {node for node in fed_nodes(graph) if graph[node].attrs.source is not None}


def flow_of(graph: Graph, function: str) -> "Flow":
    """The Flow of a body, cached until the graph changes. Treat it as read-only."""
    flows = graph.cached(_flows)
    if function not in flows:
        flows[function] = Flow(graph, function)
    return flows[function]


def _flows(graph: Graph) -> "dict[str, Flow]":
    return {}


class Flow:
    """A body with its back edges cut, each Recv joined to its Send, and each loop entered all at once.

    It keeps no hold on the graph, and so still describes the old one while a pass edits it.
    """

    def __init__(self, graph: Graph, function: str, literal: bool = False) -> None:
        members = graph.nodes(function)
        self.function = function
        self.enters: dict[str, list[Node]] = defaultdict(list)
        """By frame name."""
        self.frame_name: dict[int, str] = {}
        """Of each Enter."""
        self.loop_merges: dict[int, tuple[Output, ...]] = {}
        """With the inputs of each that are no back edges."""
        self.switches: list[Node] = []
        """Those that have their two inputs."""
        self.sent: dict[int, Output] = {}
        """The tensor that each paired Recv receives."""
        self.has_unpaired_recv = False
        self.cyclic: list[int] = []
        """Nodes that had to be visited before one of their inputs."""
        self._copies: dict[int, Output] = {}
        self._traced: dict[Output, Output] = {}
        surveyed = [node for node in members if node.op in _SURVEYED]
        self._survey(graph.by_id, surveyed)
        self._find_copies(graph, surveyed, literal)
        self.order = self._sort(graph.by_id, members)
        self.loop_tests = self._loop_tests(graph, surveyed)
        """The predicates of the loops' own Switches."""
        self.pivoted = {self.trace(n.inputs[1]) for n in self.switches if n.inputs[0] == n.inputs[1]}
        """The predicates that are switched on themselves, as by `tf.cond` and not by hand."""

    def _survey(self, nodes: Mapping[int, Node], members: list[Node]) -> None:
        sends: dict[str, Output] = {}
        recvs: list[Node] = []
        for node in members:
            op = node.op
            if op in kinds.ENTER:
                name = self.frame_name[node.id] = node.attr("frame_name", "")
                self.enters[name].append(node)
            elif op in kinds.MERGE:
                forward = [s for s in node.inputs if nodes[s.node].op not in kinds.NEXT_ITERATION]
                if len(forward) < len(node.inputs):
                    self.loop_merges[node.id] = tuple(forward)
            elif op in kinds.ANY_SWITCH and len(node.inputs) == 2:
                self.switches.append(node)
            elif op in kinds.SEND and node.inputs:
                sends[node.attr("tensor_name", "")] = node.inputs[0]
            elif op in kinds.RECV and not node.attr("client_terminated", False):
                recvs.append(node)
        self.sent = {r.id: sends[name] for r in recvs if (name := r.attr("tensor_name", "")) in sends}
        self.has_unpaired_recv = len(self.sent) < len(recvs)

    def _find_copies(self, graph: Graph, members: list[Node], literal: bool) -> None:
        """Two reads of a variable can differ, though TensorFlow takes them for one predicate."""
        nodes, copies = graph.by_id, self._copies
        for node in (node for node in members if node.op == "Identity" and node.inputs):
            if literal or nodes[node.inputs[0].node].op not in VARIABLES:
                copies[node.id] = node.inputs[0]
        copies.update(self.sent)
        for fed in () if literal or self.function else fed_nodes(graph):
            copies.pop(fed, None)

    def sources(self, node: Node) -> tuple[Output, ...]:
        """The data that a node waits for in a loop's first iteration."""
        if node.id in self.sent:
            return (self.sent[node.id],)
        return self.loop_merges.get(node.id, node.inputs)

    def producers(self, node: Node) -> list[int]:
        """The nodes behind `sources`, then the control inputs."""
        if node.op in REROUTED:
            return [source.node for source in self.sources(node)] + list(node.controls)
        return node.producers()

    def _sort(self, nodes: Mapping[int, Node], members: list[Node]) -> list[Node]:
        """Producers first, by depth-first search. A frame's name is a vertex that all its Enters wait for."""
        order: list[Node] = []
        finished: set[Vertex] = set()

        def awaited(vertex: Vertex) -> Sequence[Vertex]:
            if isinstance(vertex, str):
                return [src for enter in self.enters[vertex] for src in enter.producers()]
            return [self.frame_name[vertex]] if vertex in self.frame_name else self.producers(nodes[vertex])

        def search(start: int) -> None:
            path: list[tuple[Vertex, Iterator[Vertex]]] = [(start, reversed(awaited(start)))]
            entered: set[Vertex] = {start}
            while path:
                vertex, untried = path[-1]
                for producer in untried:
                    if producer in finished:
                        continue
                    if producer not in entered:
                        entered.add(producer)
                        path.append((producer, reversed(awaited(producer))))
                        break
                    is_frame = isinstance(vertex, str)
                    self.cyclic += [enter.id for enter in self.enters[vertex]] if is_frame else [vertex]
                else:
                    path.pop()
                    finished.add(vertex)
                    if isinstance(vertex, int):
                        order.append(nodes[vertex])

        for node in members:
            if node.id in finished:
                continue
            # Most nodes of most files come after their producers, and so need no search.
            if finished.issuperset(awaited(node.id) if node.op in _WAIT_OTHERWISE else node.producers()):
                finished.add(node.id)
                order.append(node)
            else:
                search(node.id)
        return order

    def _loop_tests(self, graph: Graph, members: list[Node]) -> set[Output]:
        """A LoopCond, or in a loop that has lost it, whatever steers a variable to its Exit."""
        tests = {node.out() for node in members if node.op in kinds.LOOP_COND}
        for node in self.switches:
            if node.op in kinds.SWITCH and node.inputs[0].node in self.loop_merges:
                tested = self.trace(node.inputs[1])
                if tested not in tests and any(
                    user.op in kinds.EXIT or user.op in kinds.NEXT_ITERATION for user in graph.consumers(node)
                ):
                    tests.add(tested)
        return tests

    def trace(self, tensor: Output) -> Output:
        """Where a predicate comes from, looking through Identity nodes and transfers but not Switches."""
        if tensor.node not in self._copies:
            return tensor
        return follow(tensor, lambda copy: self._copies.get(copy.node), self._traced)
