"""TFRecord, the framing of an event file: a length, its checksum, a payload, and its checksum."""

import struct
from collections.abc import Iterator

import google_crc32c

from ...graph import Problem

_HEADER, _FOOTER = struct.Struct("<8sI"), struct.Struct("<I")


def starts_with_record(data: bytes) -> bool:
    return len(data) >= _HEADER.size and _length(*_HEADER.unpack_from(data)) is not None


def records(data: bytes, problems: list[Problem]) -> Iterator[bytes]:
    """Each intact payload. What is damaged or cut off is added to `problems`."""
    offset = 0
    while offset < len(data):
        start = offset + _HEADER.size
        length = _length(*_HEADER.unpack_from(data, offset)) if start <= len(data) else 0
        if length is None:
            message = f"The record at byte {offset:,} is damaged, so the rest of the file was not read."
            problems.append(Problem("warning", "damaged-record", message))
            return
        end = start + length
        if end + _FOOTER.size > len(data):
            message = "The last record is cut off and was skipped; the file may still be being written."
            problems.append(Problem("note", "cut-off-record", message))
            return
        payload = data[start:end]
        if (masked_crc(payload),) == _FOOTER.unpack_from(data, end):
            yield payload
        else:
            message = f"The record at byte {offset:,} fails its checksum, and was skipped."
            problems.append(Problem("warning", "damaged-record", message))
        offset = end + _FOOTER.size


def _length(encoded: bytes, checksum: int) -> int | None:
    return int.from_bytes(encoded, "little") if masked_crc(encoded) == checksum else None


def masked_crc(data: bytes) -> int:
    """CRC-32C, rotated and offset as TFRecord stores it."""
    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
