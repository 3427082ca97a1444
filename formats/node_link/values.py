"""Attribute values as JSON, and back.

A string, number, boolean, list or null is itself. Anything else is an object with one of the keys `type`,
`shape`, `tensor`, `func`, `placeholder`, `float` (for NaN and the infinities) or `bytes` (in base64).
"""

import base64
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from google.protobuf import json_format

from ...graph import PasslensError
from ...graph.dtypes import BOOL, FLOAT32, INT32, STRING, DType
from ...graph.schema import message, pool
from ...graph.types import OptionalType, SequenceType, TensorType, TokenType, TupleType, Type
from ...graph.values import AttrPlaceholder, FunctionRef, Shape, Tensor, encode


def to_json(value: Any) -> Any:
    match value:
        case DType():
            return {"type": int(value) if str(value).startswith("type") else str(value)}
        case Shape(dims):
            return {"shape": None if dims is None else list(dims)}
        case Tensor(proto):
            return {"tensor": json_format.MessageToDict(proto)}
        case FunctionRef(name, attrs):
            return {"func": name} | ({"attrs": {key: to_json(each) for key, each in attrs}} if attrs else {})
        case AttrPlaceholder(name):
            return {"placeholder": name}
        case tuple() | list():
            return [to_json(item) for item in value]
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case str() if value.encode(errors="ignore").decode() != value:
            return {"bytes": base64.b64encode(value.encode(errors="surrogateescape")).decode()}
    return value


def from_json(value: Any, kind: str = "", siblings: Mapping[str, Any] | None = None) -> Any:
    """Raises ValueError if no attribute can hold `value`.

    `kind` is what the op declares, such as `type` or `list(shape)`. It lets a file that was written by hand
    say just "int32", [2, 3], or 7 for a tensor, whose type is then the `dtype` among `siblings`.
    """
    try:
        converted = _convert(value, kind, siblings or {})
        if not isinstance(converted, Tensor):
            encode(converted, message("AttrValue")())
    except (TypeError, KeyError, AttributeError, OverflowError, json_format.Error, PasslensError) as error:
        raise ValueError(error) from error
    return converted


def _convert(value: Any, kind: str, siblings: Mapping[str, Any]) -> Any:
    match value:
        case {"type": int() as number}:
            return DType(number)
        case {"type": name}:
            return _dtype(name)
        case {"shape": dims}:
            return Shape(None if dims is None else tuple(-1 if size is None else int(size) for size in dims))
        case {"tensor": dict() as fields}:
            return Tensor(json_format.ParseDict(fields, message("TensorProto")()))
        case {"func": str() as name}:
            attrs = sorted(value.get("attrs", {}).items())
            return FunctionRef(name, tuple((key, _convert(each, "", {})) for key, each in attrs))
        case {"placeholder": str() as name}:
            return AttrPlaceholder(name)
        case {"float": spelled}:
            return float(spelled)
        case {"bytes": encoded}:
            return base64.b64decode(encoded).decode(errors="surrogateescape")
        case None:
            return None
        case _ if kind in ("type", "shape", "func"):
            return _convert({kind: value}, "", {})
        case _ if kind == "tensor":
            return _tensor(value, siblings.get("dtype"))
        case list() | tuple():
            items = tuple(
                _convert(item, kind[5:-1] if kind.startswith("list(") else "", {}) for item in value
            )
            return tuple(map(float, items)) if set(map(type, items)) == {int, float} else items
        case int() if kind == "float":
            return float(value)
    return value


def type_to_json(value_type: Type) -> Any:
    match value_type:
        case TensorType(dtype, dims):
            return {"dtype": to_json(dtype)["type"], "shape": None if dims is None else list(dims)}
        case TupleType(items):
            return {"tuple": list(map(type_to_json, items))}
        case SequenceType(element):
            return {"sequence": type_to_json(element)}
        case OptionalType(element):
            return {"optional": type_to_json(element)}
    return "token"


def type_from_json(value: Any) -> Type:
    match value:
        case {"dtype": dtype, "shape": None | list() as dims} if all(
            isinstance(d, int | str | None) for d in dims or ()
        ):
            return TensorType(_convert({"type": dtype}, "", {}), None if dims is None else tuple(dims))
        case {"tuple": list() as items}:
            return TupleType(tuple(map(type_from_json, items)))
        case {"sequence": element}:
            return SequenceType(type_from_json(element))
        case {"optional": element}:
            return OptionalType(type_from_json(element))
        case "token":
            return TokenType()
    raise ValueError(f"{value} is no type")


@cache
def _dtype(name: str) -> DType:
    spelled = name.upper() if name.upper().startswith("DT_") else f"DT_{name.upper()}"
    known = pool().FindEnumTypeByName("tensorflow.DataType").values_by_name.get(spelled)
    return DType(known.number) if known else DType.named(name)


def _tensor(value: Any, dtype: Any) -> Tensor:
    import numpy as np

    from ...graph.tensors import from_array

    if dtype is None:
        return from_array(
            value, {"b": BOOL, "i": INT32, "f": FLOAT32, "U": STRING}[np.asarray(value).dtype.kind]
        )
    return from_array(value, _convert(dtype, "type", {}))
