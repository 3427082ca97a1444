"""What an attempt at a proof finds."""

from dataclasses import dataclass
from typing import NamedTuple

from ...graph import Output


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
    outputs: int = 0
    effects: int = 0
    loops: int = 0
    """How many of each were shown to be the same."""
