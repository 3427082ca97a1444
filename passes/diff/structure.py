"""Matches the nodes of two bodies that names did not match.

1. Nodes with the same whole surroundings are paired. Where several are alike, any one pair is chosen, and
   the choice is followed along the edges before the next is made.
2. Around a difference the surroundings are not the same, so pairs spread outwards from those already made,
   to the neighbours that agree in their ancestors, their descendants, their attributes, or just their op.
3. Two nodes are paired only if each matched neighbour of one is the partner of a neighbour of the other.
   That rule is dropped at the end if names matched little, since then they say nothing of what is new.

Near linear. The result is a good matching, not always the smallest edit.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice

from ...graph import Graph, Node
from .fingerprints import Fingerprints, links_of
from .labels import Labels

_CANDIDATES_TRIED = 64
_KEYS = ("ancestors", "descendants", "label", "op")
"""The fingerprints by which nodes are paired, the most telling first."""

_Group = tuple[deque[int], deque[int]]


class Pairing:
    """Which node of one graph is which of the other."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = old, new
        self.labels = Labels(old), Labels(new)
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}
        self.copies: dict[int, int] = {}
        """For a new node with no partner, the old node that it is a copy of."""
        self.folded: dict[int, int] = {}
        """For a new constant, the old node whose value it now gives."""

    def pair(self, old: int, new: int) -> None:
        self.forward[old], self.backward[new] = new, old


def match_by_structure(pairing: Pairing, old_nodes: list[Node], new_nodes: list[Node]) -> None:
    left = [node for node in old_nodes if node.id not in pairing.forward]
    right = [node for node in new_nodes if node.id not in pairing.backward]
    if not (left and right):
        return
    matcher = _Matcher(pairing, left, right)
    matcher.seed("whole", with_ties=True)
    matcher.spread(("whole",))
    for key in ("ancestors", "descendants"):
        matcher.seed(key, inner_only=True)
    matcher.spread(_KEYS, again_from=old_nodes)
    if 2 * (len(old_nodes) - len(left)) < min(len(old_nodes), len(new_nodes)):
        matcher.is_strict = False
        if not any(node.id in pairing.forward for node in old_nodes):
            matcher.seed("label")
        matcher.spread(_KEYS, again_from=old_nodes)


class _Matcher:
    def __init__(self, pairing: Pairing, left: list[Node], right: list[Node]) -> None:
        self.pairing, self.is_strict = pairing, True
        self.left = Fingerprints(pairing.old, left, pairing.labels[0], pairing.forward.__getitem__)
        self.right = Fingerprints(pairing.new, right, pairing.labels[1], lambda new: new)
        self.fresh: deque[int] = deque()
        """Old nodes whose pairing has not yet been followed to their neighbours."""
        self.ties: list[_Group] = []
        self.disagreeing: set[tuple[int, int]] = set()
        self.left_over = min(len(left), len(right))

    def seed(self, key: str, *, with_ties: bool = False, inner_only: bool = False) -> None:
        sides = [
            [((), node) for node in side.links if not inner_only or side.is_inner(node)]
            for side in (self.left, self.right)
        ]
        self.offer(sides[0], sides[1], key, with_ties)

    def spread(self, keys: tuple[str, ...], again_from: Iterable[Node] = ()) -> None:
        pairing = self.pairing
        if self.left_over:
            self.fresh.extend(node.id for node in again_from if node.id in pairing.forward)
        while self.left_over and (self.fresh or self.ties):
            if not self.fresh:
                self.break_tie()
                continue
            old = self.fresh.popleft()
            left = _free_neighbours(pairing.old, self.left, old, pairing.forward)
            right = left and _free_neighbours(pairing.new, self.right, pairing.forward[old], pairing.backward)
            for key in keys if right else ():
                self.offer(left, right, key, with_ties=key != "op")

    def offer(
        self, left: list[tuple[tuple, int]], right: list[tuple[tuple, int]], key: str, with_ties: bool
    ) -> None:
        """Pair two candidates if no other has their link and their fingerprint `key`."""
        groups: dict[tuple, _Group] = defaultdict(lambda: (deque(), deque()))
        sides = ((left, self.left, self.pairing.forward), (right, self.right, self.pairing.backward))
        for side, (candidates, fingerprints, matched) in enumerate(sides):
            numbers = getattr(fingerprints, key)
            for link, node in candidates:
                if node not in matched:
                    groups[link, numbers[node]][side].append(node)
        ties = []
        for olds, news in groups.values():
            if len(olds) == len(news) == 1:
                self.try_pair(olds[0], news[0])
            elif olds and news and with_ties:
                ties.append((olds, news))
        self.ties += reversed(ties)

    def break_tie(self) -> None:
        olds, news = self.ties[-1]
        while news and news[0] in self.pairing.backward:
            news.popleft()
        if not (olds and news):
            self.ties.pop()
        elif (old := olds.popleft()) not in self.pairing.forward:
            for _ in islice(range(len(news)), _CANDIDATES_TRIED):
                if self.try_pair(old, news[0]):
                    return
                if (passed := news.popleft()) not in self.pairing.backward:
                    news.append(passed)

    def try_pair(self, old: int, new: int) -> bool:
        if old in self.pairing.forward or new in self.pairing.backward or new in self.pairing.folded:
            return False
        if self.is_strict and ((old, new) in self.disagreeing or not self.neighbours_agree(old, new)):
            self.disagreeing.add((old, new))
            return False
        self.pairing.pair(old, new)
        self.fresh.append(old)
        self.left_over -= 1
        return True

    def neighbours_agree(self, old: int, new: int) -> bool:
        forward, backward = self.pairing.forward, self.pairing.backward
        expected = {
            (*link[:3], forward[link.other]) for link in self.left.links[old] if link.other in forward
        }
        return expected == {link for link in self.right.links[new] if link.other in backward}


def _free_neighbours(
    graph: Graph, side: Fingerprints, node: int, matched: dict[int, int]
) -> list[tuple[tuple, int]]:
    links = side.links.get(node) or links_of(graph, node)
    return [
        (link[:3], link.other) for link in links if link.other not in matched and link.other in side.links
    ]
