"""XLA's HLO. Its graphs are read and compared, and never run or rewritten."""

import re
from collections.abc import Mapping
from typing import Any

from ...graph import TOP, Graph, Node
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
    trait_table,
)
from ...graph.node import ARGUMENT
from ...graph.spelling import Spelling
from .. import register_dialect
from . import ops
from .control import control_of
from .spelling import op_spelling

_SERIAL = re.compile(r"(?:\.(?:\d+|clone))+(?=\{|$)")
_HINTS = ("is_scheduled", "allow_spmd_sharding_propagation", "frontend_attributes")


@register_dialect
class Hlo(Dialect):
    name, title = "hlo", "HLO"
    clones_nodes = is_only_read = True
    op_traits = trait_table(constant={"constant"}, forwards={ops.TUPLE, ops.GET_ELEMENT})
    attr_roles = AttrRoles(location=ops.LOCATION_ATTRS)
    conventions = Conventions(layer_ops=ops.LAYERS, routine_ops=ops.MOVING, arithmetic_ops=ops.ELEMENTWISE)

    def control(self, graph: Graph, node: Node) -> Control | None:
        return control_of(graph, node) if node.op in ops.CALLING else None

    def is_fusion(self, node: Node) -> bool:
        return node.op == "fusion"

    def may_name_functions(self, graph: Graph, op: str) -> bool:
        return op not in ops.CALL_NOTHING

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return op_spelling(graph, node)

    def given_name(self, node: Node) -> str | None:
        """JAX records what the user calls each input. XLA names a fusion for what is in it."""
        if node.op == ARGUMENT and node.function == TOP:
            name = node.attr("op_name", "")
            return name if name and name != "XLA_Args" and "/" not in name else _SERIAL.sub("", node.name)
        if node.op != "fusion" or "[]" in node.attr(ops.SHAPE, ""):  # A test or a counter is spelled out.
            return ""
        return _SERIAL.sub("", node.name).removesuffix("_fusion").removeprefix("wrapped_")

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        return node.op in ops.COMMUTATIVE

    def effect(self, graph: Graph, node: Node) -> Effect:
        if node.op in ops.ACTING or node.attr("custom_call_has_side_effect", False):
            return ACTION_EFFECT
        if node.op in ops.RANDOM:
            return RANDOM_EFFECT
        return NO_EFFECT if node.op in ops.PURE else UNKNOWN_EFFECT

    def model_attrs(self, graph: Graph) -> Mapping[str, Any]:
        header = graph.info.model or {}
        return {name: value for name, value in header.items() if not name.startswith(_HINTS)}
