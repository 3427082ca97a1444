"""Graph to ONNX model. Whatever no pass changed is written as it was read.

Two things are added where ONNX needs them: an Identity, for a result that has no value of its own, and an
order in which each node follows its inputs.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...dialects.onnx.control import CAPTURED
from ...dialects.onnx.markers import DOMAIN, MARKERS, OUT_OF_ORDER, REPEATED_NAME
from ...dialects.types import types_of
from ...graph import TOP, Graph, Node, Output, PasslensError, limits
from ...graph.node import ARGUMENT, RESULT
from ...graph.schema import Proto
from ...graph.types import UNKNOWN_TYPE, TensorType, Type
from ...graph.values import FunctionRef, Tensor
from ..atomic import Drafts
from ..protobuf.foreign_schemas import onnx_message
from ..protobuf.messages import copy_without
from ..protobuf.serializing import serialize
from .external_data import ExternalData, location_of
from .reader import FIRST_IR_WITH_FREE_INITIALIZERS, Stored, StoredModel, opsets_of, subgraphs_of
from .skimming import put_back
from .value_names import ValueNames, stored_in_place
from .values import read_type, tensor_value, write_attribute, write_tensor, write_type

NODE_MARK = "passlens#"

_LARGEST_IN_SKELETON = 1024
_FIRST_OPSET_WITH_ANY_CONSTANT = 9
_GRAPH_CONTENTS = ("node", "input", "output", "initializer", "sparse_initializer", "value_info")


def to_model(graph: Graph, *, is_skeleton: bool = False) -> Proto:
    """A ModelProto, in which weights that lay in other files still do."""
    stored = _stored_model(graph)
    writer = _Writer(graph, stored, is_skeleton)
    model = copy_without(stored.proto, "graph", "functions")
    writer.body(TOP, stored.proto.graph, model.graph, {})
    for name, function in stored.local_functions.items():
        if name in graph.functions:
            writer.local_function(name, function, model.functions.add())
    imported = opsets_of(model)
    for domain, version in graph.info.opsets.items():
        if domain not in imported:
            model.opset_import.add(domain=domain, version=version)
    for tensor in _external_tensors(model):
        put_back(tensor)
    return model


def to_whole_model(graph: Graph) -> Proto:
    """A ModelProto that needs no other file."""
    return _with_weights_inside(to_model(graph), _stored_model(graph).external)


def to_skeleton(graph: Graph) -> Proto:
    """To be inspected only: large weights are inputs, and each node's name is NODE_MARK and its id."""
    return _with_weights_inside(to_model(graph, is_skeleton=True), _stored_model(graph).external)


def _with_weights_inside(model: Proto, external: ExternalData) -> Proto:
    for tensor in _external_tensors(model):
        value = tensor_value(tensor, external)
        if not isinstance(value, Tensor):
            location = location_of(tensor)
            fault = external.faults[location]
            raise PasslensError(f"the weights in ‘{location}’ are needed, but that file {fault}")
        tensor.raw_data = value.proto.tensor_content
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model


def write_files(graph: Graph, path: Path, drafts: Drafts) -> None:
    model, external = to_model(graph), _stored_model(graph).external
    for location in dict.fromkeys(map(location_of, _external_tensors(model))):
        external.draft_beside(path, location, drafts)
    drafts.write(path, serialize(model, ".onnx"))


def _stored_model(graph: Graph) -> StoredModel:
    if not isinstance(graph.info.model, StoredModel):
        raise PasslensError(f"a graph read from {graph.info.format} lacks some of what an ONNX file needs")
    return graph.info.model


def _external_tensors(model: Proto) -> Iterator[Proto]:
    defaults = [default for function in model.functions for default in function.attribute_proto]
    yield from (tensor for each in defaults for tensor in (each.t, *each.tensors) if tensor.external_data)
    bodies = [model.graph, *model.functions]
    for body in bodies:
        tensors, sparse = (list(getattr(body, field, ())) for field in ("initializer", "sparse_initializer"))
        for node in body.node:
            bodies += subgraphs_of(node)
            tensors += (tensor for each in node.attribute for tensor in (each.t, *each.tensors))
            sparse += (
                tensor for each in node.attribute for tensor in (each.sparse_tensor, *each.sparse_tensors)
            )
        tensors += (part for each in sparse for part in (each.values, each.indices))
        yield from (tensor for tensor in tensors if tensor.external_data)


class _Writer:
    def __init__(self, graph: Graph, stored: StoredModel, is_skeleton: bool) -> None:
        self.is_skeleton = is_skeleton
        self.graph, self.stored, self.names = graph, stored, ValueNames(graph)
        self.open_bodies: list[str] = []

    def local_function(self, name: str, source: Proto, proto: Proto) -> None:
        body = onnx_message("GraphProto")()
        self.body(name, onnx_message("GraphProto")(value_info=source.value_info), body, {})
        proto.CopyFrom(copy_without(source, "node", "input", "output", "value_info"))
        proto.node.extend(body.node)
        proto.value_info.extend(body.value_info)
        proto.input.extend(value.name for value in body.input)
        proto.output.extend(value.name for value in body.output)

    def body(self, function: str, source: Proto, proto: Proto, outer: Mapping[int, str]) -> None:
        """`outer` has the name of what each captured argument stands for."""
        if function in self.open_bodies:
            raise PasslensError(f"the subgraph ‘{function}’ contains itself")
        limits.NESTING.check(len(self.open_bodies), f"the subgraph ‘{function}’")
        self.open_bodies.append(function)
        graph, nodes = self.graph, self.graph.nodes(function)
        proto.CopyFrom(copy_without(source, *_GRAPH_CONTENTS))

        def name_of(value: Output) -> str:
            return outer[value.node] if value.node in outer else self.names[value]

        signature = graph.functions.get(function)
        arguments = [node for node in nodes if node.op == ARGUMENT and node.id not in outer]
        inputs = (
            [graph[each] for each in signature.arguments] if signature else filter(self.is_input, arguments)
        )
        for node in (node for node in inputs if node.id not in outer):
            self.value_info(node, name_of(node.out()), proto.input.add())
        self.initializers([node for node in arguments if "value" in node.attrs], source, proto)
        for node in _in_order(nodes):
            if self.must_be_initializer(node):
                self.new_initializer(node, node.attrs["value"], proto)
            else:
                self.node(node, [name_of(value) for value in node.inputs], proto.node.add())
        results = (
            map(graph.__getitem__, signature.results) if signature else (n for n in nodes if n.op == RESULT)
        )
        for node in results:
            if not node.inputs:
                raise PasslensError(f"the result `{node.name}` has no value")
            self.value_info(node, self.result_name(node, name_of(node.inputs[0]), proto), proto.output.add())
        self.inner_types(nodes, source, proto)
        self.open_bodies.pop()

    def is_input(self, argument: Node) -> bool:
        stored = stored_in_place(argument)
        return "value" not in argument.attrs or (stored is not None and stored.proto is not None)

    def must_be_initializer(self, node: Node) -> bool:
        """In the oldest opsets a Constant holds only floats."""
        is_old = self.graph.info.opsets.get("", math.inf) < _FIRST_OPSET_WITH_ANY_CONSTANT
        is_new = node.op == "Constant" and node.function == TOP and node.attrs.foreign is None
        return is_old and is_new and isinstance(node.attrs.get("value"), Tensor)

    def new_initializer(self, node: Node, value: Tensor, proto: Proto) -> None:
        name, tensor = self.names[node.out()], proto.initializer.add()
        write_tensor(value, tensor)
        tensor.name = name
        if self.stored.proto.ir_version < FIRST_IR_WITH_FREE_INITIALIZERS:
            write_type(TensorType.of(value.dtype, value.shape), proto.input.add(name=name).type)

    def initializers(self, nodes: list[Node], source: Proto, proto: Proto) -> None:
        """In the order of the file. Where there can be no new initializer, it is a Constant."""
        names = [
            *(each.name for each in source.initializer),
            *(e.values.name for e in source.sparse_initializer),
        ]
        order = {name: at for at, name in enumerate(names)}
        is_old = self.stored.proto.ir_version < FIRST_IR_WITH_FREE_INITIALIZERS
        for node in sorted(nodes, key=lambda node: order.get(self.names[node.out()], len(order))):
            name, stored, value = self.names[node.out()], node.attrs.foreign, node.attrs["value"]
            is_unchanged = isinstance(stored, Stored) and stored.attrs.get("value") is value
            is_sparse = is_unchanged and stored.initializer.DESCRIPTOR.name != "TensorProto"
            if self.is_skeleton and node.function == TOP and is_unchanged and not is_sparse:
                dense = stored.initializer
                if math.prod(dense.dims) > _LARGEST_IN_SKELETON or (
                    dense.external_data and not isinstance(value, Tensor)
                ):
                    if not self.is_input(node):
                        shape = {"dim": [{"dim_value": size} for size in dense.dims]}
                        proto.input.add(
                            name=name, type={"tensor_type": {"elem_type": dense.data_type, "shape": shape}}
                        )
                    continue
            if not stored_in_place(node) and (is_old or node.function in self.stored.local_functions):
                attribute = proto.node.add(op_type="Constant", output=[name]).attribute.add()
                attribute.name = "sparse_value" if is_sparse else "value"
                attribute.type = attribute.SPARSE_TENSOR if is_sparse else attribute.TENSOR
                tensor = attribute.sparse_tensor if is_sparse else attribute.t
            else:
                tensor = (proto.sparse_initializer if is_sparse else proto.initializer).add()
            if is_unchanged:
                tensor.CopyFrom(stored.initializer)
            elif isinstance(value, Tensor):
                write_tensor(value, tensor)
            else:
                raise PasslensError(f"the value of `{node.name}` is no tensor")
            (tensor.values if is_sparse else tensor).name = name

    def node(self, node: Node, inputs: list[str], proto: Proto) -> None:
        if node.controls:
            raise PasslensError(f"`{node.name}` has a control input, and ONNX has none")
        stored = node.attrs.foreign
        source = stored.proto if isinstance(stored, Stored) and hasattr(stored.proto, "op_type") else None
        if source is not None:
            proto.CopyFrom(copy_without(source, "input", "output", "attribute"))
        is_named_as_read = stored_in_place(node) and node.name == stored.name
        if self.is_skeleton:
            proto.name = f"{NODE_MARK}{node.id}"
        elif not is_named_as_read or (REPEATED_NAME in stored.attrs and REPEATED_NAME not in node.attrs):
            proto.name = node.name
        callee = self.stored.local_functions.get(node.op) if node.op in self.graph.functions else None
        if callee is None and node.op in self.graph.functions:
            raise PasslensError(f"`{node.name}` calls ‘{node.op}’, which is no local function of the model")
        wanted = {"op_type": node.op, "domain": node.attr(DOMAIN, ""), "overload": proto.overload}
        if callee is not None:
            wanted = {"op_type": callee.name, "domain": callee.domain, "overload": callee.overload}
        elif proto.op_type != node.op:
            wanted["overload"] = ""
        for field, value in wanted.items():
            if getattr(proto, field) != value:
                setattr(proto, field, value)
        own_count = self.attributes(node, inputs, source, proto)
        proto.input.extend(inputs[:own_count])
        if source is not None and not any(source.input[own_count:]):
            proto.input.extend(source.input[own_count:])
        proto.output.extend(self.names[node.out(port)] for port in range(len(self.names.preferred(node))))

    def attributes(self, node: Node, inputs: list[str], source: Proto, proto: Proto) -> int:
        """Returns how many of the inputs are the node's own, and not captured by its subgraphs."""
        listed = () if source is None else source.attribute
        read = {each.name: each for each in listed}
        stored, own_count = node.attrs.foreign, len(inputs)
        for name in dict.fromkeys([*read, *node.attrs]):
            if name not in node.attrs or name in MARKERS:
                continue
            value, old = node.attrs[name], read.get(name)
            if old is not None and len(read) < len(listed) and stored.attrs.get(name) is value:
                # A faulty file repeats an attribute, and the checker has to see that.
                proto.attribute.extend([each for each in listed if each.name == name][:-1])
            refs = [
                each
                for each in (value if isinstance(value, tuple) else [value])
                if isinstance(each, FunctionRef)
            ]
            if old is not None and not refs and stored.attrs.get(name) is value:
                proto.attribute.append(old)
                continue
            attribute = proto.attribute.add(
                name=name, type=old and old.type, doc_string=(old and old.doc_string) or None
            )
            if not refs:
                write_attribute(value, attribute)
                continue
            is_list = isinstance(value, tuple)
            if old is None:
                attribute.type = attribute.GRAPHS if is_list else attribute.GRAPH
            sources = [] if old is None else list(old.graphs) if is_list else [old.g]
            for at, ref in enumerate(refs):
                shell = sources[at] if at < len(sources) else onnx_message("GraphProto")(name=ref.name)
                outer = self.captures(node, ref.name, inputs)
                own_count = len(inputs) - len(outer)
                self.body(ref.name, shell, attribute.graphs.add() if is_list else attribute.g, outer)
        return own_count

    def captures(self, node: Node, function: str, inputs: list[str]) -> dict[int, str]:
        if function not in self.graph.functions:
            raise PasslensError(f"`{node.name}` runs ‘{function}’, which the graph does not have")
        captured = [
            each for each in self.graph.functions[function].arguments if CAPTURED in self.graph[each].attrs
        ]
        if len(captured) > len(inputs):
            raise PasslensError(f"`{node.name}` has fewer inputs than ‘{function}’ captures")
        return dict(zip(captured, inputs[len(inputs) - len(captured) :], strict=True))

    def result_name(self, result: Node, value: str, proto: Proto) -> str:
        """A subgraph's result may have any name, but must be a value of its own that the subgraph makes."""
        name, stored = result.attr("name", result.name), stored_in_place(result)
        if value == name and (result.function == TOP or (stored and stored.attrs["name"] == name)):
            return name
        if result.function != TOP:
            is_own = not self.graph[result.inputs[0].node].is_implicit
            if is_own and all(each.name != value for each in proto.output):
                return value
            name = self.names.fresh(name)
        proto.node.add(op_type="Identity", input=[value], output=[name])
        return name

    def value_info(self, node: Node, name: str, proto: Proto) -> None:
        """For an input or an output."""
        stored = node.attrs.foreign
        if isinstance(stored, Stored) and hasattr(stored.proto, "type"):
            proto.CopyFrom(stored.proto)
            _retype(proto, node.types[0] if node.types else UNKNOWN_TYPE)
        else:
            value = node.inputs[0] if node.op == RESULT else node.out()
            _retype(proto, node.types[0] if node.types else types_of(self.graph).of(value))
        proto.name = name

    def inner_types(self, nodes: list[Node], source: Proto, proto: Proto) -> None:
        """Entries of `value_info` go with their values. Those that never named a node's output stay."""
        types: dict[str, Type] = {
            self.names[node.out(port)]: value_type
            for node in nodes
            if not node.is_implicit
            for port, value_type in enumerate(node.types[: len(self.names.preferred(node))])
        }
        made = {name for node in source.node for name in node.output} | {
            each.name for each in source.initializer
        }
        present = {self.names[n.out()] for n in nodes if n.op == ARGUMENT and CAPTURED not in n.attrs}
        for entry in source.value_info:
            if entry.name in types:
                proto.value_info.append(entry)
                _retype(proto.value_info[-1], types[entry.name])
            elif entry.name in present or entry.name not in made:
                proto.value_info.append(entry)
        described = {"", *(each.name for each in (*proto.value_info, *proto.output))}
        for name, value_type in types.items():
            if name not in described and getattr(value_type, "dtype", True):
                _retype(proto.value_info.add(name=name), value_type)


def _retype(value_info: Proto, value_type: Type) -> None:
    if read_type(value_info.type) != value_type:
        write_type(value_type, value_info.type)


def _in_order(nodes: list[Node]) -> list[Node]:
    """The file's order, as far as the edges allow. A node on a cycle comes last."""
    written = {node.id: node for node in nodes if not node.is_implicit}
    readers: dict[int, list[int]] = {node: [] for node in written}
    waiting = dict.fromkeys(written, 0)
    for node in written.values():
        for src in () if OUT_OF_ORDER in node.attrs else set(node.producers()) & written.keys():
            readers[src].append(node.id)
            waiting[node.id] += 1
    ready, order = [node for node, count in waiting.items() if not count], []
    while ready:
        order.append(written[heapq.heappop(ready)])
        for reader in readers[order[-1].id]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, reader)
    return order + [written[node] for node, count in waiting.items() if count]
