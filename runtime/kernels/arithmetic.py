"""Elementwise arithmetic, comparisons and matrix products."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ...graph.dialect import op_set
from ..values import Value
from .registry import KERNELS, Attributes, Unsupported, make_room, register_kernel, type_of


def _divisor(x: Value) -> Value:
    if x.dtype.kind in "iu" and not (x.all() if x.ndim else x):
        raise ZeroDivisionError("integer division by zero")
    return x


def _truncated_quotient(x: Value, y: Value) -> Value:
    return (x - np.fmod(x, _divisor(y))) // y if x.dtype.kind in "iu" else np.trunc(x / y)


def _quotient(x: Value, y: Value) -> Value:
    return _truncated_quotient(x, y) if x.dtype.kind in "iu" else x / y


def _floored_quotient(x: Value, y: Value) -> Value:
    """TensorFlow floors the rounded quotient, so 1.0 by 0.1 is 10, where NumPy's `//` gives 9."""
    return x // _divisor(y) if x.dtype.kind in "iu" else np.floor(x / y)


def _remainder(x: Value, y: Value) -> Value:
    return np.fmod(x, _divisor(y))


def _or_zero(is_zero: Value, result: Value) -> Value:
    return np.where(is_zero, np.zeros_like(result), result)


_NAMED_AS_IN_NUMPY = op_set("""
    Abs Ceil Cos Cosh Exp Expm1 Floor IsFinite IsInf IsNan Log Log1p Rint Sign Sin Sinh Sqrt Square Tan Tanh
""")
UNARY: dict[str, Callable[[Value], Value]] = {
    **{op: getattr(np, op.lower()) for op in _NAMED_AS_IN_NUMPY},
    "Acos": np.arccos,
    "Asin": np.arcsin,
    "Atan": np.arctan,
    "Elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "Inv": np.reciprocal,
    "Invert": np.invert,
    "LogicalNot": np.logical_not,
    "Neg": operator.neg,
    "Reciprocal": np.reciprocal,
    "Relu": lambda x: np.maximum(x, x.dtype.type(0)),
    "Relu6": lambda x: np.clip(x, x.dtype.type(0), x.dtype.type(6)),
    "Round": np.round,
    "Rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
    "Sigmoid": lambda x: np.reciprocal(np.ones_like(x) + np.exp(-x)),
    "Softplus": lambda x: np.logaddexp(x, np.zeros_like(x)),
}

BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Atan2": np.arctan2,
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "Div": _quotient,
    "DivNoNan": lambda x, y: _or_zero(y == 0, x / y),
    "Equal": operator.eq,
    "FloorDiv": _floored_quotient,
    "FloorMod": lambda x, y: x % _divisor(y),
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mod": _remainder,
    "Mul": operator.mul,
    "MulNoNan": lambda x, y: _or_zero(y == 0, x * y),
    "NotEqual": operator.ne,
    "Pow": np.power,
    "RealDiv": _quotient,
    "ReluGrad": lambda gradient, x: gradient * (x > 0),
    "SigmoidGrad": lambda y, gradient: gradient * y * (np.ones_like(y) - y),
    "SquaredDifference": lambda x, y: (x - y) * np.conj(x - y),
    "Sub": operator.sub,
    "TanhGrad": lambda y, gradient: gradient * (np.ones_like(y) - y * y),
    "TruncateDiv": _truncated_quotient,
    "TruncateMod": _remainder,
}


def _unary(function: Callable[[Value], Value]) -> Callable[..., Value]:
    return lambda attrs, x: function(x)


def _binary(function: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    def kernel(attrs: Attributes, x: Value, y: Value) -> Value:
        if x.dtype != y.dtype:
            raise TypeError(f"its inputs are {x.dtype} and {y.dtype}, but must have one type")
        if x.ndim and y.ndim:
            try:
                make_room(np.broadcast_shapes(x.shape, y.shape))
            except ValueError:
                if attrs.get("incompatible_shape_error", True):
                    raise
                return np.bool_(function is operator.ne)
        elif x.dtype == object and function is operator.add:
            raise Unsupported  # A string that doubles in a loop would escape the limit on memory.
        return function(x, y)

    return kernel


KERNELS.update({op: _unary(function) for op, function in UNARY.items()})
KERNELS.update({op: _binary(function) for op, function in BINARY.items()})


@register_kernel("AddN", "AccumulateNV2")
def add_n(attrs: Attributes, *terms: Value) -> Value:
    if len({term.shape for term in terms}) > 1:
        raise ValueError("its inputs must have one shape")
    return reduce(operator.add, terms)


@register_kernel("BiasAdd")
def bias_add(attrs: Attributes, value: Value, bias: Value) -> Value:
    trailing = value.ndim - 2 if attrs["data_format"] == "NCHW" else 0
    return value + bias.reshape(-1, *[1] * trailing)


@register_kernel("Cast")
def cast(attrs: Attributes, x: Value) -> Value:
    kind = type_of(attrs, "DstT")
    if attrs.get("Truncate") and x.dtype.kind in "fc" and kind.kind in "fc":
        raise Unsupported  # It drops the bits that NumPy would round.
    return (x if kind.kind == "c" else x.real).astype(kind)


@register_kernel("ClipByValue")
def clip(attrs: Attributes, x: Value, low: Value, high: Value) -> Value:
    if x.dtype.kind == "c":
        raise Unsupported
    return np.maximum(np.minimum(x, high), low)


@register_kernel("LeakyRelu")
def leaky_relu(attrs: Attributes, x: Value) -> Value:
    return np.where(x > 0, x, x * x.dtype.type(attrs["alpha"]))


@register_kernel("Select")
def select(attrs: Attributes, condition: Value, x: Value, y: Value) -> Value:
    """A vector of conditions picks whole rows."""
    return select_v2(attrs, condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@register_kernel("SelectV2")
def select_v2(attrs: Attributes, condition: Value, x: Value, y: Value) -> Value:
    make_room(np.broadcast_shapes(condition.shape, x.shape, y.shape))
    return np.where(condition, x, y)


@register_kernel("MatMul")
def mat_mul(attrs: Attributes, a: Value, b: Value) -> Value:
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError(f"its inputs must be matrices, but have shapes {list(a.shape)} and {list(b.shape)}")
    return _product(a.T if attrs["transpose_a"] else a, b.T if attrs["transpose_b"] else b)


@register_kernel("BatchMatMul", "BatchMatMulV2")
def batch_mat_mul(attrs: Attributes, a: Value, b: Value) -> Value:
    def adjoint(x: Value, wanted: Any) -> Value:
        return np.conj(np.swapaxes(x, -1, -2)) if wanted else x

    return _product(adjoint(a, attrs["adj_x"]), adjoint(b, attrs["adj_y"]))


def _product(a: Value, b: Value) -> Value:
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"matrices of shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    make_room((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]))
    return a @ b


@register_kernel("ToBool")
def to_bool(attrs: Attributes, x: Value) -> Value:
    """A scalar is false if it is zero or empty, and any other tensor if it has no elements."""
    return np.bool_(x.size if x.ndim else x.item())
