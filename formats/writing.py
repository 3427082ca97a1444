"""Chooses the writer that a file name asks for, and runs it."""

import os
from pathlib import Path

from ..dialects import dialect_of
from ..graph import Graph, PasslensError
from .atomic import Drafts
from .protobuf.serializing import compress
from .registry import Writer, all_writers, writers_for


def draft_graph(graph: Graph, path: str | os.PathLike[str], drafts: Drafts) -> None:
    name = os.fspath(path)
    if (write_files := writer_for(graph, name).write_files) and not name.lower().endswith(".gz"):
        write_files(graph, Path(path), drafts)
    else:
        drafts.write(path, to_bytes(graph, name))


def to_bytes(graph: Graph, file_name: str) -> bytes:
    data = writer_for(graph, file_name).write(graph)
    return compress(data) if file_name.lower().endswith(".gz") else data


def writer_for(graph: Graph, file_name: str) -> Writer:
    name, offered = file_name.lower().removesuffix(".gz"), writers_for(graph)
    named = [writer for writer in all_writers() if name.endswith(writer.suffixes)]
    fitting = (
        [writer for writer in named if writer in offered] if named else [w for w in offered if w.dialects]
    )
    if fitting:
        return fitting[0]
    kind = f"as ‘{named[0].title}’" if named else "under that name"
    suffixes = ", ".join(writer.suffixes[0] for writer in offered)
    raise PasslensError(f"{dialect_of(graph).title} graphs cannot be written {kind}; use one of {suffixes}")
