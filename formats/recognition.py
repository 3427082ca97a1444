"""Tells what a file is from its first bytes, so that it is parsed only once, and hands it to its reader."""

from typing import NamedTuple

from ..graph import GraphInfo, Problem, limits
from ..graph.cache import Footprint
from ..graph.collector import collector_paused
from .faults import reading, with_problems
from .near_misses import explain
from .plain_text import as_text, graph_in_log, is_from_a_log
from .protobuf.sniffing import first_field_paths
from .registry import Content, Format, all_formats
from .series import Series
from .sources.files import HEAD_BYTES, File
from .tensorflow.checkpoints import checkpoint_beside


class Recognised(NamedTuple):
    format: Format | None
    data: bytes
    """In UTF-8, if it is text."""
    is_text: bool = False
    remarks: tuple[Problem, ...] = ()
    is_skimmed: bool = False


def recognise(data: bytes) -> Recognised:
    formats = all_formats()
    if found := next((each for each in formats if each.has_magic(data)), None):
        return Recognised(found, data)
    if (text := as_text(data)) is not None:
        text, remarks = graph_in_log(text, _starts_graph) if is_from_a_log(text) else (text, ())
        return Recognised(_text_format(text), text, is_text=True, remarks=remarks)
    if found := next((each for each in formats if each.fits_binary(data)), None):
        return Recognised(found, data)
    return Recognised(_text_format(data), data, is_text=True)  # A string may hold a raw control character.


def read_and_recognise(file: File) -> Recognised:
    if file.can_be_read_later and file.size > HEAD_BYTES:
        limits.FILE_BYTES.check(file.size, file.name)
        with file.open() as stream:  # Not `file.head`, since nothing can be skipped in a gzipped file.
            found = recognise(stream.read(HEAD_BYTES))
        if found.format and found.format.skim and not found.is_text:
            return Recognised(found.format, found.format.skim(file), is_skimmed=True)
    return recognise(file.read())


def file_series(file: File, name: str, found: Recognised | None = None) -> list[Series]:
    """The graphs in a file, the best default first. The file is parsed now, and each graph built later."""
    with reading(name), collector_paused():
        found = found or read_and_recognise(file)
        if found.format is None:
            raise explain(found.data, file.base_name)
        checkpoint = checkpoint_beside(file)
        footprint = Footprint(len(found.data) + (checkpoint.size if checkpoint else 0))
        info = GraphInfo(name, found.format.name, path=file.path, checkpoint=checkpoint, footprint=footprint)
        content = Content(found.data, found.is_text, file, found.is_skimmed)
        series = found.format.read(content, with_problems(info, *found.remarks))
    if len(series) == 1 and len(series[0].snapshots) == 1:
        return [Series.single(name, series[0].snapshots[0].load)]
    return series


def _starts_graph(text: bytes) -> bool:
    found = _evident_format(text)
    return bool(found and found.is_among_others(text))


def _text_format(text: bytes) -> Format | None:
    return _evident_format(text) or next((each for each in all_formats() if each.resembles_text(text)), None)


def _evident_format(text: bytes) -> Format | None:
    formats = all_formats()
    if found := next((each for each in formats if each.starts_text(text)), None):
        return found
    by_field = {path: each for each in formats for path in each.text_fields}
    return next(filter(None, map(by_field.get, first_field_paths(text))), None)
