"""The lessons on offer: ours, then those in a teacher's folders. A file is read again when it changes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...graph import PasslensError
from .lesson import Lesson, parse_lesson

BUILT_IN = Path(__file__).parent.parent / "lessons"


class Library(NamedTuple):
    lessons: dict[str, Lesson]
    """By name: the file's, less a leading number. A teacher's lesson replaces one of ours of that name."""
    faults: list[str]
    """One line for each file that could not be read."""

    def lesson_on(self, op: str) -> Lesson | None:
        return next((lesson for lesson in self.lessons.values() if op in lesson.ops), None)


def open_library(folders: Iterable[Path] = ()) -> Library:
    library = Library({}, [])
    for folder in (BUILT_IN, *folders):
        for path in sorted(folder.glob("*.md"), key=_in_numeric_order):
            try:
                lesson = _read(path, path.stat().st_mtime_ns)
                library.lessons[lesson.name] = lesson
            except OSError as error:
                library.faults.append(f"{path.name} cannot be read: {error.strerror}")
            except UnicodeError:
                library.faults.append(f"{path.name} is not text in UTF-8")
            except PasslensError as error:
                library.faults.append(f"{path.name} is not a lesson: {error}")
    return library


def _in_numeric_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), path.name)


@lru_cache(maxsize=256)
def _read(path: Path, _version: int) -> Lesson:
    return parse_lesson(re.sub(r"^\d+[-_ ]+(?=.)", "", path.stem), path.read_text(encoding="utf-8-sig"))
