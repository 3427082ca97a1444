"""Runs two graphs on the same inputs, several times, and gives a verdict.

1. `cases` chooses the inputs, and the branches that opaque predicates take.
2. If loops run too long, both graphs have them cut short after a few trips.
3. One differing run settles it. Otherwise any run that shows nothing either way makes it inconclusive.

Work is bounded: a run gets a number of firings in proportion to the graph, and so do all runs together.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from ...dialects.tensorflow import kinds
from ...graph import SILENT, Graph, LimitError, Narrator, PasslensError
from ...graph.wording import counted
from ..pruning import is_instantiated
from ..running import names
from ..settings import Probe, Settings
from ..values import describe
from .cases import Case, Cases
from .lineage import Lineage
from .locating import locate
from .scope import named_scope, nodes_in_scope, ops_without_kernels, sink_scope
from .trial import Finding, Trial
from .verdict import Counterexample, Verdict

_LEAST_RUN_FIRINGS, _RUN_FIRINGS_PER_NODE = 40_000, 12
_TOTAL_FIRINGS = 500_000
_SHORT_LOOPS = (3, 1)
_SHOWN_FEEDS = 4


def verify(
    before: Graph,
    after: Graph,
    *,
    fetches: str | Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    init: str | Iterable[str] | None = None,
    runs: int = 8,
    seed: int = 0,
    narrator: Narrator = SILENT,
) -> Verdict:
    """Compare the fetches, errors and side effects of two graphs. The verdict is evidence, not a proof.

    `fetches` defaults to what `before` is known to be wanted for, or else to its sinks. `feeds` are the same
    in every run. `init` defaults to the node named `init`, if both graphs have it and every op has a kernel.
    """
    if before.info.dialect != "tensorflow" or after.info.dialect != "tensorflow":
        return Verdict("inconclusive", f"Inconclusive: a graph read from {before.info.format} cannot be run.")
    if is_instantiated(before) != is_instantiated(after):
        return Verdict("inconclusive", "Inconclusive: only one graph has its feeds and fetches built in.")
    init = None if init is None else names(init)
    check = _Check(before, after, names(fetches) or before.info.wanted(), feeds or {}, init, narrator)
    try:
        return check.run(runs, seed)
    except LimitError as error:
        return check.verdict("inconclusive", f"Inconclusive: {error}.")


class _Check:
    def __init__(
        self,
        before: Graph,
        after: Graph,
        fetches: tuple[str, ...],
        feeds: Mapping[str, Any],
        init: tuple[str, ...] | None,
        narrator: Narrator,
    ) -> None:
        self.before, self.after, self.narrator = before, after, narrator
        self.lineage = Lineage(before, after)
        self.scope = named_scope(before, after, fetches) if fetches else sink_scope(self.lineage, ())
        nodes = nodes_in_scope(before, self.scope.before)
        self.is_computable = not ops_without_kernels(before, nodes)
        if init is None:
            found = before.find("init"), after.find("init")
            init = ("init",) if self.is_computable and all(n and n.op == "NoOp" for n in found) else ()
        self.init = init
        if init and not fetches and (rest := sink_scope(self.lineage, init)).before:
            self.scope = rest
        self.cases = Cases(self.lineage, nodes, feeds, self.is_computable)
        self.most_steps = _LEAST_RUN_FIRINGS + _RUN_FIRINGS_PER_NODE * max(len(nodes), len(after.by_id))
        self.most_trips: int | None = None
        self.agreed = self.firings = 0

    def run(self, runs: int, seed: int) -> Verdict:
        if self.scope.lost:
            return self.verdict("differs", f"Differs: `{self.scope.lost[0].name}` can no longer be fetched.")
        if not self.scope.before:
            return self.verdict("inconclusive", "Inconclusive: the graph has no outputs to compare.")
        doubt = ""
        for number, case in enumerate(self.cases.generate(runs, seed)):
            if number > 1 and self.firings > _TOTAL_FIRINGS:
                break
            try:
                trial, finding = self.attempt(case)
            except LimitError:
                raise
            except PasslensError as error:
                return self.verdict("differs", f"Differs: in the rewritten graph, {error}.")
            if finding.outcome == "differs" and case.has_opaque_inputs and self.is_computable:
                doubt = doubt or f"all runs on numbers agree, but on opaque inputs {finding.words}."
            elif finding.outcome == "differs":
                return self.differs(trial, finding, case.feeds)
            elif finding.outcome == "same":
                self.agreed += 1
                self.cases.note(case, trial.old)
            else:
                doubt = doubt or finding.words
                if trial.old.failure and trial.old.failure.code == "invalid-graph" and not trial.old.firings:
                    break
        if doubt or not self.agreed:
            return self.verdict("inconclusive", f"Inconclusive: {doubt or 'nothing was run.'}")
        return self.verdict("same", f"Same results in {self.evidence()}.")

    def attempt(self, case: Case) -> tuple[Trial, Finding]:
        while True:
            old = self.settings(self.before, self.scope.before, self.lineage.labels_before, case)
            new = self.settings(self.after, self.scope.after, self.lineage.labels_after, case)
            trial = Trial(self.lineage, old, new, case.lost, self.narrator)
            finding = trial.finding()
            self.firings += trial.firings
            shorter = next((trips for trips in _SHORT_LOOPS if trips < (self.most_trips or trips + 1)), None)
            if finding.outcome != "too long" or not shorter:
                return trial, finding
            self.most_trips = shorter

    def settings(
        self, graph: Graph, fetches: tuple[str, ...], labels: Mapping[int, str], case: Case
    ) -> Settings:
        """An input that the rewrite removed, or pinned, is not fed to the rewritten graph."""
        present = {name: value for name, value in case.feeds.items() if self.can_feed(graph, name)}
        probe = Probe(labels, most_trips=self.most_trips)
        return Settings(present, fetches, self.init, case.seed, case.choices, self.most_steps, probe=probe)

    def can_feed(self, graph: Graph, tensor: str) -> bool:
        old = self.before[self.before.tensor(tensor).node]
        twin = graph.find(old.name)
        return twin is not None and (twin.op == old.op or twin.op not in kinds.CONST)

    def evidence(self) -> str:
        words = counted(self.agreed, "run")
        if branches := len(self.cases.branches):
            words += f", covering {len(self.cases.covered):,} of {counted(branches, 'branch', 'branches')}"
        if not self.is_computable:
            words += ", through opaque values"
        if self.most_trips:
            words += f", with long loops cut after {counted(self.most_trips, 'trip')}"
        return words

    def differs(self, trial: Trial, finding: Finding, feeds: dict[str, Any]) -> Verdict:
        assert finding.difference
        place = locate(trial.before, trial.after, finding.difference, self.narrator)
        shown = [f"{name.removesuffix(':0')} = {describe(value)}" for name, value in feeds.items()]
        given = (
            f" with {', '.join(shown[:_SHOWN_FEEDS])}{', …' * (len(shown) > _SHOWN_FEEDS)}" if shown else ""
        )
        example = Counterexample(feeds, trial.before, trial.after, *place)
        self.agreed += 1
        return self.verdict("differs", f"Differs{given}: {finding.words}.", example)

    def verdict(self, outcome: Any, summary: str, example: Counterexample | None = None) -> Verdict:
        return Verdict(
            outcome, summary, self.agreed, len(self.cases.covered), len(self.cases.branches), example
        )
