"""A file on disk, in an archive or in memory, read within the limits.

An archive is never unpacked to disk, so the names of its members cannot steer a write.
"""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..graph import limits
from .faults import Unreadable

HEAD_BYTES = 2**16
"""Enough of a file to tell what it is."""

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**22


@dataclass(frozen=True, eq=False)
class File:
    name: str
    """With `/` between folders, starting from the folder or archive that was opened."""
    open: Callable[[], IO[bytes]]
    size: int = 0
    modified: float = 0.0
    path: Path | None = None
    sibling: Callable[[str], "File | None"] = field(default=lambda name: None)
    """The file of that name in the same folder."""

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> "File":
        def sibling(other: str) -> File | None:
            return cls.on_disk(path.with_name(other)) if os.path.isfile(path.with_name(other)) else None  # noqa: PTH113

        status = path.stat()
        return cls(name or path.name, lambda: path.open("rb"), status.st_size, status.st_mtime, path, sibling)

    @classmethod
    def in_memory(cls, data: bytes, name: str, path: Path | None = None) -> "File":
        return cls(name, lambda: io.BytesIO(data), len(data), path=path)

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    def read(self) -> bytes:
        """The content, unzipped if it is gzipped."""
        limits.FILE_BYTES.check(self.size, self.name)
        with _unpacking(), self.open() as stream:
            data = stream.read() if self.size else _drain(stream, limits.FILE_BYTES, self.name)
            for _ in range(2):  # A download may be gzipped once more on its way.
                if data.startswith(_GZIP_MAGIC):
                    data = _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), limits.UNPACKED_BYTES, self.name)
        return data

    def head(self) -> bytes:
        with _unpacking(), self.open() as stream:
            data = stream.read(HEAD_BYTES)
            if data.startswith(_GZIP_MAGIC):
                return zlib.decompressobj(wbits=31).decompress(data, HEAD_BYTES)
        return data


def _drain(stream: IO[bytes] | gzip.GzipFile, limit: limits.Limit, name: str) -> bytes:
    """Read in pieces, because the size is not known ahead."""
    gathered = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        gathered.write(chunk)
        limit.check(gathered.tell(), name)
    return gathered.getvalue()


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unreadable("is a damaged or cut-off gzip file") from error


def files_under(folder: Path) -> list[File]:
    """The files in a folder and below, by name, less the hidden ones. Links to folders are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        paths = (Path(parent, name) for name in names if not is_hidden(name))
        found += [File.on_disk(path, path.relative_to(folder).as_posix()) for path in paths if path.is_file()]
        limits.ARCHIVE_MEMBERS.check(len(found), folder.name)
    return sorted(found, key=lambda file: file.name)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
