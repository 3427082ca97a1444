"""Removes the functions that a pass has left without a caller."""

from collections.abc import Iterable

from ..formats.tensorflow.containers import chosen_meta_graph
from ..graph import TOP, Graph
from ..graph.functions import reachable_functions
from .engine import Context


def called_functions(graph: Graph) -> list[str]:
    return reachable_functions(graph, graph.nodes(TOP))


def remove_unused_functions(ctx: Context, candidates: Iterable[str]) -> None:
    """Of `candidates`, those stay that the top level, another function or the file around the graph needs."""
    graph = ctx.graph
    removable = set(candidates) - _named_outside(graph)
    if not removable:
        return
    users = (node for body in graph.bodies() if body not in removable for node in graph.nodes(body))
    for name in sorted(removable.difference(reachable_functions(graph, users))):
        for node in graph.nodes(name):
            graph.remove(node)
        graph.put_function(name, None)
        ctx.step("Nothing calls the function ‘{}’ any more, so it is removed.", name, kind="remove")


def _named_outside(graph: Graph) -> set[str]:
    """The functions in the library's table of gradients, and the methods of a TensorFlow 2 model."""
    names: set[str] = set()
    if graph.info.graph_def is not None:
        library = graph.info.graph_def.library
        names.update(
            name for entry in library.gradient for name in (entry.function_name, entry.gradient_func)
        )
        names.update(entry.gradient_func for entry in library.registered_gradients)
    if (container := graph.info.container) is not None:
        meta_graph = chosen_meta_graph(container) if hasattr(container, "meta_graphs") else container
        names.update(meta_graph.object_graph_def.concrete_functions)
    return names
