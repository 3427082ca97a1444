"""Tells what a file is from its first bytes, so that it is parsed only once.

Binary protobuf has no magic number, and often parses as the wrong message. What gives a message away is
where its first names lie: a node's op is field 2 of field 1 of a GraphDef, and so on.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from .protobuf import wire
from .protobuf.text_reader import field_paths
from .tensorflow.records import starts_with_record

ARCHIVE, EVENTS, DOT, JSON = "archive", "event file", "DOT", "JSON"
ONNX, ONNX_GRAPH = "ONNX", "ONNX graph"
GRAPHENGINE, GRAPHENGINE_GRAPH = "GraphEngine", "GraphEngine graph"

_Data = bytes | memoryview
_FIELDS_TRIED, _STATEMENTS_TRIED = 64, 5_000
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_CODE_FENCE = re.compile(rb"\s*+```\w*")
_NODE_START = re.compile(rb'node\s*+\{\s*+name: *"[^"\n]*+"\s*+op:')
_NAME = re.compile(rb"[^\x00-\x1f]+")
_DOT_START = re.compile(
    rb"(?:\s++|(?://|#)[^\r\n]*+|/\*.*?\*/)*+(?:strict\s+)?(di)?graph\b", re.DOTALL | re.IGNORECASE
)
_TELLING_FIELDS = {
    "GraphDef": "node.op node.attr library versions debug_info",
    "MetaGraphDef": "meta_info_def graph_def",
    "SavedModel": "saved_model_schema_version meta_graphs",
    "FunctionDef": "signature.name node_def",
    "FunctionDefLibrary": "function.signature function.node_def",
    "RunMetadata": "step_stats partition_graphs function_graphs",
    ONNX: "ir_version producer_name graph.node",
    ONNX_GRAPH: "node.op_type",
    GRAPHENGINE: "graph.op",
    GRAPHENGINE_GRAPH: "op.type",
}
_KIND_BY_FIELD = {path: kind for kind, paths in _TELLING_FIELDS.items() for path in paths.split()}


class Recognised(NamedTuple):
    kind: str | None
    """One of this module's constants, or the name of a TensorFlow message."""
    data: bytes
    """The content; in UTF-8, if it is text."""
    is_text: bool = False


def recognise(data: bytes) -> Recognised:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) or data[257:263] in (b"ustar\0", b"ustar "):
        return Recognised(ARCHIVE, data)
    if starts_with_record(data):
        return Recognised(EVENTS, data)
    if (text := _as_text(data)) is not None:
        return Recognised(_kind_of_text(text), text, is_text=True)
    if kind := next((kind for kind, fits in _BINARY_KINDS.items() if fits(data)), None):
        return Recognised(kind, data)
    return Recognised(_kind_of_text(data), data, is_text=True)  # A string may hold a raw control character.


def _as_text(data: bytes) -> bytes | None:
    encoding = json.detect_encoding(data)
    if encoding != "utf-8":
        try:
            data = data[3:] if encoding == "utf-8-sig" else data.decode(encoding).encode()
        except UnicodeError:
            return None
    if _CONTROL_BYTE.search(data, 0, 4096):
        return None
    if fence := _CODE_FENCE.match(data):  # Text copied from Markdown. Its lines keep their numbers.
        return b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")
    return data


def _kind_of_text(text: bytes) -> str | None:
    if re.match(rb"(?:\s|//[^\n]*+)*+\{(?!\\rtf)", text):
        return JSON
    dot = _DOT_START.match(text)
    if dot and dot[1]:
        return DOT
    paths = set()
    for path in islice(field_paths(text), _STATEMENTS_TRIED):
        if path in _KIND_BY_FIELD:
            return _KIND_BY_FIELD[path]
        paths.add(path)
    if dot:  # `graph {` may also start protobuf text.
        return DOT
    if "node" in paths and "node.calculator" not in paths:
        return "GraphDef"
    # A fault in the first lines must be reported as one, not make the file unrecognisable.
    is_markup = text[:1024].lstrip().startswith(b"<")
    return "GraphDef" if not is_markup and _NODE_START.search(text, 0, 2**16) else None


def _at(data: _Data, *path: int) -> Iterator[_Data]:
    """The first few values that lie at this path of field numbers."""
    number, *rest = path
    first = islice(wire.fields(data), _FIELDS_TRIED)
    found = (field.payload for field in first if (field.number, field.wire_type) == (number, wire.SIZED))
    for payload in islice(found, 4):
        yield from _at(payload, *rest) if rest else (payload,)


def _has(test: Callable[[_Data], object], *path: int) -> Callable[[_Data], bool]:
    return lambda data: any(map(test, _at(data, *path)))


def _starts_with_number(data: _Data) -> bool:
    return data[:1] == b"\x08"


def _is_node(data: _Data) -> bool:
    """It has an op. A faulty node has only a name, and perhaps an input, a device or an attribute."""
    if _has(_NAME.fullmatch, 2)(data):
        return True
    is_alone = len(list(islice(wire.fields(data), 2))) == 1
    has_more = any(_has(_NAME.fullmatch, *path)(data) for path in ((3,), (4,), (5, 1)))
    return _has(_NAME.fullmatch, 1)(data) and (is_alone or has_more)


def _is_versions(data: _Data) -> bool:
    return all(field.number <= 3 and field.is_whole for field in wire.fields(data)) and _starts_with_number(
        data
    )


def _is_function(data: _Data) -> bool:
    has_arguments = _has(_NAME.fullmatch, 1, 2, 1)(data) or _has(_NAME.fullmatch, 1, 3, 1)(data)
    return _has(_NAME.fullmatch, 1, 1)(data) and (has_arguments or _has(_is_node, 3)(data))


def _is_graph(data: _Data) -> bool:
    first = list(islice(wire.fields(data), _FIELDS_TRIED))
    if not first or (first[0].number <= 2 and first[0].wire_type != wire.SIZED):
        return False
    if any(field.number == 1 for field in first):
        return any(_is_node(field.payload) for field in first if field.number == 1)
    is_whole = all(field.is_whole for field in first)
    return _has(_NAME.fullmatch, 2, 1, 1, 1)(data) or (is_whole and _has(_is_versions, 4)(data))


def _is_onnx(data: _Data) -> bool:
    """A version, then a graph that has a node with an op, or else a name."""
    return _starts_with_number(data) and (
        _has(_NAME.fullmatch, 7, 1, 4)(data) or _has(_NAME.fullmatch, 7, 2)(data)
    )


def _is_meta_graph(data: _Data) -> bool:
    """Its list of ops comes before its graph, and may fill the head of the file."""
    return _has(_is_graph, 2)(data) or _has(_NAME.fullmatch, 1, 2, 1, 1)(data)


def _is_run_metadata(data: _Data) -> bool:
    return any(_has(_is_graph, *path)(data) for path in ((3,), (4, 1), (4, 2), (4, 3)))


# In order: a wrapper comes before what it might be mistaken for.
_BINARY_KINDS: dict[str, Callable[[_Data], bool]] = {
    ONNX: _is_onnx,
    "SavedModel": _has(_is_meta_graph, 2),
    "MetaGraphDef": _is_meta_graph,
    GRAPHENGINE: _has(_is_node, 7, 6),
    "RunMetadata": _is_run_metadata,
    "FunctionDef": _is_function,
    "GraphDef": _is_graph,
    "FunctionDefLibrary": _has(_is_function, 1),
}
