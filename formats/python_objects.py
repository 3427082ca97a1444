"""Graphs that are already in Python. They are told by what they can do, so nothing has to be imported."""

from dataclasses import replace
from typing import Any

from ..graph import Graph, GraphInfo, Signature
from .faults import Unreadable, excerpt
from .registry import Content, all_formats
from .series import Series
from .sources.files import File


def object_series(source: Any) -> list[Series]:
    for each in all_formats():
        if each.read_object and (series := each.read_object(source)):
            return series
    if hasattr(source, "is_directed") and hasattr(source, "adj"):
        from .node_link.networkx_graphs import read_networkx

        return [Series.single("graph", lambda: read_networkx(source))]
    if hasattr(source, "get_concrete_function"):
        source = _traced(source)
    if not hasattr(source, "DESCRIPTOR") and hasattr(getattr(source, "graph", None), "as_graph_def"):
        source = source.graph  # A concrete function, or a session.
    if hasattr(source, "as_graph_def"):
        return [Series.single("graph", lambda: _read_tensorflow_graph(source))]
    return _message_series(source, GraphInfo())


def _message_series(proto: Any, info: GraphInfo) -> list[Series]:
    """It is parsed again, because its class belongs to another pool."""
    name = getattr(getattr(proto, "DESCRIPTOR", None), "full_name", None)
    found = next((each for each in all_formats() if each.message == name), None)
    if found is None:
        raise Unreadable("is not a path, a networkx graph, a tf.Graph, a tf.function or a protobuf graph")
    data = proto.SerializeToString()
    return found.read(Content(data, False, File.in_memory(data, info.name)), replace(info, format=found.name))


def _traced(function: Any) -> Any:
    """Its signature's trace, or else the latest."""
    traces = getattr(function, "_list_all_concrete_functions", list)()
    try:
        return traces[-1] if traces else function.get_concrete_function()
    except (TypeError, ValueError) as error:
        advice = "call it once, or pass its get_concrete_function(...)"
        raise Unreadable(f"is a tf.function that has no graph yet ({excerpt(error)}); {advice}") from error


def _read_tensorflow_graph(source: Any) -> Graph:
    info = GraphInfo(getattr(source, "name", "graph"))
    if hasattr(source, "structured_outputs"):
        inputs, outputs = (
            {tensor.op.name: tensor.name for tensor in side} for side in (source.inputs, source.outputs)
        )
        info = replace(info, signatures=(Signature(info.name, inputs, outputs),))
    [series] = _message_series(source.as_graph_def(), info)
    return series.snapshots[0].load()
