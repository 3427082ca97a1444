"""Says whether a rewritten graph computes what the original did: is it valid, is it proved, do runs agree?"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..dialects import dialect_of
from ..graph import SILENT, Graph, Narrator, Node, PasslensError, Problem
from .check import problems_of
from .check.catalogue import entry_for
from .engine.stage import Stage

if TYPE_CHECKING:
    from ..runtime import Verdict


def verify(
    before: Graph,
    after: Graph,
    *,
    fetches: str | Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    init: str | Iterable[str] | None = None,
    runs: int = 8,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    narrator: Narrator = SILENT,
) -> "Verdict":
    """Compare the fetches, errors and side effects of two graphs, by proof or else by runs.

    `fetches` defaults to what `before` is known to be wanted for, or else to its sinks. `feeds` are the same
    in every run. `init` defaults to the node named `init`, if both graphs have it and every op has a kernel.
    `runs` scales the testing. `rtol` and `atol` replace the tolerances of every float dtype.
    Raises PasslensError for unusable arguments, and for graphs of two dialects.
    """
    from ..runtime import Verdict  # Imported lazily, to start without NumPy.
    from ..runtime.running import names
    from ..runtime.verification.checking import prove_or_test, refuse_unusable
    from ..runtime.verification.subject import Request
    from ..runtime.verification.tolerances import Tolerances

    init = None if init is None else names(init)
    request = Request(names(fetches), feeds or {}, init, runs, seed, Tolerances(rtol, atol), narrator)
    refuse_unusable(before, after, request)
    if (dialect := dialect_of(before)).is_only_read:
        return Verdict("inconclusive", f"Inconclusive: {dialect.title} graphs are neither run nor proved.")
    if problem := next(iter(new_faults(before, after)), None):
        summary = f"Differs: the rewritten graph is invalid: {problem.message}"
        nodes = tuple(after[node] for node in problem.nodes if node in after)
        evidence = (("Validity", f"`check` reports `{problem.code}` for the rewritten graph alone."),)
        return Verdict("differs", summary, subjects=nodes, evidence=evidence, problem=problem)
    verdict = prove_or_test(before, after, request)
    wanted = request.fetches or before.info.wanted()
    has_lost_an_output = len(after.find_tensors(wanted)) < len(before.find_tensors(wanted))
    may_be_mended = verdict.outcome == "differs" and not has_lost_an_output
    if may_be_mended and (fault := _mended_fault(before, after, verdict.subjects)):
        return Verdict("inconclusive", f"Inconclusive: the original graph does not load: {fault.message}")
    return replace(verdict, evidence=(("Validity", "`check` finds no new error."), *verdict.evidence))


def new_faults(before: Graph, after: Graph) -> list[Problem]:
    """The errors that only `after` has, and its ops that do not exist. One that only moved is not new."""
    faults = [each for each in problems_of(after) if _is_fault(before, after, each)]
    if not faults:
        return []
    known = [each for each in problems_of(before) if each.severity == "error"]
    places = {_place(before, each) for each in known}
    more = Counter(each.code for each in faults) - Counter(each.code for each in known)
    return [each for each in faults if each.code in more and _place(after, each) not in places]


def _mended_fault(before: Graph, after: Graph, subjects: Iterable[Node]) -> Problem | None:
    """An error that only `before` has, at a node that a difference is blamed on. That never really ran."""
    blamed, left = {node.name for node in subjects}, {_place(after, each) for each in problems_of(after)}
    errors = (each for each in problems_of(before) if each.severity == "error" and each.nodes)
    mended = (e for e in errors if _place(before, e) not in left and not entry_for(e.code).is_tolerated)
    return next((each for each in mended if before[each.nodes[0]].name in blamed), None)


def _is_fault(before: Graph, after: Graph, problem: Problem) -> bool:
    """An op that the original has too is a custom op, and so is one that was given a kernel."""
    if problem.severity == "error":
        return problem not in after.info.problems
    if problem.code != "unknown-op" or not problem.nodes:
        return False
    from ..runtime.rules import can_compute

    node = after[problem.nodes[0]]
    # A framework's optimizer makes these, and they vary with its build.
    is_internal = node.op.startswith("_")
    return not (is_internal or node.op in before.cached(_ops) or can_compute(after, node))


def _ops(graph: Graph) -> set[str]:
    return {node.op for node in graph.by_id.values()}


def _place(graph: Graph, problem: Problem) -> tuple[str, ...]:
    return problem.code, *(graph[node].name for node in problem.nodes[:1] if node in graph)


def verify_stage(stage: Stage, narrator: Narrator = SILENT) -> "Verdict":
    """Allows for what the pass is meant to change."""
    from ..runtime import Verdict
    from .dumps.pruning import pruning_between

    assumed = stage.spec.assumptions()
    if assumed.unverifiable:
        return Verdict("inconclusive", f"Inconclusive: {assumed.unverifiable}.")
    try:
        if stage.spec.definition.is_dump and (pruning := pruning_between(stage.before, stage.after)):
            doubt = Verdict("inconclusive", f"Inconclusive: {pruning.doubt}", subjects=pruning.dropped)
            if not pruning.fetches:
                return doubt
            verdict = verify(stage.before, stage.after, fetches=pruning.fetches, narrator=narrator)
            return verdict if verdict.outcome == "differs" else doubt
        before = assumed.narrow(stage.before) if assumed.narrow else stage.before
        return verify(before, stage.after, fetches=assumed.fetches, feeds=assumed.feeds, narrator=narrator)
    except PasslensError as error:
        return Verdict("inconclusive", f"Inconclusive: {error}.")
