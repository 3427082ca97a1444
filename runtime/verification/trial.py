"""One pair of runs on the same inputs, and what it shows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ...graph import Graph, Narrator
from ..calls import FUNCTIONAL
from ..running import RunResult, execute
from ..scheduler import RandomScheduler
from ..settings import Settings
from .comparison import Difference, Run, first_difference, has_racing_merge
from .lineage import Lineage
from .lost_edges import LostOrder
from .ordering import Follower, Leader
from .scope import ops_without_kernels
from .verdict import Replay

_ENDLESS_FACTOR = 10
_OTHER_SCHEDULES = 4


@dataclass
class Finding:
    outcome: Literal["same", "differs", "unsettled", "too long"]
    words: str = ""
    difference: Difference | None = None


class Trial:
    def __init__(
        self, lineage: Lineage, before: Settings, after: Settings, lost: LostOrder, narrator: Narrator
    ) -> None:
        self.lineage, self.lost, self.narrator = lineage, lost, narrator
        self.firings = 0
        self.after, self.before, self.new, self.old, self.follower = self._lead_and_follow(
            (lineage.after, after), (lineage.before, before), lost.earlier
        )

    def _lead_and_follow(
        self, first: tuple[Graph, Settings], second: tuple[Graph, Settings], late: Collection[int]
    ) -> tuple[Replay, Replay, RunResult, RunResult, Follower]:
        assert first[1].probe and second[1].probe
        new_leader = partial(Leader, first[1].seed, first[1].probe.labels, late)
        leader = new_leader()
        led = execute(*first, scheduler=leader, narrator=self.narrator)
        new_follower = partial(Follower, leader.log, second[1].probe.labels)
        follower = new_follower()
        followed = execute(*second, scheduler=follower, narrator=self.narrator)
        self.firings += led.firings + followed.firings
        return Replay(*first, new_leader), Replay(*second, new_follower), led, followed, follower

    def finding(self) -> Finding:
        found, probe = self._compare(), self.before.settings.probe
        limits_trips = self.old.decisions or (probe and probe.most_trips)
        if found.outcome == "differs" and limits_trips and self.lineage.has_rotated_loop():
            return Finding(
                "unsettled", "a loop now counts its trips differently, so runs that limit them cannot agree."
            )
        return found

    def _compare(self) -> Finding:
        old, new = self.old.failure, self.new.failure
        if old and old.code == "step-limit":
            return Finding("too long", old.message)
        if old:
            return Finding("unsettled", f"the original graph does not run: {old.message}")
        if new and new.code == "step-limit" and self.new.firings < _ENDLESS_FACTOR * self.old.firings:
            return Finding("too long", new.message)
        if new:
            words = f"the rewritten graph does not run: {new.message.rstrip('.')}"
            return Finding("differs", words, Difference(words, "after", new.nodes[0] if new.nodes else None))
        difference = first_difference(Run(self.before.graph, self.old), Run(self.after.graph, self.new))
        if overtaking := self.lost.overtaking(self.new.effects):
            write, earlier = (self.after.graph[effect.node] for effect in overtaking)
            words = f"`{write.name}` no longer waits for `{earlier.name}`, and wrote before it ran"
            return Finding("differs", words, Difference(words, "after", write.id))
        if difference is None:
            return Finding("same")
        if excuse := self._excuse():
            return Finding("unsettled", f"{difference.words}, but {excuse}.")
        if self.follower.reversal:
            first, second = self.follower.reversal
            cause = f"`{second.name}` ran before `{first.name}`, which the original graph could not follow"
            return Finding("differs", f"{cause}, and {difference.words}", difference)
        return Finding("differs", difference.words, difference)

    def _excuse(self) -> str:
        """Why the difference may not be the rewrite's doing."""
        before, after = (
            ops_without_kernels(side.graph, side.graph.by_id.values()) for side in (self.before, self.after)
        )
        if strangers := sorted(op for op in after - before if op.removeprefix("Resource") not in before):
            return f"the rewrite brings in {strangers[0]}, which has no kernel and may compute the same"
        if has_racing_merge(self.old):
            return "a Merge of the original graph gets two live inputs, so timing decides its results too"
        if self.follower.guessed & self.old.variables.keys() and self._original_races():
            return "the original graph's results depend on timing too"
        if self.follower.reversal and self._inlines_calls() and self._agrees_when_following():
            first, second = self.follower.reversal
            return f"only a call that is now inlined made `{second.name}` wait for `{first.name}`"
        return ""

    def _original_races(self) -> bool:
        graph, settings, _ = self.before
        for seed in range(_OTHER_SCHEDULES):
            again = execute(graph, settings, scheduler=RandomScheduler(seed), narrator=self.narrator)
            self.firings += again.firings
            if again.failure or first_difference(Run(graph, self.old), Run(graph, again)):
                return True
        return False

    def _inlines_calls(self) -> bool:
        """A call waits for all of its inputs and holds back all of its outputs. Its inlined body does not."""
        survivors = self.lineage.survivors
        calls = (node for node in self.before.graph.by_id.values() if node.op in FUNCTIONAL)
        return any(node.id not in survivors or survivors[node.id].op != node.op for node in calls)

    def _agrees_when_following(self) -> bool:
        _, _, old, new, _ = self._lead_and_follow(self.before[:2], self.after[:2], ())
        runs = Run(self.before.graph, old), Run(self.after.graph, new)
        return not (old.failure or new.failure or first_difference(*runs))
