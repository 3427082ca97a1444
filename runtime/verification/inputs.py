"""Draws values for the inputs of a graph in any dialect. It reads only traits, types and constants."""

import math
from collections.abc import Collection, Iterable
from itertools import islice
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np

from ...dialects import dialect_of
from ...dialects.ports import output_type
from ...graph import Graph, Node, Output, PasslensError
from ...graph.tensors import numpy_type, to_array
from ...graph.types import Dimension, TensorType

SMALL = 60
"""Up to this magnitude a number neither overflows `exp` nor makes a loop long."""

_ALWAYS_TRIED = (0, -1, 1, -7, 13, 0.5, -2.5, 100, -100, 1e4, -1e6, 1e6, 1e-4, -1e-9)
_NEAREST_CONSTANTS, _MOST_CONSTANTS, _MOST_READ_ELEMENTS = 4, 24, 4096
_WIDE_INTEGER = 2**53 + 1
"""No narrower type holds it, or the largest int32 that it is fitted to."""
_USUAL_SIZE, _LONGEST_STRETCH, _STRETCHES = 8, 4096, 3
_ENUMERATED_FLAGS = 3
_MOST_RANK = 32
_ITEM_BY_ITEM = 64
_SIZE_RULES = ("equal", "by axis", "distinct", "equal", "one", "by axis")


class Stretch(NamedTuple):
    """A size for some of the unknown dimensions of each input."""

    size: int
    axes: Literal["first", "last", "all but the first"]

    def covers(self, axis: int, rank: int) -> bool:
        return {"first": axis == 0, "last": axis == rank - 1}.get(self.axes, axis > 0)


class Style(NamedTuple):
    """What kind of values one run gets."""

    number: int
    """Counts the runs. It decides the boolean flags and the sizes of unknown dimensions."""
    values: Literal["small", "mixed", "focused", "equal", "wide"] = "small"
    """Small numbers; any special values; mostly `focus`; nothing but `focus`; or some very large integers."""
    focus: float = 0
    stretch: Stretch | None = None


class Input(NamedTuple):
    node: Node
    kind: np.dtype[Any]
    dims: tuple[Dimension, ...] | None


def constants_in(nodes: Iterable[tuple[Graph, Node]]) -> list[float]:
    """The first numbers that these nodes hold: all of a small tensor, and the extremes of a larger one."""
    found: dict[float, None] = {}
    for graph, node in nodes:
        tensor = dialect_of(graph).constant_value(node)
        if tensor is None or not 0 < math.prod(tensor.shape.dims or (1,)) <= _MOST_READ_ELEMENTS:
            continue
        try:
            array = to_array(tensor)
        except PasslensError:
            continue
        if array.dtype.kind in "iuf":
            items = array.flat if array.size <= _NEAREST_CONSTANTS else (array.min(), array.max())
            found.update(dict.fromkeys(item.item() for item in items if np.isfinite(item)))
        if len(found) >= _MOST_CONSTANTS:
            break
    return list(found)


class Numbers:
    """Draws arrays. `special` lists the values worth a run of their own, the most promising first."""

    def __init__(self, constants: list[float]) -> None:
        def around(centres: list[float]) -> list[float]:
            return [centre + offset for centre in centres for offset in (0, 1, -1)]

        nearest, others = constants[:_NEAREST_CONSTANTS], constants[_NEAREST_CONSTANTS:]
        wider = [value for c in nearest for value in (-c, c + 0.5, c - 0.5, 2 * c + 1)]
        self.special = list(dict.fromkeys([*around(nearest), *_ALWAYS_TRIED, *wider, *around(others)]))
        self._small_constants = [value for value in around(constants) if abs(value) <= SMALL]
        lengths = (
            abs(c) for c in constants if isinstance(c, int) and _USUAL_SIZE <= abs(c) <= _LONGEST_STRETCH
        )
        self.sizes = [length + 1 for length in islice(lengths, _STRETCHES)]
        """Just past the integers that may bound a dimension, such as the end of a slice."""

    def array(self, kind: np.dtype[Any], shape: tuple[int, ...], style: Style, random: Random) -> Any:
        count = math.prod(shape)
        items = [self._item(kind, style, random) for _ in range(min(count, _ITEM_BY_ITEM))]
        array = np.array([fitted(item, kind) for item in items], kind)
        if count > _ITEM_BY_ITEM:
            array = np.random.default_rng(random.getrandbits(32)).choice(array, count)
        return array.reshape(shape)

    def _item(self, kind: np.dtype[Any], style: Style, random: Random) -> float:
        if kind.kind == "b":
            return random.random() < 0.5
        if style.values == "equal" or (style.values == "focused" and random.random() < 0.5):
            return style.focus
        if style.values == "wide" and kind.kind != "f" and random.random() < 0.7:
            return _WIDE_INTEGER
        if style.values == "mixed" and random.random() < 0.6:
            return random.choice(self.special)
        if self._small_constants and random.random() < 0.25:
            return random.choice(self._small_constants)
        if kind.kind == "f":
            return random.randrange(-16, 25) / 4 if random.random() < 0.7 else random.uniform(-4, 6)
        return random.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, 7, -3 if kind.kind == "i" else 6))


def fitted(value: float, kind: np.dtype[Any]) -> float:
    """The nearest value that `kind` can hold."""
    if kind.kind == "b":
        return bool(value)
    if kind.kind == "f":
        return min(max(value, float(np.finfo(kind).min)), float(np.finfo(kind).max))
    return min(max(round(value), np.iinfo(kind).min), np.iinfo(kind).max)


def drawable_input(graph: Graph, node: Node) -> Input | None:
    """None unless the node gives booleans or real numbers. An input that has no dtype is given floats."""
    dtype, stored = output_type(graph, node.out()), dialect_of(graph).stored_type(graph, node.out())
    kind = numpy_type(dtype) if dtype else np.dtype(np.float32)
    if kind is None or kind.kind not in "biuf" or not isinstance(stored, TensorType):
        return None
    return Input(node, kind, stored.dims)


class Inputs:
    """The inputs among `nodes` that are not `fixed`. One of more than `most_elements` is left out."""

    def __init__(
        self,
        graph: Graph,
        nodes: Iterable[Node],
        fixed: Collection[Output],
        numbers: Numbers,
        most_elements: int,
    ) -> None:
        traits = dialect_of(graph).traits
        free = (node for node in nodes if traits(node).input and node.out() not in fixed)
        drawable = filter(None, (drawable_input(graph, node) for node in free))
        self.by_tensor = {graph.tensor_name(each.node.out()): each for each in drawable}
        self.numbers, self._most_elements = numbers, most_elements
        self.kept_small: set[str] = set()
        """Inputs that get no large values, since those made a loop too long."""

    @property
    def have_unknown_sizes(self) -> bool:
        return any(not isinstance(size, int) for each in self.by_tensor.values() for size in each.dims or ())

    @property
    def have_wide_integers(self) -> bool:
        return any(each.kind.kind in "iu" and each.kind.itemsize > 2 for each in self.by_tensor.values())

    def draw(self, style: Style, random: Random) -> dict[str, Any]:
        """By tensor name. The first eight runs try every setting of the first three flags."""
        feeds, flags, number, sizes = {}, 0, style.number, Sizes(style.number, style.stretch)
        for name, (node, kind, dims) in self.by_tensor.items():
            shape = sizes.shape(dims, kind)
            has_default = bool(node.inputs)
            if (has_default and number % 3 == 2) or len(shape) > _MOST_RANK:
                continue
            if kind.kind == "b" and not shape and flags < _ENUMERATED_FLAGS:
                feeds[name] = np.array(not (number ^ number >> flags if flags else number) & 1)
                flags += 1
            elif math.prod(shape) <= self._most_elements:
                feeds[name] = self.numbers.array(kind, shape, style, random)
        numeric = [name for name, value in feeds.items() if value.dtype.kind != "b" and value.size]
        if style.values == "focused" and numeric:
            chosen = feeds[random.choice(numeric)]
            chosen.flat[0] = fitted(style.focus, chosen.dtype)
        for name in self.kept_small.intersection(numeric):
            feeds[name] = np.asarray(np.fmod(feeds[name], SMALL))
        return feeds


class Sizes:
    """Chooses the unknown dimensions of one run.

    Inputs often need equal sizes, as for a batch, but equal sizes hide a transposition. So the runs take
    turns: all equal, one size for each axis, all distinct, and all 1. A named dimension has one size.
    """

    def __init__(self, number: int, stretch: Stretch | None = None) -> None:
        self._stretch = stretch
        self._number, self._rule = number, _SIZE_RULES[number % len(_SIZE_RULES)]
        self._named: dict[str, int] = {}
        self._chosen = 0

    def shape(self, dims: tuple[Dimension, ...] | None, kind: np.dtype[Any]) -> tuple[int, ...]:
        if dims is None:  # Usually a scalar.
            dims = (None, None) if kind.kind == "f" and self._number % 6 == 5 else ()
        return tuple(self._size(dimension, axis, len(dims)) for axis, dimension in enumerate(dims))

    def _size(self, dimension: Dimension, axis: int, rank: int) -> int:
        if isinstance(dimension, int):
            return dimension
        self._chosen += 1
        by_rule = {"equal": 2 + self._number % 4, "by axis": 2 + axis, "distinct": 2 + self._chosen % 7}
        size = by_rule.get(self._rule, 1)
        if self._stretch:
            size = self._stretch.size if self._stretch.covers(axis, rank) else 2
        return self._named.setdefault(dimension, size) if dimension else size
