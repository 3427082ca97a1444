"""Everything that some starting points lead to."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reach(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> set[T]:
    """The starts, their neighbours, and so on."""
    reached = set(starts)
    pending = list(reached)
    while pending:
        for neighbour in neighbours(pending.pop()):
            if neighbour not in reached:
                reached.add(neighbour)
                pending.append(neighbour)
    return reached
