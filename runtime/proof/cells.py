"""Cells: a graph with every function copied in, so that one set of firing rules covers all control flow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ...graph import TOP, Node
from .terms import ALWAYS, NEVER, Term, Token


class Kind(Enum):
    """Unless said otherwise, a cell waits for all that it reads, and is dead if any of that is."""

    OP = auto()
    INPUT = auto()
    """A value that may be fed. Its input, if any, is its default."""
    BUILT_IN = auto()
    """A pure op that is no node, such as a loop's counter. `detail` is the key of its operator."""
    FORWARD = auto()
    """Hands on each of its inputs."""
    SWITCH = auto()
    """`detail` is (ways, whether it goes by an index); once it has fired, also (data, choice, fixed way)."""
    MERGE = auto()
    FINISH = auto()
    """Hands on a function's results. `detail` started it. What it waits for may be dead."""
    CHOOSE = auto()
    """Hands on the outputs of whichever cell that it waits for is live."""
    TRIGGER = auto()
    SEND = auto()
    RECV = auto()
    """Its one input is its Send."""
    ENTER = auto()
    """`detail` is (frame, whether it serves every trip)."""
    HEAD = auto()
    """A loop variable. Its input is an Enter, and `detail` is its NEXT."""
    TEST = auto()
    NEXT = auto()
    EXIT = auto()
    PARAMETER = auto()
    """An argument of a function that an op calls in its own way. `detail` tells it from the others."""

    __hash__ = object.__hash__  # Enum's own is written in Python.


@dataclass(eq=False)
class Frame:
    """A loop; or a function that an op calls in its own way, which likewise runs any number of times."""

    node: Node | None = None
    called_as: tuple[str, str] | None = None
    """For such a function: the op's name, and the attribute."""
    parent: "Frame | None" = None
    depth: int = 0
    enters: list["Cell"] = field(default_factory=list)
    heads: list["Cell"] = field(default_factory=list)
    nexts: list["Cell"] = field(default_factory=list)
    term: Term = ALWAYS
    test: Term | None = None
    """The choice between another trip and the end."""
    guard: Term = NEVER
    """When that choice is made."""

    def forget(self) -> None:
        """Before its cells fire again."""
        self.term, self.test, self.guard = ALWAYS, None, NEVER


class Scope:
    """One copy of a function's body, or the top level."""

    __slots__ = ("caller", "cells", "depth", "frames", "function", "start")

    def __init__(self, function: str = TOP, caller: "Scope | None" = None) -> None:
        self.function, self.caller = function, caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.start: Cell | None = None
        """Live just when the function runs."""
        self.cells: dict[int, Cell] = {}
        self.frames: dict[Any, Frame] = {}


class Cell:
    __slots__ = ("detail", "frame", "guard", "inputs", "kind", "node", "scope", "tokens", "waits")

    frame: Frame
    """Where its outputs are."""
    guard: Term
    """When its control output is live."""

    def __init__(
        self,
        kind: Kind,
        node: Node,
        scope: Scope,
        inputs: Sequence["Source"] = (),
        waits: Sequence["Cell"] = (),
        detail: Any = None,
    ) -> None:
        self.kind, self.node, self.scope = kind, node, scope
        self.inputs, self.waits, self.detail = inputs, waits, detail
        self.tokens: Sequence[Token] = ()

    def sources(self) -> list["Cell"]:
        """All that it waits for in one trip."""
        sources = list(self.waits)
        for source, _ in self.inputs:
            sources.append(source)
        return sources

    @property
    def is_node(self) -> bool:
        """Whether it stands for its node, and is not just a part of it."""
        return self.scope.cells.get(self.node.id) is self


Source = tuple[Cell, int]
"""A cell's output."""
