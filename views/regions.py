"""The loops, conditionals and branches that get a box.

One predicate, such as `is_training`, may steer conditionals all over a model. One box for them all would
tangle the picture, so each connected piece gets its own. Names only join or part boxes of one predicate:
a `tf.cond` stays whole, and apart from its gradient.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..graph import CONTROL, Graph, Node, Output, kinds
from ..graph.cache import SharedCache
from .filters import is_pivot_switch
from .labels import short_name
from .nesting import Nesting, Place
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


Piece = tuple[int, int | Region]
"""A node, or an inner region, with a node that stands for it."""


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
    def __init__(self, nodes: Mapping[int, Node], nesting: Nesting) -> None:
        self.nodes, self.nesting = nodes, nesting
        self.of: dict[int, Region] = {}
        self.leader = {node_id: node_id for node_id in nesting.of}
        self.pieces: defaultdict[Place, list[Piece]] = defaultdict(list)
        for node_id in sorted(nesting.of):
            self.pieces[nesting.of[node_id]].append((node_id, node_id))
        places = [nesting.root]
        for place in places:
            places += place.inner.values()
        edges = self.inner_edges()
        for place in reversed(places[1:]):
            for src, dst in edges[place]:
                self.join(src, dst)
            if place.kind == "loop":
                self.close_loop(place)
            elif place.kind == "if":
                self.close_conditionals(place)

    def find(self, node_id: int) -> int:
        leader = self.leader
        while leader[node_id] != node_id:
            leader[node_id] = leader[leader[node_id]]
            node_id = leader[node_id]
        return node_id

    def join(self, first: int, second: int) -> None:
        self.leader[self.find(second)] = self.find(first)

    def inner_edges(self) -> defaultdict[Place, list[tuple[int, int]]]:
        """The edges by the innermost place that they stay within."""
        nesting, nodes = self.nesting, self.nodes
        edges: defaultdict[Place, list[tuple[int, int]]] = defaultdict(list)
        for dst, place in nesting.of.items():
            if place.parent:
                node = nodes[dst]
                is_gradient = "gradients" in node.name
                for src, port in (*node.inputs, *((src, CONTROL) for src in node.controls)):
                    start = nesting.leaving(src, port)
                    if start.parent and (not is_gradient or "gradients" in nodes[src].name):
                        edges[start if start is place else start.meet(place)].append((src, dst))
        return edges

    def adopt(self, region: Region, pieces: list[Piece]) -> None:
        for _, piece in pieces:
            if isinstance(piece, Region):
                piece.parent = region
            elif piece not in self.of:
                self.of[piece] = region
                if piece in self.nesting.skeleton:
                    region.skeleton.append(piece)

    def close_loop(self, place: Place) -> None:
        name, pieces = str(place.subject), self.pieces[place]
        shown = short_name(name.removesuffix("while_context").rstrip("/"), most=24)
        title = shown if "while" in shown.rpartition("/")[2] else f"while {shown}".strip()
        region = Region("loop", f"loop {name}", title, "", place.depth)
        self.adopt(region, pieces)
        tests = [node_id for node_id in region.skeleton if self.nodes[node_id].op in kinds.LOOP_COND]
        region.scope = scope_of(self.nodes[tests[0] if tests else pieces[0][0]].name)
        for node_id, _ in pieces:
            self.join(pieces[0][0], node_id)
        assert place.parent
        self.pieces[place.parent].append((pieces[0][0], region))

    def close_conditionals(self, place: Place) -> None:
        self.join_by_scope(place)
        parts: defaultdict[int, defaultdict[Place, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        for where in (place, *sorted(place.inner.values(), key=lambda branch: str(branch.subject))):
            for piece in self.pieces[where]:
                parts[self.find(piece[0])][where].append(piece)
        assert place.parent and isinstance(place.subject, tuple)
        predicate, is_index = place.subject
        title = f"{'case' if is_index else 'if'} {self.predicate_name(predicate)}"
        for leader, part in parts.items():
            own = [self.nodes[node_id] for node_id, _ in part.get(place) or next(iter(part.values()))]
            first = min(own, key=lambda node: (node.op not in kinds.MERGE, node.id))
            region = Region("if", f"if {first.name}", title, scope_of(first.name), place.depth)
            self.adopt(region, part.pop(place, []))
            for where, pieces in part.items():
                label = f"branch {where.subject}" if is_index else "then" if where.subject else "else"
                branch = Region(
                    "branch", f"{region.identity} {label}", label, region.scope, where.depth, region
                )
                self.adopt(branch, pieces)
            self.pieces[place.parent].append((leader, region))
            self.adopt_predicate_copy(region, own, place.parent)

    def join_by_scope(self, place: Place) -> None:
        """Whatever is named under a pivot's scope was written in that one `tf.cond`."""
        switches = (self.nodes[node_id] for node_id, _ in self.pieces[place])
        pivots = {scope_of(node.name): node.id for node in switches if is_pivot_switch(node)}
        for where in (place, *place.inner.values()) if pivots else ():
            for node_id, _ in self.pieces[where]:
                scope = scope_of(self.nodes[node_id].name)
                while scope and scope not in pivots:
                    scope = scope_of(scope[:-1])
                if scope:
                    self.join(pivots[scope], node_id)

    def adopt_predicate_copy(self, region: Region, own: list[Node], outer: Place) -> None:
        """`tf.cond` reads its predicate through an Identity of its own, which belongs with it."""
        for node in own:
            if node.op in kinds.SWITCH and region.scope:
                copy = self.nodes[node.inputs[-1].node] if node.inputs else node
                if (
                    copy.op in kinds.IDENTITY
                    and copy.name == f"{region.scope}pred_id"
                    and self.nesting.of[copy.id] is outer
                ):
                    self.of.setdefault(copy.id, region)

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
