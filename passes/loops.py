"""Cycles, and the loops in them.

A loop here is a back edge: roughly one loop variable, not a `while` statement (for those, see `frames`).
A strongly connected component holds one loop for each NextIteration in it:

1. With none, the cycle is illegal, and is reported.
2. With one, the loop is the whole component.
3. With several, each loop is what stays on a cycle when the inputs of the other NextIterations are cut.
   Such loops may overlap, or be empty, as when two variables swap.

A component of n nodes with k NextIterations costs k times n.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..dialects import dialect_of
from ..graph import SILENT, Graph, Narrator
from ..graph.dialect import Feature
from ..graph.graph import successors_of
from ..graph.wording import NodeRef, refs
from .engine import Context, analysis
from .scc import strong_components


class Loop(NamedTuple):
    back_edge: int
    """Its NextIteration."""
    component: int
    """A position in `Loops.components`."""
    nodes: list[int]


@dataclass
class Loops:
    components: list[list[int]] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    illegal: list[list[int]] = field(default_factory=list)
    """The components with no NextIteration."""


@analysis("loops", needs=(Feature.TOKEN_FLOW,), highlight="cycles")
def loops(ctx: Context) -> Loops:
    """Find the cycles with Tarjan's algorithm, and one loop for each back edge: about one per variable."""
    found = find_loops(ctx.graph, ctx)
    ctx.graph.remember(find_loops, found)
    for component in found.illegal:
        template = "{} form a cycle with no NextIteration, so none of them can ever run."
        ctx.report("error", "illegal-cycle", template, refs(component))
    return found


def find_loops(graph: Graph, narrator: Narrator = SILENT) -> Loops:
    found, nodes, everywhere = Loops(), graph.by_id, successors_of(graph)
    traits = dialect_of(graph).traits
    for function in graph.bodies():
        successors = {node.id: everywhere[node.id] for node in graph.nodes(function)}
        with narrator.phase("Find the strongly connected components of {}.", function or "the top level"):
            components = strong_components(successors, narrator)
        for component in components:
            back_edges = [node for node in component if traits(nodes[node]).next_iteration]
            if not back_edges:
                found.illegal.append(component)
            elif len(back_edges) == 1:
                template = "{} is the only back edge in its component, so the whole component is one loop."
                narrator.step(template, NodeRef(back_edges[0]), refs(component), kind="loop")
                found.loops.append(Loop(back_edges[0], len(found.components), component))
            else:
                with narrator.phase(
                    "Tell apart the back edges {}, which share a component.", refs(back_edges)
                ):
                    inside = {node: successors[node] for node in component}
                    for back_edge, members in _separate(inside, back_edges, narrator):
                        found.loops.append(Loop(back_edge, len(found.components), members))
            found.components.append(component)
    return found


def _separate(
    successors: dict[int, Sequence[int]], back_edges: list[int], narrator: Narrator
) -> list[tuple[int, list[int]]]:
    trying = narrator.stack("Back edge being tried")
    forward = dict(successors)
    for back_edge in back_edges:
        del forward[back_edge]
    separated = []
    for done, back_edge in enumerate(back_edges):
        narrator.progress(done, len(back_edges))
        trying.append(back_edge)
        with narrator.phase("Keep {}, cut the other back edges, and search again.", NodeRef(back_edge)):
            cycles = strong_components(forward | {back_edge: successors[back_edge]}, narrator)
        nodes = sorted(node for cycle in cycles for node in cycle)
        if nodes:
            narrator.step(
                "The loop of {} is what stayed on a cycle: {}.", NodeRef(back_edge), refs(nodes), kind="loop"
            )
        else:
            template = "The loop of {} is empty, because each cycle through it needs another back edge too."
            narrator.step(template, NodeRef(back_edge), kind="loop")
        trying.pop()
        separated.append((back_edge, nodes))
    return separated
