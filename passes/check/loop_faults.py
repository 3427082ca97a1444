"""Faults of frames: those that inference finds, with what is missing on each crossing edge; no LoopCond."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...graph import TOP, Edge, Graph, Node, Problem, kinds
from ...graph.graph import split_tensor_name
from ...graph.wording import NodeRef, refs
from ..engine.context import describe_problem
from ..frames import Frame, Frames, frames_of

Lack = Literal["anchor", "enter", "exit", "route"]

_CAUSES: dict[Lack, str] = {
    "anchor": "{} is constant, and lacks the control edge from a pivot that would put it in the loop.",
    "enter": "{} needs an Enter to get into the loop.",
    "exit": "{} needs an Exit to get out of the loop.",
    "route": "{} cannot go straight from one loop to another: it needs an Exit, and then an Enter.",
}
_LARGEST_CONSTANT_EXPRESSION = 64


class Crossing(NamedTuple):
    """An edge that goes from one frame to another, and what it lacks."""

    edge: Edge
    lacks: Lack
    start: Frame
    end: Frame


def loop_faults(graph: Graph) -> Iterator[Problem]:
    frames = frames_of(graph)
    crossings = Crossings(graph)
    for problem in frames.problems:
        if problem.code == "inputs-from-different-frames":
            yield _explained(graph, crossings.into(graph[problem.nodes[0]])[0])
        else:
            yield problem
    for frame in frames.loops:
        if lacks_loop_cond(graph, frame):
            yield _no_loop_cond(graph, frame)
    yield from _fetches_inside_loops(graph, frames)


class Crossings:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._frames = graph, frames_of(graph)
        self._loop_bodies: dict[Frame, set[int]] = {}

    def into(self, node: Node) -> list[Crossing]:
        """The edges to blame, at a node whose inputs come from different frames."""
        graph, frames = self._graph, self._frames
        starts = {edge: start for edge in node.in_edges() if (start := frames.output_frame(graph[edge.src]))}
        end = frames.input_frame(node)
        if end is None or end not in starts.values():
            end = max(starts.values(), key=lambda frame: frame.depth)
        # Inference prefers the deepest frame. But a node that the loop never needs was meant to follow it.
        outermost = min(starts.values(), key=lambda frame: frame.depth)
        if outermost.depth < end.depth and node.id not in self._needed_by(end):
            end = outermost
        return [
            Crossing(e, self._lack(e, start, end), start, end)
            for e, start in starts.items()
            if start is not end
        ]

    def _lack(self, edge: Edge, start: Frame, end: Frame) -> Lack:
        if encloses(end, start):
            return "exit"
        if not encloses(start, end):
            return "route"
        return "anchor" if constant_roots(self._graph, edge.src) else "enter"

    def _needed_by(self, frame: Frame) -> set[int]:
        """The nodes in a loop that lead to one of its Merges or Exits."""
        if frame not in self._loop_bodies:
            graph, frame_of = self._graph, self._frames.of
            pending = [*(merge.id for merge in loop_merges(graph, frame)), *frame.exits]
            seen = self._loop_bodies[frame] = set(pending)
            while pending:
                for src in graph[pending.pop()].producers():
                    if src not in seen and src in frame_of and frame_of[src].depth >= frame.depth:
                        seen.add(src)
                        pending.append(src)
        return self._loop_bodies[frame]


def encloses(outer: Frame, inner: Frame | None) -> bool:
    while inner and inner.depth > outer.depth:
        inner = inner.parent
    return inner is outer


def constant_roots(graph: Graph, node_id: int) -> list[Node]:
    """The input-less Consts that a node is computed from, if it is computed from nothing else."""
    found, seen = [graph[node_id]], {node_id}
    for node in found:
        if len(found) > _LARGEST_CONSTANT_EXPRESSION or node.op in kinds.CONTROL_FLOW - kinds.NEXT_ITERATION:
            return []
        found += [graph[src] for src in dict.fromkeys(node.producers()) if src not in seen]
        seen.update(node.producers())
    roots = [node for node in found if not node.producers()]
    return roots if all(root.op in kinds.CONST for root in roots) else []


def loop_merges(graph: Graph, frame: Frame) -> list[Node]:
    """The Merge of each loop variable."""
    users = (user for enter in frame.enters for user in graph.consumers(enter) if user.op in kinds.MERGE)
    return [
        merge
        for merge in {merge.id: merge for merge in users}.values()
        if any(graph[src].op in kinds.NEXT_ITERATION for src, _ in merge.inputs)
    ]


def loop_switches(graph: Graph, frame: Frame) -> list[Node]:
    """The Switch of each loop variable: the one that the LoopCond drives, if the loop has a LoopCond."""
    return [
        user
        for merge in loop_merges(graph, frame)
        for user in graph.consumers(merge)
        if user.op in kinds.SWITCH and len(user.inputs) == 2 and user.inputs[0] == merge.out()
        if not frame.loop_conds or graph[user.inputs[1].node].op in kinds.LOOP_COND | kinds.RECV
    ]


def lacks_loop_cond(graph: Graph, frame: Frame) -> bool:
    """In one partition of a graph, a loop's test may arrive by Recv from a LoopCond elsewhere."""
    if frame.loop_conds or frame.is_broken:
        return False
    return not any(graph[switch.inputs[1].node].op in kinds.RECV for switch in loop_switches(graph, frame))


def _explained(graph: Graph, crossing: Crossing) -> Problem:
    edge, lacks, start, end = crossing
    template = "{} has inputs from different frames: it belongs in {}, but {} is in {}. " + _CAUSES[lacks]
    roots = constant_roots(graph, edge.src) if lacks == "anchor" else []
    args = (NodeRef(edge.dst), end, edge.source, start, NodeRef(edge.src), edge, roots)
    return describe_problem(graph, "error", "inputs-from-different-frames", template, *args)


def _no_loop_cond(graph: Graph, frame: Frame) -> Problem:
    switches = loop_switches(graph, frame)
    is_spread = len({graph[node_id].device for node_id in frame.nodes}) > 1
    template = "No LoopCond drives {} in {}, so the loop cannot be converted to a While"
    template += ", nor run on the several devices that it asks for." if is_spread else "."
    tests = [edge for switch in switches for edge in switch.in_edges() if edge.dst_port == 1]
    culprits = switches or refs(frame.enters)
    severity = "error" if is_spread else "warning"
    return describe_problem(graph, severity, "no-loop-cond", template, culprits, frame, tests)


def _fetches_inside_loops(graph: Graph, frames: Frames) -> Iterator[Problem]:
    for tensor in graph.info.wanted():
        node = graph.find(split_tensor_name(tensor)[0], TOP)
        if node and (frame := frames.output_frame(node)) and frame.parent and not frame.is_broken:
            template = "{} is fetched, but it is in {}, where it has a value in every iteration."
            yield describe_problem(graph, "error", "fetch-inside-loop", template, node, frame)
