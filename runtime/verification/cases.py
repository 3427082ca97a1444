"""What each pair of runs is given. Each case depends on what has been noted of those before it.

1. `runs` cases on small numbers, of which the first two take the graph's example feeds.
2. If anything changed: one case for each special value, some with all inputs equal, and some mixtures.
   Some more have long dimensions or very large integers.
3. The case that reached the most changes, again, with one input at a time set to another value. Then a
   search for the inputs at which changed nodes have equal operands, and at which untaken branches are taken.
4. If ops have no kernel or changes are still unreached, two runs on opaque inputs, with opposite branches.
5. A branch that an opaque predicate has so far always passed by gets a run of its own: the one that came
   there, again, but choosing the other way. Chance alone seldom gets several branches deep.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count, islice
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...dialects import dialect_of
from ...graph import Node
from ...graph.graph import split_tensor_name
from ..feeds import resolve_feeds
from ..values import is_array
from .aiming import Target, TieSearch, inputs_behind
from .comparison import Run
from .edits import Edits
from .inputs import SMALL, Inputs, Stretch, Style, fitted
from .lineage import Lineage
from .lost_edges import LostOrder, lost_orderings
from .scope import branches_of
from .tolerances import is_number

_EXAMPLE_RUNS = 2
_EQUAL_VALUES = (0, 1, -2)
_VARIED_VALUES = (-7, 13, 0, 45, -100)
_REAL_SIZES = (32, 256)
"""For a model that refuses small inputs, as most on images and sound do."""
_SPECIAL_PER_RUN, _VARIATIONS_PER_RUN, _SEARCHES_PER_RUN = 3, 2, 5


class Case(NamedTuple):
    feeds: dict[str, Any]
    seed: int
    style: Style | None
    """None if the inputs stay opaque."""
    choices: Mapping[str, int] = {}
    lost: LostOrder = LostOrder()
    may_be_long: bool = True

    def element_count(self) -> int:
        return sum(value.size for value in self.feeds.values() if is_array(value))

    def large_inputs(self) -> list[str]:
        numbers = {name: value for name, value in self.feeds.items() if is_number(value)}
        return [name for name, value in numbers.items() if np.any(np.abs(value) > SMALL)]


class Cases:
    def __init__(self, edits: Edits, nodes: list[Node], inputs: Inputs, fixed: dict[str, Any]) -> None:
        self._edits, self._inputs, self._fixed = edits, inputs, fixed
        self._examples = _usable_examples(edits.lineage)
        self._search = TieSearch()
        self._has_agreed = False
        self._furthest: tuple[tuple[int, int], Case | None] = ((0, 0), None)
        self._seen: dict[Target, None] = {}
        self._detours: dict[tuple[Any, int], Case] = {}
        self.branches, self.covered = branches_of(edits.before, nodes), set()

    def generate(self, runs: int, seed: int, wants_opaque_inputs: Callable[[], bool]) -> Iterator[Case]:
        delays = list(islice(lost_orderings(self._edits.lineage), runs)) or [LostOrder()]
        random, number = Random(seed), 0
        for number, style in enumerate(self._styles(runs)):
            drawn = self._inputs.draw(style, random)
            feeds = drawn | self._examples if number < _EXAMPLE_RUNS else self._examples | drawn
            lost = delays[number // 2 % len(delays)]
            yield Case(feeds | self._fixed, seed * 1000 + number, style, {}, lost, style.values == "small")
        if self._edits:
            yield from islice(self._variations(), _VARIATIONS_PER_RUN * runs)
            yield from islice(self._searches(), _SEARCHES_PER_RUN * runs)
        even = number + 2 - number % 2
        for opposite in (even, even + 1):
            if wants_opaque_inputs():
                yield Case(self._fixed, seed * 1000 + opposite, None)
        tried = set()
        for _ in range(2 * runs):
            left = self.branches - self.covered - tried
            if branch := next((each for each in self._detours if each in left), None):
                tried.add(branch)
                yield self._detours[branch]

    def _styles(self, runs: int) -> Iterator[Style]:
        """Mixtures come early, since they try many values at once and the budget may end soon."""
        inputs, number, stretch = self._inputs, count(), None
        yield from (Style(next(number)) for _ in range(runs))
        for size in _REAL_SIZES if inputs.have_unknown_sizes else ():
            if not self._has_agreed:
                stretch = Stretch(size, "all but the first")
                yield Style(next(number), stretch=stretch)
        stretch = stretch if self._has_agreed else None
        if not self._edits:
            return
        plan: list[tuple[Any, float]] = [("mixed", 0)] * (runs // 2)
        plan += [("equal", value) for value in _EQUAL_VALUES]
        plan += [("focused", value) for value in inputs.numbers.special[: _SPECIAL_PER_RUN * runs]]
        plan += [("wide", 0)] * 2 * inputs.have_wide_integers
        yield from (Style(next(number), *choice, stretch) for choice in plan)
        for size in inputs.numbers.sizes if inputs.have_unknown_sizes else ():
            yield from (Style(next(number), stretch=Stretch(size, axes)) for axes in ("first", "last"))

    def _variations(self) -> Iterator[Case]:
        """Values drawn all at once seldom both reach a change and are unusual."""
        if (base := self._furthest[1]) is None:
            return
        for value in _VARIED_VALUES:
            for name, old in base.feeds.items():
                if name in self._inputs.by_tensor and is_number(old):
                    varied = np.full_like(old, fitted(value, old.dtype))
                    yield base._replace(feeds=base.feeds | {name: varied})

    def _searches(self) -> Iterator[Case]:
        """Changed nodes first. A branch that one search opens may show further comparisons."""
        edits, tried = self._edits, set()
        graphs = {"before": edits.before, "after": edits.after}
        while True:
            left = [target for target in self._seen if target not in tried and self._search.is_open(target)]
            changed = (t for t in left if t[1] in (edits.changed if t[0] == "after" else edits.replaced))
            target = next(chain(changed, left if self.covered < self.branches else ()), None)
            if target is None:
                return
            tried.add(target)
            for case in self._search.cases(target, graphs[target[0]], self._inputs.by_tensor):
                yield case._replace(may_be_long=True)

    def note_run(self, case: Case, old: Run, new: Run) -> None:
        gaps: dict[Target, Any] = {("before", node): gap for node, gap in old.watch.gaps.items()}
        gaps.update((("after", node), gap) for node, gap in new.watch.gaps.items())
        self._seen.update(dict.fromkeys(gaps))
        self._search.note(case, gaps)
        depth = (len(new.watch.reached), new.result.firings)
        is_ordinary = case.style and case.style.values == "small" and not case.large_inputs()
        if is_ordinary and not old.result.failure and not old.kernel_error() and depth > self._furthest[0]:
            self._furthest = (depth, case._replace(may_be_long=False))
        for branch, choices in old.result.detours.items():
            if branch not in self.covered and branch not in self._detours:
                self._detours[branch] = case._replace(choices={**case.choices, **choices})

    def note_agreement(self, old: Run) -> None:
        self._has_agreed = True
        self.covered |= old.result.covered & self.branches

    def note_too_long(self, case: Case, old: Run) -> None:
        """The large inputs behind the busiest comparison are probably what made the loop long."""
        large, gaps = case.large_inputs(), old.watch.gaps
        busiest = max(gaps, key=lambda node: gaps[node].firings, default=None)
        behind = large if busiest is None else inputs_behind(old.graph, old.graph[busiest], case.feeds)
        self._inputs.kept_small.update(set(large).intersection(behind) or large)


def _usable_examples(lineage: Lineage) -> dict[str, Any]:
    """An earlier stage may have removed or pinned an input, and this one may move an inner tensor."""
    graph, traits = lineage.before, dialect_of(lineage.before).traits

    def is_input_of_both(tensor: str) -> bool:
        nodes = (each.find(split_tensor_name(tensor)[0]) for each in (graph, lineage.after))
        return all(node and traits(node).input for node in nodes)

    kept = {name: value for name, value in graph.info.feeds.items() if is_input_of_both(name)}
    return {graph.tensor_name(tensor): value for tensor, value in resolve_feeds(graph, kept).items()}
