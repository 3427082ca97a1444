"""GraphEngine's dumps. Those that look like ONNX come here through its format."""

from functools import partial

from ...graph import GraphInfo
from ..protobuf.parsing import parse_content
from ..protobuf.sniffing import has, is_node
from ..registry import Content, Format, register
from ..series import Series


def _read(message: str, content: Content, info: GraphInfo) -> list[Series]:
    from ..protobuf.foreign_schemas import graphengine_message
    from .reader import read_graphengine

    proto, info = parse_content(graphengine_message(message), content, info)
    graphs = [proto] if message == "GraphDef" else proto.graph
    return [Series.single(info.name, partial(read_graphengine, graphs, info))]


register(
    Format(
        "GraphEngine",
        partial(_read, "ModelDef"),
        "GraphEngine dump",
        rank=40,
        text_fields=("graph.op",),
        fits_binary=lambda data: has(data, is_node, 7, 6),
    ),
    Format("GraphEngine graph", partial(_read, "GraphDef"), text_fields=("op.type",)),
)
