"""Side effects that are on the wrong side of a branch: outside it, or inside it and on its own predicate."""

from collections.abc import Iterator

from ....dialects.effects import effect_of
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.effects import UPDATE_PREFIXES
from ....graph import TOP, Edge, Graph, Node, Output, Problem
from ....graph.reach import follow, reach
from ...engine.context import describe_problem
from ..cond_states.facts import CondStates
from ..cond_states.flow import VARIABLES
from ..cond_states.state import Condition, CondState

_SHARE_A_BUFFER = kinds.IDENTITY | kinds.SWITCH | kinds.ENTER


def unguarded_effects(graph: Graph, states: CondStates, order: list[Node]) -> Iterator[Problem]:
    """An effect that only one branch waits for, while it runs for both."""
    fetched = graph.nodes_named(graph.info.wanted())
    needed = reach(fetched, lambda node: graph[node].producers()) if order and not order[0].function else ()

    def is_idle(node: Node) -> bool:
        """An update of a resource variable comes with a read of its new value, which is seldom used."""
        return node.id not in fetched and not graph.uses(node.id) and effect_of(graph, node).only_reads

    # Going upstream: the condition without which a node is of no use, and an edge that leads to it.
    only_for: dict[int, tuple[Condition, Edge]] = {}
    for node in reversed(order):
        own = states.of[node.id]
        uses = graph.out_edges(node)
        if len(uses) > 1:
            is_needed = node.id in needed
            uses = [use for use in uses if (use.dst in needed if is_needed else not is_idle(graph[use.dst]))]
        if not uses or own.is_dead or node.id in fetched:
            continue
        guards = [_guard_of(graph, states, edge, own, only_for) for edge in uses]
        if guards[0] is None or guards.count(guards[0]) < len(guards):
            continue
        if not effect_of(graph, node).is_action:
            only_for[node.id] = guards[0], uses[0]
            continue
        path = [uses[0]]
        while guards[0] not in states.of[path[-1].dst].conditions and path[-1].dst in only_for:
            path.append(only_for[path[-1].dst][1])
        template = "{} is used only when {}, but it is outside that branch, so it runs either way."
        yield describe_problem(graph, "warning", "unguarded-effect", template, node, guards[0], path)


def _guard_of(
    graph: Graph, states: CondStates, use: Edge, own: CondState, only_for: dict[int, tuple[Condition, Edge]]
) -> Condition | None:
    """The outermost condition, beyond its source's own, without which this edge serves nothing."""
    if use.dst in states.switches and use.dst_port != 0:
        return None  # Whatever decides a branch is needed on both sides.
    state = states.on(use.source) if graph[use.dst].op in kinds.MERGE else states.of[use.dst]
    further = (
        (c for c in state.conditions if c.predicate not in own.branches) if state is not own else iter(())
    )
    later = only_for.get(use.dst)
    return next(further, None) or (later[0] if later and later[0].predicate not in own.branches else None)


def overwritten_predicates(graph: Graph, states: CondStates) -> Iterator[Problem]:
    """Reading a reference variable copies nothing, so each Switch sees it as it is when that Switch runs."""
    ends: dict[Output, Output] = {}

    def variable_behind(tensor: Output) -> Node | None:
        def source(value: Output) -> Output | None:
            node = graph[value.node]
            return node.inputs[0] if node.op in _SHARE_A_BUFFER and node.inputs else None

        node = graph[follow(tensor, source, ends).node]
        return node if node.op in VARIABLES else None

    writes: dict[Node, list[Node]] = {}
    for node in graph.nodes(TOP):
        if (
            node.op.startswith(UPDATE_PREFIXES)
            and node.inputs
            and (target := variable_behind(node.inputs[0]))
        ):
            tested = (predicate.tensor for predicate in states.of[node.id].branches)
            if any(variable_behind(tensor) is target for tensor in tested):
                writes.setdefault(target, []).append(node)
    for variable, updates in writes.items():
        switches = [graph[s] for s, p in states.switches.items() if variable_behind(p.tensor) is variable]
        if len(switches) > 1:
            template = (
                "{} is both the predicate of a conditional and written in its branches, by {}. "
                "A Switch that runs after the write goes the other way, so results are dead at random."
            )
            path = [update.in_edges()[0] for update in updates]
            yield describe_problem(
                graph, "warning", "predicate-overwritten", template, variable, updates, path
            )
