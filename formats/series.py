"""What a file or a folder holds: graphs that are loaded when asked for, some of them in sequence."""

from collections.abc import Callable
from typing import NamedTuple

from ..graph import Graph


class Snapshot(NamedTuple):
    name: str
    load: Callable[[], Graph]


class Series(NamedTuple):
    """One program as it was at one or more stages of its compilation."""

    name: str
    snapshots: tuple[Snapshot, ...]

    @classmethod
    def single(cls, name: str, load: Callable[[], Graph]) -> "Series":
        return cls(name, (Snapshot(name, load),))
