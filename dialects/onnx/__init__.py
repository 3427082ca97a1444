"""ONNX: control flow by If, Loop and Scan, whose subgraphs are functions here."""

from typing import Any

from ...graph import Graph, Node, Output
from ...graph.control import Control
from ...graph.dialect import (
    NO_EFFECT,
    PLAIN,
    RANDOM_EFFECT,
    UNKNOWN_EFFECT,
    Dialect,
    Effect,
    Feature,
    Traits,
    trait_table,
)
from ...graph.dtypes import FLOAT32, INT64, UNKNOWN, DType
from ...graph.node import ARGUMENT
from ...graph.spelling import Spelling
from ...graph.types import UNKNOWN_TYPE, TensorType, Type
from ...graph.values import Shape, Tensor
from .. import register_dialect
from .control import if_control, loop_control, scan_control
from .conventions import CONVENTIONS
from .markers import DOMAIN
from .spelling import op_spelling
from .types import dtype_rule

_CONTROLS = {"If": if_control, "Loop": loop_control, "Scan": scan_control}
_COMMUTATIVE = {"Add", "Mul", "And", "Or", "Xor", "Equal", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}
RANDOM_PREFIXES = ("Random", "Bernoulli", "Multinomial", "Dropout")
_PLAIN_CONSTANTS = {"value_int": INT64, "value_ints": INT64, "value_float": FLOAT32, "value_floats": FLOAT32}
_INITIALIZER = Traits(constant=True, weight=True)


@register_dialect
class Onnx(Dialect):
    name, title = "onnx", "ONNX"
    features = (Feature.EDITING, Feature.EXECUTION)
    conventions = CONVENTIONS
    op_traits = trait_table(constant={"Constant"}, forwards={"Identity"})

    def traits(self, node: Node) -> Traits:
        if node.op == ARGUMENT and "value" in node.attrs:
            return _INITIALIZER
        found = super().traits(node)
        return found if found is PLAIN or _is_standard(node) else PLAIN

    def control(self, graph: Graph, node: Node) -> Control | None:
        if node.op in _CONTROLS and _is_standard(node):
            return _CONTROLS[node.op](graph, node)
        return super().control(graph, node)

    def stored_type(self, graph: Graph, output: Output) -> Type:
        node = graph[output.node]
        stored, value = super().stored_type(graph, output), self.constant_value(node)
        if stored != UNKNOWN_TYPE:
            return stored
        if value is not None:
            return TensorType.of(value.dtype, value.shape)
        if node.is_implicit:
            return TensorType.of(node.attr("T", UNKNOWN), node.attr("shape", Shape(None)))
        return UNKNOWN_TYPE

    def constant_value(self, node: Node) -> Tensor | None:
        for name, dtype in _PLAIN_CONSTANTS.items() if node.op == "Constant" else ():
            value = node.attrs.get(name)
            if isinstance(value, int | float | tuple):
                return _tensor(value, dtype)
        return super().constant_value(node)

    def model_attrs(self, graph: Graph) -> dict[str, Any]:
        nodes = graph.nodes()
        attrs: dict[str, Any] = {
            f"opset of ‘{domain or 'ai.onnx'}’": v for domain, v in graph.info.opsets.items()
        }
        attrs["inputs"] = tuple(node.name for node in nodes if self.traits(node).input)
        attrs["outputs"] = tuple(node.attr("name", "") for node in nodes if self.traits(node).output)
        for name, function in getattr(graph.info.model, "local_functions", {}).items():
            if name in graph.functions:
                opsets = (f"{each.domain}:{each.version}" for each in function.opset_import)
                defaults = (" ".join(str(each).split()) for each in function.attribute_proto)
                attrs[f"opsets of ‘{name}’"] = tuple(sorted(opsets))
                attrs[f"defaults of ‘{name}’"] = tuple(defaults)
        return attrs

    def constant_op(self, value: Any, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Constant", {"value": _tensor(value, dtype)}

    def identity_op(self, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "Identity", {}

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        return node.op in _COMMUTATIVE and _is_standard(node)

    def negates(self, node: Node) -> bool:
        return node.op == "Not" and _is_standard(node)

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return op_spelling(graph, node) if _is_standard(node) else None

    def dtype_rule(self, node: Node, port: int) -> DType | int | None:
        return dtype_rule(node, port) if _is_standard(node) else None

    def effect(self, graph: Graph, node: Node) -> Effect:
        if not _is_standard(node):
            return UNKNOWN_EFFECT
        return RANDOM_EFFECT if node.op.startswith(RANDOM_PREFIXES) else NO_EFFECT


def _tensor(value: Any, dtype: DType) -> Tensor:
    from ...graph.tensors import from_array  # Imported lazily, to start without NumPy.

    return from_array(value, dtype)


def _is_standard(node: Node) -> bool:
    return node.attr(DOMAIN, "") in ("", "ai.onnx")
