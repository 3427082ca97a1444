"""Opens a file as a graph, going by its content and never by its name."""

import gzip
import io
import os
import zlib
from dataclasses import replace
from pathlib import Path

from google.protobuf import message as protobuf
from google.protobuf import text_format

from ..graph import Graph, GraphInfo, LoadError, limits
from ..graph.schema import Proto, message
from .containers import read_meta_graph, read_saved_model
from .graphdef_reader import read_graph_def

_READERS = {"GraphDef": read_graph_def, "MetaGraphDef": read_meta_graph, "SavedModel": read_saved_model}


def load(source: str | os.PathLike[str]) -> Graph:
    """Read a graph from a file or a SavedModel folder. Raises LoadError, which names the cause."""
    path = Path(source)
    name = path.resolve().name
    if path.is_dir():
        inside = [file for file in sorted(path.glob("saved_model.pb*")) if file.is_file()]
        if not inside:
            raise LoadError(f"{name} is a folder with no saved_model.pb in it")
        path = inside[0]
    try:
        limits.FILE_BYTES.check(path.stat().st_size, name)
        return load_bytes(path.read_bytes(), name, path)
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from error


def load_bytes(data: bytes, name: str, path: Path | None = None) -> Graph:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED_BYTES.value + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise LoadError(f"{name} is a damaged or cut-off gzip file") from error
        limits.UNPACKED_BYTES.check(len(data), name)
    for kind, read in _READERS.items():
        proto = _parse(data, kind)
        if proto is not None and _is_plausible(proto, kind):
            return read(proto, replace(GraphInfo(name, path=path), format=kind))
    raise LoadError(f"{name} is not a GraphDef, MetaGraph or SavedModel")


def _parse(data: bytes, kind: str) -> Proto:
    try:
        return message(kind).FromString(data)
    except protobuf.DecodeError:
        try:
            return text_format.Parse(data, message(kind)())
        except (text_format.ParseError, UnicodeDecodeError):
            return None


def _is_plausible(proto: Proto, kind: str) -> bool:
    if kind == "SavedModel":
        return any(_is_plausible(graph, "MetaGraphDef") for graph in proto.meta_graphs)
    if kind == "MetaGraphDef":
        return _is_plausible(proto.graph_def, "GraphDef")
    return any(node.name and node.op for node in proto.node)
