"""Savers, initialisers and summaries touch every variable and say nothing of the model, so they go aside."""

import re

from .body import Body
from .groups import Group, Member, size_of
from .siblings import Siblings

_OPS = re.compile(r"(Save|Restore)(V2|Slices?)?|.*Summary(V2)?|IsVariableInitialized|VarIsInitializedOp")
_NAMES = re.compile(
    r"(save|saver_filename|init|init_all_tables|report_uninitialized_\w+?|zero_fraction)(_\d+)?"
)
_TELLING_SHARE = 0.2
_SMALL_FEEDER = 12


def set_aside(body: Body, group: Group, members: list[Member]) -> list[Member]:
    """What the rest of the graph reads is never set aside, whatever it is called."""
    has_chores = any(_OPS.fullmatch(op) for op in {op for member in members for op in body.ops_in(member)})
    aside = {index for index, member in enumerate(members) if has_chores and _looks_like_it(body, member)}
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
    chores = group.subgroup("aside", "", "save, init, summaries", [members[index] for index in sorted(aside)])
    return [*(member for index, member in enumerate(members) if index not in aside), chores]


def _looks_like_it(body: Body, member: Member) -> bool:
    if _NAMES.fullmatch(body.nodes[member].name if isinstance(member, int) else member.title):
        return True
    chores = sum(count for op, count in body.ops_in(member).items() if _OPS.fullmatch(op))
    return chores >= _TELLING_SHARE * size_of(member)
