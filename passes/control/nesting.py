"""Token flow as nested blocks: frames and CondStates each give half of the nesting.

One predicate may steer conditionals all over a model. Merges on it belong to one conditional if they share
a name scope or a node of a branch, unless one needs the other's result or is its gradient.
The cost is the number of edges times the depth to which conditionals nest. Nested loops add nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...dialects import dialect_of
from ...dialects.lazy import cached_lazy
from ...graph import Graph, Node
from ...graph.dialect import Feature
from ..tensorflow.cond_states import ALWAYS, DEAD, Condition, CondState, Predicate, cond_states_of
from ..tensorflow.frames import Frame, frames_of

_LONGEST_SEARCH = 300
_UP_TO_CONDITIONAL = re.compile(r".*/cond(_\d+)?(?=/)")

Level = Frame | Condition | None
"""A loop, a branch, or None for what can never run."""


@dataclass(eq=False)
class Block:
    nodes: list[Node] = field(default_factory=list)
    """Those that are in nothing deeper."""
    inner: "list[TokenLoop | TokenBranch]" = field(default_factory=list)


@dataclass(eq=False)
class TokenLoop:
    frame: Frame
    nesting: "Nesting" = field(repr=False)
    body: Block = field(default_factory=Block)

    @cached_property
    def members(self) -> list[Node]:
        """At any depth, producers first."""
        return self.nesting.in_order(_nested_nodes(self.frame))


@dataclass(eq=False)
class TokenBranch:
    predicate: Predicate | None
    """None for the nodes that can never run, which are its arm 0."""
    members: list[Node] = field(default_factory=list)
    own: list[Node] = field(default_factory=list)
    """Its Switches and Merges."""
    arms: dict[int, Block] = field(default_factory=dict)


def has_token_flow(graph: Graph) -> bool:
    return graph.cached(_has_token_flow)


def _has_token_flow(graph: Graph) -> bool:
    dialect = dialect_of(graph)
    steering = {op for op, traits in dialect.op_traits.items() if traits.steers}
    return Feature.TOKEN_FLOW in dialect.features and any(n.op in steering for n in graph.by_id.values())


def block_of(graph: Graph, function: str) -> Block:
    """One body, cached until the graph changes."""
    blocks = graph.cached(_blocks)
    if function not in blocks:
        if has_token_flow(graph):
            nesting = nesting_of(graph)
            blocks[function] = nesting.block(nesting.states.flows[function].order, 0)
        else:
            blocks[function] = Block(graph.nodes(function))
    return blocks[function]


def _blocks(_: Graph) -> dict[str, Block]:
    return {}


def nesting_of(graph: Graph) -> "Nesting":
    return cached_lazy(graph, Nesting)


class Nesting:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.traits = graph, dialect_of(graph).traits
        self.frames, self.states = frames_of(graph), cond_states_of(graph)
        self._loops: dict[Frame, tuple[tuple[Level, ...], CondState]] = {}
        self._paths: dict[tuple[Frame | None, CondState], tuple[Level, ...]] = {}
        self._around: dict[int, tuple[Level, ...]] = {}
        for frame in self.frames.loops:
            entered = [self.states.of[enter] for enter in frame.enters] or [ALWAYS]
            state = min(entered, key=lambda each: (each is DEAD, len(each.conditions)))
            self._loops[frame] = (*self._path(frame.parent, state), frame), state

    def around(self, node_id: int) -> tuple[Level, ...]:
        """Outermost first."""
        path = self._around.get(node_id)
        if path is None:
            frame, state = self.frames.of.get(node_id), self.states.of.get(node_id, ALWAYS)
            path = self._around[node_id] = self._path(frame, state)
        return path

    def _path(self, frame: Frame | None, state: CondState) -> tuple[Level, ...]:
        """The frame's own path, then the conditions that do not hold for the whole frame."""
        path = self._paths.get((frame, state))
        if path is None:
            path, outer = self._loops.get(frame, ((), ALWAYS)) if frame else ((), ALWAYS)
            if state is DEAD:
                added = () if outer is DEAD else (None,)
            else:
                added = tuple(each for each in state.beyond(outer) if each.predicate.kind != "liveness")
            path = self._paths[frame, state] = (*path, *added)
        return path

    def outermost_loop(self, node_id: int, depth: int) -> Frame | None:
        """Of those around a node, below its outermost `depth` levels."""
        frame, outermost = self.frames.of.get(node_id), None
        while frame in self._loops and self._depth(frame) > depth:
            frame, outermost = frame.parent, frame
        return outermost

    def _depth(self, frame: Frame) -> int:
        """How many levels are around the nodes of a loop, the loop included."""
        return len(self._loops[frame][0])

    def in_order(self, node_ids: Iterable[int]) -> list[Node]:
        """Producers first."""
        nodes = self.graph.by_id
        return [nodes[each] for each in sorted(node_ids, key=positions_of(self.graph).__getitem__)]

    def needs(self, node: Node) -> list[int]:
        """What a node waits for in a loop's first trip."""
        return self.states.flows[node.function].producers(node)

    def block(self, nodes: list[Node], depth: int) -> Block:
        """`nodes` come producers first, and share their outermost `depth` levels."""
        pending = [(root := Block(), nodes, depth)]
        for block, members, level in pending:
            pending += self._fill(block, members, level)
        return root

    def branch(self, predicate: Predicate | None, members: list[Node], depth: int) -> TokenBranch:
        """A conditional of just these nodes."""
        branch = TokenBranch(predicate, members)
        for way, nodes in self._sides(branch, depth).items():
            branch.arms[way] = self.block(nodes, depth + 1)
        return branch

    def _fill(self, block: Block, nodes: list[Node], depth: int) -> Iterator[tuple[Block, list[Node], int]]:
        loops: dict[Frame, None] = {}
        steered: dict[Predicate | None, list[Node]] = defaultdict(list)
        for node in nodes:
            path = self.around(node.id)
            if len(path) <= depth:
                (steered[predicate] if (predicate := self._tested(node.id)) else block.nodes).append(node)
            elif isinstance(level := path[depth], Frame):
                loops[level] = None
            else:
                steered[level and level.predicate].append(node)
        for frame in loops:
            block.inner.append(loop := TokenLoop(frame, self))
            yield loop.body, self._contents(frame), depth + 1
        for predicate, members in steered.items():
            for piece in _Pieces(self, members, depth).found if predicate else [members]:
                block.inner.append(branch := TokenBranch(predicate, piece))
                for way, inside in self._sides(branch, depth).items():
                    yield branch.arms.setdefault(way, Block()), inside, depth + 1

    def _contents(self, frame: Frame) -> list[Node]:
        """What `_fill` must see of a loop. An inner loop in no conditional is found by its Enters alone."""
        found = list(frame.nodes)
        for child in frame.children:
            found += child.enters if self._depth(child) == self._depth(frame) + 1 else _nested_nodes(child)
        return self.in_order(found)

    def _sides(self, branch: TokenBranch, depth: int) -> dict[int, list[Node]]:
        sides = defaultdict(list)
        for node in branch.members:
            path = self.around(node.id)
            if len(path) > depth:
                level = path[depth]
                sides[level.branch if isinstance(level, Condition) else 0].append(node)
            else:
                branch.own.append(node)
        return sides

    def _tested(self, node_id: int) -> Predicate | None:
        """For a Switch or a Merge that makes a choice."""
        states = self.states
        if node_id in states.switches:
            is_idle = states.is_redundant(node_id) or states.of[node_id] is DEAD
            return None if is_idle else states.switches[node_id]
        choice = states.merges.get(node_id)
        return choice.predicate if choice and not choice.is_deduced else None


def _nested_nodes(frame: Frame) -> list[int]:
    frames = [frame]
    for each in frames:
        frames += each.children
    return [node for each in frames for node in each.nodes]


class _Pieces:
    """Parts the nodes that one predicate steers in one block into conditionals."""

    def __init__(self, nesting: Nesting, nodes: list[Node], depth: int) -> None:
        self.nesting = nesting
        self.members = {node.id: node for node in nodes}
        self.position = positions_of(nesting.graph)
        own = [node for node in nodes if len(nesting.around(node.id)) == depth]
        self.ends = {node.id for node in own if node.id in nesting.states.merges}
        self.loops: dict[Frame | None, list[int]] = defaultdict(list)
        """Those that no conditional has claimed yet. A loop is never cut."""
        self.loop_of: dict[int, Frame] = {}
        outermost: dict[Frame | None, Frame | None] = {}
        for node in nodes:
            if (frame := nesting.frames.of.get(node.id)) not in outermost:
                outermost[frame] = nesting.outermost_loop(node.id, depth)
            if loop := outermost[frame]:
                self.loop_of[node.id] = loop
                self.loops[loop].append(node.id)
        self.piece_of: dict[int, int] = {}
        self.merges: list[list[int]] = []
        self.is_gradient: list[bool] = []
        self.by_scope: dict[str, int] = {}
        for node in own:
            if node.id in self.ends:
                self.add_merge(node)
        for node in nodes:
            if node.id not in self.piece_of:
                self.add_leftover(node)
        pieces = defaultdict(list)
        for node in nodes:
            pieces[self.piece_of[node.id]].append(node)
        self.found: list[list[Node]] = list(pieces.values())

    def add_merge(self, merge: Node) -> None:
        scope, claimed, met = scope_of(merge), {merge.id: None}, {}
        pending = [merge]
        for node in pending:
            for source in (*self.producers(node), *self.claim_loop(node)):
                if source in self.piece_of:
                    met[self.piece_of[source]] = None
                elif source not in claimed:
                    claimed[source] = None
                    pending.append(self.members[source])
        alike = [each for each in sorted(met, reverse=True) if self.is_gradient[each] == _is_gradient(merge)]
        candidates = [*([self.by_scope[scope]] if scope in self.by_scope else []), *alike[:2]]
        piece = next((each for each in candidates if not self.follows(merge, self.merges[each])), None)
        if piece is None:
            piece = self.new_piece(merge)
        self.by_scope[scope] = piece
        self.merges[piece].append(merge.id)
        self.piece_of.update(dict.fromkeys(claimed, piece))

    def add_leftover(self, node: Node) -> None:
        """No Merge needs it: it is a pivot, a side effect, or a value that only a gradient reads."""
        scope, whole = scope_of(node), self.claim_loop(node) or [node.id]
        sources = (source for each in whole for source in self.producers(self.members[each]))
        pieces = [self.piece_of[source] for source in sources if source in self.piece_of]
        while not pieces and scope not in self.by_scope and "/" in scope:
            scope = scope.rpartition("/")[0]
        if pieces or scope in self.by_scope:
            piece = max(pieces) if pieces else self.by_scope[scope]
        else:
            piece = self.by_scope[scope_of(node)] = self.new_piece(node)
        self.piece_of.update(dict.fromkeys(whole, piece))

    def claim_loop(self, node: Node) -> list[int]:
        return self.loops.pop(self.loop_of.get(node.id), [])

    def new_piece(self, first: Node) -> int:
        self.is_gradient.append(_is_gradient(first))
        self.merges.append([])
        return len(self.merges) - 1

    def producers(self, node: Node) -> list[int]:
        """Those within the conditional."""
        return [each for each in self.nesting.needs(node) if each in self.members and each not in self.ends]

    def follows(self, merge: Node, earlier: list[int]) -> bool:
        """Whether `merge` may need one of the `earlier` Merges. A long search is taken as a yes."""
        graph, position, targets = self.nesting.graph, self.position, set(earlier)
        first, pending, seen = position[earlier[0]], [merge.id], set()
        while pending:
            for source in self.nesting.needs(graph[pending.pop()]):
                if source in targets or len(seen) > _LONGEST_SEARCH + len(self.members):
                    return True
                if source not in seen and position.get(source, -1) > first:
                    seen.add(source)
                    pending.append(source)
        return False


def _is_gradient(node: Node) -> bool:
    return "_grad" in node.name


def scope_of(node: Node) -> str:
    """A gradient has a scope for each op. Of those, this is the one named after the conditional."""
    scope = node.name.rpartition("/")[0]
    return found[0] if "_grad" in scope and (found := _UP_TO_CONDITIONAL.match(scope)) else scope


def positions_of(graph: Graph) -> dict[int, int]:
    """By node, its place in its body with producers first."""
    return graph.cached(_positions)


def _positions(graph: Graph) -> dict[int, int]:
    flows = cond_states_of(graph).flows.values()
    return {node.id: at for flow in flows for at, node in enumerate(flow.order)}
