"""Each edge against the op definitions at its two ends: the ports exist, and their types agree.

Freezing turns a variable into a Const and leaves its readers as they were. The mismatches that this
causes have codes of their own. Nodes with an unknown op are not judged.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ....dialects.ports import input_ports, output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.ops import op_def
from ....graph import Edge, Graph, Node, Output, Problem
from ....graph.dtypes import RESOURCE, DType
from ....graph.node import IMPLICIT_OPS, RESULT
from ....graph.reach import follow
from ....graph.values import Tensor
from ....graph.wording import counted
from ...engine.context import describe_problem
from .attributes import attribute_faults

HAND_ON = kinds.ANY_SWITCH | kinds.MERGE | kinds.ENTER | kinds.EXIT | kinds.NEXT_ITERATION | kinds.IDENTITY


class Ports(NamedTuple):
    inputs: tuple[DType, ...]
    outputs: tuple[DType, ...]


class PortTable:
    """The port types of nodes. Those with the same op and attributes share the work, and the verdict."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._attributes: dict[str, list[str]] = {}
        self._known: dict[tuple[Any, ...], tuple[Ports | None, bool]] = {}
        self.faulty: list[Node] = []
        """The nodes asked about so far whose attributes do not fit their op."""

    def of(self, node: Node) -> Ports | None:
        """None if the op is unknown, or if an attribute that decides the ports is missing."""
        op, attribute = node.op, node.attrs.get
        if (names := self._attributes.get(op)) is None:
            if op in IMPLICIT_OPS or op in self._graph.functions:
                return self._derive(node)
            definition = op_def(self._graph, op)
            names = self._attributes[op] = [attr.name for attr in definition.attr] if definition else []
        key: tuple[Any, ...] = (op,)
        for name in names:
            value = attribute(name, ...)
            kind = type(value)  # Part of the key, since in a malformed graph `True` would pass for dtype 1.
            if kind is Tensor:
                value = value.dtype
            elif kind is list:
                value = tuple(value)
            elif kind is str and name == "frame_name":  # Any name of a frame is as good as another.
                value = ""
            key += (kind, value)
        if (known := self._known.get(key)) is None:
            is_faulty = any(attribute_faults(self._graph, node))
            known = self._known[key] = (self._derive(node) if self._has_ports(node) else None), is_faulty
        if known[1]:
            self.faulty.append(node)
        return known[0]

    def _has_ports(self, node: Node) -> bool:
        definition = op_def(self._graph, node.op)
        if definition is None:
            return False
        arguments = [*definition.input_arg, *definition.output_arg]
        deciding = {name for a in arguments for name in (a.type_attr, a.type_list_attr, a.number_attr)}
        required = (a.name for a in definition.attr if a.name in deciding and not a.HasField("default_value"))
        return all(name in node.attrs for name in required)

    def _derive(self, node: Node) -> Ports | None:
        inputs, outputs = input_ports(self._graph, node), output_ports(self._graph, node)
        if inputs is None or outputs is None:
            return None
        return Ports(tuple(port.dtype for port in inputs), tuple(port.dtype for port in outputs))


def port_faults(graph: Graph) -> Iterator[Problem]:
    table, nodes = PortTable(graph), graph.all_nodes()
    ports = {node.id: table.of(node) for node in nodes}
    for node in table.faulty:
        yield from attribute_faults(graph, node)
    for node in nodes:
        own = ports[node.id]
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
            elif own and slot < len(own.inputs):
                given, expected = theirs.outputs[port], own.inputs[slot]
                if given != expected and not fits(given, expected):  # The first test spares most calls.
                    yield _mismatch(graph, Edge(src, port, node.id, slot), given, expected)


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


def comes_from_constant(graph: Graph, tensor: Output) -> bool:
    """Whether a constant reaches this tensor through the nodes that would hand a variable on."""

    def source(value: Output) -> Output | None:
        node = graph[value.node]
        return node.inputs[0] if node.op in HAND_ON and node.inputs else None

    return graph[follow(tensor, source, {}).node].op in kinds.CONST


def _mismatch(graph: Graph, edge: Edge, given: DType, expected: DType) -> Problem:
    code, template = "type-mismatch", "{} expects {} from {}, but gets {}."
    if expected == given.ref:
        code = "frozen-reference"
    elif expected == RESOURCE and (
        graph[edge.src].op in kinds.IDENTITY or comes_from_constant(graph, edge.source)
    ):
        code = "frozen-resource"
    if code != "type-mismatch":
        template += (
            " That is what freezing leaves: the variable became a value, and its user was not changed."
        )
    return describe_problem(
        graph, "error", code, template, graph[edge.dst], expected, edge.source, given, edge
    )
