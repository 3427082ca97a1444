"""CondState: what must hold for a node to run. States are interned, so they compare with `is`."""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import SILENT, Narrator, Output
from ....graph.wording import MOST_LISTED


class Predicate(NamedTuple):
    """What a Switch tests. Predicates are compared as tensors; no logical equivalence is attempted."""

    tensor: Output
    kind: Literal["bool", "index", "liveness"] = "bool"
    """`index` is for `_SwitchN`. `liveness` stands for a Merge whose inputs do not cover every case."""
    ways: int = 2

    def words(self) -> tuple[Any, ...]:
        return ("{}", self.tensor)


class Condition(NamedTuple):
    """A predicate has sent its Switches' values to output `branch`."""

    predicate: Predicate
    branch: int

    @property
    def label(self) -> str:
        """`then`, `else`, `branch2`, or `live`."""
        if self.predicate.kind == "bool":
            return "then" if self.branch == kinds.TRUE_PORT else "else"
        return f"branch{self.branch}" if self.predicate.kind == "index" else "live"

    def words(self) -> tuple[Any, ...]:
        tensor, kind, ways = self.predicate
        if kind == "index":
            return ("{} = {}", tensor, self.branch if self.branch < ways - 1 else "any other")
        if kind == "liveness":
            return ("{} is live", tensor)
        return ("{}" if self.branch == kinds.TRUE_PORT else "not {}", tensor)


class CondState:
    """A conjunction of conditions, outermost first. `parent` is the state without the last of them."""

    __slots__ = ("branches", "conditions", "parent")

    def __init__(self, parent: "CondState | None" = None, condition: Condition | None = None) -> None:
        self.parent = parent
        self.conditions: tuple[Condition, ...] = ()
        self.branches: dict[Predicate, int] = {}
        if parent and condition:
            self.conditions = (*parent.conditions, condition)
            self.branches = {**parent.branches, condition.predicate: condition.branch}

    @property
    def is_dead(self) -> bool:
        return self is DEAD

    def implies(self, other: "CondState") -> bool:
        """Whether `other` holds whenever this state does."""
        if self is other or self is DEAD:
            return True
        return other is not DEAD and other.branches.items() <= self.branches.items()

    def beyond(self, outer: "CondState") -> list[Condition]:
        """The conditions on predicates that `outer` does not test."""
        known = len(_common_ancestor(self, outer).conditions)
        return [each for each in self.conditions[known:] if each.predicate not in outer.branches]

    def conflict(self, other: "CondState") -> Predicate | None:
        """A predicate on which the two states take different branches."""
        return next((p for p, branch in other.conditions if self.branches.get(p, branch) != branch), None)

    def words(self) -> tuple[Any, ...]:
        if not self.conditions:
            return ("dead" if self is DEAD else "unconditional",)
        shown = self.conditions if len(self.conditions) <= MOST_LISTED else ("…", *self.conditions[-3:])
        return (" and ".join(["{}"] * len(shown)), *shown)

    def __repr__(self) -> str:
        return "DEAD" if self is DEAD else f"CondState{self.conditions}"


ALWAYS = CondState()
DEAD = CondState()
"""Can never run."""


class StateTable:
    """Makes each set of conditions once, in the order in which they were first met."""

    def __init__(self, narrator: Narrator = SILENT) -> None:
        self.listed: list[CondState] = narrator.stack("Interned states", value="value")
        self.listed.append(ALWAYS)
        self._checksums: dict[CondState, int] = {ALWAYS: 0}
        """Equal for the same conditions in any order. Sets would take most of a deep nest's memory."""
        self._by_checksum: dict[int, list[CondState]] = defaultdict(list)
        self._extensions: dict[tuple[CondState, Condition], CondState] = {}
        self._splits: dict[tuple[CondState, Predicate], list[CondState]] = {}
        self._joins: dict[tuple[CondState, CondState], CondState] = {}

    def split(self, state: CondState, predicate: Predicate) -> list[CondState]:
        """`state`, extended by each outcome of `predicate`."""
        known = self._splits.get((state, predicate))
        if known is None:
            outcomes = (Condition(predicate, branch) for branch in range(predicate.ways))
            known = self._splits[state, predicate] = [self.extend(state, outcome) for outcome in outcomes]
        return known

    def extend(self, state: CondState, condition: Condition) -> CondState:
        """`state` and `condition`; DEAD if they contradict each other."""
        known = self._extensions.get((state, condition))
        if known is None:
            known = self._extensions[state, condition] = self._extend(state, condition)
        return known

    def _extend(self, state: CondState, condition: Condition) -> CondState:
        if state is DEAD or condition.predicate in state.branches:
            return state if state.branches.get(condition.predicate) == condition.branch else DEAD
        new = CondState(state, condition)
        checksum = self._checksums[state] + hash(condition) ** 2  # Sums of plain hashes often coincide.
        for known in self._by_checksum[checksum]:
            if known.branches == new.branches:
                return known
        self._checksums[new] = checksum
        self._by_checksum[checksum].append(new)
        self.listed.append(new)
        return new

    def join(self, left: CondState, right: CondState) -> CondState:
        """Both states at once. Dead wins, and a contradiction is dead too."""
        if left is right or right is ALWAYS:
            return left
        if left is ALWAYS:
            return right
        known = self._joins.get((left, right))
        if known is None:
            known = self._joins[left, right] = self._join(left, right)
        return known

    def _join(self, left: CondState, right: CondState) -> CondState:
        if left is DEAD or right is DEAD or left.conflict(right):
            return DEAD
        if len(right.conditions) > len(left.conditions):
            left, right = right, left
        for condition in right.conditions:
            if condition.predicate not in left.branches:
                left = self.extend(left, condition)
        return left

    def common(self, states: list[CondState]) -> CondState:
        """The conditions that all of these live states share."""
        result = states[0]
        for state in states[1:]:
            result = _common_ancestor(result, state)
        for condition in states[0].conditions[len(result.conditions) :]:
            if all(state.branches.get(condition.predicate) == condition.branch for state in states):
                result = self.extend(result, condition)
        return result


def _common_ancestor(left: CondState, right: CondState) -> CondState:
    if left is DEAD:
        return DEAD
    while left is not right:
        if len(left.conditions) < len(right.conditions):
            left, right = right, left
        if left.parent is None:
            return ALWAYS
        left = left.parent
    return left
