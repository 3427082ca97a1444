"""The types, literals and weights of an exported program."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from ...graph import PasslensError, limits
from ...graph.dtypes import UNKNOWN, DType
from ...graph.schema import Proto
from ...graph.types import Dimension, TensorType
from ...graph.values import DeferredTensor, Tensor
from ..faults import reading
from ..raw_values import dtype_named, exact_float, tensor_header
from ..sources.files import File

_SCALAR_TYPES = {
    1: ("uint8", 1), 2: ("int8", 1), 3: ("int16", 2), 4: ("int32", 4), 5: ("int64", 8), 6: ("float16", 2),
    7: ("float32", 4), 8: ("float64", 8), 10: ("complex64", 8), 11: ("complex128", 16), 12: ("bool", 1),
    13: ("bfloat16", 2), 28: ("uint16", 2), 29: ("float8_e4m3fn", 1), 30: ("float8_e5m2", 1),
    31: ("float8_e4m3fnuz", 1), 32: ("float8_e5m2fnuz", 1), 34: ("uint32", 4), 35: ("uint64", 8),
}  # fmt: skip
"""With the bytes of one element."""
_ENUMS = {
    "as_layout": (
        "",
        "sparse_coo",
        "sparse_csr",
        "sparse_csc",
        "sparse_bsr",
        "sparse_bsc",
        "mkldnn",
        "strided",
    ),
    "as_memory_format": ("", "contiguous_format", "channels_last", "channels_last_3d", "preserve_format"),
}
_STRIDED = 7
_LONGEST_SIZE = 2000
_ATOM = re.compile(r"Symbol\('(\w+)'[^()]*\)|Integer\((-?\d+)\)")
_INNERMOST = re.compile(r"(\w+)\(([^()]*)\)")
_OPERATORS = {"Add": " + ", "Mul": "*", "FloorDiv": "//", "Mod": "%", "PythonMod": "%", "Pow": "**"}


def dtype_of(number: int) -> DType:
    return dtype_named(_SCALAR_TYPES[number][0]) if number in _SCALAR_TYPES else UNKNOWN


def only_field(union: Mapping[str, Any]) -> tuple[str, Any]:
    [(kind, value)] = union.items()
    return kind, value


def tensor_type(meta: Mapping[str, Any]) -> TensorType:
    return TensorType(dtype_of(meta["dtype"]), tuple(map(_size, meta["sizes"])))


def _size(size: Mapping[str, Any]) -> Dimension:
    kind, value = only_field(size)
    return int(value) if kind == "as_int" else symbolic_size(value["expr_str"])


@lru_cache(maxsize=1024)
def symbolic_size(text: str) -> str | None:
    """`4*s0` for SymPy's `Mul(Integer(4), Symbol('s0'))`. It is never evaluated."""
    if len(text) > _LONGEST_SIZE:
        return None

    def respelled(call: re.Match[str]) -> str:
        name, terms = call[1], call[2].split(", ")
        if name not in _OPERATORS:
            return f"{name.lower()}[{','.join(terms)}]"
        if name != "Add":
            terms = [each if re.fullmatch(r"-?\w+", each) else f"[{each}]" for each in terms]
        return _OPERATORS[name].join(terms)

    text, count = _ATOM.sub(lambda atom: atom[1] or atom[2], text), 1
    while count:
        text, count = _INNERMOST.subn(respelled, text)
    return text.replace("[", "(").replace("]", ")").replace("+ -", "- ")


def literal(kind: str, value: Any) -> Any:
    """An argument that is no value of the graph. A kind that is not known here is kept as it stands."""
    match kind, value:
        case "as_none", _:
            return None
        case "as_float", _:
            return exact_float(float(value))  # It may be the text `Infinity`.
        case "as_scalar_type", _:
            return dtype_of(value) or f"scalar type {value}"
        case "as_device", _:
            return str(value["type"]) + ("" if value.get("index") is None else f":{value['index']}")
        case _, int() if kind in _ENUMS and 0 < value < len(_ENUMS[kind]):
            return _ENUMS[kind][value]
        case _, list():
            return tuple(
                literal("as_float" if "float" in kind and not isinstance(each, list) else kind, each)
                for each in value
            )
        case _, dict():
            return {key: literal("", each) for key, each in value.items()}
    return exact_float(value) if isinstance(value, float) else value


def weight_value(entry: Mapping[str, Any] | None, files: Mapping[str, File]) -> Tensor | str:
    """A tensor that is read when someone looks, or else why it cannot be. `files` lie beside the list."""
    file = files.get(entry["path_name"]) if entry else None
    if entry is None or file is None:
        return "not read: the archive does not have it as plain bytes"
    meta = entry["tensor_meta"]
    if entry["use_pickle"] or not meta:
        return "not read: it is a pickle"
    if meta["dtype"] not in _SCALAR_TYPES or meta["layout"] != _STRIDED:
        return "not read: its type or layout is unknown"
    dims, strides = (tuple(int(each["as_int"]) for each in meta[key]) for key in ("sizes", "strides"))
    offset, width = int(meta["storage_offset"]["as_int"]), _SCALAR_TYPES[meta["dtype"]][1]
    last = offset + sum((size - 1) * stride for size, stride in zip(dims, strides, strict=True))
    if min((offset, *dims, *strides)) < 0 or (all(dims) and (last + 1) * width > file.size):
        return "not read: its file is too short"
    fill = partial(_fill, file, dims, strides, offset, width)
    return DeferredTensor(tensor_header(dtype_of(meta["dtype"]), dims), fill, None)


def _fill(
    file: File, dims: tuple[int, ...], strides: tuple[int, ...], offset: int, width: int, proto: Proto
) -> None:
    import numpy as np

    limits.TENSOR_ELEMENTS.check(math.prod(dims), f"the tensor in {file.name}")
    if not all(dims):
        return
    with reading(file.name), file.open() as stream:  # Not `read`, which would take some weights for gzip.
        data = stream.read(file.size)
    try:
        view = np.ndarray(dims, f"V{width}", data, offset * width, tuple(each * width for each in strides))
    except (TypeError, ValueError, OverflowError):
        raise PasslensError(f"{file.name} does not fit the shape of its tensor") from None
    proto.tensor_content = view.tobytes()
