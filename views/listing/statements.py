"""A program as a flat list of statements over values that are each defined once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...dialects.expressions import Text
from ...graph import Node, Output
from ...graph.spelling import Precedence, Spelling


@dataclass(eq=False, slots=True)
class Value:
    stem: str
    output: Output | None
    fixed: Text | None = None
    """The text of a constant or a weight, which needs no variable."""
    is_named: bool = False
    """Its stem says something, so it keeps a line of its own."""
    home: "Statement | None" = None
    """The statement that computes it, or first uses it if it is fixed."""
    unplaced: list[int] = field(default_factory=list)
    """The nodes to list on its `home`, once that is known."""
    after: list[int] = field(default_factory=list)
    """What a constant waits for, and so each of its users."""
    uses: int = 0
    is_inlined: bool = False
    name: str = ""


class Use(NamedTuple):
    value: Value
    least: int = Precedence.ANY
    is_truth: bool = False


Kind = Literal["compute", "effect", "move", "heading", "loop", "test", "plain", "parameters", "end"]
"""A `move` assigns a loop variable or the result of a conditional; those of one `moment` happen at once.

A `loop` is a heading, and the `test` in it leaves it. An `end` closes a loop or a conditional.
"""


@dataclass(eq=False, slots=True)
class Statement:
    kind: Kind
    depth: int
    scope: int
    """Equal for statements that always run together, with no effect between them."""
    moment: int
    """Its place in time."""
    parts: list[str | Use]
    targets: list[Value | None] = field(default_factory=list)
    nodes: list[int] = field(default_factory=list)
    """The first stands for it."""
    spelling: Spelling | None = None
    after: list[int] = field(default_factory=list)
    """The nodes that it waits for, without reading them."""
    device: str = ""
    remarks: list[str] = field(default_factory=list)
    declares: list[Value] = field(default_factory=list)
    """The variables of a loop, or for an `end` the results of a conditional."""
    heading: "Statement | None" = None
    is_pure: bool = False
    """It reads no state, so it gives the same whenever it runs."""
    test: Output | Node | None = None
    """For a heading: the predicate, or the node that has it."""
    opening: "Statement | None" = None
    """For the `end` of a loop, its heading."""

    def wait_for(self, nodes: list[int]) -> None:
        if nodes:
            self.after = list(dict.fromkeys([*self.after, *nodes]))

    def reads(self) -> Iterator[Value]:
        """The variables in its text, those of inlined values included."""
        pending: list[Statement] = [self]
        for statement in pending:
            for part in statement.parts:
                if type(part) is Use and not (value := part.value).fixed:
                    if value.is_inlined and value.home:
                        pending.append(value.home)
                    else:
                        yield value
