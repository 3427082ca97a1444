"""A body, pruned and linked for execution. Plans do not change while they run, so runs share them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from ..dialects import dialect_of
from ..dialects.effects import effect_of
from ..dialects.ports import input_count
from ..dialects.tensorflow import kinds
from ..dialects.tensorflow.in_functions import LOWER
from ..graph import CONTROL, TOP, Edge, Graph, Node, Output
from ..graph.control import Control
from ..graph.devices import short_name
from ..graph.dialect import PLAIN, Traits
from ..graph.node import ARGUMENT, RESULT
from .faults import invalid
from .operation import Operation
from .pruning import is_replaced_by_feed, needed_nodes
from .survey import survey_of
from .values import DEAD

MOST_OUTPUTS = 100_000
_KEPT_PLANS = 256
_MOST_IDENTITIES = 4
UNBOUND = -1
"""The index of an argument or result of the top level, which no caller passes or takes."""


def site_of(graph: Graph, node: Node) -> Output:
    """The key under which branch coverage is recorded. Switches on one predicate share one."""
    if node.op not in kinds.ANY_SWITCH:
        return Output(node.id, CONTROL)
    predicate = node.inputs[1]
    for _ in range(_MOST_IDENTITIES):
        source = graph[predicate.node]
        if source.op in kinds.IDENTITY and source.inputs:
            predicate = source.inputs[0]
    return predicate


class Actor:
    """A node in a plan. Feeds and fetches are actors too, like a function's arguments and results."""

    def __init__(
        self,
        graph: Graph,
        node: Node,
        op: str,
        index: int = UNBOUND,
        traits: Traits = PLAIN,
        control: Control | None = None,
    ) -> None:
        self.graph, self.node, self.op = graph, node, op
        self.index = index
        """Which argument or result this is."""
        self.device = short_name(node.device)
        self.partition = ""
        self.traits, self.control, self.is_merge = traits, control, traits.merge
        self.is_call = op in graph.functions
        self.arity = self.controls = self.width = 0
        self.sources: list[tuple[Actor, Edge]] = []
        self.readers: list[tuple[int, Actor, int]] = []
        """(own port, consumer, its slot), with CONTROL at both ends of a control edge."""

    @property
    def is_fetch(self) -> bool:
        """A fetch has the node that it reads for its `node`, so it must not be taken for that node."""
        return self.op == RESULT and not self.node.function

    @property
    def runs_its_node(self) -> bool:
        """False for a feed or a fetch, which only refers to its node."""
        return self.op == self.node.op

    @cached_property
    def operation(self) -> Operation:
        return Operation(self.graph, self.node)

    @cached_property
    def entry(self) -> tuple[str, int, bool]:
        """An Enter's frame, its `parallel_iterations`, and whether it is constant."""
        attr = self.node.attr
        window = attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS)
        return attr("frame_name", ""), window, attr("is_constant", False)

    @cached_property
    def is_inlined(self) -> bool:
        """Whether TensorFlow would inline the functions of this node before it ran."""
        return not self.is_call and self.node.attr(LOWER, False)

    @cached_property
    def sends_message(self) -> bool:
        """A Send to the client has no Recv in the graph."""
        return self.traits.send and not self.node.attr("client_terminated", False)

    @cached_property
    def site(self) -> Output:
        return site_of(self.graph, self.node)

    @cached_property
    def all_dead(self) -> tuple[Any, ...]:
        return (DEAD,) * self.width

    def read(self, source: "Actor", port: int) -> None:
        slot = CONTROL if port == CONTROL else self.arity
        self.arity += port != CONTROL
        self.controls += port == CONTROL
        self.sources.append((source, Edge(source.node.id, port, self.node.id, slot)))
        source.readers.append((port, self, slot))
        source.width = max(source.width, port + 1)


@dataclass(eq=False)
class Plan:
    function: str
    actors: list[Actor]
    results: list[Actor]
    starters: list[Actor] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    """Devices that edges join share an executor, named after one of them. Others have their own."""
    enters: dict[tuple[str, str], list[Actor]] = field(default_factory=dict)
    """The Enters of each (partition, frame)."""


def top_plan(graph: Graph, fed: Sequence[Output], fetched: Sequence[Output]) -> Plan:
    """The top level as a function from `fed` to `fetched`. A target is fetched at port CONTROL."""
    return graph.cached(_planner)(_plan_top, tuple(fed), tuple(fetched))


def function_plan(graph: Graph, function: str, is_inlined: bool) -> Plan:
    """As in TensorFlow, a call runs every stateful node, but an inlined body only what its results need."""
    return graph.cached(_planner)(_plan_function, function, is_inlined)


def _planner(graph: Graph) -> Any:
    graph = graph.fork()  # The cache is shared with forks, which outlive edits to the original.

    @lru_cache(_KEPT_PLANS)
    def plan(build: Callable[..., Plan], *arguments: Any) -> Plan:
        return _finished(build(graph, *arguments))

    return plan


def _plan_top(graph: Graph, fed: tuple[Output, ...], fetched: tuple[Output, ...]) -> Plan:
    feeds = {tensor: Actor(graph, graph[tensor.node], ARGUMENT, index) for index, tensor in enumerate(fed)}
    for tensor in fed:
        if is_replaced_by_feed(graph[tensor.node]):
            feeds[Output(tensor.node, CONTROL)] = feeds[tensor]
    actors = _link(graph, TOP, [tensor.node for tensor in fetched if tensor not in feeds], feeds)
    results = [Actor(graph, graph[tensor.node], RESULT, index) for index, tensor in enumerate(fetched)]
    for result, tensor in zip(results, fetched, strict=True):
        result.read(feeds.get(tensor) or actors[tensor.node], tensor.port)
    used_feeds = [feeds[tensor] for tensor in fed if feeds[tensor].readers]
    return Plan(TOP, [*used_feeds, *actors.values(), *results], results)


def _plan_function(graph: Graph, name: str, is_inlined: bool) -> Plan:
    function = graph.functions[name]
    declared = ((node, effect_of(graph, node)) for node in (() if is_inlined else graph.nodes(name)))
    effects = [node.id for node, effect in declared if effect.is_known and effect.runs_unread]
    actors = _link(graph, name, [*function.results, *function.control_results, *effects], {})
    for ids in (function.arguments, function.results):
        for index, node_id in enumerate(ids):
            if node_id in actors:
                actors[node_id].index = index
    return Plan(name, list(actors.values()), [actors[node_id] for node_id in function.results])


def _link(graph: Graph, function: str, roots: list[int], feeds: dict[Output, Actor]) -> dict[int, Actor]:
    nodes = needed_nodes(graph, function, roots, feeds)
    survey, control = survey_of(graph, function), dialect_of(graph).control
    faults, traits = survey.faults, survey.traits
    actors = {n.id: Actor(graph, n, n.op, UNBOUND, traits[n.id], control(graph, n)) for n in nodes}
    counts_checked: set[tuple[str, int]] = set()
    for node in nodes:
        if node.id in faults:
            raise faults[node.id].with_traceback(None)
        if traits[node.id] is not PLAIN and (form := (node.op, len(node.inputs))) not in counts_checked:
            _check_input_count(graph, node, traits[node.id])
            counts_checked.add(form)
        for source in (*node.inputs, *(Output(src, CONTROL) for src in dict.fromkeys(node.controls))):
            if source not in feeds and source.node not in actors:
                raise invalid(f"`{graph[source.node].name}` has no output {source.port}.", node)
            actors[node.id].read(feeds.get(source) or actors[source.node], source.port)
    return actors


def _check_input_count(graph: Graph, node: Node, traits: Traits) -> None:
    """The firing rules rely on it. A kernel fails by itself."""
    wanted = input_count(graph, node) if traits.send or (traits.steers and not traits.merge) else None
    if wanted not in (None, len(node.inputs)):
        raise invalid(
            f"`{node.name}` has {len(node.inputs)} data inputs, but {node.op} takes {wanted}.", node
        )


def _finished(plan: Plan) -> Plan:
    joined = {actor.device: {actor.device} for actor in plan.actors}
    for actor in plan.actors:
        for source, _ in actor.sources:
            if joined[source.device] is not joined[actor.device]:
                union = joined[source.device] | joined[actor.device]
                joined.update(dict.fromkeys(union, union))
    partition_of = {device: min(devices) for device, devices in joined.items()}
    plan.partitions = sorted(set(partition_of.values()))
    for actor in plan.actors:
        actor.partition = partition_of[actor.device]
        if not actor.sources:
            plan.starters.append(actor)
        if actor.traits.enter:
            plan.enters.setdefault((actor.partition, actor.entry[0]), []).append(actor)
        if actor.width > MOST_OUTPUTS:
            raise invalid(f"`{actor.node.name}` has no output {actor.width - 1}.", actor.node)
    return plan
