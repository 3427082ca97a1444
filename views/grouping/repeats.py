"""Folds like siblings into one box with a count."""

import re
from collections import defaultdict
from collections.abc import Hashable

from ...graph.dtypes import RESOURCE
from ...graph.node import ARGUMENT, CONTROL_RESULT
from ..labels import op_title
from .groups import Group, Member, first_node, size_of
from .siblings import Siblings

_FEWEST = 3
_FEWEST_INPUTS = 6
_MOST_MEMBERS = 4000  # The test for a family that other members run through is quadratic.
_MOST_TESTS = 200
_NUMBERING = re.compile(r"[_-]?\d+(?![a-z])")
_BOOKKEEPING, _SKELETON, _INPUT = "bookkeeping", "skeleton", "input"


def fold_repeats(siblings: Siblings, group: Group, limit: int) -> list[Member]:
    """Largest family first, until few enough are left. A family that a path leaves and re-enters stays.

    A function's captured variables and control results fold even when there is room.
    """
    members = siblings.members
    if len(members) > _MOST_MEMBERS:
        return members
    families: defaultdict[tuple[str, Hashable], list[int]] = defaultdict(list)
    for index in range(len(members)):
        families[_likeness(siblings, group, index)].append(index)
    result = dict(enumerate(members))
    for (title, trait), family in sorted(families.items(), key=lambda entry: -len(entry[1])):
        is_due = trait == _BOOKKEEPING or len(members if trait == _SKELETON else result) > limit
        fewest = _FEWEST_INPUTS if trait == _INPUT else _FEWEST
        is_most = 2 * sum(size_of(members[index]) for index in family) > len(group.nodes)
        if is_most and isinstance(members[family[0]], Group):
            continue  # Parts say more than one box that hides nearly everything.
        if is_due and fewest <= len(family) < len(members) and _is_convex(family, siblings.below):
            alike = [result.pop(index) for index in family]
            identity = siblings.body.nodes[first_node(alike[0])].name
            result[family[0]] = group.subgroup("repeat", identity, f"{title} ×{len(family)}", alike)
    return list(result.values())


def _likeness(siblings: Siblings, group: Group, index: int) -> tuple[str, Hashable]:
    """Groups are alike by title; nodes by op, if they also do the same job."""
    member = siblings.members[index]
    if isinstance(member, Group) and member.kind == "layer":
        member = member.nodes[-1]
    if isinstance(member, Group) and member.kind == "if":
        return siblings.body.title_of(member) if len(siblings.members) <= _MOST_TESTS else member.title, "if"
    if isinstance(member, Group):
        return _NUMBERING.sub("", member.title) or member.kind, member.kind
    body = siblings.body
    node, traits = body.nodes[member], body.traits(member)
    if member in group.skeleton:
        return body.dialect.conventions.op_title(node.op), _SKELETON
    if node.op == CONTROL_RESULT:
        return op_title(node.op), _BOOKKEEPING
    if node.op == ARGUMENT and node.attrs.get("T") == RESOURCE:
        return "resource", _BOOKKEEPING
    if node.is_implicit or traits.enter or body.is_named_input(member):
        return op_title(node.op), _INPUT
    return node.op, (*siblings.sources[index], None, *siblings.users[index])


def _is_convex(family: list[int], below: list[int]) -> bool:
    inside, downstream = 0, 0
    for index in family:
        inside |= 1 << index
        downstream |= below[index]
    outside = downstream & ~inside
    return not any(outside >> other & 1 and reached & inside for other, reached in enumerate(below))
