"""Shapes from the framework's own inference, where it is installed. It can take seconds."""

from collections.abc import Callable

from ..dialects.types import Types, types_of
from ..graph import Graph
from ..runtime.frameworks import tensorflow_types
from ..runtime.frameworks.extras import ONNX, TENSORFLOW, Extra

Inference = Callable[[Graph, Types, Callable[[], None]], None]


def _infer_onnx(graph: Graph, types: Types, waiting: Callable[[], None]) -> None:
    from ..runtime.frameworks.onnx_inspection import inference_of

    types.learn(inference_of(graph, waiting).types)


_BY_DIALECT: dict[str, tuple[Extra, Inference]] = {
    "tensorflow": (TENSORFLOW, tensorflow_types.infer),
    "onnx": (ONNX, _infer_onnx),
}


def can_infer(graph: Graph) -> bool:
    return graph.info.dialect in _BY_DIALECT and _BY_DIALECT[graph.info.dialect][0].is_installed


def why_not_inferred(graph: Graph) -> str:
    """One line, or nothing if `infer_types` can do its work."""
    if graph.info.dialect not in _BY_DIALECT:
        return "Shapes are those that the file stores: none are inferred for this dialect."
    extra = _BY_DIALECT[graph.info.dialect][0]
    return "" if extra.is_installed else extra.missing("Inferring shapes")


def infer_types(graph: Graph, waiting: Callable[[], None] = lambda: None) -> Types:
    """`types_of(graph)`, with all that the framework adds. Raises PasslensError if the framework fails."""
    types = types_of(graph)
    if can_infer(graph) and not types.is_inferred:
        _BY_DIALECT[graph.info.dialect][1](graph, types, waiting)
        types.is_inferred = True
    return types
