"""What is said of a tensor in place of its elements, and of the change from one tensor to another."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_CHUNK = 2**20  # So that summarising a large tensor takes little memory.


@dataclass(frozen=True, slots=True)
class Summary:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    minimum: float | None = None
    maximum: float | None = None
    mean: float | None = None
    """Of the finite elements, or of their magnitudes if they are complex. None if there are none."""
    nans: int = 0
    infinities: int = 0
    zeros: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"{'string' if self.dtype == object else self.dtype}{list(self.shape)}"


def as_real(array: np.ndarray) -> np.ndarray:
    """Numbers that can be ordered: a complex number's magnitude, and a truth as 0 or 1."""
    return np.abs(array) if array.dtype.kind == "c" else array.view("uint8") if array.dtype == bool else array


def summarise(value: Any) -> Summary:
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        return Summary(array.dtype, array.shape)
    flat, lows, highs = array.reshape(-1), [], []
    total = 0.0
    nans = infinities = zeros = 0
    with np.errstate(all="ignore"):
        for start in range(0, flat.size, _CHUNK):
            chunk = as_real(flat[start : start + _CHUNK])
            zeros += int(np.count_nonzero(chunk == 0))
            low, high = chunk.min().item(), chunk.max().item()
            if not (math.isfinite(low) and math.isfinite(high)):
                nans += int(np.count_nonzero(np.isnan(chunk)))
                infinities += int(np.count_nonzero(np.isinf(chunk)))
                chunk = chunk[np.isfinite(chunk)]
                if not chunk.size:
                    continue
                low, high = chunk.min().item(), chunk.max().item()
            lows.append(low)
            highs.append(high)
            total += float(chunk.sum(dtype="float64"))
    spread = (min(lows), max(highs), total / (flat.size - nans - infinities)) if lows else (None, None, None)
    return Summary(array.dtype, array.shape, *spread, nans, infinities, zeros)


class Change(NamedTuple):
    changed: int
    """How many elements differ. A NaN equals a NaN."""
    position: tuple[int, ...] | None = None
    """Where the largest change is, or for strings the first."""
    old: Any = None
    new: Any = None
    largest: float | None = None
    """Infinite if an element became, or stopped being, a NaN or an infinity. None for strings."""


def change_between(old: np.ndarray, new: np.ndarray) -> Change | None:
    """None if they cannot be compared element by element."""
    if old.shape != new.shape or (old.dtype == object) != (new.dtype == object):
        return None
    positions = np.flatnonzero((old != new) & ((old == old) | (new == new)))
    if not positions.size:
        return Change(0)
    at, largest = positions[0], None
    if old.dtype != object:
        distances = np.abs(difference(old.reshape(-1)[positions], new.reshape(-1)[positions]))
        distances[np.isnan(distances)] = np.inf
        at, largest = positions[distances.argmax()], float(distances.max())
    index = tuple(int(each) for each in np.unravel_index(at, old.shape))
    return Change(positions.size, index, old[index], new[index], largest)


def difference(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """In a type wide enough that integers do not wrap."""
    with np.errstate(all="ignore"):
        return np.asarray(np.subtract(new, old, dtype=np.result_type(old, new, "float64")))
