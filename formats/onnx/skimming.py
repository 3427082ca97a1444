"""Reads a binary model without its large weights, and puts them back when they are needed.

The model's own file then serves as external data: in place of its values, a tensor has `external_data`
entries that say where they lie. Their location is a random token, so no file can forge one.
"""

import secrets
from itertools import islice
from typing import IO, NamedTuple
from weakref import WeakValueDictionary

from ...graph.schema import Proto
from ..protobuf import wire
from ..sources.files import File
from .extents import Extent, check_unchanged, settled_stamp

LARGEST_READ = 2**14
"""In bytes. Shapes, indices and the other values that pictures and shape inference use are smaller."""

_MOST_FIELDS = 500_000
_DEEPEST = 60

# By field number, the messages through which a tensor can be reached.
_INSIDE = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
}
_TENSORS_AND_GRAPHS = (5, 6, 10, 11)
_FLOAT_DATA, _RAW_DATA, _EXTERNAL_DATA = 4, 9, 13

_skimmed: WeakValueDictionary[str, File] = WeakValueDictionary()
"""By token. A tensor can move to a graph from another file, as it does from one dump to the next."""


def skim(file: File) -> bytes:
    """The file's message, less its large weights. Whatever is damaged or unusual in it is left as it is."""
    token, stamp = secrets.token_hex(16), settled_stamp(file)
    _skimmed[token] = file
    with file.open() as stream:
        try:
            return _Skimmer(stream, token, stamp).message("model", 0, stream.seek(0, 2), 0)
        finally:
            check_unchanged(file, stamp)


def skipped_extent(tensor: Proto) -> Extent | None:
    """Where the field with its values lies, if `skim` skipped that."""
    entries = [entry.value for entry in tensor.external_data]
    if not entries or (file := _skimmed.get(entries[0])) is None:
        return None
    _, stamp, offset, length = entries
    return Extent(file, stamp, int(offset), int(length))


def put_back(tensor: Proto) -> None:
    """Make a tensor that `skim` left empty what it is in the file."""
    if extent := skipped_extent(tensor):
        tensor.MergeFromString(extent.read())
        tensor.ClearField("external_data")


class _Field(NamedTuple):
    number: int
    wire_type: int
    tag_start: int
    start: int
    end: int

    @property
    def is_large(self) -> bool:
        return self.wire_type == wire.SIZED and self.end - self.start > LARGEST_READ


class _Skimmer:
    def __init__(self, stream: IO[bytes], token: str, stamp: str) -> None:
        self.stream, self.token, self.stamp = stream, token, stamp
        self.fields_left = _MOST_FIELDS

    def __getitem__(self, position: int) -> int:
        """For `wire.spans`. A mapped file would do too, but kills the process if it is cut meanwhile."""
        return (self.read(position, position + 1) or b"\0")[0]

    def read(self, start: int, end: int) -> bytes:
        self.stream.seek(start)
        return self.stream.read(end - start)

    def message(self, kind: str, start: int, end: int, depth: int) -> bytes:
        fields = self.fields(start, end) if depth < _DEEPEST else []
        pieces, position = [], start
        for field in _skippable(kind, fields):
            pieces.append(self.read(position, field.tag_start))
            if kind == "tensor":
                pieces.append(self.reference(field))
            else:
                inner = self.message(_INSIDE[kind][field.number], field.start, field.end, depth + 1)
                pieces.append(_encoded(field.number, inner))
            position = field.end
        return b"".join([*pieces, self.read(position, end)])

    def fields(self, start: int, end: int) -> list[_Field]:
        """None at all of a message that is damaged, or has so many that parsing it whole is quicker."""
        fields = []
        for number, wire_type, first, last in islice(wire.spans(self, start, end), self.fields_left):
            fields.append(_Field(number, wire_type, start, first, last))
            start = last
        self.fields_left -= len(fields)
        return fields if start == end else []

    def reference(self, field: _Field) -> bytes:
        offset, length = field.tag_start, field.end - field.tag_start
        entries = {"location": self.token, "stamp": self.stamp, "offset": offset, "length": length}
        return b"".join(
            _encoded(_EXTERNAL_DATA, _encoded(1, key.encode()) + _encoded(2, str(value).encode()))
            for key, value in entries.items()
        )


def _skippable(kind: str, fields: list[_Field]) -> list[_Field]:
    """The large fields that are weights or may hold some. Protobuf merges repeats, so those stay."""
    if kind == "tensor":
        values = [each for each in fields if each.number in (_FLOAT_DATA, _RAW_DATA, _EXTERNAL_DATA)]
        return values if len(values) == 1 and _is_sound_array(values[0]) else []
    if kind == "attribute" and sum(each.number in _TENSORS_AND_GRAPHS for each in fields) > 1:
        return []
    return [each for each in fields if each.is_large and each.number in _INSIDE[kind]]


def _is_sound_array(field: _Field) -> bool:
    """Large, and sure to parse. Lists of integers are not, since any of their varints may be damaged."""
    is_floats = field.number == _FLOAT_DATA and (field.end - field.start) % 4 == 0
    return field.is_large and (is_floats or field.number == _RAW_DATA)


def _encoded(number: int, payload: bytes) -> bytes:
    return wire.tag(number, wire.SIZED) + wire.sized(payload)
