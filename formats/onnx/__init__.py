"""ONNX models."""

from functools import partial

from ...graph import GraphInfo
from ..protobuf.parsing import parse_content
from ..protobuf.sniffing import has_name, starts_with_number
from ..registry import Content, Format, register
from ..series import Series


def _is_model(data: bytes) -> bool:
    """A version, then a graph that has a node with an op, or else a name."""
    return starts_with_number(data) and (has_name(data, 7, 1, 4) or has_name(data, 7, 2))


def _read(message: str, content: Content, info: GraphInfo) -> list[Series]:
    from ..graphengine.reader import is_graphengine_onnx, read_graphengine_onnx
    from ..protobuf.foreign_schemas import onnx_message
    from .reader import read_onnx

    proto, info = parse_content(onnx_message(message), content, info)
    model = onnx_message("ModelProto")(graph=proto) if message == "GraphProto" else proto
    read = read_graphengine_onnx if is_graphengine_onnx(model) else read_onnx
    return [Series.single(info.name, partial(read, model, info))]


register(
    Format(
        "ONNX",
        partial(_read, "ModelProto"),
        "ONNX model",
        rank=10,
        text_fields=("ir_version", "producer_name", "graph.node"),
        fits_binary=_is_model,
        message="onnx.ModelProto",
    ),
    Format(
        "ONNX graph", partial(_read, "GraphProto"), text_fields=("node.op_type",), message="onnx.GraphProto"
    ),
)
