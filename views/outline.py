"""The tree of groups of one body. A group's children are worked out only when someone opens it."""

from collections import defaultdict

from ..graph import Graph
from ..graph.cache import SharedCache
from ..graph.devices import short_name
from .body import Body
from .constants import gather_constants
from .groups import Group, Member, first_node, short_key
from .housekeeping import set_aside
from .options import Grouping
from .parts import split_into_parts
from .regions import Region
from .repeats import fold_repeats
from .scopes import by_scope
from .siblings import Siblings

SMALL = 90
"""A group of up to this many nodes is drawn much as it is. A larger one is summarised."""

_MOST_WITHOUT_SCOPES = 30
_MOST_IN_SMALL = 48
_MOST_IN_LARGE = 18
_PARTS = 12
_MOST_IN_LANE = 9
_MOST_IN_FLAT_LANES = 130
_MOST_LANES = 12


class Outline:
    def __init__(
        self, body: Body, regions: dict[int, Region], grouping: Grouping, folds: tuple[tuple[int, ...], ...]
    ) -> None:
        self.body, self.grouping, self.folds = body, grouping, folds
        self._children: dict[Group, list[Member]] = {}
        self.opening: frozenset[str] | None = None
        """The keys of the groups that are open at first, once that has been worked out."""
        self.lanes: list[Group] = []
        """One for each device, if the root is drawn as lanes."""
        if grouping != "device":
            self.root = self._nest(Group("body", "", body.function), list(body.nodes), regions)
            return
        self.root = Group("body", "", body.function)
        self.is_flat = len(body.nodes) <= _MOST_IN_FLAT_LANES
        for title, nodes in _by_device(body).items():
            lane = self._nest(Group("body", short_key(title), title), nodes, {} if self.is_flat else regions)
            self.lanes.append(lane)
            self.root.add(lane)

    def _nest(self, root: Group, nodes: list[int], regions: dict[int, Region]) -> Group:
        """Put the nodes, and the patterns made of them, into groups for their regions."""
        direct: defaultdict[Region | None, list[Member]] = defaultdict(list)
        stand_ins = self.body.stand_ins
        loose = dict.fromkeys(nodes)
        for fold in self.folds:
            if fold and all(node_id in loose for node_id in fold):
                direct[regions.get(fold[0])].append(self._pattern(root, fold))
                for node_id in fold:
                    loose.pop(node_id, None)
        for node_id in loose:
            direct[regions.get(stand_ins.get(node_id, node_id))].append(node_id)
        by_depth: defaultdict[int, dict[Region, None]] = defaultdict(dict)
        for region in filter(None, direct):
            by_depth[region.depth][region] = None
        for depth in range(max(by_depth, default=0), 0, -1):
            for region in by_depth[depth]:
                key = short_key(root.key, region.identity)
                group = Group(
                    region.kind, key, region.title, region.scope, skeleton=frozenset(region.skeleton)
                )
                for member in direct[region]:
                    group.add(member)
                direct[region.parent].append(group)
                if region.parent:
                    by_depth[depth - 1][region.parent] = None
        for member in direct[None]:
            root.add(member)
        return root

    def _pattern(self, root: Group, fold: tuple[int, ...]) -> Group:
        nodes = [self.body.nodes[node_id] for node_id in sorted(set(fold))]
        pattern = root.subgroup(
            "pattern", nodes[0].name, " · ".join(n.op for n in nodes), [n.id for n in nodes]
        )
        pattern.scope = nodes[-1].name + "/"
        return pattern

    def children(self, group: Group) -> list[Member]:
        if group not in self._children:
            self._children.setdefault(group, sorted(self._tidy(group), key=first_node))
        return self._children[group]

    def _tidy(self, group: Group) -> list[Member]:
        body, members = self.body, group.contents
        is_lane, is_large = group in self.lanes, len(group.nodes) > SMALL
        if is_lane and self.is_flat:
            return members
        limit = _MOST_IN_LANE if is_lane else _MOST_IN_LARGE if is_large else _MOST_IN_SMALL
        is_crowded = len(members) > min(limit, _MOST_WITHOUT_SCOPES)
        if group.kind not in ("repeat", "part", "aside", "pattern") and (
            is_crowded or self.grouping == "scope"
        ):
            members = by_scope(body, group, members)
        if group.kind == "body" and is_large and not is_lane:
            members = set_aside(body, group, members)
        aside = [member for member in members if isinstance(member, Group) and member.kind == "aside"]
        members = sorted((member for member in members if member not in aside), key=first_node)
        siblings = Siblings(body, members)
        if len(members) > limit and group.kind != "repeat":
            siblings = _updated(siblings, gather_constants(siblings, group))
        if group.kind != "repeat":
            siblings = _updated(siblings, fold_repeats(siblings, group, limit))
        members = siblings.members
        if len(members) > limit or (is_large and siblings.longest_path() > _PARTS + 1):
            members = split_into_parts(siblings, group, min(limit - 1, _PARTS))
        return members + aside


def _updated(siblings: Siblings, members: list[Member]) -> Siblings:
    return (
        siblings
        if len(members) == len(siblings.members)
        else Siblings(siblings.body, sorted(members, key=first_node))
    )


def outline_cache(graph: Graph) -> SharedCache[Outline]:
    """Room for every body a few times over."""
    return SharedCache(3 * len(graph.by_id) + 20_000, lambda outline: len(outline.body.nodes) + 1)


def _by_device(body: Body) -> dict[str, list[int]]:
    lanes: defaultdict[str, list[int]] = defaultdict(list)
    names = {device: short_name(device) for device in {node.device for node in body.nodes.values()}}
    for node in body.nodes.values():
        lanes[names[node.device]].append(node.id)
    ordered = sorted(lanes.items())
    if len(ordered) <= _MOST_LANES:
        return dict(ordered)
    rest = ordered[_MOST_LANES - 1 :]
    others = sorted(node_id for _, nodes in rest for node_id in nodes)
    return dict(ordered[: _MOST_LANES - 1]) | {f"{len(rest)} other devices": others}
