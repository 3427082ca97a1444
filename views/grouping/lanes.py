"""Devices as lanes.

A large body keeps its usual groups, and each is cut into one slice for each device that it runs on.
The slices of a group stand in one row, so the picture reads as it did before there were lanes.
"""

from collections import defaultdict
from collections.abc import Mapping

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.devices import short_name
from .body import Body, transfers_among
from .groups import Group, Member, short_key

_MOST_LANES = 12


def device_names(nodes: Mapping[int, Node]) -> dict[str, str]:
    """The short name for each way in which these nodes spell a device."""
    return {device: short_name(device) for device in {node.device for node in nodes.values()}}


def is_partitioned(graph: Graph) -> bool:
    nodes = graph.by_id
    return any(
        nodes[send].device != nodes[recv].device
        for send, _, recv, _ in transfers_among(dialect_of(graph), nodes.values())
    )


class Lanes:
    def __init__(self, body: Body) -> None:
        placed: defaultdict[str, list[int]] = defaultdict(list)
        names = device_names(body.nodes)
        for node in body.nodes.values():
            placed[names[node.device]].append(node.id)
        ordered = sorted(placed.items())
        if len(ordered) > _MOST_LANES:
            rest = ordered[_MOST_LANES - 1 :]
            ordered[_MOST_LANES - 1 :] = [
                (f"{len(rest)} other devices", [n for _, nodes in rest for n in nodes])
            ]
        self.titles = [title for title, _ in ordered]
        self.nodes = [nodes for _, nodes in ordered]
        self.of = {node_id: lane for lane, nodes in enumerate(self.nodes) for node_id in nodes}
        self._slices: dict[Group, dict[int, Member]] = {}

    def slices(self, member: Member) -> dict[int, Member]:
        """By lane. A group on one device is its own slice, and a slice of one node is that node."""
        if isinstance(member, int):
            return {self.of[member]: member}
        if member in self._slices:
            return self._slices[member]
        shares: defaultdict[int, list[int]] = defaultdict(list)
        for node_id in member.nodes:
            shares[self.of[node_id]].append(node_id)
        if len(shares) == 1:
            return dict.fromkeys(shares, member)
        slices = {lane: self._slice(member, lane, shares[lane]) for lane in sorted(shares)}
        self._count_control_flow(member, slices)
        return self._slices.setdefault(member, slices)

    def _count_control_flow(self, member: Group, slices: dict[int, Member]) -> None:
        """A slice counts each loop and conditional that it has a part of."""
        pending = [member]
        for inner in pending:
            pending += (group for group in inner.contents if isinstance(group, Group) and _has_flow(group))
            lanes = set(map(self.of.__getitem__, inner.nodes)) if inner.kind in ("loop", "if") else ()
            for piece in (slices[lane] for lane in lanes):
                if isinstance(piece, Group):
                    piece.shares_a_loop |= inner.kind == "loop" and len(lanes) > 1
                    piece.loops += inner.kind == "loop" and inner is not member
                    piece.ifs += inner.kind == "if" and inner is not member

    def _slice(self, whole: Group, lane: int, nodes: list[int]) -> Member:
        if len(nodes) == 1:
            return nodes[0]
        key = short_key(whole.key, self.titles[lane])
        return Group(
            "scope" if whole.kind == "layer" else whole.kind,
            key,
            whole.title,
            whole.scope,
            nodes=nodes,
            skeleton=whole.skeleton,
            anchor=whole.anchor,
            whole=whole,
        )


def _has_flow(group: Group) -> bool:
    return bool(group.kind in ("loop", "if") or group.loops or group.ifs)
