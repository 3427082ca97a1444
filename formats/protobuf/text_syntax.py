"""The syntax of protobuf text: its statements, and the wire encoding of its scalar values."""

import codecs
import math
import re
import struct
from collections.abc import Callable

from google.protobuf.descriptor import FieldDescriptor as Field

from ...graph.schema import Proto
from . import wire

KEPT_TEXT = 2**29 - 1
"""The field number under which a message carries the text of a field that its schema lacks."""

KEPT_TEXT_TAG = wire.tag(KEPT_TEXT, wire.SIZED)

KEPT_BYTES = "#passlens-unknown-fields-v1:"
"""The comment in which text carries binary fields that the schema has no name for."""

# No-break spaces come with text copied from a page, and byte order marks with files joined end to end.
_SPACE = rf"\s++|(?!{KEPT_BYTES})#[^\r\n]*+|\xc2\xa0|\xef\xbb\xbf"
_GAP = rf"(?:{_SPACE})*+"
_QUOTED = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_SCALAR = rf"(?:{_QUOTED})(?:{_GAP}(?:{_QUOTED}))*+|(?:-{_GAP})?[\w.+-]++"


def _braced(depth: int) -> str:
    """What stands between two braces, if it has no comments and nests no deeper than `depth`."""
    nested = rf"|\{{{_braced(depth - 1)}\}}" if depth else ""
    return rf"""(?:[^{{}}"'#]++|{_QUOTED}{nested})*+"""


# A whole `attr { ... }` is one statement, because the same few recur throughout a graph.
STATEMENT = re.compile(
    rf"""(?:{_SPACE}|[,;]|goo\.gle/\w+)*+
    (?P<all>
        attr\s*+\{{(?P<block>{_braced(5)})\}}
      | (?P<name>\w++|\[[\w./]++\]){_GAP}
        (?: :{_GAP}(?P<scalar>{_SCALAR})
          | :?{_GAP}(?:(?P<open>[{{<])|\[(?P<list>(?:{_SPACE}|,|{_SCALAR})*+)\]|(?P<open_list>\[)) )
      | {KEPT_BYTES}\ (?P<kept>[0-9a-f]++)
      | [^\s]
      | \Z
    )""".replace("#", r"\#").encode(),
    re.VERBOSE,
)
LIST_ITEM = re.compile(rf"(?:{_SPACE}|,)++|({_SCALAR})".encode())

_SIGN = re.compile(rf"\A-{_GAP}".encode())
_STRING_PART = re.compile(rf"{_GAP}({_QUOTED})".encode())
_PLAIN_STRING = re.compile(rb'"(?:[^"\\]++|\\[0-3nrt\\"\'])*+"')
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]{1,2})|((?:u[0-9a-fA-F]{4}\\?)+(?<!\\)|U[0-9a-fA-F]{8})|(.))"
)
_LETTER_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_BOOLEANS = {b"true": b"1", b"t": b"1", b"false": b"0", b"f": b"0"}


class UnknownEnumName(Exception):
    """A name that a newer schema may have."""


def scalar_encoder(field: Proto) -> Callable[[bytes], bytes]:
    """Turns a value's text into the field's bytes. It raises ValueError with what was expected."""
    wire_type, encode = _ENCODINGS[field.type]
    tag = wire.tag(field.number, wire_type)
    if field.type != Field.TYPE_ENUM:
        return lambda text: tag + encode(text)

    def encode_enum(text: bytes) -> bytes:
        if not text[:1].isalpha():
            return tag + encode(text)
        if known := field.enum_type.values_by_name.get(text.decode()):
            return tag + wire.varint(known.number)
        raise UnknownEnumName

    return encode_enum


def _unquote(text: bytes) -> bytes:
    if _PLAIN_STRING.fullmatch(text):
        return codecs.escape_decode(text[1:-1])[0]  # pyright: ignore[reportReturnType]
    if text[0] not in b"\"'":
        raise ValueError("a string in quotes")
    return b"".join(_ESCAPE.sub(_unescape, part[1:-1]) for part in _STRING_PART.findall(text))


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_points, letter = match.groups()
    try:
        if code_points:  # By way of UTF-16, which joins surrogate pairs.
            text = (b"\\" + code_points).decode("unicode_escape")
            return text.encode("utf-16", "surrogatepass").decode("utf-16").encode()
        return bytes(
            [_LETTER_ESCAPES[letter[0]] if letter else int(octal or hexadecimal, 8 if octal else 16)]
        )
    except (KeyError, ValueError):
        raise ValueError(f"a string without the invalid escape {match[0].decode('latin-1')}") from None


def _string(text: bytes) -> bytes:
    value = _unquote(text)
    if not value.isascii():
        try:
            value.decode()
        except UnicodeDecodeError:
            raise ValueError("UTF-8 text (save the file as UTF-8)") from None
    return wire.sized(value)


def _boolean(text: bytes) -> bytes:
    try:
        return _integer(0, 2)(_BOOLEANS.get(text.lower(), text))
    except ValueError:
        raise ValueError("true or false") from None


def _number(text: bytes) -> bytes:
    """Spaces and comments may follow a minus sign."""
    return _SIGN.sub(b"-", text) if text.startswith(b"-") else text


def _integer(low: int, high: int, pack: Callable[[int], bytes] = wire.varint) -> Callable[[bytes], bytes]:
    def encode(text: bytes) -> bytes:
        text = _number(text)
        digits = text.lstrip(b"+-")
        try:
            number = int(text, 8 if digits.startswith(b"0") and digits.isdigit() else 0)
        except ValueError:
            raise ValueError("a whole number") from None
        if not low <= number < high:
            raise ValueError(f"a number from {low} to {high - 1}")
        return pack(number)

    return encode


def _real(layout: str) -> Callable[[bytes], bytes]:
    def encode(text: bytes) -> bytes:
        try:
            number = float(_number(text if text.lower().endswith(b"inf") else text.rstrip(b"fF")))
        except ValueError:
            raise ValueError("a number") from None
        try:
            return struct.pack(layout, number)
        except OverflowError:
            return struct.pack(layout, math.copysign(math.inf, number))

    return encode


_ENCODINGS: dict[int, tuple[int, Callable[[bytes], bytes]]] = {
    Field.TYPE_STRING: (wire.SIZED, _string),
    Field.TYPE_BYTES: (wire.SIZED, lambda text: wire.sized(_unquote(text))),
    Field.TYPE_BOOL: (wire.VARINT, _boolean),
    Field.TYPE_ENUM: (wire.VARINT, _integer(-(2**31), 2**31)),
    Field.TYPE_INT32: (wire.VARINT, _integer(-(2**31), 2**31)),
    Field.TYPE_INT64: (wire.VARINT, _integer(-(2**63), 2**63)),
    Field.TYPE_UINT32: (wire.VARINT, _integer(0, 2**32)),
    Field.TYPE_UINT64: (wire.VARINT, _integer(0, 2**64)),
    Field.TYPE_SINT64: (wire.VARINT, _integer(-(2**63), 2**63, lambda n: wire.varint(n << 1 ^ n >> 63))),
    Field.TYPE_FIXED32: (wire.FIXED32, _integer(0, 2**32, struct.Struct("<I").pack)),
    Field.TYPE_FIXED64: (wire.FIXED64, _integer(0, 2**64, struct.Struct("<Q").pack)),
    Field.TYPE_FLOAT: (wire.FIXED32, _real("<f")),
    Field.TYPE_DOUBLE: (wire.FIXED64, _real("<d")),
}
