"""Ops that measure, make, join and rearrange tensors."""

import numpy as np

from ..values import Value
from .registry import Attributes, filled, integers, make_room, register_kernel, type_of


@register_kernel("Shape", "ShapeN")
def shape(attrs: Attributes, *tensors: Value) -> Value:
    return tuple(np.array(tensor.shape, type_of(attrs, "out_type")) for tensor in tensors)


@register_kernel("Size")
def size(attrs: Attributes, x: Value) -> Value:
    return type_of(attrs, "out_type").type(x.size)


@register_kernel("Rank")
def rank(attrs: Attributes, x: Value) -> Value:
    return np.int32(x.ndim)


@register_kernel("Reshape")
def reshape(attrs: Attributes, x: Value, sizes: Value) -> Value:
    return x.reshape(integers(sizes))


@register_kernel("ExpandDims")
def expand_dims(attrs: Attributes, x: Value, axis: Value) -> Value:
    return np.expand_dims(x, integers(axis)[0])


@register_kernel("Squeeze")
def squeeze(attrs: Attributes, x: Value) -> Value:
    return np.squeeze(x, attrs["squeeze_dims"] or None)


@register_kernel("Transpose")
def transpose(attrs: Attributes, x: Value, order: Value) -> Value:
    return np.transpose(x, integers(order))


@register_kernel("ReverseV2")
def reverse(attrs: Attributes, x: Value, axes: Value) -> Value:
    return np.flip(x, tuple(integers(axes)))


@register_kernel("Fill")
def fill(attrs: Attributes, sizes: Value, value: Value) -> Value:
    make_room(integers(sizes))
    return np.full(integers(sizes), value, value.dtype)


@register_kernel("ZerosLike")
def zeros_like(attrs: Attributes, x: Value) -> Value:
    return filled(x.shape, 0, x.dtype)


@register_kernel("OnesLike")
def ones_like(attrs: Attributes, x: Value) -> Value:
    return filled(x.shape, 1, x.dtype)


@register_kernel("Range")
def range_(attrs: Attributes, start: Value, limit: Value, delta: Value) -> Value:
    if delta == 0 or (start > limit if delta > 0 else start < limit):
        raise ValueError(f"steps of {delta} do not lead from {start} to {limit}")
    count = int(np.ceil((float(limit) - float(start)) / float(delta)))
    make_room([count])
    return (start + np.arange(count) * delta).astype(start.dtype)


@register_kernel("Tile")
def tile(attrs: Attributes, x: Value, multiples: Value) -> Value:
    if multiples.shape != (x.ndim,):
        raise ValueError(f"a tensor of rank {x.ndim} needs {x.ndim} multiples")
    make_room([x.size, *integers(multiples)])
    return np.tile(x, integers(multiples))


@register_kernel("BroadcastTo")
def broadcast_to(attrs: Attributes, x: Value, sizes: Value) -> Value:
    make_room(integers(sizes))
    return np.broadcast_to(x, integers(sizes))


@register_kernel("BroadcastGradientArgs")
def broadcast_gradient_args(attrs: Attributes, a: Value, b: Value) -> Value:
    """The axes along which each shape was stretched. Equal shapes have none."""
    shapes = (integers(a), integers(b))
    rank = len(np.broadcast_shapes(*shapes))
    padded = [np.array([1] * (rank - len(sizes)) + sizes) for sizes in shapes]
    return tuple(np.flatnonzero((sizes == 1) & (shapes[0] != shapes[1])).astype(a.dtype) for sizes in padded)


@register_kernel("Pad", "PadV2")
def pad(attrs: Attributes, x: Value, margins: Value, value: Value = 0) -> Value:
    make_room(np.array(x.shape) + margins.sum(axis=1))
    return np.pad(x, margins, constant_values=value) if x.ndim else x


@register_kernel("Pack")
def pack(attrs: Attributes, *parts: Value) -> Value:
    make_room([sum(part.size for part in parts)])
    return np.stack(parts, attrs["axis"])


@register_kernel("ConcatV2")
def concat_v2(attrs: Attributes, *inputs: Value) -> Value:
    return concat(attrs, inputs[-1], *inputs[:-1])


@register_kernel("Concat")
def concat(attrs: Attributes, axis: Value, *parts: Value) -> Value:
    make_room([sum(part.size for part in parts)])
    return np.concatenate(parts, int(axis))
