"""Colocation groups: nodes that have to share a device.

1. `loc:@X` in a node's `_class` ties it to X. If there is no X, it ties the nodes that name it.
2. An input that takes a reference or a resource handle ties its node to the producer. Calls, If, While and
   Case are exempt, since they only hand the resource on.
3. Ties join transitively.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from ....dialects.ports import input_ports, output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.ops import op_def
from ....graph import Graph, Node
from ....graph.dtypes import RESOURCE, DType
from ....graph.wording import NodeRef
from ...engine import Context
from ..colocation_names import colocation_targets, retarget, tied_nodes
from .locations import Locations

_ONLY_HAND_ON = kinds.CALL | kinds.IF | kinds.WHILE | kinds.CASE


class Tie(NamedTuple):
    follower: int
    anchor: int
    by_class: bool

    def words(self) -> tuple[object, ...]:
        template = "`_class` ties {} to {}" if self.by_class else "{} uses the state that {} holds"
        return template, NodeRef(self.follower), NodeRef(self.anchor)


class Group(NamedTuple):
    members: list[int]
    """Those that follow no other come first, so that their requests count for most."""
    ties: list[Tie]


def possible_strays(graph: Graph) -> dict[str, list[int]]:
    """The nodes that `release_strays` has to look at. A stage that has just called it can say: none."""
    return graph.cached(tied_nodes)


def colocation_groups(graph: Graph, nodes: list[Node], tied: list[int]) -> list[Group]:
    """The groups of two or more among the nodes of one body, of which `tied` have a `_class`."""
    ties_at: dict[int, list[Tie]] = defaultdict(list)
    for tie in (*_class_ties(graph, tied), *_state_ties(graph, nodes)):
        if tie.follower != tie.anchor:
            ties_at[tie.follower].append(tie)
            ties_at[tie.anchor].append(tie)
    groups, seen = [], set()
    for first in sorted(ties_at):
        if first in seen:
            continue
        seen.add(first)
        members, ties, followers = [first], [], set()
        for member in members:
            for tie in ties_at[member]:
                followers.add(tie.follower)
                other = tie.anchor if tie.follower == member else tie.follower
                if other not in seen:
                    seen.add(other)
                    members.append(other)
                    ties.append(tie)
        groups.append(Group(sorted(members, key=lambda member: (member in followers, member)), ties))
    return groups


def release_strays(ctx: Context, tied: Mapping[str, list[int]], locations: Locations) -> None:
    """Drop each `loc:@X` that names a node on another device, which TensorFlow would reject on import."""
    graph = ctx.graph
    for node in map(graph.__getitem__, sorted(chain.from_iterable(tied.values()))):
        strays = {}
        for name in colocation_targets(node):
            if (anchor := graph.find(name, node.function)) and locations[anchor.id] != locations[node.id]:
                strays[name] = anchor
        if strays:
            retarget(graph, node, lambda name, strays=strays: None if name in strays else name)
            template = "{} is no longer on the device of {}, so that tie leaves its `_class`."
            ctx.step(template, node, tuple(strays.values()), kind="release")


def _class_ties(graph: Graph, tied: list[int]) -> Iterator[Tie]:
    first_to_name: dict[str, int] = {}
    for node in map(graph.__getitem__, tied):
        for name in colocation_targets(node):
            anchor = graph.find(name, node.function)
            yield Tie(node.id, anchor.id if anchor else first_to_name.setdefault(name, node.id), True)


def _state_ties(graph: Graph, nodes: list[Node]) -> Iterator[Tie]:
    """Follow state forward from where it can start, so that most nodes' types are never looked up."""
    starting = {op for op in {node.op for node in nodes} if _may_start_state(graph, op)}
    inputs_of = cache(lambda node_id: input_ports(graph, graph[node_id]) or [])
    pending = [node for node in nodes if node.op in starting]
    seen = {node.id for node in pending}
    for node in pending:
        ports = {at for at, port in enumerate(output_ports(graph, node) or ()) if _is_state(port.dtype)}
        for edge in graph.out_edges(node) if ports else ():
            if edge.src_port not in ports:
                continue
            user, expected = graph[edge.dst], inputs_of(edge.dst)
            if edge.dst_port < len(expected) and _is_state(expected[edge.dst_port].dtype):
                if user.op not in _ONLY_HAND_ON and user.op not in graph.functions:
                    yield Tie(user.id, node.id, False)
                if user.id not in seen:
                    seen.add(user.id)
                    pending.append(user)


def _may_start_state(graph: Graph, op: str) -> bool:
    definition = op_def(graph, op)
    if definition is None:
        return True
    taken = {arg.type_attr or arg.type_list_attr for arg in definition.input_arg} | {""}
    return op not in kinds.CONST and any(
        arg.is_ref or arg.type == RESOURCE or (arg.type_attr or arg.type_list_attr) not in taken
        for arg in definition.output_arg
    )


def _is_state(dtype: DType) -> bool:
    return dtype.is_ref or dtype == RESOURCE
