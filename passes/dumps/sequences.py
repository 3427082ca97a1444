"""Whatever a user opened, as named sequences of a first graph and the stages that follow it.

A dump that cannot be read, which is what a crashed compiler leaves, is a stage that fails. The next dump is
compared with the last one that could be read, and names the stages that may also have made its changes.
"""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...formats.series import Series, Snapshot
from ...graph import Graph, LoadError, Problem
from ...graph.changes import Changes
from ...graph.collector import collector_paused
from ...graph.naming import unused_name
from ..diff import Difference
from ..engine import Context, Refusal
from ..engine.registry import Pass
from ..engine.specs import PassSpec
from ..engine.stage import Stage
from .become import become

UNREADABLE = "unreadable-dump"
_SUMMARY = "The graph as the compiler dumped it at this stage."


class Unread(NamedTuple):
    """A stage whose dump cannot be read."""

    name: str
    reason: str

    @property
    def problem(self) -> Problem:
        return Problem("error", UNREADABLE, f"Its dump cannot be read: {self.reason.rstrip('.')}.")


@dataclass
class DumpChanges(Changes):
    shared_with: tuple[str, ...] = ()
    """The unreadable stages just before this one. Any of them may have made these changes."""


class _Start(NamedTuple):
    unread: tuple[Unread, ...]
    graph: Graph
    stages: tuple[PassSpec, ...]


class GraphSequence:
    """A plain model is a sequence with no stages. Nothing is loaded until it is asked for.

    The first graph is that of the first dump that can be read. If none can, asking for it raises LoadError.
    """

    def __init__(self, series: Series) -> None:
        taken: dict[str, int] = {}
        self.name = series.name
        self._snapshots = [each._replace(name=unused_name(each.name, taken)) for each in series.snapshots]
        self._unreadable: set[int] = set()
        """Of the snapshots tried so far. Stages run in order, so it is complete for those before each."""
        self._started: _Start | None = None
        self._lock = threading.Lock()

    @property
    def dump_count(self) -> int:
        return len(self._snapshots)

    def first(self) -> Graph:
        return self._start().graph

    @property
    def first_name(self) -> str:
        return self._snapshots[len(self.unread_at_start)].name

    @property
    def unread_at_start(self) -> tuple[Unread, ...]:
        return self._start().unread if self.dump_count > 1 else ()

    @property
    def stages(self) -> tuple[PassSpec, ...]:
        return self._start().stages if self.dump_count > 1 else ()

    def _start(self) -> _Start:
        with self._lock, collector_paused():
            self._started = self._started or self._find_start()
            return self._started

    def _find_start(self) -> _Start:
        unread = []
        for at, snapshot in enumerate(self._snapshots):
            try:
                graph = self._load(snapshot)
            except LoadError as error:
                unread.append(Unread(snapshot.name, str(error)))
            else:
                return _Start(tuple(unread), graph, tuple(map(self._stage, range(at + 1, self.dump_count))))
        raise LoadError(unread[0].reason)

    def _load(self, snapshot: Snapshot) -> Graph:
        graph = snapshot.load()
        if self.dump_count > 1:
            graph.info = replace(graph.info, is_dump=True)
        return graph

    def _stage(self, at: int) -> PassSpec:
        dump, run = self._snapshots[at], partial(self._read, at=at)
        definition = Pass(dump.name, "rewrite", _SUMMARY, run, {}, is_quiet=dump.is_quiet, is_dump=True)
        return PassSpec(definition, group=dump.group)

    def _read(self, ctx: Context, at: int) -> DumpChanges | None:
        dump, shared_with = self._snapshots[at], self._unreadable_before(at)
        try:
            if dump.is_repeat and not shared_with and dump.is_repeat():
                return None
            target = self._load(dump)
        except LoadError as error:
            self._unreadable.add(at)
            raise Refusal("{}", Unread(dump.name, str(error)).problem.message, code=UNREADABLE) from None
        self._unreadable.discard(at)
        if shared_with:
            template = "Some or all of these changes may be those of {}, which cannot be read."
            ctx.report("warning", "after-unreadable-dump", template, either(shared_with))
        ctx.report_all(problem for problem in target.info.problems if problem not in ctx.graph.info.problems)
        difference = become(ctx, target)
        if _share_nothing(ctx.before, difference):
            template = "No node of the dump before is in this one, so these may be two unrelated models."
            ctx.report("warning", "unrelated-dump", template)
        changes = DumpChanges.of(ctx.graph.journal.edits)
        changes.function_details, changes.model_details = (
            difference.changed_functions,
            difference.changed_model,
        )
        changes.shared_with = shared_with
        if dump.is_repeat and not (dump.is_quiet or shared_with or changes):
            what = "what is no node, such as tuples, the header and the order of lines; the files do differ"
            ctx.report("note", "not-compared", "Not compared: {}.", what)
        return changes

    def _unreadable_before(self, at: int) -> tuple[str, ...]:
        """Those that came after the last readable dump of the same part of the program."""
        part, found = self._snapshots[at].part, []
        for earlier in reversed(range(min(self._unreadable, default=at), at)):
            other = self._snapshots[earlier]
            if earlier not in self._unreadable:
                if other.part in ("", part):
                    break
            elif not part or other.part in ("", part):
                found.append(other.name)
        return tuple(reversed(found))

    def __repr__(self) -> str:
        return f"<GraphSequence {self.name!r}: {self.dump_count - 1} stages>"


def _share_nothing(old: Graph, difference: Difference) -> bool:
    """Files are taken for a sequence by their names alone. Inputs and constants are alike by chance."""
    pairs = ((old[was], difference.matching.new[now]) for was, now in difference.matching.forward.items())
    is_kept = any(a.name == b.name or (a.op == b.op and a.inputs) for a, b in pairs)
    return bool(difference.added and difference.removed) and not is_kept


def open_sequences(paths: Iterable[str | os.PathLike[str]]) -> list[GraphSequence]:
    """The graphs in these files, folders and archives, the best default first. Never empty."""
    from ...formats.sources.finding import find_series

    return readable_first([GraphSequence(series) for series in find_series(paths)])


def readable_first(sequences: list[GraphSequence]) -> list[GraphSequence]:
    """So that one bad file does not keep its neighbours from opening."""
    for at, sequence in enumerate(sequences if len(sequences) > 1 else ()):
        with suppress(LoadError):
            sequence.first()
            return [*sequences[at:], *sequences[:at]]
    return sequences


def is_unreadable(stage: Stage) -> bool:
    return stage.failure is not None and stage.failure.code == UNREADABLE


def shared_with(stage: Stage) -> tuple[str, ...]:
    return stage.facts.shared_with if isinstance(stage.facts, DumpChanges) else ()


def either(names: Iterable[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)
