"""Attribute values as plain Python, and their conversion from and to AttrValue.

| AttrValue     | Python                                                  |
| s             | str; bytes that are not UTF-8 survive as lone surrogates |
| i, f, b       | int, float, bool                                        |
| type, shape   | DType, Shape                                            |
| tensor, func  | Tensor, FunctionRef                                     |
| placeholder   | AttrPlaceholder                                         |
| list; nothing | tuple; None                                             |
"""

import copy
import hashlib
import math
import struct
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import methodcaller
from typing import Any

from .dtypes import DType
from .schema import Proto


@dataclass(frozen=True, slots=True)
class Shape:
    """Sizes, with -1 for an unknown one; None if even the rank is unknown."""

    dims: tuple[int, ...] | None

    @classmethod
    def read(cls, proto: Proto) -> "Shape":
        return cls(None if proto.unknown_rank else tuple(dim.size for dim in proto.dim))

    def write(self, proto: Proto) -> None:
        proto.SetInParent()
        proto.unknown_rank = self.dims is None
        for size in self.dims or ():
            proto.dim.add(size=size)

    def allows(self, sizes: tuple[int, ...]) -> bool:
        if self.dims is None:
            return True
        return len(sizes) == len(self.dims) and all(
            d < 0 or d == s for d, s in zip(self.dims, sizes, strict=True)
        )

    def __str__(self) -> str:
        if self.dims is None:
            return "[*]"
        return "[" + ", ".join("?" if size < 0 else str(size) for size in self.dims) + "]"


class Tensor:
    """A TensorProto, left encoded. `graph.tensors` decodes it when someone looks."""

    __slots__ = ("_proto",)
    __match_args__ = ("proto",)

    def __init__(self, proto: Proto) -> None:
        self._proto = proto

    @property
    def proto(self) -> Proto:
        return self._proto

    @property
    def dtype(self) -> DType:
        return DType(self._proto.dtype)

    @property
    def shape(self) -> Shape:
        return Shape.read(self._proto.tensor_shape)

    @property
    def digest(self) -> bytes:
        """Equal just for tensors that are encoded alike."""
        return hashlib.sha256(self.proto.SerializeToString(deterministic=True)).digest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Tensor) and self.proto == other.proto)

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))

    def __repr__(self) -> str:
        return f"{self.dtype}{self.shape}"


class DeferredTensor(Tensor):
    """A tensor whose values stay in another framework's message, or on disk, and are read each time."""

    __slots__ = ("_digest", "_fill", "source")

    def __init__(self, header: Proto, fill: Callable[[Proto], None], source: Proto) -> None:
        """`header` has the dtype and the shape, and `fill` adds the values to a copy of it."""
        super().__init__(header)
        self._fill, self._digest, self.source = fill, b"", source

    @property
    def proto(self) -> Proto:
        whole = copy.copy(self._proto)
        self._fill(whole)
        return whole

    @property
    def digest(self) -> bytes:
        self._digest = self._digest or super().digest
        return self._digest


@dataclass(frozen=True, slots=True)
class FunctionRef:
    name: str
    attrs: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def read(cls, proto: Proto) -> "FunctionRef":
        return cls(proto.name, tuple((key, decode(proto.attr[key])) for key in sorted(proto.attr)))

    def write(self, proto: Proto) -> None:
        proto.name = self.name
        for key, value in self.attrs:
            encode(value, proto.attr[key])

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class AttrPlaceholder:
    """Stands for an attribute of the enclosing function."""

    name: str

    def __str__(self) -> str:
        return f"${self.name}"


def structure(value: Any) -> Hashable:
    """Equal just when two attribute values are, in nested lists and dicts too.

    A NaN equals a NaN, 0.0 differs from -0.0 and 1 from True. Floats compare as files store them, in
    single precision.
    """
    if isinstance(value, float):
        return float, _single_precision(value)
    if isinstance(value, str | bytes):
        return _stored(value)
    if isinstance(value, tuple | list):
        return tuple, *map(structure, value)
    if isinstance(value, Mapping):
        return Mapping, frozenset((key, structure(item)) for key, item in value.items())
    if isinstance(value, Tensor):
        return Tensor, value.digest
    if isinstance(value, FunctionRef):
        return FunctionRef, value.name, structure(dict(value.attrs))
    return type(value), value


def _single_precision(value: float) -> bytes:
    try:
        return struct.pack("<f", math.nan if math.isnan(value) else value)
    except OverflowError:
        return struct.pack("<f", math.copysign(math.inf, value))


def _read_list(proto: Proto) -> tuple[Any, ...]:
    items: list[Any] = []
    for field, values in proto.ListFields():
        items += map(_READERS[field.name], values[:])  # Iterating the field itself ends in a slow IndexError.
    return tuple(items)


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": methodcaller("decode", "utf-8", "surrogateescape"),
    "i": int,
    "f": float,
    "b": bool,
    "type": lru_cache(maxsize=256)(DType),
    "shape": Shape.read,
    "tensor": Tensor,
    "func": FunctionRef.read,
    "placeholder": AttrPlaceholder,
    "list": _read_list,
}
_SCALAR_FIELDS: dict[type, str] = {str: "s", bytes: "s", int: "i", float: "f", bool: "b", DType: "type"}
_MESSAGE_FIELDS: dict[type, str] = {
    Shape: "shape",
    Tensor: "tensor",
    DeferredTensor: "tensor",
    FunctionRef: "func",
}


def decode(proto: Proto) -> Any:
    field = proto.WhichOneof("value")
    return _READERS[field](getattr(proto, field)) if field else None


def encode(value: Any, proto: Proto) -> None:
    """Store `value` in the AttrValue `proto`."""
    proto.Clear()
    if type(value) is str:
        proto.s = value.encode("utf-8", "surrogateescape")
    elif field := _SCALAR_FIELDS.get(type(value)):
        setattr(proto, field, value)
    elif field := _MESSAGE_FIELDS.get(type(value)):
        _write(value, getattr(proto, field))
    elif isinstance(value, AttrPlaceholder):
        proto.placeholder = value.name
    elif isinstance(value, tuple | list):
        proto.list.SetInParent()
        for item in value:
            if field := _SCALAR_FIELDS.get(type(item)):
                getattr(proto.list, field).append(_stored(item))
            elif field := _MESSAGE_FIELDS.get(type(item)):
                _write(item, getattr(proto.list, field).add())
            else:
                raise TypeError(f"a list attribute cannot hold a {type(item).__name__}")
    elif value is not None:
        raise TypeError(f"an attribute cannot hold a {type(value).__name__}")


def _stored(value: Any) -> Any:
    return value.encode(errors="surrogateescape") if isinstance(value, str) else value


def _write(value: Shape | Tensor | FunctionRef, proto: Proto) -> None:
    if isinstance(value, Tensor):
        proto.CopyFrom(value.proto)
    else:
        value.write(proto)
