"""Attribute values from the bytes and numbers of formats that have no protobuf messages."""

import struct
from functools import cache

from ..graph.dtypes import FLOAT64, UNKNOWN, DType
from ..graph.schema import Proto, message
from ..graph.values import Shape, Tensor


@cache
def dtype_named(name: str) -> DType:
    try:
        return DType.named(name)
    except KeyError:
        return UNKNOWN


def tensor_header(dtype: DType, dims: tuple[int, ...]) -> Proto:
    proto = message("TensorProto")(dtype=dtype)
    Shape(dims).write(proto.tensor_shape)
    return proto


def raw_tensor(dtype: DType, dims: tuple[int, ...], content: bytes) -> Tensor:
    """`content` is little-endian, in row-major order."""
    proto = tensor_header(dtype, dims)
    proto.tensor_content = content
    return Tensor(proto)


def exact_float(value: float) -> float | Tensor:
    """A double. Float attributes compare in single precision, so one that needs more becomes a scalar."""
    if value == 0 or not abs(value) < float("inf"):
        return value
    if 1e-37 < abs(value) < 1e38 and value == float(f"{value:.6g}"):
        return value
    return raw_tensor(FLOAT64, (), struct.pack("<d", value))
