"""Savers, initialisers and summaries touch every variable and say nothing of the model, so they go aside."""

from .body import Body
from .groups import Group, Member, size_of
from .siblings import Siblings

_LEAST_SHARE = 0.2
_SMALL_FEEDER = 12


def set_aside(body: Body, group: Group, members: list[Member]) -> list[Member]:
    """What the rest of the graph reads is never set aside, whatever it is called."""
    ops = {op for member in members for op in body.ops_in(member)}
    has_any = any(map(body.dialect.conventions.housekeeping_ops.fullmatch, ops))
    aside = {index for index, member in enumerate(members) if has_any and _is_housekeeping(body, member)}
    if not aside:
        return members
    siblings = Siblings(body, members)
    users, sources = list(map(set, siblings.users)), list(map(set, siblings.sources))
    pending = list(aside)
    while pending:
        for user in users[pending.pop()] - aside:
            if size_of(members[user]) <= _SMALL_FEEDER and all(
                s in aside or not sources[s] for s in sources[user]
            ):
                aside.add(user)
                pending.append(user)
    pending = list(aside)
    while pending:
        index = pending.pop()
        if index in aside and not users[index] <= aside:
            aside.remove(index)
            pending += sources[index]
    pending = list(aside)
    while pending:
        for source in sources[pending.pop()] - aside:
            if users[source] <= aside and not sources[source] and size_of(members[source]) <= _SMALL_FEEDER:
                aside.add(source)
    if not aside or len(aside) == len(members):
        return members
    box = group.subgroup("aside", "", "save, init, summaries", [members[index] for index in sorted(aside)])
    return [*(member for index, member in enumerate(members) if index not in aside), box]


def _is_housekeeping(body: Body, member: Member) -> bool:
    conventions = body.dialect.conventions
    if conventions.housekeeping_names.fullmatch(
        body.nodes[member].name if isinstance(member, int) else member.title
    ):
        return True
    found = sum(
        count for op, count in body.ops_in(member).items() if conventions.housekeeping_ops.fullmatch(op)
    )
    return found >= _LEAST_SHARE * size_of(member)
