"""What to fetch from each of two graphs, so that their runs can be compared."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.effects import IN_PLACE
from ...graph import TOP, Graph, Node
from ...graph.control import Loop
from ...graph.functions import reachable_functions
from ...graph.values import AttrPlaceholder
from ..feeds import resolve_fetches
from ..plan import site_of
from ..pruning import is_instantiated, needed_nodes, sinks, value_fetches
from ..rules import can_compute
from ..survey import ROOT, survey_of
from .lineage import Lineage

_MAY_VANISH = kinds.CONTROL_FLOW | kinds.CONST | kinds.PLACEHOLDER | kinds.SEND


@dataclass(frozen=True)
class Scope:
    before: tuple[str, ...]
    after: tuple[str, ...]
    lost: tuple[Node, ...] = ()
    """Outputs of the original that the rewritten graph cannot give."""


def named_scope(before: Graph, after: Graph, fetches: tuple[str, ...]) -> Scope:
    nodes = [before[tensor.node] for tensor in resolve_fetches(before, fetches)]
    return Scope(fetches, fetches, tuple(node for node in nodes if not after.find(node.name)))


def sink_scope(lineage: Lineage, skipped: tuple[str, ...]) -> Scope:
    """Every sink of the original runs. Those that both graphs have are compared.

    A sink inside a branch or loop may have moved into a function, so the rewritten graph also runs its own
    sinks, except one that is a sink only because the rewrite cut it off from a reader.
    """
    before, after = lineage.before, lineage.after
    survey = survey_of(before, TOP)
    old_sinks = [node for node in sinks(before) if node.name not in skipped]
    kept = [(node, twin) for node in old_sinks if (twin := after.find(node.name))]
    compared = [
        fetch
        for node, twin in kept
        for fetch in value_fetches(before, node)
        if node.op not in kinds.ANY_SWITCH or twin.op == node.op
    ]
    lost = tuple(
        node
        for node in (() if is_instantiated(before) else old_sinks)
        if not after.find(node.name)
        and node.op not in _MAY_VANISH
        and survey.frame_of.get(node.id) == ROOT
        and not survey.guards[node.id]
    )
    new_sinks = [node for node in sinks(after) if node.name not in skipped and not _is_cut_off(lineage, node)]
    return Scope(
        (*compared, *_targets(old_sinks)),
        (*compared, *_targets([*(twin for _, twin in kept), *new_sinks])),
        tuple(
            node
            for node in lost
            if node.id not in lineage.survivors or lineage.survivors[node.id].function == TOP
        ),
    )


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
        if node.op in IN_PLACE:
            return node, "overwrites its input"
        if node.op == "SymbolicGradient":
            return node, "takes the gradient of a function"
        if node.op == "Snapshot" and node.id in gone and any(_is_assignment(graph, n) for n in nodes):
            return node, "copied what may be a variable's own buffer"
        if node.op.startswith("CheckNumerics") and node.id in gone:
            return node, "guarded against NaN and infinity"
        control = dialect.control(graph, node) if node.function else None
        is_scan = isinstance(control, Loop) and control.scanned
        if is_scan and any(isinstance(value, AttrPlaceholder) for value in node.attrs.values()):
            return node, "takes its axes or directions from the caller of its function"
    return None


def _is_assignment(graph: Graph, node: Node) -> bool:
    return effect_of(graph, node).is_action and bool(dialect_of(graph).reference_arguments(graph, node))


def branches_of(graph: Graph, nodes: list[Node]) -> set[tuple[object, int]]:
    """Each (predicate, way) that a run can cover."""
    branches = set()
    for node in nodes:
        if node.op in kinds.SWITCH | kinds.IF | kinds.WHILE:
            ways = 2
        elif node.op in kinds.SWITCH_N | kinds.CASE:
            ways = min(node.attr("num_outs", len(node.attr("branches", ()))), 1000)
        else:
            continue
        if len(node.inputs) > 1 or node.op not in kinds.ANY_SWITCH:
            branches.update((site_of(graph, node), way) for way in range(ways))
    return branches
