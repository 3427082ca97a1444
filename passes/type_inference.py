"""Shapes from the framework's own inference, where it is installed. It can take seconds."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..dialects.types import Types, types_of
from ..graph import Graph

if TYPE_CHECKING:
    from ..isolation.extras import Extra

Inference = Callable[[Graph, Types, Callable[[], None]], None]


def _infer_onnx(graph: Graph, types: Types, waiting: Callable[[], None]) -> None:
    from ..runtime.frameworks.onnx_inspection import inference_of

    types.learn(inference_of(graph, waiting).types)


def _framework(graph: Graph) -> "tuple[Extra, Inference] | None":
    from ..isolation.extras import ONNX, TENSORFLOW
    from ..runtime.frameworks import tensorflow_types  # Imported lazily, to start without NumPy.

    by_dialect = {"tensorflow": (TENSORFLOW, tensorflow_types.infer), "onnx": (ONNX, _infer_onnx)}
    return by_dialect.get(graph.info.dialect)


def can_infer(graph: Graph) -> bool:
    return (framework := _framework(graph)) is not None and framework[0].is_installed


def why_not_inferred(graph: Graph) -> str:
    """One line, or nothing if `infer_types` can do its work."""
    if (framework := _framework(graph)) is None:
        return "Shapes are those that the file stores: none are inferred for this dialect."
    extra, _ = framework
    return "" if extra.is_installed else extra.missing("Inferring shapes")


def infer_types(graph: Graph, waiting: Callable[[], None] = lambda: None) -> Types:
    """`types_of(graph)`, with all that the framework adds. Raises PasslensError if the framework fails."""
    types = types_of(graph)
    if not types.is_inferred and (framework := _framework(graph)) and framework[0].is_installed:
        framework[1](graph, types, waiting)
        types.is_inferred = True
    return types
