"""Numbers the terms of both graphs together, so that equal ones get one number even if they are cyclic.

It is optimistic: all terms with the same operator start in one class, which is split for as long as its
members have operands in different classes. What remains is equal in every trip, by induction on the trips.
"""

from collections.abc import Hashable, Iterable

from ...graph import Narrator
from ...graph.wording import counted
from .terms import OPEN, Term, Terms


class Numbering:
    """A term that depends on no fresh one was made only once, and so keeps its own number."""

    def __init__(self, terms: Terms, narrator: Narrator) -> None:
        self.terms, self.narrator = terms, narrator
        self.of: list[int] = list(range(len(terms.varies)))
        self._readers: dict[Term, list[Term]] = {t: [] for t, bits in enumerate(terms.varies) if bits & OPEN}
        self._sizes: dict[int, int] = {}
        self._signatures: dict[int, Hashable] = {}
        self._numbers = len(self.of)
        by_operator: dict[Hashable, list[Term]] = {}
        for term in self._readers:
            by_operator.setdefault(terms.operators[term], []).append(term)
            for operand in terms.operands[term]:
                if operand in self._readers:
                    self._readers[operand].append(term)
        for members in by_operator.values():
            self._new_class(members, None)
        template = "{} depend on a loop or an effect. Those with one operator are taken to be equal, in {}."
        counts = counted(len(self._readers), "term"), counted(len(by_operator), "class", "classes")
        narrator.step(template, *counts, kind="assume")
        self._refine(self._readers)

    def set_apart(self, groups: Iterable[list[Term]]) -> None:
        """Give each group, which is part of one class, a class of its own."""
        moved: list[Term] = []
        for members in groups:
            self._sizes[self.of[members[0]]] -= len(members)
            self._new_class(members, self._signatures[self.of[members[0]]])
            moved += members
        self._refine({reader: None for term in moved for reader in self._readers[term]})

    def _new_class(self, members: list[Term], signature: Hashable) -> None:
        number, self._numbers = self._numbers, self._numbers + 1
        self._sizes[number], self._signatures[number] = len(members), signature
        for term in members:
            self.of[term] = number

    def _refine(self, doubtful: Iterable[Term]) -> None:
        number_of, operators, operands = self.of.__getitem__, self.terms.operators, self.terms.operands
        while doubtful:
            classes: dict[int, dict[Hashable, list[Term]]] = {}
            for term in doubtful:
                numbers = map(number_of, operands[term])
                signature = tuple(sorted(numbers) if operators[term].commutes else numbers)
                classes.setdefault(number_of(term), {}).setdefault(signature, []).append(term)
            moved: list[Term] = []
            for number, groups in classes.items():
                if sum(map(len, groups.values())) == self._sizes[number]:  # The most stay, to spare work.
                    self._signatures[number] = max(groups, key=lambda each, groups=groups: len(groups[each]))
                for signature, members in groups.items():
                    if signature != self._signatures[number]:
                        self._sizes[number] -= len(members)
                        self._new_class(members, signature)
                        moved += members
            if moved:
                template = "Operands in different classes set {} apart, so their readers are checked again."
                self.narrator.step(template, counted(len(moved), "term"), kind="split")
            doubtful = {reader: None for term in moved for reader in self._readers[term]}
