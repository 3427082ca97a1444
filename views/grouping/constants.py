"""Gathers the weights and constants that feed the same members, which would otherwise outnumber them."""

from collections import defaultdict

from .groups import Group, Member, first_node, nodes_in
from .siblings import Siblings

CONSTANTS = "constants"
_FEWEST = 3


def gather_constants(siblings: Siblings, group: Group) -> list[Member]:
    body, members = siblings.body, siblings.members

    def is_stored(node_id: int) -> bool:
        traits, inputs = body.traits(node_id), body.nodes[node_id].inputs
        if (traits.forwards or traits.reads_weight) and len(inputs) == 1 and inputs[0].node in body.nodes:
            traits = body.traits(inputs[0].node)
        return traits.constant or traits.weight

    fed: dict[int, frozenset[int]] = {}
    batches: defaultdict[frozenset[int], list[int]] = defaultdict(list)
    for index in reversed(siblings.order):
        if all(map(is_stored, nodes_in(members[index]))):
            fed[index] = frozenset(end for user in siblings.users[index] for end in fed.get(user, (user,)))
            batches[fed[index]].append(index)
    result = dict(enumerate(members))
    for batch in batches.values():
        if _FEWEST <= len(batch) < len(members):
            gathered = [result.pop(index) for index in reversed(batch)]
            identity = body.nodes[first_node(gathered[0])].name
            result[batch[0]] = group.subgroup("repeat", identity, CONSTANTS, gathered)
    return list(result.values())
