"""Terms, in which both graphs are written: values, and the guards under which they are live.

A term is a number that stands for an operator and its operands, and equal ones are made only once. A loop
variable or an effect is a *fresh* term, equal to no other until `numbering` finds that it is. A term inside
loops denotes one value for each combination of trip numbers.

A guard is a set of literals, each of which says that a choice went one way.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...graph import Graph, Node

Term = int
Token = tuple[Term, Term]
"""A guard, and the value that there is when it holds."""

ALWAYS, NEVER, NOTHING = 0, 1, 2
DEAD: Token = (NEVER, NOTHING)

OPEN = 1
"""The bit of `Terms.varies` for a term that depends on a fresh one. Bit `n` is for the loop at depth `n`."""


class Operator:
    """There is one for each `key`, so they compare by identity."""

    __slots__ = ("commutes", "example", "key")

    def __init__(self, key: tuple[Hashable, ...], commutes: bool) -> None:
        self.key, self.commutes = key, commutes
        self.example: tuple[Graph, Node] | None = None
        """For a pure op: a node that has it."""


class Arm(NamedTuple):
    guard: Term
    values: Sequence[Term]


class _Fork(NamedTuple):
    choice: Term
    ways: tuple[int, ...]


class Terms:
    def __init__(self) -> None:
        self.operators: list[Operator] = []
        self.operands: list[tuple[Term, ...]] = []
        self.varies: list[int] = []
        self.decided: dict[Term, dict[Term, int]] = {ALWAYS: {}}
        """For a guard: the way that it needs each choice to go."""
        self._operator_of: dict[Hashable, Operator] = {}
        self._made: dict[tuple[Operator, tuple[Term, ...]], Term] = {}
        self._conjunctions: dict[tuple[Term, Term], Term] = {}
        self._literals: dict[tuple[Term, int], Term] = {}
        self._ways: dict[Term, int] = {}
        self._selections: dict[Term, tuple[Term, dict[int, Term]]] = {}
        self._all = self.operator("all", commutes=True)
        for operator in (self._all, self.operator("never"), self.operator("nothing")):
            self.make(operator)

    def operator(self, *key: Hashable, commutes: bool = False) -> Operator:
        found = self._operator_of.get(key)
        if found is None:
            found = self._operator_of[key] = Operator(key, commutes)
        return found

    def make(self, operator: Operator, operands: tuple[Term, ...] = (), ends: int = 0) -> Term:
        """`ends` has the bit of a loop whose last value this is."""
        if operator.commutes:
            operands = tuple(sorted(operands))
        term = self._made.get((operator, operands))
        if term is None:
            varies, each = 0, self.varies
            for operand in operands:
                varies |= each[operand]
            term = self._made[operator, operands] = len(each)
            self.operators.append(operator)
            self.operands.append(operands)
            each.append(varies & ~ends)
        return term

    def fresh(self, operator: Operator, depth: int, operands: tuple[Term, ...] = ()) -> Term:
        """A term that may differ in each trip of `depth` loops. Its operands may be set later."""
        self.operators.append(operator)
        self.operands.append(operands)
        self.varies.append((2 << depth) - 1)
        return len(self.varies) - 1

    def kind(self, term: Term) -> Hashable:
        return self.operators[term].key[0]

    # Guards

    def choice(self, selector: Term, ways: int = 2, is_indexed: bool = False) -> Term:
        choice = self.make(self.operator("choice", ways, is_indexed), (selector,))
        self._ways[choice] = ways
        return choice

    def when(self, choice: Term, way: int) -> Term:
        """The guard of one literal."""
        return self.guard({choice: way})

    def guard(self, decided: dict[Term, int]) -> Term:
        literals = self._literals
        for pair in decided.items():
            if pair not in literals:
                literals[pair] = self.make(self.operator("is", pair[1]), (pair[0],))
        guard = self.make(self._all, tuple(map(literals.__getitem__, decided.items())))
        self.decided.setdefault(guard, decided)
        return guard

    def both(self, one: Term, other: Term) -> Term:
        if one == other or other == ALWAYS:
            return one
        if one == ALWAYS:
            return other
        found = self._conjunctions.get((one, other))
        if found is None:
            clash = self.exclude(one, other)
            found = NEVER if clash else self.guard(self.decided[one] | self.decided[other])
            self._conjunctions[one, other] = found
        return found

    def exclude(self, one: Term, other: Term, steady: int = 0) -> bool:
        """Whether two guards cannot both hold, even in different trips of the loops in the bits `steady`."""
        if NEVER in (one, other):
            return True
        theirs = self.decided[other]
        for choice, way in self.decided[one].items():
            if theirs.get(choice, way) != way and not self.varies[choice] & steady:
                return True
        return False

    def implies(self, one: Term, other: Term) -> bool:
        return self.both(one, other) == one

    def without(self, guard: Term, choice: Term) -> Term:
        return self.guard({each: way for each, way in self.decided[guard].items() if each != choice})

    # Selection

    def under(self, guard: Term, value: Term) -> Term:
        """`value`, without the selections that `guard` decides."""
        while value in self._selections:
            choice, arms = self._selections[value]
            way = self.decided[guard].get(choice, -1)
            if way not in arms:
                break
            value = arms[way]
        return value

    def select(self, live: list[Arm]) -> Arm | None:
        """Whichever of the arms is live, as a tree of choices. None if two could be live at once."""
        pending: list[list[Arm] | _Fork] = [live]
        done: list[Arm] = []
        while pending:
            item = pending.pop()
            if isinstance(item, _Fork):
                done[-len(item.ways) :] = [self._join(item, done[-len(item.ways) :])]
            elif len(item) == 1:
                done.append(item[0])
            elif (choice := self._parting_choice(item)) is None:
                return None
            else:
                groups: dict[int, list[Arm]] = {}
                for arm in item:
                    groups.setdefault(self.decided[arm.guard][choice], []).append(arm)
                ways = tuple(sorted(groups))
                pending += [_Fork(choice, ways), *(groups[way] for way in reversed(ways))]
        return done[0]

    def _parting_choice(self, arms: list[Arm]) -> Term | None:
        """A choice that every arm depends on, and not all in the same way."""
        first, *others = [self.decided[arm.guard] for arm in arms]
        for choice, way in first.items():
            ways = [decided.get(choice) for decided in others]
            if None not in ways and ways.count(way) < len(ways):
                return choice
        return None

    def _join(self, fork: _Fork, arms: list[Arm]) -> Arm:
        decided = [self.decided[arm.guard] for arm in arms]
        common = {c: way for c, way in decided[0].items() if all(each.get(c) == way for each in decided)}
        guard = self.guard(common)
        if len(arms) < self._ways[fork.choice] or any(len(each) > len(common) + 1 for each in decided):
            rests = (self.guard({c: way for c, way in each.items() if c not in common}) for each in decided)
            any_arm = self.choice(self.make(self.operator("any", commutes=True), tuple(rests)))
            guard = self.both(guard, self.when(any_arm, 1))
        operator, values = self.operator("select", fork.ways), []
        for column in zip(*(arm.values for arm in arms), strict=True):
            if column.count(column[0]) == len(column):
                values.append(column[0])
            else:
                values.append(self.make(operator, (fork.choice, *column)))
                self._selections[values[-1]] = fork.choice, dict(zip(fork.ways, column, strict=True))
        return Arm(guard, values)

    def selection(self, value: Term) -> tuple[Term, dict[int, Term]] | None:
        """If `value` is selected: the choice, and the value for each way."""
        return self._selections.get(value)
