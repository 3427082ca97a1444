"""How a Merge chooses: the decision tree that the states of its inputs form."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, islice
from typing import NamedTuple

from .state import Condition, CondState, Predicate

Path = tuple[Condition, ...]


class Choice(NamedTuple):
    """A Merge of which exactly one input is live whenever the Merge's own state holds."""

    paths: Mapping[int, Path]
    """By input position, the further conditions that select it, outermost first. Dead inputs are absent."""
    is_deduced: bool = False
    """Whether this took `deduction`, so that the paths need not be the states of the inputs."""

    @property
    def predicate(self) -> Predicate | None:
        """The first test. None if only one input can ever be live, so that the Merge is redundant."""
        path = next(iter(self.paths.values()))
        return path[0].predicate if path else None


def decide(inputs: Mapping[int, CondState], common: CondState) -> Choice | None:
    """Split the inputs on one predicate after another until each stands alone; None if that fails."""
    paths: dict[int, Path] = {}
    pending: list[tuple[Path, list[int]]] = [((), list(inputs))]
    while pending:
        path, slots = pending.pop()
        tested = {condition.predicate for condition in path}
        untested = [p for p, _ in inputs[slots[0]].beyond(common) if p not in tested]
        if len(slots) == 1 and not untested:
            paths[slots[0]] = path
            continue
        predicate = next((p for p in untested if all(p in inputs[slot].branches for slot in slots)), None)
        if predicate is None:
            return None
        sides = _by_branch(inputs, slots, predicate)
        if len(sides) != predicate.ways:
            return None
        pending += [((*path, Condition(predicate, branch)), side) for branch, side in sides.items()]
    return Choice(dict(sorted(paths.items())))


def overlapping(inputs: Mapping[int, CondState]) -> tuple[int, int] | None:
    """Two inputs that no predicate keeps from being live together."""
    pairs, groups = [], [list(inputs)]
    for slots in groups:  # Split them first, as comparing every pair of a wide Merge would take too long.
        shared = (p for p in inputs[slots[0]].branches if all(p in inputs[slot].branches for slot in slots))
        if sides := next((s for p in shared if len(s := _by_branch(inputs, slots, p)) > 1), None):
            groups += sides.values()
        else:
            pairs += islice(
                ((a, b) for a, b in combinations(slots, 2) if not inputs[a].conflict(inputs[b])), 1
            )
    return min(pairs, default=None)


def _by_branch(
    inputs: Mapping[int, CondState], slots: list[int], predicate: Predicate
) -> dict[int, list[int]]:
    sides: dict[int, list[int]] = defaultdict(list)
    for slot in slots:
        sides[inputs[slot].branches[predicate]].append(slot)
    return sides
