"""Cuts a group with too many members into stretches of its flow."""

import heapq
import math
import re
from collections import Counter
from itertools import accumulate

from ..graph import kinds
from ..graph.node import ARGUMENT, RESULT
from .body import Body
from .groups import Group, Member, nodes_in, size_of
from .labels import op_title
from .siblings import Siblings

_UNTELLING_OPS = (
    kinds.CONST
    | kinds.IDENTITY
    | {"Constant", "Unsqueeze", "Shape", "Reshape", "Cast", "StridedSlice", "Pack", "_Arg"}
)
_INTERFACE = kinds.PLACEHOLDER | {ARGUMENT, RESULT}
_BETWEEN_WORDS = re.compile(r"[ _/]|(?<=[a-z])[A-Z]")
_LONGEST_END = 13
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
    return group.subgroup("part", identity, _title(body, members), members)


def _title(body: Body, members: list[Member]) -> str:
    """Named for its first and last large groups, or else for its commonest telling ops."""
    members = [member for member in members if _is_telling(body, member)] or members
    largest, total = max(map(size_of, members)), sum(map(size_of, members))
    titles = [m.title for m in members if isinstance(m, Group) and len(m.nodes) * 3 >= largest]
    if titles and largest * len(titles) * 3 >= total:
        first = _start_of(titles[0])
        last = _start_of(titles[-1], 2 * _LONGEST_END - len(first))
        return (
            f"{_start_of(titles[0], 2 * _LONGEST_END - 2)} …"
            if first == _start_of(titles[-1])
            else f"{first} … {last}"
        )
    ops = Counter(body.nodes[member].op for member in members if isinstance(member, int))
    return ", ".join(_start_of(op_title(op)) for op, _ in ops.most_common(2)) + " …"


def _is_telling(body: Body, member: Member) -> bool:
    """A name scope says something whatever is in it. A heap of constants or arguments does not."""
    is_named = isinstance(member, Group) and member.kind != "repeat"
    return is_named or any(body.nodes[node_id].op not in _UNTELLING_OPS for node_id in nodes_in(member))


def _start_of(title: str, most: int = _LONGEST_END) -> str:
    """Cut between words, unless little would be left."""
    ends = [gap.start() for gap in _BETWEEN_WORDS.finditer(title[: most + 1]) if 2 * gap.start() >= most]
    return title[: ends[-1] if ends and len(title) > most else most].rstrip(" _/…×")
