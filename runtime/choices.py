"""Decides opaque predicates.

A choice depends only on the seed and the value, never on who asks or when. So two Switches on one predicate
agree, across devices and across a rewrite. Seeds 2n and 2n+1 choose opposite branches.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .tokens import Tag
from .values import Opaque, Value, digest

MOST_TRIPS = 3
CONNECTIVES = {"LogicalNot": lambda truths: not all(truths), "LogicalAnd": all, "LogicalOr": any}

_OFTEN = 0.75  # So that an even seed gets into nested loops.


class Decision(NamedTuple):
    """The first time that a run had to decide an opaque value."""

    value: Opaque
    branch: int
    branches: int
    node: int
    tag: Tag


class Chooser:
    def __init__(self, seed: int, chosen: Mapping[str, int]) -> None:
        self._seed, self._chosen = seed, chosen
        self.decisions: dict[str, Decision] = {}

    def truth(self, value: Value, node: int, tag: Tag, trip: int = 0) -> bool:
        """`trip` is how often the loop that asks has gone round. Only the user can make it go on for longer."""
        if type(value) is not Opaque:
            return bool(np.all(value))
        if trip >= MOST_TRIPS:
            return bool(self._decide(value, False, 2, node, tag))
        if value.operands:
            return CONNECTIVES[value.origin]([self.truth(each, node, tag) for each in value.operands])
        drawn = (self._draw(value) < _OFTEN) != self._seed % 2
        return bool(self._decide(value, drawn, 2, node, tag))

    def index(self, value: Opaque, branches: int, node: int, tag: Tag) -> int:
        drawn = (int(self._draw(value) * branches) + self._seed % 2) % branches
        return self._decide(value, drawn, branches, node, tag)

    def _draw(self, value: Opaque) -> float:
        return int.from_bytes(digest([str(self._seed // 2).encode(), value.key])[:4]) / 2**32

    def _decide(self, value: Opaque, drawn: int, branches: int, node: int, tag: Tag) -> int:
        branch = min(max(int(self._chosen.get(value.name, drawn)), 0), branches - 1)
        self.decisions.setdefault(value.name, Decision(value, branch, branches, node, tag))
        return branch
