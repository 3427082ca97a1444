"""HLO's shapes, such as `f32[2,3]{1,0}` and tuples of them, and the values of its constants."""

import math
import re
import struct
from functools import lru_cache
from typing import Any, NamedTuple

from ...graph.dtypes import UNKNOWN, DType
from ...graph.schema import message
from ...graph.types import TensorType, TokenType, Type
from ...graph.values import Tensor
from ..faults import excerpt

DEEPEST_TUPLE = 32
_MOST_DIMENSIONS = 256
COMMENT = r"/\*(?:[^*]++|\*(?!/))*+\*/"
_ARRAY = r"([a-z][a-z0-9]*+)\[([\d,<=?\s]*+)\](?:\{\}| ?\{[\d:](?:[^{}]++|\{[^{}]*+\})*+\})?"
ARRAY = re.compile(rf"(?<![\w.%-])(?:b\()?{_ARRAY}", re.ASCII)
_PIECE = re.compile(rf"\s*+(?:{COMMENT}\s*+)*+(?:([(),])|b\({_ARRAY}\)|{_ARRAY})", re.ASCII)
_SIZE = re.compile(r"\s*+(?:(\d{1,19})|<=\s*+\d{1,19}|\?)\s*+")
_ELEMENT = re.compile(r"[^\s,(){}]++")

_DTYPES = {
    "pred": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64",
    "c64": "complex64", "c128": "complex128", "f4e2m1fn": "float4_e2m1fn",
    **{f"s{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"f8{kind}": f"float8_{kind}" for kind in ("e5m2", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2fnuz")},
}  # fmt: skip
PACKING = {
    "pred": "?", "s8": "b", "s16": "h", "s32": "i", "s64": "q", "u8": "B", "u16": "H", "u32": "I", "u64": "Q",
    "f16": "e", "bf16": "H", "f32": "f", "f64": "d", "c64": "f", "c128": "d",
}  # fmt: skip
"""The `struct` code of each element type whose constants are decoded. Others stay text."""


class Malformed(Exception):
    """What is wrong with a piece of text. The parser adds the line."""


class Shape(NamedTuple):
    text: str
    types: tuple[Type, ...]
    """Of its leaves, which are the arrays and tokens in it at any depth."""
    element: str = ""
    items: "tuple[Shape, ...] | None" = None
    """None unless it is a tuple."""
    starts: tuple[int, ...] = ()
    """The first leaf of each item."""

    def leaves(self, index: tuple[int, ...] = ()) -> "list[tuple[str, Shape]]":
        """Each with its index as XLA writes it, such as `{1,0}`. An array itself has none."""
        if self.items is None:
            return [(f"{{{','.join(map(str, index))}}}" if index else "", self)]
        return [leaf for at, item in enumerate(self.items) for leaf in item.leaves((*index, at))]


def tuple_shape(items: list[Shape]) -> Shape:
    starts, types = [], []
    for item in items:
        starts.append(len(types))
        types += item.types
    return Shape(f"({', '.join(item.text for item in items)})", tuple(types), "", tuple(items), tuple(starts))


@lru_cache(maxsize=4096)
def array_shape(text: str, element: str, sizes: str) -> Shape:
    """A dynamic size, bounded or not, is an unknown one in the type."""
    if sizes.count(",") >= _MOST_DIMENSIONS:
        raise Malformed(f"a shape is past the limit of {_MOST_DIMENSIONS} dimensions")
    matches = [_SIZE.fullmatch(size) for size in sizes.split(",")] if sizes.strip() else []
    dims = tuple(int(match[1]) if match[1] else None for match in matches if match)
    if len(dims) < len(matches):
        raise Malformed(f"`{excerpt(text)}` is not a shape")
    if element == "token":
        return Shape(text, (TokenType(),), element)
    return Shape(text, (TensorType(_dtype(element), dims),), element)


@lru_cache(maxsize=64)
def _dtype(element: str) -> DType:
    return DType.named(_DTYPES[element]) if element in _DTYPES else UNKNOWN


def read_shape(text: str, position: int) -> tuple[Shape, int]:
    """The shape that starts there, and where it ends."""
    open_tuples: list[list[Shape]] = []
    while match := _PIECE.match(text, position):
        position, mark = match.end(), match[1]
        if mark == "(":
            if len(open_tuples) == DEEPEST_TUPLE:
                raise Malformed(f"tuples are nested past the limit of {DEEPEST_TUPLE} levels")
            open_tuples.append([])
        elif mark and not open_tuples:
            break
        elif mark != ",":
            if mark:
                shape = tuple_shape(open_tuples.pop())
            else:
                at = 2 if match[2] else 4
                spelled = text[match.start(at) - 2 * (at == 2) : position].replace("] {", "]{")
                shape = array_shape(spelled, match[at], match[at + 1])
            if not open_tuples:
                return shape, position
            open_tuples[-1].append(shape)
    raise Malformed(f"expected a shape, not `{excerpt(text[position : position + 200])}`")


def literal_attrs(shape: Shape, text: str) -> dict[str, Any]:
    """`value` is a Tensor, or text that says why the file has none. What is not decoded is `literal`."""
    if "..." in text:
        return {"value": "left out of the file"}
    words = _ELEMENT.findall(re.sub(COMMENT, "", text)) if shape.element in PACKING else None
    try:
        tensor = words is not None and tensor_of(shape, packed(shape.element, _numbers(shape.element, words)))
    except (ValueError, OverflowError, struct.error):
        tensor = None
    return {"value": tensor} if tensor else {"literal": " ".join(text.split())}


def _numbers(element: str, words: list[str]) -> list[Any]:
    if element == "pred":
        return [("false", "true", "0", "1").index(word) % 2 for word in words]
    if element == "bf16":  # The upper half of a float32, rounded to even.
        bits = struct.unpack(f"<{len(words)}I", packed("f32", list(map(float, words))))
        return [(each + 0x7FFF + (each >> 16 & 1)) >> 16 for each in bits]
    return list(map(int if element[0] in "su" else float, words))


def packed(element: str, numbers: list[Any]) -> bytes:
    return struct.pack(f"<{len(numbers)}{PACKING[element]}", *numbers)


def tensor_of(shape: Shape, content: bytes) -> Tensor | None:
    """None if the content, which is in row-major order, does not fill the shape."""
    [kind] = shape.types
    if not isinstance(kind, TensorType):
        return None
    width = struct.calcsize(f"<{PACKING[shape.element]}") * (2 if shape.element[0] == "c" else 1)
    sizes = kind.shape.dims or ()
    if not all(0 <= size < 2**63 for size in sizes) or len(content) != width * math.prod(sizes):
        return None
    proto = message("TensorProto")(dtype=kind.dtype, tensor_content=content)
    kind.shape.write(proto.tensor_shape)
    return Tensor(proto)
