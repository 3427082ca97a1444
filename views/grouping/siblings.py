"""How the members of one group are wired to each other."""

from functools import cached_property

from .body import Body
from .groups import Member, nodes_in
from .ordering import Pair, flow_order


class Siblings:
    """Members go by their positions. The back edges of loops do not count."""

    def __init__(self, body: Body, members: list[Member], pairs: set[Pair] | None = None) -> None:
        self.body, self.members = body, members
        self.pairs = self._wiring() if pairs is None else pairs
        self.sources: list[list[int]] = [[] for _ in members]
        self.users: list[list[int]] = [[] for _ in members]
        for source, user in sorted(self.pairs):
            self.sources[user].append(source)
            self.users[source].append(user)

    def _wiring(self) -> set[Pair]:
        owner: dict[int, int] = {}
        for index, member in enumerate(self.members):
            owner.update(dict.fromkeys(nodes_in(member), index))
        nodes, back_edge_ops = self.body.nodes, self.body.back_edge_ops
        return {
            (owner[src], owner[dst])
            for src, _, dst, _ in self.body.inflow(self.members)
            if src in owner and src != dst and nodes[src].op not in back_edge_ops
        }

    @cached_property
    def order(self) -> list[int]:
        return flow_order(len(self.members), self.pairs, self._lateness)

    @cached_property
    def position(self) -> dict[int, int]:
        return {member: place for place, member in enumerate(self.order)}

    def _lateness(self, index: int) -> float:
        """Groups can feed each other though their nodes form no cycle. The nodes' depths settle it.

        A group is due once its last input is, or sooner if nearly all of it has run by then.
        """
        nodes, depth = nodes_in(self.members[index]), self.body.depths
        depths = sorted(depth[node_id] for node_id in nodes)
        inputs = {source for node_id in nodes for source in self.body.sources[node_id]}.difference(nodes)
        return min(depths[len(depths) * 9 // 10], max((depth[source] + 1 for source in inputs), default=0))

    def forward_users(self, index: int) -> list[int]:
        return [user for user in self.users[index] if self.position[user] > self.position[index]]

    @cached_property
    def below(self) -> list[int]:
        """For each member, a bit for each member downstream of it. Quadratic in bits."""
        below = [0] * len(self.members)
        for index in reversed(self.order):
            for user in self.forward_users(index):
                below[index] |= below[user] | 1 << user
        return below

    def longest_path(self) -> int:
        lengths = [1] * len(self.members)
        for index in self.order:
            for user in self.forward_users(index):
                lengths[user] = max(lengths[user], lengths[index] + 1)
        return max(lengths, default=0)
