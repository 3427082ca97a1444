"""Whatever a user opened, as named sequences of a first graph and the stages that follow it."""

import os
import threading
from collections.abc import Iterable

from ...formats.series import Series
from ...graph import Graph
from ...graph.collector import collector_paused
from ...graph.naming import unused_name
from ..engine.specs import PassSpec
from .become import dump_stage


class GraphSequence:
    """A plain model is a sequence with no stages. Nothing is loaded until it is asked for."""

    def __init__(self, series: Series) -> None:
        first, *rest = series.snapshots
        taken = {first.name: 0}
        self.name, self.first_name = series.name, first.name
        self.stages: tuple[PassSpec, ...] = tuple(
            dump_stage(*each._replace(name=unused_name(each.name, taken))) for each in rest
        )
        self._load, self._first, self._lock = first.load, None, threading.Lock()

    def first(self) -> Graph:
        with self._lock, collector_paused():
            if self._first is None:
                self._first = self._load()
            return self._first

    def __repr__(self) -> str:
        return f"<GraphSequence {self.name!r}: {len(self.stages)} stages>"


def open_sequences(paths: Iterable[str | os.PathLike[str]]) -> list[GraphSequence]:
    """The graphs in these files, folders and archives, the best default first. Never empty."""
    from ...formats.sources.finding import find_series

    return [GraphSequence(series) for series in find_series(paths)]
