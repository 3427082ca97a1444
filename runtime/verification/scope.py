"""What to fetch from each of two graphs, so that their runs can be compared."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node
from ...graph.control import Branch, Loop
from ...graph.functions import reachable_functions
from ...graph.values import AttrPlaceholder
from ..feeds import fetched_node, resolve_fetches
from ..inputs import node_of
from ..plan import site_of
from ..pruning import is_instantiated, named_outputs, needed_nodes, sinks, value_fetches
from ..rules import can_compute
from ..survey import ROOT, survey_of
from .lineage import Lineage
from .tensorflow_ops import unmodelled_behaviour

_MOST_WAYS = 1000


@dataclass(frozen=True)
class Scope:
    before: tuple[str, ...]
    after: tuple[str, ...]
    lost: tuple[Node, ...] = ()
    """Outputs of the original that the rewritten graph cannot give."""


def named_scope(before: Graph, after: Graph, fetches: tuple[str, ...]) -> Scope:
    if before.info.names_values:  # A value is still there if its name is, whichever node makes it.
        lost = (name for name in fetches if name not in named_outputs(after) and not node_of(after, name))
        return Scope(fetches, fetches, tuple(before[fetched_node(before, name)] for name in lost))
    nodes = [before[tensor.node] for tensor in resolve_fetches(before, fetches)]
    return Scope(fetches, fetches, tuple(node for node in nodes if not after.find(node.name)))


def sink_scope(lineage: Lineage, skipped: tuple[str, ...]) -> Scope:
    """Every sink of the original runs. Those that both graphs have are compared.

    A sink inside a branch or loop may have moved into a function, so the rewritten graph also runs its own
    sinks, except one that is a sink only because the rewrite cut it off from a reader.
    """
    before, after = lineage.before, lineage.after
    traits = dialect_of(before).traits
    old_sinks = [node for node in sinks(before) if node.name not in skipped]
    kept = [(node, twin) for node in old_sinks if (twin := after.find(node.name))]
    compared = [
        fetch
        for node, twin in kept
        for fetch in value_fetches(before, node)
        if not traits(node).switch or twin.op == node.op
    ]

    def is_lost(node: Node) -> bool:
        survivor = lineage.survivors.get(node.id)
        is_in_function = survivor is not None and survivor.function != TOP
        return is_output(before, node) and not (after.find(node.name) or is_in_function)

    new_sinks = [node for node in sinks(after) if node.name not in skipped and not _is_cut_off(lineage, node)]
    return Scope(
        (*compared, *_targets(old_sinks)),
        (*compared, *_targets([*(twin for _, twin in kept), *new_sinks])),
        () if is_instantiated(before) else tuple(filter(is_lost, old_sinks)),
    )


def is_output(graph: Graph, sink: Node) -> bool:
    """Whether someone may fetch it: it computes something, outside every branch and loop."""
    survey, traits = survey_of(graph, TOP), dialect_of(graph).traits(sink)
    is_always_live = survey.frame_of.get(sink.id) == ROOT and not survey.guards[sink.id]
    return is_always_live and not (traits.steers or traits.constant or traits.input or traits.send)


def _targets(nodes: list[Node]) -> list[str]:
    return list(dict.fromkeys(f"^{node.name}" for node in nodes))


def _is_cut_off(lineage: Lineage, sink: Node) -> bool:
    old = lineage.original.get(sink.id)
    readers = lineage.before.consumers(old) if old else []
    twins = [(reader, lineage.survivors.get(reader.id)) for reader in readers]
    return any(twin and twin.function == TOP and twin.op == reader.op for reader, twin in twins)


def nodes_in_scope(graph: Graph, fetches: tuple[str, ...]) -> list[Node]:
    """The nodes that may run, those in functions included."""
    nodes = needed_nodes(graph, TOP, [tensor.node for tensor in resolve_fetches(graph, fetches)], ())
    return nodes + [node for name in reachable_functions(graph, nodes) for node in graph.nodes(name)]


def ops_without_kernels(graph: Graph, nodes: Iterable[Node]) -> set[str]:
    return {op for op, node in {node.op: node for node in nodes}.items() if not can_compute(graph, node)}


def blind_spot(graph: Graph, nodes: list[Node], gone: Collection[int]) -> tuple[Node, str] | None:
    """A node that does something which runs do not model, so that their agreement says too little."""
    dialect = dialect_of(graph)
    for node in nodes:
        if behaviour := unmodelled_behaviour(graph, node, nodes, gone):
            return node, behaviour
        control = dialect.control(graph, node) if node.function else None
        is_scan = isinstance(control, Loop) and control.scanned
        if is_scan and any(isinstance(value, AttrPlaceholder) for value in node.attrs.values()):
            return node, "takes its axes or directions from the caller of its function"
    return None


def branches_of(graph: Graph, nodes: list[Node]) -> set[tuple[object, int]]:
    """Each (predicate, way) that a run can cover."""
    ways = ((node, min(_ways(graph, node), _MOST_WAYS)) for node in nodes)
    return {(site_of(graph, node), way) for node, count in ways for way in range(count)}


def _ways(graph: Graph, node: Node) -> int:
    """How many ways a node's predicate can send a run. A loop counts only if a function tests it."""
    dialect = dialect_of(graph)
    traits = dialect.traits(node)
    if traits.switch and len(node.inputs) > 1:
        return len(dialect.output_ports(graph, node) or ()) if traits.multiway else 2
    control = dialect.control(graph, node)
    if isinstance(control, Branch):
        return len(control.arms)
    return 2 if isinstance(control, Loop) and control.test is not None else 0
