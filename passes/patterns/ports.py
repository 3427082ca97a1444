"""Ports and links, as pattern matching sees them.

A port is one integer: twice its number, plus 1 if it is inbound. All control inputs share `iC`, and the data
inputs of a commutative op share `i0`. A node that is commutative or takes a list is all-inputs-or-none: a
pattern holds all of its data producers, or none. Its control producers are always such a group.
"""

from collections import Counter
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import CONTROL, Edge, Graph, Node


class Traits(NamedTuple):
    commutative: bool = False
    all_inputs_or_none: bool = False
    most_inputs: int | None = None
    """None if any number will do, or the op is unknown."""


class Link(NamedTuple):
    port: str
    node: int
    other_port: str


class PortModel(NamedTuple):
    commutative: bool
    all_inputs_or_none: bool
    links: list[Link]
    """By port, with repeats."""
    multi_inputs: tuple[str, ...]
    """The inbound ports that have more than one link."""


def port(number: int, *, inbound: bool) -> int:
    return 2 * number + inbound


def port_name(encoded: int) -> str:
    number, inbound = divmod(encoded, 2)
    return f"{'i' if inbound else 'o'}{'C' if number < 0 else number}"


def port_pair(edge: Edge, consumer: Traits) -> tuple[int, int]:
    """The consumer's port, and the producer's."""
    slot = 0 if consumer.commutative and edge.dst_port != CONTROL else edge.dst_port
    return port(slot, inbound=True), port(edge.src_port, inbound=False)


def traits_of(graph: Graph, node: Node) -> Traits:
    dialect, known = dialect_of(graph), graph.cached(_traits_by_op)
    if dialect.is_commutative(graph, node):
        return Traits(commutative=True, all_inputs_or_none=True)
    if node.op not in known:
        has_list = dialect.takes_list(graph, node)
        known[node.op] = Traits(False, has_list, None if has_list else dialect.input_count(graph, node))
    return known[node.op]


def port_model(graph: Graph, node: Node) -> PortModel:
    traits = traits_of(graph, node)
    links = []
    for edge in node.in_edges():
        own, other = port_pair(edge, traits)
        links.append((own, edge.src, other))
    for user in graph.consumers(node):
        for edge in (edge for edge in user.in_edges() if edge.src == node.id):
            other, own = port_pair(edge, traits_of(graph, user))
            links.append((own, user.id, other))
    links.sort()
    counts = Counter(own for own, _, _ in links if own % 2)
    return PortModel(
        traits.commutative,
        traits.all_inputs_or_none,
        [Link(port_name(own), peer, port_name(other)) for own, peer, other in links],
        tuple(port_name(own) for own, count in counts.items() if count > 1),
    )


def _traits_by_op(graph: Graph) -> dict[str, Traits]:
    return {}
