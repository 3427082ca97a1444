"""AncestorState: the Merges, and the predicates of the Switches, that lie upstream of a node.

Merges that share one cannot depend on each other, so they can become results of the same If.
A set is a bit mask, since a row of n conditionals has n sets of up to n members.
Equal masks are one object, so memory goes by the number of distinct sets, not of nodes.
"""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import SILENT, Narrator, Node
from ....graph.wording import MOST_LISTED, NodeRef
from .facts import CondStates
from .flow import Flow
from .state import DEAD, Predicate

_MAY_ADD = kinds.ANY_SWITCH | kinds.MERGE


class AncestorState(NamedTuple):
    mask: int
    universe: list[Any]
    """What each bit stands for: a Predicate, or a NodeRef."""

    def members(self) -> list[Any]:
        return [self.universe[bit] for bit, digit in enumerate(bin(self.mask)[:1:-1]) if digit == "1"]

    def words(self) -> tuple[Any, ...]:
        count = self.mask.bit_count()
        if count <= MOST_LISTED:
            return ("{}", self.members())
        return ("{} and {} earlier ones", self.universe[self.mask.bit_length() - 1], count - 1)


class Ancestry:
    """The masks of one body. The nodes in `landmarks` count as ancestors, just as Merges do."""

    def __init__(self, states: CondStates, flow: Flow, landmarks: Container[int] = ()) -> None:
        self.states, self.flow, self.landmarks = states, flow, landmarks
        end = max([node.id for node in flow.order], default=0) + 1
        # A list is a sixth the size of a dict, unless this body has few of the graph's ids.
        self.after = [0] * end if end < 6 * len(flow.order) else defaultdict[int, int](int)
        """What is upstream of each node, with what the node itself adds."""
        self._before: dict[int, int] = {}
        self.universe: list[Any] = []
        self._interned: dict[int, int] = {}
        self._bits: dict[Hashable, int] = {}

    def before(self, node_id: int) -> int:
        """What is upstream of a node."""
        return self._before.get(node_id, self.after[node_id])

    def trace(self, narrator: Narrator = SILENT) -> "Ancestry":
        flow, after, watched = self.flow, self.after, narrator.recording
        shown = narrator.table("AncestorState of each node")
        entries: dict[str, int] = {}
        for node in flow.order:
            if node.op in kinds.ENTER:  # A loop counts as one node, which reads all that enters it.
                name = flow.frame_name[node.id]
                if name not in entries:
                    entries[name] = self._union([s for enter in flow.enters[name] for s in enter.producers()])
                mask = entries[name]
            else:
                mask = self._union(flow.producers(node))
            after[node.id] = mask
            if watched:
                shown[node.id] = self.state(mask)
            if node.op in _MAY_ADD or node.id in self.landmarks:
                self._add_own(node, narrator)
        return self

    def _add_own(self, node: Node, narrator: Narrator) -> None:
        states, mask, is_landmark = self.states, self.after[node.id], node.id in self.landmarks
        if is_landmark and node.id in states.merges and states.merges[node.id].is_deduced:
            mask |= self.bit(node.out())  # Its inputs come from other Ifs, so it shares none.
        self._before[node.id] = mask
        added: Predicate | NodeRef | None = states.switches.get(node.id)
        is_choice = node.op in kinds.MERGE and node.id not in self.flow.loop_merges
        if is_choice and not states.is_redundant(node.id):
            added = NodeRef(node.id)
        if added:
            mask |= self.bit(added)
        if is_landmark:
            mask |= self.bit(NodeRef(node.id))
        self.after[node.id] = self._interned.setdefault(mask, mask)
        if added and narrator.recording:
            template = "{} {}, so whatever reads it has these ancestors: {}."
            role = "is a Merge" if is_choice else "adds its predicate"
            narrator.step(template, node, role, self.state(mask), kind="ancestor")

    def state(self, mask: int) -> AncestorState:
        return AncestorState(mask, self.universe)

    def _union(self, producers: list[int]) -> int:
        mask, after = 0, self.after
        for producer in producers:
            other = after[producer]
            if not mask:
                mask = other
            elif other and other is not mask:
                mask |= other
                mask = self._interned.setdefault(mask, mask)
        return mask

    def bit(self, member: Hashable) -> int:
        if member not in self._bits:
            self._bits[member] = len(self.universe)
            self.universe.append(member)
        return 1 << self._bits[member]


@dataclass
class ClusteredStates(CondStates):
    """What the pass finds beyond `cond_states_of`."""

    ancestries: dict[str, Ancestry] = field(default_factory=dict)
    """By body."""
    clusters: list[list[int]] = field(default_factory=list)
    """Merges with equal CondState, AncestorState and predicate."""


def cluster_merges(states: CondStates, ancestry: Ancestry, narrator: Narrator = SILENT) -> list[list[int]]:
    """Group the Merges of one body by CondState, AncestorState and predicate."""
    clusters: dict[Hashable, list[int]] = {}
    shown = narrator.table("Merge clusters, by first Merge", value="nodes")
    for merge in ancestry.flow.order:
        choice = states.merges.get(merge.id)
        if not choice or not choice.predicate or states.of[merge.id] is DEAD:
            continue
        cluster = clusters.setdefault((states.of[merge.id], ancestry.before(merge.id), choice.predicate), [])
        cluster.append(merge.id)
        if narrator.recording:
            shown[cluster[0]] = tuple(cluster)
            if len(cluster) == 1:
                template = "No other Merge on {} has the state and ancestors of {}, so it starts a cluster."
                narrator.step(template, choice.predicate, merge, kind="cluster")
            else:
                template = "{} has the state, ancestors and predicate of {}, so one If can give both."
                narrator.step(template, merge, NodeRef(cluster[0]), kind="cluster")
    return list(clusters.values())
