"""How loops and conditionals nest in one another: frames and CondStates say each apart, but not together.

One sweep, producers first. A node lies in the deepest place that any of its inputs comes from, so a broken
graph still nests. A Switch or an Enter opens a place, and a Merge or an Exit closes it.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from ..graph import CONTROL, Graph, Node, kinds
from ..passes.cond_states.flow import Flow


@dataclass(eq=False)
class Place:
    """A frame, all conditionals on one predicate, or one of their branches. The root has no parent."""

    kind: Literal["body", "loop", "if", "branch"]
    parent: "Place | None" = field(default=None, repr=False)
    subject: Hashable = None
    """The frame's name, the predicate and whether it is an index, or the Switch's port."""
    depth: int = 0
    inner: "dict[Hashable, Place]" = field(default_factory=dict, repr=False)

    def child(self, kind: Literal["loop", "if", "branch"], subject: Hashable) -> "Place":
        if subject not in self.inner:
            self.inner[subject] = Place(kind, self, subject, self.depth + 1)
        return self.inner[subject]

    def enclosing_loop(self) -> "Place":
        place = self
        while place.kind != "loop" and place.parent:
            place = place.parent
        return place

    def meet(self, other: "Place") -> "Place":
        """The innermost place that holds both."""
        place = self
        while place is not other:
            if place.depth >= other.depth and place.parent:
                place = place.parent
            elif other.parent:
                other = other.parent
        return place


class Nesting:
    def __init__(self, graph: Graph, function: str) -> None:
        self.flow = Flow(graph, function)
        self.root = Place("body")
        self.of: dict[int, Place] = {}
        self.skeleton: set[int] = set()
        """The primitives that open, close or steer the place that they are in."""
        self._onward: dict[int, Place] = {}
        self._switches: set[int] = set()
        self._frames: dict[str, Place] = {}
        for node in self.flow.order:
            if node.op in kinds.CONTROL_FLOW or node.op == "ControlTrigger":
                self.of[node.id], self._onward[node.id] = self._place_primitive(node)
            else:
                self.of[node.id] = self._onward[node.id] = self._deepest_input(node)

    def leaving(self, src: int, port: int) -> Place:
        """The place that an edge from this output starts in."""
        if port != CONTROL and src in self._switches:
            return self.of[src].child("branch", port)
        return self._onward.get(src, self.root)

    def _deepest_input(self, node: Node) -> Place:
        deepest = self.root
        for src, port in self.flow.sources(node):
            if (place := self.leaving(src, port)).depth > deepest.depth:
                deepest = place
        for src in node.controls:
            if (place := self.leaving(src, CONTROL)).depth > deepest.depth:
                deepest = place
        return deepest

    def _place_primitive(self, node: Node) -> tuple[Place, Place]:
        """Where it is, and where its users are."""
        flow, outer = self.flow, self._deepest_input(node)
        if node.op in kinds.ENTER:
            if not node.attr("is_constant", False):
                self.skeleton.add(node.id)
            frame = self._frame(flow.frame_name[node.id])
            return frame, frame
        if node.op in kinds.MERGE and node.id not in flow.loop_merges:
            return self._place_merge(node, outer)
        if node.op in kinds.ANY_SWITCH and len(node.inputs) == 2:
            tested = flow.trace(node.inputs[1])
            if tested not in flow.loop_tests:
                self.skeleton.add(node.id)
                self._switches.add(node.id)
                return outer.child("if", (tested, node.op in kinds.SWITCH_N)), outer
        loop = outer.enclosing_loop()
        if node.op in kinds.CONTROL_FLOW:
            self.skeleton.add(node.id)
        return loop, (loop.parent or loop) if node.op in kinds.EXIT else loop

    def _place_merge(self, merge: Node, deepest: Place) -> tuple[Place, Place]:
        place = self.leaving(*merge.inputs[0]) if merge.inputs else deepest
        for source in merge.inputs:
            place = place.meet(self.leaving(*source))
        if place.kind == "if" and place.parent:
            self.skeleton.add(merge.id)
            return place, place.parent
        loop = deepest.enclosing_loop()
        return (place, place) if place.depth >= loop.depth else (loop, loop)

    def _frame(self, name: str) -> Place:
        if name not in self._frames:
            enters = self.flow.enters[name]
            variables = [enter for enter in enters if not enter.attr("is_constant", False)] or enters
            outer = max(map(self._deepest_input, variables), key=lambda place: place.depth)
            self._frames[name] = outer.child("loop", name)
        return self._frames[name]
