"""TensorFlow's op table, and the ports and default attributes that follow from it."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ...graph import Graph, Node
from ...graph.dialect import Port
from ...graph.dtypes import UNKNOWN, DType
from ...graph.node import make
from ...graph.schema import Proto, message, read_data
from ...graph.values import Shape, decode
from . import kinds

_LONGEST_LIST = 1_000_000  # A malformed `N` must not exhaust memory.
_FEW_PORTS = 16
_LAST_VERSION_WITHOUT_UNKNOWN_RANK = 21


class _Argument(NamedTuple):
    """The fields of an ArgDef that decide its ports. They are many times quicker to read from here."""

    name: str
    type: int
    type_attr: str
    number_attr: str
    type_list_attr: str
    is_ref: bool


@cache
def builtin_ops() -> dict[str, Proto]:
    return {op.name: op for op in message("OpList").FromString(read_data("ops")).op}


def op_def(graph: Graph, op: str) -> Proto:
    """The OpDef of a built-in op or of one that the file defines; None if unknown."""
    if graph.info.dialect != "tensorflow":
        return None
    found = builtin_ops().get(op)
    return graph.info.op_defs.get(op) if found is None else found


def default_attrs(graph: Graph, op: str) -> Mapping[str, Any]:
    return _builtin_defaults(op) if op in builtin_ops() else _defaults(op_def(graph, op))


def attr_or_default(node: Node, definition: Proto, name: str) -> Any:
    """An attribute, or the op's default for it, since SavedModels strip those; else None."""
    value = node.attrs.get(name)
    if value is None and definition is not None:
        return next((decode(attr.default_value) for attr in definition.attr if attr.name == name), None)
    return value


def declared_ports(graph: Graph, node: Node, side: str) -> list[Port] | None:
    """`side` is `input_arg` or `output_arg`. Treat the list as read-only."""
    definition = op_def(graph, node.op)
    if definition is None:
        return None
    ports = node.attrs.recall((node.op, side))
    if ports is None:
        ports = expand_arguments(node, definition, _arguments(node.op, definition, side))
        if len(ports) > _FEW_PORTS:  # Each of its many edges will ask again.
            node.attrs.remember((node.op, side), ports)
    return ports


def declared_port_count(graph: Graph, node: Node, side: str) -> int | None:
    definition = op_def(graph, node.op)
    if definition is None:
        return None
    count = 0
    for argument in _arguments(node.op, definition, side):
        count += _length(node, definition, argument) if argument.number_attr or argument.type_list_attr else 1
    return count


def expand_arguments(node: Node, definition: Proto, arguments: Proto) -> list[Port]:
    """The ports that the ArgDefs `arguments` of `definition` come to on this node."""
    ports: list[Port] = []
    for argument in arguments:
        if argument.type_list_attr:
            dtypes = _listed_types(node, definition, argument)
        else:
            named = argument.type_attr
            dtypes = [attr_or_default(node, definition, named) if named else DType(argument.type)]
            if argument.number_attr:
                dtypes *= _length(node, definition, argument)
        for element, dtype in enumerate(dtypes):
            known = dtype if isinstance(dtype, DType) else UNKNOWN
            ports.append(make(Port, (argument.name, element, known.ref if argument.is_ref else known)))
    return ports


def declared_shape(graph: Graph, node: Node) -> Shape:
    """The shape that a placeholder asks for. Old graphs wrote an unknown shape as a scalar's."""
    shape = node.attr("shape", Shape(None)) if node.op in kinds.PLACEHOLDER else Shape(None)
    source = graph.info.graph_def
    is_old = source is not None and source.versions.producer <= _LAST_VERSION_WITHOUT_UNKNOWN_RANK
    return Shape(None) if is_old and shape.dims == () and node.op == "Placeholder" else shape


def _length(node: Node, definition: Proto, argument: Proto) -> int:
    """The number of ports of an argument that is a list."""
    if argument.type_list_attr:
        return len(_listed_types(node, definition, argument))
    count = attr_or_default(node, definition, argument.number_attr)
    return max(0, min(count, _LONGEST_LIST)) if isinstance(count, int) else 0


def _listed_types(node: Node, definition: Proto, argument: Proto) -> list[Any]:
    listed = attr_or_default(node, definition, argument.type_list_attr)
    return list(listed) if isinstance(listed, tuple | list) else []


def _arguments(op: str, definition: Proto, side: str) -> Proto:
    return _builtin_arguments(op, side) if op in builtin_ops() else getattr(definition, side)


@cache
def _builtin_arguments(op: str, side: str) -> list[_Argument]:
    arguments = getattr(builtin_ops()[op], side)
    return [_Argument._make(getattr(each, field) for field in _Argument._fields) for each in arguments]


@cache
def _builtin_defaults(op: str) -> Mapping[str, Any]:
    return _defaults(builtin_ops()[op])


def _defaults(definition: Proto) -> Mapping[str, Any]:
    attrs = () if definition is None else definition.attr
    return {attr.name: decode(attr.default_value) for attr in attrs if attr.HasField("default_value")}
