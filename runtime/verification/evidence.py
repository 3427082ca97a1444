"""Weighs runs of which none showed a difference.

They are inconclusive if a run left a doubt, if no agreeing run reached a changed node, if a changed node
differs from its counterpart on operands that no run gave it, or if a dropped test never changed its answer.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from ...graph import Node
from ...graph.wording import counted, listed
from ..borrowing import LENDERS
from .aiming import differs_in_isolation
from .cases import Case, Cases
from .inputs import SMALL
from .scope import blind_spot
from .subject import Subject
from .trial import Finding, Trial
from .verdict import Outcome, Verdict
from .watching import Test

_MOST_ISOLATED = 50
_SHOWN = 4


class Evidence:
    def __init__(self, subject: Subject, cases: Cases, borrows: bool) -> None:
        self.subject, self.edits, self.cases, self.borrows = subject, subject.edits, cases, borrows
        self.agreed = self.rounded = 0
        self.cut_after: int | None = None
        self.doubt: Finding | None = None
        self.obstacle = ""
        """Why some run showed nothing."""
        self.unreached = {
            node.id: self.edits.new_slots(node) if subject.traits(node).merge else set()
            for node in self.edits.changed.values()
        }
        self.unreached_actions = set(self.edits.lost_actions)
        self.operands: dict[int, Any] = {}
        """What each term and its counterpart read in some run."""
        self.gone_tests: dict[int, Test] = {}
        self.has_new_test = False

    def note(self, case: Case, trial: Trial, finding: Finding) -> None:
        assert trial.before.settings.probe
        most_trips = trial.before.settings.probe.most_trips
        self.cases.note_run(case, trial.old, trial.new)
        if finding.outcome == "same":
            self.agreed += 1
            self.rounded += finding.allows_rounding
            self.cut_after = most_trips or self.cut_after
            self.cases.note_agreement(trial.old)
            self.note_reached(trial, self.edits.past_loops if most_trips else ())
        elif finding.outcome == "not finite" and _overflows(case):
            self.obstacle = self.obstacle or "the original graph overflows."
        elif finding.outcome == "not finite":
            words = f"the graphs differ only where the original gives NaN or infinity: {finding.words}."
            self.doubt = self.doubt or replace(finding, words=words)
        elif finding.outcome == "unsettled":
            self.doubt = self.doubt or finding
        else:
            self.obstacle = self.obstacle or finding.words

    def note_reached(self, trial: Trial, excluded: Collection[int]) -> None:
        old, new = trial.old.watch, trial.new.watch
        for node_id, slots in new.reached.items():
            if node_id in self.unreached and node_id not in excluded:
                self.unreached[node_id] -= slots
                if not self.unreached[node_id]:
                    del self.unreached[node_id]
        self.unreached_actions -= old.reached.keys()
        self.has_new_test |= bool(new.tests)
        for node_id in old.tests.keys() & self.edits.gone:
            test = self.gone_tests.setdefault(node_id, Test())
            test.answers |= old.tests[node_id].answers
            test.operands |= old.tests[node_id].operands
        for place, (value, *_) in new.terms.items():
            if place in old.terms:
                self.operands.setdefault(value.node, (old.terms[place][0].operands, value.operands))

    def conclusion(self, *, is_exhaustive: bool) -> Verdict:
        before, after = self.subject.before, self.subject.after
        if self.edits and (blind := blind_spot(before, self.subject.old_nodes, self.edits.gone)):
            node, why = blind
            return self.inconclusive(f"`{node.name}` {why}, which runs do not model.", [node])
        if is_exhaustive:
            return self.verdict("same", f"Same results in {self.extent()}, and no input is free to vary.")
        if self.doubt:
            return self.inconclusive(self.doubt.words, self.nodes_in_doubt(self.doubt))
        if not self.agreed:
            return self.inconclusive(f"{self.obstacle.rstrip('.') or 'nothing was run'}.")
        unreached = [after[each] for each in self.unreached]
        unreached += (before[each] for each in self.unreached_actions)
        if unreached:
            is_cut = self.cut_after and not self.edits.past_loops.isdisjoint(self.unreached)
            why = "changes lie in or past a loop too long to run" if is_cut else "no run reached some changes"
            return self.inconclusive(f"{why}: {_listed(unreached)}.", unreached)
        numbers, tolerances = self.subject.numbers, self.subject.request.tolerances
        for node_id, operands in list(self.operands.items())[:_MOST_ISOLATED]:
            node = after[node_id]
            if given := differs_in_isolation(self.edits, node, operands, numbers, tolerances):
                words = f"a changed node differs on values that no run gave it: `{node.name}` on {given}."
                return self.inconclusive(words, [node])
        if tests := self.one_sided_tests():
            words = f"the rewrite drops a test that came out the same way in every run: {_listed(tests)}."
            return self.inconclusive(words, tests)
        return self.verdict("same", f"Same results in {self.extent()}.")

    def inconclusive(self, why: str, subjects: Iterable[Node] = ()) -> Verdict:
        return self.verdict("inconclusive", f"Inconclusive: {why}", subjects)

    def nodes_in_doubt(self, doubt: Finding) -> list[Node]:
        """Where the difference showed; or the terms, if it is between opaque values."""
        found, subject = doubt.difference, self.subject
        if found and found.kind == "opaque" and self.edits.terms:
            return [subject.after[node_id] for node_id in self.edits.terms]
        if found and found.node is not None:
            return [(subject.after if found.side == "after" else subject.before)[found.node]]
        return []

    def one_sided_tests(self) -> list[Node]:
        """Dropped tests that always gave one answer. One whose operands never varied was a constant."""
        tests = {} if self.has_new_test else self.gone_tests
        steady = (at for at, test in tests.items() if len(test.answers) == 1 and len(test.operands) > 1)
        nodes = map(self.subject.before.__getitem__, steady)
        return [node for node in nodes if not self.edits.has_kept_twin(node)]

    def extent(self) -> str:
        words = counted(max(self.agreed, 1), "run")
        if branches := len(self.cases.branches):
            words += f", covering {len(self.cases.covered):,} of {counted(branches, 'branch', 'branches')}"
        if self.borrows:
            words += f", with {LENDERS[self.subject.before.info.dialect].extra.title}'s kernels"
        elif self.subject.opaque_ops:
            words += ", through opaque values"
        if self.cut_after:
            words += f", with long loops cut after {counted(self.cut_after, 'trip')}"
        return words

    def verdict(self, outcome: Outcome, summary: str, subjects: Iterable[Node] = ()) -> Verdict:
        changed = len(self.edits.changed)
        evidence = [("Runs", f"{self.extent()}.")] if self.agreed and outcome != "differs" else []
        if outcome != "differs" and changed:
            reached = f"{changed - len(self.unreached):,} of {counted(changed, 'changed node')}"
            compared = f"Values were compared at {len(self.operands):,} of them, as well as at the outputs."
            evidence.append(("Reached", f"{reached} ran where the graphs agreed. {compared}"))
        if self.rounded:
            rounded = counted(self.rounded, "run")
            evidence.append(("Rounding", f"In {rounded}, results differed by rounding alone."))
        counts = self.agreed, len(self.cases.covered), len(self.cases.branches)
        return Verdict(outcome, summary, *counts, subjects=tuple(subjects), evidence=tuple(evidence))


def _overflows(case: Case) -> bool:
    return bool(case.large_inputs()) or (case.style is not None and abs(case.style.focus) > SMALL)


def _listed(nodes: list[Node]) -> str:
    return listed([f"`{node.name}`" for node in nodes], most=_SHOWN)
