"""What keeps a node from moving into a function."""

from typing import Any

from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.in_functions import may_own_a_resource, why_top_level_only
from ....dialects.tensorflow.ops import op_def
from ....graph import TOP, Attrs, Graph, Node
from ....graph.dialect import Port
from ....graph.node import MISSING, RESULT
from ..cond_states.flow import VARIABLES, fed_nodes
from .references import References

Reason = tuple[Any, ...]
"""A clause, as a template and its arguments."""

_INPUTS = frozenset({"Placeholder", "PlaceholderV2", "_Arg"})
_RESULTS = frozenset({RESULT, "_Retval"})
_TRANSFERS = kinds.SEND | kinds.RECV
_READS_MISSING = "{} reads {}, which is not in the graph"


class Obstacles:
    def __init__(self, graph: Graph, references: References, may_name_variables: bool) -> None:
        self.graph, self.references, self._may_name_variables = graph, references, may_name_variables
        self.fed = fed_nodes(graph)
        self.wanted = graph.nodes_named(graph.info.wanted())
        self._missing = {node.id for node in graph.by_id.values() if node.op == MISSING}
        self._plain_ops: set[str] = set()
        self._unknown_ops: dict[str, bool] = {}
        self._outputs: dict[int, tuple[Attrs, list[Port] | None]] = {}

    def in_body(self, function: str) -> Reason | None:
        source = None if function == TOP else self.graph.functions[function].source
        if source is not None and source.signature.attr:
            return ("function ‘{}’ has attributes of its own, which a new function could not see", function)
        return None

    def of(self, node: Node) -> Reason | None:
        if node.id in self.fed or node.op in _INPUTS:
            return ("{} has to be fed, which is not possible inside a function", node)
        nodes = self.graph.by_id
        for tensor in () if self._may_name_variables else node.inputs:
            if (variable := self.references.variable(tensor)) and not variable.attr("shared_name", ""):
                return ("{} uses the variable {}, which has no shared_name", node, variable)
        for src, port in node.inputs:
            if src in self._missing:
                return (_READS_MISSING, node, nodes[src])
            if port and port > (nodes[src].op in kinds.SWITCH) and not self._has_output(nodes[src], port):
                return ("{} reads {}, which does not exist", node, nodes[src].out(port))
        for src in node.controls if self._missing else ():
            if src in self._missing:
                return (_READS_MISSING, node, nodes[src])
        return None if node.op in self._plain_ops else self._of_op(node)

    def outputs(self, node: Node) -> list[Port] | None:
        """`output_ports`, remembered, since a node with many outputs has as many readers."""
        known = self._outputs.get(node.id)
        if known is None or known[0] is not node.attrs:
            known = self._outputs[node.id] = node.attrs, output_ports(self.graph, node)
        return known[1]

    def is_unknown(self, node: Node) -> bool:
        """Whether nothing says what a node's outputs are, which goes by its op alone."""
        if node.op not in self._unknown_ops:
            self._unknown_ops[node.op] = self.outputs(node) is None
        return self._unknown_ops[node.op]

    def _has_output(self, producer: Node, port: int) -> bool:
        ports = self.outputs(producer)
        return ports is None or port < len(ports)

    def _of_op(self, node: Node) -> Reason | None:
        graph, references = self.graph, self.references
        if node.op in _RESULTS:
            return ("{} returns a value that can be dead", node)
        if node.op in _TRANSFERS:
            return ("{} is one end of a transfer between partitions", node)
        if node.op in VARIABLES:
            is_shared = node.attr("shared_name", "")
            return None if is_shared else ("the variable {} is itself declared inside it", node)
        if why := why_top_level_only(graph, node):
            return (f"{{}} {why}", node)
        for tensor in references.needed_by(node):
            is_local = references.is_temporary(tensor) and self._is_direct(tensor.node)
            if references.variable(tensor) is None and not is_local:
                return ("{} needs the reference {}, which is not to one known variable", node, tensor)
        definition = op_def(graph, node.op)
        inputs, outputs = (definition.input_arg, definition.output_arg) if definition else ((), ())
        if any(not (argument.number_attr or argument.type_list_attr) for argument in outputs):
            if not any(argument.is_ref for argument in inputs) and not may_own_a_resource(graph, node.op):
                self._plain_ops.add(node.op)
            return None
        ports = node.output_names or output_ports(graph, node)
        if not ports and not node.is_implicit and any(not e.is_control for e in graph.out_edges(node)):
            return (
                "the op ‘{}’ has no known outputs, so a function could not name that of {}",
                node.op,
                node,
            )
        return None

    def _is_direct(self, node_id: int) -> bool:
        """Whether a reference has passed through no control flow since it was made."""
        node, seen = self.graph[node_id], set()
        while node.op not in kinds.CONTROL_FLOW and node.inputs and node.id not in seen:
            seen.add(node.id)
            node = self.graph[node.inputs[0].node]
        return node.op not in kinds.CONTROL_FLOW
