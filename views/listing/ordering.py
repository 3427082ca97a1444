"""Puts the nodes, loops and conditionals of one block in an order that respects every edge.

It is the file's order as far as edges allow. A conditional that both feeds and needs something outside it,
as with a gradient, is cut into parts that follow one another.
"""

from collections import defaultdict
from typing import NamedTuple

from ...dialects.sources import Sources, sources_of
from ...graph import Graph, Node
from ...passes.control.nesting import Block, TokenBranch, TokenLoop, nesting_of
from ...passes.scc import strong_components

Unit = Node | TokenLoop | TokenBranch


class Order(NamedTuple):
    units: list[Unit]
    needs: list[list[int]]
    """Positions in `units`, as are all the numbers here."""
    unit_of: dict[int, int]
    """By node, but for those in the inner loops of a loop."""
    sequence: list[int]
    cyclic: set[int]
    """Those that come before something that they need, because the graph has an illegal cycle."""


def ordered(graph: Graph, block: Block, depth: int) -> Order:
    """`depth` counts the frames and branches around the block, in its own body."""
    order = _sorted(graph, [*block.nodes, *block.inner])
    if order.cyclic and any(isinstance(unit, TokenBranch) for unit in block.inner):
        order = _sorted(graph, _untangled(graph, order, depth))
    return order


def members_of(unit: Unit) -> list[Node]:
    return [unit] if isinstance(unit, Node) else unit.members


def _ordered_by(graph: Graph, unit: Unit) -> list[Node]:
    """The members that say where a unit stands. In sound frames, no edge skips a level of loops."""
    if isinstance(unit, TokenLoop) and not nesting_of(graph).frames.problems:
        return [graph[node] for node in unit.frame.nodes]
    return members_of(unit)


def _needs(sources: Sources, node: Node) -> list[int]:
    """Without the back edges and dead inputs of a Merge, and with the Send of a Recv."""
    graph = sources.graph
    traits, producers = sources.dialect.traits(node), node.producers()
    if traits.merge:
        states = nesting_of(graph).states
        live = (each for each in producers if states.of[node.id].is_dead or not states.of[each].is_dead)
        return [each for each in live if not sources.dialect.traits(graph[each]).next_iteration]
    return [*producers, send.id] if traits.recv and (send := sources.send_to(node)) else producers


def _place(nodes: list[Node]) -> int:
    """In the file. A new node stands where those that it was made from stood, so that stages read alike."""
    return min([min(node.origins) if node.origins else node.id for node in nodes])


def _sorted(graph: Graph, units: list[Unit]) -> Order:
    placed = sorted(((unit, _ordered_by(graph, unit)) for unit in units), key=lambda each: _place(each[1]))
    units = [unit for unit, _ in placed]
    unit_of = {node.id: at for at, (_, nodes) in enumerate(placed) for node in nodes}
    needs, known = [], sources_of(graph)
    for at, (unit, nodes) in enumerate(placed):
        sources = [source for node in nodes for source in _needs(known, node)]
        if isinstance(unit, TokenBranch) and unit.predicate:
            sources.append(unit.predicate.tensor.node)
        needs.append(sorted({unit_of.get(source, at) for source in sources} - {at}))
    sequence, cyclic, done, entered = [], set(), set(), set()
    pending = list(range(len(units)))[::-1]
    while pending:
        at = pending[-1]
        if at not in entered:
            entered.add(at)
            pending += [other for other in reversed(needs[at]) if other not in entered]
        elif pending.pop() not in done:
            if not done.issuperset(needs[at]):
                cyclic.add(at)
            done.add(at)
            sequence.append(at)
    return Order(units, needs, unit_of, sequence, cyclic)


def _untangled(graph: Graph, order: Order, depth: int) -> list[Unit]:
    """Each conditional on a cycle is cut where a path has left it and come back."""
    nesting, units = nesting_of(graph), list(order.units)
    cut: dict[int, list[Unit]] = {}
    for component in strong_components(dict(enumerate(order.needs))):
        stage = _stages(graph, order, component, depth)
        for at in component:
            if isinstance(unit := units[at], TokenBranch):
                parts = defaultdict(list)
                for node in unit.members:
                    parts[stage[node.id]].append(node)
                cut[at] = [nesting.branch(unit.predicate, nodes, depth) for nodes in parts.values()]
    return [part for at, unit in enumerate(units) for part in cut.get(at, [unit])]


def _stages(graph: Graph, order: Order, component: list[int], depth: int) -> dict[int, int]:
    """For each node, as late as can be, a number that rises along each edge that leaves a conditional.

    The nodes of one loop share theirs.
    """
    nesting, unit_of = nesting_of(graph), order.unit_of
    nodes = [node for at in component for node in members_of(order.units[at])]
    vertex: dict[int, int] = {}
    loops: dict[object, int] = {}
    for node in nodes:
        frame = nesting.outermost_loop(node.id, depth)
        vertex[node.id] = loops.setdefault(frame, node.id) if frame else node.id
    needs: dict[int, set[int]] = {each: set() for each in vertex.values()}
    for node in nodes:
        needs[vertex[node.id]].update(
            vertex[each] for each in _needs(sources_of(graph), node) if each in vertex
        )
    readers = dict.fromkeys(needs, 0)
    for each, sources in needs.items():
        sources.discard(each)
        for source in sources:
            readers[source] += 1
    stage, ready = dict.fromkeys(needs, 0), [each for each, count in readers.items() if not count]
    for each in ready:
        for source in needs[each]:
            leaves = unit_of[source] != unit_of[each] and isinstance(
                order.units[unit_of[source]], TokenBranch
            )
            stage[source] = min(stage[source], stage[each] - leaves)
            readers[source] -= 1
            if not readers[source]:
                ready.append(source)
    return {node: stage[each] for node, each in vertex.items()}
