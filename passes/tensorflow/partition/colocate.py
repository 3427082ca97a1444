"""Moves the nodes that only route values to where those values are, whatever device they asked for.

1. A Switch or an Exit goes to the device of its data input, so that nothing is sent only to be dropped.
2. An Enter or a NextIteration goes to the device of its first data consumer, so that a loop invariant is sent
   once, and a Merge is fed on its own device. An Enter that takes a reference stays with the variable.
3. Merge and LoopCond stay.

It is one sweep, not a fixed point. In TensorFlow a chain of such nodes ends up as the order of the file
has it; here a node is always settled after its data input. Linear time.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Graph, Node
from ....graph.devices import Device
from ....graph.wording import NodeRef
from ...engine import Context, rewrite
from ..colocation_names import tied_nodes
from .groups import possible_strays, release_strays
from .locations import locate, locations_of

_FOLLOW_INPUT = kinds.ANY_SWITCH | kinds.EXIT
MOVABLE = _FOLLOW_INPUT | kinds.NEXT_ITERATION | {"Enter"}


class Move(NamedTuple):
    node: int
    old: Device
    new: Device
    follows: int


@dataclass
class Colocation:
    moves: list[Move] = field(default_factory=list)


@rewrite("colocate", highlight="devices")
def colocate(ctx: Context) -> Colocation:
    """Move each Switch and Exit to its data input, and each Enter and NextIteration to its consumer."""
    graph, found = ctx.graph, Colocation()
    locations, tied = locations_of(graph), graph.cached(tied_nodes)
    for node in _inputs_first(graph):
        if node.op in _FOLLOW_INPUT:
            neighbour, role = node.inputs[0].node, "its data comes from {}"
        else:
            users = [edge.dst for edge in graph.uses(node.id) if edge.src_port != CONTROL]
            neighbour, role = min(users, default=node.id), "it feeds {}"
        old, new = locations[node.id], locations[neighbour]
        if old == new:
            if ctx.recording:
                ctx.step("{} stays on {}, where " + role + ".", node, old, NodeRef(neighbour), kind="stay")
            continue
        locations[node.id] = new
        graph.update(node, device=str(new))
        found.moves.append(Move(node.id, old, new, neighbour))
        ctx.step(
            "{} moves from {} to {}, because " + role + " there.",
            node,
            old,
            new,
            NodeRef(neighbour),
            kind="move",
        )
    if found.moves:
        release_strays(ctx, tied, locations)
        graph.remember(locate, locations)
        graph.remember(possible_strays, {})
    return found


def _inputs_first(graph: Graph) -> list[Node]:
    """The movable nodes, each after the one that supplies its data."""
    unlisted = {node_id: node for node_id, node in graph.by_id.items() if node.op in MOVABLE and node.inputs}
    ordered: list[Node] = []
    for link in sorted(unlisted):
        chain = []
        while link in unlisted:
            chain.append(unlisted.pop(link))
            link = chain[-1].inputs[0].node
        ordered += reversed(chain)
    return ordered
