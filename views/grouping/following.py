"""Groups the nodes after a pass as they were grouped before it, so that the two panes fold alike."""

import re
from collections import Counter, defaultdict

from .body import Body
from .groups import Group, Member, nodes_in
from .parts import control_word, part_of

_COUNT = re.compile(r"×\d+$")
_MOST_LOOSE = 3


def regroup_like(body: Body, group: Group, members: list[Member], model: list[Member]) -> list[Member] | None:
    """`model` holds what the group showed before the pass. None if most of the group is new.

    Each member goes where most of its nodes or their origins were, or else with a neighbour.
    """
    was_in: dict[int, int] = {}
    for index, member in enumerate(model):
        was_in.update(dict.fromkeys(nodes_in(member), index))
    new = [node_id for node_id in group.nodes if node_id not in was_in]
    was_in |= {
        node_id: home for node_id in new if (home := _home_of_origins(body, node_id, was_in)) is not None
    }
    unplaced = [node_id for node_id in new if node_id not in was_in]
    if 2 * len(unplaced) > len(group.nodes):
        return None
    _settle_with_neighbours(body, group, unplaced, was_in)
    runs: defaultdict[int | None, list[Member]] = defaultdict(list)
    for member in members:
        if isinstance(member, int):
            runs[was_in.get(member)].append(member)
        else:
            runs[_commonest(list(map(was_in.get, member.nodes)))].append(member)
    return [
        each
        for home, run in runs.items()
        for each in _like(body, group, run, None if home is None else model[home])
    ]


def _home_of_origins(body: Body, node_id: int, was_in: dict[int, int]) -> int | None:
    """A Recv is made from what it receives, but belongs with its user."""
    for neighbour in (body.recv_users.get(node_id), body.stand_ins.get(node_id)):
        if neighbour in was_in:
            return was_in[neighbour]
    return _commonest(list(map(was_in.get, body.nodes[node_id].origins)))


def _commonest(homes: list[int | None]) -> int | None:
    return next((home for home, _ in Counter(homes).most_common(2) if home is not None), None)


def _settle_with_neighbours(body: Body, group: Group, unplaced: list[int], was_in: dict[int, int]) -> None:
    """With a user if there is one, and otherwise with a source."""
    lost = set(unplaced)
    edges = (
        [(src, dst) for src, _, dst, _ in body.edges_to(group.nodes) if src in lost or dst in lost]
        if lost
        else []
    )
    for pairs in ([(dst, src) for src, dst in edges], edges):
        onward = defaultdict(list)
        for near, far in pairs:
            onward[near].append(far)
        pending = [near for near in onward if near in was_in]
        for near in pending:
            for far in onward.get(near, ()):
                if far in lost and far not in was_in:
                    was_in[far] = was_in[near]
                    pending.append(far)


def _like(body: Body, group: Group, run: list[Member], old: Member | None) -> list[Member]:
    """The members that take the place of `old`: a group with its key and title, if those still fit."""
    controls = [member for member in run if control_word(body, member)]
    if isinstance(old, Group) and (len(run) > 1 or isinstance(run[0], Group)):
        like = Group(old.kind, old.key, old.title, old.scope, skeleton=group.skeleton)
        if old.kind in ("scope", "part", "aside") or (old.kind == "repeat" and len(run) > 1):
            if old.kind == "repeat" and len(old.nodes) != sum(len(nodes_in(member)) for member in run):
                like.title = _COUNT.sub("…", old.title)
            return [like.fill(run)]
        if old.kind == "layer" and old.anchor in run and set(run) <= set(old.nodes):
            like.anchor = old.anchor
            return [like.fill([*(member for member in run if member != old.anchor), old.anchor])]
        if old.kind in ("loop", "if") and len(controls) == 1 < len(run) and _is_functional(controls[0]):
            first = controls[0]
            like.kind, like.anchor = "wrapper", nodes_in(first)[0]
            inside = first.contents if isinstance(first, Group) and first.kind == "wrapper" else [first]
            return [like.fill([*inside, *(member for member in run if member is not first)])]
    return run if len(run) <= _MOST_LOOSE else [part_of(body, group, run)]


def _is_functional(control: Member) -> bool:
    return isinstance(control, int) or control.kind == "wrapper"
