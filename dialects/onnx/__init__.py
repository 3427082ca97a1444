"""ONNX: control flow by If, Loop and Scan, whose subgraphs are functions here."""

from ...graph import Graph, Node, Output
from ...graph.control import Control
from ...graph.dialect import NO_EFFECT, UNKNOWN_EFFECT, Dialect, Effect, EffectLevel, Traits, trait_table
from ...graph.dtypes import UNKNOWN, DType
from ...graph.node import ARGUMENT
from ...graph.spelling import Spelling
from ...graph.types import TensorType, Type
from ...graph.values import Shape, Tensor
from .. import register_dialect
from .control import if_control, loop_control, scan_control
from .conventions import CONVENTIONS
from .spelling import op_spelling
from .types import dtype_rule

_CONTROLS = {"If": if_control, "Loop": loop_control, "Scan": scan_control}
_COMMUTATIVE = {"Add", "Mul", "And", "Or", "Xor", "Equal", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}
_RANDOM_PREFIXES = ("Random", "Bernoulli", "Multinomial", "Dropout")
_INITIALIZER = Traits(constant=True, weight=True)


@register_dialect
class Onnx(Dialect):
    name, title = "onnx", "ONNX"
    conventions = CONVENTIONS
    op_traits = trait_table(constant={"Constant"}, forwards={"Identity"})

    def traits(self, node: Node) -> Traits:
        return _INITIALIZER if node.op == ARGUMENT and "value" in node.attrs else super().traits(node)

    def control(self, graph: Graph, node: Node) -> Control | None:
        if node.op in _CONTROLS and _is_standard(node):
            return _CONTROLS[node.op](graph, node)
        return super().control(graph, node)

    def stored_type(self, graph: Graph, output: Output) -> Type:
        node = graph[output.node]
        if node.types:
            return super().stored_type(graph, output)
        value = self.constant_value(node)
        if isinstance(value, Tensor):
            return TensorType.of(value.dtype, value.shape)
        is_declared = node.is_implicit
        return (
            TensorType.of(node.attr("T", UNKNOWN), node.attr("shape", Shape(None)))
            if is_declared
            else TensorType()
        )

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
        return Effect(EffectLevel.STATEFUL) if node.op.startswith(_RANDOM_PREFIXES) else NO_EFFECT


def _is_standard(node: Node) -> bool:
    return node.attr("_domain", "") in ("", "ai.onnx")
