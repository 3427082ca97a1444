"""Says in a few words what a repeated block is, and where."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from ..dialects import dialect_of
from ..graph import Graph
from ..graph.wording import counted
from ..passes.patterns.blocks import Block, Blocks

_LONGEST_PATH, _MOST_OPS = 12, 8
_HEAD_START = 4


class BlockWords(NamedTuple):
    title: str
    """Such as `101 nodes × 6`."""
    path: str
    """The ops on the longest way through it."""
    ops: str
    place: str
    """The first and the last occurrence, by their scopes or else by a node of each."""
    part_of: int | None
    """The rank of the smallest listed block that holds it."""


def summary(found: Blocks) -> str:
    if not found.blocks:
        return "no repeated block was found"
    covered = len(set().union(*(block.owners for block in found.blocks)))
    return f"{counted(len(found.blocks), 'block')} in {covered:,} of {counted(found.nodes, 'node')}"


def describe(graph: Graph, block: Block, listed: list[Block]) -> BlockWords:
    first, last = block.occurrences[0], block.occurrences[-1]
    path = longest_path(graph, first)
    steps = [graph[node].op for node in path[:_LONGEST_PATH]] + ["…"] * (len(path) > _LONGEST_PATH)
    ops = Counter(graph[node].op for node in first).most_common()
    tally = [f"{count:,} {op}" for op, count in ops[:_MOST_OPS]] + ["…"] * (len(ops) > _MOST_OPS)
    scopes = [_scope(graph, each) for each in block.occurrences]
    places = [scopes[0], scopes[-1]]
    if not all(scopes) or len(set(scopes)) < block.count:
        places = [graph[each[first.index(path[0])]].name for each in (first, last)]
    holders = [
        (each.size, rank) for rank, each in enumerate(listed, 1) if each is not block and each.holds(block)
    ]
    return BlockWords(
        f"{counted(block.size, 'node')} × {block.count:,}",
        " → ".join(steps),
        ", ".join(tally),
        (" … " if block.count > 2 else ", ").join(places),
        min(holders)[1] if holders else None,
    )


def _scope(graph: Graph, nodes: tuple[int, ...]) -> str:
    """Constants are left out, since a converter may have named them anew."""
    traits = dialect_of(graph).traits
    scopes = [graph[each].name.split("/")[:-1] for each in nodes if not traits(graph[each]).constant]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*scopes, strict=False))
    return "/".join(parts[0] for parts in shared)


def longest_path(graph: Graph, nodes: tuple[int, ...]) -> list[int]:
    """One that starts where a computed value enters the block is preferred to one from a weight."""
    inside, traits = set(nodes), dialect_of(graph).traits
    sources = {
        node: {src for src, _ in graph[node].inputs if not traits(graph[src]).next_iteration}
        for node in nodes
    }
    try:
        order = list(
            TopologicalSorter({node: sorted(sources[node] & inside) for node in nodes}).static_order()
        )
    except CycleError:
        return [nodes[0]]
    lengths: dict[int, int] = {}
    before: dict[int, int | None] = {}
    for node in order:
        outside = (traits(graph[src]) for src in sources[node] - inside)
        enters = any(not (each.constant or each.weight) for each in outside)
        ways = [(lengths[src] + 1, src) for src in sorted(sources[node] & inside)]
        lengths[node], before[node] = max([(1 + _HEAD_START * enters, None), *ways], key=itemgetter(0))
    path = [max(reversed(order), key=lengths.__getitem__)]
    while (source := before[path[-1]]) is not None:
        path.append(source)
    return path[::-1]
