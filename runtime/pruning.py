"""Which nodes a run needs, and what it fetches when nobody says."""

from collections.abc import Collection, Iterable

from ..dialects import dialect_of
from ..dialects.effects import effect_of, is_stateful
from ..dialects.ports import output_ports
from ..dialects.tensorflow import channel_of, kinds
from ..dialects.tensorflow.conventions import CONVENTIONS
from ..graph import TOP, Graph, Node, Output
from ..graph.node import MISSING, RESULT
from .survey import ROOT, survey_of

INSTANTIATED_RESULTS = frozenset({"_Retval", "_DeviceRetval"})


def is_replaced_by_feed(node: Node) -> bool:
    """Whether its control edges move to a feed too. Those of a PlaceholderWithDefault do not."""
    return node.op in kinds.PLACEHOLDER and not node.inputs


def needed_nodes(graph: Graph, function: str, roots: Iterable[int], fed: Collection[Output]) -> list[Node]:
    """The ancestors of `roots`, in file order. A Recv needs its Send; a fed tensor needs nothing."""
    senders = survey_of(graph, function).senders
    control_loops = _control_loops(graph, function)
    replaced = {node for node, _ in fed if is_replaced_by_feed(graph[node])}
    pending = list(roots)
    needed: set[int] = set()
    while pending:
        node = graph[pending.pop()]
        if node.id in needed or node.id in replaced:
            continue
        needed.add(node.id)
        pending += [source.node for source in node.inputs if source not in fed]
        pending += node.controls
        if node.op in kinds.RECV:
            pending += senders.get(channel_of(node), ())
        elif node.op in kinds.ENTER and control_loops:
            pending += control_loops.pop((node.attr("frame_name", ""), node.device), ())
    return [graph[node_id] for node_id in sorted(needed)]


def _control_loops(graph: Graph, function: str) -> dict[tuple[str, str], list[int]]:
    """A control loop drives its device's part of a frame, even if nothing there reads it."""
    frame_of = survey_of(graph, function).frame_of
    found: dict[tuple[str, str], list[int]] = {}
    for node in graph.nodes(function):
        if node.op in kinds.MERGE and CONVENTIONS.is_in_control_loop(node.name):
            found.setdefault((frame_of.get(node.id, ROOT), node.device), []).append(node.id)
    return found


def is_instantiated(graph: Graph) -> bool:
    """Whether the top level is a dump of a function, or of a graph with a session's fetches built in."""
    return any(node.op in INSTANTIATED_RESULTS for node in graph.nodes())


def unread_nodes(graph: Graph) -> list[Node]:
    """The top-level nodes that nothing reads. A Send is read by its Recv."""
    dialect, nodes = dialect_of(graph), graph.nodes()
    unread = [node for node in nodes if not graph.has_consumers(node) and node.op != MISSING]
    if not any(dialect.traits(node).send for node in unread):
        return unread
    received = {dialect.channel(node) for node in nodes if dialect.traits(node).recv}
    return [node for node in unread if not (dialect.traits(node).send and dialect.channel(node) in received)]


def sinks(graph: Graph) -> list[Node]:
    """The unread nodes. In a dump of a function, only its declared results and side effects count."""
    unread = unread_nodes(graph)
    if is_instantiated(graph):
        return [node for node in unread if node.op == "NoOp" or (node.inputs and is_stateful(graph, node))]
    return unread


def value_fetches(graph: Graph, node: Node) -> list[str]:
    """The outputs of a sink that are worth a look: no references, and nothing from inside a loop."""
    if survey_of(graph, TOP).frame_of.get(node.id) != ROOT or node.op in kinds.NEXT_ITERATION:
        return []
    ports = output_ports(graph, node)
    if ports is None or node.op in kinds.MERGE:
        return [f"{node.name}:0"]
    return [f"{node.name}:{port}" for port, each in enumerate(ports) if not each.dtype.is_ref]


def named_outputs(graph: Graph) -> dict[str, Output]:
    """The values that the top level declares as its outputs."""
    return {
        node.attr("name", node.name): node.inputs[0]
        for node in graph.nodes()
        if node.op == RESULT and node.inputs
    }


def default_fetches(graph: Graph, keeps_variables: bool = False) -> tuple[str, ...]:
    """What the graph is known to be wanted for, or else every sink. One that can be dead is only a target.

    `keeps_variables` leaves out the initializers, restores and updates that would overwrite a checkpoint.
    """
    if graph.info.names_values and not graph.info.fetches and (outputs := named_outputs(graph)):
        return tuple(outputs)
    if wanted := graph.info.wanted():
        return wanted
    guards = survey_of(graph, TOP).guards
    unread = sinks(graph)
    if keeps_variables:
        traits = dialect_of(graph).traits
        unread = [n for n in unread if not (traits(n).no_op or effect_of(graph, n).is_action)] or unread
    return tuple(
        fetch
        for node in unread
        for fetch in (not guards.get(node.id) and value_fetches(graph, node)) or [f"^{node.name}"]
    )
