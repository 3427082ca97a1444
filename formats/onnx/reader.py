"""ONNX models, for viewing and comparing.

Inputs and initializers become arguments, and outputs results. A subgraph becomes a function named after its
node and attribute. ONNX lets it capture outer values by name; here they are further inputs of the node and
further arguments of the function, as in TensorFlow's If and While, so that every dependency is an edge.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from ...dialects.onnx.control import CAPTURED
from ...graph import TOP, Function, Graph, GraphInfo, Problem, Signature
from ...graph.dtypes import UNKNOWN
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, RESULT
from ...graph.schema import Proto
from ...graph.values import FunctionRef
from ..assembly import LEFT_OUT, Assembly, Source
from ..faults import with_problems
from ..protobuf.foreign_schemas import onnx_message
from .values import as_text, attribute_value, declared, spelled_out, tensor_value


def read_onnx(model: Proto, info: GraphInfo) -> Graph:
    reader = _Model(model)
    reader.body(model.graph, TOP)
    for function in model.functions:
        reader.body(_as_graph(function), reader.local_functions[_identity(function, function.name)])
    if present := _not_shown(model):
        info = with_problems(
            info, Problem("note", "skipped", f"Not shown or compared: {', '.join(present)}.")
        )
    inputs, outputs = (
        [as_text(value.name) for value in side] for side in (model.graph.input, model.graph.output)
    )
    signature = Signature(
        "main", {name: name for name in inputs}, {name: reader.results[name] for name in outputs}
    )
    return reader.assembly.finish(replace(info, format="ONNX", dialect="onnx", signatures=(signature,)))


def _not_shown(model: Proto) -> list[str]:
    described = (model, model.graph, *model.graph.node)
    parts = {
        "training graphs": model.training_info,
        "the inferred types of inner values": model.graph.value_info,
        "metadata": any(part.doc_string or part.metadata_props for part in described),
        "quantization annotations": model.graph.quantization_annotation,
        "device configurations": model.configuration,
        "the defaults of functions' attributes": any(each.attribute_proto for each in model.functions),
    }
    return [what for what, content in parts.items() if content]


class _Model:
    def __init__(self, model: Proto) -> None:
        self.assembly = Assembly()
        self.function_names = {TOP: 0}
        self.local_functions = {
            _identity(f, f.name): unused_name(as_text(f.name), self.function_names) for f in model.functions
        }
        self.results: dict[str, str] = {}

    def body(self, graph: Proto, function: str, captured: tuple[str, ...] = ()) -> None:
        body = _Body(self, graph, function)
        arguments = [body.argument(name, attrs) for name, attrs in _parameters(graph).items()]
        # Initializers are no arguments of the function, though their nodes are of that kind.
        arguments[len(graph.input) :] = [
            body.argument(name, {"T": UNKNOWN, CAPTURED: True}) for name in captured
        ]
        for index, node in enumerate(graph.node):
            body.node(index, node)
        results = tuple(body.result(value) for value in graph.output)
        if function != TOP:
            self.assembly.functions[function] = Function(function, tuple(arguments), results)


class _Body:
    def __init__(self, model: _Model, graph: Proto, function: str) -> None:
        self.model, self.function = model, function
        self.add = partial(model.assembly.add, function=function)
        self.names: dict[str, int] = {}
        self.producers: dict[str, Source] = {
            as_text(value): (index, port)
            for index, node in enumerate(graph.node)
            for port, value in enumerate(node.output)
        }

    def source(self, value: str) -> Source:
        return self.producers.get(value, (value, 0)) if value else LEFT_OUT

    def argument(self, name: str, attrs: dict[str, Any]) -> int:
        return self.add(name, unused_name(name, self.names), ARGUMENT, attrs=attrs)

    def node(self, index: int, proto: Proto) -> None:
        op = as_text(proto.op_type)
        name = unused_name(as_text(proto.name or next(filter(None, proto.output), op)), self.names)
        captured = tuple(_captured(proto))

        def subgraph(graph: Proto, role: str) -> FunctionRef:
            function = unused_name(f"{name}/{role}", self.model.function_names)
            self.model.body(graph, function, captured)
            return FunctionRef(function)

        attrs = {
            as_text(attribute.name): attribute_value(attribute, subgraph) for attribute in proto.attribute
        }
        if proto.domain:
            attrs["_domain"] = as_text(proto.domain)
        values = [*map(as_text, proto.input), *captured]
        while values and not values[-1]:
            values.pop()
        op = self.model.local_functions.get(_identity(proto, proto.op_type), op)
        self.add(index, name, op, map(self.source, values), attrs)

    def result(self, value: Proto) -> int:
        name = as_text(value.name)
        node_name = unused_name(f"{name}_result" if name in self.names else name, self.names)
        if self.function == TOP:
            self.model.results[name] = node_name
        return self.add(
            (RESULT, node_name), node_name, RESULT, [self.source(name)], {**declared(value), "name": name}
        )


def _parameters(graph: Proto) -> dict[str, dict[str, Any]]:
    """The attributes of each input, then of each initializer that is not one."""
    parameters = {as_text(value.name): declared(value) for value in graph.input}
    for proto in graph.initializer:
        value = tensor_value(proto)
        attrs = parameters.setdefault(as_text(proto.name), {"T": getattr(value, "dtype", UNKNOWN)})
        attrs["value"] = value
    for sparse in graph.sparse_initializer:
        parameters.setdefault(as_text(sparse.values.name), {"T": UNKNOWN})["value"] = spelled_out(sparse)
    return parameters


def _captured(node: Proto) -> dict[str, None]:
    """The outer values that a node's subgraphs read. protobuf bounds how deep this recurses."""
    captured: dict[str, None] = {}
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            own = {value.name for value in (*graph.input, *graph.initializer)}
            own.update(sparse.values.name for sparse in graph.sparse_initializer)
            own.update(value for inner in graph.node for value in inner.output)
            read = [value for inner in graph.node for value in (*inner.input, *_captured(inner))]
            read += [value.name for value in graph.output]
            captured.update((as_text(value), None) for value in read if value and value not in own)
    return captured


def _identity(proto: Proto, name: str) -> tuple[str, str, str]:
    return proto.domain, name, proto.overload


def _as_graph(function: Proto) -> Proto:
    inputs, outputs = (
        [{"name": as_text(name)} for name in names] for names in (function.input, function.output)
    )
    return onnx_message("GraphProto")(node=function.node, input=inputs, output=outputs)
