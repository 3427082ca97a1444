"""GraphDef, and the files that hold one."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ...graph import Graph, GraphInfo
from ...graph.schema import Proto, message
from ..faults import Unreadable
from ..protobuf import wire
from ..protobuf.parsing import parse_content
from ..protobuf.serializing import TEXT_SUFFIXES, serialize
from ..protobuf.sniffing import (
    Data,
    first_field_paths,
    first_fields,
    has,
    has_name,
    is_node,
    starts_with_number,
)
from ..registry import Content, Format, Writer, register
from ..series import Series
from .checkpoints import assets_beside
from .containers import SAVED_MODEL_FILE, read_meta_graph, saved_model_series
from .graphdef_reader import read_graph_def
from .records import starts_with_record

GRAPHDEF_DIALECTS = ("tensorflow", "graphengine")
"""GraphEngine has no writer of its own, and its graphs fit a GraphDef."""

_NODE_START = re.compile(rb'node\s*+\{\s*+name: *"[^"\n]*+"\s*+op:')


def _is_versions(data: Data) -> bool:
    is_plain = all(field.number <= 3 and field.is_whole for field in wire.fields(data))
    return is_plain and starts_with_number(data)


def _is_function(data: Data) -> bool:
    has_arguments = has_name(data, 1, 2, 1) or has_name(data, 1, 3, 1)
    return has_name(data, 1, 1) and (has_arguments or has(data, is_node, 3))


def _is_graph(data: Data) -> bool:
    first = first_fields(data)
    if not first or (first[0].number <= 2 and first[0].wire_type != wire.SIZED):
        return False
    if any(field.number == 1 for field in first):
        return any(is_node(field.payload) for field in first if field.number == 1)
    is_whole = all(field.is_whole for field in first)
    return has_name(data, 2, 1, 1, 1) or (is_whole and has(data, _is_versions, 4))


def _is_meta_graph(data: Data) -> bool:
    """Its list of ops comes before its graph, and may fill the head of the file."""
    return has(data, _is_graph, 2) or has_name(data, 1, 2, 1, 1)


def _resembles_graph_text(text: bytes) -> bool:
    paths = set(first_field_paths(text))
    if "node" in paths and "node.calculator" not in paths:
        return True
    # A fault in the first lines must be reported as one, not make the file unrecognisable.
    return not text[:1024].lstrip().startswith(b"<") and bool(_NODE_START.search(text, 0, 2**16))


def _one_graph(read: Callable[[Proto, GraphInfo], Graph]) -> Callable[[Proto, GraphInfo], list[Series]]:
    return lambda proto, info: [Series.single(info.name, partial(read, proto, info))]


def _read_library(library: Any, info: GraphInfo) -> Graph:
    return read_graph_def(message("GraphDef")(library=library), info)


def _run_metadata_series(proto: Proto, info: GraphInfo) -> list[Series]:
    from .run_metadata import run_metadata_series

    if series := run_metadata_series(proto, info):
        return series
    raise Unreadable("is a RunMetadata with no graph; run with output_partition_graphs=True")


def _event_series(content: Content, info: GraphInfo) -> list[Series]:
    from .event_files import event_series

    return event_series(content.data, info)


def _message_format(name: str, series: Callable[[Proto, GraphInfo], list[Series]], **fields: Any) -> Format:
    def read(content: Content, info: GraphInfo) -> list[Series]:
        info = replace(info, companions=assets_beside(content.file))
        return series(*parse_content(message(name), content, info))

    return Format(name, read, message=f"tensorflow.{name}", **fields)


def _write(graph: Graph, file_name: str) -> bytes:
    from .graphdef_writer import to_graph_def

    return serialize(to_graph_def(graph), file_name)


register(
    Format("event file", _event_series, "event file", has_magic=starts_with_record, holds_many=True),
    _message_format(
        "SavedModel",
        saved_model_series,
        title="SavedModel",
        rank=20,
        text_fields=("saved_model_schema_version", "meta_graphs"),
        fits_binary=lambda data: has(data, _is_meta_graph, 2),
        main_file=SAVED_MODEL_FILE,
    ),
    _message_format(
        "MetaGraphDef",
        _one_graph(read_meta_graph),
        title="MetaGraph",
        rank=30,
        text_fields=("meta_info_def", "graph_def"),
        fits_binary=_is_meta_graph,
    ),
    _message_format(
        "RunMetadata",
        _run_metadata_series,
        rank=60,
        text_fields=("step_stats", "partition_graphs", "function_graphs"),
        fits_binary=lambda data: any(has(data, _is_graph, *path) for path in ((3,), (4, 1), (4, 2), (4, 3))),
        holds_many=True,
    ),
    _message_format(
        "FunctionDef",
        _one_graph(lambda function, info: _read_library({"function": [function]}, info)),
        rank=70,
        text_fields=("signature.name", "node_def"),
        fits_binary=_is_function,
    ),
    _message_format(
        "GraphDef",
        _one_graph(read_graph_def),
        title="GraphDef",
        rank=80,
        text_fields=("node.op", "node.attr", "library", "versions", "debug_info"),
        resembles_text=_resembles_graph_text,
        fits_binary=_is_graph,
    ),
    _message_format(
        "FunctionDefLibrary",
        _one_graph(_read_library),
        rank=90,
        text_fields=("function.signature", "function.node_def"),
        fits_binary=lambda data: has(data, _is_function, 1),
    ),
    Writer("GraphDef, binary", (".pb",), partial(_write, file_name=".pb"), GRAPHDEF_DIALECTS),
    Writer("GraphDef, text", TEXT_SUFFIXES, partial(_write, file_name=".pbtxt"), GRAPHDEF_DIALECTS),
)
