"""Saves a graph in the format that a file name asks for."""

import gzip
import os

from google.protobuf import text_format

from ..graph import Graph
from ..graph.schema import Proto
from .atomic import write_atomically
from .graphdef_writer import to_graph_def


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write a GraphDef: text for `.pbtxt` or `.txt`, else binary, and gzipped if the name ends in `.gz`."""
    write_atomically(path, serialize(to_graph_def(graph), os.fspath(path)))


def serialize(proto: Proto, file_name: str) -> bytes:
    if file_name.lower().endswith(".gz"):
        return gzip.compress(serialize(proto, file_name[:-3]), mtime=0)
    if file_name.lower().endswith((".pbtxt", ".txt")):
        return text_format.MessageToBytes(proto)
    return proto.SerializeToString(deterministic=True)
