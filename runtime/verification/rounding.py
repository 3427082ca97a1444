"""Tells rounding from a real difference, by measuring how far rounding alone moves each result.

Reassociating `(x + 1000.1) - 1000.1` changes the result by 3e-5, and dropping `x * 1e-7` by far less, so no
fixed tolerance judges both rightly. Instead each graph runs again with the float operands of its changed
arithmetic moved by two units in the last place. A few times the resulting movement is put down to rounding.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...dialects import dialect_of
from ..tokens import Task
from ..values import Value, is_array
from .comparison import Run
from .tolerances import distance, is_float
from .watching import Watch, Watched

PATTERNS = ("alternating", "up", "random")
_UNITS, _MARGIN = 2, 4


def rounding_nodes(run: Run) -> set[int]:
    """The changed nodes that made floats in this run, other than by handing them on."""
    graph, dialect = run.graph, dialect_of(run.graph)
    nodes = ((graph[node_id], dialect.traits(graph[node_id])) for node_id in run.watch.rounding)
    return {
        node.id
        for node, traits in nodes
        if node.inputs and not (traits.steers or traits.forwards or dialect.control(graph, node))
    }


class Perturbing(Watch):
    def __init__(self, watched: Watched, labels: Any, nodes: set[int], pattern: str) -> None:
        super().__init__(watched, labels)
        self._nodes, self._pattern, self._random = nodes, pattern, np.random.default_rng(0)

    def started(self, task: Task) -> None:
        if task.actor.node.id in self._nodes and task.actor.runs_its_node:
            for slot, value in enumerate(task.inputs):
                if is_float(value):
                    factor = 1 + self._signs(slot, value) * _UNITS * float(np.finfo(value.dtype).eps)
                    task.inputs[slot] = np.asarray(value * factor, value.dtype)

    def _signs(self, slot: int, value: Value) -> Any:
        if self._pattern == "random":
            return self._random.choice((-1, 1), value.shape)
        return 1 if self._pattern == "up" or slot % 2 else -1


def noise_of(pairs: Iterable[tuple[Run, Run]]) -> dict[Hashable, Any]:
    """From pairs of a plain run and a perturbed one, how much of a difference to allow in each value."""
    noise: dict[Hashable, Any] = {}
    for plain, perturbed in pairs:
        moved = perturbed.values()
        for key, value in plain.values().items():
            other: Value = moved.get(key)
            if is_array(value) and is_array(other) and value.shape == other.shape and value.dtype != object:
                spread = np.nan_to_num(distance(value, other), posinf=0)
                spread = spread * _MARGIN if is_float(value) else spread
                known: Any = noise.get(key)
                noise[key] = (
                    np.maximum(known, spread) if getattr(known, "shape", None) == spread.shape else spread
                )
    return noise
