"""Each edge against the op definitions at its two ends: the ports exist, and their types agree.

Freezing turns a variable into a Const and leaves its readers as they were. The mismatches that this
causes have codes of their own. Nodes with an unknown op are not judged.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ....dialects.ports import input_ports, output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.ops import op_def
from ....graph import Edge, Graph, Node, Problem
from ....graph.dtypes import RESOURCE, DType
from ....graph.node import IMPLICIT_OPS, RESULT
from ....graph.wording import counted
from ...engine.context import describe_problem


class Ports(NamedTuple):
    inputs: tuple[DType, ...]
    outputs: tuple[DType, ...]


class PortTable:
    """The port types of nodes. Those with the same op and type attributes share the work."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._attributes: dict[str, list[str]] = {}
        self._known: dict[tuple[Any, ...], Ports | None] = {}

    def of(self, node: Node) -> Ports | None:
        """None if the op is unknown, or if an attribute that decides the ports is missing."""
        op = node.op
        if op in IMPLICIT_OPS or op in self._graph.functions:
            return self._derive(node)
        key: tuple[Any, ...] = (op,)
        for name in self._deciding_attributes(op):
            value = node.attrs.get(name)
            # With its type, since in a malformed graph `True` would pass for dtype number 1.
            key += (type(value), tuple(value) if type(value) is list else value)
        if key not in self._known:
            self._known[key] = None if self.missing_attributes(node) else self._derive(node)
        return self._known[key]

    def missing_attributes(self, node: Node) -> list[str]:
        definition = None if node.op in self._graph.functions else op_def(self._graph, node.op)
        required = {
            a.name for a in (definition.attr if definition else ()) if not a.HasField("default_value")
        }
        return [n for n in self._deciding_attributes(node.op) if n in required and n not in node.attrs]

    def _deciding_attributes(self, op: str) -> list[str]:
        if op not in self._attributes:
            definition = op_def(self._graph, op)
            arguments = [*definition.input_arg, *definition.output_arg] if definition else []
            names = {name for a in arguments for name in (a.type_attr, a.type_list_attr, a.number_attr)}
            self._attributes[op] = sorted(names - {""})
        return self._attributes[op]

    def _derive(self, node: Node) -> Ports | None:
        inputs, outputs = input_ports(self._graph, node), output_ports(self._graph, node)
        if inputs is None or outputs is None:
            return None
        return Ports(tuple(port.dtype for port in inputs), tuple(port.dtype for port in outputs))


def port_faults(graph: Graph) -> Iterator[Problem]:
    table, nodes = PortTable(graph), graph.all_nodes()
    ports = {node.id: table.of(node) for node in nodes}
    for node in nodes:
        own = ports[node.id]
        # Internal ops change between releases, and other runtimes, such as TensorFlow.js, keep old forms.
        if own is None and not node.op.startswith("_") and (missing := table.missing_attributes(node)):
            template = "{} lacks the attribute {}, which {} needs and has no default for."
            yield describe_problem(graph, "error", "missing-attribute", template, node, missing, node.op)
        if own and len(own.inputs) != len(node.inputs) and not _is_generic(graph, node):
            template = "{} has {}, but with its attributes {} takes {}."
            op = "a function's result" if node.op == RESULT else node.op
            args = (node, counted(len(node.inputs), "data input"), op, len(own.inputs), node.in_edges())
            yield describe_problem(graph, "error", "wrong-input-count", template, *args)
            own = None
        for slot, (src, port) in enumerate(node.inputs):
            if (theirs := ports[src]) is None:
                continue
            if port >= len(theirs.outputs):
                if not _is_generic(graph, graph[src]):
                    yield _no_such_output(graph, Edge(src, port, node.id, slot), len(theirs.outputs))
            elif own and slot < len(own.inputs) and not fits(theirs.outputs[port], own.inputs[slot]):
                yield _mismatch(graph, Edge(src, port, node.id, slot), theirs.outputs[port], own.inputs[slot])


def fits(given: DType, expected: DType) -> bool:
    """A reference may be read as a value, but not the reverse. An unknown type fits anything."""
    return given == expected or not given or not expected or given.base == expected


def _is_generic(graph: Graph, node: Node) -> bool:
    """Whether the node is, or is in, a function whose lists get their lengths from the caller."""
    functions = (graph.functions.get(node.op), graph.functions.get(node.function))
    return any(f and f.source is not None and f.source.signature.attr for f in functions)


def _no_such_output(graph: Graph, edge: Edge, count: int) -> Problem:
    template = "{} reads {}, but that node has {}."
    args = (graph[edge.dst], edge.source, counted(count, "output"), edge)
    return describe_problem(graph, "error", "no-such-output", template, *args)


def _mismatch(graph: Graph, edge: Edge, given: DType, expected: DType) -> Problem:
    code, template = "type-mismatch", "{} expects {} from {}, but gets {}."
    if expected == given.ref:
        code = "frozen-reference"
    elif expected == RESOURCE and graph[edge.src].op in kinds.CONST | kinds.IDENTITY:
        code = "frozen-resource"
    if code != "type-mismatch":
        template += (
            " That is what freezing leaves: the variable became a value, and its user was not changed."
        )
    return describe_problem(
        graph, "error", code, template, graph[edge.dst], expected, edge.source, given, edge
    )
