"""What is known before any run: which values are constant, which way Switches go, and which nodes are dead.

One sweep over a body, producers first, by the executor's firing rules. A value here is what a tensor
holds if it is live. Only small tensors that lead to a predicate are computed.
"""

from collections.abc import Collection
from typing import Any

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Graph, Narrator, Node, Output
from ....graph.reach import reach
from ..cond_states.flow import Flow
from ..cond_states.inference import IGNORES_DEADNESS
from ..frames import frames_of
from .evaluation import chosen_branch, evaluate, is_rounded

FUNCTIONAL_CHOICE = kinds.IF | kinds.CASE
_HANDS_ON = kinds.IDENTITY | kinds.RECV | {"IdentityN"}


def selector_of(node: Node) -> Output | None:
    """The input that a Switch, If or Case chooses by."""
    if node.op in kinds.ANY_SWITCH and len(node.inputs) == 2:
        return node.inputs[1]
    return node.inputs[0] if node.op in FUNCTIONAL_CHOICE and node.inputs else None


class Fates:
    def __init__(self, graph: Graph, flow: Flow, narrator: Narrator, fed: Collection[int]) -> None:
        self.graph, self.flow, self.narrator, self.fed = graph, flow, narrator, fed
        self.values: dict[Output, Any] = {}
        self.taken: dict[int, int] = narrator.table("Branch taken", badge="takes")
        self.dead: dict[int, Output] = narrator.table("Dead, because of")
        self.free: set[int] = set()
        """Constants that are always live, outside any loop, and wait for nothing with an effect."""
        self.rounded: list[Node] = []
        """The choices whose selector is a constant that depends on rounding."""
        self._dead_frames: dict[str, Output | None] = {}

    def settle(self) -> "Fates":
        graph, flow = self.graph, self.flow
        selectors = (selector.node for node in flow.order if (selector := selector_of(node)))
        relevant = reach(selectors, lambda node: (source.node for source in flow.sources(graph[node])))
        for node in flow.order:
            if cause := self._dead_because(node):
                self.dead[node.id] = cause
                self.narrator.step("{} can never run, because {} is dead.", node, cause, kind="dead")
            elif selector := selector_of(node):
                self._choose(node, selector)
            elif node.id in relevant or self._is_pivot(node):
                self._compute(node)
        return self

    def is_dead(self, source: Output) -> bool:
        if source.node in self.dead:
            return True
        is_switch = source.port != CONTROL and self.graph[source.node].op in kinds.ANY_SWITCH
        return is_switch and self.taken.get(source.node, source.port) != source.port

    def _dead_because(self, node: Node) -> Output | None:
        if not self.taken:
            return None
        sources = self.flow.sources(node)
        if node.op in kinds.MERGE:
            return sources[0] if sources and all(map(self.is_dead, sources)) else None
        if cause := next(filter(self.is_dead, (*node.inputs, *sources)), None):
            return cause
        if node.op in kinds.ENTER:
            return self._dead_input(node) or self._dead_entry(self.flow.frame_name[node.id])
        if node.op in IGNORES_DEADNESS:
            frame = frames_of(self.graph).of.get(node.id)
            return self._dead_entry(frame.name) if frame and frame.parent else None
        if node.op in kinds.SEND or node.op in kinds.RECV:  # Only dead data crosses between devices.
            return None
        return self._dead_input(node)

    def _dead_input(self, node: Node) -> Output | None:
        return next(filter(self.is_dead, (edge.source for edge in node.in_edges())), None)

    def _dead_entry(self, frame: str) -> Output | None:
        """If no variable of a loop arrives, the rest of it goes too, live constant Enters and all."""
        if frame not in self._dead_frames:
            causes = [
                self._dead_input(e) for e in self.flow.enters[frame] if not e.attr("is_constant", False)
            ]
            self._dead_frames[frame] = causes[0] if causes and all(causes) else None
        return self._dead_frames[frame]

    def _choose(self, node: Node, selector: Output) -> None:
        is_loop_test = node.op in kinds.SWITCH and self.flow.trace(selector) in self.flow.loop_tests
        branch = None if is_loop_test else chosen_branch(self.graph, node, self.values.get(selector))
        if branch is not None:
            self.taken[node.id] = branch
            template = "{} is always {}, so {} always goes the same way."
            self.narrator.step(template, selector, str(self.values[selector]).lower(), node, kind="decide")
        elif not is_loop_test and is_rounded(self.values.get(selector)):
            self.rounded.append(node)
        if node.op in kinds.ANY_SWITCH and node.inputs[0] in self.values:
            for port in {edge.src_port for edge in self.graph.out_edges(node)} - {CONTROL}:
                self.values[node.out(port)] = self.values[node.inputs[0]]
            if branch is not None and self.free.issuperset(node.producers()):
                self.free.add(node.id)

    def _is_pivot(self, node: Node) -> bool:
        return node.op == "Identity" and any(source.node in self.free for source in node.inputs)

    def _compute(self, node: Node) -> None:
        sources = self.flow.sources(node)
        if node.id in self.fed or node.id in self.flow.loop_merges:
            return
        if node.op in kinds.MERGE:
            live = [(slot, source) for slot, source in enumerate(sources) if not self.is_dead(source)]
            outputs = [self.values.get(live[0][1]), live[0][0]] if len(live) == 1 else []
            sources = tuple(source for _, source in live)
        elif node.op in _HANDS_ON or (node.op in kinds.ENTER and node.attr("is_constant", False)):
            outputs = [self.values.get(source) for source in sources]
        else:
            outputs = evaluate(self.graph, node, [self.values.get(source) for source in sources])
        known = {node.out(port): value for port, value in enumerate(outputs) if value is not None}
        self.values.update(known)
        waits_for = (*(source.node for source in sources), *node.controls)
        if known and node.op not in kinds.ENTER | kinds.RECV and self.free.issuperset(waits_for):
            self.free.add(node.id)
