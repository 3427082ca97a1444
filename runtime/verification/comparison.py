"""Finds a difference between two finished runs: in errors, fetches, writes, or other side effects."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from ...graph import Graph
from ...graph.wording import counted
from ..running import RunResult
from ..state import Effect
from ..values import DEAD, Value, describe, fingerprint, same_value
from .verdict import Side


class Difference(NamedTuple):
    words: str
    side: Side
    node: int | None


class Run(NamedTuple):
    graph: Graph
    result: RunResult

    def effects(self, kind: str) -> list[Effect]:
        return [effect for effect in self.result.effects if effect.kind == kind]

    def name(self, effect: Effect) -> str:
        return f"`{self.graph[effect.node].name}`"


def first_difference(before: Run, after: Run) -> Difference | None:
    checks = (_errors, _fetches, _writes, _calls, _races)
    return next((difference for check in checks for difference in check(before, after)), None)


def _has_no_value(value: Value) -> bool:
    return value is DEAD or value is None


def _new_errors(run: Run, other: Run) -> list[Effect]:
    known = {(error.subject, error.value) for error in other.effects("error")}
    return [error for error in run.effects("error") if (error.subject, error.value) not in known]


def _errors(before: Run, after: Run) -> Iterator[Difference]:
    # Fetching a dead tensor is an error too, and a graph without Switches has to raise it some other way.
    if not any(value is DEAD for value in before.result.values.values()):
        for error in _new_errors(after, before):
            yield Difference(f"{after.name(error)} now fails: {error.value}", "after", error.node)
    for error in _new_errors(before, after):
        yield Difference(f"{before.name(error)} no longer fails with: {error.value}", "before", error.node)


def _fetches(before: Run, after: Run) -> Iterator[Difference]:
    for fetch, old in before.result.values.items():
        new = after.result.values.get(fetch, old)
        if _has_no_value(old) and (_has_no_value(new) or _new_errors(after, before)):
            continue
        if not same_value(old, new):
            words = f"`{fetch}` was {_shown(old, new)}, and is now {_shown(new, old)}"
            yield Difference(words, "after", after.graph.tensor(fetch).node)


def _shown(value: Value, other: Value) -> str:
    if value is None:
        return "never computed"
    if describe(value) == describe(other):
        return f"{describe(value)} of {getattr(value, 'dtype', 'a kind')} ({_first_unequal(value, other)})"
    return describe(value)


def _first_unequal(value: Value, other: Value) -> str:
    pairs = enumerate(zip(getattr(value, "flat", ()), getattr(other, "flat", ()), strict=False))
    return next((f"element {at} is {a}" for at, (a, b) in pairs if not same_value(a, b)), "not the same")


def _writes(before: Run, after: Run) -> Iterator[Difference]:
    histories: dict[str, tuple[list[Effect], list[Effect]]] = {}
    for side, run in ((1, after), (0, before)):
        for write in run.effects("write"):
            histories.setdefault(write.subject, ([], []))[side].append(write)
    for variable, (olds, news) in histories.items():
        for old, new in zip_longest(olds, news):
            if old and new and same_value(old.value, new.value):
                continue
            if len(olds) == len(news):
                words = f"{after.name(new)} sets ‘{variable}’ to {_shown(new.value, old.value)}"
                words += f", not {_shown(old.value, new.value)}"
            else:
                words = (
                    f"‘{variable}’ was written {_times(len(olds))}, and is now written {_times(len(news))}"
                )
            yield Difference(words, "after", new.node) if new else Difference(words, "before", old.node)


def _calls(before: Run, after: Run) -> Iterator[Difference]:
    """An op that only makes a value, such as a random one, may go if it is unused, but may not run twice."""
    for kind in ("call", "source"):
        old, new = (Counter(fingerprint(e.value) for e in run.effects(kind)) for run in (before, after))
        sides: tuple[tuple[Side, Run], ...] = (("after", after), ("before", before))
        for side, run in sides:
            for effect in run.effects(kind):
                was, now = old[fingerprint(effect.value)], new[fingerprint(effect.value)]
                if was != now and (kind == "call" or 0 < was < now):
                    words = (
                        f"{run.name(effect)} ran {_times(was)} on these inputs, and now runs {_times(now)}"
                    )
                    yield Difference(words, side, effect.node)


def has_racing_merge(result: RunResult) -> bool:
    return any(warning.code == "two-live-inputs" for warning in result.warnings)


def _races(before: Run, after: Run) -> Iterator[Difference]:
    if not has_racing_merge(before.result):
        for warning in after.result.warnings:
            if warning.code == "two-live-inputs":
                yield Difference(
                    warning.message.rstrip(".").replace("` gets", "` now gets"), "after", warning.nodes[0]
                )


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or counted(count, "time")
