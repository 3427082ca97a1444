"""What the arguments of functions stand for."""

from collections import defaultdict

from ..dialects import dialect_of
from ..graph import Graph, Output
from ..graph.control import fixed_operands


def operands_of(graph: Graph) -> dict[int, Output]:
    """For each argument that is the same outer value whenever its function runs, that value."""
    given: defaultdict[int, set[Output]] = defaultdict(set)
    for node in graph.all_nodes():
        for name, at, value in fixed_operands(dialect_of(graph).control(graph, node)):
            for argument in graph.functions[name].arguments[at : at + 1] if name in graph.functions else ():
                given[argument].add(value)
    return {argument: values.pop() for argument, values in given.items() if len(values) == 1}
