"""Types on the lines of a picture, and the types that a stage changed."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ...dialects.types import types_of
from ...graph import Graph, Output
from ...graph.changes import Changes
from ...graph.types import UNKNOWN_TYPE, TensorType, Type
from ..layout import Point
from ..options import LARGE

Rect = tuple[float, float, float, float]
"""Left, top, right, bottom."""

_HEIGHT = 10
_BESIDE = 5
_CELL = 64
_MOST_STARTS = 400
_MOST_COMPARED = 3000


def retyped_values(before: Graph, after: Graph, changes: Changes) -> dict[Output, tuple[Type, Type]]:
    """Followed downstream from the first of the changed nodes, for as long as types differ."""
    old, new = types_of(before), types_of(after)
    is_fair = old.is_inferred == new.is_inferred
    most = _MOST_STARTS if len(after.by_id) <= LARGE else _MOST_STARTS // 10
    pairs = changes.changed.values()
    redefined = (b.id for a, b in pairs if a.op != b.op or a.attrs is not b.attrs or a.types != b.types)
    rewired = (b.id for a, b in pairs if a.inputs != b.inputs)
    pending = list(dict.fromkeys(islice(chain(redefined, rewired), most)))
    seen, found = set(pending), {}
    for compared, node_id in enumerate(pending):
        if compared == _MOST_COMPARED:
            break
        if before[node_id].op != after[node_id].op and len(old.outputs(before[node_id])) > 1:
            continue  # Its ports mean something else now.
        for value in new.outputs(after[node_id]):
            if _differ(old.of(value), new.of(value), is_fair):
                found[value] = old.of(value), new.of(value)
                readers = {edge.dst for edge in after.uses(node_id) if edge.dst in before} - seen
                seen |= readers
                pending += readers
    return found


def _differ(old: Type, new: Type, is_fair: bool) -> bool:
    """What is known of only one is no change. Nor is an unknown size, unless both were inferred alike."""
    if not (isinstance(old, TensorType) and isinstance(new, TensorType)):
        return old != new and UNKNOWN_TYPE not in (old, new)
    if old.dtype and new.dtype and old.dtype != new.dtype:
        return True
    if old.dims is None or new.dims is None:
        return False
    sizes = zip(old.dims, new.dims, strict=False)
    return len(old.dims) != len(new.dims) or any(a != b and (is_fair or None not in (a, b)) for a, b in sizes)


class Room:
    """Finds places for labels beside lines, clear of every box, line and other label."""

    def __init__(self, width: float) -> None:
        self._width = width
        self._taken: dict[int, list[Rect]] = {}

    def take(self, rect: Rect) -> None:
        for band in _bands(rect):
            self._taken.setdefault(band, []).append(rect)

    def take_route(self, route: list[Point]) -> None:
        for (x0, y0), (x1, y1) in pairwise(route):
            self.take((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))

    def beside(self, route: list[Point], width: float) -> Point | None:
        """The left and the middle of a label, as near to the start of the line as there is room."""
        for x, y in _stations(route):
            for left in (x + _BESIDE, x - _BESIDE - width):
                rect = (left, y - _HEIGHT / 2, left + width, y + _HEIGHT / 2)
                if 0 <= left <= self._width - width and self._is_free(rect):
                    self.take(rect)
                    return left, y
        return None

    def _is_free(self, rect: Rect) -> bool:
        left, top, right, bottom = rect
        near = (other for band in _bands(rect) for other in self._taken.get(band, ()))
        return not any(left < r and lf < right and top < b and t < bottom for lf, t, r, b in near)


def _bands(rect: Rect) -> range:
    return range(int(rect[1] // _CELL), int(rect[3] // _CELL) + 1)


def _stations(route: list[Point]) -> Iterator[Point]:
    """A few points on each piece that runs down. Beside a curve, they are its outer corners."""
    for (x0, y0), (x1, y1) in pairwise(route):
        for y in range(int(y0) + 6, int(min(y1 - 4, y0 + 40)), 8):
            yield from {(x0, y), (x1, y)} if abs(x1 - x0) < 30 else ()
