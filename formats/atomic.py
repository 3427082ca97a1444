"""Writes files whole or not at all: a full disk or Ctrl-C leaves everything as it was."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO

from ..graph import PasslensError

PathLike = str | os.PathLike[str]

_CHUNK_BYTES = 2**20


def write_atomically(path: PathLike, data: bytes) -> None:
    with writing() as drafts:
        drafts.write(path, data)


@contextmanager
def writing() -> Iterator["Drafts"]:
    """Gathers files that belong together. None takes its place unless the block ends well."""
    drafts = Drafts()
    try:
        yield drafts
        try:
            drafts.finish()
        except KeyboardInterrupt:  # Only renaming is left, and half of that would be worse than all.
            drafts.finish()
            raise
    finally:
        drafts.discard()


class Drafts:
    """Each draft lies beside its target under a hidden name, so that renaming it needs no space."""

    def __init__(self) -> None:
        self._targets: dict[Path, Path] = {}
        self._stale: list[Path] = []
        self._new_folders: list[Path] = []

    def write(self, path: PathLike, data: bytes) -> None:
        self._draft(path, lambda draft: draft.write_bytes(data))

    def stream(self, path: PathLike, open_source: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        def chunks() -> Iterator[bytes]:
            """A generator, or an archive would take a full disk for damage of its own."""
            with open_source() as source:
                yield from iter(lambda: source.read(_CHUNK_BYTES), b"")

        def fill(draft: Path) -> None:
            with draft.open("wb") as target:
                target.writelines(chunks())

        self._draft(path, fill)

    def remove(self, path: Path) -> None:
        self._stale.append(path)

    def make_folder(self, folder: Path) -> None:
        with _failing_to("make the folder", folder):
            for each in (*reversed(folder.parents), folder):
                if not each.is_dir():
                    self._new_folders.append(each)
                    each.mkdir()

    def finish(self) -> None:
        for draft, target in self._targets.items():
            with _failing_to("write", target):
                if draft.exists():
                    draft.replace(target)
        for path in self._stale:
            with _failing_to("remove", path):
                path.unlink(missing_ok=True)
        self._new_folders.clear()

    def discard(self) -> None:
        for draft in self._targets:
            with suppress(OSError):
                draft.unlink()
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()

    def _draft(self, path: PathLike, fill: Callable[[Path], object]) -> None:
        with _failing_to("write", path):
            if Path(path).exists() and not Path(path).is_file():  # A pipe or a device must not be replaced.
                fill(Path(path))
                return
            target = Path(os.path.realpath(path))
            draft = target.with_name(f".passlens-{secrets.token_hex(6)}.part")
            self._targets[draft] = target
            fill(draft)
            if target.exists():
                shutil.copymode(target, draft)


@contextmanager
def _failing_to(verb: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PasslensError(f"cannot {verb} {path}: {error.strerror or error}") from error
