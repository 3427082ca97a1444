"""Saves a graph, with any files that belong beside it."""

import os

from ..graph import Graph
from .atomic import writing
from .tensorflow.container_writer import export
from .writing import draft_graph


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write the format that the name's suffix asks for, and for an unknown one the dialect's own binary file.

    A further `.gz` compresses it. A graph from a MetaGraph or a SavedModel is written as a MetaGraph under a
    `.meta` name. docs/formats.md lists the suffixes.
    """
    is_meta = os.fspath(path).lower().endswith((".meta", ".meta.gz")) and graph.info.container is not None
    with writing() as drafts:
        (export if is_meta else draft_graph)(graph, path, drafts)
