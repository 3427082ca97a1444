"""Structured control flow: how a node runs functions. `Dialect.control` describes each op in these terms.

They follow MLIR's RegionBranchOpInterface and LoopLikeOpInterface. A function that is named here may be
missing from the library, or take other arguments, if the graph is malformed.
"""

from typing import NamedTuple, TypeAlias

from .node import Output


class Call(NamedTuple):
    """Runs `function` once on `operands`. Its results are the node's outputs."""

    function: str
    operands: tuple[Output, ...]
    role: str = ""
    """For an arm of a Branch: `then`, `else`, or its number."""

    @property
    def functions(self) -> tuple[str, ...]:
        return (self.function,)


class Branch(NamedTuple):
    """Runs one of `arms`."""

    selector: Output | None
    """None if a malformed node has none."""
    arms: tuple[Call, ...]
    """By the selector's value: false, then true; or by index, where one out of range takes the last."""
    is_indexed: bool = False

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(arm.function for arm in self.arms)


class Carried(NamedTuple):
    """A loop variable. `argument` and `result` are positions in the body's signature."""

    initial: Output | None
    argument: int
    result: int
    output: int | None
    """The node's port that gives its last value."""


class Captured(NamedTuple):
    """An outer value that is the same in every trip."""

    value: Output
    argument: int


class Scanned(NamedTuple):
    """An outer value of which each trip takes the next slice. Its length is the number of trips."""

    value: Output
    argument: int
    axis: int = 0
    is_reversed: bool = False


class Stacked(NamedTuple):
    """A result of the body that is collected from every trip into one output."""

    result: int
    output: int
    axis: int = 0
    is_reversed: bool = False


class Loop(NamedTuple):
    """Runs `body` for as long as all of `test`, `condition`, `trip_count` and `scanned` allow."""

    body: str
    carried: tuple[Carried, ...]
    test: str | None = None
    """A function that takes the body's arguments, and says before each trip whether to make it."""
    condition: Carried | None = None
    """A boolean variable that must be true before each trip. With no initial value it is not tested."""
    trip_count: Output | None = None
    counter: int | None = None
    """The argument that receives the number of the trip, from 0."""
    captured: tuple[Captured, ...] = ()
    scanned: tuple[Scanned, ...] = ()
    stacked: tuple[Stacked, ...] = ()
    is_batched: bool = False
    """Whether axis 0 of every operand and output is a batch, with one loop for each of its rows."""

    @property
    def functions(self) -> tuple[str, ...]:
        return (self.body,) if self.test is None else (self.test, self.body)


Control: TypeAlias = Branch | Loop | Call


def fixed_operands(control: Control | None) -> list[tuple[str, int, Output]]:
    """(function, position, outer value) for each argument that has one value whenever the node runs it."""
    if isinstance(control, Loop):
        return [(control.body, each.argument, each.value) for each in control.captured]
    calls = control.arms if isinstance(control, Branch) else (control,) if control else ()
    return [(call.function, *each) for call in calls for each in enumerate(call.operands)]


class Bookkeeping(NamedTuple):
    """The variables of a loop that only count its trips for the framework, and that nothing else reads."""

    positions: tuple[int, ...] = ()
    """Among the node's inputs and outputs, and its functions' arguments and results."""
    nodes: frozenset[int] = frozenset()
    """The nodes that serve only them, beside the loop and in its functions."""
