"""How the members of one group are wired to each other."""

from collections import Counter

from .body import Body
from .groups import Member, nodes_in
from .ordering import flow_order


def wiring(body: Body, members: list[Member]) -> Counter[tuple[int, int]]:
    """How many edges run from one member to another, by their positions. Back edges do not count."""
    owner = {node_id: index for index, member in enumerate(members) for node_id in nodes_in(member)}
    sources = body.sources
    return Counter(
        (source, target)
        for node_id, target in owner.items()
        for src in sources[node_id]
        if (source := owner.get(src, target)) != target
    )


def descendants(count: int, pairs: Counter[tuple[int, int]]) -> list[int]:
    """For each member, a bit for each member downstream of it. Edges that close a cycle are ignored."""
    order = flow_order(count, pairs)
    position = {member: index for index, member in enumerate(order)}
    below = [0] * count
    for source, target in sorted(pairs, key=lambda pair: -position[pair[0]]):
        if position[source] < position[target]:
            below[source] |= below[target] | 1 << target
    return below
