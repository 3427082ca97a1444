"""What the executor must know of a graph before it starts, and what it refuses to run.

Unlike the `frames` pass, this stops at each fault instead of diagnosing it. It is kept apart from the passes
on purpose: an oracle that shared their analysis would share their mistakes. Linear time.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from ..dialects import dialect_of
from ..graph import Graph, Node
from ..graph.devices import short_name
from ..graph.dialect import PLAIN, Channel, Traits
from ..graph.node import MISSING
from .faults import Fault, invalid

ROOT = ""
_NO_LOOP_COND = "which spans devices and has no LoopCond to tell them when to stop."


@dataclass
class Survey:
    traits: dict[int, Traits]
    frame_of: dict[int, str] = field(default_factory=dict)
    """The frame that each node's outputs lie in."""
    guards: dict[int, int] = field(default_factory=dict)
    """Roughly how many Switches stand open above each node. At zero it is live in every run."""
    faults: dict[int, Fault] = field(default_factory=dict)
    """Why a run that needs this node is refused."""
    senders: dict[Channel, list[int]] = field(default_factory=dict)


def survey_of(graph: Graph, function: str) -> Survey:
    surveys = graph.cached(_surveys)
    if function not in surveys:
        surveys[function] = _Surveyor(graph, function).run()
    return surveys[function]


def _surveys(graph: Graph) -> dict[str, Survey]:
    return {}


def _frame_words(frame: str) -> str:
    return f"frame ‘{frame}’" if frame else "the root frame"


class _Surveyor:
    def __init__(self, graph: Graph, function: str) -> None:
        self.graph, self.nodes = graph, graph.nodes(function)
        self.dialect = dialect_of(graph)
        self.traits = defaultdict(lambda: PLAIN, {node.id: self.dialect.traits(node) for node in self.nodes})
        self.found = Survey(self.traits)
        self.parents: dict[str, str] = {}
        self.loop_conds: dict[str, list[Node]] = {}

    def run(self) -> Survey:
        waiting = {node.id: len(self.forward_producers(node)) for node in self.nodes}
        order = [node for node in self.nodes if not waiting[node.id]]
        for node in order:
            self.place(node)
            is_back_edge = self.traits[node.id].next_iteration
            for consumer in self.graph.consumers(node):
                if not (is_back_edge and self.traits[consumer.id].merge):
                    waiting[consumer.id] -= 1
                    if not waiting[consumer.id]:
                        order.append(consumer)
        for node in order:
            self.check_inputs(node)
        if stuck := next((node for node in self.nodes if waiting[node.id]), None):
            self.refuse_cycle(stuck, {node_id for node_id, count in waiting.items() if count})
        return self.found

    def forward_producers(self, node: Node) -> set[int]:
        if not self.traits[node.id].merge:
            return set(node.producers())
        return {src for src in node.producers() if not self.traits[src].next_iteration}

    def refuse(self, message: str, node: Node, *others: Node) -> None:
        self.found.faults.setdefault(node.id, invalid(message, node, *others))

    def place(self, node: Node) -> None:
        found, traits = self.found, self.traits[node.id]
        placed = [src for src in node.producers() if src in found.frame_of]
        if node.op == MISSING:
            self.refuse(f"`{node.name}` is used as an input, but the graph has no such node.", node)
        if traits.send:
            found.senders.setdefault(self.dialect.channel(node), []).append(node.id)
        if not placed and (node.inputs or node.controls):
            return  # Only back edges lead here, so it never fires.
        frame = found.frame_of[placed[0]] if placed else ROOT
        guards = max((found.guards[src] for src in placed), default=0)
        if traits.switch:
            guards += 1
        elif traits.merge:
            guards -= not any(self.traits[src].enter for src, _ in node.inputs[:1])
        elif traits.enter:
            frame = self.enter(node, frame)
        elif traits.exit:
            if frame == ROOT:
                self.refuse(f"`{node.name}` is an Exit, but is in no loop.", node)
            frame, guards = self.parents.get(frame, ROOT), guards - 1
        elif traits.loop_cond:
            self.note_loop_cond(node, frame)
        found.frame_of[node.id], found.guards[node.id] = frame, max(guards, 0)

    def enter(self, node: Node, outside: str) -> str:
        name = str(self.dialect.frame(node))
        if not name:
            self.refuse(f"`{node.name}` names no frame to enter.", node)
        elif (parent := self.parents.setdefault(name, outside)) != outside:
            places = f"from {_frame_words(outside)}, but another Enter does so from {_frame_words(parent)}"
            self.refuse(f"`{node.name}` enters {_frame_words(name)} {places}.", node)
        return name

    def note_loop_cond(self, node: Node, frame: str) -> None:
        earlier = self.loop_conds.setdefault(frame, [])
        # A gradient loop's counter is tolerated by its name, and each partition may have its own copy.
        for other in earlier:
            if "LoopCounter" not in node.name + other.name and (
                not self.is_partitioned() or short_name(node.device) == short_name(other.device)
            ):
                names = f"`{other.name}` and `{node.name}`"
                self.refuse(f"{names} are both LoopConds of {_frame_words(frame)}.", node, other)
                return
        earlier.append(node)

    def is_partitioned(self) -> bool:
        is_driver = self.dialect.conventions.is_in_control_loop
        return any(self.traits[node.id].send or is_driver(node.name) for node in self.nodes)

    def check_inputs(self, node: Node) -> None:
        frame_of = self.found.frame_of
        placed = [self.graph[src] for src in node.producers() if src in frame_of]
        for source in placed:
            frame, first = frame_of[source.id], placed[0]
            if frame != frame_of[first.id]:
                where = [f"`{each.name}` is in {_frame_words(frame_of[each.id])}" for each in (first, source)]
                message = f"`{node.name}` has inputs from different frames: {where[0]}, but {where[1]}."
                self.refuse(message, node, first, source)
            elif (
                frame
                and frame not in self.loop_conds
                and short_name(source.device) != short_name(node.device)
            ):
                self.refuse(f"`{node.name}` is in {_frame_words(frame)}, {_NO_LOOP_COND}", node)

    def refuse_cycle(self, node: Node, stuck: set[int]) -> None:
        """Walk backwards among the nodes that never became ready, until one repeats."""
        seen = set()
        while node.id not in seen:
            seen.add(node.id)
            node = self.graph[min(self.forward_producers(node) & stuck)]
        fault = invalid(f"`{node.name}` is on a cycle with no edge from a NextIteration to a Merge.", node)
        self.found.faults.update(dict.fromkeys(stuck, fault))
