"""Folds like siblings into one box with a count, such as `conv ×12`."""

import re
from collections import defaultdict
from collections.abc import Hashable

from ..graph import kinds
from .body import Body
from .groups import Group, Member
from .labels import op_title
from .siblings import descendants, wiring

_FEWEST = 3
_MOST_MEMBERS = 4000  # The test for a family that others run through is quadratic.
_NUMBERING = re.compile(r"_?\d+")


def fold_repeats(body: Body, group: Group, members: list[Member], limit: int) -> list[Member]:
    """Largest family first, until few enough are left. A family that a path leaves and re-enters stays."""
    if len(members) > _MOST_MEMBERS:
        return members
    pairs = wiring(body, members)
    below = descendants(len(members), pairs)
    neighbours: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for source, target in sorted(pairs):
        neighbours[source].append((1, target))
        neighbours[target].append((0, source))
    families: defaultdict[tuple[str, Hashable], list[int]] = defaultdict(list)
    for index, member in enumerate(members):
        families[_likeness(body, group, member, neighbours[index])].append(index)
    result: dict[int, Member] = dict(enumerate(members))
    for (title, trait), family in sorted(families.items(), key=lambda entry: -len(entry[1])):
        is_skeleton = trait == "skeleton"
        if len(family) < _FEWEST or len(family) == len(members) or (len(result) <= limit and not is_skeleton):
            continue
        if _is_convex(family, below):
            alike = [result.pop(index) for index in family]
            identity = body.nodes[alike[0]].name if isinstance(alike[0], int) else alike[0].key
            result[family[0]] = group.subgroup("repeat", identity, f"{title} ×{len(family)}", alike)
    return list(result.values())


def _likeness(
    body: Body, group: Group, member: Member, around: list[tuple[int, int]]
) -> tuple[str, Hashable]:
    """Groups are alike by title; nodes by op, if they also do the same job."""
    if isinstance(member, Group):
        return _NUMBERING.sub("", member.title) or member.kind, member.kind
    node = body.nodes[member]
    if member in group.skeleton:
        return node.op.removeprefix("Ref"), "skeleton"
    is_interface = node.is_implicit or node.op in kinds.PLACEHOLDER or node.op in kinds.ENTER
    return op_title(node.op), None if is_interface else tuple(around)


def _is_convex(family: list[int], below: list[int]) -> bool:
    inside, downstream = 0, 0
    for index in family:
        inside |= 1 << index
        downstream |= below[index]
    outside = downstream & ~inside
    return not any(outside >> other & 1 and reached & inside for other, reached in enumerate(below))
