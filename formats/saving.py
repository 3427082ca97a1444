"""Saves a graph in the format that a file name asks for."""

import gzip
import json
import os
from contextlib import suppress

from google.protobuf.message import EncodeError

from ..graph import Graph, PasslensError
from ..graph.schema import Proto
from .atomic import write_atomically
from .protobuf import wire
from .protobuf.parsing import parse_text
from .protobuf.text_syntax import KEPT_TEXT_TAG
from .protobuf.text_writer import to_text
from .tensorflow.graphdef_writer import to_graph_def


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write DOT for `.dot` or `.gv`, node-link JSON for `.json`, a text GraphDef for `.pbtxt` or `.txt`,
    and otherwise a binary GraphDef. A further `.gz` compresses it.
    """
    write_atomically(path, to_bytes(graph, os.fspath(path)))


def to_bytes(graph: Graph, file_name: str) -> bytes:
    name = file_name.lower()
    if name.endswith(".gz"):
        return _compress(to_bytes(graph, name[:-3]))
    if name.endswith((".dot", ".gv")):
        from .dot.writer import to_dot

        return to_dot(graph).encode(errors="backslashreplace")
    if name.endswith(".json"):
        from .node_link.writer import to_node_link

        return json.dumps(to_node_link(graph), ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
    return serialize(to_graph_def(graph), name)


def serialize(proto: Proto, file_name: str) -> bytes:
    """Any message, as text or in binary, and compressed or not, as `save` would choose."""
    name = file_name.lower()
    if name.endswith(".gz"):
        return _compress(serialize(proto, name[:-3]))
    if name.endswith((".pbtxt", ".txt", ".textproto", ".textpb", ".txtpb")):
        return to_text(proto)
    data = _encode(proto)
    if KEPT_TEXT_TAG in data:  # Fields that are known only by name have no place in a binary file.
        proto, _ = parse_text(type(proto), to_text(proto, with_kept_text=False))
        return _encode(proto)
    return data


def _encode(proto: Proto) -> bytes:
    with suppress(EncodeError):
        if len(data := proto.SerializeToString(deterministic=True)) <= wire.LARGEST_MESSAGE:
            return data
    raise PasslensError("the result is past what protobuf can hold: 2 GiB, and its depth of nesting")


def _compress(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)
