"""Numbers the values of a graph so that two have one number if they are computed alike, in whatever function.

Calls with one caller, and loop variables that never change, are seen through. So fusing, inlining, cloning a
loop and hoisting out of one leave every number as it was.
"""

from collections.abc import Hashable, Mapping

from ...dialects.sources import sources_of
from ...graph import Graph, Node, Output
from ...graph.control import Call
from ...graph.node import ARGUMENT
from ...graph.reach import follow
from .labels import Labels


class Numbering:
    def __init__(
        self, graph: Graph, labels: Labels, table: dict[Hashable, int], known: Mapping[int, int] | None = None
    ) -> None:
        """`table` is shared with the other graph. `known` numbers some nodes beforehand."""
        self.graph, self.sources, self._labels, self._table = graph, sources_of(graph), labels, table
        self._numbers = dict(known or {})
        self._origins: dict[Output, Output] = {}

    def origin(self, value: Output) -> Output:
        """Where a value is computed."""
        return self._origins.get(value) or follow(value, self._step, self._origins)

    def _step(self, value: Output) -> Output | None:
        node, sources = self.graph.by_id[value.node], self.sources
        control = sources.controls.get(node.id)
        if isinstance(control, Call):
            return (
                sources.result(control.function, value.port) if sources.only_use(control.function) else None
            )
        is_copy = control or node.op == ARGUMENT or sources.dialect.traits(node).forwards
        return sources.step(value) if is_copy else None

    def of(self, node_id: int) -> int:
        numbers, nodes, table = self._numbers, self.graph.by_id, self._table
        if node_id in numbers:
            return numbers[node_id]
        pending, operands = [node_id], {}
        while pending:
            current = pending[-1]
            if current in numbers:
                pending.pop()
            elif current not in operands:
                operands[current] = found = list(map(self.origin, self._operands(nodes[current])))
                pending += [source for source, _ in found if source not in numbers and source not in operands]
            else:  # Only on a cycle does an operand have no number by now.
                key = (
                    self._label(nodes[current]),
                    *[(numbers.get(src), port) for src, port in operands[current]],
                )
                numbers[current] = table.setdefault(key, len(table))
        return numbers[node_id]

    def _operands(self, node: Node) -> tuple[Output, ...]:
        """A loop variable is known by its first value, and a call by its results too."""
        if node.op == ARGUMENT:
            variable = self.sources.variable(node)
            return (variable.initial,) if variable and variable.initial else ()
        if isinstance(call := self.sources.controls.get(node.id), Call):
            return (
                (*node.inputs, *map(node.out, range(len(node.types))))
                if self.sources.only_use(call.function)
                else node.inputs
            )
        return node.inputs

    def _label(self, node: Node) -> Hashable:
        """A pass that drops one loop variable moves the others."""
        return node.types if node.op == ARGUMENT and self.sources.variable(node) else self._labels.of(node)
