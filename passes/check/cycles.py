"""Cycles that are not loops: those that remain once each NextIteration → Merge edge is cut."""

from collections import Counter, deque
from collections.abc import Iterator

from ...dialects import dialect_of
from ...graph import Edge, Graph, Problem
from ...graph.wording import counted, refs
from ..engine.context import describe_problem
from ..scc import strong_components
from ..tensorflow.cond_states.flow import flow_of

_VISITS_PER_NODE, _SPARE_VISITS = 8, 50_000
"""The search for a shortest cycle is quadratic at worst. Past this budget, the best so far has to do."""


def illegal_cycles(graph: Graph) -> Iterator[Problem]:
    flows = (flow_of(graph, function) for function in graph.bodies())
    if not any(flow.cyclic or flow.sent for flow in flows):  # Its order has then respected every edge.
        return
    producers = _stuck_nodes(graph)
    cycles = [[node] for node, sources in producers.items() if node in sources]
    looped = {node for [node] in cycles}
    cycles += [
        _shortest_cycle(component, producers)
        for component in strong_components(producers)
        if looped.isdisjoint(component)
    ]
    for cycle in sorted(cycles):
        path = [_edge(graph, src, dst) for src, dst in zip(cycle, [*cycle[1:], cycle[0]], strict=True)]
        template = (
            "A cycle of {} runs through {}. It has no NextIteration → Merge edge, so it is not a loop: "
            "each node waits for itself."
        )
        args = (counted(len(cycle), "node"), refs(cycle), path)
        yield describe_problem(graph, "error", "illegal-cycle", template, *args)


def _stuck_nodes(graph: Graph) -> dict[int, list[int]]:
    """The producers of each node that is on a cycle or feeds one, which in a sound graph is none."""
    nodes, traits = graph.by_id, dialect_of(graph).traits
    producers = {node_id: node.producers() for node_id, node in nodes.items()}
    for node_id, node in nodes.items():
        if traits(node).merge:
            producers[node_id] = [s for s in producers[node_id] if not traits(nodes[s]).next_iteration]
    uses = Counter(src for sources in producers.values() for src in sources)
    unused = [node_id for node_id in producers if node_id not in uses]
    while unused:
        for src in producers.pop(unused.pop()):
            uses[src] -= 1
            if not uses[src]:
                unused.append(src)
    return dict(sorted(producers.items()))


def _shortest_cycle(component: list[int], producers: dict[int, list[int]]) -> list[int]:
    """In the direction of flow, from its first node in the file."""
    members = set(component)
    inside = {node: [src for src in producers[node] if src in members] for node in component}
    # Unless the component is one ring, every cycle in it passes a node that two others feed.
    starts = [node for node in component if len(set(inside[node])) > 1] or component[:1]
    budget = _VISITS_PER_NODE * len(component) + _SPARE_VISITS
    best: list[int] = []
    for start in starts:
        cycle, visits = _cycle_through(start, inside, shorter_than=len(best) or len(component) + 1)
        best, budget = cycle or best, budget - visits
        if budget < 0:
            break
    first = best.index(min(best))
    return best[first:] + best[:first]


def _cycle_through(start: int, producers: dict[int, list[int]], shorter_than: int) -> tuple[list[int], int]:
    """Search upstream, breadth first. Returns the cycle, if any, and the number of nodes visited."""
    feeds: dict[int, int] = {}
    queue = deque([(start, 1)])
    while queue and start not in feeds:
        node, length = queue.popleft()
        for src in producers[node] if length < shorter_than else ():
            if src not in feeds:
                feeds[src] = node
                queue.append((src, length + 1))
    cycle = [start] if start in feeds else []
    while cycle and feeds[cycle[-1]] != start:
        cycle.append(feeds[cycle[-1]])
    return cycle, len(feeds)


def _edge(graph: Graph, src: int, dst: int) -> Edge:
    return next(edge for edge in graph[dst].in_edges() if edge.src == src)
