"""GraphEngine. It takes its control flow from TensorFlow, but lists a node's functions in `subgraphs`."""

from ...graph import Graph, Node, Output
from ...graph.control import Control
from ...graph.dialect import UNKNOWN_EFFECT, AttrRoles, Channel, Dialect, Effect, Feature, trait_table
from ...graph.dtypes import DType
from ...graph.spelling import Spelling
from ...graph.types import UNKNOWN_TYPE, TensorType, Type
from ...graph.values import Shape
from .. import register_dialect
from ..tensorflow import channel_of, kinds
from ..tensorflow.control import functional_control
from ..tensorflow.conventions import CONVENTIONS
from ..tensorflow.spelling import op_spelling


@register_dialect
class GraphEngine(Dialect):
    name, title = "graphengine", "GraphEngine"
    features = (Feature.TOKEN_FLOW,)
    conventions = CONVENTIONS
    attr_roles = AttrRoles(frame="frame_name", own_name=("shared_name",))
    op_traits = trait_table(
        **kinds.TOKEN_FLOW_TRAITS,
        constant={"Const", "Constant"},
        input=kinds.PLACEHOLDER | {"Data"},
        output={"NetOutput"},
        weight=kinds.VARIABLE,
        reads_weight={"ReadVariableOp"},
        forwards=kinds.IDENTITY | {"IdentityN"},
        no_op={"NoOp"},
    )

    def control(self, graph: Graph, node: Node) -> Control | None:
        if node.op not in kinds.FUNCTIONAL:
            return super().control(graph, node)
        functions = [str(ref) for ref in node.attr("subgraphs", ())]
        if node.op not in kinds.CASE:
            functions = [*functions, "", ""][:2]
        return functional_control(node, functions[::-1] if node.op in kinds.IF else functions)

    def stored_type(self, graph: Graph, output: Output) -> Type:
        node = graph[output.node]
        described = list(zip(node.attr("_output_types", ()), node.attr("_output_shapes", ()), strict=False))
        dtype, shape = described[output.port] if 0 <= output.port < len(described) else (None, None)
        if isinstance(dtype, DType) and isinstance(shape, Shape):
            return TensorType.of(dtype, shape)
        return UNKNOWN_TYPE

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        return op_spelling(graph, node)

    def effect(self, graph: Graph, node: Node) -> Effect:
        return UNKNOWN_EFFECT

    def channel(self, node: Node) -> Channel:
        return channel_of(node)

    def is_invariant(self, node: Node) -> bool:
        return node.attr("is_constant", False)

    def frame(self, node: Node) -> str:
        return node.attr("frame_name", "")
