"""Finds the blocks that a model is built of: large connected subgraphs that recur without overlap.

1. Nodes that look alike, by themselves or with their neighbours, each start an occurrence.
2. The occurrences grow in step, by a node that each has in the same place and that no other has taken.
3. When there is none, that is a block. Then the occurrences that lack the commonest next node are given up,
   and the rest grow on into a larger and rarer block.
4. Blocks are ranked by the nodes that they cover. One is left out if it cuts across a better one or is nearly
   the same, so two share nodes only if one is a part of the other.

Only ops and data edges count. Every block is exact, but the search is greedy and may miss some.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...graph import SILENT, Graph, Narrator, Node
from ...graph.collector import collector_paused
from .ports import port_pair, traits_of

MOST_BLOCKS = 12
_SEED_DEPTHS = 3
_LOOKS_PER_UNIT = 2
_CLEARLY_MORE = 1.5
_LEAST_SHARE = 0.01


@dataclass(eq=False)
class Block:
    occurrences: list[tuple[int, ...]]
    """Node ids. They share no node, and the nodes at one position play the same part."""

    @property
    def count(self) -> int:
        return len(self.occurrences)

    @property
    def size(self) -> int:
        return len(self.occurrences[0])

    @property
    def score(self) -> float:
        """The nodes that are saved by writing it once, with a bonus for size: a layer beats its parts."""
        return (self.count - 1) * self.size * math.log(self.size)

    @cached_property
    def owners(self) -> dict[int, int]:
        """The occurrence that each node is in."""
        return {node: at for at, occurrence in enumerate(self.occurrences) for node in occurrence}

    def holds(self, other: "Block") -> bool:
        """Whether most occurrences of `other` lie in these."""
        inside = sum(each[0] in self.owners for each in other.occurrences)
        return self.size > other.size and 2 * inside > other.count


@dataclass
class Blocks:
    blocks: list[Block] = field(default_factory=list)
    """The most important first."""
    nodes: int = 0
    """How many were searched."""
    complete: bool = True
    """False if the budget ran out."""


def blocks_of(graph: Graph, budget: int, *, functions: bool = False, narrator: Narrator = SILENT) -> Blocks:
    """Cached until the graph changes. A unit of the budget is about as long as one of `search`."""
    known = graph.cached(_results)
    if (budget, functions) not in known:
        known[budget, functions] = _find_blocks(graph, budget, functions, narrator)
    return known[budget, functions]


def _results(graph: Graph) -> dict[tuple[int, bool], Blocks]:
    return {}


@collector_paused()
def _find_blocks(graph: Graph, budget: int, functions: bool, narrator: Narrator) -> Blocks:
    nodes = [node for node in (graph.all_nodes() if functions else graph.nodes()) if not node.is_implicit]
    wiring, found, spent = _Wiring(graph, nodes), [], 0
    # By count, the nodes of the blocks found so far. A seed among them would grow into the same block.
    seen: dict[int, set[int]] = defaultdict(set)

    def spend(looks: int) -> None:
        nonlocal spent
        spent += looks
        narrator.progress(spent, budget * _LOOKS_PER_UNIT)
        if spent > budget * _LOOKS_PER_UNIT:
            raise _OutOfBudget

    try:
        for seed in wiring.seeds():
            if not seen[len(seed)].issuperset(seed):
                for block in _Growth(wiring, seed, spend).blocks():
                    if seen[block.count].issuperset(block.owners) and block.count < len(seed):
                        break
                    seen[block.count].update(block.owners)
                    found.append(block)
    except _OutOfBudget:
        return Blocks(_chosen(found, graph), len(nodes), complete=False)
    return Blocks(_chosen(found, graph), len(nodes))


class _OutOfBudget(Exception):
    pass


class _Way(NamedTuple):
    """How to get from a node to a neighbour."""

    is_backward: bool
    ports: tuple[tuple[int, int], ...]
    op: str


class _Wiring:
    def __init__(self, graph: Graph, nodes: list[Node]) -> None:
        ops = {node.id: node.op for node in nodes}
        numbers: dict[_Way, int] = defaultdict(lambda: len(numbers))
        self.neighbours: dict[int, dict[int, list[int]]] = {node: {} for node in ops}
        """By the number of the way to them."""
        for node in nodes:
            traits, links = traits_of(graph, node), defaultdict(list)
            for edge in node.in_edges():
                if edge.dst_port >= 0 and edge.src in ops:
                    links[edge.src].append(port_pair(edge, traits))
            for src, pairs in links.items():
                ports = tuple(sorted(pairs))
                self.neighbours[node.id].setdefault(numbers[_Way(True, ports, ops[src])], []).append(src)
                self.neighbours[src].setdefault(numbers[_Way(False, ports, node.op)], []).append(node.id)
        self.is_backward = [way.is_backward for way in numbers]
        self.colours = [_numbered(ops)]
        """Equal for nodes that look alike as far as 0, 1, 2 … edges away."""
        while len(self.colours) < _SEED_DEPTHS:
            self.colours.append(_numbered({node: self._view(node, self.colours[-1]) for node in ops}))

    def _view(self, node: int, colours: dict[int, int]) -> Hashable:
        around = [(way, colours[each]) for way, others in self.neighbours[node].items() for each in others]
        return colours[node], *sorted(around)

    def seeds(self) -> list[list[int]]:
        """A block that occurs n times gives many seeds of n nodes, so the commonest sizes go first."""
        seeds: dict[tuple[int, int], list[int]] = {}
        for colours in self.colours:
            alike: dict[int, list[int]] = defaultdict(list)
            for node, colour in colours.items():
                alike[colour].append(node)
            seeds |= {(each[0], len(each)): each for each in alike.values() if len(each) > 1}
        sizes = Counter(size for _, size in seeds)
        return sorted(seeds.values(), key=lambda seed: -sizes[len(seed)] * (len(seed) - 1))


def _numbered(values: dict[int, Hashable] | dict[int, str]) -> dict[int, int]:
    numbers: dict[Hashable, int] = {}
    return {node: numbers.setdefault(value, len(numbers)) for node, value in values.items()}


class _Step(NamedTuple):
    """A way on from one position of every occurrence."""

    position: int
    way: int


class _Growth:
    def __init__(self, wiring: _Wiring, seed: list[int], spend: Callable[[int], None]) -> None:
        self.wiring, self.spend = wiring, spend
        self.members: list[list[int]] = [[] for _ in seed]
        self.places: dict[int, tuple[int, int]] = {}
        """The occurrence and the position of each node that is taken."""
        self.untried: tuple[deque[_Step], deque[_Step]] = deque(), deque()
        """Forwards, then backwards. So a block in a chain ends where the chain does."""
        self.stuck: list[_Step] = []
        self.add(dict(enumerate(seed)))

    def blocks(self) -> Iterator[Block]:
        """Each is larger and rarer than the one before."""
        while True:
            options = self.grow()
            yield Block(list(map(tuple, self.members)))
            if not options:
                return
            best = max(options, key=len)
            self.members = [self.members[at] for at in best]
            self.places = {
                node: (at, position)
                for at, nodes in enumerate(self.members)
                for position, node in enumerate(nodes)
            }
            self.spend(len(self.places))
            self.add(dict(enumerate(best.values())))

    def grow(self) -> list[dict[int, int]]:
        """Takes every step that all occurrences can. Returns the nodes for each that several could."""
        while True:
            self.take_plain_steps()
            size, options = len(self.members[0]), []
            stuck, self.stuck = self.stuck, []
            for step in stuck:
                nodes = self.next_nodes(step, may_guess=True)
                if len(nodes) > 1:
                    self.stuck.append(step)
                    options.append(nodes)
                if len(nodes) == len(self.members):
                    self.add(nodes)
                    self.take_plain_steps()
            if size == len(self.members[0]):
                return options

    def take_plain_steps(self) -> None:
        """A choice among like neighbours waits, since each may yet be reached by a way of its own."""
        while queue := self.untried[0] or self.untried[1]:
            step = queue.popleft()
            if len(nodes := self.next_nodes(step, may_guess=False)) == len(self.members):
                self.add(nodes)
            else:
                self.stuck.append(step)

    def next_nodes(self, step: _Step, may_guess: bool) -> dict[int, int]:
        """By occurrence, for as many as have a free neighbour there that is linked to them alike."""
        neighbours, places, looks = self.wiring.neighbours, self.places, len(self.members)
        alike: dict[Hashable, dict[int, int]] = defaultdict(dict)
        offered: set[int] = set()
        for at, nodes in enumerate(self.members):
            others = neighbours[nodes[step.position]].get(step.way, ())
            free = [node for node in others if node not in places and node not in offered]
            looks += len(others)
            if len(free) != 1 and not may_guess:
                self.spend(looks - len(self.members) + at)
                return {}
            if free:
                node = min(free, key=self.tie_breaker) if free[1:] else free[0]
                offered.add(node)
                links = []
                for way, others in neighbours[node].items():
                    looks += len(others)
                    links += [(way, places[n][1]) for n in others if n in places and places[n][0] == at]
                alike[frozenset(links)][at] = node
        self.spend(looks)
        return max(alike.values(), key=len, default={})

    def tie_breaker(self, node: int) -> tuple[int, ...]:
        return *(colours[node] for colours in self.wiring.colours), node

    def add(self, nodes: dict[int, int]) -> None:
        position, ways = len(self.members[0]), Counter()
        for at, node in nodes.items():
            self.members[at].append(node)
            self.places[node] = at, position
        for node in nodes.values():
            for way, others in self.wiring.neighbours[node].items():
                ways[way] += len(others) > 1 or others[0] not in self.places
        for way in sorted(way for way, count in ways.items() if count > 1):
            self.untried[self.wiring.is_backward[way]].append(_Step(position, way))


def _chosen(found: list[Block], graph: Graph) -> list[Block]:
    """Of two that differ only in where they cut a chain, the later wins: a layer ends with its output."""
    found = [each for each in found if sum(bool(graph[node].inputs) for node in each.occurrences[0]) > 1]
    ops = {each: Counter(graph[node].op for node in each.occurrences[0]) for each in found}
    most_often: dict[Hashable, int] = defaultdict(int)
    for block in found:
        key = frozenset(ops[block].items())
        most_often[key] = max(most_often[key], block.count)

    def is_several_in_a_row(block: Block) -> bool:
        common = math.gcd(*ops[block].values())
        return any(
            most_often[frozenset((op, count // n) for op, count in ops[block].items())] >= n * block.count
            for n in range(2, common + 1)
            if common % n == 0
        )

    chosen: list[Block] = []
    for block in sorted(found, key=lambda each: (-each.score, -sum(map(sum, each.occurrences)))):
        if len(chosen) == MOST_BLOCKS or (chosen and block.score < _LEAST_SHARE * chosen[0].score):
            break
        if not is_several_in_a_row(block) and all(_fits_beside(block, better) for better in chosen):
            chosen.append(block)
    return chosen


def _fits_beside(block: Block, other: Block) -> bool:
    """They share no node, or one is a part of the other and clearly smaller and commoner."""
    if other.owners.keys().isdisjoint(block.owners):
        return True
    part, whole = sorted((block, other), key=lambda each: each.size)
    return (
        whole.size >= _CLEARLY_MORE * part.size
        and part.count >= _CLEARLY_MORE * whole.count
        and all(len(set(map(whole.owners.get, occurrence))) == 1 for occurrence in part.occurrences)
    )
