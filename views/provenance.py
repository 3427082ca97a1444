"""Where a node came from and what became of it, read from the journals of a pipeline."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ..graph import Graph, Node
from ..graph.changes import differing_fields
from ..passes.engine.stage import Stage


class Event(NamedTuple):
    number: int
    """Which stage, counting from 1."""
    stage: Stage
    verb: Literal["made", "changed", "removed"]
    fields: tuple[str, ...] = ()
    related: tuple[Node, ...] = ()
    """What the node was made from, or what the stage made from it."""


def history(stages: Sequence[Stage], node_id: int) -> list[Event]:
    events = []
    for number, stage in enumerate(stages, 1):
        changes = stage.changes
        if made := changes.added.get(node_id):
            sources = (stage.before.by_id.get(origin) or changes.added.get(origin) for origin in made.origins)
            events.append(Event(number, stage, "made", related=tuple(filter(None, sources))))
        elif node_id in changes.changed:
            events.append(Event(number, stage, "changed", tuple(differing_fields(*changes.changed[node_id]))))
        elif node_id in changes.removed:
            heirs = (node for node in changes.added.values() if node_id in node.origins)
            events.append(Event(number, stage, "removed", related=tuple(heirs)))
    return events


def follow(ids: Iterable[int], graph: Graph, stages: Sequence[Stage]) -> list[int]:
    """The nodes that stand for `ids` in `graph`, which is one of the graphs of `stages`.

    A node that has been removed is followed to its heirs, and one not yet made back to its origins.
    """
    ids = list(ids)
    found = dict.fromkeys(node for node in ids if node in graph)
    if len(found) == len(ids):
        return ids
    made = {node.id: node.origins for stage in stages for node in stage.changes.added.values()}
    heirs: dict[int, list[int]] = {}
    for node_id, origins in made.items():
        for origin in origins:
            heirs.setdefault(origin, []).append(node_id)
    absent = [node for node in ids if node not in graph]
    for links in (heirs, made):
        pending, seen = list(absent), set(absent)
        for node_id in pending:
            for relative in links.get(node_id, ()):
                if relative in graph:
                    found[relative] = None
                elif relative not in seen:
                    seen.add(relative)
                    pending.append(relative)
    return list(found)
