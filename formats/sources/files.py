"""A file on disk, in an archive or in memory, read within the limits.

An archive is never unpacked to disk, so the names of its members cannot steer a write.
"""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ...graph import limits
from . import gzipped

HEAD_BYTES = 2**16
"""Enough of a file to tell what it is."""

_CHUNK_BYTES = 2**22
_KEPT_UNMEASURED = 2**26


@dataclass(frozen=True, eq=False)
class File:
    name: str
    """With `/` between folders, starting from the folder or archive that was opened."""
    open: gzipped.Opener
    size: int = 0
    modified: float = 0.0
    path: Path | None = None
    sibling: Callable[[str], "File | None"] = field(default=lambda name: None)
    """The file of that name in the same folder or below. The caller must have checked the name."""
    check_unpacked: Callable[[int], None] | None = None
    """For a member of an archive: refuses a size that would take the whole past the limit."""
    subfolder: Callable[[str], "list[File]"] = field(default=lambda name: [])
    """The files under the folder of that name beside this file, named from that folder."""
    can_be_read_later: bool = False
    """Whether a graph may leave its weights in this file, which is on disk."""

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> "File":
        def sibling(other: str) -> File | None:
            return cls.on_disk(path.parent / other) if os.path.isfile(path.parent / other) else None  # noqa: PTH113

        status = path.stat()
        file = cls(name or path.name, lambda: path.open("rb"), status.st_size, status.st_mtime, path, sibling)
        return replace(file, subfolder=lambda folder: files_under(path.parent / folder))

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
        if self.path and not self.size:  # A pipe has no size, and can be read only once.
            return File.in_memory(self._drained(), self.name).read()
        if self.check_unpacked:  # Read no further than the size that was checked.
            return gzipped.read_whole(self.open, self.size, self.check_unpacked, _KEPT_UNMEASURED)
        check = partial(limits.UNPACKED_BYTES.check, subject=self.name)
        # To its end, since a dump may have grown. Weights hardly compress, so a model is unpacked only once.
        return gzipped.read_whole(self.open, -1, check, _KEPT_UNMEASURED + 2 * self.size)

    def head(self) -> bytes:
        return gzipped.read_head(self.open, HEAD_BYTES)

    def _drained(self) -> bytes:
        gathered = io.BytesIO()
        with self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                gathered.write(chunk)
                limits.FILE_BYTES.check(gathered.tell(), self.name)
        return gathered.getvalue()


def files_under(folder: Path) -> list[File]:
    """The files in a folder and below, by name, less the hidden ones. Links to folders are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        paths = [Path(parent, name) for name in names if not is_hidden(name)]
        limits.ARCHIVE_MEMBERS.check(len(found) + len(paths), folder.name)
        found += [File.on_disk(path, path.relative_to(folder).as_posix()) for path in paths if path.is_file()]
    return sorted(found, key=lambda file: file.name)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
