"""One way in which two matched nodes differ, and how to say it."""

import math
from typing import Any

from ...graph import PasslensError
from ...graph.changes import Detail
from ...graph.values import Tensor

_MOST_ELEMENTS, _LONGEST_VALUE = 8, 120
WEIGHT = "weight"
"""The `what` of a variable whose value in the checkpoint differs."""


def describe(detail: Detail) -> str:
    old, new = spell_value(detail.old), spell_value(detail.new)
    if old == new:
        return f"{detail.what} ({old}) differs in its content"
    return f"{detail.what} {old} → {new}"


def spell_value(value: Any) -> str:
    if isinstance(value, tuple):
        text = f"[{', '.join(map(spell_value, value[:_LONGEST_VALUE]))}]"
    elif isinstance(value, Tensor):
        text = f"{value} {_values(value)}".strip()
    else:
        text = "none" if value is None else str(value)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _values(tensor: Tensor) -> str:
    from ...graph.tensors import to_array

    try:
        return (
            " ".join(str(to_array(tensor)).split())
            if math.prod(tensor.shape.dims or ()) <= _MOST_ELEMENTS
            else ""
        )
    except PasslensError:
        return ""
