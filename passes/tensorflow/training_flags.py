"""Finds the boolean inputs that switch training on, by what lies in their branches."""

from collections.abc import Iterator
from typing import NamedTuple

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...dialects.ports import input_ports
from ...dialects.tensorflow import kinds
from ...graph import TOP, Graph, Node, Output
from ...graph.control import Branch
from ...graph.dtypes import BOOL, RESOURCE, UNKNOWN
from ...graph.functions import reachable_functions
from ...graph.reach import reach
from ..engine.specs import spell_spec
from .cond_states import cond_states_of
from .forwarding import Forwarding

_KEEPS_TRUTH = ("Squeeze", "Reshape", "Cast", "ToBool", "PlaceholderWithDefault")


class TrainingFlag(NamedTuple):
    node: Node
    trains_when: bool
    guarded: list[Node]
    """The updates, batch statistics and random draws that run only then."""

    @property
    def command(self) -> str:
        """The arguments of `passlens apply` that switch training off for good."""
        settings = {"tensor": f"{self.node.name}:0", "value": str(not self.trains_when).lower()}
        return f'-p "{spell_spec("pin", settings)}"'


def training_flags(graph: Graph) -> list[TrainingFlag]:
    inputs = [n for n in graph.nodes(TOP) if n.op in kinds.PLACEHOLDER and n.attr("dtype", UNKNOWN) == BOOL]
    training = {node.id for node in graph.all_nodes() if _is_for_training(graph, node)} if inputs else ()
    if not training:
        return []
    forwarding, flags = Forwarding(graph), []
    for node in inputs:
        sides: dict[bool, list[Node]] = {True: [], False: []}
        for side, guarded in _branches(graph, _copies(forwarding, node)):
            if guarded.id in training:
                sides[side].append(guarded)
        if side := [side for side in sides if len(sides[side]) > len(sides[not side])]:
            flags.append(TrainingFlag(node, side[0], sorted(sides[side[0]], key=is_random)))
    return flags


def is_update(graph: Graph, node: Node) -> bool:
    """Whether it writes to a variable."""
    if not effect_of(graph, node).is_action or node.op.startswith(("Queue", "Lookup")):
        return False
    return any(port.dtype.is_ref or port.dtype == RESOURCE for port in input_ports(graph, node) or ())


def is_random(node: Node) -> bool:
    return node.op in ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")


def _is_for_training(graph: Graph, node: Node) -> bool:
    takes_statistics = node.op.startswith("FusedBatchNorm") and node.attr("is_training", True)
    return takes_statistics or is_random(node) or is_update(graph, node)


def _copies(forwarding: Forwarding, flag: Node) -> dict[Output, bool]:
    """Each value that is the flag (True) or its negation (False)."""

    def onward(item: tuple[Output, bool]) -> Iterator[tuple[Output, bool]]:
        value, sign = item
        yield from ((target, sign) for target in forwarding.onward(value))
        for edge in forwarding.uses([value]):
            op = forwarding.graph[edge.dst].op
            if edge.dst_port == 0 and op in (*_KEEPS_TRUTH, "LogicalNot"):
                yield Output(edge.dst), sign != (op == "LogicalNot")

    return dict(sorted(reach([(flag.out(), True)], onward)))


def _branches(graph: Graph, copies: dict[Output, bool]) -> Iterator[tuple[bool, Node]]:
    """Each node that runs for only one value of the flag, with that value."""
    states, dialect = cond_states_of(graph), dialect_of(graph)
    for node in graph.all_nodes():
        for condition in states.of[node.id].conditions if node.id in states.of else ():
            if condition.predicate.kind != "liveness" and condition.predicate.tensor in copies:
                side = bool(condition.branch) == copies[condition.predicate.tensor]
                yield from ((side, each) for each in _with_callees(graph, [node]))
        control = dialect.control(graph, node)
        if (
            isinstance(control, Branch)
            and not control.is_indexed
            and control.selector
            and control.selector in copies
        ):
            for branch, arm in enumerate(control.arms):
                side = bool(branch) == copies[control.selector]
                yield from ((side, each) for each in _with_callees(graph, graph.nodes(arm.function)))


def _with_callees(graph: Graph, nodes: list[Node]) -> list[Node]:
    return [*nodes, *(node for name in reachable_functions(graph, nodes) for node in graph.nodes(name))]
