"""Gives each value a variable. Values with one stem share a name when their lives do not overlap.

This is linear-scan register allocation, with two additions so that `x = x + 1` reads as it was written:
the result of a conditional is born at its end, since each arm assigns it last; and a loop variable lends its
name from its last use in a trip until the end of that trip, where it is assigned again.

A value that a test reads has the first claim on its stem, since titles and guards call it so.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby, pairwise

from .statements import Statement, Use, Value

_MOST_TRIED = 8


@dataclass(slots=True)
class _Life:
    born: float
    last: float
    trip_end: float = -1
    last_in_trip: float = -1

    def allows(self, other: "_Life") -> bool:
        return self.last_in_trip <= other.born and other.last < self.trip_end


def assign_names(statements: list[Statement], reserved: Collection[str]) -> None:
    holders: dict[str, list[_Life]] = defaultdict(list)
    serials: dict[str, int] = defaultdict(int)
    for name in reserved:
        holders[name].append(_Life(0, float("inf")))

    def is_free(name: str, life: _Life) -> bool:
        lives = holders[name]
        while lives and lives[-1].last <= life.born:
            lives.pop()
        return not lives or lives[-1].allows(life)

    handed_on = _handed_on(statements)
    by_birth = sorted(_lives(statements).items(), key=lambda item: item[1].born)
    tested = {value for each in statements if each.kind in ("heading", "test") for value in each.reads()}
    claims: dict[str, list[float]] = defaultdict(list)
    for value, life in reversed(by_birth):
        if value in tested:
            claims[value.stem].append(life.born)
    for value, life in by_birth:
        stem, claimed = value.stem, claims.get(value.stem, [])
        if claimed and value in tested:
            claimed.pop()
        if value in handed_on:
            continue
        must_yield = bool(claimed) and value not in tested and life.born > 0 and claimed[-1] < life.last
        tried = (f"{stem}_{serial}" if serial else stem for serial in range(must_yield, _MOST_TRIED))
        name = next((each for each in tried if is_free(each, life)), "")
        while not (name and is_free(name, life)):
            serials[stem] += 1
            name = f"{stem}_{_MOST_TRIED - 1 + serials[stem]}"
        value.name = name
        holders[name].append(life)
    for value, outer in reversed(handed_on.items()):
        value.name = outer.name


def _handed_on(statements: list[Statement]) -> dict[Value, Value]:
    """Where an arm ends in a conditional and only hands its results on, they take the outer names."""
    results = {value for each in statements if each.kind == "end" for value in each.declares}
    groups = [list(group) for _, group in groupby(statements, lambda each: each.moment)]
    found: dict[Value, Value] = {}
    for (end, *_), moves in pairwise(groups):
        if end.kind == "end" and moves[0].kind == "move" and moves[0].targets[0] in results:
            pairs = [
                (use.value, move.targets[0]) for move in moves for use in move.parts if isinstance(use, Use)
            ]
            given = {source: target for source, target in pairs if target and not source.fixed}
            if given.keys() == set(end.declares) and all(source.uses == 1 for source in given):
                found |= given
    return found


def _lives(statements: list[Statement]) -> dict[Value, _Life]:
    """A value from outside a loop lives to the end of the loop."""
    ends = {each.opening: each.moment for each in statements if each.opening}
    lives: dict[Value, _Life] = {}
    first_moves: dict[Value, int] = {}
    starts: list[int] = []
    loops: list[Statement] = []
    entered: dict[Value, int] = {}

    def use(value: Value, moment: float) -> None:
        life = lives.setdefault(value, _Life(0, float("inf")))  # One used before it is defined is on a cycle.
        outermost = bisect_right(starts, entered.get(value, life.born))
        until = ends[loops[outermost]] if outermost < len(loops) else moment
        life.last = max(life.last, until)
        if until < life.trip_end:
            life.last_in_trip = max(life.last_in_trip, until)

    for statement in statements:
        now, kind = statement.moment, statement.kind
        if kind == "loop":
            for value in statement.declares:
                lives[value] = _Life(first_moves.get(value, now), ends[statement], ends[statement], now)
                entered[value] = now
        for value in statement.reads():
            use(value, now + 0.5 if kind == "loop" else now)
        if kind == "loop":
            loops.append(statement)
            starts.append(now)
        elif kind == "test":
            for value in loops[-1].declares:
                use(value, now)
        elif statement.opening:
            loops.pop()
            starts.pop()
        for value in statement.declares if kind == "end" else statement.targets:
            if value and kind == "move":
                first_moves.setdefault(value, now)
            elif value:
                born = 0 if kind == "parameters" else now
                lives.setdefault(value, _Life(born, now + 0.5))
    return lives
