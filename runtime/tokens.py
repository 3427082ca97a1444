"""Where tokens wait: tasks, in iterations, of frame instances, in one activation of a body."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from .plan import Actor, Plan
from .values import Value

Tag = tuple[tuple[str, int | None], ...]
"""From the outside in: (frame or While node, iteration), or (calling node, None)."""

_LONGEST_NAME = 24


def tag_words(tag: Tag) -> str:
    parts = [f"call ‘{name}’" if n is None else f"iteration {n:,} of ‘{name}’" for name, n in reversed(tag)]
    return " in ".join(parts) or "the root frame"


def shortened(name: str) -> str:
    """The end of a long name, which is the part that tells it from its neighbours."""
    name = name.removesuffix("/while_context")
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def trips(tag: Tag) -> tuple[int, ...]:
    """The iteration numbers alone, which are the same whether loops are frames or While nodes."""
    return tuple(number for _, number in tag if number is not None)


class Task:
    """One node at one tag: its tokens so far, then its firing."""

    __slots__ = ("actor", "dead", "inputs", "iteration", "missing", "outputs", "record", "resume")

    def __init__(self, actor: Actor, iteration: "Iteration") -> None:
        self.actor, self.iteration = actor, iteration
        self.inputs: list[Value] = [None] * actor.arity
        self.missing = actor.controls if actor.is_merge else actor.controls + actor.arity
        """Tokens still awaited. A Merge counts only control tokens, and goes negative once it is ready."""
        self.dead = False
        self.outputs: Sequence[Value] | None = None
        self.resume: Any = None
        """What a call or a Recv needs to carry on after waiting."""
        self.record: Any
        """What a trace keeps of its latest firing."""


class Activation:
    """One run of a plan: the top level, or a function for the task that calls it."""

    __slots__ = ("arguments", "caller", "plan", "results", "roots")

    def __init__(self, plan: Plan, arguments: Sequence[Value], caller: Task | None) -> None:
        self.plan, self.arguments, self.caller = plan, arguments, caller
        self.results: list[Value] = [None] * len(plan.results)
        self.roots: list[Frame] = []
        """The unfinished root frames, one for each partition."""


class Frame:
    """One instance of a loop on one partition, or the root of an activation."""

    __slots__ = (
        "activation",
        "dead_exits",
        "deferred",
        "invariants",
        "iterations",
        "missing_enters",
        "name",
        "newest",
        "parent",
        "partition",
        "window",
    )

    def __init__(self, activation: Activation, partition: str, name: str, parent: "Iteration | None") -> None:
        self.activation, self.partition, self.name, self.parent = activation, partition, name, parent
        self.iterations: deque[Iteration] = deque()
        """The open ones, oldest first."""
        self.newest = -1
        self.window = 1
        """`parallel_iterations`."""
        self.missing_enters = set(activation.plan.enters[partition, name] if parent else ())
        self.invariants: list[Task] = []
        self.deferred: list[Task] = []
        """NextIterations that wait for room in the window."""
        self.dead_exits: list[Task] = []


class Iteration:
    __slots__ = ("children", "frame", "next", "number", "tag", "tasks", "unfinished")

    def __init__(self, frame: Frame, number: int, tag: Tag) -> None:
        self.frame, self.number, self.tag = frame, number, tag
        self.tasks: dict[Actor, Task] = {}
        """Those with some of their tokens. They do not keep the iteration open."""
        self.unfinished = 0
        """Ready or waiting tasks, and child frames."""
        self.children: dict[str, Frame] = {}
        self.next: Iteration | None = None
