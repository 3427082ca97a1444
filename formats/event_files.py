"""TensorBoard's event files, which may hold any number of graphs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from google.protobuf.message import DecodeError

from ..graph import GraphInfo, Problem
from ..graph.schema import Proto, message
from .containers import read_meta_graph
from .faults import Unreadable, with_problems
from .graphdef_reader import read_graph_def
from .near_misses import KERAS_JSON
from .records import Record, records
from .run_metadata import run_metadata_series
from .series import Series

_TRACE_PLUGINS = ("graph_run_metadata", "graph_run_metadata_graph")
_KERAS_PLUGIN = b"graph_keras_model"


def event_series(data: bytes, info: GraphInfo) -> list[Series]:
    """Whole graphs before traces, and of each the latest first, as TensorBoard shows them."""
    problems: list[Problem] = []
    found = [item for record in records(data, problems) for item in _graphs_in(record, problems)]
    info = with_problems(replace(info, format="event file"), *problems)
    graphs, meta_graphs, traces = [], [], []
    for label, proto in reversed(found):
        name = f"{info.name}: {label}"
        match proto.DESCRIPTOR.name:
            case "GraphDef":
                graphs.append(Series.single(name, partial(read_graph_def, proto, info)))
            case "MetaGraphDef":
                meta_graphs.append(Series.single(name, partial(read_meta_graph, proto, info)))
            case _:
                traces += run_metadata_series(proto, replace(info, name=name))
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


def _graphs_in(record: Record, problems: list[Problem]) -> list[tuple[str, Proto]]:
    try:
        event = message("Event").FromString(record.payload)
        found = [(label, message(kind).FromString(data)) for label, kind, data in _encoded_graphs(event)]
        if not found or record.is_intact():
            return found
    except DecodeError:
        if record.is_intact():
            return []  # Not an event at all.
    text = f"The record at byte {record.offset:,} fails its checksum, and was skipped."
    problems.append(Problem("warning", "damaged-record", text))
    return []


def _encoded_graphs(event: Proto) -> Iterator[tuple[str, str, bytes]]:
    """A label, the kind of message, and its bytes."""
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
