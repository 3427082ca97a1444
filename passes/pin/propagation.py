"""Follows constants through a graph with structured control flow, and into the functions that it runs."""

from collections import defaultdict
from typing import Any

from ...dialects import dialect_of
from ...graph import Graph, Node, Output
from ...graph.control import fixed_operands
from ...graph.functions import callees


class Constants:
    """Values as `runtime.constants` gives them, each worked out when first asked for."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._dialect = graph, dialect_of(graph)
        self._outputs: dict[int, list[Any]] = {}
        self._operands = _outer_values(graph)
        # A constant that is listed as an input is only a default.
        self._fed = {node.id for name in graph.info.fed() if (node := graph.find(name)) and node.is_implicit}

    def value_of(self, value: Output) -> Any:
        pending, entered = [value.node], set()
        while pending:
            node = self._graph[pending[-1]]
            if node.id not in self._outputs and node.id not in entered:
                entered.add(node.id)
                pending += [src for src, _ in self._sources(node) if src not in entered]
                continue
            if node.id not in self._outputs:
                self._outputs[node.id] = self._compute(
                    node, [self._known(each) for each in self._sources(node)]
                )
            pending.pop()
        return self._known(value)

    def _known(self, value: Output) -> Any:
        outputs = self._outputs.get(value.node, ())
        return outputs[value.port] if 0 <= value.port < len(outputs) else None

    def _sources(self, node: Node) -> tuple[Output, ...]:
        return (self._operands[node.id],) if node.id in self._operands else node.inputs

    def _compute(self, node: Node, inputs: list[Any]) -> list[Any]:
        from ...runtime.constants import constant_outputs  # Imported lazily, to start without NumPy.

        if node.id in self._fed:
            return []
        if node.id in self._operands or self._dialect.traits(node).forwards:
            return inputs
        return [] if callees(self._graph, node) else constant_outputs(self._graph, node, inputs)


def _outer_values(graph: Graph) -> dict[int, Output]:
    """The outer value that each argument always takes, in the functions that have one caller."""
    dialect = dialect_of(graph)
    callers: dict[str, list[Node]] = defaultdict(list)
    for node in graph.all_nodes() if graph.functions else ():
        for _, name in callees(graph, node):
            callers[name].append(node)
    operands = {}
    for name, function in graph.functions.items():
        control = dialect.control(graph, callers[name][0]) if len(callers[name]) == 1 else None
        given = {at: value for callee, at, value in fixed_operands(control) if callee == name}
        operands |= {argument: given[at] for at, argument in enumerate(function.arguments) if at in given}
    return operands
