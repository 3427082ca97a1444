"""Ops that work along axes."""

from collections.abc import Callable

import numpy as np

from ..values import Value
from .registry import KERNELS, Attributes, integers, register_kernel, type_of


def _extreme(x: Value, sign: int) -> Value:
    """What Max (-1) and Min (+1) give for no elements."""
    if x.dtype.kind == "f":
        return sign * np.inf
    return np.iinfo(x.dtype).max if sign > 0 else np.iinfo(x.dtype).min


def _reduction(function: Callable[..., Value], initial_sign: int = 0) -> Callable[..., Value]:
    def kernel(attrs: Attributes, x: Value, axes: Value) -> Value:
        start = {"initial": _extreme(x, initial_sign)} if initial_sign else {}
        reduced = function(x, axis=tuple(integers(axes)), keepdims=attrs["keep_dims"], **start)
        return np.asarray(reduced).astype(x.dtype)

    return kernel


KERNELS.update(
    All=_reduction(np.all),
    Any=_reduction(np.any),
    Max=_reduction(np.max, -1),
    Mean=_reduction(lambda x, **how: np.sum(x, **how) / np.sum(np.ones_like(x), **how)),
    Min=_reduction(np.min, +1),
    Prod=_reduction(np.prod),
    Sum=_reduction(np.sum),
)


@register_kernel("ArgMax")
def arg_max(attrs: Attributes, x: Value, axis: Value) -> Value:
    return np.argmax(x, int(axis)).astype(type_of(attrs, "output_type"))


@register_kernel("ArgMin")
def arg_min(attrs: Attributes, x: Value, axis: Value) -> Value:
    return np.argmin(x, int(axis)).astype(type_of(attrs, "output_type"))


@register_kernel("Softmax")
def softmax(attrs: Attributes, x: Value) -> Value:
    powers = np.exp(x - np.max(x, -1, keepdims=True))
    return powers / np.sum(powers, -1, keepdims=True)


@register_kernel("L2Loss")
def l2_loss(attrs: Attributes, x: Value) -> Value:
    return (np.sum(np.square(x)) / 2).astype(x.dtype)
