"""What verification notes during a run: which changed nodes it reached, and the values at them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..observer import Observer
from ..tokens import Task, trips
from ..values import DEAD, Value, dereferenced, fingerprint, is_array
from .tolerances import is_float, is_number

_KEPT_FIRINGS = 64


class Watched(NamedTuple):
    """Node ids in one graph."""

    changed: Collection[int] = ()
    terms: Collection[int] = ()
    comparisons: Collection[int] = ()
    """The nodes whose two operands a search may try to make equal."""


class TermValue(NamedTuple):
    node: int
    operands: Sequence[Value]
    results: Sequence[Value]


@dataclass
class Gap:
    """The first operand of a node minus the second, over all of its firings and elements."""

    first: float
    last: float
    nearest: float
    signs: set[int] = field(default_factory=set)
    firings: int = 0


@dataclass
class Test:
    """What a node such as a comparison answered, and to what."""

    answers: set[bool] = field(default_factory=set)
    operands: set[bytes] = field(default_factory=set)
    """Fingerprints, of which two are enough."""


class Watch(Observer):
    def __init__(self, watched: Watched, labels: Mapping[int, str]) -> None:
        self._watched, self._labels = watched, labels
        self._any = {*watched.changed, *watched.comparisons}
        self._kept: dict[int, int] = {}
        self.reached: dict[int, set[int]] = {}
        """The changed nodes that were live, and for a Merge the inputs that it forwarded."""
        self.rounding: set[int] = set()
        """The changed nodes that gave floats."""
        self.terms: dict[tuple[str, tuple[int, ...]], list[TermValue]] = {}
        """By label and iteration."""
        self.gaps: dict[int, Gap] = {}
        self.tests: dict[int, Test] = {}
        """The changed nodes that made booleans from numbers."""

    def fired(self, task: Task) -> None:
        node_id = task.actor.node.id
        if node_id not in self._any or task.dead or task.actor.is_fetch:
            return
        if node_id in self._watched.changed:
            slots = self.reached.setdefault(node_id, set())
            if task.actor.is_merge:
                slots.update(
                    at for at, each in enumerate(task.inputs) if each is not None and each is not DEAD
                )
            if task.outputs and is_float(task.outputs[0]):
                self.rounding.add(node_id)
            elif task.outputs and is_array(task.outputs[0]) and task.outputs[0].dtype == bool:
                self._note_test(node_id, task.outputs[0], [*map(dereferenced, task.inputs)])
        if node_id in self._watched.terms and task.outputs:
            self._note_term(node_id, task, task.outputs[:1] if task.actor.is_merge else task.outputs)
        if node_id in self._watched.comparisons and len(task.inputs) == 2:
            self._note_gap(node_id, *map(dereferenced, task.inputs))

    def _note_term(self, node_id: int, task: Task, results: Sequence[Value]) -> None:
        self._kept[node_id] = self._kept.get(node_id, 0) + 1
        if self._kept[node_id] <= _KEPT_FIRINGS and (label := self._labels.get(node_id)):
            value = TermValue(node_id, [*map(dereferenced, task.inputs)], [*map(dereferenced, results)])
            self.terms.setdefault((label, trips(task.iteration.tag)), []).append(value)

    def _note_test(self, node_id: int, answer: Value, operands: list[Value]) -> None:
        if operands and all(map(is_number, operands)):
            test = self.tests.setdefault(node_id, Test())
            if len(test.answers) < 2 and answer.size:
                test.answers.update((bool(answer.any()), bool(answer.all())))
            if len(test.operands) < 2:
                test.operands.add(b"".join(map(fingerprint, operands)))

    def _note_gap(self, node_id: int, a: Value, b: Value) -> None:
        if not (is_number(a) and is_number(b) and a.size and b.size):
            return
        if not (a.ndim or b.ndim):
            extremes = [float(a) - float(b)]
        elif a.shape == b.shape or 1 in (a.size, b.size):
            gaps = np.subtract(a, b, dtype=np.float64).ravel()
            extremes = [float(each) for each in (gaps[np.abs(gaps).argmin()], gaps.min(), gaps.max())]
        else:
            return
        nearest = extremes[0]
        if math.isfinite(nearest):
            gap = self.gaps.get(node_id) or self.gaps.setdefault(node_id, Gap(nearest, nearest, nearest))
            gap.last, gap.nearest, gap.firings = nearest, min(gap.nearest, nearest, key=abs), gap.firings + 1
            gap.signs.update((each > 0) - (each < 0) for each in extremes)
