"""The inputs on which two graphs are compared."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, product
from random import Random
from typing import Any

import numpy as np

from ..dialects import dialect_of
from ..graph import Graph, PasslensError
from ..graph.control import Branch
from ..graph.graph import split_tensor_name
from ..runtime.borrowing import restores_variables
from ..runtime.feeds import resolve_feeds
from ..runtime.frameworks.checkpoints import variable_values
from ..runtime.settings import Probe, Settings
from ..runtime.values import is_array
from ..runtime.verification.inputs import Inputs, Numbers, Style, constants_in, fitted
from ..runtime.verification.stand_ins import StandIns
from ..runtime.verification.tolerances import is_float, is_number
from ..runtime.verification.verdict import Counterexample
from .operands import operands_of

_LARGEST = 2**27
_STEPS, _STEPS_PER_NODE = 50_000, 12
_MOST_FED = 2**23
_MOST_FED_IN_ALL = 2**21
_STYLES = [
    *(Style(number) for number in range(8)),
    *(Style(number, "mixed") for number in range(4)),
    *(Style(0, "equal", value) for value in (0, 1, -2)),
]
_MOST_SPECIAL, _MOST_BEHIND, _MOST_CONSTANTS = 26, 40, 4
_IMAGE_SIZE = 32
_KNOB_VALUES, _LARGEST_KNOB = (16, 0.5, 0), 4


@dataclass(frozen=True, eq=False)
class Example:
    feeds: Mapping[str, Any]
    """By the name of the value."""
    settings: Settings = field(default_factory=Settings)
    """What else decided the run in which verification saw a difference."""

    @classmethod
    def of(cls, found: Counterexample) -> "Example":
        return cls(by_value_name(found.before.graph, found.feeds), found.before.settings)

    def feeds_for(self, graph: Graph) -> dict[str, Any]:
        """In the graph's own dtypes, and without the inputs that it has lost or pinned."""
        return by_value_name(
            graph, {name: value for name, value in self.feeds.items() if _takes(graph, name)}
        )

    def settings_for(self, graph: Graph, fetches: tuple[str, ...]) -> Settings:
        """Variables that have no checkpoint, and random ops, get the same numbers in every graph."""
        probe = self.settings.probe or Probe(
            adjust=StandIns(Numbers([]), Style(0), 0, _LARGEST, graph.cached(_stored_weights))
        )
        labels = {node.id: node.name for node in graph.by_id.values()}
        return replace(
            self.settings,
            feeds=self.feeds_for(graph),
            fetches=fetches,
            init=tuple(filter(graph.find, self.settings.init)),
            max_steps=max(self.settings.max_steps or 0, _STEPS + _STEPS_PER_NODE * len(graph.by_id)),
            probe=replace(probe, labels=labels, largest=_LARGEST, borrows=True),
        )


def _stored_weights(graph: Graph) -> Mapping[str, Any]:
    return variable_values(graph) if restores_variables(graph) else {}


def by_value_name(graph: Graph, feeds: Mapping[str, Any]) -> dict[str, Any]:
    return {graph.value_name(tensor): value for tensor, value in resolve_feeds(graph, feeds).items()}


def _takes(graph: Graph, name: str) -> bool:
    try:
        node = graph[graph.tensor(name).node]
    except PasslensError:
        return False
    is_named = node.is_implicit or node.name == split_tensor_name(name)[0] or graph.info.names_values
    return is_named and (node.is_implicit or not dialect_of(graph).traits(node).constant)


def draws(graph: Graph, fixed: Mapping[str, Any]) -> Iterator[list[Example]]:
    """As verification draws them. Each comes with tamer forms of itself, for a model that refuses it."""
    numbers = Numbers(constants_in((graph, node) for node in graph.all_nodes()))
    given = Example(fixed).feeds_for(graph)
    inputs = Inputs(graph, graph.nodes(), resolve_feeds(graph, given), numbers, _MOST_FED)
    dims = {graph.value_name(each.node.out()): each.dims or () for each in inputs.by_tensor.values()}
    special = (Style(at, "focused", value) for at, value in enumerate(numbers.special[:_MOST_SPECIAL]))
    random, elements = Random(0), 0
    for style in [*_STYLES, *special] if dims else _STYLES[:1]:
        drawn = by_value_name(graph, inputs.draw(style, random))
        as_flags = {name: _as_flags(value) for name, value in drawn.items()}
        as_images = {name: _enlarged(value, dims[name]) for name, value in as_flags.items()}
        yield [Example(feeds | given) for feeds in (drawn, as_flags, as_images)]
        elements += sum(map(np.size, drawn.values()))
        if elements > _MOST_FED_IN_ALL and style.number:
            return


def steered(graph: Graph, base: Example, fixed: Collection[str]) -> Iterator[Example]:
    """`base`, with an input that a branch depends on set to a constant near its test, or beside that."""
    dialect, operands = dialect_of(graph), operands_of(graph)
    controls = (dialect.control(graph, node) for node in graph.all_nodes())
    for selector in dict.fromkeys(each.selector for each in controls if isinstance(each, Branch)):
        behind = [selector.node] if selector else []
        for node_id in islice(behind, _MOST_BEHIND):
            sources = [operands[node_id].node] if node_id in operands else graph[node_id].producers()
            behind += (source for source in dict.fromkeys(sources) if source not in behind)
        nodes = [graph[node_id] for node_id in behind]
        names = [graph.value_name(node.out()) for node in nodes if dialect.traits(node).input]
        constants = constants_in((graph, node) for node in nodes)[:_MOST_CONSTANTS]
        for name in (name for name in names if is_number(base.feeds.get(name)) and name not in fixed):
            old = base.feeds[name]
            for value in (each + offset for each in constants for offset in (0, 1, -1)):
                yield Example({**base.feeds, name: np.full_like(old, fitted(value, old.dtype))})


def tuned(base: Example, fixed: Collection[str]) -> Iterator[Example]:
    """`base`, with its few-element floats as sizes, ratios and zeros: they are thresholds and the like."""
    floats = (name for name, value in base.feeds.items() if is_float(value) and name not in fixed)
    knobs = [name for name in floats if base.feeds[name].size <= _LARGEST_KNOB]
    for values in product(_KNOB_VALUES, repeat=len(knobs)) if knobs else ():
        chosen = {
            name: np.full_like(base.feeds[name], value) for name, value in zip(knobs, values, strict=True)
        }
        yield Example({**base.feeds, **chosen})


def _as_flags(value: Any) -> Any:
    """Integers are often masks, or indices into a table of two rows."""
    return value % 2 if is_array(value) and value.dtype.kind in "iu" else value


def _enlarged(value: Any, dims: tuple[Any, ...]) -> Any:
    """Convolutions need room."""
    sizes = [size if isinstance(size, int) else _IMAGE_SIZE for size in dims]
    return np.resize(value, sizes) if dims and np.prod(sizes) <= _MOST_FED else value
