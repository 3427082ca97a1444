"""Lets a dialect's own folder under `passes/` add to a generic pass."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ...graph import Graph
from .registry import import_builtin_passes

T = TypeVar("T")


class ByDialect(Generic[T]):
    """One value for each dialect that registers its own, and a default for the rest."""

    def __init__(self, default: T) -> None:
        self._default = default
        self._values: dict[str, T] = {}

    def register(self, *dialects: str) -> Callable[[T], T]:
        def remember(value: T) -> T:
            self._values.update(dict.fromkeys(dialects, value))
            return value

        return remember

    def of(self, graph: Graph) -> T:
        import_builtin_passes()
        return self._values.get(graph.info.dialect, self._default)
