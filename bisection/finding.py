"""What a search finds."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..graph import Graph
from .cutting import Piece
from .examples import Example
from .judging import Fault
from .pipeline import Part


class Reproducer(NamedTuple):
    piece: Piece
    fault: Fault
    """As the piece shows it."""
    remark: str = ""
    """Why it is not as small as can be, or was not tried."""

    @property
    def graph(self) -> Graph:
        return self.piece.graph

    @property
    def feeds(self) -> dict[str, Any]:
        return self.piece.example.feeds_for(self.graph)


@dataclass(frozen=True, eq=False)
class Finding:
    outcome: Literal["same", "differs", "fails", "inconclusive"]
    summary: str
    """One line, with names in backticks."""
    passes: tuple[str, ...] = ()
    """The guilty stage, after any others that it needs in order to go wrong."""
    nodes: tuple[str, ...] = ()
    """The nodes of the original graph that it rewrote wrongly."""
    tensor: str | None = None
    """The first that differs."""
    evidence: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """As (topic, finding)."""
    reproducer: Reproducer | None = field(default=None, repr=False)
    parts: tuple[Part, ...] = field(default=(), repr=False)
    node_ids: tuple[int, ...] = field(default=(), repr=False)
    example: Example | None = field(default=None, repr=False)
    """The inputs on which the whole graph shows the fault."""
