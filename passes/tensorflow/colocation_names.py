"""`_class` names nodes in plain text, so a pass that removes, renames or moves nodes must mend it.

TensorFlow refuses to import a graph whose `_class` names a node that is not there.
"""

from collections.abc import Callable, Iterable

from ...dialects.tensorflow import COLOCATION_PREFIX, colocation_targets
from ...graph import TOP, Graph, Node
from ...graph.journal import NODES
from ..engine import Context


def tied_nodes(graph: Graph) -> dict[str, list[int]]:
    """The nodes of each body that have a `_class`. One that has lost it since may stay listed."""
    tied: dict[str, list[int]] = {}
    for node in sorted([node for node in graph.by_id.values() if "_class" in node.attrs]):
        tied.setdefault(node.function, []).append(node.id)
    return tied


def retarget(graph: Graph, node: Node, new_name: Callable[[str], str | None]) -> Node:
    """Rename each of a node's targets, and drop those for which `new_name` gives None."""
    old = graph[node].attr("_class", ())
    others = [entry for entry in old if not _is_location(entry)]
    names = (new_name(name) for name in colocation_targets(graph[node]))
    new = (*others, *dict.fromkeys(COLOCATION_PREFIX + name for name in names if name is not None))
    if new == old:
        return graph[node]
    attrs = graph[node].attrs
    return graph.update(node, attrs=attrs.updated(_class=new) if new else attrs.without("_class"))


def forget_targets(ctx: Context, nodes: Iterable[Node], gone: set[str]) -> None:
    """Drop the names `gone` from these nodes. Nodes that were together only through one stay together."""
    heirs: dict[str, str] = {}
    for node in nodes:
        if lost := [name for name in colocation_targets(node) if name in gone]:
            kept = {name: heirs.setdefault(name, node.name) for name in lost}
            successors = {name: None if heir == node.name else heir for name, heir in kept.items()}
            retarget(ctx.graph, node, lambda name, successors=successors: successors.get(name, name))
            template = "{} was to be placed with {}, which is gone, so its `_class` no longer names it."
            ctx.step(template, node, [f"‘{name}’" for name in lost], kind="colocation")


def mend_colocation(ctx: Context) -> None:
    """Call last in a pass: forgets each name that the pass has taken out of a body. Linear time."""
    graph = ctx.graph
    gone: dict[str, set[str]] = {}
    for store, _, old, _ in graph.journal.edits:
        if store == NODES and old and graph.find(old.name, old.function) is None:
            gone.setdefault(old.function, set()).add(old.name)
    for function, names in gone.items():
        if function == TOP or function in graph.functions:
            forget_targets(ctx, graph.nodes(function), names)


def _is_location(entry: object) -> bool:
    return isinstance(entry, str) and entry.startswith(COLOCATION_PREFIX)
