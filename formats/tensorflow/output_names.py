"""How a function's body spells each output of a node: `output_true:0`, where the top level has `1`."""

from collections.abc import Mapping

from ...dialects.tensorflow.ops import expand_arguments, op_def
from ...graph import Graph, Node
from ...graph.schema import Proto


class OutputNames:
    def __init__(self, graph: Graph, signatures: Mapping[str, Proto]) -> None:
        self.graph, self._signatures = graph, signatures
        self._by_op: dict[str, tuple[str, ...]] = {}
        self._by_node: dict[int, tuple[str, ...]] = {}
        """For the ops with a list of outputs, whose length the node gives."""

    def of(self, node: Node) -> tuple[str, ...]:
        """`argument:element` for each of a node's outputs, as far as they are known."""
        return node.output_names or self._by_op.get(node.op) or self._by_node.get(node.id) or self._find(node)

    def _find(self, node: Node) -> tuple[str, ...]:
        definition = self._signatures.get(node.op) or op_def(self.graph, node.op)
        arguments = definition.output_arg[:] if definition else []
        ports = expand_arguments(node, definition, arguments)
        names = tuple([f"{port.argument}:{port.element}" for port in ports])
        if any(argument.number_attr or argument.type_list_attr for argument in arguments):
            self._by_node[node.id] = names
        else:
            self._by_op[node.op] = names
        return names
