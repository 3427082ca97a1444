"""TensorBoard's event files, which may hold any number of graphs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...graph import Graph, GraphInfo, Problem
from ...graph.schema import message
from ..faults import Unreadable, reading, with_problems
from ..near_misses import KERAS_JSON
from ..protobuf.parsing import PARSE_ERRORS, parse_binary
from ..series import Series
from .containers import read_meta_graph
from .graphdef_reader import read_graph_def
from .records import records
from .run_metadata import run_metadata_series

_TRACE_PLUGINS = ("graph_run_metadata", "graph_run_metadata_graph")
_KERAS_PLUGIN = b"graph_keras_model"


def event_series(data: bytes, info: GraphInfo) -> list[Series]:
    """Whole graphs before traces, and of each the latest first, as TensorBoard shows them."""
    problems: list[Problem] = []
    found = [item for payload in records(data, problems) for item in _encoded_graphs(payload)]
    info = with_problems(replace(info, format="event file"), *problems)
    graphs, meta_graphs, traces = [], [], []
    for label, kind, encoded in reversed(found):
        name = f"{info.name}: {label}"
        if kind == "RunMetadata":
            traces += _trace_series(encoded, replace(info, name=name))
        else:
            series = Series.single(name, partial(_read, name, kind, encoded, info))
            (graphs if kind == "GraphDef" else meta_graphs).append(series)
    if series := graphs + meta_graphs + traces:
        return series
    if _KERAS_PLUGIN in data:
        raise Unreadable(KERAS_JSON)
    if problems:
        raise Unreadable(
            f"is an event file that is cut off or damaged before its first graph ends. {problems[0].message}"
        )
    if b"brain.Event" not in data[:256]:
        raise Unreadable("is a TFRecord file of data, which has no graph; open the model that reads it")
    raise Unreadable(
        "is an event file with no graph; write one with tf.summary.graph or tf.summary.trace_export"
    )


def _read(name: str, kind: str, encoded: bytes, info: GraphInfo) -> Graph:
    """Parsed only when asked for: a training run may have written its graph at every restart."""
    with reading(name):
        proto = parse_binary(message(kind), encoded)
    return read_graph_def(proto, info) if kind == "GraphDef" else read_meta_graph(proto, info)


def _trace_series(encoded: bytes, info: GraphInfo) -> list[Series]:
    try:
        return run_metadata_series(parse_binary(message("RunMetadata"), encoded), info)
    except Unreadable:  # To say so when it is chosen, and not keep the other graphs from opening.
        return [Series.single(info.name, partial(_read, info.name, "RunMetadata", encoded, info))]


def _encoded_graphs(payload: bytes) -> Iterator[tuple[str, str, bytes]]:
    """A label, the kind of message, and its bytes."""
    try:
        event = message("Event").FromString(payload)
    except PARSE_ERRORS:
        return  # A record of some other kind.
    at_step = f" at step {event.step}" if event.step else ""
    match event.WhichOneof("what"):
        case "graph_def":
            yield f"graph{at_step}", "GraphDef", event.graph_def
        case "meta_graph_def":
            yield f"MetaGraph{at_step}", "MetaGraphDef", event.meta_graph_def
        case "tagged_run_metadata":
            run = event.tagged_run_metadata
            yield f"{run.tag}{at_step}", "RunMetadata", run.run_metadata
        case "summary":
            for value in event.summary.value:
                if value.metadata.plugin_data.plugin_name in _TRACE_PLUGINS and value.tensor.string_val:
                    yield f"{value.tag}{at_step}", "RunMetadata", value.tensor.string_val[0]
