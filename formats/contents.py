"""Hands a file to the reader for its kind. Each reader is imported only when it is needed."""

from dataclasses import replace
from functools import partial

from ..graph import Graph, GraphInfo
from ..graph.collector import collector_paused
from ..graph.schema import Proto, message
from .faults import Unreadable, reading, with_problems
from .near_misses import explain
from .protobuf.parsing import parse_binary, parse_text
from .recognition import (
    ARCHIVE,
    DOT,
    EVENTS,
    GRAPHENGINE,
    GRAPHENGINE_GRAPH,
    JSON,
    ONNX,
    ONNX_GRAPH,
    Recognised,
    recognise,
)
from .series import Series
from .sources.files import File
from .tensorflow.containers import read_meta_graph, saved_model_series
from .tensorflow.graphdef_reader import read_graph_def

_TENSORFLOW_KINDS = (
    "GraphDef",
    "MetaGraphDef",
    "SavedModel",
    "FunctionDef",
    "FunctionDefLibrary",
    "RunMetadata",
)
KIND_OF_MESSAGE = {f"tensorflow.{kind}": kind for kind in _TENSORFLOW_KINDS} | {
    "onnx.ModelProto": ONNX,
    "onnx.GraphProto": ONNX_GRAPH,
}


def file_series(file: File, name: str, content: Recognised | None = None) -> list[Series]:
    """The graphs in a file, the best default first. The file is parsed now, and each graph built later."""
    with reading(name), collector_paused():
        content = content or recognise(file.read())
        if content.kind is None:
            raise explain(content.data, file.base_name)
        if content.kind == ARCHIVE:
            raise Unreadable("is itself an archive; unpack the one that holds it")
        series = parse_series(content, GraphInfo(name, path=file.path), file)
    if len(series) == 1 and len(series[0].snapshots) == 1:
        return [Series.single(name, series[0].snapshots[0].load)]
    return series


def parse_series(content: Recognised, info: GraphInfo, file: File | None = None) -> list[Series]:
    if content.kind == EVENTS:
        from .tensorflow.event_files import event_series

        return event_series(content.data, info)
    if content.kind in (DOT, JSON):
        graph = _read_dot_or_json(content, info, file or File.in_memory(content.data, info.name))
        return [Series.single(info.name, lambda: graph)]
    if content.kind not in _TENSORFLOW_KINDS:
        return [_foreign_series(content, info)]

    proto, info = _parse(message(content.kind), content, replace(info, format=content.kind))
    match content.kind:
        case "SavedModel":
            return saved_model_series(proto, info)
        case "RunMetadata":
            from .tensorflow.run_metadata import run_metadata_series

            if series := run_metadata_series(proto, info):
                return series
            raise Unreadable("is a RunMetadata with no graph; run with output_partition_graphs=True")
        case "MetaGraphDef":
            return [Series.single(info.name, partial(read_meta_graph, proto, info))]
        case "FunctionDef":
            proto = message("GraphDef")(library={"function": [proto]})
        case "FunctionDefLibrary":
            proto = message("GraphDef")(library=proto)
    return [Series.single(info.name, partial(read_graph_def, proto, info))]


def _read_dot_or_json(content: Recognised, info: GraphInfo, file: File) -> Graph:
    from .dot.reader import read_dot
    from .json_files import read_json

    return read_dot(content.data, info) if content.kind == DOT else read_json(content.data, info, file)


def _foreign_series(content: Recognised, info: GraphInfo) -> Series:
    from .graphengine.reader import is_graphengine_onnx, read_graphengine, read_graphengine_onnx
    from .onnx.reader import read_onnx
    from .protobuf.foreign_schemas import graphengine_message, onnx_message

    is_bare = content.kind in (GRAPHENGINE_GRAPH, ONNX_GRAPH)
    if content.kind in (GRAPHENGINE, GRAPHENGINE_GRAPH):
        proto, info = _parse(graphengine_message("GraphDef" if is_bare else "ModelDef"), content, info)
        return Series.single(info.name, partial(read_graphengine, [proto] if is_bare else proto.graph, info))
    proto, info = _parse(onnx_message("GraphProto" if is_bare else "ModelProto"), content, info)
    model = onnx_message("ModelProto")(graph=proto) if is_bare else proto
    read = read_graphengine_onnx if is_graphengine_onnx(model) else read_onnx
    return Series.single(info.name, partial(read, model, info))


def _parse(message_class: type, content: Recognised, info: GraphInfo) -> tuple[Proto, GraphInfo]:
    if not content.is_text:
        return parse_binary(message_class, content.data), info
    proto, problems = parse_text(message_class, content.data)
    return proto, with_problems(info, *problems)
