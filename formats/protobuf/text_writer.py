"""Writes a message as protobuf text, laid out as TensorFlow does.

Unlike protobuf's own writer it drops no unknown field, and it spells each distinct attribute only once.
"""

import struct
from typing import Any

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.unknown_fields import UnknownFieldSet

from ...graph.schema import Proto
from .text_reader import is_repeated
from .text_syntax import KEPT_BYTES, KEPT_TEXT

_LONGEST_REMEMBERED = 1024
_STRING_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), 127)} | {
    ord(char): f"\\{letter}" for char, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)
}
_BYTE_ESCAPES = [
    _STRING_ESCAPES.get(code, chr(code) if code < 128 else f"\\{code:03o}") for code in range(256)
]


def to_text(proto: Proto, *, with_kept_text: bool = True) -> bytes:
    """`with_kept_text` says whether to write the unknown fields that were read from text."""
    return _Writer(with_kept_text).message(proto, "").encode(errors="surrogateescape")


def unknown_bytes(proto: Proto) -> bytes:
    """The encoding of just those of a message's own fields that its schema lacks."""
    if not len(UnknownFieldSet(proto)):
        return b""
    rest = type(proto)()
    rest.CopyFrom(proto)
    for field, _ in rest.ListFields():
        rest.ClearField(field.name)
    return rest.SerializeToString()


class _Writer:
    def __init__(self, with_kept_text: bool) -> None:
        self.with_kept_text = with_kept_text
        self.entries: dict[tuple[Proto, str, Any, bytes], str] = {}

    def message(self, proto: Proto, indent: str) -> str:
        lines = []
        for field, value in proto.ListFields():
            if not is_repeated(field):
                lines.append(self.field(field, value, indent))
            elif hasattr(value, "keys"):
                lines += [self.entry(field, key, value[key], indent) for key in sorted(value)]
            else:
                lines += [self.field(field, item, indent) for item in value]
        if len(unknown := UnknownFieldSet(proto)):
            if any(field.field_number != KEPT_TEXT or not isinstance(field.data, bytes) for field in unknown):
                lines.append(f"{indent}{KEPT_BYTES} {unknown_bytes(proto).hex()}\n")
            elif self.with_kept_text:
                lines += [f"{indent}{field.data.decode(errors='surrogateescape')}\n" for field in unknown]
        return "".join(lines)

    def field(self, field: Proto, value: Any, indent: str) -> str:
        if field.type == Field.TYPE_MESSAGE:
            return f"{indent}{field.name} {{\n{self.message(value, indent + '  ')}{indent}}}\n"
        return f"{indent}{field.name}: {_scalar(field, value)}\n"

    def entry(self, field: Proto, key: Any, value: Any, indent: str) -> str:
        encoded = value.SerializeToString() if hasattr(value, "ListFields") else repr(value).encode()
        text = self.entries.get((field, indent, key, encoded))
        if text is None:
            key_field, value_field = field.message_type.fields
            inside = self.field(key_field, key, indent + "  ") + self.field(value_field, value, indent + "  ")
            text = f"{indent}{field.name} {{\n{inside}{indent}}}\n"
            if len(encoded) < _LONGEST_REMEMBERED:
                self.entries[field, indent, key, encoded] = text
        return text


def _scalar(field: Proto, value: Any) -> str:
    if isinstance(value, str):
        return f'"{value.translate(_STRING_ESCAPES)}"'
    if isinstance(value, bytes):
        return f'"{value.decode("latin-1").translate(_BYTE_ESCAPES)}"'
    if isinstance(value, bool):
        return "true" if value else "false"
    if field.type == Field.TYPE_ENUM and (known := field.enum_type.values_by_number.get(value)):
        return known.name
    return repr(shortest_float32(value) if field.type == Field.TYPE_FLOAT else value)


def shortest_float32(value: float) -> float:
    """The number with the fewest digits that is stored as the same 32 bits."""
    stored = struct.pack("f", value)
    candidates = (float(f"{value:.{digits}g}") for digits in range(6, 10))
    return next((short for short in candidates if struct.pack("f", short) == stored), value)
