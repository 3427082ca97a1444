"""Small constants and attribute values as Python text. Weights are never decoded."""

import json
import math
import struct
from typing import Any

from ..graph.dtypes import LAYOUTS, DType
from ..graph.values import FunctionRef, Tensor
from ..graph.wording import printable

MOST_ELEMENTS = 8
_LONGEST_FLOAT = 10
_LONGEST_STRING = 40
_PACKING = {
    "float32": "f", "float64": "d", "bool": "?", "string": "", "int8": "b", "int16": "h", "int32": "i",
    "int64": "q", "uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q", "float16": "H",
    "bfloat16": "H",
}  # fmt: skip


def small_value(tensor: Tensor | None) -> Any:
    """A scalar, or nested lists of a few. None for anything larger, or damaged."""
    if tensor is None or (dtype := str(tensor.dtype)) not in _PACKING:
        return None
    dims = tensor.shape.dims
    if dims is None or len(dims) > 2 or not all(0 <= size <= MOST_ELEMENTS for size in dims):
        return None
    if (count := math.prod(dims)) > MOST_ELEMENTS:
        return None
    if content := tensor.proto.tensor_content:
        layout = f"<{count}{_PACKING[dtype]}"
        if dtype == "string" or len(content) != struct.calcsize(layout):
            return None
        values = list(struct.unpack(layout, content))
    else:
        values = list(getattr(tensor.proto, LAYOUTS[dtype][1])[:count])
        zero = {"bool": False, "string": b"", "float32": 0.0, "float64": 0.0}.get(dtype, 0)
        values += [values[-1] if values else zero] * (count - len(values))
    if dtype in ("float16", "bfloat16"):
        values = [_half(bits, dtype) for bits in values]
    if dtype in ("float32", "float16", "bfloat16"):
        values = list(map(_shortest, values))
    if len(dims) == 2:
        return [values[row * dims[1] : (row + 1) * dims[1]] for row in range(dims[0])]
    return values if dims else values[0]


def literal(value: Any) -> str:
    """A value from `small_value`, or an attribute."""
    if isinstance(value, bytes):
        value = value[: 4 * _LONGEST_STRING + 4].decode(errors="replace")
    match value:
        case str():
            text = value if len(value) <= _LONGEST_STRING else value[: _LONGEST_STRING - 1] + "…"
            return printable(json.dumps(text, ensure_ascii=False))
        case list() | tuple():
            more = ["…"] * (len(value) > MOST_ELEMENTS)
            return f"[{', '.join([*map(literal, value[:MOST_ELEMENTS]), *more])}]"
        case Tensor():
            small = small_value(value)
            return str(value) if small is None else literal(small)
        case float():
            return repr(value)
        case DType() | FunctionRef():
            return printable(str(value))
    return printable(str(value)[: 2 * _LONGEST_STRING])


def short_float(value: float) -> str:
    """As Python prints it; or, where that is too long for a label, rounded and marked so."""
    text = repr(value)
    return text if len(text) <= _LONGEST_FLOAT else f"≈{value:.4g}"


def attribute_literal(value: Any) -> str:
    """Files hold float attributes in single precision."""
    return literal(_shortest(value) if isinstance(value, float) and abs(value) < 1e38 else value)


def _half(bits: int, dtype: str) -> float:
    stored = struct.pack("<H", bits & 0xFFFF)
    return (struct.unpack("<e", stored) if dtype == "float16" else struct.unpack("<f", b"\0\0" + stored))[0]


def _shortest(value: float) -> float:
    """The shortest decimal that is the same float32: 0.1, not 0.10000000149."""
    if not abs(value) < 3.4e38:
        return value
    stored = struct.pack("<f", value)
    shorter = (float(f"{value:.{digits}g}") for digits in range(6, 10))
    return next((each for each in shorter if struct.pack("<f", each) == stored), value)
