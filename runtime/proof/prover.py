"""Compares the normal forms of two graphs.

They are the same if these four things hold, and docs/proof.md says why that is enough.

1. Each output has the same value, and is live under the same guard.
2. The effects pair off, with the same operands under the same guards, and each output needs the same ones.
3. Effects that conflict keep their order.
4. The same pure ops and loops run, since those may fail or never end.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from itertools import count, islice, zip_longest
from typing import Any, NamedTuple

from ...graph import CONTROL, SILENT, Graph, Narrator, Output, PasslensError
from ...graph.collector import collector_paused
from ...graph.wording import NodeRef, counted
from .cells import Cell, Kind
from .effects import Event
from .explanation import first_differences, matched_nodes, narrate_normal_form
from .flattening import Flattening
from .folding import Folding
from .numbering import Numbering
from .ops import Ops, State
from .ordering import MOST_BITS, Order, conflicts, keeps_every_wait, members, needed_events
from .outcome import Mismatch, Proof, Unprovable
from .sides import Side, fed_constants, feedable, named_goals, sink_goals
from .tensorflow_ops import TensorFlowOps
from .terms import NEVER, Term, Terms

_OPS: dict[str, type[Ops]] = {"tensorflow": TensorFlowOps}
_MOST_GAPS = 200
_MOST_ATTEMPTS = 6


def prove(
    before: Graph,
    after: Graph,
    fetches: Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    narrator: Narrator = SILENT,
) -> Proof:
    """Try to prove that `after` does what `before` does, for all inputs and any number of trips.

    `fetches` defaults to what `before` is known to be wanted for, or else to its sinks. The proof holds only
    for the values in `feeds`, which `after` may have made constants. The steps name nodes of `after`.
    """
    wanted = tuple(fetches) or before.info.wanted()
    try:
        with collector_paused():
            proof = _Prover(before, after, narrator).prove(wanted, feeds or {})
    except (Unprovable, PasslensError) as error:
        proof = Proof(False, str(error))
    if proof.proved:
        narrator.step("So the graphs are the same, for all inputs and any number of trips.", kind="proved")
    else:
        narrator.step("There is no proof, because {}.", proof.reason, kind="unproved")
    return proof


class _Gap(NamedTuple):
    """Something that could not be shown."""

    reason: str
    where: Mismatch
    terms: tuple[tuple[Term, Term], ...] = ()
    """Those that should have been equal."""


class _Prover:
    def __init__(self, before: Graph, after: Graph, narrator: Narrator) -> None:
        if before.info.dialect != after.info.dialect:
            raise Unprovable("the graphs are of different dialects")
        if any(after.info.opsets.get(domain, was) != was for domain, was in before.info.opsets.items()):
            raise Unprovable("the graphs use different versions of their ops")
        ops_class = _OPS.get(before.info.dialect, Ops)
        self.ops = first = ops_class(before)
        self.both_ops, self.narrator = (first, ops_class(after, first)), narrator
        self.pairs: list[tuple[Event, Event]] = []

    def prove(self, fetches: tuple[str, ...], feeds: Mapping[str, Any]) -> Proof:
        narrator = self.narrator
        with narrator.phase("Write both graphs in one normal form."):
            self.old, self.new = self.normal_forms(fetches, feeds)
            if narrator.recording:
                narrate_normal_form(self.old, self.new, narrator)
        with narrator.phase("Number the terms of both together."):
            self.numbering = Numbering(self.terms, narrator)
            self.number = self.numbering.of
            dropped, added = self.pair_effects()
        with narrator.phase("Compare the outputs, the effects and all that may fail."):
            gaps = [*self.compare_outputs(bool(fetches)), *self.unpaired_effects(dropped, added)]
            gaps += islice(self.compare_work(), _MOST_GAPS)
            gaps = gaps or list(islice(self.compare_order(bool(fetches)), _MOST_GAPS))
        if not gaps:
            outputs = len({output.node for output in self.old.goals.compared})
            loops = sum(frame.test is not None for frame in self.new.form.loops)
            return Proof(True, outputs=outputs, effects=len(self.pairs), loops=loops)
        found = first_differences(self.old, self.new, self.number, [p for gap in gaps for p in gap.terms])
        places = dict.fromkeys([*found, *(gap.where for gap in gaps if not (found and gap.terms))])
        return Proof(False, gaps[0].reason, tuple(places), matched_nodes(self.old, self.new, self.number))

    def normal_forms(self, fetches: tuple[str, ...], feeds: Mapping[str, Any]) -> list[Side]:
        both, sides = self.both_ops, list[Side]()
        fed = fed_constants(*both, feeds)
        sinks = None if fetches else sink_goals(*both)
        if fetches and (initializer := both[0].initializer()) and both[1].initializer():
            fetches = (*fetches, f"^{initializer.name}")
        for at, ops in enumerate(both):
            with _in_graph(at):
                flat = Flattening(ops, fed[at], feedable(ops, self.ops.graph, feeds), self.narrator)
                sides.append(Side(flat, sinks[at] if sinks else named_goals(ops.graph, fetches)))
        if not sides[0].compared:
            raise Unprovable("the graphs have no output in common")
        # Which variables are written, and which loop variables stay as they are, may show only afterwards.
        written: set[State] = set()
        for attempt in count(1):
            steady = [len(side.steady) for side in sides]
            self.terms = Terms()
            self.folding = Folding(self.terms, self.ops)
            for at, side in enumerate(sides):
                with _in_graph(at):
                    side.normalise(self.terms, self.folding, written, self.narrator)
            written |= {
                state for side in sides for e in side.form.effects.events for state in e.access.writes
            }
            is_simplest = attempt >= _MOST_ATTEMPTS or steady == [len(side.steady) for side in sides]
            if is_simplest and not any(side.form.effects.read_as_constant & written for side in sides):
                break
        return sides

    # Outputs

    def compare_outputs(self, are_named: bool) -> Iterator[_Gap]:
        old, new, number = self.old, self.new, self.number
        for at, where in enumerate(map(Mismatch, old.goals.compared, new.goals.compared)):
            (was, port), (now, _) = old.compared[at], new.compared[at]
            if port == CONTROL:
                continue
            name = f"`{was.node.name}:{port}`" if port else f"`{was.node.name}`"
            (guard, value), (new_guard, new_value) = old.outputs[at], new.outputs[at]
            if are_named and (was.frame.parent or now.frame.parent):
                yield _Gap(f"{name} is inside a loop", where)
            elif number[was.frame.term] != number[now.frame.term] and guard != NEVER:
                yield _Gap(f"{name} is not in the same loop", where, ((was.frame.term, now.frame.term),))
            elif number[value] != number[new_value]:
                yield _Gap(f"{name} is computed in another way", where, ((value, new_value),))
            elif number[guard] != number[new_guard]:
                yield _Gap(f"{name} is live under another condition", where, ((guard, new_guard),))
            else:
                self.narrator.step("{} has the same value and guard in both.", where.after, kind="output")
        for cell in old.lost_outputs(new):
            yield _Gap(f"the output `{cell.node.name}` is gone", Mismatch(_run(cell), None))

    # Effects

    def pair_effects(self) -> tuple[list[Event], list[Event]]:
        """Effects that look alike are still distinct, so each is paired with one. Returns those left over."""
        while True:
            classes: dict[int, tuple[list[Event], list[Event]]] = {}
            for at, side in enumerate((self.old, self.new)):
                for event in sorted(side.form.effects.events, key=side.rank):
                    classes.setdefault(self.number[event.term], ([], []))[at].append(event)
            ambiguous = [each for each in classes.values() if max(map(len, each)) > 1]
            if not ambiguous:
                break
            groups = (group for each in ambiguous for group in zip_longest(*each))
            self.numbering.set_apart([event.term for event in group if event] for group in groups)
        self.pairs = [(was[0], now[0]) for was, now in classes.values() if was and now]
        for was, now in self.pairs:
            template = "{} has the operands and the guard of ‘{}’ in the original, so they are one effect."
            self.narrator.step(template, NodeRef(now.cell.node.id), was.cell.node.name, kind="effect")
        unpaired = [each for each in classes.values() if not all(each)]
        return [event for was, _ in unpaired for event in was], [
            event for _, now in unpaired for event in now
        ]

    def unpaired_effects(self, dropped: list[Event], added: list[Event]) -> Iterator[_Gap]:
        """An effect may go if no output needs it, and nothing that stays could tell."""
        terms, stayed = self.terms, [was for was, _ in self.pairs]
        clashes = conflicts([*stayed, *dropped])[len(stayed) :] if dropped else []
        namesakes = {(terms.operators[e.term], self.new.rank(e)): e for e in added}
        for event, clash in zip(dropped, clashes, strict=True):
            is_noticed = event.access.writes and clash & (1 << len(stayed)) - 1
            if event.lasts or is_noticed or event.cell in self.old.needed:
                name = event.cell.node.name
                if twin := namesakes.get((terms.operators[event.term], self.old.rank(event))):
                    where = Mismatch(_run(event.cell), _run(twin.cell))
                    reason = f"`{name}` has other operands or another guard"
                    yield _Gap(reason, where, ((event.term, twin.term),))
                    added.remove(twin)
                    del namesakes[terms.operators[twin.term], self.new.rank(twin)]
                else:
                    yield _Gap(f"the effect of `{name}` is gone or changed", Mismatch(_run(event.cell), None))
        for event in added:
            yield _Gap(f"the effect of `{event.cell.node.name}` is new", Mismatch(None, _run(event.cell)))

    def compare_order(self, are_named: bool) -> Iterator[_Gap]:
        old, new, narrator = self.old, self.new, self.narrator
        if lasting := [pair for pair in self.pairs if pair[0].lasts]:
            needs = [
                needed_events(side.cells, [p[at] for p in lasting]) for at, side in enumerate((old, new))
            ]
            for (was, _), (now, _) in zip(old.compared, new.compared, strict=True):
                # An unread Exit is rarely an output, and a While waits for the inputs of all its variables.
                may_need_more = was.kind is Kind.EXIT and not are_named
                changed = needs[0][was] & ~needs[1][now] if may_need_more else needs[0][was] ^ needs[1][now]
                for index in islice(members(changed), 1):
                    first, second = (event.cell for event in lasting[index])
                    reason = f"`{was.node.name}` runs `{first.node.name}` in only one of the graphs"
                    yield _Gap(reason, Mismatch(_run(first), _run(second)))
        clashes = conflicts([was for was, _ in self.pairs])
        pairs = [pair for pair, clash in zip(self.pairs, clashes, strict=True) if clash]
        if not pairs:
            return
        if len(pairs) * max(len(old.cells), len(new.cells)) > MOST_BITS:
            raise Unprovable("there are too many effects to compare their order")
        is_wired_alike = cache(
            partial(keeps_every_wait, (old.form, new.form), (old.cells, new.cells), pairs, self.number)
        )
        firsts, seconds = [was for was, _ in pairs], [now for _, now in pairs]
        earlier = Order(old.form, old.cells, firsts).settle(narrator)
        later = Order(new.form, new.cells, seconds).settle(narrator)
        blocking = sum(event.access.may_block << index for index, event in enumerate(firsts))
        for was, now, clash in zip(firsts, seconds, conflicts(firsts), strict=True):
            where, name = Mismatch(_run(was.cell), _run(now.cell)), was.cell.node.name
            lost = earlier.may_precede(was) & earlier.in_any_trip(clash, was) & ~later.must_precede(now)
            if (other := earlier.first_compatible(lost, was)) and not is_wired_alike():
                yield _Gap(f"`{name}` may not always wait for `{other.cell.node.name}`", where)
            elif self.trips_at_once(new, now) != self.trips_at_once(old, was):
                yield _Gap(f"the trips of the loop around `{name}` may overlap in another way", where)
            elif was.access.may_block:
                new_waits = later.may_precede(now) & ~earlier.must_precede(was)
                if other := earlier.first_compatible(new_waits & earlier.in_any_trip(blocking, was), was):
                    yield _Gap(f"`{name}` may now wait for `{other.cell.node.name}`, which can block", where)
        template = "The order of the {} that touch the same state is compared."
        narrator.step(template, counted(len(pairs), "effect"), kind="order")

    def trips_at_once(self, side: Side, event: Event) -> list[set[int]]:
        """For each loop around an event. The limit orders trips too, in a way that `Order` does not see."""
        frame, found = event.frame, []
        while frame.parent:
            found.append({side.ops.trips_at_once(enter.node) for enter in frame.enters})
            frame = frame.parent
        return found

    # What may fail, or never end

    def compare_work(self) -> Iterator[_Gap]:
        old, new = self.old, self.new
        had = self.guards_by_term(old.form.work)
        for term, guard, cell in new.form.work:
            if not self.is_covered(guard, had.get(self.number[term], {})) and not self.cannot_fail(term):
                reason = f"`{cell.node.name}` may run where the original does not compute that, and may fail"
                yield _Gap(reason, Mismatch(None, _run(cell)), self.namesake(cell, term))
        has = self.guards_by_term(item for item in new.form.work if item[2] in new.needed)
        for term, guard, cell in old.form.work:
            if cell not in old.needed or cell.kind is Kind.INPUT:
                continue
            guards = has.get(self.number[term], {})
            if not self.is_covered(guard, guards, given_a_trip=True) and not self.cannot_fail(term):
                reason = f"`{cell.node.name}` may fail in the original where the rewrite does not compute it"
                yield _Gap(reason, Mismatch(_run(cell), None))
        template = "The {} that may fail or never end are compared."
        self.narrator.step(template, counted(len(new.form.work), "op and loop", "ops and loops"), kind="work")

    def namesake(self, cell: Cell, term: Term) -> tuple[tuple[Term, Term], ...]:
        twin = self.old.by_label.get(self.new.ops.label(cell.node))
        return ((twin, term),) if twin is not None and self.number[twin] != self.number[term] else ()

    def guards_by_term(self, work: Iterable[tuple[Term, Term, Cell]]) -> dict[int, dict[int, Term]]:
        found: dict[int, dict[int, Term]] = {}
        for term, guard, _ in work:
            found.setdefault(self.number[term], {})[self.number[guard]] = guard
        return found

    def is_covered(self, guard: Term, others: dict[int, Term], given_a_trip: bool = False) -> bool:
        """Whether one of `others` holds whenever `guard` does.

        With `given_a_trip`, an op that does not need the loop's test may have moved into the loop's body.
        """
        number, terms = self.number, self.terms
        if number[guard] in others:
            return True
        literals = {(number[choice], way) for choice, way in terms.decided[guard].items()}

        def holds(choice: Term, way: int) -> bool:
            is_trip = way == 1 and terms.kind(terms.operands[choice][0]) == "test"
            return (number[choice], way) in literals or (given_a_trip and is_trip)

        return any(all(holds(*each) for each in terms.decided[other].items()) for other in others.values())

    def cannot_fail(self, term: Term) -> bool:
        """A constant that was computed, a test for truth, or the step of a counter."""
        terms = self.terms
        example = terms.operators[term].example
        if example is None:
            return False
        if self.folding.was_computed(term) or self.ops.only_tests(example[1].op):
            return True
        operands = terms.operands[term]
        counters = [
            each for each in operands if terms.kind(each) == "carry" and terms.operands[each][2] == term
        ]
        scalars = [terms.operands[each][1] if each in counters else each for each in operands]
        return self.ops.adds_integers(example[1]) and len(operands) == 2 and all(map(self.is_scalar, scalars))

    def is_scalar(self, term: Term) -> bool:
        example = self.terms.operators[term].example
        value = example and self.ops.dialect.constant_value(example[1])
        return bool(value) and value.shape.dims == ()


def _run(cell: Cell) -> Output:
    return cell.node.out(CONTROL)


@contextmanager
def _in_graph(at: int) -> Iterator[None]:
    try:
        yield
    except (Unprovable, PasslensError) as error:
        raise Unprovable("in the {} graph, {}", ("original", "rewritten")[at], str(error)) from None
