"""How loops and conditionals nest in one another: frames and CondStates say each apart, but not together.

One sweep, producers first. A node lies in the deepest place that any of its inputs comes from, so a broken
graph still nests. A Switch or an Enter opens a place, and a Merge or an Exit closes it. A node with inputs
from several places joins them. A gradient reads its conditional's values, but is kept apart from it.
"""

from collections.abc import Hashable
from itertools import repeat

from ...dialects.tensorflow import kinds
from ...graph import CONTROL, Graph, Node
from ...passes.tensorflow.cond_states.flow import REROUTED, flow_of
from .places import Kind, Place

_GRADIENT = "gradients"
_PRIMITIVES = kinds.CONTROL_FLOW | {"ControlTrigger"}


class Nesting:
    def __init__(self, graph: Graph, function: str) -> None:
        self.flow = flow_of(graph, function)
        self.root = Place("body")
        self.places: list[Place] = []
        """All but the root, each after its parent."""
        self._onward: dict[int, Place] = {}
        self._opened: dict[int, Place] = {}
        self._branches: dict[tuple[int, int], Place] = {}
        self._gradients: dict[Place, Place] = {}
        self._frames: dict[str, Place] = {}
        for node in self.flow.order:
            place = onward = self._deepest_input(node)
            if node.op in _PRIMITIVES:
                place, onward = self._place_primitive(node, place)
            place.nodes.append(node.id)
            self._onward[node.id] = onward

    def _deepest_input(self, node: Node) -> Place:
        deepest = root = self.root
        onward, opened, is_gradient = self._onward, self._opened, _GRADIENT in node.name
        sources = self.flow.sources(node) if node.op in REROUTED else node.inputs
        if node.controls:
            sources = (*sources, *zip(node.controls, repeat(CONTROL)))
        for src, port in sources:
            place = self._leaving(src, port) if src in opened else onward.get(src, root)
            if is_gradient:
                place = self._for_gradient(place, node)
            if place is not deepest and place is not root:
                if deepest is not root:
                    place.join(deepest)
                if place.depth > deepest.depth:
                    deepest = place
        return deepest

    def _leaving(self, src: int, port: int) -> Place:
        """The place that an edge from this output starts in."""
        conditional = self._opened.get(src)
        if not conditional or port == CONTROL:
            return self._onward.get(src, self.root)
        branch = self._branches.get((src, port))
        if not branch:
            branch = self._branches[src, port] = self._new("branch", conditional, port, src)
            branch.is_forward = conditional.is_forward
        return branch

    def _place_primitive(self, node: Node, outer: Place) -> tuple[Place, Place]:
        """Where it is, and where its users are."""
        flow = self.flow
        if node.op in kinds.ENTER:
            frame = self._frame(flow.frame_name[node.id])
            frame.join(outer)
            return frame, frame
        if node.op in kinds.MERGE and node.id not in flow.loop_merges:
            return self._place_merge(node, outer)
        if node.op in kinds.ANY_SWITCH and len(node.inputs) == 2:
            tested = flow.trace(node.inputs[1])
            if tested not in flow.loop_tests:
                place = self._opened[node.id] = self._new(
                    "if", outer, (tested, node.op in kinds.SWITCH_N), node.id
                )
                place.is_forward = _GRADIENT not in node.name
                place.skeleton.append(node.id)
                return place, outer
        loop = outer.enclosing_loop()
        if node.op in kinds.CONTROL_FLOW:
            loop.skeleton.append(node.id)
        return loop, (loop.parent or loop) if node.op in kinds.EXIT else loop

    def _place_merge(self, merge: Node, deepest: Place) -> tuple[Place, Place]:
        place = deepest if not merge.inputs else self._leaving(*merge.inputs[0])
        for source in merge.inputs[1:]:
            place = place.meet(self._leaving(*source))[0]
        if _GRADIENT in merge.name:
            place = self._for_gradient(place, merge)
        if place.kind == "if" and place.parent:
            place.skeleton.append(merge.id)
            return place, place.parent
        loop = deepest.enclosing_loop()
        return (place, place) if place.depth >= loop.depth else (loop, loop)

    def _new(self, kind: Kind, parent: Place, subject: Hashable, opener: int) -> Place:
        self.places.append(place := Place(kind, parent, subject, opener))
        return place

    def _frame(self, name: str) -> Place:
        if name not in self._frames:
            enters = self.flow.enters[name]
            variables = [enter for enter in enters if not enter.attr("is_constant", False)]
            outer = max(map(self._deepest_input, variables or enters), key=lambda place: place.depth)
            frame = self._frames[name] = self._new("loop", outer, name, enters[0].id)
            frame.skeleton += [enter.id for enter in variables]
        return self._frames[name]

    def _for_gradient(self, place: Place, node: Node) -> Place:
        """A place of the same kin, in conditionals that hold only gradients."""
        forward = []
        while place.is_forward and place not in self._gradients and place.parent:
            forward.append(place)
            place = place.parent
        place = self._gradients.get(place, place)
        for original in reversed(forward):
            place = self._gradients[original] = self._new(original.kind, place, original.subject, node.id)
        return place
