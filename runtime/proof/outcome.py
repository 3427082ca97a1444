"""What an attempt at a proof finds."""

from dataclasses import dataclass
from typing import NamedTuple

from ...graph import Output
from ...graph.wording import plain, sentence

ASSUMED = (
    "A proof assumes that both graphs are valid, that each predicate is a scalar, and that an op gives the "
    "same result on any device. Weights and variables that the files do not hold are the same by name."
)


class Mismatch(NamedTuple):
    """A place where two graphs first part: what these read is alike, as far as it can be paired.

    Either may be inside a function, or None if it has no counterpart. The port is CONTROL if it is about
    running the node, and not about its value.
    """

    before: Output | None
    after: Output | None


@dataclass(frozen=True)
class Proof:
    proved: bool
    reason: str = ""
    """Why not: a clause with node names in backticks. It never means that the graphs differ."""
    mismatches: tuple[Mismatch, ...] = ()
    """Empty if a graph has no normal form, and then any part of it may differ."""
    matched: frozenset[int] = frozenset()
    """If not proved: the nodes of the second graph that do just what some node of the first does."""
    outputs: int = 0
    effects: int = 0
    loops: int = 0
    """If proved: how many of each were shown to be the same."""


class Unprovable(Exception):
    """A graph has no normal form. The arguments fill the template, and may be nodes."""

    def __init__(self, template: str, *args: object) -> None:
        super().__init__(plain(sentence(template, args, str)))
