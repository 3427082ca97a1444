"""An attribute's value in a line or two."""

import math
from typing import Any

from ..dialects.literals import attribute_literal
from ..graph import PasslensError
from ..graph.values import Tensor
from ..graph.wording import printable

_LONGEST = 300
_MOST_ITEMS = 24
_MOST_DECODED = 2**22


def attribute_text(value: Any) -> str:
    text = printable(_spell(value))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _spell(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return attribute_literal(value)
        case str():
            return f'"{value[: 2 * _LONGEST]}"'
        case tuple() | list():
            more = [f"… {len(value) - _MOST_ITEMS:,} more"] if len(value) > _MOST_ITEMS else []
            return "[" + ", ".join([*map(_spell, value[:_MOST_ITEMS]), *more]) + "]"
        case Tensor():
            return f"{value} {_first_values(value)}".strip()
    return "unset" if value is None else str(value)


def _first_values(tensor: Tensor) -> str:
    import numpy as np

    from ..graph.tensors import to_array

    if tensor.shape.dims is None or math.prod(tensor.shape.dims) > _MOST_DECODED:
        return ""
    try:
        array = to_array(tensor)
    except PasslensError:
        return ""
    return " ".join(
        np.array2string(array, separator=", ", threshold=_MOST_ITEMS, edgeitems=2, precision=6).split()
    )
