"""The loops, conditionals and branches that get a box, where control flow is made of Switch and Merge.

Frames and CondStates describe loops and conditionals apart. One sweep, producers first, nests them together:

1. A node lies in the deepest place that any of its inputs comes from, so a broken graph still nests.
2. A Switch or an Enter opens a place, and a Merge or an Exit closes it.
3. Conditionals under the same predicates are joined, by union-find, when one node reads from both. So a
   predicate such as `is_training`, which steers conditionals all over a model, gets a box for each piece.
4. Names only join or part boxes of one predicate: a `tf.cond` stays whole, and apart from its gradient.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Literal

from ...dialects import dialect_of
from ...graph import CONTROL, Graph, Node
from ...graph.cache import SharedCache
from ...graph.dialect import Feature
from ...passes.tensorflow.cond_states.flow import flow_of
from ..labels import short_name
from .body import ops_with
from .filters import is_pivot_switch
from .scopes import scope_of

Kind = Literal["body", "loop", "if", "branch"]

_STEERING = ("switch", "merge", "enter", "exit", "next_iteration", "loop_cond")


@dataclass(eq=False)
class Region:
    kind: Literal["loop", "if", "branch"]
    identity: str
    """Stays the same from stage to stage."""
    title: str
    scope: str
    depth: int
    parent: "Region | None" = field(default=None, repr=False)
    anchor: int | None = None
    """The Switch or the LoopCond that has its test."""
    skeleton: list[int] = field(default_factory=list, repr=False)


class _RegionCache:
    def __init__(self, graph: Graph) -> None:
        self.by_function = SharedCache[dict[int, Region]](len(graph.functions) + 1)


def control_regions(graph: Graph, function: str) -> dict[int, Region]:
    """The innermost region of each node that is in one. Near linear, and cached."""
    return graph.cached(_RegionCache).by_function.get(function, lambda: _find_regions(graph, function))


def share_regions(graph: Graph, twin: Graph) -> None:
    """Save `twin` the work, given that it differs from `graph` in nothing but devices."""
    twin.cached(_RegionCache).by_function = graph.cached(_RegionCache).by_function


def _find_regions(graph: Graph, function: str) -> dict[int, Region]:
    dialect = dialect_of(graph)
    steering = ops_with(dialect, *_STEERING)
    if Feature.TOKEN_FLOW not in dialect.features or not any(n.op in steering for n in graph.nodes(function)):
        return {}
    return _Regions(graph, _Nesting(graph, function)).of


class _Path(dict[Hashable, "_Path"]):
    """A sequence of nested subjects, as a node of a trie. Compare it by identity."""

    def __missing__(self, subject: Hashable) -> "_Path":
        return self.setdefault(subject, _Path())


class _Place:
    """Where a node can lie: in a frame, in the conditional of one Switch, or in one of its branches."""

    def __init__(
        self, kind: Kind, parent: "_Place | None" = None, subject: Hashable = None, opener: int = -1
    ) -> None:
        self.kind: Kind = kind
        self.parent = parent
        self.subject = subject
        """The frame's name, the predicate and whether it is an index, or the Switch's port."""
        self.opener = opener
        """The node that first needed it."""
        self.depth: int = parent.depth + 1 if parent else 0
        self.path: _Path = parent.path[subject] if parent else _Path()
        self.switch: int | None = None
        """For a conditional, one on its predicate."""
        self.is_forward = False
        """It is a conditional, or a branch of one, that is no gradient."""
        self.nodes: list[int] = []
        self.skeleton: list[int] = []
        """Those of its nodes that open, close or steer it."""
        self._joined: _Place | None = None

    def enclosing_loop(self) -> "_Place":
        place = self
        while place.kind != "loop" and place.parent:
            place = place.parent
        return place

    def meet(self, other: "_Place") -> "tuple[_Place, _Place]":
        """The innermost places around the two that have the same path."""
        place = self
        while place.path is not other.path:
            if place.depth >= other.depth and place.parent:
                place = place.parent
            elif other.parent:
                other = other.parent
        return place, other

    def join(self, other: "_Place") -> None:
        """Make one of each pair of conditionals around the two that have the same path."""
        place, other = self.meet(other)
        while place is not other and place.parent and other.parent:
            if place.kind == "if":
                mine, theirs = place.leader(), other.leader()
                if mine is theirs:
                    return
                mine._joined = theirs
            place, other = place.parent, other.parent

    def leader(self) -> "_Place":
        """The one that stands for all the conditionals joined to this one."""
        place = self
        while above := place._joined:
            place._joined = above._joined or above
            place = above
        return place


class _Nesting:
    def __init__(self, graph: Graph, function: str) -> None:
        dialect = dialect_of(graph)
        self.flow, self.traits = flow_of(graph, function), dialect.traits
        self._rerouted = ops_with(dialect, "merge", "recv")
        self._gradient_scope = dialect.conventions.gradient_scope
        primitives = ops_with(dialect, *_STEERING).union(dialect.conventions.trigger_ops)
        self.root = _Place("body")
        self.places: list[_Place] = []
        """All but the root, each after its parent."""
        self._onward: dict[int, _Place] = {}
        self._opened: dict[int, _Place] = {}
        self._branches: dict[tuple[int, int], _Place] = {}
        self._gradients: dict[_Place, _Place] = {}
        self._frames: dict[str, _Place] = {}
        for node in self.flow.order:
            place = onward = self._deepest_input(node)
            if node.op in primitives:
                place, onward = self._place_primitive(node, place)
            place.nodes.append(node.id)
            self._onward[node.id] = onward

    def _is_gradient(self, node: Node) -> bool:
        return self._gradient_scope is not None and self._gradient_scope in node.name

    def _deepest_input(self, node: Node) -> _Place:
        deepest = root = self.root
        onward, opened, is_gradient = self._onward, self._opened, self._is_gradient(node)
        sources = self.flow.sources(node) if node.op in self._rerouted else node.inputs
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

    def _leaving(self, src: int, port: int) -> _Place:
        """The place that an edge from this output starts in."""
        conditional = self._opened.get(src)
        if not conditional or port == CONTROL:
            return self._onward.get(src, self.root)
        branch = self._branches.get((src, port))
        if not branch:
            branch = self._branches[src, port] = self._new("branch", conditional, port, src)
            branch.is_forward = conditional.is_forward
        return branch

    def _place_primitive(self, node: Node, outer: _Place) -> tuple[_Place, _Place]:
        """Where it is, and where its users are."""
        flow, traits = self.flow, self.traits(node)
        if traits.enter:
            frame = self._frame(flow.frame_name[node.id])
            frame.join(outer)
            return frame, frame
        if traits.merge and node.id not in flow.loop_merges:
            return self._place_merge(node, outer)
        if traits.switch and len(node.inputs) == 2:
            tested = flow.trace(node.inputs[1])
            if tested not in flow.loop_tests:
                place = self._opened[node.id] = self._new("if", outer, (tested, traits.multiway), node.id)
                place.is_forward = not self._is_gradient(node)
                place.switch = node.id
                place.skeleton.append(node.id)
                return place, outer
        loop = outer.enclosing_loop()
        if traits.steers:
            loop.skeleton.append(node.id)
        return loop, (loop.parent or loop) if traits.exit else loop

    def _place_merge(self, merge: Node, deepest: _Place) -> tuple[_Place, _Place]:
        place = deepest if not merge.inputs else self._leaving(*merge.inputs[0])
        for source in merge.inputs[1:]:
            place = place.meet(self._leaving(*source))[0]
        if self._is_gradient(merge):
            place = self._for_gradient(place, merge)
        if place.kind == "if" and place.parent:
            place.skeleton.append(merge.id)
            return place, place.parent
        loop = deepest.enclosing_loop()
        return (place, place) if place.depth >= loop.depth else (loop, loop)

    def _new(self, kind: Kind, parent: _Place, subject: Hashable, opener: int) -> _Place:
        self.places.append(place := _Place(kind, parent, subject, opener))
        return place

    def _frame(self, name: str) -> _Place:
        if name not in self._frames:
            enters = self.flow.enters[name]
            variables = [enter for enter in enters if not enter.attr("is_constant", False)]
            outer = max(map(self._deepest_input, variables or enters), key=lambda place: place.depth)
            frame = self._frames[name] = self._new("loop", outer, name, enters[0].id)
            frame.skeleton += [enter.id for enter in variables]
        return self._frames[name]

    def _for_gradient(self, place: _Place, node: Node) -> _Place:
        """A place with the same path, in conditionals that hold only gradients."""
        forward = []
        while place.is_forward and place not in self._gradients and place.parent:
            forward.append(place)
            place = place.parent
        place = self._gradients.get(place, place)
        for original in reversed(forward):
            place = self._gradients[original] = self._new(original.kind, place, original.subject, node.id)
            place.switch = original.switch
        return place


class _Regions:
    """One region for each loop, for each set of joined conditionals, and for each branch of such a set."""

    def __init__(self, graph: Graph, nesting: _Nesting) -> None:
        self.nodes, self.dialect = graph.by_id, dialect_of(graph)
        self.of: dict[int, Region] = {}
        self.regions: dict[_Place | None, Region] = {}
        self.branches: dict[tuple[Region, Hashable], Region] = {}
        conditionals = [place for place in nesting.places if place.kind == "if"]
        self.join_by_scope(conditionals)
        self.joined: defaultdict[_Place, list[_Place]] = defaultdict(list)
        for place in conditionals:
            self.joined[place.leader()].append(place)
        for place in nesting.places:
            region = self.regions[place] = self.regions.get(place) or self.region_for(place)
            region.skeleton += place.skeleton
            for node_id in place.nodes:
                self.of[node_id] = region
        for place in conditionals:
            self.adopt_predicate_copy(place)

    def join_by_scope(self, conditionals: list[_Place]) -> None:
        """A Switch that is named under a pivot's scope was written in that one `tf.cond`."""
        switches = {place: self.nodes[place.opener] for place in conditionals}
        pivots = {
            (id(place.path), scope_of(switch.name)): place
            for place, switch in switches.items()
            if is_pivot_switch(self.dialect, switch)
        }
        for place, switch in switches.items() if pivots else ():
            path, scope = id(place.path), scope_of(switch.name)
            while scope and (path, scope) not in pivots:
                scope = scope_of(scope[:-1])
            if scope:
                place.join(pivots[path, scope])

    def region_for(self, place: _Place) -> Region:
        parent = self.regions.get(place.parent)
        if place.kind == "branch" and parent:
            return self.branches.get((parent, place.subject)) or self.branch(place, parent)
        return self.loop(place, parent) if place.kind == "loop" else self.conditional(place, parent)

    def loop(self, place: _Place, parent: Region | None) -> Region:
        name = str(place.subject)
        shown = short_name(self.dialect.conventions.bare_name(name).rstrip("/"), most=24)
        title = shown if "while" in shown.rpartition("/")[2] else f"while {shown}".strip()
        tests = [node_id for node_id in place.skeleton if self.dialect.traits(self.nodes[node_id]).loop_cond]
        scope = scope_of(self.nodes[min(tests or place.nodes)].name)
        return Region("loop", f"loop {name}", title, scope, place.depth, parent, min(tests, default=None))

    def conditional(self, place: _Place, parent: Region | None) -> Region:
        """It is identified by its first Merge."""
        assert isinstance(place.subject, tuple)
        (_, is_index), pieces = place.subject, self.joined[place.leader()]
        own = [node_id for piece in pieces for node_id in piece.nodes] or [place.opener]
        first = self.nodes[min([n for n in own if self.dialect.traits(self.nodes[n]).merge] or own)]
        title = "case" if is_index else "if"
        region = Region(
            "if", f"if {first.name}", title, scope_of(first.name), place.depth, parent, place.switch
        )
        self.regions.update(dict.fromkeys(pieces, region))
        return region

    def branch(self, place: _Place, conditional: Region) -> Region:
        assert place.parent and isinstance(place.parent.subject, tuple)
        is_index = place.parent.subject[1]
        label = f"branch {place.subject}" if is_index else "then" if place.subject else "else"
        region = self.branches[conditional, place.subject] = Region(
            "branch", f"{conditional.identity} {label}", label, conditional.scope, place.depth, conditional
        )
        return region

    def adopt_predicate_copy(self, place: _Place) -> None:
        """`tf.cond` reads its predicate through an Identity of its own, which belongs with it."""
        switch, region = self.nodes[place.opener], self.regions[place]
        name = self.dialect.conventions.predicate_copy
        if name and switch.inputs and region.scope and self.dialect.traits(switch).switch:
            copy = self.nodes[switch.inputs[-1].node]
            is_beside = self.of.get(copy.id) is region.parent
            if is_beside and copy.name == region.scope + name and self.dialect.traits(copy).forwards:
                self.of[copy.id] = region
