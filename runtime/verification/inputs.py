"""Draws values for a graph's placeholders: small ones, and those at which its comparisons tip."""

import math
from collections.abc import Collection
from random import Random
from typing import Any

import numpy as np

from ...dialects.ports import output_type
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.ops import declared_shape
from ...graph import TOP, Graph, Node, Output, PasslensError
from ...graph.tensors import numpy_type, to_array
from ...graph.values import Tensor
from ..survey import survey_of

_COMPARISONS = frozenset({"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"})
_MOST_ELEMENTS = 4096
_MOST_THRESHOLDS = 200
_ENUMERATED_FLAGS = 3


class InputSource:
    """If some op has no kernel, only scalars get numbers: a guessed shape would just cause errors."""

    def __init__(self, graph: Graph, nodes: list[Node], fixed: Collection[Output], computable: bool) -> None:
        self._graph, self._computable = graph, computable
        frame_of = survey_of(graph, TOP).frame_of
        self._placeholders = [
            node
            for node in nodes
            if node.op in kinds.PLACEHOLDER and node.out() not in fixed and frame_of.get(node.id) == ""
        ]
        self._thresholds = _thresholds(graph, nodes)

    def draw(self, number: int, random: Random) -> dict[str, Any]:
        """The feeds of run `number`. The first eight runs try every setting of the first three flags."""
        feeds, flags, size = {}, 0, 1 + (number + 1) % 3
        for node in self._placeholders:
            kind = numpy_type(output_type(self._graph, node.out()))
            if kind is None or kind.kind not in "biuf" or (node.inputs and number % 3 == 2):
                continue
            shape = self._shape(node, kind, size)
            if shape is None:
                continue
            items = [self._item(kind, random) for _ in range(math.prod(shape))]
            if kind.kind == "b" and not shape and flags < _ENUMERATED_FLAGS:
                items, flags = [not (number ^ number >> flags if flags else number) & 1], flags + 1
            feeds[f"{node.name}:0"] = np.array(items).astype(kind).reshape(shape)
        return feeds

    def _shape(self, node: Node, kind: np.dtype[Any], size: int) -> tuple[int, ...] | None:
        dims = declared_shape(self._graph, node).dims
        if not self._computable:
            return () if dims == () or (dims is None and kind.kind == "b") else None
        shape = tuple(size if each < 0 else each for each in dims or ())
        return shape if math.prod(shape) <= _MOST_ELEMENTS and len(shape) <= 32 else None

    def _item(self, kind: np.dtype[Any], random: Random) -> float:
        if kind.kind == "b":
            return random.random() < 0.5
        if self._thresholds and random.random() < 0.3:
            return random.choice(self._thresholds) + random.choice((-1, 0, 0, 1))
        if kind.kind == "f":
            return random.randrange(-16, 25) / 4
        return random.choice((0, 1, 2, 2, 3, 3, 4, 5, 7, -2 if kind.kind == "i" else 6))


def _thresholds(graph: Graph, nodes: list[Node]) -> list[float]:
    compared = (graph[src] for node in nodes if node.op in _COMPARISONS for src, _ in node.inputs)
    found: set[float] = set()
    for source in compared:
        tensor = source.attrs.get("value") if source.op in kinds.CONST else None
        if isinstance(tensor, Tensor) and tensor.shape.dims == () and len(found) < _MOST_THRESHOLDS:
            try:
                value = to_array(tensor)
            except PasslensError:
                continue
            if value.dtype.kind in "iuf" and abs(float(value)) < 2**31 - 1:
                found.add(float(value))
    return sorted(found)
