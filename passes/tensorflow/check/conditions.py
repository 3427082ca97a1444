"""Faults of conditions: those that `cond-states` finds, outputs that can be dead, and misplaced effects."""

from collections.abc import Iterator

from ....dialects.effects import is_stateful
from ....dialects.ports import known_shape
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.effects import op_effect
from ....graph import TOP, Edge, Graph, Node, Output, Problem
from ....graph.graph import split_tensor_name
from ....graph.values import Tensor
from ...engine.context import describe_problem
from ..cond_states import cond_states_of
from ..cond_states.facts import CondStates
from ..cond_states.flow import VARIABLES
from ..cond_states.state import Condition, Predicate
from ..frames import frames_of
from .effects import overwritten_predicates, unguarded_effects
from .outputs import unread_values


def condition_faults(graph: Graph) -> Iterator[Problem]:
    ops = {node.op for node in graph.by_id.values()}
    if graph.info.dialect != "tensorflow" or ops.isdisjoint(kinds.ANY_SWITCH | kinds.MERGE):
        return
    states, frames = cond_states_of(graph), frames_of(graph)
    # What follows from a broken frame would only bury its cause.
    broken = {node for frame in frames.loops if frame.is_broken for node in frame.nodes}
    yield from (problem for problem in states.problems if problem.nodes[0] not in broken)
    yield from _dead_fetches(graph, states)
    yield from _predicates_of_several_values(graph, states)
    if any(op_effect(graph, op).is_action for op in ops):
        for flow in states.flows.values():
            yield from unguarded_effects(graph, states, flow.order)
        if not ops.isdisjoint(VARIABLES):
            yield from overwritten_predicates(graph, states)


def _predicates_of_several_values(graph: Graph, states: CondStates) -> Iterator[Problem]:
    """Shapes are not inferred, so only an input or a constant that is itself the predicate is judged."""
    for predicate in dict.fromkeys(states.switches.values()):
        node = graph[predicate.tensor.node]
        if node.op in kinds.PLACEHOLDER or node.op in kinds.CONST:
            value = node.attrs.get("value")
            shape = value.shape if isinstance(value, Tensor) else known_shape(graph, predicate.tensor)
            if shape.dims:
                switches = [
                    graph[switch] for switch, tested in states.switches.items() if tested == predicate
                ]
                template = "{} is the predicate of {}, and so must be a scalar, but it has the shape {}."
                yield describe_problem(graph, "error", "shape-mismatch", template, node, switches, shape)


def _dead_fetches(graph: Graph, states: CondStates) -> Iterator[Problem]:
    for name, port in map(split_tensor_name, graph.info.wanted()):
        node = graph.find(name, TOP)
        if node and port >= 0 and node.op != "NoOp":  # A dead target is no failure.
            yield from if_mortal(graph, states, node.out(port), "{} is fetched")
    if not graph.info.wanted():
        for node in _likely_outputs_in_branches(graph, states):
            yield from if_mortal(graph, states, node.out(), "{} looks like an output")


def if_mortal(graph: Graph, states: CondStates, tensor: Output, subject: str) -> Iterator[Problem]:
    state = states.on(tensor)
    if state.is_dead:
        yield describe_problem(graph, "error", "dead-fetch", subject + ", but it is always dead.", tensor)
    elif state.conditions:
        path = _path_from_switch(graph, states, graph[tensor.node], state.conditions[-1])
        template = subject + ", but it has a value only when {}. Otherwise, fetching it fails."
        yield describe_problem(graph, "warning", "dead-fetch", template, tensor, state, path)


def unread_values_in_branches(graph: Graph, states: CondStates) -> Iterator[Node]:
    frames = frames_of(graph)
    for node in unread_values(graph):
        conditions = states.of[node.id].conditions
        if conditions and frames.output_frame(node) is frames.roots[TOP]:
            yield node


def _likely_outputs_in_branches(graph: Graph, states: CondStates) -> Iterator[Node]:
    """Most branches have harmless leftovers.

    An output is the only unread value, or is under a predicate that no Merge closes, or is made after those
    Merges in a graph that has no other result.
    """
    unread, suspects = unread_values(graph), list(unread_values_in_branches(graph, states))
    last_merge: dict[Predicate, int] = {}
    for merge in sorted(states.merges) if suspects else ():
        last_merge |= {c.predicate: merge for path in states.merges[merge].paths.values() for c in path}
    spare = {node.id for node in suspects}
    has_result = any(node.id not in spare and node.op not in kinds.MERGE for node in unread)
    for node in suspects:
        predicate = states.of[node.id].conditions[-1].predicate
        is_last = node is unread[-1] and not has_result
        is_open = predicate not in last_merge or (is_last and node.id > last_merge[predicate])
        if len(unread) == 1 or (is_open and predicate.kind != "liveness" and not is_stateful(graph, node)):
            yield node


def _path_from_switch(graph: Graph, states: CondStates, node: Node, condition: Condition) -> list[Edge]:
    carriers = (edge for edge in node.in_edges() if condition in states.on(edge.source).conditions)
    edge = next(carriers, None)
    return states.path_to(graph, edge, condition.predicate) if edge else []
