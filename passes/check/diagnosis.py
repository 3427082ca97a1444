"""A graph's findings in the light of an error message. It adds and ranks findings, and hides none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ...graph import Graph, Problem
from ..engine.by_dialect import ByDialect
from . import problems_of
from .catalogue import Entry, entry_for
from .matching import codes_for, findings_for
from .targets import by_severity, target_behind, target_problems, unchecked

_MOST_ANSWERS = 8

SUSPECTS: ByDialect[Callable[[Graph, str], Iterable[Problem]]] = ByDialect(lambda graph, message: ())
"""What is no fault of a sound graph, and yet explains a message, such as an input that was not fed."""


class Question(NamedTuple):
    """What `check` is asked besides. It is asked again of a graph on which a remedy has been tried."""

    message: str = ""
    target: str | None = None

    def findings(self, graph: Graph) -> list[Problem]:
        """Cached until the graph changes, since a target's checks may run passes."""
        known = graph.cached(_answers)
        if (found := known.get(self)) is None:
            target = self._target_for(graph)
            found = [*problems_of(graph), *(target_problems(graph, target) if target else ())]
            explained = {(problem.code, problem.nodes[:1]) for problem in found}
            suspects = SUSPECTS.of(graph)(graph, self.message) if self.message else ()
            found += [each for each in suspects if (each.code, each.nodes[:1]) not in explained]
            if len(known) >= _MOST_ANSWERS:  # Each pause in typing a message asks anew.
                known.clear()
            found = known[self] = by_severity(found)
        return found

    def caveats(self, graph: Graph) -> list[str]:
        """What to say beside "no problems"."""
        left = unchecked(graph, self._target_for(graph)).items()
        return [
            f"{what} were not checked; `passlens check --target {name}` does that." for what, name in left
        ]

    def _target_for(self, graph: Graph) -> str | None:
        return self.target or target_behind(self.message, graph)


def _answers(graph: Graph) -> dict[Question, list[Problem]]:
    return {}


@dataclass(frozen=True)
class Diagnosis:
    behind: list[Problem]
    """The findings that can be behind the message, the likeliest first."""
    others: list[Problem]
    meanings: list[Entry]
    """What the message usually means. Empty if its wording is unknown."""

    @property
    def findings(self) -> list[Problem]:
        return [*self.behind, *self.others]


def diagnose(graph: Graph, findings: list[Problem], message: str) -> Diagnosis:
    behind = findings_for(message, graph, findings) if message.strip() else []
    chosen = set(behind)
    others = [problem for problem in findings if problem not in chosen]
    return Diagnosis(behind, others, [entry_for(code) for code in codes_for(message)])
