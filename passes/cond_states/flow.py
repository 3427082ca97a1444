"""The order in which conditions flow through one body, and the edges that they take."""

from collections import defaultdict
from collections.abc import Iterable

from ...graph import Graph, Node, Output, kinds
from ...graph.graph import split_tensor_name

VARIABLES = frozenset({"Variable", "VariableV2"})


def nodes_named(graph: Graph, tensors: Iterable[str]) -> set[int]:
    return {node.id for text in tensors if (node := graph.find(split_tensor_name(text)[0]))}


def fed_nodes(graph: Graph) -> set[int]:
    """The top-level nodes that the user, or a signature, is known to feed."""
    inputs = (tensor for signature in graph.info.signatures for tensor in signature.inputs.values())
    return nodes_named(graph, [*graph.info.feeds, *inputs])


class Flow:
    """A body with its back edges cut, each Recv joined to its Send, and each loop entered all at once."""

    def __init__(self, graph: Graph, function: str, literal: bool = False) -> None:
        members = graph.nodes(function)
        self.nodes = {node.id: node for node in members}  # Not the graph's own table, which may be edited.
        # Two reads of a variable can differ, though TensorFlow takes them for one predicate.
        self._untraced = frozenset() if literal else VARIABLES
        self._fed = set() if literal or function else fed_nodes(graph)
        self.function = function
        self.enters: dict[str, list[Node]] = defaultdict(list)
        """By frame name."""
        self.frame_name: dict[int, str] = {}
        """Of each Enter."""
        self.loop_merges: set[int] = set()
        self.sent: dict[int, Output] = {}
        """The tensor that each paired Recv receives."""
        self.has_unpaired_recv = False
        self.cyclic: list[int] = []
        """Nodes that had to be visited before one of their inputs."""
        self._traced: dict[Output, Output] = {}
        self._survey(members)
        self.order = self._sort(members)
        self.loop_tests = self._loop_tests(graph)
        """The predicates of the loops' own Switches."""
        switches = (node for node in members if node.op in kinds.ANY_SWITCH and len(node.inputs) == 2)
        self.pivoted = {self.trace(node.inputs[1]) for node in switches if node.inputs[0] == node.inputs[1]}
        """The predicates that are switched on themselves, as by `tf.cond` and not by hand."""

    def _survey(self, members: list[Node]) -> None:
        sends: dict[str, Output] = {}
        recvs: list[Node] = []
        for node in members:
            if node.op in kinds.ENTER:
                name = self.frame_name[node.id] = node.attr("frame_name", "")
                self.enters[name].append(node)
            elif node.op in kinds.MERGE:
                if any(self.nodes[src].op in kinds.NEXT_ITERATION for src, _ in node.inputs):
                    self.loop_merges.add(node.id)
            elif node.op in kinds.SEND and node.inputs:
                sends[node.attr("tensor_name", "")] = node.inputs[0]
            elif node.op in kinds.RECV and not node.attr("client_terminated", False):
                recvs.append(node)
        self.sent = {r.id: sends[name] for r in recvs if (name := r.attr("tensor_name", "")) in sends}
        self.has_unpaired_recv = len(self.sent) < len(recvs)

    def sources(self, node: Node) -> tuple[Output, ...]:
        """The data that a node waits for in a loop's first iteration."""
        if node.id in self.loop_merges:
            return tuple(s for s in node.inputs if self.nodes[s.node].op not in kinds.NEXT_ITERATION)
        return (self.sent[node.id],) if node.id in self.sent else node.inputs

    def _sort(self, members: list[Node]) -> list[Node]:
        """Producers first, by depth-first search. A frame's name is a vertex that all its Enters wait for."""
        nodes, order = self.nodes, []
        finished: dict[int | str, bool] = {}

        def awaited(vertex: int | str) -> list[int | str]:
            if isinstance(vertex, str):
                return [src for enter in self.enters[vertex] for src in enter.producers()]
            if vertex in self.frame_name:
                return [self.frame_name[vertex]]
            return [*(src for src, _ in self.sources(nodes[vertex])), *nodes[vertex].controls]

        for start in members:
            if start.id in finished:
                continue
            finished[start.id] = False
            path: list[tuple[int | str, list[int | str]]] = [(start.id, awaited(start.id))]
            while path:
                vertex, pending = path[-1]
                while pending:
                    producer = pending.pop()
                    if producer not in finished:
                        finished[producer] = False
                        path.append((producer, awaited(producer)))
                        break
                    if not finished[producer]:
                        is_frame = isinstance(vertex, str)
                        self.cyclic += [enter.id for enter in self.enters[vertex]] if is_frame else [vertex]
                else:
                    path.pop()
                    finished[vertex] = True
                    if isinstance(vertex, int):
                        order.append(nodes[vertex])
        return order

    def _loop_tests(self, graph: Graph) -> set[Output]:
        """A LoopCond, or in a loop that has lost it, whatever steers a variable to its Exit."""
        tests = {node.out() for node in self.order if node.op in kinds.LOOP_COND}
        for node in self.order if self.loop_merges else ():
            if node.op in kinds.SWITCH and len(node.inputs) == 2 and node.inputs[0].node in self.loop_merges:
                tested = self.trace(node.inputs[1])
                if tested not in tests and any(
                    user.op in kinds.EXIT or user.op in kinds.NEXT_ITERATION for user in graph.consumers(node)
                ):
                    tests.add(tested)
        return tests

    def trace(self, tensor: Output) -> Output:
        """Where a predicate comes from, looking through Identity nodes and transfers but not Switches."""
        passed: dict[Output, None] = {}
        while tensor not in self._traced and tensor not in passed:
            passed[tensor] = None
            node = self.nodes[tensor.node]
            if node.id in self._fed:
                break
            if (
                node.op == "Identity"
                and node.inputs
                and self.nodes[node.inputs[0].node].op not in self._untraced
            ):
                tensor = node.inputs[0]
            elif node.id in self.sent:
                tensor = self.sent[node.id]
        origin = self._traced.get(tensor, tensor)
        self._traced.update(dict.fromkeys(passed, origin))
        return origin
