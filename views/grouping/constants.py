"""Puts weights and constants with the members that they feed, which they would otherwise outnumber."""

import math
from collections import defaultdict
from dataclasses import replace

from .body import SMALL, Body
from .groups import Group, Member, first_node, nodes_in
from .siblings import Siblings

CONSTANTS, WEIGHTS, VARIABLES = "constants", "weights", "variables"
_FEWEST = 3
_SMALLEST_WEIGHT = 5
_MOST_LAYERS = 400
_MOST_IN_LAYER = 8
_MOST_SCOPES_OF_STATE = 16
"""More scopes than this are a model's layers, whose weights are best drawn beside their users."""


def fold_into_users(siblings: Siblings, group: Group, only_weights: bool) -> list[Member]:
    """What feeds one member alone joins it: a name scope takes it in, and a node becomes a layer.

    A weight that its gradient and its optimizer read as well joins its first user, if that is a plain layer.
    """
    body, members = siblings.body, siblings.members
    if only_weights:
        stored = {i for i, m in enumerate(members) if isinstance(m, int) and _is_large_constant(body, m)}
    else:
        stored = {
            index
            for index, member in enumerate(members)
            if _is_stored(body, member) or (not siblings.sources[index] and _only_declares(body, member))
        }
    home: dict[int, int] = {}
    guests: defaultdict[int, list[Member]] = defaultdict(list)
    for index in reversed(siblings.order) if stored else ():
        users = {home.get(user, user) for user in siblings.users[index]} if index in stored else ()
        first = min(users, key=siblings.position.__getitem__, default=None)
        if first is None or first in stored or not _can_host(body, host := members[first]):
            continue
        if isinstance(host, int) and len(members) > _MOST_LAYERS:
            continue
        if len(users) == 1 or (_is_plain_layer(body, host) and _has_variables(body, members[index])):
            home[index] = first
            guests[first].append(members[index])
    return [
        _hosting(body, group, member, guests[index]) if index in guests else member
        for index, member in enumerate(members)
        if index not in home
    ]


def as_layer(body: Body, member: Member) -> Member:
    """A name scope that is only one op with its constants, such as `strided_slice`, is drawn as that op."""
    if isinstance(member, int) or member.kind != "scope" or len(member.nodes) > _MOST_IN_LAYER:
        return member
    ops = [node_id for node_id in member.nodes if not _holds_a_stored_value(body, node_id)]
    if (
        len(ops) != 1
        or member.loops
        or member.ifs
        or not _can_host(body, ops[0])
        or _only_declares(body, member)
    ):
        return member
    stored = [node_id for node_id in member.nodes if node_id != ops[0]]
    return replace(member, kind="layer", anchor=ops[0], nodes=[]).fill([*stored, *ops])


def _is_plain_layer(body: Body, member: Member) -> bool:
    is_plain = isinstance(member, Group) and not (member.loops or member.ifs)
    return is_plain and any(op in body.dialect.conventions.layer_ops for op in body.ops_in(member))


def _has_variables(body: Body, member: Member) -> bool:
    return any(body.traits(node_id).weight for node_id in nodes_in(member))


def _only_declares(body: Body, member: Member) -> bool:
    """Whether a scope that reads nothing holds only variables, with their initialisers."""
    if isinstance(member, int) or member.kind != "scope" or len(member.nodes) > SMALL:
        return False
    names = tuple(body.nodes[node_id].name for node_id in member.nodes if body.traits(node_id).weight)
    return bool(names) and all(body.nodes[node_id].name.startswith(names) for node_id in member.nodes)


def _can_host(body: Body, member: Member) -> bool:
    if isinstance(member, Group):
        return member.kind in ("scope", "layer")
    traits = body.traits(member)
    is_special = (
        traits.steers or traits.send or traits.recv or member in body.calls or member in body.endpoints
    )
    return not (is_special or body.nodes[member].is_implicit)


def _hosting(body: Body, group: Group, host: Member, guests: list[Member]) -> Group:
    if isinstance(host, Group):
        return replace(host, nodes=[], loops=0, ifs=0).fill([*guests, *host.contents])
    name = body.nodes[host].name
    layer = group.subgroup("layer", name, name, [*guests, host])
    layer.anchor = host
    return layer


def gather_constants(siblings: Siblings, group: Group) -> list[Member]:
    """Those that feed the same members share a box."""
    body, members = siblings.body, siblings.members
    fed: dict[int, frozenset[int]] = {}
    batches: defaultdict[frozenset[int], list[int]] = defaultdict(list)
    for index in reversed(siblings.order):
        if _is_stored(body, members[index]):
            fed[index] = frozenset(end for user in siblings.users[index] for end in fed.get(user, (user,)))
            batches[fed[index]].append(index)
    result = dict(enumerate(members))
    for batch in batches.values():
        if _FEWEST <= len(batch) < len(members):
            gathered = [result.pop(index) for index in reversed(batch)]
            has_weights = any(_is_weight(body, node) for member in gathered for node in nodes_in(member))
            identity = body.nodes[first_node(gathered[0])].name
            result[batch[0]] = group.subgroup(
                "repeat", identity, WEIGHTS if has_weights else CONSTANTS, gathered
            )
    return list(result.values())


def gather_variables(siblings: Siblings, group: Group) -> list[Member]:
    """The scopes that only set up variables, and have too many users to join one, share a box."""
    body, members = siblings.body, siblings.members

    def is_state(index: int) -> bool:
        member = members[index]
        if siblings.sources[index] or isinstance(member, int) or member.kind != "scope":
            return False
        is_plain = len(member.nodes) <= SMALL and not (member.loops or member.ifs)
        has_input = any(body.traits(node_id).input for node_id in member.nodes) if is_plain else True
        return not has_input and _has_variables(body, member) and not _is_plain_layer(body, member)

    state = {index for index in range(len(members)) if is_state(index)}
    if not _FEWEST <= len(state) <= _MOST_SCOPES_OF_STATE:
        return members
    box = group.subgroup("repeat", VARIABLES, VARIABLES, [members[index] for index in sorted(state)])
    return [box, *(member for index, member in enumerate(members) if index not in state)]


def _is_weight(body: Body, node_id: int) -> bool:
    return body.traits(node_id).weight or _is_large_constant(body, node_id)


def _is_large_constant(body: Body, node_id: int) -> bool:
    value = body.dialect.constant_value(body.nodes[node_id])
    return value is not None and math.prod(value.shape.dims or ()) >= _SMALLEST_WEIGHT


def _is_stored(body: Body, member: Member) -> bool:
    return all(_holds_a_stored_value(body, node_id) for node_id in nodes_in(member))


def _holds_a_stored_value(body: Body, node_id: int) -> bool:
    traits, inputs = body.traits(node_id), body.nodes[node_id].inputs
    if (traits.forwards or traits.reads_weight) and len(inputs) == 1 and inputs[0].node in body.nodes:
        traits = body.traits(inputs[0].node)
    return traits.constant or traits.weight
