"""Zip and tar files, as folders."""

import io
import lzma
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ..graph import limits
from .faults import Unreadable, excerpt
from .files import File, is_hidden

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
)

_Member = tuple[str, int, float, Callable[[], bytes]]
"""Name, size, time of modification, and the means to read it."""


def members(data: bytes, archive_name: str) -> list[File]:
    files: dict[str, File] = {}
    unpacked = 0
    with _unpacking():
        listing = _zip_members(data) if data.startswith(b"PK") else _tar_members(data)
        for count, (spelled, size, modified, read) in enumerate(listing, 1):
            unpacked += size
            limits.ARCHIVE_MEMBERS.check(count, archive_name)
            limits.UNPACKED_BYTES.check(unpacked, archive_name)
            parts = [part for part in spelled.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if parts and not any(map(is_hidden, parts)):
                name, sibling = "/".join(parts), partial(_sibling, files, parts[:-1])
                files[name] = File(name, partial(_open, read), size, modified, None, sibling)
    return sorted(files.values(), key=lambda file: file.name)


def _zip_members(data: bytes) -> Iterator[_Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))

    def read(info: zipfile.ZipInfo) -> bytes:
        with archive.open(info) as stream:
            return stream.read(info.file_size)  # The size that was checked, whatever the stream holds.

    for info in archive.infolist():
        if info.flag_bits & 1:
            raise Unreadable("is a zip with a password; unpack it first")
        if not info.filename.endswith("/"):  # `is_dir` fails on an empty name.
            yield info.filename, info.file_size, time.mktime((*info.date_time, 0, 0, -1)), partial(read, info)


def _tar_members(data: bytes) -> Iterator[_Member]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for info in archive:
            if info.isfile():
                span = slice(info.offset_data, info.offset_data + info.size)
                yield info.name, info.size, info.mtime, partial(data.__getitem__, span)


def _sibling(files: dict[str, File], folders: list[str], name: str) -> File | None:
    return files.get("/".join([*folders, name]))


def _open(read: Callable[[], bytes]) -> io.BytesIO:
    with _unpacking():
        return io.BytesIO(read())


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise Unreadable(
            f"is packed in a way that is not supported ({excerpt(error)}); unpack it first"
        ) from error
    except _DAMAGE as error:
        raise Unreadable("is a damaged or cut-off archive") from error
