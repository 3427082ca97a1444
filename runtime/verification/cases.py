"""What each pair of runs is given.

1. Inputs that the caller does not fix take the graph's example feeds in the first two runs, and are then
   drawn at random. Those that cannot be drawn keep their example, or stay opaque.
2. If branches remain uncovered, two runs leave every input opaque and choose opposite branches.
3. A branch that an opaque predicate has so far always passed by gets a run of its own: the one that came
   there, again, but choosing the other way. Chance alone seldom gets several branches deep.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from ...dialects.tensorflow import kinds
from ...graph import Node
from ...graph.graph import split_tensor_name
from ..feeds import resolve_feeds
from ..running import RunResult
from .inputs import InputSource
from .lineage import Lineage
from .lost_edges import LostOrder, lost_orderings
from .scope import branches_of

_EXAMPLE_RUNS = 2


class Case(NamedTuple):
    feeds: dict[str, Any]
    seed: int
    choices: Mapping[str, int] = {}
    lost: LostOrder = LostOrder()
    has_opaque_inputs: bool = False


class Cases:
    def __init__(
        self, lineage: Lineage, nodes: list[Node], feeds: Mapping[str, Any], computable: bool
    ) -> None:
        self._lineage, graph = lineage, lineage.before
        fixed = resolve_feeds(graph, feeds)
        self._fixed = {graph.tensor_name(tensor): value for tensor, value in fixed.items()}
        self._examples = _usable_examples(lineage)
        self._inputs = InputSource(graph, nodes, fixed, computable)
        self._detours: dict[tuple[Any, int], Case] = {}
        self.branches, self.covered = branches_of(graph, nodes), set()

    def generate(self, runs: int, seed: int) -> Iterator[Case]:
        """Each depends on what has been noted of those before it."""
        delays = list(islice(lost_orderings(self._lineage), runs)) or [LostOrder()]
        random = Random(seed)
        for number in range(runs):
            drawn = self._inputs.draw(number, random)
            feeds = drawn | self._examples if number < _EXAMPLE_RUNS else self._examples | drawn
            yield Case(feeds | self._fixed, seed * 1000 + number, lost=delays[number // 2 % len(delays)])
        for number in (runs, runs + 1):
            if self.covered < self.branches:
                yield Case(self._fixed, seed * 1000 + number, has_opaque_inputs=True)
        tried = set()
        for _ in range(runs):
            left = self.branches - self.covered - tried
            if branch := next((each for each in self._detours if each in left), None):
                tried.add(branch)
                yield self._detours[branch]

    def note(self, case: Case, result: RunResult) -> None:
        """The graphs agreed on `case`, and this is what the original did."""
        self.covered |= result.covered & self.branches
        for branch, choices in result.detours.items():
            if branch not in self.covered and branch not in self._detours:
                self._detours[branch] = case._replace(choices={**case.choices, **choices})


def _usable_examples(lineage: Lineage) -> dict[str, Any]:
    """An earlier stage may have removed or pinned an input, and this one may move an inner tensor."""
    graph = lineage.before

    def is_input_of_both(tensor: str) -> bool:
        nodes = (each.find(split_tensor_name(tensor)[0]) for each in (graph, lineage.after))
        return all(node and node.op in kinds.PLACEHOLDER for node in nodes)

    kept = {name: value for name, value in graph.info.feeds.items() if is_input_of_both(name)}
    return {graph.tensor_name(tensor): value for tensor, value in resolve_feeds(graph, kept).items()}
