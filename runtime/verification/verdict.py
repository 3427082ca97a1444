"""What verification finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...graph import SILENT, Graph, Narrator
from ..observer import Observer
from ..running import RunResult, execute
from ..scheduler import Scheduler
from ..settings import Settings

Side = Literal["before", "after"]
Outcome = Literal["same", "differs", "inconclusive"]


class Replay(NamedTuple):
    """A run that can be had again, firing for firing."""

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
