"""Opens one graph, going by a file's content and never by its name."""

import os
from pathlib import Path
from typing import Any

from ..graph import Graph, LoadError, Problem
from ..graph.collector import collector_paused
from ..graph.wording import counted, listed, printable
from .faults import reading, remark
from .registry import all_formats
from .series import Series
from .sources.files import File
from .sources.finding import find_series, lone_file_series


def load(source: str | os.PathLike[str] | Any) -> Graph:
    """Read a graph from a file, a folder or an archive, or take one that is already in Python.

    That may be a networkx graph, a tf.Graph, a tf.function, or a GraphDef or other protobuf message.
    Raises LoadError, which names the cause. Remarks on the file are in `graph.info.problems`.
    """
    if isinstance(source, Graph):
        return source
    if isinstance(source, bytes | bytearray):
        return load_bytes(bytes(source), "graph")
    if isinstance(source, str | os.PathLike):
        # The caller may go on to overwrite or delete the file.
        return default_graph(find_series([source], leaves_weights=False), Path(source).name)
    from .python_objects import object_series

    with reading(f"this {type(source).__name__}"):
        return default_graph(object_series(source), "graph")


def load_bytes(data: bytes, name: str, path: Path | None = None) -> Graph:
    return default_graph(lone_file_series(File.in_memory(data, name, path)), name)


def default_graph(series: list[Series], name: str) -> Graph:
    """Where one file holds several graphs, the default one. Separate files are the user's to choose from."""
    with collector_paused():
        graph = series[0].snapshots[0].load()
    count = sum(len(each.snapshots) for each in series)
    if count == 1:
        return graph
    if not is_one_file(series, graph):
        choices = listed([each.name for each in series])
        raise LoadError(printable(f"{name} holds {count:,} graphs ({choices}); name one of its files"))
    text = f"{name} holds {counted(count - 1, 'more graph')}, which the app lists."
    return remark(graph, Problem("note", "several-graphs", text))


def is_one_file(series: list[Series], first: Graph) -> bool:
    holds_many = any(each.holds_many and each.name == first.info.format for each in all_formats())
    return holds_many or all(each.name.startswith(first.info.name) for each in series)
