"""The little of protobuf's wire format that recognising a file, and turning text into a message, need."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5
LARGEST_MESSAGE = 2**31 - 1

_ONE_BYTE = [bytes([number]) for number in range(128)]
_FIXED_SIZES = {FIXED64: 8, FIXED32: 4}


def varint(number: int) -> bytes:
    if 0 <= number < 128:
        return _ONE_BYTE[number]
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def tag(field_number: int, wire_type: int) -> bytes:
    return varint(field_number << 3 | wire_type)


def sized(payload: bytes | bytearray) -> bytes:
    return varint(len(payload)) + payload


class Indexed(Protocol):
    def __getitem__(self, position: int, /) -> int: ...


class Field(NamedTuple):
    number: int
    wire_type: int
    payload: memoryview
    is_whole: bool


def fields(data: bytes | memoryview) -> Iterator[Field]:
    """A message's fields, uncopied, up to where it stops making sense. The last may be cut off."""
    view = memoryview(data)
    for number, wire_type, start, end in spans(view, 0, len(view)):
        yield Field(number, wire_type, view[start:end], end <= len(view))


def spans(data: Indexed, position: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field's number and wire type, and where its payload starts and ends."""
    while position < end:
        key, start = data[position], position + 1
        if key > 127:  # Most keys are one byte, and a large graph has millions.
            key, start = _read_varint(data, position, end)
        number, wire_type = key >> 3, key & 7
        if wire_type == SIZED:
            size, start = _read_varint(data, start, end)
        elif wire_type == VARINT:
            size = _read_varint(data, start, end)[1] - start
        else:
            size = _FIXED_SIZES.get(wire_type)
        if size is None or not number:
            return
        position = start + size
        yield number, wire_type, start, position


def _read_varint(data: Indexed, position: int, end: int) -> tuple[int, int]:
    """The number and the position after it, which is past the end if the number is unfinished."""
    number = shift = 0
    while position < end and shift < 64:
        byte = data[position]
        position += 1
        if byte < 128:
            return number | byte << shift, position
        number |= (byte & 127) << shift
        shift += 7
    return 0, end + 1
