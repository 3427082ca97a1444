"""Two-dimensional slices of a tensor, spelled as in NumPy: `0,:,:,3` or `0,8:16,:,3`."""

import re
from typing import NamedTuple

import numpy as np

from ..graph import PasslensError

_PART = re.compile(r"(-?\d{1,12})|(-?\d{1,12})?:(-?\d{1,12})?")


class Plane(NamedTuple):
    values: np.ndarray
    rows: range
    columns: range
    """The positions in the whole tensor."""
    is_thinned: bool


class Slicing(NamedTuple):
    shape: tuple[int, ...]
    parts: tuple[int | range, ...]
    """For each axis an index or, for at most two, a range."""

    @classmethod
    def parse(cls, text: str, shape: tuple[int, ...]) -> "Slicing":
        """For a tensor with elements. With no text, the neighbouring axes that make the largest square."""
        if not text.strip():
            first = max(range(len(shape) - 1), key=lambda axis: min(shape[axis : axis + 2]), default=0)
            return cls(shape, tuple(range(n) if 0 <= at - first < 2 else 0 for at, n in enumerate(shape)))
        words = text.strip("[] ").replace(" ", "").split(",")
        if len(words) != len(shape):
            raise PasslensError(f"A slice of this tensor has {len(shape)} parts, separated by commas.")
        parts = tuple(map(_part, words, shape))
        if sum(isinstance(part, range) for part in parts) > 2:
            raise PasslensError("A slice can have at most two ranges.")
        return cls(shape, parts)

    def __str__(self) -> str:
        return ",".join(
            str(part) if isinstance(part, int) else ":" if len(part) == size else f"{part.start}:{part.stop}"
            for part, size in zip(self.parts, self.shape, strict=True)
        )

    def moved(self, axis: int, by: int) -> "Slicing":
        part = self.parts[axis]
        assert isinstance(part, int)
        return self._replace(
            parts=(*self.parts[:axis], (part + by) % self.shape[axis], *self.parts[axis + 1 :])
        )

    def through(self, index: tuple[int, ...]) -> "Slicing":
        """The parallel slice that holds an element."""
        parts = zip(self.parts, index, self.shape, strict=True)
        return self._replace(parts=tuple(at if isinstance(part, int) else range(n) for part, at, n in parts))

    def plane(self, array: np.ndarray, longest: int) -> Plane:
        """Along a side of more than `longest` elements, only every nth is taken."""
        parts = [p if isinstance(p, int) else p[:: (len(p) - 1) // longest + 1] for p in self.parts]
        index = tuple(p if isinstance(p, int) else slice(p.start, p.stop, p.step) for p in parts)
        *_, rows, columns = range(1), range(1), *(part for part in parts if isinstance(part, range))
        values = np.asarray(array[(*index, ...)]).reshape(len(rows), len(columns))
        return Plane(values, rows, columns, rows.step > 1 or columns.step > 1)


def _part(word: str, size: int) -> int | range:
    match = _PART.fullmatch(word)
    if match is None:
        raise PasslensError(f"‘{word[:40]}’ is neither an index nor a range such as 2:8.")
    index, start, stop = (None if number is None else int(number) for number in match.groups())
    part = range(size)[start:stop] if index is None else range(size)[index:][: -size <= index]
    if not part:
        raise PasslensError(f"‘{word}’ is outside an axis of size {size:,}.")
    return part if index is None else part[0]
