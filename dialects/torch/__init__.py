"""Programs from `torch.export`: ATen's ops, with control flow by `cond`, `while_loop`, `scan` and `map`."""

import re
from typing import Any

from ...graph import Graph, Node
from ...graph.control import Control
from ...graph.conventions import Conventions
from ...graph.dialect import (
    ACTION_EFFECT,
    NO_EFFECT,
    RANDOM_EFFECT,
    UNKNOWN_EFFECT,
    AttrRoles,
    Dialect,
    Effect,
    Traits,
    trait_table,
)
from ...graph.node import ARGUMENT
from ...graph.spelling import NOT, Spelling
from .. import register_dialect
from . import ops
from .control import control_of
from .spelling import op_spelling

_STATE, _FIXED = Traits(weight=True), Traits(constant=True, weight=True)


@register_dialect
class Torch(Dialect):
    name, title = "torch", "torch.export"
    op_traits = trait_table(constant={ops.CONSTANT}, forwards=ops.FORWARDS)
    attr_roles = AttrRoles(location=(ops.SOURCE, ops.MODULE))
    is_only_read = True
    conventions = Conventions(
        layer_ops=ops.aten(
            *("linear", "addmm", "mm", "bmm", "matmul", "einsum", "conv1d", "conv2d", "conv3d"),
            *("convolution", "scaled_dot_product_attention", "embedding", "lstm", "gru"),
        ),
        routine_ops={
            *ops.VIEWS,
            *ops.aten("sym_size", "clone", "_to_copy", "cat", "_assert_tensor_metadata"),
        },
        arithmetic_ops={*(op for op, symbol in ops.INFIX.items() if symbol != "@"), *ops.aten("sum", "mean")},
        op_affixes=re.compile(r"^(?:aten|higher_order)\."),
    )

    def traits(self, node: Node) -> Traits:
        if node.op == ARGUMENT and "value" in node.attrs:
            return _FIXED if node.attr(ops.KIND, "") == "tensor_constant" else _STATE
        return super().traits(node)

    def given_name(self, node: Node) -> str | None:
        return None if node.is_implicit else ""

    def lacks_value(self, node: Node) -> bool:
        return node.op == ARGUMENT and isinstance(node.attrs.get("value"), str)

    def control(self, graph: Graph, node: Node) -> Control | None:
        return control_of(graph, node) if node.op.startswith("higher_order.") else None

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return None if node.is_implicit else op_spelling(node)

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        return ops.INFIX.get(node.op) in ("+", "*", "==", "!=", "&", "|", "^") and "alpha" not in node.attrs

    def negates(self, node: Node) -> bool:
        return op_spelling(node) is NOT

    def effect(self, graph: Graph, node: Node) -> Effect:
        op = node.op
        if ops.is_in_place(op) or op.startswith(("aten._assert", "aten._print", "aten.sym_constrain_range")):
            return ACTION_EFFECT
        if op in ops.RANDOM and node.attr("train", True):
            return RANDOM_EFFECT
        is_known = op.partition(".")[0] in ops.PURE_NAMESPACES or self.control(graph, node)
        return NO_EFFECT if is_known else UNKNOWN_EFFECT

    def model_attrs(self, graph: Graph) -> dict[str, Any]:
        model = graph.info.model
        return {
            **{f"opset of ‘{space}’": version for space, version in graph.info.opsets.items()},
            **(model if isinstance(model, dict) else {}),
            "inputs": tuple(node.name for node in graph.nodes() if self.traits(node).input),
        }
