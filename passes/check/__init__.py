"""What is wrong with a graph, in every body.

An error is a fault for which the framework refuses to load or run the graph. A warning is one that it runs
into only for some feeds, or that a converter refuses. Each family of checks has a module; `catalogue`
explains every code. Near linear.
"""

from collections.abc import Callable, Iterable

from ...dialects import dialect_of
from ...graph import Graph, Problem
from ...graph.wording import counted, refs
from ..engine import Context, analysis
from ..engine.by_dialect import ByDialect
from .catalogue import entry_for
from .cycles import illegal_cycles
from .structure import structural_faults

Checks = dict[str, Callable[[Graph], Iterable[Problem]]]
"""What finds the exceptions to each claim."""


def _not_checked(graph: Graph) -> list[Problem]:
    text = f"Only names and cycles were checked, and not {dialect_of(graph).title}'s own rules."
    return [Problem("note", "not-checked", text)]


NAMES_CLAIM = "every name is unique and refers to something"
_CHECKS: Checks = {
    "the file was read whole": lambda graph: graph.info.problems,
    NAMES_CLAIM: structural_faults,
    "every cycle goes through a loop's back edge": illegal_cycles,
}
DIALECT_CHECKS: ByDialect[Checks] = ByDialect({"the dialect's own rules hold": _not_checked})
SEVERITIES = ("error", "warning", "note")


@analysis("check")
def check(ctx: Context) -> list[Problem]:
    """Find what the framework or a converter would object to, with the cause of each fault."""
    for claim, problems in ctx.graph.cached(_findings).items():
        with ctx.phase("Check that {}.", claim):
            for problem in problems:
                ctx.step("{}", problem.message, refs(problem.nodes), problem.path, kind="problem")
            ctx.step("This check has {}.", counted(len(problems), "finding"), kind="verdict")
    found = problems_of(ctx.graph)
    ctx.report_all(found)
    return found


def problems_of(graph: Graph) -> list[Problem]:
    """Errors, then warnings, then notes; causes before their effects. Cached until the graph changes."""
    found = (problem for problems in graph.cached(_findings).values() for problem in problems)
    return sorted(found, key=lambda problem: SEVERITIES.index(problem.severity))


def _findings(graph: Graph) -> dict[str, list[Problem]]:
    checks = (_CHECKS | DIALECT_CHECKS.of(graph)).items()
    return {claim: [_graded(graph, each) for each in find(graph)] for claim, find in checks}


def _graded(graph: Graph, problem: Problem) -> Problem:
    if not (graph.info.is_dump and problem.severity == "error" and entry_for(problem.code).is_tolerated):
        return problem
    remark = "The compiler tolerates this between its passes, but would not load the graph from a file."
    return problem._replace(severity="warning", message=f"{problem.message} {remark}")
