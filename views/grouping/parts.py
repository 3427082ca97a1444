"""Cuts a group with too many members into stretches of its flow, and names each for what it holds."""

import heapq
import math
import re
from collections import Counter, defaultdict
from itertools import accumulate

from ...graph.control import Loop
from ...graph.node import ARGUMENT, RESULT
from ..labels import op_title, says_op, start_of
from .body import Body, ops_with
from .constants import CONSTANTS
from .groups import CONTROL_KINDS, Group, Member, nodes_in, size_of
from .siblings import Siblings

_LANDMARK = 12
_LOOP_WEIGHT = 6
_UNCONNECTED_COST = 3
_MOST_KEPT = 12
_COUNT = re.compile(r" ×\d+$")
_NUMBERED = re.compile(r"([A-Za-z]+)\d+[a-z]?(?=[_/]|$)")
_ROOM = 26
_LEAST_SHARE = 4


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
    is_loop = isinstance(body.controls.get(member), Loop)
    is_interface = body.is_named_input(member) or body.nodes[member].op in (ARGUMENT, RESULT)
    return size * (_LOOP_WEIGHT if is_loop else 1) + _LANDMARK * (size > 1 or is_interface)


def _join_runs(weights: list[float], crossing: list[int], count: int) -> list[slice]:
    """`crossing[i]` values are live between member i and the next. A run goes by its first member."""
    size = len(weights)
    following = list(range(1, size + 1))
    gone = [False] * size

    def cost(run: int) -> float:
        live = crossing[following[run] - 1]
        return (weights[run] + weights[following[run]]) * (live**-0.5 if live else _UNCONNECTED_COST)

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


def title_of(body: Body, members: list[Member]) -> str:
    """The first and last of its layers, or of its large named groups, or of its inputs; or else its ops."""
    names = _layers(body, members) or _named_groups(body, members) or _inputs(body, members)
    if not names:
        return _commonest_ops(body, members)
    first, last = names[0], names[-1]
    if (one := _NUMBERED.match(first)) and (other := _NUMBERED.match(last)) and one[1] == other[1]:
        first, last = one[0], other[0]  # In a series, such as res2b_branch2a, the rest is detail.
    if first == last:
        return f"{start_of(first if len(first) <= _ROOM - 2 else first.rpartition('/')[2], _ROOM - 2)} …"
    first = start_of(first, _ROOM - len(start_of(last, _ROOM // 2)))
    return f"{first} … {start_of(last, _ROOM - len(first))}"


def _layers(body: Body, members: list[Member]) -> list[str]:
    """The members with a convolution or a matrix product, and any other that is much of the stretch."""
    layer_ops = body.dialect.conventions.layer_ops
    layers = {m for m in members if any(op in layer_ops for op in body.ops_in(m))}
    much = sum(map(size_of, members)) / 3
    chosen = [m for m in members if m in layers or size_of(m) > much] if layers else []
    return [name for member in chosen if (name := _given_name(body, member))]


def _named_groups(body: Body, members: list[Member]) -> list[str]:
    named = {m: name for m in members if isinstance(m, Group) and (name := _given_name(body, m))}
    sizes, routine = [len(group.nodes) for group in named], _routine_ops(body)
    if sum(sizes) * _LEAST_SHARE < sum(size_of(m) for m in members if not routine.issuperset(body.ops_in(m))):
        return []
    largest = max(sizes, default=0)
    return [name for group, name in named.items() if len(group.nodes) * _LEAST_SHARE >= largest]


def _inputs(body: Body, members: list[Member]) -> list[str]:
    nodes = [body.nodes[member] for member in members if isinstance(member, int)]
    names = [node.name for node in nodes if body.is_named_input(node.id) and not says_op(node.name, node.op)]
    return names if len(names) * _LEAST_SHARE >= len(members) else []


def _given_name(body: Body, member: Member) -> str:
    """The name that a person chose. One that only repeats an op, as `strided_slice_3` does, is none."""
    if isinstance(member, Group) and member.kind in CONTROL_KINDS:
        return member.title
    if isinstance(member, Group) and member.title.startswith(CONSTANTS):
        return ""
    name = member.title if isinstance(member, Group) else body.nodes[member].name
    scope, _, last = _COUNT.sub("", name).rpartition("/")
    return scope if any(says_op(last, op) for op in body.ops_in(member)) else name


def _commonest_ops(body: Body, members: list[Member]) -> str:
    ops = Counter(body.nodes[node_id].op for member in members for node_id in nodes_in(member))
    for ignored in (_routine_ops(body), ops_with(body.dialect, "constant")):
        if kept := Counter({op: count for op, count in ops.items() if op not in ignored}):
            ops = kept
            break
    commonest = [op_title(op) for op, _ in ops.most_common(2)]
    return ", ".join(start_of(op, (_ROOM - 2) // len(commonest)) for op in commonest) + " …"


def _routine_ops(body: Body) -> frozenset[str]:
    """Those that say nothing of what a stretch is for."""
    return ops_with(body.dialect, "constant", "forwards").union(body.dialect.conventions.routine_ops)
