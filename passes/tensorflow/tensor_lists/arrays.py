"""Finds each TensorArray with all that uses it, and whether a list would behave the same.

An array is changed in place through its handle, and its `flow` only orders the ops. A list is a value that
takes the flow's place. The two agree if each op's flow descends from every write that comes before the op.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ....dialects.ports import input_count
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.dtypes import UNKNOWN
from ....graph.functions import callees, reachable_functions
from ....graph.reach import reach
from ..forwarding import Forwarding
from ..frames import frames_of

K = TypeVar("K", bound=Hashable)

WRITES = frozenset({"TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3"})
READS = frozenset({"TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3", "TensorArraySizeV3"})
CLOSE = "TensorArrayCloseV3"
_CONVERTED = WRITES | READS | {"TensorArrayV3"}

Reason = tuple[Any, ...]
"""A template and its arguments, which complete "because"."""


@dataclass(eq=False)
class TensorArray:
    node: Node
    handles: set[Output]
    flows: set[Output]
    accesses: list[Node]
    """The ops that take the handle."""
    obstacle: Reason | None = None

    @property
    def writes(self) -> list[Node]:
        return [node for node in self.accesses if node.op in WRITES]


def find_arrays(graph: Graph) -> list[TensorArray]:
    nodes = [node for node in graph.all_nodes() if node.op == "TensorArrayV3"]
    if not nodes:
        return []
    forwarding = Forwarding(graph)
    arrays = [_array(forwarding, node) for node in nodes]
    fetched = set(graph.find_tensors(graph.info.wanted()))
    for array in arrays:
        array.obstacle = next(_misuses(forwarding, array, fetched), None)
    usable = [array for array in arrays if not array.obstacle]
    for array, reason in _Ordering(forwarding, usable).faults():
        array.obstacle = array.obstacle or reason
    return arrays


def _array(forwarding: Forwarding, node: Node) -> TensorArray:
    handles = forwarding.connected([node.out(0)])
    accesses = [forwarding.graph[user] for user in sorted({edge.dst for edge in forwarding.uses(handles)})]
    flows = [node.out(1), *(each.out() for each in accesses if each.op in WRITES)]
    flows += [each.inputs[-1] for each in accesses if each.op in WRITES or each.op in READS]
    return TensorArray(node, handles, forwarding.connected(flows), accesses)


def _misuses(forwarding: Forwarding, array: TensorArray, fetched: set[Output]) -> Iterator[Reason]:
    graph, accesses = forwarding.graph, {node.id for node in array.accesses}
    dtype = array.node.attr("dtype", UNKNOWN)
    for node in (array.node, *array.accesses):
        if node.op in _CONVERTED and len(node.inputs) != input_count(graph, node):
            yield ("{} has the wrong number of inputs", node)
        if node.attr("T" if node.op in WRITES else "dtype", dtype) != dtype:
            yield ("{} takes its elements for another type than {}", node, dtype)
    for node in array.accesses:
        if node.op.startswith("TensorArrayGrad"):
            yield ("{} takes its gradient; prune to the outputs of inference first", node)
        elif node.op not in {*WRITES, *READS, CLOSE}:
            yield ("{} takes its handle, and is no op on arrays", node)
    own = {array.node.out(0), array.node.out(1), *(node.out() for node in array.writes)}
    for value in forwarding.origins(array.handles | array.flows):
        if value not in own:
            yield ("{} can take the place of its handle or its flow", value)
    for edge in forwarding.uses(array.flows):
        if edge.dst not in accesses or edge.dst_port != len(graph[edge.dst].inputs) - 1:
            yield ("{} uses its flow as a number", graph[edge.dst])
    for value in sorted(fetched & (array.handles | array.flows)):
        yield ("{} is fetched, and would change its type", value)
    for handle in (graph[value.node] for value in sorted(array.handles)):
        if handle.op in graph.functions:
            yield ("its handle comes back from the call {}; run `inline-calls` first", handle)


class _Ordering:
    """Compares the writes that come before each op with those in its flow. Sets of writes are bit masks."""

    def __init__(self, forwarding: Forwarding, arrays: list[TensorArray]) -> None:
        self.forwarding, self.graph, self.arrays = forwarding, forwarding.graph, arrays
        self.frames = frames_of(self.graph)
        self.owners = {write.id: array for array in arrays for write in array.writes}
        self.bits = {write: 1 << index for index, write in enumerate(self.owners)}

    def faults(self) -> Iterator[tuple[TensorArray, Reason]]:
        for array in self.arrays:
            if write := self._write_not_carried(array):
                yield array, ("{} writes to it in a loop that does not carry its flow", write)
        for across_trips in (False, True):
            done, seen = self._done(across_trips), self._seen(across_trips)
            for array in self.arrays:
                own = sum(self.bits[write.id] for write in array.writes)
                for node, flow in self._flow_readers(array):
                    if missed := done[node.id] & own & ~seen[flow] & ~self.bits.get(node.id, 0):
                        write = self.graph[list(self.bits)[missed.bit_length() - 1]]
                        yield array, ("{} comes after {}, but not by the array's flow", node, write)

    def _flow_readers(self, array: TensorArray) -> Iterator[tuple[Node, Output]]:
        """Each node that takes the flow to an op on the array, and that flow."""
        for node in array.accesses:
            if node.op != CLOSE:
                yield node, node.inputs[-1]
        for flow in sorted(array.flows):
            for edge in self.graph.uses(flow.node):
                caller = self.graph[edge.dst]
                names = reachable_functions(self.graph, [caller]) if edge.source == flow else ()
                if names and any(node.function in names for node in array.accesses):
                    yield caller, flow

    def _onward(self, array: TensorArray, flow: Output, across_trips: bool = True) -> Iterator[Output]:
        links = self.forwarding.leaving.get(flow, ())
        yield from (link.target for link in links if across_trips or not link.is_back_edge)
        users = (edge.dst for edge in self.forwarding.uses([flow]))
        yield from (Output(user) for user in users if self.owners.get(user) is array)

    def _write_not_carried(self, array: TensorArray) -> Node | None:
        """A write in a loop that starts each trip from the same flow, and so would lose the earlier ones."""
        graph = self.graph
        for flow in sorted(array.flows):
            node = graph[flow.node]
            if node.op in kinds.ENTER and node.attr("is_constant", False):
                start, again = flow, None
            elif node.op in kinds.WHILE:
                body = graph.functions[dict(callees(graph, node))["body"]]
                start, again = Output(body.arguments[flow.port]), Output(body.results[flow.port])
            else:
                continue
            inside = reach([start], lambda v, end=again: () if v == end else self._onward(array, v))
            for write in (write for write in array.writes if write.out() in inside):
                if again not in reach([write.out()], lambda v: self._onward(array, v, across_trips=False)):
                    return write
        return None

    def _seen(self, across_trips: bool) -> dict[Output, int]:
        """The writes that each flow descends from."""
        seen: dict[Output, int] = defaultdict(int)
        for array in self.arrays:
            starts = {write.out(): self.bits[write.id] for write in array.writes}
            seen |= _spread(starts, lambda v, a=array: ((to, -1) for to in self._onward(a, v, across_trips)))
        return seen

    def _done(self, across_trips: bool) -> dict[int, int]:
        """The writes that each node waits for in its own body, those in the functions of others included."""
        graph = self.graph
        in_function: dict[str, int] = defaultdict(int)
        for write, bit in self.bits.items():
            in_function[graph[write].function] |= bit
        gives = dict(self.bits)
        for node in graph.all_nodes() if graph.functions else ():
            if mask := sum(in_function[name] for name in reachable_functions(graph, [node])):
                gives[node.id] = mask
        starts: dict[int, int] = defaultdict(int)
        for source, mask in gives.items():
            for consumer in graph.consumer_ids(source):
                starts[consumer] |= mask

        def onward(node_id: int) -> Iterator[tuple[int, int]]:
            is_back_edge = graph[node_id].op in kinds.NEXT_ITERATION
            passing = -1 if not is_back_edge else self._outliving(node_id) if across_trips else 0
            return ((consumer, passing) for consumer in graph.consumer_ids(node_id))

        return _spread(starts, onward)

    def _outliving(self, next_iteration: int) -> int:
        """The writes to arrays that are made outside a loop, and so are the same in its next trip."""

        def depth(node_id: int) -> int:
            return frame.depth if (frame := self.frames.of.get(node_id)) else 0

        own = depth(next_iteration)
        return sum(bit for write, bit in self.bits.items() if depth(self.owners[write].node.id) < own)


def _spread(starts: dict[K, int], onward: Callable[[K], Iterable[tuple[K, int]]]) -> dict[K, int]:
    """Carry bits forward until nothing changes. `onward` gives each successor and the bits that may pass."""
    masks: dict[K, int] = defaultdict(int, starts)
    pending = list(reversed(starts))
    while pending:
        source = pending.pop()
        for target, passing in onward(source):
            if new := masks[source] & passing & ~masks[target]:
                masks[target] |= new
                pending.append(target)
    return masks
