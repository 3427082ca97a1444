"""Folds savers, initialisers, summaries and a loop's trip counter into boxes beside the model."""

from collections.abc import Sequence

from ...dialects.sources import sources_of
from ...graph import Graph
from ...graph.control import Loop
from ...graph.reach import reach
from .body import Body
from .groups import Group, Member, size_of
from .siblings import Siblings

TRIP_COUNTER = "trip counter"
_LEAST_SHARE = 0.2
_SMALL_FEEDER = 12


def set_aside(body: Body, group: Group, members: list[Member], endpoints: Sequence[Member]) -> list[Member]:
    """What the rest of the graph reads is never set aside, whatever it is called."""
    ops = {op for member in members for op in body.ops_in(member)}
    has_any = any(map(body.dialect.conventions.housekeeping_ops.fullmatch, ops))
    aside = {index for index, member in enumerate(members) if has_any and _is_housekeeping(body, member)}
    if not aside:
        return members
    siblings = Siblings(body, [*members, *endpoints])
    users, sources = list(map(set, siblings.users)), list(map(set, siblings.sources))
    pending = list(aside)
    while pending:
        for user in users[pending.pop()] - aside:
            if (
                user < len(members)
                and size_of(members[user]) <= _SMALL_FEEDER
                and all(s in aside or not sources[s] for s in sources[user])
            ):
                aside.add(user)
                pending.append(user)
    pending = list(aside)
    while pending:
        index = pending.pop()
        if index in aside and not users[index] <= aside:
            aside.remove(index)
            pending += sources[index]
    pending = list(aside)
    while pending:
        for source in sources[pending.pop()] - aside:
            is_small = source < len(members) and size_of(members[source]) <= _SMALL_FEEDER
            if is_small and users[source] <= aside and not sources[source]:
                aside.add(source)
    if not aside or len(aside) == len(members):
        return members
    box = group.subgroup("aside", "", "save, init, summaries", [members[index] for index in sorted(aside)])
    return [*(member for index, member in enumerate(members) if index not in aside), box]


def set_counters_aside(body: Body, group: Group, members: list[Member]) -> list[Member]:
    """The nodes that only count a loop's trips for the framework, beside the loop or in its functions."""
    graph, loops = body.graph, [m for m in members if isinstance(m, int) and m in body.controls]
    if group.kind == "body" and body.function:
        loops += sources_of(graph).callers.get(body.function, [])[:1]
    counting: set[Member] = set(body.counters.intersection(m for m in members if isinstance(m, int)))
    for node in (graph[node_id] for node_id in loops if node_id in graph):
        if isinstance(loop := body.dialect.control(graph, node), Loop):
            counting.update(body.dialect.bookkeeping(graph, node).nodes)
            counting.update(_idle_signals(graph, loop) if loop.body and loop.body == body.function else ())
    aside = [member for member in members if member in counting] if counting else []
    if not 0 < len(aside) < len(members):
        return members
    return [
        *(m for m in members if m not in counting),
        group.subgroup("aside", "counter", TRIP_COUNTER, aside),
    ]


def _idle_signals(graph: Graph, loop: Loop) -> list[int]:
    """What a counted loop's body must declare though it has no use for it: the trip's number, and a flag."""
    sources, body = sources_of(graph), graph.functions[loop.body]
    idle = [
        each for at, each in enumerate(body.arguments) if at == loop.counter and not graph.has_consumers(each)
    ]
    flag = loop.condition and sources.carried(loop, loop.condition)
    if flag and sources.is_invariant(flag):
        chain = reach([flag.holder.id], graph.consumer_ids)
        copies = (graph[each] for each in chain if each != flag.holder.id)
        if all(node.is_implicit or sources.dialect.traits(node).forwards for node in copies):
            idle += chain if sum(each in body.results for each in chain) == 1 else ()
    return idle


def _is_housekeeping(body: Body, member: Member) -> bool:
    conventions = body.dialect.conventions
    if conventions.housekeeping_names.fullmatch(
        body.nodes[member].name if isinstance(member, int) else member.title
    ):
        return True
    found = sum(
        count for op, count in body.ops_in(member).items() if conventions.housekeeping_ops.fullmatch(op)
    )
    return found >= _LEAST_SHARE * size_of(member)
