"""What a file or a folder holds: graphs that are loaded when asked for, some of them in sequence."""

from collections.abc import Callable
from typing import NamedTuple

from ..graph import Graph


class Snapshot(NamedTuple):
    name: str
    load: Callable[[], Graph]
    group: str = ""
    """The compiler's own pipeline that the stage is in."""
    is_quiet: bool = False
    """No pass made it, so it is listed only if it differs from the one before."""
    is_repeat: Callable[[], bool] | None = None
    """Whether its file equals the one before, which spares loading it."""
    part: str = ""
    """The function that was dumped, where the rest of the graph is taken from earlier dumps."""


class Series(NamedTuple):
    """One program as it was at one or more stages of its compilation."""

    name: str
    snapshots: tuple[Snapshot, ...]

    @classmethod
    def single(cls, name: str, load: Callable[[], Graph]) -> "Series":
        return cls(name, (Snapshot(name, load),))
