"""An If, Case, While or call against the functions that it runs: as many values, of the same types."""

from collections.abc import Iterable, Iterator

from ....dialects.ports import input_ports, output_ports
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Problem
from ....graph.dtypes import DType
from ....graph.functions import callees
from ....graph.wording import counted
from ...engine.context import describe_problem


def call_faults(graph: Graph) -> Iterator[Problem]:
    for node in graph.all_nodes() if graph.functions else ():
        if node.op in kinds.FUNCTIONAL and node.op not in graph.functions:
            yield from _misfits(graph, node)


def _misfits(graph: Graph, node: Node) -> Iterator[Problem]:
    passed = [port.dtype for port in input_ports(graph, node) or ()]
    expected = [port.dtype for port in output_ports(graph, node) or ()]
    if len(passed) != len(node.inputs):  # The node is at odds with its own attributes, which is reported.
        return
    for role, name in callees(graph, node):
        function = graph.functions.get(name)
        if function is None or (function.source is not None and function.source.signature.attr):
            continue
        operands = passed[1:] if node.op in kinds.IF | kinds.CASE else passed
        returned = _types(graph, function.results)
        is_test = node.op in kinds.WHILE and role == "cond"  # It may return any one value.
        sides = (
            ("takes", "passes", _types(graph, function.arguments), operands),
            ("returns", "expects", returned, (returned[:1] or [None]) if is_test else expected),
        )
        for its_verb, our_verb, its, ours in sides:
            if misfit := _first_difference(its, ours):
                template = f"{{}} {our_verb} {{}}, but its ‘{{}}’, the function ‘{{}}’, {its_verb} {{}}."
                args = (node, misfit[1], role, name, misfit[0])
                yield describe_problem(graph, "error", "function-misfit", template, *args)


def _types(graph: Graph, parameters: Iterable[int]) -> list[object]:
    return [graph[each].attrs.get("T") for each in parameters]


def _first_difference(its: list[object], ours: Iterable[object]) -> tuple[str, str] | None:
    ours = list(ours)
    if len(its) != len(ours):
        return counted(len(its), "value"), counted(len(ours), "value")
    for position, (one, other) in enumerate(zip(its, ours, strict=True)):
        if isinstance(one, DType) and isinstance(other, DType) and one and other and one.base != other.base:
            return str(one), f"{other} as value {position}"
    return None
