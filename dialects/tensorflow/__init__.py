"""TensorFlow: control flow by Switch and Merge, or by If and While."""

from collections.abc import Mapping
from typing import Any

from ...graph import Graph, Node, Output
from ...graph.control import Control
from ...graph.dialect import Channel, Dialect, Effect, Feature, Port, trait_table
from ...graph.dtypes import STRING, UNKNOWN, DType
from ...graph.types import TensorType, Type
from ...graph.values import Shape
from .. import register_dialect
from . import kinds
from .control import function_refs, functional_control
from .conventions import CONVENTIONS
from .effects import op_effect
from .ops import declared_port_count, declared_ports, declared_shape, default_attrs, op_def


@register_dialect
class TensorFlow(Dialect):
    name, title = "tensorflow", "TensorFlow"
    features = (Feature.TOKEN_FLOW, Feature.EDITING, Feature.EXECUTION)
    conventions = CONVENTIONS
    op_traits = trait_table(
        **kinds.TOKEN_FLOW_TRAITS,
        constant=kinds.CONST,
        input=kinds.PLACEHOLDER | {"_Arg"},
        output={"_Retval", "_DeviceRetval"},
        weight=kinds.VARIABLE,
        reads_weight={"ReadVariableOp"},
        forwards=kinds.IDENTITY | {"IdentityN"},
        no_op={"NoOp"},
    )

    def control(self, graph: Graph, node: Node) -> Control | None:
        if node.op in kinds.FUNCTIONAL and node.op not in graph.functions:
            return functional_control(node, [ref.name for ref in function_refs(node)])
        return super().control(graph, node)

    def input_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        return declared_ports(graph, node, "input_arg")

    def output_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        return declared_ports(graph, node, "output_arg")

    def input_count(self, graph: Graph, node: Node) -> int | None:
        return declared_port_count(graph, node, "input_arg")

    def stored_type(self, graph: Graph, output: Output) -> Type:
        """The shape alone: a dtype follows from the op's attributes."""
        node = graph[output.node]
        shapes = node.attr("_output_shapes", ())
        is_recorded = 0 <= output.port < len(shapes) and isinstance(shapes[output.port], Shape)
        return TensorType.of(UNKNOWN, shapes[output.port] if is_recorded else declared_shape(graph, node))

    def default_attrs(self, graph: Graph, node: Node) -> Mapping[str, Any]:
        return default_attrs(graph, node.op)

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        if node.op == "Add":  # It has no flag, because on strings it concatenates.
            return node.attr("T", UNKNOWN) not in (UNKNOWN, STRING)
        definition = op_def(graph, node.op)
        return definition is not None and definition.is_commutative

    def effect(self, graph: Graph, node: Node) -> Effect:
        return op_effect(graph, node.op)

    def channel(self, node: Node) -> Channel:
        return channel_of(node)

    def frame(self, node: Node) -> str:
        return node.attr("frame_name", "")

    def constant_op(self, value: Any, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Const", constant_attrs(value, dtype)

    def identity_op(self, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Identity", {"T": dtype.base}


def channel_of(node: Node) -> Channel:
    attr = node.attr
    return Channel(attr("tensor_name", ""), attr("send_device", ""), attr("recv_device", ""), node.function)


def constant_attrs(value: Any, dtype: DType) -> dict[str, Any]:
    """The attributes of a Const."""
    from ...graph.tensors import from_array  # Imported lazily, to start without NumPy.

    return {"dtype": dtype.base, "value": from_array(value, dtype)}
