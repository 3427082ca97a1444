"""One pair of runs on the same inputs, and what it shows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from ...dialects.effects import is_functional
from ...graph import Graph, Narrator
from ..borrowing import can_borrow
from ..operation import Operation
from ..scheduler import RandomScheduler
from ..settings import Settings
from ..values import Opaque
from .comparison import Comparer, Difference, Run
from .lineage import Lineage
from .lost_edges import LostOrder
from .ordering import Follower, Leader
from .rounding import PATTERNS, Perturbing, noise_of, rounding_nodes
from .scope import ops_without_kernels
from .tolerances import Tolerances
from .verdict import Replay
from .watching import Watch, Watched

ENDLESS_FACTOR = 10
"""A rewritten graph still running after this many times the original's firings is taken not to end."""

_OTHER_SCHEDULES = 4


@dataclass
class Finding:
    outcome: Literal["same", "differs", "unsettled", "not finite", "unusable", "too long"]
    """`unusable` if the original fails on these inputs; `not finite` if only its NaN or infinities differ."""
    words: str = ""
    difference: Difference | None = None
    allows_rounding: bool = False


class Setup(NamedTuple):
    """What all trials of one verification share."""

    lineage: Lineage
    old_watched: Watched
    new_watched: Watched
    tolerances: Tolerances
    trusts_terms: bool
    """Whether different floats at a term count as a difference where the outputs cannot be computed."""
    narrator: Narrator


class Trial:
    def __init__(self, setup: Setup, before: Settings, after: Settings, lost: LostOrder) -> None:
        self.setup, self.lineage, self.lost = setup, setup.lineage, lost
        self.comparer = Comparer(setup.tolerances)
        self.firings = 0
        self.after, self.before, self.new, self.old, self.follower = self._lead_and_follow(
            (self.lineage.after, after),
            (self.lineage.before, before),
            (setup.new_watched, setup.old_watched),
            lost.earlier,
        )

    def _lead_and_follow(
        self,
        first: tuple[Graph, Settings],
        second: tuple[Graph, Settings],
        watched: tuple[Watched, Watched],
        late: Collection[int],
    ) -> tuple[Replay, Replay, Run, Run, Follower]:
        assert first[1].probe and second[1].probe
        new_leader = partial(Leader, first[1].seed, first[1].probe.labels, late)
        leader = new_leader()
        led = self._run(Replay(*first, lambda: leader), watched[0])
        new_follower = partial(Follower, leader.log, second[1].probe.labels)
        follower = new_follower()
        followed = self._run(Replay(*second, lambda: follower), watched[1])
        return Replay(*first, new_leader), Replay(*second, new_follower), led, followed, follower

    def _run(self, replay: Replay, watched: Watched, watch: Watch | None = None) -> Run:
        assert replay.settings.probe
        watch = watch or Watch(watched, replay.settings.probe.labels)
        result = replay.run(self.setup.narrator, watch)
        self.firings += result.firings
        return Run(replay.graph, result, watch)

    def finding(self) -> Finding:
        if found := self._failure() or self._overtaking():
            return found
        differences = self.comparer.differences(self.old, self.new)
        if not differences:
            return Finding("same")
        if not (differences := self._beyond_rounding(differences)):
            return Finding("same", allows_rounding=True)
        kinds = {difference.kind: difference for difference in differences}
        if not replace(self.comparer, finite_only=True).differences(self.old, self.new):
            return Finding("not finite", differences[0].words, differences[0])
        if (error := self.old.kernel_error()) and "certain" not in kinds:
            words = f"the original graph fails at {self.old.name(error)}: {error.value}"
            if self.new.kernel_error():
                return Finding("unusable", words)
            return Finding("unsettled", f"{words}, and the rewritten one does not.", differences[0])
        shown = (None if error else kinds.get("error")) or kinds.get("certain")
        term = kinds.get("float term") or kinds.get("term")
        if not shown and "opaque" in kinds and self.setup.trusts_terms and "float term" in kinds:
            shown = kinds["float term"]
        if shown or self._miscounts_trips():
            return self._blame(shown or differences[0])
        if opaque := kinds.get("opaque"):
            words = f"only values that could not be computed differ, and they may be equal: {opaque.words}."
            return Finding("unsettled", words, opaque)
        assert term
        return Finding(
            "unsettled", f"a changed value differs, though no output showed it: {term.words}.", term
        )

    def _failure(self) -> Finding | None:
        old, new = self.old.result.failure, self.new.result.failure
        if old and old.code == "step-limit":
            return Finding("too long", old.message)
        if old:
            words = f"the original graph does not run: {old.message}"
            return Finding("unusable" if new else "unsettled", words)
        if not new:
            return None
        if new.code == "step-limit" and self.new.result.firings < ENDLESS_FACTOR * self.old.result.firings:
            return Finding("too long", new.message)
        words = f"the rewritten graph does not run: {new.message.rstrip('.')}"
        return Finding("differs", words, Difference(words, "after", new.nodes[0] if new.nodes else None))

    def _overtaking(self) -> Finding | None:
        if not (overtaking := self.lost.overtaking(self.new.result.effects)):
            return None
        write, earlier = (self.after.graph[effect.node] for effect in overtaking)
        words = f"`{write.name}` no longer waits for `{earlier.name}`, and wrote before it ran"
        return Finding("differs", words, Difference(words, "after", write.id))

    def _beyond_rounding(self, differences: list[Difference]) -> list[Difference]:
        """What still differs once the noise of rounding is allowed for. The comparer keeps that noise."""
        if all(each.kind == "opaque" for each in differences):
            return differences
        olds = self._perturbed(self.before, self.old, self.setup.old_watched)
        news = self._perturbed(self.after, self.new, self.setup.new_watched)
        if not (olds or news):
            return differences
        noise = noise_of([*((self.old, run) for run in olds), *((self.new, run) for run in news)])
        self.comparer = replace(self.comparer, noise=noise)
        left = self.comparer.differences(self.old, self.new)
        # Rounding may also flip a comparison, and with it the number of writes or an assertion.
        pairs = [*((run, self.new) for run in olds), *((self.old, run) for run in news)]
        has_default_rtol = self.setup.tolerances.rtol is None
        return [] if has_default_rtol and not all(self.comparer.differences(*p) for p in pairs) else left

    def _perturbed(self, replay: Replay, plain: Run, watched: Watched) -> list[Run]:
        assert replay.settings.probe
        nodes, labels = rounding_nodes(plain), replay.settings.probe.labels
        watches = [Perturbing(watched, labels, nodes, pattern) for pattern in PATTERNS if nodes]
        runs = (self._run(replay, watched, watch) for watch in watches)
        return [run for run in runs if not run.result.failure]

    def _blame(self, difference: Difference) -> Finding:
        if excuse := self._excuse(difference):
            return Finding("unsettled", f"{difference.words}, but {excuse}.", difference)
        if self.follower.reversal:
            first, second = self.follower.reversal
            cause = f"`{second.name}` ran before `{first.name}`, which the original graph could not follow"
            return Finding("differs", f"{cause}, and {difference.words}", difference)
        return Finding("differs", difference.words, difference)

    def _excuse(self, difference: Difference) -> str:
        """Why the difference may not be the rewrite's doing."""
        if self._miscounts_trips():
            return "a loop now counts its trips differently, so runs that limit them cannot agree"
        is_new_error = difference.kind == "error" and difference.side == "after" and not _decided(self.old)
        if _decided(self.old) != _decided(self.new) and not is_new_error:  # An error leaves opaque values.
            return "the two graphs branch on different opaque values, which may yet be equal"
        if new_ops := self._new_opaque_ops():
            return f"the rewrite brings in {new_ops[0]}, which has no kernel and may compute the same"
        if self.old.has_racing_merge():
            return "a Merge of the original graph gets two live inputs, so timing decides its results too"
        if self.follower.guessed & self.old.result.variables.keys() and self._original_races():
            return "the original graph's results depend on timing too"
        if self.follower.reversal and self._inlines_calls() and self._agrees_when_following():
            first, second = self.follower.reversal
            return f"only a call that is now inlined made `{second.name}` wait for `{first.name}`"
        return ""

    def _new_opaque_ops(self) -> list[str]:
        before, after, probe = self.before.graph, self.after.graph, self.after.settings.probe
        known = {node.op for node in before.by_id.values()}
        unknown = (node for node in after.by_id.values() if node.op not in known)
        new = (node for node in unknown if Operation(after, node).name not in known)
        is_borrowing = probe is not None and probe.borrows
        unborrowed = (node for node in new if not (is_borrowing and can_borrow(after, node)))
        return sorted(ops_without_kernels(after, unborrowed))

    def _miscounts_trips(self) -> bool:
        return bool(self.old.result.decisions) and self.lineage.has_rotated_loop()

    def _original_races(self) -> bool:
        for seed in range(_OTHER_SCHEDULES):
            again = self._run(self.before._replace(new_scheduler=partial(RandomScheduler, seed)), Watched())
            if again.result.failure or self.comparer.differences(self.old, again):
                return True
        return False

    def _inlines_calls(self) -> bool:
        """A call waits for all of its inputs and holds back all of its outputs. Its inlined body does not."""
        survivors = self.lineage.survivors
        calls = (node for node in self.before.graph.by_id.values() if is_functional(self.before.graph, node))
        return any(node.id not in survivors or survivors[node.id].op != node.op for node in calls)

    def _agrees_when_following(self) -> bool:
        _, _, old, new, _ = self._lead_and_follow(self.before[:2], self.after[:2], (Watched(), Watched()), ())
        return not (old.result.failure or new.result.failure or self.comparer.differences(old, new))


def _decided(run: Run) -> set[Opaque]:
    """The opaque predicates that were given a branch. An input is free to take either."""
    return {decision.value for decision in run.result.decisions if not decision.value.is_input}
