"""Cuts a group with too many members into stretches of its flow, and names each for what it holds."""

import heapq
import math
import re
from collections import Counter
from functools import partial
from itertools import accumulate, product, takewhile
from itertools import count as count_from

from ...dialects.expressions import expression
from ...dialects.names import chosen_name
from ...graph import Node
from ...graph.control import Branch, Loop
from ...graph.node import ARGUMENT, RESULT
from ..labels import op_title, says_op, start_of
from .body import Body, ops_with
from .constants import CONSTANTS, VARIABLES, WEIGHTS
from .groups import CONTROL_KINDS, Group, Member, nodes_in, size_of
from .siblings import Siblings

_LANDMARK = 12
_LOOP_WEIGHT = 6
_UNCONNECTED_COST = 3
_MOST_KEPT = 12
_COUNT = re.compile(r" ×\d+$")
_NUMBERED = re.compile(r"([A-Za-z]+)\d+[a-z]?(?=[_/]|$)")
_ROOM = 26
_ROOM_FOR_A_TEST = 38
_TESTS = ("if ", "while ", "If ", "While ", "for ")
_MOST_NAMES_READ = 40
_MOST_IN_FORMULA = 3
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
    return _around_control(body, group, [ordered[run] for run in runs])


def surrounds_control(body: Body, group: Group, members: list[Member]) -> bool:
    """Whether a name scope is mostly one loop or conditional, and what prepares and follows it."""
    sizes = {member: _size_with_calls(body, member) for member in members} if group.kind == "scope" else {}
    controls = [size for member, size in sizes.items() if control_word(body, member) or _has_loop(member)]
    return 0 < len(controls) <= 2 and 3 * sum(controls) > sum(sizes.values())


def _has_loop(member: Member) -> bool:
    return isinstance(member, Group) and member.loops > 0


def _around_control(body: Body, group: Group, runs: list[list[Member]]) -> list[Member]:
    """In a scope, nameless stretches beside a loop or a conditional are named for their place."""
    words = {
        at: word for at, run in enumerate(runs) if len(run) == 1 and (word := control_word(body, run[0]))
    }
    left, parts = dict(enumerate(runs)), []

    def is_nameless(at: int) -> bool:
        return at in left and at not in words and not _names_in(body, runs[at], group.scope)

    for (side, step), (at, word) in product((("before", -1), ("after", 1)), words.items()):
        near = sorted(takewhile(is_nameless, count_from(at + step, step))) if group.kind == "scope" else []
        if members := [member for each in near for member in left.pop(each)]:
            parts.append(part_of(body, group, members, f"{side} the {word}"))
    return parts + [part_of(body, group, run) for run in left.values()]


def control_word(body: Body, member: Member) -> str:
    """`loop`, `if`, or nothing."""
    if isinstance(member, Group) and member.kind != "wrapper":
        return member.kind if member.kind in ("loop", "if") else ""
    control = body.controls.get(nodes_in(member)[0])
    return "loop" if isinstance(control, Loop) else "if" if isinstance(control, Branch) else ""


def _size_with_calls(body: Body, member: Member) -> int:
    return size_of(member) + (
        sum(body.sizes.get(node_id, 0) for node_id in nodes_in(member)) if body.sizes else 0
    )


def _weights(body: Body, group: Group, members: list[Member]) -> list[float]:
    """The primitives of a loop or a conditional are what shows its shape, so a few are never joined."""
    steering = {
        m for m in members if size_of(m) <= len(group.skeleton) and group.skeleton.issuperset(nodes_in(m))
    }
    kept = steering if len(steering) <= _MOST_KEPT else set()
    return [math.inf if member in kept else _weight(body, member) for member in members]


def _weight(body: Body, member: Member) -> float:
    size = _size_with_calls(body, member)
    if isinstance(member, Group) and member.kind == "layer":
        return size
    if isinstance(member, Group):
        return (_LANDMARK + size) * (_LOOP_WEIGHT if control_word(body, member) == "loop" else 1)
    is_interface = body.is_named_input(member) or body.nodes[member].op in (ARGUMENT, RESULT)
    return size * (_LOOP_WEIGHT if control_word(body, member) == "loop" else 1) + _LANDMARK * (
        size > 1 or is_interface
    )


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


def part_of(body: Body, group: Group, members: list[Member], title: str = "") -> Member:
    if len(members) == 1:
        return members[0]
    last = members[-1]
    identity = body.nodes[last].name if isinstance(last, int) else last.key
    return group.subgroup("part", identity, title or title_of(body, members, group.scope), members)


def title_of(body: Body, members: list[Member], scope: str = "") -> str:
    """The first and last of its layers, large named groups or inputs; or else what it does."""
    names = _names_in(body, members, scope)
    if not names:
        return _work_of(body, members)
    first, last = names[0], names[-1]
    if first != last and any(name.startswith(_TESTS) for name in (first, last)):
        # Half a test says nothing, so the largest member has all the room.
        largest_first = (_given_name(body, member) for member in sorted(members, key=size_of, reverse=True))
        first = last = next((name for name in largest_first if name in names), first)
    if first == last and first.startswith(_TESTS):
        return f"{first if len(first) <= _ROOM_FOR_A_TEST else start_of(first, _ROOM_FOR_A_TEST)} …"
    if (one := _NUMBERED.match(first)) and (other := _NUMBERED.match(last)) and one[1] == other[1]:
        first, last = one[0], other[0]  # In a series, such as res2b_branch2a, the rest is detail.
    if first == last:
        return f"{start_of(first if len(first) <= _ROOM - 2 else first.rpartition('/')[2], _ROOM - 2)} …"
    first = start_of(first, _ROOM - len(start_of(last, _ROOM // 2)))
    return f"{first} … {start_of(last, _ROOM - len(first))}"


def _names_in(body: Body, members: list[Member], scope: str) -> list[str]:
    """Without the scope that they are all in."""
    for find in (_layers, _named_groups, _inputs):
        if names := [name.removeprefix(scope) for name in find(body, members) if f"{name}/" != scope]:
            return names
    return []


def _layers(body: Body, members: list[Member]) -> list[str]:
    """The members with a convolution or a matrix product, and any other that is much of the stretch."""
    layer_ops = body.dialect.conventions.layer_ops
    layers = {m for m in members if any(op in layer_ops for op in body.ops_in(m))}
    much = sum(map(size_of, members)) / 3
    chosen = [m for m in members if m in layers or size_of(m) > much] if layers else []
    return [name for member in chosen if (name := _given_name(body, member))]


def _named_groups(body: Body, members: list[Member]) -> list[str]:
    named = {
        m: name
        for m in members
        if isinstance(m, Group) and m.kind != "layer" and (name := _given_name(body, m))
    }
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
    if isinstance(member, Group) and (member.kind in CONTROL_KINDS or member.kind == "wrapper"):
        return body.title_of(member)
    if isinstance(member, Group) and member.kind == "layer":
        member = member.nodes[-1]
    if isinstance(member, Group) and member.title.startswith((CONSTANTS, WEIGHTS, VARIABLES)):
        return ""
    name = member.title if isinstance(member, Group) else body.nodes[member].name
    scope, _, last = _COUNT.sub("", name).rpartition("/")
    return scope if any(says_op(last, op) for op in body.ops_in(member)) else name


def _work_of(body: Body, members: list[Member]) -> str:
    """The last value that a person named, or else its most unusual op, or else the kind of its ops."""
    nodes = [body.nodes[node_id] for member in members for node_id in nodes_in(member)]
    routine, arithmetic = _routine_ops(body), body.dialect.conventions.arithmetic_ops
    computing = [node for node in nodes if node.op not in routine and not node.is_implicit]
    if name := next(
        filter(None, map(partial(chosen_name, body.graph), reversed(computing[-_MOST_NAMES_READ:]))), None
    ):
        return f"… {start_of(name, _ROOM)}"
    ops = Counter(node.op for node in computing if node.op not in arithmetic)
    if ops:
        op = min(reversed(ops), key=ops.__getitem__) if len(ops) > 1 else next(iter(ops))
        return f"{start_of(body.dialect.conventions.op_title(op), _ROOM)} …"
    if computing:
        return _formula(body, computing) or "arithmetic"
    kinds = {op_title(node.op) for node in nodes if node.is_implicit and not body.traits(node.id).constant}
    if kinds:
        return " and ".join(f"{kind}s" for kind in sorted(kinds)[:2])
    return CONSTANTS if all(body.traits(node.id).constant for node in nodes) else "reshaping"


def _formula(body: Body, computing: list[Node]) -> str:
    """A few ops with one result are written out, if that is short."""
    read = {source for node in computing for source, _ in node.inputs}
    results = [node for node in computing if node.id not in read]
    if len(computing) > _MOST_IN_FORMULA or len(results) != 1 or results[0].id not in body.graph:
        return ""
    text = expression(body.graph, results[0].out())
    return text if len(text) <= _ROOM and not text.isidentifier() else ""


def _routine_ops(body: Body) -> frozenset[str]:
    """Those that say nothing of what a stretch is for."""
    return ops_with(
        body.dialect, "constant", "forwards", "enter", "switch", "merge", "exit", "next_iteration"
    ).union(body.dialect.conventions.routine_ops)
