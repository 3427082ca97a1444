"""Finds the differences between two finished runs: in errors, fetches, writes, other effects, and terms."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np

from ...dialects.effects import effect_of
from ...graph import Graph
from ...graph.wording import counted
from ..feeds import fetched_node
from ..running import RunResult
from ..state import Effect
from ..values import DEAD, Value, describe, fingerprint, is_array
from .tolerances import Tolerances, is_float
from .verdict import Side
from .watching import Watch


class Difference(NamedTuple):
    words: str
    side: Side
    node: int | None
    kind: Literal["certain", "error", "opaque", "float term", "term"] = "certain"
    """`opaque` if a value that was not computed is involved, so that the two may yet be equal."""


class Run(NamedTuple):
    graph: Graph
    result: RunResult
    watch: Watch

    def effects(self, kind: str) -> list[Effect]:
        return [effect for effect in self.result.effects if effect.kind == kind]

    def name(self, effect: Effect) -> str:
        return f"`{self.graph[effect.node].name}`"

    def kernel_error(self) -> Effect | None:
        """An op refused its inputs. A failed assertion is different: that is what the op is for."""
        errors = self.effects("error")
        return next((e for e in errors if not effect_of(self.graph, self.graph[e.node]).is_action), None)

    def has_racing_merge(self) -> bool:
        return any(warning.code == "two-live-inputs" for warning in self.result.warnings)

    def values(self) -> dict[Hashable, Value]:
        """Every value that is compared, under the key by which `Comparer.noise` knows it."""
        found: dict[Hashable, Value] = dict(self.result.values.items())
        for variable, writes in self.writes().items():
            found.update(((variable, at), write.value) for at, write in enumerate(writes))
        for place, (first, *_) in self.watch.terms.items():
            found.update(((place, port), value) for port, value in enumerate(first.results))
        return found

    def writes(self) -> dict[str, list[Effect]]:
        by_variable: dict[str, list[Effect]] = {}
        for write in self.effects("write"):
            by_variable.setdefault(write.subject, []).append(write)
        return by_variable


@dataclass(frozen=True)
class Comparer:
    tolerances: Tolerances
    noise: Mapping[Hashable, Any] = field(default_factory=dict)
    finite_only: bool = False

    def differences(self, before: Run, after: Run) -> list[Difference]:
        """The first of each kind."""
        found: dict[str, Difference] = {}
        for check in (_errors, self._fetches, self._writes, _calls, _races, self._terms):
            for difference in check(before, after):
                found.setdefault(difference.kind, difference)
        return list(found.values())

    def _agree(self, key: Hashable, old: Value, new: Value) -> bool:
        noise: Any = self.noise.get(key)
        noise = noise if np.shape(noise) == getattr(old, "shape", None) else None
        return self.tolerances.agree(old, new, noise, finite_only=self.finite_only)

    def _fetches(self, before: Run, after: Run) -> Iterator[Difference]:
        for fetch, old in before.result.values.items():
            new = after.result.values.get(fetch, old)
            if _has_no_value(old) and (_has_no_value(new) or _new_errors(after, before)):
                continue
            if not self._agree(fetch, old, new):
                words = "`{}` was {}, and is now {}".format(fetch, *self.shown(old, new))
                yield Difference(words, "after", fetched_node(after.graph, fetch), _kind(old, new))

    def _writes(self, before: Run, after: Run) -> Iterator[Difference]:
        old_writes, new_writes = before.writes(), after.writes()
        for variable in {**new_writes, **old_writes}:
            olds, news = old_writes.get(variable, []), new_writes.get(variable, [])
            for at, (old, new) in enumerate(zip_longest(olds, news)):
                if old and new and self._agree((variable, at), old.value, new.value):
                    continue
                if len(olds) == len(news):
                    was, now = self.shown(old.value, new.value)
                    words = f"{after.name(new)} sets ‘{variable}’ to {now}, not {was}"
                    yield Difference(words, "after", new.node, _kind(old.value, new.value))
                else:
                    times = f"{_times(len(olds))}, and is now written {_times(len(news))}"
                    place: tuple[Side, int] = ("after", new.node) if new else ("before", old.node)
                    yield Difference(f"‘{variable}’ was written {times}", *place)
                break

    def _terms(self, before: Run, after: Run) -> Iterator[Difference]:
        """A function that is called from several places has several values in one iteration."""
        for place, news in after.watch.terms.items():
            olds = before.watch.terms.get(place, [])
            for new in news if len(news) == len(olds) else ():
                for port, value in enumerate(new.results):
                    known = [old.results[port] for old in olds if port < len(old.results)]
                    if not known or not all(map(is_array, (value, *known))):
                        continue
                    if not any(self._agree((place, port), each, value) for each in known):
                        name = after.graph[new.node].name
                        words = "`{}` was {}, and is now {}".format(name, *self.shown(known[0], value))
                        yield Difference(
                            words, "after", new.node, "float term" if is_float(value) else "term"
                        )

    def shown(self, old: Value, new: Value) -> tuple[str, str]:
        """Both values, in enough detail to tell them apart."""
        was, now = ("never computed" if value is None else describe(value) for value in (old, new))
        if was != now or not (is_array(old) and is_array(new)):
            return was, now
        if old.dtype != new.dtype or old.shape != new.shape:
            return f"{old.dtype}{list(old.shape)}", f"{new.dtype}{list(new.shape)}"
        at = int(np.argmax(self.tolerances.mismatches(old, new, finite_only=self.finite_only)))
        where = f" at element {at:,}" if old.ndim else ""
        return f"{old.flat[at]!s}{where}", f"{new.flat[at]!s}"


def _has_no_value(value: Value) -> bool:
    return value is DEAD or value is None


def _kind(old: Value, new: Value) -> Literal["certain", "opaque"]:
    is_certain = (is_array(old) and is_array(new)) or _has_no_value(old) or _has_no_value(new)
    return "certain" if is_certain else "opaque"


def _new_errors(run: Run, other: Run) -> list[Effect]:
    known = {(error.subject, error.value) for error in other.effects("error")}
    return [error for error in run.effects("error") if (error.subject, error.value) not in known]


def _errors(before: Run, after: Run) -> Iterator[Difference]:
    # Fetching a dead tensor is an error too, and a graph without Switches has to raise it some other way.
    if not any(value is DEAD for value in before.result.values.values()):
        for error in _new_errors(after, before):
            yield Difference(f"{after.name(error)} now fails: {error.value}", "after", error.node, "error")
    for error in _new_errors(before, after):
        words = f"{before.name(error)} no longer fails with: {error.value}"
        yield Difference(words, "before", error.node, "error")


def _calls(before: Run, after: Run) -> Iterator[Difference]:
    """An op that only makes a value, such as a random one, may go if it is unused, but may not run twice."""
    sides: tuple[tuple[Side, Run], ...] = (("after", after), ("before", before))
    for kind in ("call", "source"):
        old, new = (Counter(fingerprint(e.value) for e in run.effects(kind)) for run in (before, after))
        old_ops, new_ops = (Counter(e.subject for e in run.effects(kind)) for run in (before, after))
        for side, run in sides:
            for effect in run.effects(kind):
                was, now = old[fingerprint(effect.value)], new[fingerprint(effect.value)]
                if was != now and (kind == "call" or 0 < was < now):
                    words = (
                        f"{run.name(effect)} ran {_times(was)} on these inputs, and now runs {_times(now)}"
                    )
                    is_certain = old_ops[effect.subject] != new_ops[effect.subject]
                    yield Difference(words, side, effect.node, "certain" if is_certain else "opaque")


def _races(before: Run, after: Run) -> Iterator[Difference]:
    if not before.has_racing_merge():
        for warning in after.result.warnings:
            if warning.code == "two-live-inputs":
                words = warning.message.rstrip(".").replace("` gets", "` now gets")
                yield Difference(words, "after", warning.nodes[0])


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or counted(count, "time")
