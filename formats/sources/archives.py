"""Zip and tar files, as folders."""

import bz2
import copy
import io
import lzma
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ...graph import limits
from ..faults import Unreadable, excerpt
from .files import File, is_hidden
from .gzipped import Opener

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

_ZIP_ENTRY = b"PK\x01\x02"

_Member = tuple[str, int, float, Opener]
"""Name, size, time of modification, and the means to read it."""


def members(data: bytes, archive_name: str) -> list[File]:
    files: dict[str, File] = {}
    unpacked, list_members = _Unpacked(archive_name), _zip_members if data.startswith(b"PK") else _tar_members
    with _unpacking():
        for index, (spelled, size, modified, open_stream) in enumerate(list_members(data, archive_name)):
            unpacked.note(index, size)
            parts = [part for part in spelled.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if parts and not any(map(is_hidden, parts)):
                name, sibling = "/".join(parts), partial(_sibling, files, parts[:-1])
                check, subfolder = partial(unpacked.note, index), partial(_subfolder, files, parts[:-1])
                opener = partial(_open, open_stream)
                files[name] = File(name, opener, size, modified, None, sibling, check, subfolder)
    return sorted(files.values(), key=lambda file: file.name)


class _Unpacked:
    """The size of an archive's content. It grows when a member turns out to be gzipped."""

    def __init__(self, archive_name: str) -> None:
        self.archive_name, self.total = archive_name, 0
        self.sizes: dict[int, int] = {}

    def note(self, member: int, size: int) -> None:
        if (growth := size - self.sizes.get(member, 0)) > 0:
            limits.UNPACKED_BYTES.check(self.total + growth, self.archive_name)
            self.sizes[member] = size
            self.total += growth


def _zip_members(data: bytes, archive_name: str) -> Iterator[_Member]:
    # Counted by their marks, because ZipFile reads its whole directory at once.
    limits.ARCHIVE_MEMBERS.check(data.count(_ZIP_ENTRY), archive_name)
    archive = zipfile.ZipFile(io.BytesIO(data))
    for info in archive.infolist():
        if info.flag_bits & 1:
            raise Unreadable("is a zip with a password; unpack it first")
        if not info.filename.endswith("/"):  # `is_dir` fails on an empty name.
            modified = time.mktime((*info.date_time, 0, 0, -1))
            yield info.filename, info.file_size, modified, partial(_zip_stream, archive, info)


def _zip_stream(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Any:
    """Except for deflate, zipfile unpacks all of what it reads, however little it was asked for."""
    if info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(info)
    if info.compress_type != zipfile.ZIP_BZIP2:
        return io.BufferedReader(_InSmallReads(archive.open(info)))
    packed = copy.copy(info)  # Even a small read of bzip2 can be gigabytes. It has checksums of its own.
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
    del packed.CRC
    return bz2.BZ2File(archive.open(packed))


class _InSmallReads(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.stream.readinto(memoryview(buffer)[:4096])


def _tar_members(data: bytes, archive_name: str) -> Iterator[_Member]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, info in enumerate(archive, 1):
            limits.ARCHIVE_MEMBERS.check(count, archive_name)
            if info.isfile():
                yield info.name, info.size, info.mtime, partial(_tar_stream, data, info)


def _tar_stream(data: bytes, info: tarfile.TarInfo) -> Any:
    """From an archive object of its own, since threads cannot share one."""
    return tarfile.TarFile(fileobj=io.BytesIO(data)).extractfile(info)


def _sibling(files: dict[str, File], folders: list[str], name: str) -> File | None:
    return files.get("/".join([*folders, name]))


def _subfolder(files: dict[str, File], folders: list[str], name: str) -> list[File]:
    start = "/".join([*folders, name, ""])
    return [replace(files[each], name=each[len(start) :]) for each in sorted(files) if each.startswith(start)]


@contextmanager
def _open(open_stream: Opener) -> Iterator[Any]:
    with _unpacking(), open_stream() as stream:
        yield stream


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
