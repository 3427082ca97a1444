"""Runs a graph for its outputs, or for every value in it, and measures how far rounding moves those."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..dialects import dialect_of
from ..graph import Graph, Narrator, Node, Output, PasslensError
from ..graph.control import Loop
from ..graph.graph import split_tensor_name
from ..graph.tensors import to_array
from ..graph.values import Tensor
from ..isolation.worker import ForeignError
from ..runtime.faults import Fault
from ..runtime.frameworks.onnx_kernels import can_run_whole, run_whole
from ..runtime.observer import Observer
from ..runtime.pruning import default_fetches
from ..runtime.running import RunResult, execute
from ..runtime.settings import Settings
from ..runtime.tokens import Tag, Task, trips
from ..runtime.values import Value, byte_count, dereferenced, is_array, plain_value
from ..runtime.verification.tolerances import distance, is_float
from .examples import Example

Outputs = dict[str, Value] | str
"""By name; or why the run failed."""

Place = tuple[Output, tuple[int, ...]]
"""A value, and the trip of each loop around it."""

_MOST_BYTES = 2**30
_UNITS, _MARGIN = 4, 4
_PATTERNS = ("up", "down", "random")
_KEPT = 24
_MOST_TRIPS = 10_000


class Firing(NamedTuple):
    node: int
    tag: Tag
    inputs: Sequence[Value]
    outputs: Sequence[Value]

    def places(self) -> Iterator[tuple[Place, Value]]:
        for port, value in enumerate(self.outputs):
            if is_array(value):
                yield (Output(self.node, port), trips(self.tag)), value


class Noise(NamedTuple):
    """How large a difference rounding explains."""

    outputs: dict[str, float]
    """One that stepped runs did not compute is absent."""
    places: dict[Place, float]


class Recording(Observer):
    """Every live firing of one run, in order, for as long as their values fit in memory."""

    def __init__(
        self, graph: Graph, settings: Settings, narrator: Narrator, largest: float = math.inf
    ) -> None:
        """The run fails at a computed value of more than `largest` elements."""
        self._largest = largest
        self.graph, self._settings, self._narrator = graph, settings, narrator
        self.firings: list[Firing] = []
        self._bytes = 0
        self.outputs = _outputs_of(graph, execute(graph, settings, observer=self, narrator=narrator))

    def fired(self, task: Task) -> None:
        node, is_live = task.actor.node, task.actor.runs_its_node and not task.dead
        if is_live and task.outputs is not None and self._bytes < _MOST_BYTES:
            inputs, outputs = ([*map(dereferenced, values)] for values in (task.inputs, task.outputs))
            self.firings.append(Firing(node.id, task.iteration.tag, inputs, outputs))
            if node.inputs and not node.is_implicit:
                self._bytes += sum(map(byte_count, outputs))
                if any(is_array(value) and value.size > self._largest for value in outputs):
                    raise Fault("limit", f"`{node.name}` is too large on these inputs.", node)

    @cached_property
    def values(self) -> dict[Place, list[Value]]:
        """A function that is called from several places has several values at one."""
        found = defaultdict(list)
        for firing in self.firings:
            for place, value in firing.places():
                found[place].append(value)
        return dict(found)

    @cached_property
    def noise(self) -> Noise:
        """The run is repeated with every computed float moved by a few units in the last place."""
        noise = Noise(defaultdict(float), defaultdict(float))
        for pattern in _PATTERNS:
            again = Recording(self.graph, _perturbed(self.graph, self._settings, pattern), self._narrator)
            for place, values in again.values.items():
                for old, new in zip(self.values.get(place, ()), values, strict=False):
                    noise.places[place] = max(noise.places[place], _spread(old, new))
            if not (isinstance(self.outputs, str) or isinstance(again.outputs, str)):
                for name, old in self.outputs.items():
                    if is_array(old) or isinstance(old, list):
                        noise.outputs[name] = max(noise.outputs[name], _spread(old, again.outputs[name]))
        return noise


def _spread(old: Value, new: Value) -> float:
    if isinstance(old, list):
        return max(map(_spread, old, new if isinstance(new, list) else []), default=0.0)
    if old is new or not (is_array(old) and is_array(new)) or old.shape != new.shape or old.dtype == object:
        return 0.0
    moved = float(np.nan_to_num(distance(old, new), posinf=0).max(initial=0))
    return moved * _MARGIN if is_float(old) else moved


def _perturbed(graph: Graph, settings: Settings, pattern: str) -> Settings:
    random, traits = np.random.default_rng(0), dialect_of(graph).traits

    def moved(value: Value) -> Value:
        """Small whole numbers are exact, and may be exponents or sizes."""
        if not is_float(value) or value.dtype.kind == "c":
            return value
        unit = float(np.finfo(value.dtype).eps)
        signs = random.choice((-1, 1), value.shape) if pattern == "random" else 1 if pattern == "up" else -1
        with np.errstate(all="ignore"):
            is_exact = (value == np.rint(value)) & (np.abs(value) * unit < 1)
            return np.where(is_exact, value, value * (1 + signs * _UNITS * unit)).astype(value.dtype)

    assert settings.probe
    draw: Callable[..., Sequence[Value]] = settings.probe.adjust or (lambda task, outputs: outputs)

    def adjust(task: Task, outputs: Sequence[Value]) -> Sequence[Value]:
        node, outputs = task.actor.node, draw(task, outputs)
        is_computed = node.inputs and not (node.is_implicit or traits(node).forwards)
        return [*map(moved, outputs)] if is_computed else outputs

    feeds = {name: moved(value) for name, value in settings.feeds.items()}
    return replace(settings, feeds=feeds, probe=replace(settings.probe, adjust=adjust))


def _outputs_of(graph: Graph, result: RunResult) -> Outputs:
    if result.failure:
        return result.failure.message
    for effect in result.effects:
        if effect.kind == "error":
            return f"`{graph[effect.node].name}` fails: {effect.value}"
    return {name: plain_value(value) for name, value in result.values.items()}


def runs_whole(graph: Graph) -> bool:
    """Whether the framework's own runtime can be given the graph, which is faster than stepping."""
    is_onnx = graph.info.dialect == "onnx" and not graph.info.fetches
    return (
        is_onnx and can_run_whole(graph) and not any(_may_not_end(graph, node) for node in graph.all_nodes())
    )


def _may_not_end(graph: Graph, node: Node) -> bool:
    """Drawn inputs can make such a loop endless, and only a stepped run has a bound."""
    dialect = dialect_of(graph)
    loop = dialect.control(graph, node)
    if not isinstance(loop, Loop) or loop.scanned:
        return False
    return (
        loop.trip_count is None
        or not dialect.traits(graph[loop.trip_count.node]).constant
        or _is_huge(dialect.constant_value(graph[loop.trip_count.node]))
    )


def _is_huge(count: Tensor | None) -> bool:
    """Exporters write a `while` with the largest integer for its trip count."""
    return count is None or bool(np.any(to_array(count) > _MOST_TRIPS))


class Runner:
    """It keeps its latest runs, since the same original is compared with many results."""

    def __init__(self, narrator: Narrator) -> None:
        self.narrator = narrator
        self.record = lru_cache(_KEPT)(self._record)
        self._whole = lru_cache(_KEPT)(self._run_whole)

    def _record(self, graph: Graph, example: Example, like: Graph | None = None) -> Recording:
        """It fetches what `like` gives, as far as the graph still has that."""
        wanted = default_fetches(like or graph, keeps_variables=bool(graph.info.checkpoint))
        own = default_fetches(graph)
        fetches = tuple(name for name in wanted if name in own or graph.find(split_tensor_name(name)[0]))
        return Recording(graph, example.settings_for(graph, fetches), self.narrator)

    def outputs(
        self, graph: Graph, examples: tuple[Example, ...], like: Graph | None = None
    ) -> list[Outputs]:
        """A result is run as `like`, its original, was. So it fails if that runtime refuses to load it."""
        original = like or graph
        try:
            both_run_whole = runs_whole(original) and runs_whole(graph)
            if both_run_whole and isinstance(self._whole(original, examples), list):
                found = self._whole(graph, examples)
                return [found] * len(examples) if isinstance(found, str) else found
            return [self.record(graph, each, *filter(None, [like])).outputs for each in examples]
        except PasslensError as error:
            return [str(error)] * len(examples)

    def _run_whole(self, graph: Graph, examples: tuple[Example, ...]) -> list[Outputs] | str:
        feeds = [{name: plain_value(v) for name, v in each.feeds_for(graph).items()} for each in examples]
        try:
            return run_whole(graph, feeds, lambda: self.narrator.step("Still running."))
        except ForeignError as error:
            return str(error)

    def usable(self, graph: Graph, draws: list[list[Example]]) -> tuple[Example, ...]:
        """Of each draw, the first form that the graph runs on."""
        chosen: dict[int, Example] = {}
        for forms in zip(*draws, strict=True):
            left = {at: form for at, form in enumerate(forms) if at not in chosen}
            results = self.outputs(graph, tuple(left.values())) if left else []
            chosen |= {
                at: left[at] for at, each in zip(left, results, strict=True) if not isinstance(each, str)
            }
        return tuple(chosen[at] for at in sorted(chosen))
