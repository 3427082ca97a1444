"""Faults of frames: those that inference finds, with what each crossing edge lacks, and a few more."""

from collections.abc import Iterator

from ....dialects.tensorflow import kinds
from ....graph import Graph, Problem
from ....graph.devices import short_name
from ....graph.wording import NodeRef, refs
from ...engine.context import describe_problem
from ..frames import Frame, frames_of
from .crossings import Crossing, Crossings, Lack, constant_expression, roots_of
from .loop_parts import lacks_loop_cond, loop_switches
from .outputs import fetches_inside_loops, loops_without_results

CROSSING = "inputs-from-different-frames"
_HIDE_DEADNESS = kinds.MERGE | kinds.EXIT | kinds.RECV | {"ControlTrigger"}

_CAUSES: dict[Lack, str] = {
    "anchor": "That value is constant, and lacks the control edge from a pivot that puts it in the loop.",
    "enter": "That value needs an Enter to get into the loop.",
    "variable's enter": "That is a loop variable's first value, and needs an Enter.",
    "exit": "That value needs an Exit to get out of the loop.",
    "route": "Nothing can go straight from one loop to another; only through an Exit and then an Enter.",
}


def loop_faults(graph: Graph) -> Iterator[Problem]:
    frames, finder = frames_of(graph), Crossings(graph)
    crossings = [finder.into(graph[p.nodes[0]])[0] for p in frames.problems if p.code == CROSSING]
    # A Merge without its Enter seems to be outside its loop, which is no fault of its readers.
    misplaced = {crossing.edge.dst for crossing in crossings if crossing.lacks == "variable's enter"}
    yield from (problem for problem in frames.problems if problem.code != CROSSING)
    yield from (_explained(graph, crossing) for crossing in crossings if crossing.edge.src not in misplaced)
    yield from (_no_loop_cond(graph, frame) for frame in frames.loops if lacks_loop_cond(graph, frame))
    yield from (p for frame in frames.loops if not frame.is_broken for p in _dead_back_edges(graph, frame))
    yield from fetches_inside_loops(graph, graph.info.wanted())
    yield from loops_without_results(graph, frames)


def _explained(graph: Graph, crossing: Crossing) -> Problem:
    edge, lacks, start, end = crossing
    template = "{} has inputs from different frames: it belongs in {}, but {} is in {}. " + _CAUSES[lacks]
    roots = roots_of(constant_expression(graph, edge.src)) if lacks == "anchor" else []
    return describe_problem(
        graph, "error", CROSSING, template, NodeRef(edge.dst), end, edge.source, start, edge, roots
    )


def _no_loop_cond(graph: Graph, frame: Frame) -> Problem:
    switches = loop_switches(graph, frame)
    is_spread = len({short_name(graph[node_id].device) for node_id in frame.nodes}) > 1
    template = "No LoopCond drives {} in {}, so the loop cannot be converted to a While"
    template += ", nor run on the several devices that it asks for." if is_spread else "."
    tests = [edge for switch in switches for edge in switch.in_edges() if edge.dst_port == 1]
    culprits = switches or refs(frame.enters)
    severity = "error" if is_spread else "warning"
    return describe_problem(graph, severity, "no-loop-cond", template, culprits, frame, tests)


def _dead_back_edges(graph: Graph, frame: Frame) -> Iterator[Problem]:
    """A next value that needs the false side of the loop's own Switch is dead whenever it is wanted."""
    switches = loop_switches(graph, frame) if frame.loop_conds else []
    ends = (edge for node in switches for edge in graph.uses(node.id) if edge.src_port == kinds.FALSE_PORT)
    pending = [
        (edge, edge) for edge in sorted(e for e in ends if graph.by_id[e.dst].op not in _HIDE_DEADNESS)
    ]
    seen = set()
    for first, edge in pending:
        node = graph[edge.dst]
        if node.id in seen or node.op in _HIDE_DEADNESS:
            continue
        seen.add(node.id)
        if node.op in kinds.NEXT_ITERATION:
            template = (
                "{} reads {}, which is live only once the loop has ended, so {} has no value to carry on."
            )
            args = (NodeRef(first.dst), first.source, node, first)
            yield describe_problem(graph, "error", "contradictory-conditions", template, *args)
        else:
            pending += [(first, onward) for onward in graph.out_edges(node)]
