"""Numbers for what a run would leave opaque although it may hold anything: variables, random ops, arguments.

Each depends only on the run's seed and on a name that both graphs share, so both get the same.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from ...dialects import dialect_of
from ...graph import Graph
from ...graph.dtypes import FLOAT32, UNKNOWN
from ...graph.tensors import numpy_type
from ...graph.values import Shape
from ..tokens import Task
from ..values import Opaque, Ref, Value, Variable, is_array
from .inputs import Numbers, Sizes, Style, drawable_input
from .tensorflow_ops import random_range


@dataclass
class StandIns:
    numbers: Numbers
    style: Style
    seed: int
    most_elements: int
    weights: Mapping[str, Any]
    """By node name, the variables that may not be drawn: their stored value, or None to stay opaque."""
    was_used: bool = field(default=False, init=False)

    def __call__(self, task: Task, outputs: Sequence[Value]) -> Sequence[Value]:
        """What a node gives in place of `outputs`. This is a `Probe.adjust`."""
        if len(outputs) != 1 or is_array(value := outputs[0]):
            return outputs
        graph, node = task.actor.graph, task.actor.node
        traits = dialect_of(graph).traits(node)
        if traits.weight:
            self._fill(task, value.variable if type(value) is Ref else value)
        elif type(value) is Opaque:
            drawn = self._argument(graph, task, value) if traits.input else self._random(graph, task, value)
            return outputs if drawn is None else (drawn,)
        return outputs

    def _fill(self, task: Task, variable: Value) -> None:
        node = task.actor.node
        if type(variable) is not Variable or variable.is_set or is_array(variable.value):
            return
        if node.name in self.weights:
            value = self.weights[node.name]
        else:
            kind, dims = numpy_type(node.attr("dtype", FLOAT32)), node.attr("shape", Shape(())).dims
            value = None if kind is None or dims is None else self._draw(variable.name, kind, dims)
        if value is not None:
            variable.value = value

    def _argument(self, graph: Graph, task: Task, value: Opaque) -> Any:
        """The arguments of a function's dump are matched by position, so they cannot be fed by name."""
        found = drawable_input(graph, task.actor.node) if "index" in task.actor.node.attrs else None
        return found and self._draw(
            value.name, found.kind, Sizes(self.style.number).shape(found.dims, found.kind)
        )

    def _draw(self, name: str, kind: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        if kind.kind not in "biuf" or not self._fits(shape):
            return None
        self.was_used = True
        array = self.numbers.array(kind, shape, self.style, Random(f"{self.seed} {name}"))
        if kind.kind == "f" and len(shape) > 1 and array.size:  # So that deep networks do not overflow.
            array /= math.sqrt(array.size / shape[-1])
        return array

    def _random(self, graph: Graph, task: Task, value: Opaque) -> Any:
        node = task.actor.node
        bounds, kind = random_range(graph, node), numpy_type(node.attr("dtype", UNKNOWN))
        if not bounds or kind is None or len(task.inputs) != 1 or not is_array(task.inputs[0]):
            return None
        shape = tuple(task.inputs[0].ravel().tolist())
        if task.inputs[0].dtype.kind != "i" or not self._fits(shape):
            return None
        self.was_used = True
        generator = np.random.default_rng([abs(self.seed), int.from_bytes(value.key)])
        return np.asarray(generator.uniform(*bounds, shape), kind)

    def _fits(self, shape: tuple[int, ...]) -> bool:
        return min(shape, default=0) >= 0 and math.prod(shape) <= self.most_elements and len(shape) <= 32
