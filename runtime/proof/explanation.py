"""Says what a proof found: the normal form as steps, and the places at which two graphs first differ."""

from collections.abc import Iterable
from typing import NamedTuple

from ...graph import Narrator, Output
from ...graph.wording import NodeRef, counted
from .cells import Cell, Kind
from .outcome import Mismatch
from .sides import Side
from .terms import ALWAYS, NEVER, Term

_MOST_PLACES = 200

_STEPS = {
    Kind.OP: "{} is {}.",
    Kind.INPUT: "{} is an input, so it stands for any value.",
    Kind.FORWARD: "{} hands on {}.",
    Kind.SWITCH: "{} adds its predicate to the guard of what reads it, and leaves the value as it is.",
    Kind.MERGE: "{} takes whichever input is live, which is {}.",
    Kind.CHOOSE: "{} takes the results of the function that ran, the first of which is {}.",
    Kind.TRIGGER: "{} is live whatever its inputs are.",
    Kind.SEND: "{} sends its input in every trip, live or dead.",
    Kind.RECV: "{} is served by its Send, and so hands on {}.",
    Kind.ENTER: "{} takes {} into a loop.",
    Kind.HEAD: "{} is {}.",
    Kind.TEST: "{} decides whether its loop makes another trip.",
    Kind.NEXT: "{} hands {} to the next trip.",
    Kind.EXIT: "{} is {}.",
}


class _Words(NamedTuple):
    parts: tuple[object, ...]

    def words(self) -> tuple[object, ...]:
        return self.parts


def narrate_normal_form(old: Side, new: Side, narrator: Narrator) -> None:
    """The picture is of the rewritten graph, so only its cells get a step each."""
    template = "The original comes to {}, {} and {}. The rewritten graph goes by the same rules."
    counts = len(old.form.work), len(old.form.effects.events), len(old.form.loops)
    narrator.step(template, *map(counted, counts, ("pure op", "effect", "loop")), kind="original")
    values, guards = narrator.table("Value"), narrator.table("Live when")
    for cell in (cell for cell in new.cells if cell.is_node):
        node = cell.node
        if cell.guard == NEVER:
            guards[node.id] = "never"
            narrator.step("{} is never live, so it has no value.", node, kind="dead")
            continue
        guards[node.id] = _guard_words(new, cell.guard)
        if not cell.tokens and cell.kind in (Kind.OP, Kind.FORWARD, Kind.CHOOSE):
            narrator.step("{} has no value, and only joins the guards of its inputs.", node, kind="forward")
            continue
        value = _value_words(new, cell, cell.tokens[0][1]) if cell.tokens else ""
        if cell.tokens:
            values[node.id] = value
        template = _STEPS[cell.kind]
        narrator.step(template, node, *[value][: template.count("{}") - 1], kind=cell.kind.name.lower())


def _name(side: Side, term: Term) -> object:
    terms = side.form.terms
    if literal := side.form.folding.literal(term):
        return literal
    if term not in side.origins and terms.kind(term) == "port":
        source, port = side.origins.get(terms.operands[term][0]), terms.operators[term].key[1]
        return Output(source.node, port) if source and isinstance(port, int) else "an output"
    origin = side.origins.get(term)
    return "a value" if origin is None else NodeRef(origin.node) if origin.port < 0 else origin


def _value_words(side: Side, cell: Cell, term: Term) -> object:
    terms, origin = side.form.terms, side.origins.get(term)
    kind, operands = terms.kind(term), terms.operands[term]
    if literal := side.form.folding.literal(term):
        return literal
    if origin is None or (origin.node != cell.node.id and cell.kind is not Kind.EXIT):
        same = cell.kind in (Kind.OP, Kind.HEAD)
        return _Words(("the same as {}" if same else "{}", _name(side, term)))
    if kind == "select":
        operands = (terms.operands[operands[0]][0], *reversed(operands[1:]))
    elif kind in ("carry", "exit", "test"):
        operands = operands[1:]
    elif kind == "effect":
        operands = operands[2:]
    head = cell.node.op if kind in ("op", "effect", "input") else str(kind)
    if cell.kind is Kind.EXIT and kind != "exit":
        return _Words(("{}, which no trip changes", _name(side, term)))
    template = "{}(" + ", ".join(["{}"] * len(operands)) + ")"
    return _Words((template, head, *(_name(side, each) for each in operands)))


def _guard_words(side: Side, guard: Term) -> object:
    if guard == ALWAYS:
        return "always"
    terms, literals = side.form.terms, []
    for choice, way in terms.decided[guard].items():
        selector, is_indexed = terms.operands[choice][0], terms.operators[choice].key[2]
        name = "one of several branches runs" if terms.kind(selector) == "any" else _name(side, selector)
        literals.append(_Words((f"{{}} is {way}" if is_indexed else "{}" if way else "not {}", name)))
    return literals


def first_differences(
    old: Side, new: Side, number: list[int], unequal: Iterable[tuple[Term, Term]]
) -> list[Mismatch]:
    """Follows pairs of unequal terms down, for as long as both have the same operator."""
    terms, found = old.form.terms, dict[Mismatch, None]()
    pending = [(was, now, None) for was, now in unequal if number[was] != number[now]][::-1]
    seen: set[tuple[Term, Term]] = set()
    while pending and len(found) < _MOST_PLACES and len(seen) < 4 * len(number):
        was, now, above = pending.pop()
        if (was, now) in seen:
            continue
        seen.add((was, now))
        here = Mismatch(old.origins.get(was), new.origins.get(now))
        place = here if all(here) else above
        ours, theirs = list(terms.operands[was]), list(terms.operands[now])
        if terms.operators[was] is not terms.operators[now] or len(ours) != len(theirs) or not ours:
            if place:
                found[place] = None
            continue
        if terms.operators[was].commutes:
            shared = {number[each] for each in ours} & {number[each] for each in theirs}
            ours, theirs = ([each for each in side if number[each] not in shared] for side in (ours, theirs))
        below = [(a, b, place) for a, b in zip(ours, theirs, strict=False) if number[a] != number[b]]
        if not below and place:
            found[place] = None
        pending += below
    return list(found)


def matched_nodes(old: Side, new: Side, number: list[int]) -> frozenset[int]:
    """The nodes of the second graph whose guard and values, in each copy, some cell of the first has."""

    def behaviour(cell: Cell) -> tuple[int, ...]:
        values = cell.detail[2:4] if cell.kind is Kind.SWITCH else [value for _, value in cell.tokens]
        return number[cell.guard], *(number[value] for value in values)

    known = set(map(behaviour, old.cells))
    effects = {number[event.term] for event in old.form.effects.events}
    differing = {cell.node.id for cell in new.cells if cell.is_node and behaviour(cell) not in known}
    differing.update(
        event.cell.node.id for event in new.form.effects.events if number[event.term] not in effects
    )
    return frozenset({cell.node.id for cell in new.cells} - differing)
