"""Which effects come before which, so that a rewrite can be shown to keep their order.

For each cell there are two sets of effects: those that it *may* have waited for, on some path, and those that
it *must* have waited for if they ran at all. Where two effects conflict and one may precede the other in the
first graph, it must do so in the second. Every run of the second graph is then one that the first allows.

A set is an integer. Its lowest bits, one for each effect, are about the same trip of every loop around both.
The next as many are about earlier trips of the outermost loop, and so on inward.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from ...graph import Narrator
from .cells import Cell, Frame, Kind
from .effects import Event
from .normal_form import NormalForm
from .ops import State
from .terms import NEVER, Term

Pair = tuple[Event, Event]

MOST_BITS = 2**31
"""Of one set for each cell."""

_JUNCTIONS = frozenset({Kind.MERGE, Kind.CHOOSE, Kind.HEAD, Kind.EXIT, Kind.INPUT})


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def conflicts(events: Sequence[Event]) -> list[int]:
    """For each event, the set of those that it does not commute with."""
    readers, writers = _ByState(), _ByState()
    for index, event in enumerate(events):
        readers.add(event.access.reads, 1 << index)
        writers.add(event.access.writes, 1 << index)
    return [writers.of(e.access.reads + e.access.writes) | readers.of(e.access.writes) for e in events]


class _ByState:
    def __init__(self) -> None:
        self._exactly: dict[State, int] = {}
        self._in_family: dict[str, int] = {}

    def add(self, states: Sequence[State], bit: int) -> None:
        for state in states:
            self._exactly[state] = self._exactly.get(state, 0) | bit
            self._in_family[state.family] = self._in_family.get(state.family, 0) | bit

    def of(self, states: Sequence[State]) -> int:
        found = 0
        for state in states:
            if state.owner is None:
                found |= self._in_family.get(state.family, 0)
            else:
                found |= self._exactly.get(state, 0) | self._exactly.get(State(state.family), 0)
        return found


class Order:
    """For one graph, whose `cells` have fired in that order. Bit `n` is for `events[n]`."""

    def __init__(self, form: NormalForm, cells: list[Cell], events: Sequence[Event]) -> None:
        self.terms, self.token, self.cells, self.events = form.terms, form.token, cells, events
        self.width = len(events)
        self._own: dict[Cell, int] = {}
        self._inside: dict[Frame, int] = {}
        self._by_literal: dict[Term, dict[int, int]] = {}
        for index, event in enumerate(events):
            self._own[event.cell] = self._own.get(event.cell, 0) | 1 << index
            frame = event.frame
            while frame.parent:
                self._inside[frame] = self._inside.get(frame, 0) | 1 << index
                frame = frame.parent
            for choice, way in self.terms.decided[event.guard].items():
                ways = self._by_literal.setdefault(choice, {})
                ways[way] = ways.get(way, 0) | 1 << index
        self._may: dict[Cell, int] = {}
        self._must: dict[Cell, int] = {}
        self._at_start: dict[Cell, tuple[int, int]] = {}

    def settle(self, narrator: Narrator) -> "Order":
        """Sweeps until the loop variables stop changing: `may` grows from nothing, and `must` shrinks."""
        heads = [cell for cell in self.cells if cell.kind is Kind.HEAD and cell.guard != NEVER]
        last = None
        while True:
            narrator.progress(0, 1)
            for cell in self.cells:
                self._fire(cell)
            carried = [(self._may[head.detail], self._must[head.detail]) for head in heads]
            if not heads or carried == last:
                return self
            last = carried

    def may_precede(self, event: Event) -> int:
        return self._at_start[event.cell][0]

    def must_precede(self, event: Event) -> int:
        return self._must[event.arrival] if event.arrival else self._at_start[event.cell][1]

    def in_any_trip(self, bits: int, event: Event) -> int:
        """`bits`, for the same trip and for the earlier trips of each loop around `event`."""
        return sum(bits << self.width * depth for depth in range(event.frame.depth + 1))

    def first_compatible(self, bits: int, event: Event) -> Event | None:
        """One of `bits` that can run as well as `event`."""
        for bit in members(bits):
            depth, index = divmod(bit, self.width)
            if not self.terms.exclude(event.guard, self.events[index].guard, -1 << depth if depth else 0):
                return self.events[index]
        return None

    def _fire(self, cell: Cell) -> None:
        kind, mays, musts, may, must = cell.kind, self._may, self._must, 0, 0
        if kind is Kind.CHOOSE:
            may, must = self._first_live([(each, each.guard) for each in cell.waits])
        else:
            if kind is Kind.MERGE:
                may, must = self._first_live([(each[0], self.token(*each)[0]) for each in cell.inputs])
            elif kind is Kind.HEAD:
                may, must = self._round(cell)
            for source in cell.waits if kind is Kind.MERGE or kind is Kind.HEAD else cell.sources():
                may |= mays[source]
                must |= musts[source]
        if own := self._own.get(cell):
            self._at_start[cell] = may, must
            may, must = may | own, must | own
        if kind is Kind.EXIT:
            may, must = self._leave(cell.inputs[0][0].frame, may, must)
        elif kind is Kind.INPUT:  # If it is fed, it waits for nothing.
            must = 0
        mays[cell], musts[cell] = may, must

    def _first_live(self, inputs: list[tuple[Cell, Term]]) -> tuple[int, int]:
        """A Merge waits only for its live input; but with that, the effects of other branches do not run."""
        may, some, every = 0, 0, -1
        for source, guard in inputs:
            if guard != NEVER:
                may |= self._may[source]
                some |= self._must[source]
                every &= self._must[source] | self._excluded_by(guard)
        if every == -1:  # It is dead, for which it waits for them all.
            for source, _ in inputs:
                may, some = may | self._may[source], some | self._must[source]
        return may, some & every

    def _excluded_by(self, guard: Term) -> int:
        found = 0
        for choice, way in self.terms.decided[guard].items():
            for other, bits in self._by_literal.get(choice, {}).items():
                found |= bits if other != way else 0
        return found

    def _round(self, head: Cell) -> tuple[int, int]:
        enter, back = head.inputs[0][0], head.detail
        may, must = self._may[enter], self._must[enter]
        inside, shift = self._inside.get(head.frame, 0), self.width * head.frame.depth
        must |= inside << shift  # In the first trip there is no earlier one to wait for.
        if back in self._may and back.guard != NEVER:
            may_before, must_before = self._may[back], self._must[back]
            may |= may_before & ~inside | (may_before & inside) << shift
            so_far = must_before & inside & must_before >> shift
            must &= must_before & ~(inside | inside << shift) | so_far << shift
        return may, must

    def _leave(self, frame: Frame, may: int, must: int) -> tuple[int, int]:
        inside, shift = self._inside.get(frame, 0), self.width * frame.depth
        outside = ~(inside | inside << shift)
        if frame.called_as:  # The op that calls the function stands for its effects.
            return may & outside, must & outside
        not_in_last_trip = self._by_literal.get(frame.test, {}).get(1, 0) if frame.test else 0
        in_every_trip = must >> shift & inside & (must | not_in_last_trip)
        return may & outside | (may | may >> shift) & inside, must & outside | in_every_trip


def needed_events(cells: list[Cell], events: Sequence[Event]) -> dict[Cell, int]:
    """For each cell, the events that a run includes if it includes that cell, live or not."""
    needs = dict.fromkeys(cells, 0)
    for index, event in enumerate(events):
        needs[event.cell] |= 1 << index
    heads = [cell for cell in cells if cell.kind is Kind.HEAD]
    while True:
        for cell in cells:
            for source in cell.sources():
                needs[cell] |= needs[source]
        behind = [head for head in heads if needs[head.detail] & ~needs[head]]
        if not behind:
            return needs
        for head in behind:
            needs[head] |= needs[head.detail]


def keeps_every_wait(
    forms: Sequence[NormalForm], cells: Sequence[list[Cell]], pairs: Sequence[Pair], number: list[int]
) -> bool:
    """A second way to show that order is kept, for two graphs with the same conditionals and loops.

    `Order` cannot show that an effect which comes first only on some paths still does. Here each junction is
    paired too, and each input of a junction or an effect must wait for all the others that it waited for.
    """
    old, new = (_junctions(form, each, number) for form, each in zip(forms, cells, strict=True))
    if not old.keys() <= new.keys() or (len(old) + len(pairs)) * max(map(len, cells)) > MOST_BITS:
        return False
    waits = []
    for at, found in enumerate((old, new)):
        junctions, events = [found[key] for key in old], [pair[at] for pair in pairs]
        behind, at_start = _nearest_waits(cells[at], junctions, events)
        inputs = [behind[source] for cell in junctions for source in _junction_inputs(cell)]
        waits.append(inputs + [behind[e.arrival] if at and e.arrival else at_start[e.cell] for e in events])
    return not any(was & ~now for was, now in zip(*waits, strict=True))


def _junction_inputs(cell: Cell) -> list[Cell]:
    if cell.kind is Kind.MERGE or cell.kind is Kind.HEAD:
        return [source for source, _ in cell.inputs] + [cell.detail] * (cell.kind is Kind.HEAD)
    return cell.sources()


def _is_junction(cell: Cell) -> bool:
    """Whether what it waits for depends on the branch, the trip or the feeds."""
    return cell.kind in _JUNCTIONS and cell.guard != NEVER and bool(_junction_inputs(cell))


def _junctions(form: NormalForm, cells: list[Cell], number: list[int]) -> dict[Hashable, Cell]:
    """By a key that is equal only if the same inputs are live in the same trips."""
    found, counts = {}, Counter[Hashable]()
    for cell in filter(_is_junction, cells):
        sources = _junction_inputs(cell)
        guards = [form.token(*each)[0] for each in cell.inputs]
        if cell.kind is Kind.CHOOSE:
            guards += [each.guard for each in cell.waits]
        facts = (*guards, *(each.frame.term for each in sources))
        key = cell.kind, form.ops.label(cell.node), tuple(number[each] for each in facts)
        counts[key] += 1
        found[key, counts[key]] = cell
    return found


def _nearest_waits(
    cells: list[Cell], junctions: list[Cell], events: list[Event]
) -> tuple[dict[Cell, int], dict[Cell, int]]:
    """The junctions and effects that each cell has waited for when it ends, and when it starts."""
    bit_of = {cell: 1 << index for index, cell in enumerate(junctions, len(events))}
    own: dict[Cell, int] = {}
    for index, event in enumerate(events):
        own[event.cell] = own.get(event.cell, 0) | 1 << index
    behind, at_start = dict[Cell, int](), dict[Cell, int]()
    for cell in cells:
        bits = bit_of.get(cell, 0)
        sources = cell.sources()
        if _is_junction(cell):
            sources = cell.waits if cell.kind is Kind.MERGE or cell.kind is Kind.HEAD else ()
        for source in sources:
            bits |= behind[source]
        at_start[cell], behind[cell] = bits, bits | own.get(cell, 0)
    return behind, at_start
