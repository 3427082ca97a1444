"""Everything that decides how a run goes. The same graph and settings give the same run, step for step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..graph import limits
from .rendezvous import Delivery
from .tokens import Task
from .values import Value


@dataclass(frozen=True)
class Probe:
    """How verification runs a graph, so that two runs can be compared in full.

    A kernel's error is logged and gives an opaque value, since which error comes first depends on timing.
    A fetch may be dead. Side effects are logged.
    """

    labels: Mapping[int, str] = field(default_factory=dict)
    """A name for each node that its counterpart in the other graph shares."""
    largest: int = 2**16
    """A tensor of more elements is left opaque."""
    most_trips: int | None = None
    """If set, every loop is cut short after this many trips."""
    borrows: bool = False
    """Whether the framework supplies missing kernels. Under a probe, the checkpoint is never read."""
    adjust: Callable[[Task, Sequence[Value]], Sequence[Value]] | None = None
    """Given what an ordinary node computed, the outputs that it is to have instead."""


@dataclass(frozen=True)
class Settings:
    feeds: Mapping[str, Any] = field(default_factory=dict)
    fetches: tuple[str, ...] = ()
    init: tuple[str, ...] = ()
    seed: int = 0
    choices: Mapping[str, int] = field(default_factory=dict)
    """The branch to take on an opaque predicate, by its `Opaque.name`. The seed chooses for the rest."""
    max_steps: int | None = None
    deliver: Delivery | None = None
    probe: Probe | None = None
    borrows: bool = False
    """Whether the framework, if it is installed, supplies missing kernels and the checkpoint's values."""
    stops_at_nan: bool = False
    """Whether the first NaN or infinity ends the run."""

    @property
    def step_limit(self) -> int:
        return limits.RUN_STEPS.value if self.max_steps is None else self.max_steps
