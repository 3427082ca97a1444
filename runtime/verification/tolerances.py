"""When two values count as equal. Only floats have a tolerance, which follows their dtype."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...graph import PasslensError
from ..values import Value, fingerprint, is_array

DEFAULTS = {16: (1e-2, 1e-4), 32: (1e-5, 1e-10), 64: (1e-12, 1e-20)}
"""(rtol, atol) by the width of a float. `atol` can be this small because `rounding` measures cancellation."""


def is_float(value: Value) -> bool:
    return is_array(value) and value.dtype.kind in "fc"


def is_number(value: Value) -> bool:
    return is_array(value) and value.dtype.kind in "iuf"


@dataclass(frozen=True)
class Tolerances:
    """`new` agrees with `old` if |new - old| <= atol + rtol * |old|. None stands for the dtype's default."""

    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not 0 <= value < math.inf:
                raise PasslensError(f"{name} must be a finite number that is not negative, not {value}")

    def of(self, kind: np.dtype[Any]) -> tuple[float, float]:
        rtol, atol = _defaults(kind)
        return rtol if self.rtol is None else self.rtol, atol if self.atol is None else self.atol

    def agree(self, old: Value, new: Value, noise: Any = None, *, finite_only: bool = False) -> bool:
        if not (is_array(old) and is_array(new)):
            return fingerprint(old) == fingerprint(new)
        if old.dtype != new.dtype or old.shape != new.shape:
            return False
        return not self.mismatches(old, new, noise, finite_only=finite_only).any()

    def mismatches(self, old: Value, new: Value, noise: Any = None, *, finite_only: bool = False) -> Any:
        """Which elements differ, in arrays of one dtype and shape. NaN equals NaN.

        `noise` is how far rounding alone moves each element. It is allowed too, unless `rtol` has been set
        below its default. `finite_only` passes over the elements where `old` is NaN or infinite.
        """
        if old.dtype.kind not in "fc":
            unequal = np.asarray(old != new)
            return unequal if noise is None else unequal & (distance(old, new) > noise)
        rtol, atol = self.of(old.dtype)
        allowed = atol if noise is None or rtol < _defaults(old.dtype)[0] else atol + noise
        with np.errstate(all="ignore"):
            is_close = distance(old, new) <= allowed + rtol * distance(old, 0)
        is_same = (old == new) | (np.isnan(old) & np.isnan(new))
        return ~np.where(np.isfinite(old), is_close, is_same | finite_only)


def distance(a: Value, b: Value) -> Any:
    """|a - b| in double precision."""
    wide = np.complex128 if a.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        return np.abs(np.asarray(a, wide) - np.asarray(b, wide))


def _defaults(kind: np.dtype[Any]) -> tuple[float, float]:
    return DEFAULTS[min(np.finfo(kind).bits, 64)]
