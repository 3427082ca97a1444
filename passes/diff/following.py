"""Matches nodes across functions, for a compiler that renumbers them and clones them as it fuses and inlines.

1. A name pairs two nodes of one op, unless so many names have come to mean something else that the graph
   must have been renumbered.
2. Two nodes are paired if no other computes their value (see `numbering`).
3. From each pair, what the two read is paired if it is the same value. That tells copies apart, and a node
   whose twin is taken is recorded as a copy of it.
4. The nodes that still have an equal are paired in order, those from one source line first.
5. Where the two of a pair read different values, the nearest new node of the same op stands for the old one.
   If a constant is all that is left there, the old node was folded to it.
6. Two nodes are paired if no other has their op and their source line.

Constants are alike by chance, so until the end they are paired only through their readers. `structure` then
does what it can within each pair of functions.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node, Output
from ...graph.dialect import Dialect
from ...graph.node import RESULT
from .numbering import Numbering
from .structure import Pairing

_MOST_MISLEADING = 0.05
_FARTHEST = 8


def pair_by_name(pairing: Pairing) -> bool:
    """Pairs nothing and gives False if the names are not to be trusted."""
    old, new, dialect = pairing.old, pairing.new, dialect_of(pairing.old)
    uses = Counter(node.name for node in new.by_id.values())
    unique = {node.name: node for node in new.by_id.values() if uses[node.name] == 1}
    pairs, misleading = {}, 0
    for node in old.by_id.values():
        other = new.find(node.name, node.function) or (None if node.is_implicit else unique.get(node.name))
        if other and node.op != RESULT:
            is_alike = node.attrs is other.attrs or _may_share_a_line(dialect, node, other)
            misleading += not (is_alike and node.op == other.op)
            if node.attrs is not other.attrs and _has_other_value(pairing, dialect, node, other):
                continue
            is_preferred = other.id not in pairs or old.find(other.name, other.function) is node
            if node.op == other.op and is_preferred:
                pairs[other.id] = node.id
    # A pass keeps the names of the graph's inputs, and gives no name of its own to another node.
    inputs = ({n.name for n in graph.nodes() if dialect.traits(n).input} for graph in (old, new))
    if misleading > _MOST_MISLEADING * len(pairs) or (misleading and next(inputs) != next(inputs)):
        return False
    for theirs, ours in pairs.items():
        pairing.pair(ours, theirs)
    return True


def _has_other_value(pairing: Pairing, dialect: Dialect, old: Node, new: Node) -> bool:
    """One more constant in a program shifts the numbers of all the rest."""
    return dialect.traits(old).constant and pairing.labels[0].of(old) != pairing.labels[1].of(new)


def _may_share_a_line(dialect: Dialect, old: Node, new: Node) -> bool:
    """A pass may leave the source line out."""
    return len({dialect.source_line(old), dialect.source_line(new)} - {""}) < 2


def pair_by_value(pairing: Pairing) -> None:
    if any(node not in pairing.backward and not each.is_implicit for node, each in pairing.new.by_id.items()):
        _Follower(pairing).run()


class _Follower:
    def __init__(self, pairing: Pairing) -> None:
        self.pairing, self.old, self.new = pairing, pairing.old, pairing.new
        dialect = dialect_of(self.old)
        self.location_attrs, self.routine_ops = dialect.attr_roles.location, dialect.conventions.routine_ops
        self.traits, self.skips_constants = dialect.traits, True
        table: dict[Hashable, int] = {}
        self.was = Numbering(self.old, pairing.labels[0], table)
        known = {new: self.was.of(old) for old, new in pairing.forward.items()}
        self.now = Numbering(self.new, pairing.labels[1], table, known)
        self.olds, self.news = _candidates(self.old, self.was), _candidates(self.new, self.now)
        self.frontier = dict.fromkeys(
            node.id
            for node in self.new.by_id.values()
            for value in node.inputs
            if value.node not in known or self.now.origin(value).node not in known
        )
        """The new nodes that read one which its name did not pair."""

    def run(self) -> None:
        pairing, was, now, place = self.pairing, self.was.of, self.now.of, self.location
        results = [node for node in self.old.nodes() if node.op == RESULT]
        for result in results:
            if (
                (other := self.new.find(result.name))
                and other.op == RESULT
                and other.id not in pairing.backward
            ):
                pairing.pair(result.id, other.id)
        self.pair_alike(lambda node: was(node.id), lambda node: now(node.id), unique_only=True)
        self.spread(self.same_value)
        self.pair_alike(lambda node: (was(node.id), place(node)), lambda node: (now(node.id), place(node)))
        self.pair_alike(lambda node: was(node.id), lambda node: now(node.id))
        self.spread(self.replacement)
        for key in (lambda n: (n.op, place(n), n.types), lambda n: (n.op, place(n))):
            self.pair_alike(key, key, unique_only=True, located_only=True)
        self.spread(self.replacement)
        self.skips_constants = False
        self.pair_alike(lambda node: was(node.id), lambda node: now(node.id))
        self.find_copies()

    def location(self, node: Node) -> tuple[Hashable, ...]:
        return tuple(map(node.attrs.get, self.location_attrs))

    def free(self) -> tuple[list[Node], list[Node]]:
        pairing = self.pairing
        taken = {*pairing.backward, *pairing.copies, *pairing.folded}
        return (
            [node for node in self.olds.values() if node.id not in pairing.forward],
            [node for node in self.news.values() if node.id not in taken],
        )

    def pair_alike(
        self,
        of_old: Callable[[Node], Hashable],
        of_new: Callable[[Node], Hashable],
        *,
        unique_only: bool = False,
        located_only: bool = False,
    ) -> None:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (nodes, key) in enumerate(zip(self.free(), (of_old, of_new), strict=True)):
            for node in nodes:
                is_left_out = self.skips_constants and self.traits(node).constant
                if not is_left_out and (not located_only or any(self.location(node))):
                    groups[key(node)][side].append(node.id)
        for olds, news in groups.values():
            if not unique_only or len(olds) == len(news) == 1:
                for old, new in zip(olds, news, strict=False):
                    self.pairing.pair(old, new)

    def spread(self, twins: Callable[[int, int], tuple[int, int] | None]) -> None:
        """Goes upstream from every pair. `twins` says which nodes correspond, given what the two read."""
        forward, backward, copies = self.pairing.forward, self.pairing.backward, self.pairing.copies
        if not self.free()[1]:
            return
        readers = (new for new in self.frontier if new in backward or new in copies)
        pending = deque((new, backward[new] if new in backward else copies[new]) for new in readers)
        while pending:
            theirs, ours = pending.popleft()
            for was, now in self.operands(self.old[ours], self.new[theirs]):
                if not (found := twins(was, now)):
                    continue
                old, new = found
                if new in self.news and new not in backward and new not in copies and old in self.olds:
                    if old in forward:
                        copies[new] = old
                    else:
                        self.pairing.pair(old, new)
                    pending.append((new, old))

    def operands(self, old: Node, new: Node) -> Iterable[tuple[int, int]]:
        """What the two read in each slot: directly, which may be a call, and where that is computed."""
        for was, now in (
            zip(old.inputs, new.inputs, strict=False) if len(old.inputs) == len(new.inputs) else ()
        ):
            source = self.now.origin(now)
            if source != now:
                yield was.node, now.node
            yield self.was.origin(was).node, source.node

    def same_value(self, old: int, new: int) -> tuple[int, int] | None:
        return (
            (old, new) if new not in self.pairing.backward and self.was.of(old) == self.now.of(new) else None
        )

    def replacement(self, old: int, new: int) -> tuple[int, int] | None:
        """Reshapes and the like come and go around an op, so a pair of other ops is preferred."""
        if new in self.pairing.backward or new not in self.news:
            return None
        if self.same_value(old, new):
            return old, new
        olds = _upstream(self.was, old, self.olds, self.pairing.forward)
        news = _upstream(self.now, new, self.news, self.pairing.backward) if olds else []
        was, now = ([node for node in side if node.op not in self.routine_ops] for side in (olds, news))
        if was and was[0].inputs and len(now) == 1 and self.traits(now[0]).constant and self.is_closed(news):
            self.pairing.folded.setdefault(now[0].id, was[0].id)
            return None
        offers = [
            (a.op in self.routine_ops, i + j, a.id, b.id)
            for i, a in enumerate(olds)
            for j, b in enumerate(news)
            if a.op == b.op and (a.op not in self.routine_ops or i == j == 0) and self.may_be_one(a, b)
        ]
        return min(offers)[2:] if offers else None

    def is_closed(self, nodes: list[Node]) -> bool:
        """Whether these new nodes read nothing but each other."""
        ids = {node.id for node in nodes}
        return all(self.now.origin(value).node in ids for node in nodes for value in node.inputs)

    def may_be_one(self, old: Node, new: Node) -> bool:
        """Two constants have nothing in common but their values."""
        return bool(old.inputs) and _may_share_a_line(dialect_of(self.old), old, new)

    def find_copies(self) -> None:
        """A function with several callers has no values to go by, so its clones go by source line."""
        news = self.free()[1]
        ops = {node.op for node in news}
        olds = [node for node in self.olds.values() if node.op in ops]
        by_value = {self.was.of(node.id): node.id for node in olds}
        by_place: dict[Hashable, list[int]] = defaultdict(list)
        for node in olds:
            by_place[node.op, node.types, self.location(node)].append(node.id)
        for node in news:
            alike = by_place.get((node.op, node.types, self.location(node)), ())
            if node.inputs and (twin := by_value.get(self.now.of(node.id))) is not None:
                self.pairing.copies[node.id] = twin
            elif len(alike) == 1 and any(self.location(node)):
                self.pairing.copies[node.id] = alike[0]


def _candidates(graph: Graph, numbering: Numbering) -> dict[int, Node]:
    """Not those in a function that an op only applies, such as a comparator: it goes with its op."""
    run = {TOP, *numbering.sources.callers}
    return {node.id: node for node in graph.all_nodes() if node.function in run and not node.is_implicit}


def _upstream(
    numbering: Numbering, start: int, nodes: Mapping[int, Node], paired: Mapping[int, int]
) -> list[Node]:
    """The nearest few unpaired nodes, from `start` on."""
    found = [start] if start in nodes and start not in paired else []
    for each in found:
        sources: Iterable[Output] = map(numbering.origin, nodes[each].inputs[:_FARTHEST])
        for source, _ in sources if len(found) < _FARTHEST else ():
            if source in nodes and source not in paired and source not in found:
                found.append(source)
    return [nodes[each] for each in found]
