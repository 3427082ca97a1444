"""Where a node came from, what became of it, and which edit broke a graph, read from the passes' journals."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from ..dialects import dialect_of
from ..dialects.sources import sources_of
from ..graph import Graph, Node
from ..graph.changes import differing_fields
from ..graph.journal import FUNCTIONS, NODES
from ..graph.replay import Replay
from ..passes.engine.stage import Stage

_MOST_PROBES = 48


class Event(NamedTuple):
    number: int
    """Which stage, counting from 1."""
    stage: Stage
    verb: Literal["made", "changed", "removed", "copied"]
    fields: tuple[str, ...] = ()
    related: tuple[Node, ...] = ()
    """What the node was made from, what the stage made from it, or what runs the function it was moved to."""


def history(stages: Sequence[Stage], node_id: int) -> list[Event]:
    events = []
    for number, stage in enumerate(stages, 1):
        changes = stage.changes
        if made := changes.added.get(node_id):
            sources = (stage.before.by_id.get(origin) or changes.added.get(origin) for origin in made.origins)
            events.append(Event(number, stage, "made", related=tuple(filter(None, sources))))
        elif node_id in changes.changed:
            old, new = changes.changed[node_id]
            holders = _holders(stage, new) if old.function != new.function else ()
            events.append(Event(number, stage, "changed", tuple(differing_fields(old, new)), holders))
        elif node_id in changes.removed:
            heirs = (node for node in changes.added.values() if node_id in node.origins)
            events.append(Event(number, stage, "removed", related=tuple(heirs)))
        if node_id in stage.after and node_id not in changes.added and (copies := _copies(stage, node_id)):
            events.append(Event(number, stage, "copied", related=copies))
    return events


def _holders(stage: Stage, moved: Node) -> tuple[Node, ...]:
    if not dialect_of(stage.after).clones_nodes:
        return ()
    return tuple(stage.after[each] for each in sources_of(stage.after).callers.get(moved.function, ()))


def _copies(stage: Stage, node_id: int) -> tuple[Node, ...]:
    if not dialect_of(stage.after).clones_nodes:
        return ()
    op = stage.after[node_id].op
    return tuple(
        node for node in stage.changes.added.values() if node.origins == (node_id,) and node.op == op
    )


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


def steps_of_event(replay: Replay, node_id: int, event: Event) -> dict[int, tuple[str, ...]]:
    """The steps at which an event happened. For a change, each comes with the fields that it set last."""
    positions, edits = replay.node_edits.get(node_id), replay.journal.edits
    if not positions:
        return {}
    if event.verb != "changed":
        return {replay.step_of_edit(positions[0 if event.verb == "made" else -1]): ()}
    steps: dict[int, tuple[str, ...]] = {}
    for field in ("function",) if "function" in event.fields else event.fields:
        setters = (
            at
            for at in positions
            if getattr(edits[at].old, field, None) != getattr(edits[at].new, field, None)
        )
        step = replay.step_of_edit(max(setters, default=positions[-1]))
        steps[step] = (*steps.get(step, ()), field)
    return dict(sorted(steps.items()))


class BreakingEdit(NamedTuple):
    step: int
    node: int | None
    """Of the nodes that the step edits, the nearest to the fault."""
    is_exact: bool
    """If not, the graph could not be judged just before this step, and it is the likeliest of a few."""


def breaking_edit(
    recorded: Stage, has_fault: Callable[[Graph], bool | None], near: Iterable[int]
) -> BreakingEdit | None:
    """Bisects a recorded stage for the step that brings a fault in. The fault shows at the nodes `near`.

    Half way through a rewrite a graph may make no sense, and `has_fault` then says None. Such steps are
    skipped, as by `git bisect skip`.
    """
    replay = Replay(recorded.before, recorded.journal)
    edited: dict[int, list[int]] = {}
    for position, edit in enumerate(recorded.journal.edits):
        if edit.store in (NODES, FUNCTIONS):
            edited.setdefault(replay.step_of_edit(position), []).extend([edit.key] * (edit.store == NODES))
    steps = list(edited)
    good, bad, skipped = -1, len(steps) - 1, set()
    for _ in range(_MOST_PROBES):
        if not (untried := [at for at in range(good + 1, bad) if at not in skipped]):
            break
        middle = untried[len(untried) // 2]
        replay.seek(steps[middle])
        verdict = has_fault(replay.graph.fork()) if _has_every_node(replay.graph) else None
        if verdict is None:
            skipped.add(middle)
        good, bad = middle if verdict is False else good, middle if verdict else bad
    if not steps:
        return None
    suspects = {node: step for step in steps[good + 1 : bad + 1] for node in edited[step]}
    node = nearest_of(suspects, recorded.after, near)
    if node is None:
        node = next(iter(edited[steps[bad]]), None)
    return BreakingEdit(steps[bad] if node is None else suspects[node], node, bad == good + 1)


def _has_every_node(graph: Graph) -> bool:
    nodes = graph.by_id
    parameters = (
        node for f in graph.functions.values() for node in (*f.arguments, *f.results, *f.control_results)
    )
    return all(node in nodes for node in parameters) and all(
        (not node.function or node.function in graph.functions)
        and all(src in nodes and nodes[src].function == node.function for src in node.producers())
        for node in nodes.values()
    )


def nearest_of(candidates: Collection[int], graph: Graph, starts: Iterable[int]) -> int | None:
    """The first of `starts` that is a candidate, or else the nearest candidate that feeds them."""
    pending = deque(starts)
    seen = set(pending)
    while pending:
        node_id = pending.popleft()
        if node_id in candidates:
            return node_id
        for source in graph[node_id].producers() if node_id in graph else ():
            if source not in seen:
                seen.add(source)
                pending.append(source)
    return None
