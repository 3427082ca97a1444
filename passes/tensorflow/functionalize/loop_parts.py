"""Splits a loop in the usual form, where the head only decides and the Exits only pass variables on."""

from collections.abc import Callable
from typing import NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Node
from ..cond_states.facts import control_port
from .loop_shape import LoopShape


class Parts(NamedTuple):
    condition: list[int]
    awaited: list[int]
    """Nodes of the head that the test, the body or an Exit waits for without reading them."""
    body: list[int]
    """Some may be in `condition` too. Those are pure."""
    exits: dict[int, int]
    """For each Exit, the Merge or constant Enter whose last value it gives."""


def split_in_parts(shape: LoopShape, is_certain: Callable[[int], bool]) -> Parts | None:
    """None if the loop is not in the usual form. `is_certain(id)` says that a node is in no branch."""
    try:
        return _Splitter(shape, is_certain).split()
    except _Unusual:
        return None


class _Unusual(Exception):
    pass


class _Splitter:
    def __init__(self, shape: LoopShape, is_certain: Callable[[int], bool]) -> None:
        self.shape, self.graph, self.is_certain = shape, shape.graph, is_certain
        self.switches = {switch.id: switch for switch in shape.switches if switch.id in shape.needed}
        self.boundary = {*shape.sources, *self.switches, shape.loop_cond.id}
        self.after_test = self.downstream(shape.loop_cond.id)
        self.awaited: dict[int, None] = {}

    def split(self) -> Parts:
        shape = self.shape
        for switch in self.switches.values():
            if switch.inputs[0].node not in shape.sources or switch.inputs[1].node != shape.loop_cond.id:
                raise _Unusual
        for node in (shape.loop_cond, *self.switches.values(), *(v.merge for v in shape.variables)):
            self.await_controls(node)
        exits = {node.id: self.carrier(node) for node in shape.exits}
        body = self.body()
        condition = shape.upstream([shape.loop_cond.inputs[0].node, *self.awaited], stop=shape.sources)
        return Parts(sorted(condition), list(self.awaited), sorted(body), exits)

    def carrier(self, node: Node) -> int:
        """The variable or invariant that an Exit passes on."""
        while True:
            self.await_controls(node)
            node = self.graph[node.inputs[0].node]
            if node.id in self.switches:
                return node.inputs[0].node
            if node.op not in kinds.IDENTITY or not node.inputs:
                raise _Unusual

    def await_controls(self, node: Node) -> None:
        """To wait for a pure node after the test is only to wait for what it reads."""
        pending, seen = list(node.controls), set()
        while pending:
            src = pending.pop()
            if src in self.boundary or src in seen:
                continue
            seen.add(src)
            if not self.is_certain(src) or (src in self.after_test and self.shape.is_stateful(src)):
                raise _Unusual
            if src in self.after_test:
                pending += self.graph[src].producers()
            else:
                self.awaited[src] = None

    def body(self) -> dict[int, None]:
        shape, body = self.shape, {}
        pending = [end for end in shape.ends if end.op in kinds.NEXT_ITERATION]
        while pending:
            node = pending.pop()
            for src, port in (
                (*node.inputs, *map(control_port, node.controls)) if node.controls else node.inputs
            ):
                if src in self.boundary:
                    if src not in shape.sources and port not in (kinds.TRUE_PORT, CONTROL):
                        raise _Unusual
                elif port == CONTROL and src not in self.after_test and self.is_certain(src):
                    self.awaited[src] = None
                elif src not in body:
                    if src not in shape.in_body and shape.is_stateful(src):
                        raise _Unusual
                    body[src] = None
                    pending.append(shape.nodes[src])
        return body

    def downstream(self, start: int) -> set[int]:
        """What comes after a node within one iteration."""
        found, pending = {start, *(end.id for end in self.shape.ends)}, [start]
        while pending:
            for edge in self.graph.uses(pending.pop()):
                if edge.dst not in found:
                    found.add(edge.dst)
                    pending.append(edge.dst)
        return found
