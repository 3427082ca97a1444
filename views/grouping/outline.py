"""The tree of groups of one body. A group's children are worked out only when someone opens it."""

import copy
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

from ...graph import Graph
from ...graph.cache import SharedCache
from ...graph.control import Branch, Loop
from ...graph.devices import short_name
from ..options import Grouping
from .body import SMALL, Body
from .constants import as_layer, fold_into_users, gather_constants, gather_variables
from .following import regroup_like
from .groups import CONTROL_KINDS, Group, Kind, Member, first_node, short_key
from .housekeeping import set_aside, set_counters_aside
from .lanes import Lanes
from .parts import split_into_parts, surrounds_control
from .regions import Region
from .repeats import fold_repeats
from .scopes import by_scope, common_scope, commonest_scope, scope_of
from .siblings import Siblings

_MOST_WITHOUT_SCOPES = 30
_MOST_IN_SMALL = 48
_MOST_IN_LARGE = 24
_MOST_AT_TOP = 18
_MOST_OPENINGS = 8
_PARTS = 12
_PARTS_AROUND_CONTROL = 4
_MOST_IN_LANES = 12
MOST_IN_FLAT_LANES = 110


class Outline:
    def __init__(
        self, body: Body, regions: dict[int, Region], grouping: Grouping, folds: tuple[tuple[int, ...], ...]
    ) -> None:
        self.body, self.grouping, self.folds = body, grouping, folds
        self._children: dict[Group, list[Member]] = {}
        self._devices: dict[Group, list[str]] = {}
        self._followers = SharedCache[Outline](2)
        self._guide: Outline | None = None
        self._counterparts: dict[str, Group] = {}
        """By key, the guide's groups, as far as they have come into view."""
        self.openings = SharedCache[dict[str, bool]](_MOST_OPENINGS)
        """For the focus of each stage: by key, whether each group is open at first."""
        self.lanes = Lanes(body) if grouping == "device" and body.nodes else None
        self.is_flat = self.lanes is not None and len(body.nodes) <= MOST_IN_FLAT_LANES
        """Loops that span lanes would cut each other's boxes, so small lanes have no groups."""
        self.root = self._nest(
            Group("body", "", body.function, commonest_scope(body) if self.is_flat else common_scope(body)),
            list(body.nodes),
            {} if self.is_flat else regions,
        )

    def following(self, guide: "Outline") -> "Outline":
        """This outline, but grouped as `guide` is, so that two sides of a stage look alike."""

        def follow() -> Outline:
            follower = copy.copy(self)
            follower._children, follower.openings = {}, SharedCache(_MOST_OPENINGS)
            if self.root.scope != guide.root.scope:  # Or a node would lose the start of its name on one side.
                follower.root = replace(self.root, scope=guide.root.scope)
            follower._guide, follower._counterparts = guide, {self.root.key: guide.root}
            return follower

        return self._followers.get(guide, follow)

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
        for caller in self.body.calls if self.body.is_in_large_graph and not self.lanes else ():
            if caller in loose and (wrapper := self._wrapper(root, caller, loose)):
                direct[regions.get(caller)].append(wrapper)
                for node_id in wrapper.nodes:
                    del loose[node_id]
        for node_id in loose:
            direct[regions.get(stand_ins.get(node_id, node_id))].append(node_id)
        by_depth: defaultdict[int, dict[Region, None]] = defaultdict(dict)
        for region in filter(None, direct):
            by_depth[region.depth][region] = None
        for depth in range(max(by_depth, default=0), 0, -1):
            for region in by_depth[depth]:
                key = short_key(root.key, region.identity)
                group = Group(region.kind, key, region.title, region.scope, anchor=region.anchor)
                group.skeleton = frozenset(region.skeleton)
                direct[region.parent].append(group.fill(direct[region]))
                if region.parent:
                    by_depth[depth - 1][region.parent] = None
        return root.fill(direct[None])

    def _wrapper(self, root: Group, caller: int, loose: Container[int]) -> Group | None:
        """So a While or an If is one box, like the loop or the conditional that it was."""
        body, node = self.body, self.body.nodes[caller]
        scope = scope_of(node.name)
        if not isinstance(body.controls[caller], Loop | Branch) or body.stand_ins or self.grouping == "scope":
            return None
        near = [*body.graph.consumers(node), *(body.graph[src] for src, _ in node.inputs[:1])]
        copies = (other for other in near if body.dialect.traits(other).forwards)
        own = {
            copy.id for copy in copies if len(copy.inputs) == 1 and copy.name.startswith(scope or node.name)
        }
        if isinstance(body.controls[caller], Loop):
            own |= body.dialect.bookkeeping(body.graph, node).nodes
        members = [node_id for node_id in sorted(own) if node_id in loose and node_id not in body.endpoints]
        if not members:
            return None
        wrapper = root.subgroup("wrapper", node.name, node.name, [caller, *members])
        wrapper.scope, wrapper.anchor = scope or f"{node.name}/", caller
        return wrapper

    def _pattern(self, root: Group, fold: tuple[int, ...]) -> Group:
        nodes = [self.body.nodes[node_id] for node_id in sorted(set(fold))]
        pattern = root.subgroup(
            "pattern", nodes[0].name, " · ".join(n.op for n in nodes), [n.id for n in nodes]
        )
        pattern.scope = nodes[-1].name + "/"
        return pattern

    def devices_in(self, group: Group) -> list[str]:
        """Those that its nodes ask for."""
        if group not in self._devices:
            nodes = self.body.nodes
            asked = {nodes[node_id].device for node_id in group.nodes} - {""}
            self._devices[group] = sorted(set(map(short_name, asked)))
        return self._devices[group]

    def children(self, group: Group) -> list[Member]:
        if group not in self._children:
            self._children.setdefault(group, sorted(self._tidy(group), key=first_node))
        return self._children[group]

    def _model_for(self, group: Group) -> list[Member]:
        """The members that the group has in the guide."""
        counterpart = self._counterparts.get(group.key)
        model = self._guide.children(counterpart) if self._guide and counterpart else []
        self._counterparts.update({member.key: member for member in model if isinstance(member, Group)})
        return model

    def _tidy(self, group: Group) -> list[Member]:
        if group.whole and self.lanes:
            lane = self.lanes.of[group.nodes[0]]
            pieces = (self.lanes.slices(member).get(lane) for member in self.children(group.whole))
            return [piece for piece in pieces if piece is not None]
        if group.kind == "layer" or (self.is_flat and group.kind == "aside"):
            return group.contents
        if self.is_flat:
            return set_counters_aside(self.body, group, group.contents)
        model = self._model_for(group)
        body, members, is_large = self.body, group.contents, len(group.nodes) > SMALL
        kinds = {member.kind for member in model if isinstance(member, Group)}
        was_tidied = "part" in kinds or (body.is_in_large_graph and not kinds <= {*CONTROL_KINDS, "pattern"})
        if was_tidied and (alike := regroup_like(body, group, members, model)):
            return alike
        is_top = group is self.root and is_large
        limit = (
            _MOST_IN_LARGE if is_large else _MOST_WITHOUT_SCOPES if body.is_in_large_graph else _MOST_IN_SMALL
        )
        if is_top:
            limit = _MOST_IN_LANES if self.lanes else _MOST_AT_TOP
        endpoints = [m for m in members if m in body.endpoints] if is_top else []
        if endpoints:
            members = [member for member in members if member not in body.endpoints]
        if body.counters and group.kind != "aside":  # Or their name scope would claim them.
            members = set_counters_aside(body, group, members)
        is_crowded = len(members) > min(limit, _MOST_WITHOUT_SCOPES)
        if group.kind not in ("repeat", "part", "aside", "pattern", "wrapper") and (
            is_crowded or self.grouping == "scope"
        ):
            members = by_scope(body, group, members, is_literal=self.grouping == "scope" and not is_large)
            if body.is_in_large_graph and not self.lanes:
                members = [as_layer(body, member) for member in members]
        if is_top:
            members = set_aside(body, group, members, endpoints)
        if group.kind != "aside":
            members = set_counters_aside(body, group, members)
        aside = [member for member in members if _is_a("aside", member)]
        members = sorted((member for member in members if member not in aside), key=first_node)
        siblings = Siblings(body, members)
        if group.kind not in ("repeat", "pattern", "aside") and not self.lanes:
            siblings = _updated(siblings, fold_into_users(siblings, group, not body.is_in_large_graph))
        if is_top and len(siblings.members) > limit:
            siblings = _updated(siblings, gather_variables(siblings, group))
        if (is_large or len(siblings.members) > limit) and group.kind != "repeat":
            siblings = _updated(siblings, gather_constants(siblings, group))
        if group.kind != "repeat":
            siblings = _updated(siblings, fold_repeats(siblings, group, limit))
        members = siblings.members
        if is_large and len(members) > _PARTS_AROUND_CONTROL and surrounds_control(body, group, members):
            members = split_into_parts(siblings, group, _PARTS_AROUND_CONTROL)
        elif len(members) > limit or (is_top and siblings.longest_path() > _PARTS + 1):
            members = split_into_parts(siblings, group, min(limit - 1, _PARTS))
        if (
            group.kind == "scope"
            and not aside
            and len(members) == 1
            and isinstance(only := members[0], Group)
        ):
            return self.children(only) if only.kind == "scope" else members
        return members + aside + endpoints


def _is_a(kind: Kind, member: Member) -> bool:
    return isinstance(member, Group) and member.kind == kind


def _updated(siblings: Siblings, members: list[Member]) -> Siblings:
    return (
        siblings
        if len(members) == len(siblings.members)
        else Siblings(siblings.body, sorted(members, key=first_node))
    )


def outline_cache(graph: Graph) -> SharedCache[Outline]:
    """Room for every body a few times over."""
    return SharedCache(3 * len(graph.by_id) + 20_000, lambda outline: len(outline.body.nodes) + 1)
