"""Function bodies spell an output by name (`s:output_true:0`), where the graph numbers it (1)."""

from collections.abc import Mapping

from ...dialects.tensorflow.ops import expand_arguments, op_def
from ...graph import Graph, Node
from ...graph.schema import Proto


class OutputNames:
    def __init__(self, graph: Graph, signatures: Mapping[str, Proto]) -> None:
        self._graph, self._signatures = graph, signatures
        self._known: dict[int, tuple[str, ...]] = {}

    def of(self, node: Node) -> tuple[str, ...]:
        """`argument:element` for each of a node's outputs, as far as they are known."""
        if node.output_names:
            return node.output_names
        if node.id not in self._known:
            definition = self._signatures.get(node.op) or op_def(self._graph, node.op)
            ports = expand_arguments(node, definition, definition.output_arg) if definition else ()
            self._known[node.id] = tuple(f"{port.argument}:{port.element}" for port in ports)
        return self._known[node.id]
