"""ONNX model to graph.

Inputs and initializers become arguments, and outputs results. A subgraph becomes a function named after its
node and attribute. ONNX lets it capture outer values by name; here they are further inputs of the node and
further arguments of the function, as in TensorFlow's If and While, so that every dependency is an edge.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from ...dialects.onnx.control import CAPTURED
from ...dialects.onnx.markers import DOMAIN, OUT_OF_ORDER, REPEATED_NAME
from ...graph import TOP, Attrs, Function, Graph, GraphInfo, Problem, Signature
from ...graph.dtypes import UNKNOWN
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, RESULT
from ...graph.schema import Proto
from ...graph.types import UNKNOWN_TYPE, TensorType, Type
from ...graph.values import FunctionRef, Tensor
from ..assembly import LEFT_OUT, Assembly, Source
from ..faults import with_problems
from ..protobuf.foreign_schemas import onnx_message
from ..sources.files import File
from .external_data import ExternalData
from .values import as_text, attribute_value, declared, read_type, spelled_out, tensor_value

FIRST_IR_WITH_FREE_INITIALIZERS = 4
"""Before it, every initializer had to be listed as an input."""


class Stored(NamedTuple):
    """What a node was read from, as its `attrs.foreign`."""

    function: str
    attrs: Mapping[str, Any]
    """A value that is still this very object is written back as it was."""
    proto: Proto = None
    """A NodeProto, or the ValueInfoProto of an input or an output."""
    initializer: Proto = None
    """A TensorProto or a SparseTensorProto."""
    name: str = ""
    """The node's in the graph, where a name may have been made up or numbered."""


@dataclass(frozen=True, eq=False)
class StoredModel:
    """What a graph was read from, as its `info.model`."""

    proto: Proto
    local_functions: Mapping[str, Proto]
    """By their names in the graph."""
    external: ExternalData


def read_onnx(model: Proto, info: GraphInfo, file: File | None = None) -> Graph:
    reader = _Model(model, ExternalData(file))
    reader.body(model.graph, TOP)
    for name, function in reader.stored.local_functions.items():
        reader.body(_as_graph(function), name)
    for location, fault in reader.stored.external.faults.items():
        text = f"The weights in ‘{location}’ were not read, because that file {fault}."
        info = with_problems(info, Problem("warning", "weights-missing", text))
    if model.training_info:
        text = "Its training graphs are kept when it is saved, but not shown or compared."
        info = with_problems(info, Problem("note", "skipped", text))
    is_old = model.ir_version < FIRST_IR_WITH_FREE_INITIALIZERS
    fixed = {tensor.name for tensor in model.graph.initializer} if is_old else set()
    inputs = [as_text(value.name) for value in model.graph.input if value.name not in fixed]
    info = replace(
        info,
        format="ONNX",
        dialect="onnx",
        model=reader.stored,
        opsets=opsets_of(model),
        names_values=True,
        signatures=(Signature("main", {name: name for name in inputs}, reader.results),),
    )
    return reader.assembly.finish(info)


def opsets_of(proto: Proto) -> dict[str, int]:
    """The standard domain has two names, of which this gives the empty one."""
    return {
        "" if each.domain == "ai.onnx" else as_text(each.domain): each.version for each in proto.opset_import
    }


def subgraphs_of(node: Proto) -> Iterator[Proto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


class _Model:
    def __init__(self, model: Proto, external: ExternalData) -> None:
        self.assembly = Assembly()
        self.function_names = {TOP: 0}
        ops = _ops_that_are_no_calls(model) if model.functions else set()
        self.results: dict[str, str] = {}
        self.callees: dict[tuple[str, str, str], str] = {}
        local_functions = {}
        for each in model.functions:
            stem = f"{as_text(each.domain)}.{as_text(each.name)}" if each.name in ops else as_text(each.name)
            name = unused_name(stem, self.function_names)
            self.callees[_identity(each, each.name)], local_functions[name] = name, each
        self.stored = StoredModel(model, local_functions, external)

    def body(self, graph: Proto, function: str, captured: tuple[str, ...] = ()) -> None:
        body = _Body(self, graph, function)
        inputs = body.parameters(graph)
        arguments = (*inputs, *(body.argument(name, {"T": UNKNOWN, CAPTURED: True}) for name in captured))
        for index, node in enumerate(graph.node):
            body.node(index, node)
        results = tuple(body.result(value) for value in graph.output)
        if function != TOP:
            self.assembly.functions[function] = Function(function, arguments, results)


class _Body:
    def __init__(self, model: _Model, graph: Proto, function: str) -> None:
        self.model, self.function, self.external = model, function, model.stored.external
        self.add = partial(model.assembly.add, function=function)
        self.names: dict[str, int] = {}
        self.node_names: set[str] = set()
        self.producers: dict[str, tuple[int, int]] = {
            as_text(value): (index, port)
            for index, node in enumerate(graph.node)
            for port, value in enumerate(node.output)
        }
        self.types = {as_text(each.name): read_type(each.type) for each in (*graph.output, *graph.value_info)}

    def source(self, value: str) -> Source:
        return self.producers.get(value, (value, 0)) if value else LEFT_OUT

    def stored(
        self, attrs: dict[str, Any], proto: Proto = None, initializer: Proto = None, name: str = ""
    ) -> Attrs:
        return Attrs(attrs, foreign=Stored(self.function, attrs, proto, initializer, name))

    def parameters(self, graph: Proto) -> list[int]:
        """Adds the inputs, and then each initializer that is not one. Returns the inputs."""
        initializers = [(as_text(each.name), each) for each in graph.initializer]
        initializers += [(as_text(each.values.name), each) for each in graph.sparse_initializer]
        defaults = dict(reversed(initializers))
        inputs = [self.parameter(name := as_text(v.name), v, defaults.pop(name, None)) for v in graph.input]
        taken = {as_text(value.name) for value in graph.input}
        for name, initializer in initializers:
            if name in taken:  # Only the first of an input's name is its default.
                taken.remove(name)
            else:
                self.parameter(name, None, initializer)
        return inputs

    def parameter(self, name: str, value_info: Proto, initializer: Proto) -> int:
        value_type: Type = UNKNOWN_TYPE if value_info is None else read_type(value_info.type)
        attrs = declared(value_type)
        if initializer is not None:
            is_dense = initializer.DESCRIPTOR.name == "TensorProto"
            value = attrs["value"] = (
                tensor_value(initializer, self.external) if is_dense else spelled_out(initializer)
            )
            if value_info is None and isinstance(value, Tensor):
                attrs["T"], value_type = value.dtype, TensorType.of(value.dtype, value.shape)
        return self.argument(name, self.stored(attrs, value_info, initializer), value_type)

    def argument(self, name: str, attrs: Mapping[str, Any], value_type: Type = UNKNOWN_TYPE) -> int:
        types = () if value_type == UNKNOWN_TYPE else (value_type,)
        return self.add(
            name, unused_name(name, self.names), ARGUMENT, (), attrs, output_names=(name,), types=types
        )

    def node(self, index: int, proto: Proto) -> None:
        op, outputs = as_text(proto.op_type), tuple(map(as_text, proto.output))
        name = unused_name(as_text(proto.name) or next(filter(None, outputs), op), self.names)
        captured = tuple(_captured(proto))

        def subgraph(graph: Proto, role: str) -> FunctionRef:
            function = unused_name(f"{name}/{role}", self.model.function_names)
            self.model.body(graph, function, captured)
            return FunctionRef(function)

        attrs = {
            as_text(each.name): attribute_value(each, subgraph, self.external) for each in proto.attribute
        }
        if proto.domain:
            attrs[DOMAIN] = as_text(proto.domain)
        values = [*map(as_text, proto.input), *captured]
        while values and not values[-1]:
            values.pop()
        if any(value and self.producers.get(value, (-1, 0))[0] >= index for value in values):
            attrs[OUT_OF_ORDER] = True
        if proto.name and proto.name in self.node_names:
            attrs[REPEATED_NAME] = True
        self.node_names.add(proto.name)
        op = self.model.callees.get(_identity(proto, proto.op_type), op)
        types = tuple(self.types.get(value, UNKNOWN_TYPE) for value in outputs)
        self.add(
            index,
            name,
            op,
            map(self.source, values),
            self.stored(attrs, proto, name=name),
            output_names=outputs,
            types=types,
        )

    def result(self, value: Proto) -> int:
        name, value_type = as_text(value.name), read_type(value.type)
        node_name = unused_name(stem := f"{name}_result" if name in self.names else name, self.names)
        while node_name != name and node_name in self.producers:  # It would be taken for that value.
            node_name = unused_name(stem, self.names)
        if self.function == TOP:
            self.model.results[name] = node_name
        attrs = self.stored({**declared(value_type), "name": name}, value)
        types = () if value_type == UNKNOWN_TYPE else (value_type,)
        return self.add((RESULT, node_name), node_name, RESULT, [self.source(name)], attrs, types=types)


def _captured(node: Proto) -> dict[str, None]:
    """The outer values that a node's subgraphs read. protobuf bounds how deep this recurses."""
    captured: dict[str, None] = {}
    for graph in subgraphs_of(node):
        own = {value.name for value in (*graph.input, *graph.initializer)}
        own.update(sparse.values.name for sparse in graph.sparse_initializer)
        own.update(value for inner in graph.node for value in inner.output)
        read = [value for inner in graph.node for value in (*inner.input, *_captured(inner))]
        read += [value.name for value in graph.output]
        captured.update((as_text(value), None) for value in read if value and value not in own)
    return captured


def _ops_that_are_no_calls(model: Proto) -> set[str]:
    """A function must not take the name of one of these, or their nodes would seem to call it."""
    functions = {_identity(each, each.name) for each in model.functions}
    nodes = [node for body in (model.graph, *model.functions) for node in body.node]
    for node in nodes:
        nodes += (inner for graph in subgraphs_of(node) for inner in graph.node)
    return {node.op_type for node in nodes if _identity(node, node.op_type) not in functions}


def _identity(proto: Proto, name: str) -> tuple[str, str, str]:
    return proto.domain, name, proto.overload


def _as_graph(function: Proto) -> Proto:
    inputs, outputs = (
        [{"name": as_text(name)} for name in names] for names in (function.input, function.output)
    )
    return onnx_message("GraphProto")(
        node=function.node, input=inputs, output=outputs, value_info=function.value_info
    )
