"""A graph as node-link JSON, the layout that networkx and D3 use. docs/formats.md describes it.

DOT and networkx graphs are made from this too, so the three share one convention.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf import json_format

from ...graph import Function, Graph, Node
from ...graph.naming import qualified_name, unused_name
from ..tensorflow.graphdef_writer import shell_of
from .values import to_json, type_to_json

VERSION = 2
"""It adds the names and types of values, and opsets. A graph that has none is written as version 1."""


def to_node_link(graph: Graph) -> dict[str, Any]:
    nodes = [node for function in graph.bodies() for node in graph.nodes(function)]
    taken: dict[str, int] = {}
    keys = {node.id: unused_name(qualified_name(node), taken) for node in nodes}
    return {
        "directed": True,
        "multigraph": True,
        "graph": _header(graph, keys),
        "nodes": [_node(node, keys[node.id]) for node in nodes],
        "edges": [
            {"source": keys[edge.src], "target": keys[edge.dst]}
            | (
                {"control": True}
                if edge.is_control
                else {"src_port": edge.src_port, "dst_port": edge.dst_port}
            )
            for node in nodes
            for edge in node.in_edges()
        ],
    }


def _header(graph: Graph, keys: Mapping[int, str]) -> dict[str, Any]:
    shell = shell_of(graph)
    shell.ClearField("debug_info")
    info = graph.info
    is_plain = not (info.names_values or info.opsets or any(node.types for node in graph.by_id.values()))
    return {"passlens": 1 if is_plain else VERSION, "name": info.name, "dialect": info.dialect} | _present(
        names_values=info.names_values,
        opsets=dict(info.opsets),
        functions={name: _function(function, keys) for name, function in graph.functions.items()},
        graph_def=json_format.MessageToDict(shell),
    )


def _function(function: Function, keys: Mapping[int, str]) -> dict[str, Any]:
    definition = None
    if function.source is not None:
        rest = type(function.source)()
        rest.CopyFrom(function.source)
        for field in ("node_def", "ret", "arg_attr"):
            rest.ClearField(field)
        definition = json_format.MessageToDict(rest)
    return _present(
        arguments=[keys[node] for node in function.arguments],
        results=[keys[node] for node in function.results],
        control_results=[keys[node] for node in function.control_results],
        is_stateful=function.is_stateful,
        definition=_in_order(definition),
    )


def _in_order(value: Any) -> Any:
    """protobuf's maps come in another order in each process."""
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    return value


def _node(node: Node, key: str) -> dict[str, Any]:
    return (
        {"id": key, "op": node.op} if key == node.name else {"id": key, "name": node.name, "op": node.op}
    ) | _present(
        device=node.device,
        function=node.function,
        attrs={name: to_json(value) for name, value in node.attrs.items()},
        output_names=list(node.output_names),
        output_types=list(map(type_to_json, node.types)),
    )


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
