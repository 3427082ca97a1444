"""Two ways to draw less of a body: only some nodes, or without the ones that merely pass a value on."""

from collections import defaultdict
from dataclasses import replace

from ...graph import CONTROL, Node
from ...graph.dialect import Dialect
from .body import Body, PlainEdge, by_target


def isolated(body: Body, only: frozenset[int]) -> Body:
    """A body that holds none of the nodes stays whole, so that a call among them can be opened."""
    if only.isdisjoint(body.nodes):
        return body
    nodes = {node_id: node for node_id, node in body.nodes.items() if node_id in only}
    edges = (edge for edge in body.edges_to(nodes) if edge[0] in only)
    return replace(body, nodes=nodes, rewired=by_target(nodes, edges))


def simplified(body: Body) -> Body:
    """Fold Consts, Identities and pivot Switches into their users. Edges skip what was folded."""
    users: defaultdict[int, list[int]] = defaultdict(list)
    whole = body.edges()
    for src, _, dst, _ in whole:
        users[src].append(dst)
    hidden = {node.id for node in body.nodes.values() if _only_passes_on(body, node, users)}
    for node_id in sorted(hidden, reverse=True):
        if is_pivot_switch(body.dialect, body.nodes[node_id]) and not hidden.issuperset(users[node_id]):
            hidden.remove(node_id)
    origins: dict[int, tuple[int, int] | None] = {}

    def origin(src: int, port: int) -> tuple[int, int] | None:
        """The visible output whose value this is; None for a constant or a pivot."""
        chain: list[int] = []
        found: tuple[int, int] | None = (src, port)
        while found and found[0] in hidden:
            if found[0] in origins:
                found = origins[found[0]]
                break
            node = body.nodes[found[0]]
            origins[node.id] = None  # Ends the walk, should the Identities form a cycle.
            chain.append(node.id)
            found = node.inputs[0] if body.traits(node.id).forwards else None
        origins.update(dict.fromkeys(chain, found))
        return found

    edges: dict[PlainEdge, None] = {}
    absorbed: defaultdict[int, list[Node]] = defaultdict(list)
    for src, port, dst, slot in whole:
        if dst not in hidden:
            if src in hidden:
                absorbed[dst].append(body.nodes[src])
            if found := origin(src, port):
                edges[found[0], CONTROL if port == CONTROL else found[1], dst, slot] = None
    nodes = {node_id: node for node_id, node in body.nodes.items() if node_id not in hidden}
    return replace(body, nodes=nodes, rewired=by_target(nodes, edges), absorbed=dict(absorbed))


def _only_passes_on(body: Body, node: Node, users: dict[int, list[int]]) -> bool:
    """A node stays if it is a result, all of a branch, or the place where a side effect is awaited."""
    if any(body.traits(user).merge for user in users[node.id]):
        return False
    traits = body.traits(node.id)
    if traits.constant:
        return bool(users[node.id]) and all(
            src in body.nodes and (body.traits(src).forwards or body.traits(src).merge)
            for src in node.controls
        )
    if traits.forwards and len(node.inputs) == 1 and not node.controls:
        source = node.inputs[0].node
        return source in body.nodes and (bool(users[node.id]) or body.traits(source).switch)
    return is_pivot_switch(body.dialect, node)


def is_pivot_switch(dialect: Dialect, node: Node) -> bool:
    """Whether it switches its own predicate."""
    is_on_itself = len(node.inputs) == 2 and node.inputs[0] == node.inputs[1]
    return is_on_itself and dialect.traits(node).switch and not dialect.traits(node).multiway
