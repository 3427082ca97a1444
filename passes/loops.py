"""Cycles, and the loops in them.

A loop here is a back edge: roughly one loop variable, not a `while` statement (for those, see `frames`).
A strongly connected component holds one loop for each NextIteration in it:

1. With none, the cycle is illegal, and is reported.
2. With one, the loop is the whole component.
3. With several, each loop is what stays on a cycle when the inputs of the other NextIterations are cut.
   Such loops may overlap, or be empty, as when two variables swap.

Rule 3 needs no search for each NextIteration. With all of them cut, one sweep finds which lead to each node,
and another which it leads to; it is in the loops of those that do both. The time is linear in the graph and
in the loops found, but for the bit masks, which have a bit for each NextIteration of one component.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..dialects import dialect_of
from ..graph import SILENT, Graph, Narrator
from ..graph.dialect import Feature
from ..graph.graph import successors_of
from ..graph.wording import NodeRef, refs
from .engine import Context, analysis
from .scc import strong_components

_BACK_EDGES_A_SWEEP = 16_384  # Bounds the size of a mask.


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
                    for back_edge, members in _separate(successors, component, back_edges, narrator):
                        found.loops.append(Loop(back_edge, len(found.components), members))
            found.components.append(component)
    return found


def _separate(
    successors: Mapping[int, Sequence[int]], component: list[int], back_edges: list[int], narrator: Narrator
) -> Iterator[tuple[int, list[int]]]:
    cut = set(back_edges)
    with narrator.phase("Cut the back edges, and search again, which puts the other nodes in order."):
        forward = {node: successors[node] for node in component if node not in cut}
        parts = strong_components(forward, narrator, with_singles=True)
    # These are on a cycle whichever back edge is kept.
    illegal = [node for part in parts if len(part) > 1 for node in part]
    for first in range(0, len(back_edges), _BACK_EDGES_A_SWEEP):
        narrator.progress(first, len(back_edges))
        kept = back_edges[first : first + _BACK_EDGES_A_SWEEP]
        for back_edge, between in _nodes_between(successors, parts, kept).items():
            nodes = sorted({back_edge, *between, *illegal} if between else illegal)
            if nodes:
                template = "The loop of {} is what stays on a cycle if only that back edge is kept: {}."
                narrator.step(template, NodeRef(back_edge), refs(nodes), kind="loop")
            else:
                template = (
                    "The loop of {} is empty, because each cycle through it needs another back edge too."
                )
                narrator.step(template, NodeRef(back_edge), kind="loop")
            yield back_edge, nodes


def _nodes_between(
    successors: Mapping[int, Sequence[int]], parts: list[list[int]], back_edges: list[int]
) -> dict[int, list[int]]:
    """For each back edge, the nodes of `parts` that it leads to and that lead to it.

    `parts` are strong components, downstream ones first.
    """
    leads_to = {back_edge: 1 << bit for bit, back_edge in enumerate(back_edges)}
    for part in parts:
        mask = 0
        for node in part:
            for successor in successors[node]:
                mask = _union(mask, leads_to.get(successor, 0))
        for node in part:
            leads_to[node] = mask

    between: dict[int, list[int]] = {back_edge: [] for back_edge in back_edges}
    comes_from: dict[int, int] = {}

    def pass_on(node: int, mask: int) -> None:
        for successor in successors[node]:
            comes_from[successor] = _union(comes_from.get(successor, 0), mask)

    for back_edge in back_edges:
        pass_on(back_edge, leads_to[back_edge])
    for part in reversed(parts):
        mask = 0
        for node in part:
            mask = _union(mask, comes_from.pop(node, 0))
        for node in part:
            pass_on(node, mask)
        both = mask & leads_to[part[0]]
        while both:
            bit = both.bit_length() - 1
            between[back_edges[bit]] += part
            both ^= 1 << bit
    return between


def _union(left: int, right: int) -> int:
    """Unlike `|`, it copies neither mask if the other is empty."""
    return left | right if left and right else left or right
