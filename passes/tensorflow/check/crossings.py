"""Edges that go from one frame to another, and what each lacks."""

from typing import Literal, NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import Edge, Graph, Node
from ....graph.reach import reach
from ..frames import Frame, frames_of, is_loop_merge
from .loop_parts import encloses, loop_merges

Lack = Literal["anchor", "enter", "variable's enter", "exit", "route"]

_LARGEST_CONSTANT_EXPRESSION = 64


class Crossing(NamedTuple):
    edge: Edge
    lacks: Lack
    start: Frame
    end: Frame


class Crossings:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._frames = graph, frames_of(graph)
        self._loop_bodies: dict[Frame, set[int]] = {}

    def into(self, node: Node) -> list[Crossing]:
        """The edges to blame, at a node whose inputs come from different frames."""
        graph, starts = self._graph, self._starts([node])
        outermost, innermost = (pick(starts.values(), key=lambda frame: frame.depth) for pick in (min, max))
        if is_loop_merge(graph, node):
            ends = {start for edge, start in starts.items() if graph[edge.src].op in kinds.NEXT_ITERATION}
            first = [edge for edge, start in starts.items() if start not in ends and not edge.is_control]
            if first and ends == {innermost} and graph[first[0].src].op not in kinds.ENTER:
                return [Crossing(first[0], "variable's enter", starts[first[0]], innermost)]
        end = self._frames.input_frame(node)
        if end is None or end not in starts.values():
            end = innermost
        # Inference prefers the deepest frame. But a node that the loop never needs was meant to follow it.
        if outermost.depth < end.depth and node.id not in self._needed_by(end):
            end = outermost
        return self._into_frame(end, starts)

    def into_enters(self, frame: Frame) -> list[Crossing]:
        """If a loop is entered from several depths, the edges that should have gone through an outer loop."""
        starts = self._starts([self._graph[enter] for enter in frame.enters])
        end = max(starts.values(), key=lambda start: start.depth, default=frame)
        return [] if encloses(frame, end) else self._into_frame(end, starts)

    def _starts(self, nodes: list[Node]) -> dict[Edge, Frame]:
        edges = (edge for node in nodes for edge in node.in_edges())
        return {edge: start for edge in edges if (start := self._frames.output_frame(self._graph[edge.src]))}

    def _into_frame(self, end: Frame, starts: dict[Edge, Frame]) -> list[Crossing]:
        strays = ((edge, start) for edge, start in starts.items() if start is not end)
        return [Crossing(edge, self._lack(edge, start, end), start, end) for edge, start in strays]

    def _lack(self, edge: Edge, start: Frame, end: Frame) -> Lack:
        if encloses(end, start):
            return "exit"
        if not encloses(start, end):
            return "route"
        return "anchor" if constant_expression(self._graph, edge.src) else "enter"

    def _needed_by(self, frame: Frame) -> set[int]:
        """The nodes in a loop that lead to one of its Merges or Exits."""
        if frame not in self._loop_bodies:
            graph, frame_of = self._graph, self._frames.of
            self._loop_bodies[frame] = reach(
                [*(merge.id for merge in loop_merges(graph, frame)), *frame.exits],
                lambda node: (
                    s for s in graph[node].producers() if s in frame_of and frame_of[s].depth >= frame.depth
                ),
            )
        return self._loop_bodies[frame]


def constant_expression(graph: Graph, node_id: int) -> list[Node]:
    """A node and all that is upstream of it, if that starts from nothing but input-less Consts."""
    found, seen = [graph[node_id]], {node_id}
    for node in found:
        if len(found) > _LARGEST_CONSTANT_EXPRESSION or node.op in kinds.CONTROL_FLOW - kinds.NEXT_ITERATION:
            return []
        if node.op in kinds.PLACEHOLDER or not (node.producers() or node.op in kinds.CONST):
            return []
        found += [graph[src] for src in dict.fromkeys(node.producers()) if src not in seen]
        seen.update(node.producers())
    return found if roots_of(found) else []  # A bare cycle starts from nothing.


def roots_of(expression: list[Node]) -> list[Node]:
    return [node for node in expression if not node.producers()]
