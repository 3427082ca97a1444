"""TensorFlow: control flow by Switch and Merge, or by If and While."""

from collections.abc import Collection, Mapping
from typing import Any

from ...graph import Graph, Node, Output
from ...graph.control import Bookkeeping, Control
from ...graph.dialect import AttrRoles, Channel, Dialect, Effect, Feature, Port, trait_table
from ...graph.dtypes import STRING, UNKNOWN, DType
from ...graph.spelling import Spelling
from ...graph.types import TensorType, Type
from ...graph.values import Shape
from .. import register_dialect
from . import kinds
from .control import bookkeeping, function_refs, functional_control
from .conventions import CONVENTIONS
from .effects import op_effect
from .ops import declared_port_count, declared_ports, declared_shape, default_attrs, op_def
from .rounding import ARITHMETIC, NEVER_ROUNDS
from .spelling import op_spelling

COLOCATION_PREFIX = "loc:@"
WEIGHTS_MISSING = "_missing_value_shape"
"""A tensor with no values means zeros. So a Const whose values a file leaves out has this instead."""


@register_dialect
class TensorFlow(Dialect):
    name, title = "tensorflow", "TensorFlow"
    features = (Feature.TOKEN_FLOW, Feature.OP_TABLE, Feature.EDITING, Feature.EXECUTION)
    conventions = CONVENTIONS
    attr_roles = AttrRoles(
        "frame_name",
        "_class",
        ("shared_name", "debug_name"),
        ("_output_shapes", "_input_shapes", "_handle_dtypes", "_handle_shapes"),
    )
    tests_by_shape, omits_arguments, widens_narrow_types = True, False, True
    never_rounds, arithmetic = NEVER_ROUNDS, ARITHMETIC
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

    def bookkeeping(self, graph: Graph, loop: Node) -> Bookkeeping:
        return bookkeeping(graph, loop)

    def may_name_functions(self, graph: Graph, op: str) -> bool:
        definition = op_def(graph, op)
        return definition is None or any("func" in attr.type for attr in definition.attr)

    def input_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        return declared_ports(graph, node, "input_arg")

    def output_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        return declared_ports(graph, node, "output_arg")

    def input_count(self, graph: Graph, node: Node) -> int | None:
        return declared_port_count(graph, node, "input_arg")

    def takes_list(self, graph: Graph, node: Node) -> bool:
        definition = op_def(graph, node.op)
        return definition is not None and any(a.number_attr or a.type_list_attr for a in definition.input_arg)

    def reference_arguments(self, graph: Graph, node: Node) -> Collection[str]:
        definition = op_def(graph, node.op)
        declared = () if definition is None else (*definition.input_arg, *definition.output_arg)
        return [argument.name for argument in declared if argument.is_ref]

    def stored_type(self, graph: Graph, output: Output) -> Type:
        """The shape alone: a dtype follows from the op's attributes."""
        node = graph[output.node]
        shapes = node.attr("_output_shapes", ())
        is_recorded = 0 <= output.port < len(shapes) and isinstance(shapes[output.port], Shape)
        if node.op in kinds.CONST and not is_recorded:
            return TensorType.of(UNKNOWN, node.attr(WEIGHTS_MISSING, Shape(None)))
        return TensorType.of(UNKNOWN, shapes[output.port] if is_recorded else declared_shape(graph, node))

    def default_attrs(self, graph: Graph, node: Node) -> Mapping[str, Any]:
        return default_attrs(graph, node.op)

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        if node.op == "Add":  # It has no flag, because on strings it concatenates.
            return node.attr("T", UNKNOWN) not in (UNKNOWN, STRING)
        definition = op_def(graph, node.op)
        if definition is None or not definition.is_commutative:
            return False
        return len(definition.input_arg) == 1 or not self.takes_list(graph, node)

    def negates(self, node: Node) -> bool:
        return node.op == "LogicalNot"

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return op_spelling(graph, node)

    def effect(self, graph: Graph, node: Node) -> Effect:
        return op_effect(graph, node.op)

    def lacks_value(self, node: Node) -> bool:
        return node.op in kinds.CONST and "value" not in node.attrs

    def channel(self, node: Node) -> Channel:
        return channel_of(node)

    def frame(self, node: Node) -> str:
        return node.attr("frame_name", "")

    def is_invariant(self, node: Node) -> bool:
        return node.attr("is_constant", False)

    def colocated_with(self, node: Node) -> list[str]:
        return colocation_targets(node)

    def functions_named_outside(self, graph: Graph) -> set[str]:
        """Those in the library's table of gradients, and the methods of a TensorFlow 2 model."""
        names: set[str] = set()
        if graph.info.graph_def is not None:
            library = graph.info.graph_def.library
            names.update(
                name for each in library.gradient for name in (each.function_name, each.gradient_func)
            )
            names.update(each.gradient_func for each in library.registered_gradients)
        if (meta_graph := graph.info.meta_graph) is not None:
            names.update(meta_graph.object_graph_def.concrete_functions)
        return names

    def constant_op(self, value: Any, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Const", constant_attrs(value, dtype)

    def identity_op(self, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Identity", {"T": dtype.base}


def channel_of(node: Node) -> Channel:
    attr = node.attr
    return Channel(attr("tensor_name", ""), attr("send_device", ""), attr("recv_device", ""), node.function)


def colocation_targets(node: Node) -> list[str]:
    return [
        entry.removeprefix(COLOCATION_PREFIX)
        for entry in node.attr("_class", ())
        if isinstance(entry, str) and entry.startswith(COLOCATION_PREFIX)
    ]


def constant_attrs(value: Any, dtype: DType) -> dict[str, Any]:
    """The attributes of a Const."""
    from ...graph.tensors import from_array  # Imported lazily, to start without NumPy.

    return {"dtype": dtype.base, "value": from_array(value, dtype)}
