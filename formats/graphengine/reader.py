"""GraphEngine's dumps: `ge_proto_*.txt`, and `ge_onnx_*.pbtxt`, which only looks like ONNX.

In both, an input is `name:N`, a control input is `name:-1`, and an unconnected one is empty. Each subgraph
becomes a function. The attribute `subgraphs` names those that a node owns.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...graph import CONTROL, TOP, Function, Graph, GraphInfo, Problem
from ...graph.dtypes import UNKNOWN, DType
from ...graph.naming import unused_name
from ...graph.schema import Proto, message
from ...graph.values import FunctionRef, Shape, Tensor
from ..assembly import LEFT_OUT, Assembly, Source
from ..faults import with_problems
from ..onnx.values import as_text, attribute_value, spelled_out
from ..protobuf.foreign_schemas import GRAPHENGINE_TYPES

_INPUT = re.compile(r"(.*):(-1|[0-9]{1,9})", re.DOTALL)
_OP_PREFIX = "ge:"
# These follow from the edges or shift in every dump, so they would make each node look changed.
_BOOKKEEPING = ("id", "src_name", "src_index", "dst_name", "dst_index")
_PLAIN_FIELDS = ("stream_id", "input_i", "output_i", "workspace", "workspace_bytes", "is_input_const")
_RENAMED_TYPES = {"FLOAT": "float32", "DOUBLE": "float64", "BF16": "bfloat16"}
# An attribute that holds a type goes by the numbers of GraphEngine's C++, which are not those of its schema.
_ATTRIBUTE_TYPES = """FLOAT FLOAT16 INT8 INT32 UINT8 - INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING - -
    COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF - VARIANT BF16 - INT4 -
    INT2 UINT2"""


def _by_number(names: str) -> dict[int, DType]:
    """Those of the types that TensorFlow has too."""
    dtypes = {}
    for number, name in enumerate(names.split()):
        with suppress(KeyError):
            dtypes[number] = DType.named(_RENAMED_TYPES.get(name, name.lower()))
    return dtypes


_DTYPES, _ATTRIBUTE_DTYPES = _by_number(GRAPHENGINE_TYPES), _by_number(_ATTRIBUTE_TYPES)


def read_graphengine(graphs: Iterable[Proto], info: GraphInfo) -> Graph:
    """The root graph comes first, and then every subgraph."""
    assembly, taken = Assembly(), {TOP: 0}
    for index, graph in enumerate(graphs):
        function = _declare(assembly, graph.name, taken) if index else TOP
        for op in graph.op:
            name = as_text(op.name)
            assembly.add(name, name, as_text(op.type), _sources(op.input), _op_attrs(op), function)
    return _finish(assembly, info)


def is_graphengine_onnx(model: Proto) -> bool:
    return any(as_text(node.op_type).startswith(_OP_PREFIX) for node in model.graph.node)


def read_graphengine_onnx(model: Proto, info: GraphInfo) -> Graph:
    assembly, taken, pending = Assembly(), {TOP: 0}, [(model.graph, TOP)]

    def subgraph(graph: Proto, fallback: str) -> FunctionRef:
        pending.append((graph, _declare(assembly, graph.name or fallback, taken)))
        return FunctionRef(pending[-1][1])

    for graph, function in pending:
        for node in graph.node:
            name, op = as_text(node.name), as_text(node.op_type)
            if op == "subgraph":  # Not a node, but the holder of one.
                for attribute in node.attribute:
                    attribute_value(attribute, lambda graph, _, name=name: subgraph(graph, name))
                continue
            attrs = {
                as_text(a.name): attribute_value(a, subgraph)
                for a in node.attribute
                if a.name not in _BOOKKEEPING
            }
            owned = attrs.pop("subgraph_name", ())
            if owned:
                attrs["subgraphs"] = _references(owned if isinstance(owned, tuple) else (owned,))
            assembly.add(name, name, op.removeprefix(_OP_PREFIX), _sources(node.input), attrs, function)
    return _finish(assembly, info)


def _declare(assembly: Assembly, name: str, taken: dict[str, int]) -> str:
    name = unused_name(as_text(name), taken)
    assembly.functions[name] = Function(name)
    return name


def _finish(assembly: Assembly, info: GraphInfo) -> Graph:
    text = "Not shown: node ids, graph attributes, attribute groups, and the finer details of tensors."
    info = with_problems(info, Problem("note", "skipped", text))
    return assembly.finish(replace(info, format="GraphEngine", dialect="graphengine"))


def _sources(spellings: Iterable[str]) -> list[Source]:
    sources: list[Source] = []
    for spelling in map(as_text, spellings):
        match = _INPUT.fullmatch(spelling)
        sources.append((match[1], int(match[2])) if match else (spelling, 0) if spelling else LEFT_OUT)
    inputs = [source for source in sources if source[1] != CONTROL]
    while inputs and inputs[-1] == LEFT_OUT:
        inputs.pop()
    return inputs + [source for source in sources if source[1] == CONTROL]


def _references(names: Iterable[Any]) -> tuple[FunctionRef, ...]:
    return tuple(FunctionRef(str(name)) for name in names)


def _op_attrs(op: Proto) -> dict[str, Any]:
    attrs = {as_text(entry.key): _attr_value(entry.value) for entry in op.attr}
    for side, descriptors in (("input", op.input_desc), ("output", op.output_desc)):
        if descriptors:
            attrs[f"_{side}_types"] = tuple(_DTYPES.get(each.dtype, UNKNOWN) for each in descriptors)
            attrs[f"_{side}_shapes"] = tuple(map(_shape, descriptors))
            attrs[f"_{side}_layouts"] = tuple(as_text(each.layout) for each in descriptors)
    for field, value in op.ListFields():
        if field.name in _PLAIN_FIELDS:
            attrs[f"_{field.name}"] = tuple(value) if hasattr(value, "extend") else value
    if op.subgraph_name:
        attrs["subgraphs"] = _references(map(as_text, op.subgraph_name))
    return attrs


def _attr_value(attr: Proto) -> Any:
    for field, value in attr.ListFields():
        if field.name != "list":
            return _item(field.name, value)
        lists = [(inner.name, items) for inner, items in value.ListFields() if inner.name != "val_type"]
        items = tuple(_item(name, item) for name, items in lists for item in items)
        return items if len(set(map(type, items))) < 2 else tuple(map(str, items))
    return None


def _item(field: str, value: Any) -> Any:
    if field == "dt":
        return _ATTRIBUTE_DTYPES.get(value, UNKNOWN)
    if field == "t":
        return _tensor(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value if isinstance(value, int | float) else spelled_out(value)


def _shape(descriptor: Proto) -> Shape:
    dims = tuple(descriptor.shape.dim)
    return Shape(None if dims == (-2,) else dims)


def _tensor(proto: Proto) -> Tensor | str:
    dtype, shape = _DTYPES.get(proto.desc.dtype, UNKNOWN), _shape(proto.desc)
    if not proto.data:  # As a Tensor it would read as zeros.
        return f"{dtype}{shape}, not in the dump"
    tensor = message("TensorProto")(dtype=dtype, tensor_content=proto.data)
    shape.write(tensor.tensor_shape)
    return Tensor(tensor)
