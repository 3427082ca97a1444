"""Decides opaque predicates.

A choice depends only on the seed and the value, never on who asks or when. So two Switches on one predicate
agree, across devices and across a rewrite. Seed 0 takes every predicate to be true, and seeds 2n and 2n+1
choose opposite branches.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .tokens import Tag
from .values import Opaque, Value, digest, is_array

MOST_TRIPS = 3
CONNECTIVES = {"LogicalNot": lambda truths: not all(truths), "LogicalAnd": all, "LogicalOr": any}

_DEEPEST_FORMULA = 8  # Operands are kept alive, so a loop must not build a formula without end.
_CHANCE_OF_TRUE = 0.75  # So that an even seed gets into nested loops.


def operands_to_keep(op: str, inputs: Sequence[Value]) -> tuple[Value, ...]:
    """The inputs that an opaque value must remember, so that choices about it agree with each other.

    `p` and `not p` are never both true. Nor are `r == 0` and `r == 1` for a random integer r, which is how
    image pipelines pick one of several distortions.
    """
    numbers = [each for each in inputs if is_array(each) and not each.ndim and each.dtype.kind in "iu"]
    if op == "RandomUniformInt" and len(numbers) == 2 and numbers[0] < numbers[1]:
        return tuple(numbers)
    draws = [each for each in inputs if type(each) is Opaque and each.origin == "RandomUniformInt"]
    if op == "Equal" and numbers and draws and draws[0].operands:
        return (draws[0], numbers[0])
    is_shallow = all(type(each) is not Opaque or each.depth < _DEEPEST_FORMULA for each in inputs)
    return tuple(inputs) if op in CONNECTIVES and is_shallow else ()


def choices_for(value: Value, truth: bool) -> dict[str, int]:
    """What to choose, by name, so that `Chooser.truth` says `truth` of a predicate."""
    if type(value) is not Opaque:
        return {}
    if value.operands and value.origin in CONNECTIVES:
        wanted = truth != (value.origin == "LogicalNot")
        return {name: way for each in value.operands for name, way in choices_for(each, wanted).items()}
    if value.operands and value.origin == "Equal":
        draw, number = value.operands
        low, high = map(int, draw.operands)
        return {draw.name: (int(number) - low + (not truth)) % (high - low)}
    return {value.name: int(truth)}


class Decision(NamedTuple):
    """The first time that a run had to decide an opaque value."""

    value: Opaque
    branch: int
    branches: int | None
    """How many there are, if the value is an index and not a truth."""
    node: int
    tag: Tag


class Chooser:
    def __init__(self, seed: int, chosen: Mapping[str, int]) -> None:
        self._seed, self._chosen = seed, chosen
        self.decisions: dict[str, Decision] = {}

    def truth(self, value: Value, node: int, tag: Tag, trip: int = 0) -> bool:
        """`trip` is how often the loop that asks has gone round. Only the user can make it go on longer."""
        if type(value) is not Opaque:
            return bool(np.all(value))
        if trip >= MOST_TRIPS:
            return bool(self._decide(value, False, None, node, tag))
        if value.operands and value.origin in CONNECTIVES:
            return CONNECTIVES[value.origin]([self.truth(each, node, tag) for each in value.operands])
        if value.operands and value.origin == "Equal":
            draw, number = value.operands
            low, high = map(int, draw.operands)
            return low + self.index(draw, high - low, node, tag) == number
        drawn = (self._seed < 2 or self._draw(value) < _CHANCE_OF_TRUE) != self._seed % 2
        return bool(self._decide(value, drawn, None, node, tag))

    def index(self, value: Opaque, branches: int, node: int, tag: Tag) -> int:
        drawn = (int(self._draw(value) * branches) + self._seed % 2) % branches
        return self._decide(value, drawn, branches, node, tag)

    def _draw(self, value: Opaque) -> float:
        return int.from_bytes(digest([str(self._seed // 2).encode(), value.key])[:4]) / 2**32

    def _decide(self, value: Opaque, drawn: int, branches: int | None, node: int, tag: Tag) -> int:
        branch = min(max(int(self._chosen.get(value.name, drawn)), 0), (branches or 2) - 1)
        self.decisions.setdefault(value.name, Decision(value, branch, branches, node, tag))
        return branch
