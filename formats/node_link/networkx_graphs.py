"""networkx graphs, with the same keys on nodes and edges as node-link JSON."""

from typing import TYPE_CHECKING, Any

from ...graph import Graph, GraphInfo
from ..json_files import well_formed
from .reader import read_node_link
from .writer import to_node_link

if TYPE_CHECKING:
    import networkx


def to_networkx(graph: Graph) -> "networkx.MultiDiGraph[str]":
    """The top level and every function body, with nodes keyed `name` or `name@function`."""
    import networkx

    document = to_node_link(graph)
    result = networkx.MultiDiGraph()
    result.graph.update(document["graph"])
    result.add_nodes_from((node.pop("id"), node) for node in document["nodes"])
    result.add_edges_from((edge.pop("source"), edge.pop("target"), edge) for edge in document["edges"])
    return result


def read_networkx(source: Any) -> Graph:
    # By consumer, because that is the order in which each node's inputs were added.
    edges = source.in_edges(data=True) if source.is_directed() else ()
    document = {
        "directed": source.is_directed(),
        "graph": source.graph,
        "nodes": [{**fields, "id": key} for key, fields in source.nodes(data=True)],
        "edges": [{**fields, "source": tail, "target": head} for tail, head, fields in edges],
    }
    with well_formed():
        return read_node_link(document, GraphInfo(str(source.name or "graph"), "networkx"))
