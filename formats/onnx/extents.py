"""A stretch of a file that is read later, and only if the file is still the one that was opened."""

import time
from typing import NamedTuple

from ...graph import PasslensError, limits
from ..sources.files import File

_CLOCK_TICK = 0.02


class Extent(NamedTuple):
    file: File
    stamp: str
    offset: int
    length: int

    def read(self) -> bytes:
        limits.FILE_BYTES.check(self.length, f"a tensor in {self.file.name}")
        try:
            with self.file.open() as stream:
                stream.seek(self.offset)
                data = stream.read(self.length)
        except OSError as error:
            raise PasslensError(f"cannot read the weights in {self.file.name}: {error.strerror}") from error
        check_unchanged(self.file, self.stamp)  # Afterwards, since it may change while it is read.
        if len(data) != self.length:
            raise PasslensError(f"{self.file.name} is shorter than the model says")
        return data


def settled_stamp(file: File) -> str:
    """A stamp that any later write changes. Two writes within one tick of the clock get the same time."""
    if file.path and 0 <= (age := time.time() - file.path.stat().st_ctime) < _CLOCK_TICK:
        time.sleep(_CLOCK_TICK - age)
    return _stamp(file)


def check_unchanged(file: File, stamp: str) -> None:
    try:
        is_unchanged = _stamp(file) == stamp
    except OSError as error:
        raise PasslensError(f"cannot read the weights in {file.name}: {error.strerror}") from error
    if not is_unchanged:
        raise PasslensError(f"{file.name} has changed since it was opened; open it again to use its weights")


def _stamp(file: File) -> str:
    """`cp -p` can leave a file's size and time of modification as they were, but not its time of change."""
    if not file.path:
        return ""
    status = file.path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
