"""Faults of conditions: those that `cond-states` finds, fetches that can be dead, and unguarded effects."""

from collections.abc import Iterator

from ....dialects.effects import effect_of, is_stateful
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.effects import op_effect
from ....graph import TOP, Edge, Graph, Node, Output, Problem
from ....graph.graph import split_tensor_name
from ...engine.context import describe_problem
from ..cond_states import cond_states_of
from ..cond_states.facts import CondStates
from ..cond_states.flow import nodes_named
from ..cond_states.state import Condition, CondState
from ..frames import frames_of


def condition_faults(graph: Graph) -> Iterator[Problem]:
    ops = {node.op for node in graph.by_id.values()}
    if graph.info.dialect != "tensorflow" or ops.isdisjoint(kinds.ANY_SWITCH | kinds.MERGE):
        return
    states, frames = cond_states_of(graph), frames_of(graph)
    # What follows from a broken frame would only bury its cause.
    broken = {node for frame in frames.loops if frame.is_broken for node in frame.nodes}
    yield from (problem for problem in states.problems if problem.nodes[0] not in broken)
    yield from _dead_fetches(graph, states)
    if any(op_effect(graph, op).is_action for op in ops):
        for flow in states.flows.values():
            yield from _unguarded_effects(graph, states, flow.order)


def _dead_fetches(graph: Graph, states: CondStates) -> Iterator[Problem]:
    for name, port in map(split_tensor_name, graph.info.wanted()):
        node = graph.find(name, TOP)
        if node and port >= 0 and node.op != "NoOp":  # A dead target is no failure.
            yield from _if_mortal(graph, states, node.out(port), "{} is fetched")
    if not graph.info.wanted():
        for node in _outputs_of_open_branches(graph, states):
            yield from _if_mortal(graph, states, node.out(), "{} looks like an output")


def _if_mortal(graph: Graph, states: CondStates, tensor: Output, subject: str) -> Iterator[Problem]:
    state = states.on(tensor)
    if state.is_dead:
        yield describe_problem(graph, "error", "dead-fetch", subject + ", but it is always dead.", tensor)
    elif state.conditions:
        path = _path_from_switch(graph, states, graph[tensor.node], state.conditions[-1])
        template = subject + ", but it has a value only when {}. Otherwise, fetching it fails."
        yield describe_problem(graph, "warning", "dead-fetch", template, tensor, state, path)


def _outputs_of_open_branches(graph: Graph, states: CondStates) -> Iterator[Node]:
    """Unread values under a predicate that no Merge closes. Any other branch has harmless leftovers."""
    closed = {
        c.predicate for choice in states.merges.values() for path in choice.paths.values() for c in path
    }
    frames = frames_of(graph)
    for node in graph.nodes(TOP):
        conditions = states.of[node.id].conditions
        last = conditions[-1].predicate if conditions else None
        if last and last.kind != "liveness" and last not in closed and not graph.has_consumers(node):
            is_value = node.op not in {"NoOp", *kinds.ANY_SWITCH} and not is_stateful(graph, node)
            if is_value and frames.output_frame(node) is frames.roots[TOP] and not is_pivot(graph, node):
                yield node


def is_pivot(graph: Graph, node: Node) -> bool:
    """An Identity on a Switch that sends its own predicate."""
    if node.op != "Identity" or len(node.inputs) != 1:
        return False
    switch = graph[node.inputs[0].node]
    trace = cond_states_of(graph).flows[node.function].trace
    return switch.op in kinds.ANY_SWITCH and len({trace(source) for source in switch.inputs}) == 1


def _path_from_switch(graph: Graph, states: CondStates, node: Node, condition: Condition) -> list[Edge]:
    carriers = (edge for edge in node.in_edges() if condition in states.on(edge.source).conditions)
    edge = next(carriers, None)
    return states.path_to(graph, edge, condition.predicate) if edge else []


def _unguarded_effects(graph: Graph, states: CondStates, order: list[Node]) -> Iterator[Problem]:
    """An effect that only one branch waits for, while it runs for both."""
    fetched = nodes_named(graph, graph.info.wanted())
    # Going upstream: the condition without which a node is of no use, and an edge that leads to it.
    only_for: dict[int, tuple[Condition, Edge]] = {}
    for node in reversed(order):
        own = states.of[node.id]
        uses = graph.out_edges(node)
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
