"""What the arguments of functions stand for."""

from collections import defaultdict

from ..dialects import dialect_of
from ..graph import Graph, Output
from ..graph.control import Branch, Call, Loop


def operands_of(graph: Graph) -> dict[int, Output]:
    """For each argument that is the same outer value whenever its function runs, that value."""
    given: defaultdict[int, set[Output]] = defaultdict(set)
    for node in graph.all_nodes():
        match control := dialect_of(graph).control(graph, node):
            case Loop():
                bound = [(control.body, each.argument, each.value) for each in control.captured]
            case Branch() | Call():
                calls = control.arms if isinstance(control, Branch) else (control,)
                bound = [(call.function, *each) for call in calls for each in enumerate(call.operands)]
            case _:
                bound = []
        for name, at, value in bound:
            for argument in graph.functions[name].arguments[at : at + 1] if name in graph.functions else ():
                given[argument].add(value)
    return {argument: values.pop() for argument, values in given.items() if len(values) == 1}
