"""Tells what a file is from its first bytes, so that it is parsed only once, and hands it to its reader."""

import json
import re
from typing import NamedTuple

from ..graph import GraphInfo
from ..graph.cache import Footprint
from ..graph.collector import collector_paused
from .faults import reading
from .near_misses import explain
from .protobuf.sniffing import first_field_paths
from .registry import Content, Format, all_formats
from .series import Series
from .sources.files import File
from .tensorflow.checkpoints import checkpoint_beside

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_CODE_FENCE = re.compile(rb"\s*+```[\w-]*")


class Recognised(NamedTuple):
    format: Format | None
    data: bytes
    """In UTF-8, if it is text."""
    is_text: bool = False


def recognise(data: bytes) -> Recognised:
    formats = all_formats()
    if found := next((each for each in formats if each.has_magic(data)), None):
        return Recognised(found, data)
    if (text := _as_text(data)) is not None:
        return Recognised(_text_format(text), text, is_text=True)
    if found := next((each for each in formats if each.fits_binary(data)), None):
        return Recognised(found, data)
    return Recognised(_text_format(data), data, is_text=True)  # A string may hold a raw control character.


def file_series(file: File, name: str, found: Recognised | None = None) -> list[Series]:
    """The graphs in a file, the best default first. The file is parsed now, and each graph built later."""
    with reading(name), collector_paused():
        found = found or recognise(file.read())
        if found.format is None:
            raise explain(found.data, file.base_name)
        checkpoint = checkpoint_beside(file)
        footprint = Footprint(len(found.data) + (checkpoint.size if checkpoint else 0))
        info = GraphInfo(name, found.format.name, path=file.path, checkpoint=checkpoint, footprint=footprint)
        series = found.format.read(Content(found.data, found.is_text, file), info)
    if len(series) == 1 and len(series[0].snapshots) == 1:
        return [Series.single(name, series[0].snapshots[0].load)]
    return series


def _as_text(data: bytes) -> bytes | None:
    encoding = json.detect_encoding(data)
    if encoding != "utf-8":
        try:
            data = data[3:] if encoding == "utf-8-sig" else data.decode(encoding).encode()
        except UnicodeError:
            return None
    if _CONTROL_BYTE.search(data, 0, 4096):
        return None
    if fence := _CODE_FENCE.match(data):  # Text copied from Markdown. Its lines keep their numbers.
        return b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")
    return data


def _text_format(text: bytes) -> Format | None:
    formats = all_formats()
    if found := next((each for each in formats if each.starts_text(text)), None):
        return found
    by_field = {path: each for each in formats for path in each.text_fields}
    if found := next(filter(None, map(by_field.get, first_field_paths(text))), None):
        return found
    return next((each for each in formats if each.resembles_text(text)), None)
