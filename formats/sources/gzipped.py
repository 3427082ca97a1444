"""Unpacks gzip, whose size is not known until it has all been read."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from ..faults import Unreadable

Opener = Callable[[], AbstractContextManager[Any]]
"""Gives a binary stream from its start, as often as it is asked."""

_MAGIC = b"\x1f\x8b"
_MOST_LAYERS = 2  # A download may be gzipped once more on its way.
_CHUNK_BYTES = 2**18


def read_head(open_stream: Opener, size: int) -> bytes:
    """The first bytes of the content, as far as the first bytes of the stream give them."""
    data = _read(open_stream, size)
    for _ in range(_MOST_LAYERS):
        if data.startswith(_MAGIC):
            with _unpacking():
                data = zlib.decompressobj(wbits=31).decompress(data, size)
    return data


def read_whole(open_stream: Opener, size: int, check: Callable[[int], None], most_kept: int) -> bytes:
    """The content of a stream of `size` bytes (-1: any). `check` is told how far it expands, and may refuse.

    Content of over `most_kept` bytes is first only measured, and then unpacked again. A small file that
    expands past the limit therefore never fills the memory.
    """
    data = None
    for _ in range(_MOST_LAYERS):
        if _read(open_stream, len(_MAGIC)) == _MAGIC:
            open_stream = partial(_gunzipped, open_stream)
            size, data = _measure(open_stream, check, most_kept)
    return _read(open_stream, size) if data is None else data


def _read(open_stream: Opener, size: int) -> bytes:
    with open_stream() as stream:
        return stream.read(size)


def _measure(open_stream: Opener, check: Callable[[int], None], most_kept: int) -> tuple[int, bytes | None]:
    size, chunks = 0, []
    with open_stream() as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            check(size)
            if size <= most_kept:
                chunks.append(chunk)
    return size, b"".join(chunks) if size <= most_kept else None


@contextmanager
def _gunzipped(open_stream: Opener) -> Iterator[gzip.GzipFile]:
    with open_stream() as packed, _unpacking(), gzip.GzipFile(fileobj=packed, mode="rb") as stream:
        yield stream


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unreadable("is a damaged or cut-off gzip file") from error
