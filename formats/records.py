"""TFRecord, the framing of an event file: a length, its checksum, a payload, and its checksum."""

import struct
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ..graph import Problem

_HEADER, _FOOTER = struct.Struct("<8sI"), struct.Struct("<I")
_CASTAGNOLI = 0x82F63B78


class Record(NamedTuple):
    offset: int
    payload: bytes
    checksum: int

    def is_intact(self) -> bool:
        """Costly, so that it is only asked of the records that are used."""
        return masked_crc(self.payload) == self.checksum


def starts_with_record(data: bytes) -> bool:
    return len(data) >= _HEADER.size and _length(*_HEADER.unpack_from(data)) is not None


def records(data: bytes, problems: list[Problem]) -> Iterator[Record]:
    """Each record, up to one that is cut off or cannot be found, which is added to `problems`."""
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
        yield Record(offset, data[start:end], _FOOTER.unpack_from(data, end)[0])
        offset = end + _FOOTER.size


@lru_cache(maxsize=1024)
def _length(encoded: bytes, checksum: int) -> int | None:
    return int.from_bytes(encoded, "little") if masked_crc(encoded) == checksum else None


def masked_crc(data: bytes) -> int:
    """CRC-32C, which the standard library lacks, rotated and offset as TFRecord stores it."""
    crc, table = 0xFFFFFFFF, _crc_table()
    for byte in data:
        crc = table[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _crc_table() -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ (_CASTAGNOLI if entry & 1 else 0) for entry in table]
    return table
