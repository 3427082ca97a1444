"""Runs two graphs on the same inputs, several times.

One run in which numbers, errors or side effects differ settles it. Otherwise `evidence` weighs the runs. An
inconclusive test of ops that have no kernel here is repeated with the framework's, if it is installed.

Work is bounded. A loop whose test is seen to approach its bound runs to its end if the budget allows. Any
other long loop is cut short in both graphs, which shows nothing about what lies in or past it.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from ...graph import Graph, LimitError, Narrator, PasslensError
from ..borrowing import LENDERS
from ..feeds import resolve_feeds
from ..settings import Probe, Settings
from ..values import describe, fingerprint
from . import whole_models
from .cases import Case, Cases
from .evidence import Evidence
from .inputs import Inputs
from .locating import locate
from .lost_edges import LostOrder, lost_orderings
from .stand_ins import StandIns
from .subject import Request, Subject
from .trial import ENDLESS_FACTOR, Finding, Setup, Trial
from .verdict import Counterexample, Verdict

_RUN_FIRINGS, _RUN_FIRINGS_PER_NODE, _LONG_RUN_FIRINGS = 5_000, 12, 1_000_000
_TOTAL_FIRINGS, _TOTAL_WITH_LONG_RUNS, _TOTAL_WHEN_BORROWING = 500_000, 2_000_000, 40_000
_LARGEST, _LARGEST_WHEN_BORROWING, _TOTAL_FED_ELEMENTS = 2**16, 2**23, 2**21
_SHORT_LOOPS = (3, 1)
_MOST_OVERRUNS = 3
_WHOLE_RUNS_PER_RUN = 4
_FEEDS_SHOWN = 4


def compare_by_running(
    before: Graph, after: Graph, request: Request, matched: Collection[int] = ()
) -> Verdict:
    """`matched` are the nodes of `after` that are already proved to compute what they did."""
    subject = Subject(before, after, request, matched)
    if verdict := subject.verdict_without_runs():
        return verdict
    verdict = _Test(subject, borrows=False).run()
    if verdict.outcome == "inconclusive" and subject.can_borrow:
        return _test_whole_models(subject) or _Test(subject, borrows=True).run()
    lender = LENDERS.get(before.info.dialect)
    if verdict.outcome == "inconclusive" and subject.opaque_ops and lender and not lender.extra.is_installed:
        hint = ("Kernels", lender.extra.missing("Computing ops that have no kernel here"))
        return replace(verdict, evidence=(*verdict.evidence, hint))
    return verdict


def _test_whole_models(subject: Subject) -> Verdict | None:
    if not whole_models.applies_to(subject):
        return None
    request = subject.request
    cases = _Test(subject, borrows=True).cases.generate(request.runs, request.seed, lambda: False)
    all_feeds, elements = [], 0
    for case in islice(cases, _WHOLE_RUNS_PER_RUN * request.runs):
        all_feeds.append(case.feeds)
        elements += case.element_count()
        if len(all_feeds) > 1 and elements > _TOTAL_FED_ELEMENTS:
            break
    return whole_models.same_as_wholes(subject, all_feeds)


class _Test:
    def __init__(self, subject: Subject, *, borrows: bool) -> None:
        self.subject, self.request, self.borrows = subject, subject.request, borrows
        before, request = subject.before, subject.request
        self.largest = _LARGEST_WHEN_BORROWING if borrows or subject.weights else _LARGEST
        feedable = (node for node in subject.old_nodes if subject.can_be_fed(before, node))
        inputs = Inputs(before, feedable, subject.fixed, subject.numbers, self.largest)
        fixed = {before.tensor_name(tensor): value for tensor, value in subject.fixed.items()}
        self.cases = Cases(subject.edits, subject.old_nodes, inputs, fixed)
        trusts_terms = borrows or not subject.can_borrow
        self.setup = Setup(
            subject.lineage, *subject.watched(), request.tolerances, trusts_terms, request.narrator
        )
        size = max(len(subject.old_nodes), len(subject.new_nodes))
        self.most_steps = _RUN_FIRINGS + _RUN_FIRINGS_PER_NODE * size
        self.budget = _TOTAL_WHEN_BORROWING if borrows else _TOTAL_FIRINGS
        self.evidence = Evidence(subject, self.cases, borrows)
        self.firings = self.fed_elements = self.overruns = self.finished = 0
        self.settled: dict[tuple[bytes, ...], Trial] = {}
        """By feeds, the runs that another seed cannot change."""

    def run(self) -> Verdict:
        cases = self.cases.generate(self.request.runs, self.request.seed, self.wants_opaque_inputs)
        for number, case in enumerate(cases):
            if number > 1 and (self.firings > self.budget or self.fed_elements > _TOTAL_FED_ELEMENTS):
                break
            key = (*map(str.encode, case.feeds), *map(fingerprint, case.feeds.values()))
            if known := self.settled.get(key):
                self.cases.note_run(case, known.old, known.new)
                continue
            if refusal := self.refused_feeds(case):
                return self.evidence.verdict("differs", f"Differs: in the rewritten graph, {refusal}.")
            trial, finding = self.attempt(case)
            if finding.outcome == "differs":
                return self.differs(case, trial, finding)
            self.evidence.note(case, trial, finding)
            if _is_repeatable(trial):
                self.settled[key] = trial
            failure = trial.old.result.failure
            if failure and failure.code == "invalid-graph" and not trial.old.result.firings:
                break
        return self.evidence.conclusion(is_exhaustive=self.was_exhaustive())

    def wants_opaque_inputs(self) -> bool:
        is_uncovered = self.cases.covered < self.cases.branches and not self.borrows
        return bool(self.subject.opaque_ops) and bool(
            is_uncovered or self.evidence.unreached or not self.evidence.agreed
        )

    def refused_feeds(self, case: Case) -> str:
        try:
            resolve_feeds(self.subject.after, self.feeds_for(self.subject.after, case))
        except LimitError:
            raise
        except PasslensError as error:
            return str(error)
        return ""

    def attempt(self, case: Case) -> tuple[Trial, Finding]:
        """As far as the loops go, if possible. Only if no run has ended are they cut short."""
        if self.finished or self.overruns < _MOST_OVERRUNS:
            trial, finding = self.trial(case, self.most_steps)
            if finding.outcome == "too long" and (steps := self.steps_to_finish(case, trial)):
                self.budget = max(self.budget, 0 if self.borrows else _TOTAL_WITH_LONG_RUNS)
                trial, finding = self.trial(case, steps)
                if finding.outcome != "too long" and not self.finished:
                    firings = max(trial.old.result.firings, trial.new.result.firings)
                    self.most_steps = max(self.most_steps, 2 * firings)
            if finding.outcome != "too long":
                self.finished += 1
                return trial, finding
            self.overruns += 1
            self.cases.note_too_long(case, trial.old)
            if self.finished:
                return trial, finding
        longer, shorter = _SHORT_LOOPS
        trial, finding = self.trial(case, self.most_steps, longer)
        if finding.outcome == "too long":
            trial, finding = self.trial(case, self.most_steps, shorter)
        if finding.outcome == "differs" and not trial.new.result.failure:
            cut = f"with a long loop cut short, {finding.words}, but the whole loop could not be run."
            finding = Finding("unsettled", cut, finding.difference)
        return trial, finding

    def steps_to_finish(self, case: Case, trial: Trial) -> int | None:
        """A loop's test closes the gap between its operands at some rate, which tells how long it needs."""
        old = trial.old.result
        if not old.failure:
            return ENDLESS_FACTOR * old.firings + 1
        gaps = [gap for gap in trial.old.watch.gaps.values() if gap.first and gap.firings > 1]
        shares = [share for gap in gaps if 0 < (share := 1 - gap.last / gap.first) <= 1]
        fits = any(old.firings / share <= _LONG_RUN_FIRINGS for share in shares)
        return _LONG_RUN_FIRINGS if fits and case.may_be_long and self.overruns < _MOST_OVERRUNS else None

    def trial(self, case: Case, most_steps: int, most_trips: int | None = None) -> tuple[Trial, Finding]:
        subject = self.subject

        def settings(graph: Graph, fetches: tuple[str, ...], labels: Mapping[int, str]) -> Settings:
            weights = subject.weights if graph is subject.before else subject.new_weights
            stand_ins = case.style and StandIns(subject.numbers, case.style, case.seed, self.largest, weights)
            probe = Probe(labels, self.largest, most_trips, adjust=stand_ins, borrows=self.borrows)
            feeds = self.feeds_for(graph, case)
            return Settings(feeds, fetches, subject.init, case.seed, case.choices, most_steps, probe=probe)

        old = settings(subject.before, subject.scope.before, subject.lineage.labels_before)
        new = settings(subject.after, subject.scope.after, subject.lineage.labels_after)
        trial = Trial(self.setup, old, new, case.lost)
        finding = trial.finding()
        self.firings += trial.firings
        self.fed_elements += case.element_count()
        return trial, finding

    def feeds_for(self, graph: Graph, case: Case) -> dict[str, Any]:
        """An input that the rewrite removed, or pinned, is not fed to the rewritten graph."""
        before = self.subject.before

        def is_there(tensor: str) -> bool:
            old = before[before.tensor(tensor).node]
            twin = graph.find(old.name)
            return twin is not None and (twin.op == old.op or not self.subject.traits(twin).constant)

        return {name: value for name, value in case.feeds.items() if is_there(name)}

    def was_exhaustive(self) -> bool:
        """Whether one run is all that the graphs can do, and their outputs agreed in it."""
        subject = self.subject
        is_free = (
            subject.traits(node).input and node.out() not in subject.fixed for node in subject.old_nodes
        )
        is_only_run = len(self.settled) == self.finished == 1 and not self.overruns
        shown = self.evidence.doubt and self.evidence.doubt.difference
        has_agreed = self.evidence.agreed or (shown and shown.kind.endswith("term"))
        return bool(is_only_run and has_agreed and not subject.opaque_ops and not any(is_free))

    def differs(self, case: Case, trial: Trial, finding: Finding) -> Verdict:
        assert finding.difference
        side, node, firing = locate(
            trial.before, trial.after, finding.difference, self.request.tolerances, self.request.narrator
        )
        shown = [f"{name.removesuffix(':0')} = {describe(value)}" for name, value in case.feeds.items()]
        given = (
            f" with {', '.join(shown[:_FEEDS_SHOWN])}{', …' * (len(shown) > _FEEDS_SHOWN)}" if shown else ""
        )
        given += " for one choice of the opaque predicates" if trial.old.result.decisions else ""
        example = Counterexample(
            case.feeds, trial.before, trial.after, side, node, firing, _Retrial(self, case, trial)
        )
        nodes = [] if node is None else [(trial.after if side == "after" else trial.before).graph[node]]
        verdict = self.evidence.verdict("differs", f"Differs{given}: {finding.words}.", nodes)
        return replace(verdict, runs=verdict.runs + 1, counterexample=example)


class _Retrial:
    """Runs a counterexample on a graph that is part of the way from the original to the rewritten one."""

    def __init__(self, test: _Test, case: Case, trial: Trial) -> None:
        self.request = test.request._replace(narrator=Narrator())
        self.case, self.settings = case, trial.before.settings
        self.before, self.borrows, self.failure = test.subject.before, test.borrows, trial.new.result.failure

    def __call__(self, graph: Graph) -> bool | None:
        assert self.settings.probe
        subject = Subject(self.before, graph, self.request, ())
        if subject.verdict_without_runs():
            return None
        lost = next(lost_orderings(subject.lineage), LostOrder()) if self.case.lost.earlier else LostOrder()
        test = _Test(subject, borrows=self.borrows)
        trial, finding = test.trial(
            self.case._replace(lost=lost), self.settings.step_limit, self.settings.probe.most_trips
        )
        failure = trial.new.result.failure
        if failure and failure.code != (self.failure and self.failure.code):
            return None
        return {"same": False, "differs": True}.get(finding.outcome)


def _is_repeatable(trial: Trial) -> bool:
    """Whether the feeds alone decided both runs."""
    probes = (trial.before.settings.probe, trial.after.settings.probe)
    drew = any(probe and isinstance(probe.adjust, StandIns) and probe.adjust.was_used for probe in probes)
    results = (trial.old.result, trial.new.result)
    return not drew and not any(result.effects or result.decisions for result in results)
