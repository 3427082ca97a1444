"""Finds the control edges that a rewrite dropped, so that a run can try to make the loss show.

A random order seldom lets an update overtake one particular predecessor. Holding that predecessor back does.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.reach import reach
from ..state import Effect
from ..survey import survey_of
from .lineage import Lineage

_SEARCH_BUDGET = 300_000


class LostOrder(NamedTuple):
    """A control edge a → b that no path replaces, as nodes of the rewritten graph."""

    earlier: frozenset[int] = frozenset()
    """a, and what only it needs."""
    later: frozenset[int] = frozenset()
    """b, and what always waits for it."""

    def overtaking(self, effects: list[Effect]) -> tuple[Effect, Effect] | None:
        """A write, and a side effect that it used to wait for and now came before.

        That matters even if no value changes here. A failing assertion should have stopped the write, and
        in TensorFlow an earlier read of a reference variable shares the memory that the write changes.
        """
        writes: dict[object, Effect] = {}
        for effect in effects:
            if effect.kind == "write" and effect.node in self.later:
                writes.setdefault(effect.tag, effect)
            elif effect.kind != "source" and effect.node in self.earlier and effect.tag in writes:
                return writes[effect.tag], effect
        return None


def lost_orderings(lineage: Lineage) -> Iterator[LostOrder]:
    after, survivors = lineage.after, lineage.survivors
    suspects = [
        (survivors[src], new)
        for old in lineage.before.all_nodes()
        if old.controls and (new := survivors.get(old.id))
        for src in sorted(set(old.controls) - _original_producers(lineage, new))
        if src in survivors and survivors[src].function == new.function
        if (survivors[src].op, new.op) == (lineage.before[src].op, old.op)
    ]
    suspects.sort(key=lambda pair: dialect_of(after).traits(pair[1]).constant)
    for first, second in suspects[: 2 + _SEARCH_BUDGET // (len(after.by_id) + 1)]:
        needed = _ancestors(after, second)
        if first.id not in needed:
            yield LostOrder(frozenset(_ancestors(after, first) - needed), _dependants(after, second))


def _original_producers(lineage: Lineage, node: Node) -> set[int]:
    return {lineage.original[src].id for src in node.producers() if src in lineage.original}


def _ancestors(graph: Graph, start: Node) -> set[int]:
    """Within one iteration, and `start` included."""
    dialect, survey = dialect_of(graph), survey_of(graph, start.function)

    def sources(node_id: int) -> Iterator[int]:
        node = graph[node_id]
        sends = survey.senders.get(dialect.channel(node), ()) if survey.traits[node_id].recv else ()
        return (src for src in (*node.producers(), *sends) if not survey.traits[src].next_iteration)

    return reach([start.id], sources)


def _dependants(graph: Graph, start: Node) -> frozenset[int]:
    traits = dialect_of(graph).traits

    def readers(node_id: int) -> Iterator[int]:
        return (reader.id for reader in graph.consumers(node_id) if not traits(reader).merge)

    return frozenset(reach([start.id], readers))
