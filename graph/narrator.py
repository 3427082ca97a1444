"""How an algorithm explains itself: steps, phases, and tables of the state worth watching.

`Narrator` listens to nothing and hands out plain containers, so an unwatched run pays only for empty calls.
`Recorder` journals it all. The algorithm cannot tell them apart, so the code stepped is the code that works.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from . import limits
from .errors import Cancelled
from .journal import Cell, Journal, Step, TableSpec
from .tables import RecordedStack, RecordedTable

_NO_PHASE = nullcontext()


class Narrator:
    recording = False
    """Test this before building costly arguments for a step, or in the very hottest loops."""

    fraction_done: float | None = None

    def step(self, template: str, *args: Any, kind: str = "step") -> None:
        """Say in one sentence what has just been done, and why.

        Each `{}` takes one of `args`, which must not change later; see `graph.wording`. The nodes, outputs
        and edges among them are highlighted, spare ones too. `kind` is a word that breakpoints can match.
        """

    def phase(self, template: str, *args: Any) -> AbstractContextManager[None]:
        """Group the steps of a `with` block under a heading, to be stepped over or out of."""
        return _NO_PHASE

    def table(self, title: str, key: Cell = "node", value: Cell = "value", badge: str = "") -> dict[Any, Any]:
        """An empty dict that a debugger shows. Its values must be immutable and not None.

        It takes the place of any earlier table with that title.
        """
        return {}

    def stack(self, title: str, value: Cell = "node") -> list[Any]:
        """An empty list that a debugger shows. It may change only at its end."""
        return []

    def progress(self, done: int, total: int) -> None:
        """Report how far long work has come."""
        self.fraction_done = done / max(total, 1)

    def cancel(self) -> None:
        """From another thread: make the algorithm's next step, phase or progress report raise Cancelled."""
        self.step = self.phase = self.progress = _raise_cancelled


def _raise_cancelled(*args: Any, **kwargs: Any) -> Any:
    raise Cancelled


SILENT = Narrator()


class Recorder(Narrator):
    recording = True

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._depth = 0
        self._tables: dict[str, RecordedTable | RecordedStack] = {}

    def step(self, template: str, *args: Any, kind: str = "step") -> None:
        steps = self.journal.steps
        if len(steps) >= limits.RECORDED_STEPS.value:
            limits.RECORDED_STEPS.check(len(steps) + 1, "this run")
        steps.append(Step(template, args, kind, len(self.journal.edits), self._depth))

    @contextmanager
    def phase(self, template: str, *args: Any) -> Iterator[None]:
        self.step(template, *args, kind="phase")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def table(self, title: str, key: Cell = "node", value: Cell = "value", badge: str = "") -> dict[Any, Any]:
        self._declare(TableSpec(title, key, value, badge))
        table = self._tables[title] = RecordedTable(title, self.journal.edits)
        return table

    def stack(self, title: str, value: Cell = "node") -> list[Any]:
        self._declare(TableSpec(title, "value", value, is_stack=True))
        stack = self._tables[title] = RecordedStack(title, self.journal.edits)
        return stack

    def _declare(self, spec: TableSpec) -> None:
        if spec.title in self._tables:
            self._tables[spec.title].retire()
        self.journal.tables[spec.title] = spec
