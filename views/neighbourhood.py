"""Parts of a graph worth looking at alone."""

from collections.abc import Callable, Iterable

from ..graph import Graph

NEAR = 2

Neighbours = Callable[[int], Iterable[int]]


def isolate(graph: Graph, how: str, ids: Iterable[int]) -> frozenset[int]:
    """`ids` with what is `near` them, their `inputs`, their `outputs`, or a shortest `path` between them."""
    starts = [node for node in ids if node in graph]

    def inputs(node: int) -> list[int]:
        return graph[node].producers()

    def outputs(node: int) -> list[int]:
        return [edge.dst for edge in graph.out_edges(node)]

    def both(node: int) -> list[int]:
        return inputs(node) + outputs(node)

    match how:
        case "near":
            return frozenset(_reach(starts, both, NEAR))
        case "inputs":
            return frozenset(_reach(starts, inputs))
        case "outputs":
            return frozenset(_reach(starts, outputs))
        case "path" if len(starts) > 1:
            first, *others = starts
            searches = [_reach([first], neighbours) for neighbours in (outputs, inputs, both)]
            return frozenset([*starts, *(node for end in others for node in _path_to(end, searches))])
    return frozenset(starts)


def _reach(starts: list[int], neighbours: Neighbours, limit: int = -1) -> dict[int, int | None]:
    """Breadth first: each node reached, with the one that it was reached from."""
    came_from: dict[int, int | None] = dict.fromkeys(starts)
    layer = starts
    while layer and limit:
        reached = {new: node for node in layer for new in neighbours(node) if new not in came_from}
        came_from.update(reached)
        layer, limit = list(reached), limit - 1
    return came_from


def _path_to(end: int, searches: list[dict[int, int | None]]) -> list[int]:
    """By the first search that got there, so a path along the edges wins over one against them."""
    came_from = next((search for search in searches if end in search), {end: None})
    path = [end]
    while (previous := came_from[path[-1]]) is not None:
        path.append(previous)
    return path
