"""Finds each admissible connected set of a given size exactly once.

1. Nodes join the search one at a time, those with the fewest neighbours first. Each is the seed of the sets
   that hold it and only nodes that joined earlier. So a search that runs out of budget has missed only sets
   around the busiest nodes, which is where the cost is.
2. A set grows by one neighbour, and by what that forces: the rest of any group that it holds a part of.
3. Once a neighbour has been tried, the sets that grow from its later siblings go without it.

A node with d neighbours lies in about d-choose-(size - 1) sets.
"""

from collections.abc import Callable

from ...graph import Narrator
from ...graph.wording import NodeRef, refs
from .network import Network

Outline = tuple[int | None, ...]
"""Equal for two sets that look alike member by member, in the order in which they grew."""


class Growth:
    def __init__(
        self,
        network: Network,
        size: int,
        narrator: Narrator,
        spend: Callable[[int], None],
        on_set: Callable[[list[int], Outline], None],
    ) -> None:
        self.network, self.size, self.narrator, self.spend, self.on_set = (
            network,
            size,
            narrator,
            spend,
            on_set,
        )
        self.members: list[int] = narrator.stack("The set being grown")
        self.allowed: set[int] = set()
        self.frontier: list[int] = []
        self.on_frontier: set[int] = set()

    def seeds(self) -> list[int]:
        neighbours = self.network.neighbours
        return sorted(neighbours, key=lambda node: len(neighbours[node]))

    def grow_from(self, seed: int) -> None:
        self.allowed.add(seed)
        self.attempt(seed, 0, ())

    def attempt(self, node: int, untried: int, outline: Outline) -> None:
        """Take `node`, find all the sets that follow, and put it back. Recurses at most `size` deep."""
        members, network = self.members, self.network
        had = len(members)
        self.spend(1 + had // 4)
        if self.take(node):
            for at in range(had, len(members)):
                added = members[at]
                outline += (network.labels[added], *map(network.neighbours[added].get, members[:at]))
            if len(members) == self.size:
                self.on_set(members, outline)
            else:
                self.branch(members[had:], untried, outline)
        while len(members) > had:
            members.pop()

    def branch(self, added: list[int], untried: int, outline: Outline) -> None:
        frontier, allowed, members = self.frontier, self.allowed, self.members
        known = len(frontier)
        for node in added:
            neighbours = self.network.neighbours[node]
            self.spend(len(neighbours) // 16)
            fresh = [other for other in neighbours if other in allowed and other not in self.on_frontier]
            frontier += fresh
            self.on_frontier.update(fresh)
        tried = []
        for position in range(untried, len(frontier)):
            if (node := frontier[position]) not in members:
                self.attempt(node, position + 1, outline)
                allowed.remove(node)
                tried.append(node)
        allowed.update(tried)
        self.on_frontier.difference_update(frontier[known:])
        del frontier[known:]

    def take(self, node: int) -> bool:
        """Add `node` and all that it forces. False if that makes the set too large or repeats another."""
        members, groups, narrator = self.members, self.network.groups, self.narrator
        members.append(node)
        if narrator.recording:
            template = "{} joins, since it is linked to {}." if members[1:] else "The set starts as {}."
            linked = [member for member in members if member in self.network.neighbours[node]]
            narrator.step(template, NodeRef(node), refs(linked), refs(members), kind="grow")
        settled = 0
        while settled < len(members):
            settled = len(members)
            for owner in members:
                for group in groups[owner]:
                    if not group.isdisjoint(members) and not self.complete(owner, group):
                        return False
        return True

    def complete(self, owner: int, group: frozenset[int]) -> bool:
        members = self.members
        lacking = group.difference(members) if len(group) <= self.size else group
        if not lacking:
            return True
        if len(members) + len(lacking) > self.size:
            outcome, fits = "and they do not all fit, so this set is given up.", False
        elif not lacking <= self.allowed:
            outcome, fits = "but the sets with all of them are found elsewhere.", False
        else:
            members.extend(sorted(lacking))
            outcome, fits = "so the rest join too.", True
        if self.narrator.recording:
            template = "{} takes all of its inputs {} or none, " + outcome
            args = NodeRef(owner), refs(sorted(group)), refs(members)
            self.narrator.step(template, *args, kind="grow" if fits else "reject")
        return fits
