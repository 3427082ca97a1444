"""Cuts a group with too many members into stretches of its flow."""

import heapq
import math
from collections import Counter, defaultdict
from itertools import accumulate

from ...dialects.tensorflow import kinds
from ...graph.node import ARGUMENT, RESULT
from .body import Body
from .groups import Group, Member, nodes_in, size_of
from .part_titles import title_of
from .siblings import Siblings

_INTERFACE = kinds.PLACEHOLDER | {ARGUMENT, RESULT}
_LANDMARK = 12
_LOOP_WEIGHT = 6
_STRANGERS = 3
_MOST_KEPT = 12


def split_into_parts(siblings: Siblings, group: Group, count: int) -> list[Member]:
    """Joins the lightest neighbours in flow order until `count` are left, so large members stay in view.

    Stretches of one order cannot form a cycle that was not there. The cuts that remain are narrow ones.
    """
    body, members, order, position = siblings.body, siblings.members, siblings.order, siblings.position
    last_use = list(range(len(order)))
    for source, target in siblings.pairs:
        last_use[position[source]] = max(last_use[position[source]], position[target])
    starts_and_ends = [0] * len(order)
    for start, end in enumerate(last_use):
        starts_and_ends[start] += 1
        starts_and_ends[end] -= 1
    ordered = [members[index] for index in order]
    weights = _weights(body, group, ordered)
    runs = _join_runs(weights, list(accumulate(starts_and_ends)), count + weights.count(math.inf) // 2)
    return [_part(body, group, ordered[run]) for run in runs]


def split_like(siblings: Siblings, group: Group, model: list[Member]) -> list[Member] | None:
    """Cut where `model`, the members of this group before a pass, was cut. None if most of it is new.

    Each member goes where most of its nodes were, and a new one goes with a neighbour.
    """
    body, members = siblings.body, siblings.members
    was_in = {node_id: index for index, member in enumerate(model) for node_id in nodes_in(member)}
    if 2 * len(was_in.keys() & group.nodes) < len(group.nodes):
        return None
    home: dict[int, int] = {}
    for index, member in enumerate(members):
        votes = Counter(map(was_in.get, nodes_in(member))).most_common(2)
        if known := [place for place, _ in votes if place is not None]:
            home[index] = known[0]
    for order, neighbours in ((siblings.order[::-1], siblings.users), (siblings.order, siblings.sources)):
        for index in order:
            if index not in home and (placed := [other for other in neighbours[index] if other in home]):
                home[index] = home[placed[0]]
    runs: defaultdict[int | None, list[Member]] = defaultdict(list)
    for index in siblings.order:
        runs[home.get(index)].append(members[index])
    return [_like(body, group, run, None if place is None else model[place]) for place, run in runs.items()]


def _like(body: Body, group: Group, members: list[Member], old: Member | None) -> Member:
    """It keeps the old key and title, unless that has a count which is no longer true."""
    if isinstance(old, Group) and len(members) > 1:
        is_same_repeat = old.kind == "repeat" and len(old.contents) == len(members)
        if old.kind == "part" or is_same_repeat:
            return Group(old.kind, old.key, old.title, group.scope, skeleton=group.skeleton).fill(members)
    return _part(body, group, members)


def _weights(body: Body, group: Group, members: list[Member]) -> list[float]:
    """The primitives of a loop or a conditional are what shows its shape, so a few are never joined."""
    steering = {
        m for m in members if size_of(m) <= len(group.skeleton) and group.skeleton.issuperset(nodes_in(m))
    }
    kept = steering if len(steering) <= _MOST_KEPT else set()
    return [math.inf if member in kept else _weight(body, member) for member in members]


def _weight(body: Body, member: Member) -> float:
    size = size_of(member) + (
        sum(body.sizes.get(node_id, 0) for node_id in nodes_in(member)) if body.sizes else 0
    )
    if isinstance(member, Group):
        return (_LANDMARK + size) * (_LOOP_WEIGHT if member.kind == "loop" else 1)
    op = body.nodes[member].op
    return size * (_LOOP_WEIGHT if op in kinds.WHILE else 1) + _LANDMARK * (size > 1 or op in _INTERFACE)


def _join_runs(weights: list[float], crossing: list[int], count: int) -> list[slice]:
    """`crossing[i]` values are live between member i and the next. A run goes by its first member."""
    size = len(weights)
    following = list(range(1, size + 1))
    gone = [False] * size

    def cost(run: int) -> float:
        live = crossing[following[run] - 1]
        return (weights[run] + weights[following[run]]) * (live**-0.5 if live else _STRANGERS)

    offers = [(cost(run), run) for run in range(size - 1)]
    heapq.heapify(offers)
    for _ in range(size - count):
        while True:
            offered, run = heapq.heappop(offers)
            if not gone[run] and following[run] < size:
                if offered == (current := cost(run)):
                    break
                heapq.heappush(offers, (current, run))
        if offered == math.inf:
            break
        joined = following[run]
        gone[joined] = True
        weights[run] += weights[joined]
        following[run] = following[joined]
        if following[run] < size:
            heapq.heappush(offers, (cost(run), run))
    return [slice(run, following[run]) for run in range(size) if not gone[run]]


def _part(body: Body, group: Group, members: list[Member]) -> Member:
    if len(members) == 1:
        return members[0]
    last = members[-1]
    identity = body.nodes[last].name if isinstance(last, int) else last.key
    return group.subgroup("part", identity, title_of(body, members), members)
