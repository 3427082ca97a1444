"""MLIR: StableHLO, `scf`, `func` and `arith`, and any other of its dialects as plain ops with regions."""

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
    EffectLevel,
    trait_table,
)
from ...graph.dtypes import BOOL
from ...graph.spelling import Spelling
from ...graph.types import TensorType
from .. import register_dialect
from . import ops
from .control import control_of
from .spelling import op_spelling

_DEFAULTS = {"precision_config": ("DEFAULT", "DEFAULT")}
_READ = Effect(EffectLevel.STATEFUL, only_reads=True)


@register_dialect
class Mlir(Dialect):
    name, title = "mlir", "MLIR"
    op_traits = trait_table(constant=ops.CONSTANTS, forwards=ops.FORWARDS)
    attr_roles = AttrRoles(location=(ops.SOURCE, ops.PATH))
    clones_nodes = is_only_read = True
    conventions = Conventions(
        layer_ops={*ops.hlo("dot", "dot_general", "convolution"), "linalg.matmul", "tosa.conv2d"},
        routine_ops={
            *ops.hlo("broadcast_in_dim", "reshape", "convert", "transpose", "slice", "concatenate", "iota"),
            *("arith.index_cast", "tensor.empty", "tensor.cast"),
        },
        arithmetic_ops={
            *ops.COMMUTATIVE,
            *ops.hlo("subtract", "divide", "negate", "compare", "select", "reduce", "sqrt", "rsqrt"),
        },
        op_affixes=re.compile(r"^(?:stablehlo|mhlo|chlo|scf|affine)\."),
    )

    def control(self, graph: Graph, node: Node) -> Control | None:
        return control_of(graph, node) if node.op in ops.TYPED_BY_REGIONS else None

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return None if node.is_implicit else op_spelling(graph, node)

    def default_attrs(self, graph: Graph, node: Node) -> dict[str, Any]:
        return _DEFAULTS

    def given_name(self, node: Node) -> str | None:
        """The reader names a node after its op, unless the text names its value."""
        last = node.name.rpartition("/")[2]
        is_after_op = re.sub(r"_\d+$", "", last) == node.op.rpartition(".")[2]
        return "" if is_after_op or (node.op in ops.CONSTANTS and last.startswith("constant_")) else None

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        return node.op in ops.COMMUTATIVE

    def negates(self, node: Node) -> bool:
        return node.op in ops.hlo("not") and node.types == (TensorType(BOOL, ()),)

    def effect(self, graph: Graph, node: Node) -> Effect:
        op = node.op
        if op in ops.ACTIONS or node.attr("has_side_effect", False):
            return ACTION_EFFECT
        if op in ops.RANDOM:
            return RANDOM_EFFECT
        if op in ("memref.load", "affine.load"):
            return _READ
        is_pure = op.partition(".")[0] in ops.PURE_DIALECTS or op in (ops.RANGE, ops.ARM) or op in ops.VIEWS
        return NO_EFFECT if is_pure or self.control(graph, node) else UNKNOWN_EFFECT

    def model_attrs(self, graph: Graph) -> dict[str, Any]:
        return dict(getattr(graph.info.model, "attrs", {}))
