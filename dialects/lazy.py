"""Caching for an analysis that keeps its graph, so as to answer questions later."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..graph import Graph
from ..graph.collector import collector_paused

T = TypeVar("T")


def cached_lazy(graph: Graph, analysis: Callable[[Graph], T]) -> T:
    """Forks share `Graph.cached`. So this makes the analysis afresh if the fork that it keeps was edited."""
    entries = graph.cached(_entries)
    kept, result = entries.get(analysis, (None, None))
    if kept is None or (kept is not graph and kept.cached(_entries) is not entries):
        with collector_paused():
            result = analysis(graph)
        entries[analysis] = graph, result
    return result  # pyright: ignore[reportReturnType]


def _entries(_: Graph) -> dict[Callable[..., Any], tuple[Graph, Any]]:
    return {}
