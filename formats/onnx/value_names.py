"""Gives each value the name under which it is written.

ONNX connects nodes by the names of values, and a subgraph sees those of the graphs around it. So:

1. A value that is still in the body in which it was read keeps its name, even in a faulty model.
2. An output of the model keeps its name, and takes it from any other value.
3. Any other value gets a name that nothing else in the model has.
"""

from ...dialects.onnx.control import CAPTURED
from ...graph import TOP, Graph, Node, Output
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, CONTROL_RESULT, MISSING, OMITTED, RESULT
from .reader import Stored


def stored_in_place(node: Node) -> Stored | None:
    """What a node was read from, unless a pass made it, copied it or moved it to another body."""
    stored = node.attrs.foreign
    return (
        stored
        if isinstance(stored, Stored) and stored.function == node.function and not node.origins
        else None
    )


class ValueNames:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._names: dict[Output, str] = {}
        self._taken: dict[str, int] = {"": 0}
        results = [node for node in graph.nodes(TOP) if node.op == RESULT and node.inputs]
        outputs = {node.attr("name", node.name): node.inputs[0] for node in reversed(results)}
        self._taken.update(dict.fromkeys(outputs, 0))
        pending = []
        for node in graph.all_nodes():
            if node.op in (RESULT, CONTROL_RESULT) or CAPTURED in node.attrs:
                continue
            is_kept = node.op in (MISSING, OMITTED) or stored_in_place(node) or self._is_input(node)
            for port, name in enumerate(self.preferred(node)):
                value = node.out(port)
                is_read = any(edge.src_port == port for edge in graph.uses(node.id))
                if not name and (node.op == OMITTED or not is_read):
                    self._names[value] = ""
                elif is_kept and name and not self._is_displaced(value, outputs.get(name, value)):
                    self._names[value], self._taken[name] = name, 0
                else:
                    pending.append((value, name or node.name))
        for name, value in outputs.items():
            if value not in self._names:
                self._names[value] = name
        for value, name in pending:
            if value not in self._names:
                self._names[value] = self.fresh(name)

    def __getitem__(self, value: Output) -> str:
        return self._names[value]

    def fresh(self, stem: str) -> str:
        return unused_name(stem, self._taken)

    def preferred(self, node: Node) -> list[str]:
        """One for each output that the node has, or that something reads."""
        if node.op == OMITTED:
            return [""]
        count = max(self._graph.ports_read(node), default=0) + 1
        given = list(node.output_names) if node.output_names or stored_in_place(node) else [node.name]
        return given + [""] * (count - len(given)) if self._graph.has_consumers(node) else given

    def _is_input(self, node: Node) -> bool:
        return node.op == ARGUMENT and node.function == TOP and "value" not in node.attrs

    def _is_displaced(self, value: Output, output: Output) -> bool:
        """Whether the output of this value's name now reads another. A faulty file may repeat a name."""
        if value == output or self._graph[value.node].function != TOP:
            return False
        node, result = self._graph[output.node], self._graph.value_name(output)
        return not (stored_in_place(node) and result == self._graph.value_name(value))
