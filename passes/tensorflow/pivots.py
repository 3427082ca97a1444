"""A Switch's control edge is live whichever way it goes, so a branch hangs on an Identity: its pivot."""

from collections.abc import Iterable
from typing import Any

from ...dialects.ports import output_type
from ...dialects.tensorflow import kinds
from ...graph import Graph, Node, Output


def signal_of(graph: Graph, value: Output) -> Node:
    """A node whose control edge says that `value` has come, and is dead if it is."""
    producer = graph[value.node]
    stays_live = producer.op in kinds.ANY_SWITCH or producer.op in kinds.RECV
    return pivot_on(graph, value) if stays_live else producer


def pivot_on(graph: Graph, side: Output) -> Node:
    """An Identity on one output of a Switch, made if there is none."""
    for reader in graph.consumers(side.node):
        if reader.op == "Identity" and reader.inputs == (side,) and not reader.controls:
            return reader
    return add_identity(graph, f"{graph[side.node].name}/pivot", side)


def add_identity(graph: Graph, name: str, value: Output, controls: Iterable[int] = ()) -> Node:
    attrs = {"T": output_type(graph, value).base}
    return graph.add(name, "Identity", [value], controls, attrs=attrs, **beside(graph[value.node]))


def beside(node: Node) -> dict[str, Any]:
    """The arguments of `Graph.add` for a node that is made from this one, in its body and on its device."""
    return {"device": node.device, "function": node.function, "origins": (node.id,)}
