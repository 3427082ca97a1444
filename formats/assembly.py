"""Builds a graph from nodes that name their inputs and come in any order."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ..graph import CONTROL, TOP, Attrs, Function, Graph, GraphInfo, Node, Output, limits
from ..graph.node import MISSING, OMITTED

Source = tuple[Hashable, int]
"""The key of a node in the same body, and one of its ports or CONTROL."""

LEFT_OUT: Source = (None, 0)
"""An optional input that is not connected."""


class Assembly:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.functions: dict[str, Function] = {}
        self._ids: dict[tuple[str, Hashable], int] = {}
        self._sources: dict[int, list[Source]] = {}
        self._left_out = 0

    def add(
        self,
        key: Hashable,
        name: str,
        op: str,
        sources: Iterable[Source] = (),
        attrs: Mapping[str, Any] | None = None,
        function: str = TOP,
        **fields: Any,
    ) -> int:
        """Add a node and return its id. Others read it by `key`, unless an earlier node has that key."""
        node_id = len(self.nodes)
        limits.NODES.check(node_id + 1, "the graph")
        self.nodes.append(
            Node(
                node_id,
                name,
                op,
                attrs=attrs if isinstance(attrs, Attrs) else Attrs(attrs),
                function=function,
                **fields,
            )
        )
        self._ids.setdefault((function, key), node_id)
        self._sources[node_id] = list(sources)
        self._left_out += self._sources[node_id].count(LEFT_OUT)  # One edge to a high input leaves out many.
        limits.NODES.check(self._left_out, "the number of inputs left empty")
        return node_id

    def finish(self, info: GraphInfo) -> Graph:
        for node_id, sources in list(self._sources.items()):
            node = self.nodes[node_id]
            read = [Output(self._id_of(key, node), port) for key, port in sources]
            inputs = tuple(source for source in read if source.port != CONTROL)
            controls = tuple(source.node for source in read if source.port == CONTROL)
            self.nodes[node_id] = node._replace(inputs=inputs, controls=controls)
        return Graph.of(self.nodes, list(self.functions.values()), info)

    def _id_of(self, key: Hashable, reader: Node) -> int:
        if key is None:  # One for each reader, or it would be a hub in the picture.
            key, name, op = (OMITTED, reader.id), f"{reader.name}/omitted", OMITTED
        else:
            name, op = str(key), MISSING
        known = self._ids.get((reader.function, key))
        return self.add(key, name, op, function=reader.function) if known is None else known
