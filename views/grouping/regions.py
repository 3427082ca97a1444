"""The loops, conditionals and branches that get a box.

One predicate, such as `is_training`, may steer conditionals all over a model. One box for them all would
tangle the picture, so each connected piece gets its own. Names only join or part boxes of one predicate:
a `tf.cond` stays whole, and apart from its gradient.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...dialects.tensorflow import kinds
from ...graph import Graph, Node, Output
from ...graph.cache import SharedCache
from ..labels import short_name
from .filters import is_pivot_switch
from .nesting import Nesting
from .places import Place
from .scopes import scope_of

_LONGEST_ALIAS_CHAIN = 50


@dataclass(eq=False)
class Region:
    kind: Literal["loop", "if", "branch"]
    identity: str
    """Stays the same from stage to stage."""
    title: str
    scope: str
    depth: int
    parent: "Region | None" = field(default=None, repr=False)
    skeleton: list[int] = field(default_factory=list, repr=False)


class _Shelf:
    def __init__(self, graph: Graph) -> None:
        self.by_function = SharedCache[dict[int, Region]](len(graph.functions) + 1)


def control_regions(graph: Graph, function: str) -> dict[int, Region]:
    """The innermost region of each node that is in one. Near linear, and cached."""
    return graph.cached(_Shelf).by_function.get(function, lambda: _find_regions(graph, function))


def share_regions(graph: Graph, twin: Graph) -> None:
    """Save `twin` the work, given that it differs from `graph` in nothing but devices."""
    twin.cached(_Shelf).by_function = graph.cached(_Shelf).by_function


def _find_regions(graph: Graph, function: str) -> dict[int, Region]:
    if not any(node.op in kinds.CONTROL_FLOW for node in graph.nodes(function)):
        return {}
    return _Regions(graph.by_id, Nesting(graph, function)).of


class _Regions:
    """One region for each loop, for each set of joined conditionals, and for each branch of such a set."""

    def __init__(self, nodes: Mapping[int, Node], nesting: Nesting) -> None:
        self.nodes, self.nesting = nodes, nesting
        self.of: dict[int, Region] = {}
        self.regions: dict[Place | None, Region] = {}
        self.branches: dict[tuple[Region, Hashable], Region] = {}
        conditionals = [place for place in nesting.places if place.kind == "if"]
        self.join_by_scope(conditionals)
        self.joined: defaultdict[Place, list[Place]] = defaultdict(list)
        for place in conditionals:
            self.joined[place.leader()].append(place)
        for place in nesting.places:
            region = self.regions[place] = self.regions.get(place) or self.region_for(place)
            region.skeleton += place.skeleton
            for node_id in place.nodes:
                self.of[node_id] = region
        for place in conditionals:
            self.adopt_predicate_copy(place)

    def join_by_scope(self, conditionals: list[Place]) -> None:
        """A Switch that is named under a pivot's scope was written in that one `tf.cond`."""
        switches = {place: self.nodes[place.opener] for place in conditionals}
        pivots = {
            (id(place.kin), scope_of(switch.name)): place
            for place, switch in switches.items()
            if is_pivot_switch(switch)
        }
        for place, switch in switches.items() if pivots else ():
            kin, scope = id(place.kin), scope_of(switch.name)
            while scope and (kin, scope) not in pivots:
                scope = scope_of(scope[:-1])
            if scope:
                place.join(pivots[kin, scope])

    def region_for(self, place: Place) -> Region:
        parent = self.regions.get(place.parent)
        if place.kind == "branch" and parent:
            return self.branches.get((parent, place.subject)) or self.branch(place, parent)
        return self.loop(place, parent) if place.kind == "loop" else self.conditional(place, parent)

    def loop(self, place: Place, parent: Region | None) -> Region:
        name = str(place.subject)
        shown = short_name(name.removesuffix("while_context").rstrip("/"), most=24)
        title = shown if "while" in shown.rpartition("/")[2] else f"while {shown}".strip()
        tests = [node_id for node_id in place.skeleton if self.nodes[node_id].op in kinds.LOOP_COND]
        scope = scope_of(self.nodes[min(tests or place.nodes)].name)
        return Region("loop", f"loop {name}", title, scope, place.depth, parent)

    def conditional(self, place: Place, parent: Region | None) -> Region:
        """It goes by its first Merge."""
        assert isinstance(place.subject, tuple)
        (predicate, is_index), pieces = place.subject, self.joined[place.leader()]
        own = [node_id for piece in pieces for node_id in piece.nodes] or [place.opener]
        first = self.nodes[min([n for n in own if self.nodes[n].op in kinds.MERGE] or own)]
        title = f"{'case' if is_index else 'if'} {self.predicate_name(predicate)}"
        region = Region("if", f"if {first.name}", title, scope_of(first.name), place.depth, parent)
        self.regions.update(dict.fromkeys(pieces, region))
        return region

    def branch(self, place: Place, conditional: Region) -> Region:
        assert place.parent and isinstance(place.parent.subject, tuple)
        is_index = place.parent.subject[1]
        label = f"branch {place.subject}" if is_index else "then" if place.subject else "else"
        region = self.branches[conditional, place.subject] = Region(
            "branch", f"{conditional.identity} {label}", label, conditional.scope, place.depth, conditional
        )
        return region

    def adopt_predicate_copy(self, place: Place) -> None:
        """`tf.cond` reads its predicate through an Identity of its own, which belongs with it."""
        switch, region = self.nodes[place.opener], self.regions[place]
        if switch.op in kinds.SWITCH and switch.inputs and region.scope:
            copy = self.nodes[switch.inputs[-1].node]
            is_beside = self.of.get(copy.id) is region.parent
            if is_beside and copy.op in kinds.IDENTITY and copy.name == f"{region.scope}pred_id":
                self.of[copy.id] = region

    def predicate_name(self, predicate: Output) -> str:
        """An inner conditional gets its predicate through Switches and Enters, whose names say nothing."""
        node = self.nodes[predicate.node]
        for _ in range(_LONGEST_ALIAS_CHAIN):
            if not node.inputs or not (
                node.op in kinds.SWITCH or node.op in kinds.ENTER or node.op in kinds.IDENTITY
            ):
                break
            node = self.nodes[node.inputs[0].node]
        return short_name(node.name.rpartition("/")[2] or node.name)
