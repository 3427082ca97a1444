"""The one list of formats. Each folder here registers its own, and imports its reader only when needed."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..graph import Graph, GraphInfo
from .series import Series

if TYPE_CHECKING:
    from .atomic import Drafts
    from .sources.files import File

Test = Callable[[bytes], object]


class Content(NamedTuple):
    """What a reader is given."""

    data: bytes
    """In UTF-8, if it is text."""
    is_text: bool
    file: "File"
    is_skimmed: bool = False
    """Whether `data` is what the format's `skim` gave."""


class Dumps(NamedTuple):
    """What a format makes of the files in a folder."""

    series: list[Series]
    taken: "Collection[File]"
    """The files that are in those series, and those that its compiler writes beside them."""


def _never(data: bytes) -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Format:
    """One kind of file. `recognition` tries its tests in the order below, on perhaps only a file's head."""

    name: str
    """As in `GraphInfo.format`."""
    read: Callable[[Content, GraphInfo], list[Series]]
    """Parses the file now, and may leave building each graph until it is asked for. Raises Unreadable."""
    title: str = ""
    """What a list of the formats calls it. A minor kind of another has none, and is not listed."""
    rank: int = 50
    """Within each test, lower ranks go first: a wrapper comes before what it might be mistaken for."""

    has_magic: Test = _never
    starts_text: Test = _never
    text_fields: tuple[str, ...] = ()
    """Paths of fields, such as `node.op`, that give it away in protobuf text."""
    resembles_text: Test = _never
    fits_binary: Test = _never

    skim: "Callable[[File], bytes] | None" = None
    """Reads a binary file on disk without its weights, which the graph then reads when they are needed."""
    message: str = ""
    """The protobuf message that it holds, for one that is already in Python."""
    main_file: re.Pattern[str] | None = None
    """A folder or an archive that has a file of this name is one model."""
    holds_many: bool = False
    """Whether one file holds graphs that belong together, so that it must be read before they are listed."""
    is_among_others: Test = lambda head: True
    """Whether a file in a folder is meant to be a graph, where most files of the format are not."""
    read_dumps: "Callable[[list[File], str], Dumps] | None" = None
    """Is offered a folder's files and its name, and takes those that are named as its compiler's dumps."""
    read_object: Callable[[Any], list[Series] | None] | None = None
    """Is offered an object from Python, and gives None unless it is of this format. It imports nothing."""


@dataclass(frozen=True, eq=False)
class Writer:
    title: str
    suffixes: tuple[str, ...]
    """The usual one first."""
    write: Callable[[Graph], bytes]
    dialects: tuple[str, ...] | None = None
    """None for a format of our own, which holds any."""
    write_files: Callable[[Graph, Path, "Drafts"], None] | None = None
    """For a format in which other files may lie beside the main one. `write` then gives all in one."""

    def accepts(self, graph: Graph) -> bool:
        return self.dialects is None or graph.info.dialect in self.dialects


_formats: list[Format] = []
_writers: list[Writer] = []


def register(*entries: Format | Writer) -> None:
    _formats.extend(entry for entry in entries if isinstance(entry, Format))
    _writers.extend(entry for entry in entries if isinstance(entry, Writer))


def all_formats() -> list[Format]:
    _import_builtin_formats()
    return sorted(_formats, key=lambda each: (each.rank, each.name))


def all_writers() -> list[Writer]:
    """The frameworks' formats first, each with its default in front."""
    _import_builtin_formats()
    return sorted(_writers, key=lambda each: (each.dialects is None, each.dialects or each.title))


def writers_for(graph: Graph) -> list[Writer]:
    return [writer for writer in all_writers() if writer.accepts(graph)]


def format_titles() -> str:
    """Every format that can be opened, as `A, B or C`."""
    *titles, last = sorted({each.title for each in all_formats() if each.title}, key=str.lower)
    return f"{', '.join(titles)} or {last}"


@cache
def _import_builtin_formats() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        if module.ispkg:
            importlib.import_module(module.name)
