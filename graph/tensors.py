"""Tensor attributes as NumPy arrays. NumPy is imported only here, so that loading a graph does without it."""

import math
import re
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from . import limits
from .dtypes import LAYOUTS, STRING, DType
from .errors import PasslensError
from .schema import message
from .values import Shape, Tensor

_NARROW = re.compile(r"bfloat16|float[468]_\w+|u?int[24]")


def numpy_type(dtype: DType) -> np.dtype[Any] | None:
    """How NumPy holds `dtype`: strings as bytes objects, bfloat16 as float32. None if it cannot."""
    layout = LAYOUTS.get(str(dtype.base))
    return np.dtype(layout[0]) if layout else None


def narrow_type(name: str) -> Any:
    """bfloat16, or a smaller type that NumPy lacks; None for any other name."""
    if not _NARROW.fullmatch(name):
        return None
    import ml_dtypes  # Imported lazily, since that takes most of a second.

    return getattr(ml_dtypes, name, None)


def to_array(tensor: Tensor) -> np.ndarray:
    """Decode a tensor. A short list of values repeats its last one, and an empty list means zeros."""
    dims, kind = tensor.shape.dims, numpy_type(tensor.dtype)
    if kind is None or dims is None or any(size < 0 for size in dims):
        raise PasslensError(f"a {tensor} tensor cannot be decoded")
    count = math.prod(dims)
    limits.TENSOR_ELEMENTS.check(count, f"a {tensor} tensor")
    tensor = Tensor(tensor.proto)  # A deferred one is read only once.
    try:
        if content := tensor.proto.tensor_content:
            is_text = tensor.dtype == STRING
            return (_packed_strings(content, count) if is_text else _stored_values(tensor, kind)).reshape(
                dims
            )
        values = _stored_values(tensor, kind)
        if len(values) < count:
            filler = values[-1] if len(values) else b"" if tensor.dtype == STRING else 0
            values = np.concatenate([values, np.full(count - len(values), filler, kind)])
        return values[:count].reshape(dims)
    except ValueError as error:
        raise PasslensError(f"the stored values do not fit a {tensor} tensor") from error


def _packed_strings(content: bytes, count: int) -> np.ndarray:
    """Each string's length as a varint, then all their bytes. Grappler stores folded constants so."""
    lengths, length, shift, start = [], 0, 0, 0
    while len(lengths) < count and start < len(content) and shift < 35:
        length |= (content[start] & 0x7F) << shift
        shift += 7
        if content[start] < 0x80:
            lengths.append(length)
            length = shift = 0
        start += 1
    if start + sum(lengths) != len(content):
        raise ValueError("the lengths do not add up")
    return np.array([content[a:b] for a, b in pairwise(accumulate(lengths, initial=start))], object)


def _stored_values(tensor: Tensor, kind: np.dtype[Any]) -> np.ndarray:
    name = str(tensor.dtype.base)
    field, content = LAYOUTS[name][1], tensor.proto.tensor_content
    listed = list(getattr(tensor.proto, field))
    if field == "half_val":
        bits = np.frombuffer(content, "<u2") if content else np.array(listed, "int64").astype("uint16")
        return bits.view(narrow_type(name) if name == "bfloat16" else kind).astype(kind, copy=False)
    if content:
        return np.frombuffer(content, kind.newbyteorder("<"))
    if kind.kind == "c":
        return np.array(listed, f"f{kind.itemsize // 2}").view(kind)
    return np.array(listed, "int64").astype(kind) if field == "int_val" else np.array(listed, kind)


def from_array(value: Any, dtype: DType) -> Tensor:
    """Encode anything that NumPy can turn into an array of `dtype`."""
    kind = numpy_type(dtype)
    if kind is None:
        raise PasslensError(f"a constant of type {dtype} cannot be written")
    array = np.asarray(value, kind)
    proto = message("TensorProto")(dtype=dtype.base)
    Shape(array.shape).write(proto.tensor_shape)
    field = LAYOUTS[str(dtype.base)][1]
    if dtype.base == STRING:
        proto.string_val.extend(item.encode() if isinstance(item, str) else item for item in array.flat)
    elif str(dtype.base) == "bfloat16":
        proto.tensor_content = array.astype(narrow_type("bfloat16")).tobytes()
    elif array.size == 1 and field != "half_val" and kind.kind != "c":
        getattr(proto, field).append(array.item())
    else:
        proto.tensor_content = array.astype(kind.newbyteorder("<")).tobytes()
    return Tensor(proto)
