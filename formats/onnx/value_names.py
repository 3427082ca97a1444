"""Gives each value the name under which it is written.

ONNX connects nodes by the names of values, and a subgraph sees those of the graphs around it. So:

1. A value that is still in the body in which it was read keeps its name, even in a faulty model.
   In a subgraph it does so only if that cannot hide an outer value that a pass has moved or renamed.
2. An output of the model keeps its name, and takes it from any other value.
3. Any other value gets a name that nothing else in the model has.
"""

from collections import ChainMap, defaultdict

from ...dialects.onnx.control import CAPTURED
from ...graph import TOP, Graph, Node, Output
from ...graph.functions import callees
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
        pending, is_rearranged = [], False
        for node in graph.all_nodes():
            if node.op in (RESULT, CONTROL_RESULT) or CAPTURED in node.attrs:
                continue
            is_kept = node.op in (MISSING, OMITTED) or stored_in_place(node) or self._is_input(node)
            is_rearranged |= not is_kept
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
        if graph.functions:
            self._rename_hiding_values(is_rearranged or bool(pending))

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

    def _rename_hiding_values(self, is_rearranged: bool) -> None:
        """A subgraph may use a name that is made only later around it, until a pass changes the order."""
        graph, names = self._graph, self._names
        values: dict[str, list[Output]] = {body: [] for body in graph.bodies()}
        for value in (value for value, name in names.items() if name):
            values[graph[value.node].function].append(value)
        owners = {
            name: node for node in graph.all_nodes() for _, name in callees(graph, node) if name != node.op
        }
        pending = [(body, ChainMap[str, None]()) for body in values if body not in owners]
        inner: dict[str, list[str]] = defaultdict(list)
        for name in (name for name in owners if name in values):
            inner[owners[name].function].append(name)
        operands: dict[Output, str] = {}
        for body, around in pending:
            captured = self._captured_names(owners[body], body, operands) if body in owners else set()
            for value in values[body]:
                if names[value] in captured or (is_rearranged and names[value] in around):
                    names[value] = self.fresh(names[value])
            if inner[body]:
                scope = around.new_child(dict.fromkeys(names[value] for value in values[body]))
                pending += ((name, scope) for name in inner[body])

    def _captured_names(self, owner: Node, body: str, operands: dict[Output, str]) -> set[str]:
        """The outer names that a subgraph reads. `operands` collects them for its own subgraphs."""
        graph = self._graph
        arguments = [
            Output(each) for each in graph.functions[body].arguments if CAPTURED in graph[each].attrs
        ]
        for argument, value in zip(reversed(arguments), reversed(owner.inputs), strict=False):
            operands[argument] = operands.get(value) or self._names.get(value, "")
        return {operands.get(each, "") for each in arguments if graph.has_consumers(each.node)}

    def _is_input(self, node: Node) -> bool:
        return node.op == ARGUMENT and node.function == TOP and "value" not in node.attrs

    def _is_displaced(self, value: Output, output: Output) -> bool:
        """Whether the output of this value's name now reads another. A faulty file may repeat a name."""
        if value == output or self._graph[value.node].function != TOP:
            return False
        node, result = self._graph[output.node], self._graph.value_name(output)
        return not (stored_in_place(node) and result == self._graph.value_name(value))
