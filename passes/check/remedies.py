"""What to do about a finding in this very graph. A remedy is advised only once it has been tried.

It helps if its passes run, the finding is gone afterwards, and there is no error of a new kind.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...graph import Graph, PasslensError, Problem
from ...graph.wording import counted
from ..engine.by_dialect import ByDialect
from ..engine.pipeline import run_pipeline
from ..engine.registry import Pass, find_pass
from . import problems_of
from .catalogue import entry_for
from .diagnosis import Question


class Remedy(NamedTuple):
    label: str
    """For a button."""
    passes: tuple[str, ...]
    advice: str


CANDIDATES: ByDialect[Callable[[Graph, Problem], Iterable[Remedy]]] = ByDialect(lambda graph, problem: ())
"""What may help, besides the catalogue's `fix`. The most cautious comes first."""


class Advice(NamedTuple):
    text: str
    remedies: tuple[Remedy, ...] = ()
    """Those that helped, the best first. `text` is about that one."""


class _Outcome(NamedTuple):
    findings: set[tuple[str, tuple[int, ...]]]
    counts: Counter[str]
    errors: Counter[str]

    @classmethod
    def of(cls, problems: list[Problem]) -> "_Outcome":
        errors = Counter(problem.code for problem in problems if problem.severity == "error")
        return cls({(p.code, p.nodes[:1]) for p in problems}, Counter(p.code for p in problems), errors)


def advise(graph: Graph, problem: Problem, question: Question) -> Advice:
    """Costs a run of a few passes and of `check`, which the findings of one graph share."""
    entry, findings = entry_for(problem.code), question.findings(graph)
    candidates = _candidates(graph, problem) if problem in findings else []
    if not candidates:
        return Advice(entry.advice)
    before, helpful = _Outcome.of(findings), {}
    # One fault can hide the next of its kind. But a target lists many nodes in one finding, which must go.
    may_recur = problem in problems_of(graph)
    for remedy in candidates:
        if any(not left and set(each.passes) <= set(remedy.passes) for each, left in helpful.items()):
            continue
        after = _trial(graph, remedy.passes, question)
        if after is None or (problem.code, problem.nodes[:1]) in after.findings:
            continue
        is_fewer = after.counts[problem.code] < before.counts[problem.code]
        if (may_recur or is_fewer) and after.errors.keys() <= before.errors.keys():
            left = after.errors.total()
            if all(left < n for each, n in helpful.items() if set(each.passes) <= set(remedy.passes)):
                helpful[remedy] = left
    if not helpful:
        return Advice(entry.by_hand or entry.advice)
    best, *_ = ranked = sorted(helpful, key=helpful.__getitem__)
    left = f"and leaves {counted(helpful[best], 'error')}" if helpful[best] else "and leaves no error"
    return Advice(f"{best.advice} Tried on this graph, that clears the finding {left}.", tuple(ranked))


def _candidates(graph: Graph, problem: Problem) -> list[Remedy]:
    entry, own = entry_for(problem.code), list(CANDIDATES.of(graph)(graph, problem))
    fix = find_pass(entry.fix) if entry.fix and not own else None
    if isinstance(fix, Pass) and fix.applies_to(graph) and fix.works_unaided(graph):
        return [Remedy(fix.name.capitalize(), (fix.name,), entry.advice)]
    return own


def _trial(graph: Graph, passes: tuple[str, ...], question: Question) -> _Outcome | None:
    """None if the passes fail or change nothing. Only the outcome is kept, and not the graph."""
    trials = graph.cached(_trials)
    if (passes, question) not in trials:
        try:
            result = run_pipeline(graph, passes)
            works = not result.failure and result.graph is not graph
            trials[passes, question] = _Outcome.of(question.findings(result.graph)) if works else None
        except PasslensError:  # A limit, or a name that an option cannot hold.
            trials[passes, question] = None
    return trials[passes, question]


def _trials(graph: Graph) -> dict[tuple[tuple[str, ...], Question], _Outcome | None]:
    return {}
