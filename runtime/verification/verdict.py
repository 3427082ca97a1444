"""What verification finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...graph import SILENT, Graph, Narrator, Node, Problem
from ...graph.naming import qualified_name
from ..observer import Observer
from ..running import RunResult, execute
from ..scheduler import Scheduler
from ..settings import Settings

Side = Literal["before", "after"]
Outcome = Literal["same", "differs", "inconclusive"]


class Replay(NamedTuple):
    """A run that can be repeated, firing for firing."""

    graph: Graph
    settings: Settings
    new_scheduler: Callable[[], Scheduler]

    def run(self, narrator: Narrator = SILENT, observer: Observer | None = None) -> RunResult:
        scheduler = self.new_scheduler()
        return execute(self.graph, self.settings, scheduler=scheduler, observer=observer, narrator=narrator)


@dataclass(frozen=True)
class Counterexample:
    feeds: Mapping[str, Any]
    before: Replay = field(repr=False)
    after: Replay = field(repr=False)
    side: Side = "after"
    """The run in which the first difference shows."""
    node: int | None = None
    firing: int | None = None
    """How many firings come before that node's."""
    shows_in: Callable[[Graph], bool | None] | None = field(default=None, repr=False)
    """Whether a graph part of the way through the rewrite already has the fault. None if it cannot tell."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    summary: str
    """One line, with node names in backticks."""
    runs: int = 0
    branches_covered: int = 0
    branches: int = 0
    """Each way that each predicate of the original graph can go."""
    counterexample: Counterexample | None = None
    proved: bool = False
    """The graphs are the same for all inputs and any number of trips. Otherwise `same` rests on the runs."""
    subjects: tuple[Node, ...] = field(default=(), repr=False)
    """Where the graphs first differ, or which changes remain in doubt."""
    evidence: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """What was done, as (topic, finding)."""
    problem: Problem | None = field(default=None, repr=False)
    """What makes the rewritten graph invalid, if that is the difference."""

    @property
    def nodes(self) -> tuple[str, ...]:
        """The names of `subjects`."""
        return tuple(dict.fromkeys(map(qualified_name, self.subjects)))
