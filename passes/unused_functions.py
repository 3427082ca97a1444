"""Removes the functions that a pass has left without a caller."""

from collections.abc import Iterable

from ..dialects import dialect_of
from ..graph import TOP, Graph
from ..graph.functions import reachable_functions
from .engine import Context


def called_functions(graph: Graph) -> list[str]:
    return reachable_functions(graph, graph.nodes(TOP))


def remove_unused_functions(ctx: Context, candidates: Iterable[str]) -> None:
    """Of `candidates`, those stay that the top level, another function or the file around the graph needs."""
    graph = ctx.graph
    removable = set(candidates).intersection(graph.functions)
    removable.difference_update(dialect_of(graph).functions_named_outside(graph))
    if not removable:
        return
    users = (node for body in graph.bodies() if body not in removable for node in graph.nodes(body))
    for name in sorted(removable.difference(reachable_functions(graph, users))):
        for node in graph.nodes(name):
            graph.remove(node)
        graph.put_function(name, None)
        ctx.step("Nothing calls the function ‘{}’ any more, so it is removed.", name, kind="remove")
