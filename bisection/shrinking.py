"""Shrinks a graph for as long as it still shows a fault.

1. Try just the nodes around the first value that differs, as they ran in that branch or trip.
2. Drop nodes by delta debugging. What they gave becomes an input, and what they read an output.
3. Lift out the body of a branch, a loop or a call.
4. Bypass nodes, in any body, that give a value like one which they read. This shortens a chain whose two
   ends are both needed, and empties a loop that is.

Steps 2 to 4 repeat until none helps, or the time is up.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from ..dialects import dialect_of
from ..dialects.effects import is_stateful
from ..graph import TOP, Graph, Node, Output, PasslensError
from ..graph.functions import reachable_functions
from ..runtime.tokens import Tag
from ..runtime.values import is_array
from .cutting import Cutter, Piece, operations
from .drift import Start
from .recordings import Runner

T = TypeVar("T")

MOST_SECONDS = 300
_HOPS = (0, 1, 2, 4, 8)
_TRIPS_TRIED = 6


def minimized(items: Sequence[T], suffices: Callable[[list[T]], bool]) -> list[T]:
    """Delta debugging: a subsequence that suffices, and that does not without any one of its items."""
    kept, size = list(items), len(items)
    while size:
        count, at = len(kept), 0
        while at < len(kept):
            if suffices(rest := kept[:at] + kept[at + size :]):
                kept = rest
            else:
                at += size
        size = (size + 1) // 2 if size > 1 else int(len(kept) < count)
    return kept


def size_of(graph: Graph) -> int:
    return len(operations(graph, graph.by_id.values()))


class Shrinker:
    def __init__(self, piece: Piece, shows_fault: Callable[[Piece], bool], runner: Runner) -> None:
        self.best, self._shows_fault, self._runner = piece, shows_fault, runner
        self._deadline = time.monotonic() + MOST_SECONDS

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def shrink(self, start: Start | None) -> Piece:
        if start:
            cutter = self._cutter()
            any(self._try(cutter.cut(nodes, start.tag)) for nodes in _around(cutter.graph, start.region))
        while True:
            size = size_of(self.best.graph)
            self._drop_nodes()
            if not self._lift_body():
                self._bypass_nodes()
            if size_of(self.best.graph) >= size:
                return self.best

    def _cutter(self) -> Cutter:
        try:
            return Cutter(self.best, self._runner.record(*self.best))
        except PasslensError:
            return Cutter(self.best, None)

    def _try(self, piece: Piece | None) -> bool:
        if piece is None or self.is_out_of_time or not self._shows_fault(piece):
            return False
        self.best = piece
        return True

    def _drop_nodes(self) -> None:
        cutter = self._cutter()
        ids = [node.id for node in operations(cutter.graph, cutter.graph.nodes(TOP))]
        minimized(ids, lambda kept: not self.is_out_of_time and self._try(cutter.cut(set(kept))))

    def _lift_body(self) -> bool:
        cutter = self._cutter()
        for function in reachable_functions(cutter.graph, cutter.graph.nodes(TOP)):
            ids = {node.id for node in operations(cutter.graph, cutter.graph.nodes(function))}
            tags: list[Tag] = cutter.tags_of(function) or [()]
            if any(
                self._try(cutter.cut(ids, tag)) for tag in dict.fromkeys([*tags[:_TRIPS_TRIED], tags[-1]])
            ):
                return True
        return False

    def _bypass_nodes(self) -> None:
        cutter, piece = self._cutter(), self.best
        nodes = operations(piece.graph, piece.graph.all_nodes())
        slots = {node.out(): slot for node in nodes if (slot := _bypass_slot(cutter, node)) is not None}

        def suffices(kept: list[Output]) -> bool:
            if self.is_out_of_time:
                return False
            graph = piece.graph.fork()
            for value in sorted(slots.keys() - set(kept)):
                graph.redirect({value: graph[value.node].inputs[slots[value]]})
            _remove_unread(graph, piece.graph)
            return size_of(graph) < size_of(self.best.graph) and self._try(piece._replace(graph=graph))

        minimized(list(slots), suffices)


def _around(graph: Graph, region: Collection[int]) -> Iterator[set[int]]:
    """The region, and then ever more of its neighbours."""
    nodes, hops, size = set(region), 0, 0
    for wanted in _HOPS:
        for _ in range(wanted - hops):
            near = {each for at in nodes for each in (*graph[at].producers(), *graph.consumer_ids(at))}
            plain = operations(graph, map(graph.__getitem__, near))
            nodes |= {node.id for node in plain if not dialect_of(graph).traits(node).steers}
        if len(nodes) > size:
            yield set(nodes)
        hops, size = wanted, len(nodes)


def _bypass_slot(cutter: Cutter, node: Node) -> int | None:
    """The first computed input that has the dtype and the shape of the only output."""
    graph, firing = cutter.graph, cutter.firing(node)
    traits = dialect_of(graph).traits
    if not firing or len(firing.outputs) != 1 or traits(node).steers:
        return None
    if not is_array(given := firing.outputs[0]):
        return None
    for slot, (source, value) in enumerate(zip(node.inputs, firing.inputs, strict=False)):
        is_alike = is_array(value) and (value.dtype, value.shape) == (given.dtype, given.shape)
        if is_alike and not traits(graph[source.node]).constant:
            return slot
    return None


def _remove_unread(graph: Graph, original: Graph) -> None:
    """Those nodes that were read in `original`, and are not now, with the functions that only they called."""
    wanted = {graph.tensor(name).node for name in graph.info.wanted()}
    pending = graph.all_nodes()
    while pending:
        node = pending.pop()
        if node.id not in graph or graph.has_consumers(node) or not original.has_consumers(node):
            continue
        is_signature = node.function != TOP and node.id in graph.functions[node.function].arguments
        if not (is_signature or node.id in wanted or is_stateful(graph, node)):
            pending += map(graph.__getitem__, graph[node].producers())
            graph.remove(node)
    for name in graph.functions.keys() - reachable_functions(graph, graph.nodes(TOP)):
        for node in graph.nodes(name):
            graph.remove(node)
        graph.put_function(name, None)
