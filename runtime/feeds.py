"""Turns the names and values that a user gives into tensors of a graph."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..dialects import dialect_of
from ..dialects.ports import known_shape, output_ports, output_type
from ..dialects.tensorflow import kinds
from ..dialects.tensorflow.ops import declared_shape
from ..graph import CONTROL, TOP, Graph, Output, PasslensError
from ..graph.dtypes import UNKNOWN, DType
from ..graph.node import ARGUMENT, MISSING, RESULT
from ..graph.tensors import narrow_type, numpy_type
from ..graph.types import OptionalType, SequenceType
from ..graph.values import Shape
from .pruning import named_outputs
from .survey import survey_of
from .values import ABSENT, Opaque, TensorSequence, Value


def resolve_fetches(graph: Graph, names: Iterable[str]) -> list[Output]:
    """A node that has no outputs, named without a port, is a target."""
    fetched = []
    for name in names:
        tensor = _fetched(graph, name)
        node = graph[tensor.node]
        is_target = name == node.name and output_ports(graph, node) == []
        fetched.append(Output(node.id, CONTROL) if is_target else _existing(graph, tensor))
    return fetched


def fetched_node(graph: Graph, name: str) -> int:
    return _fetched(graph, name).node


def _fetched(graph: Graph, name: str) -> Output:
    """A declared output stands for the value that it hands out."""
    declared = graph.cached(named_outputs).get(name) if graph.info.names_values else None
    tensor = declared or graph.tensor(name)
    node = graph[tensor.node]
    return node.inputs[0] if node.op == RESULT and node.inputs and tensor.port != CONTROL else tensor


def resolve_feeds(graph: Graph, feeds: Mapping[str, Any]) -> dict[Output, Value]:
    fed: dict[Output, Value] = {}
    for name, value in feeds.items():
        tensor = _existing(graph, graph.tensor(name))
        if tensor.port == CONTROL:
            raise PasslensError(f"`{name}` is a control edge, which carries no value to feed")
        if tensor in fed:
            raise PasslensError(f"`{graph.tensor_name(tensor)}` is fed twice")
        if frame := survey_of(graph, TOP).frame_of.get(tensor.node):
            raise PasslensError(f"`{name}` cannot be fed, because it is inside the loop ‘{frame}’")
        fed[tensor] = value if type(value) is Opaque else _converted(graph, tensor, name, value)
    return fed


def _existing(graph: Graph, tensor: Output) -> Output:
    node = graph[tensor.node]
    ports = None if node.op == MISSING else output_ports(graph, node)
    if ports is not None and tensor.port >= len(ports) and (ports or node.op not in kinds.SWITCH_N):
        raise PasslensError(f"`{node.name}` has no output {tensor.port}: it has {len(ports)}")
    return tensor


def _converted(graph: Graph, tensor: Output, name: str, value: Any) -> Value:
    dialect = dialect_of(graph)
    declared, dtype = dialect.stored_type(graph, tensor), output_type(graph, tensor).base
    if isinstance(declared, OptionalType):
        if value is None or value is ABSENT:
            return ABSENT
        declared = declared.element
    if isinstance(declared, SequenceType):
        if not (isinstance(value, list | tuple) or np.ndim(value)):
            raise PasslensError(f"`{name}` takes a {declared}, so it needs a list")
        dtype = getattr(declared.element, "dtype", UNKNOWN)
        return TensorSequence(_array(graph, name, item, dtype, Shape(None)) for item in value)
    node, dtype = graph[tensor.node], dtype or getattr(declared, "dtype", UNKNOWN)
    is_checked = node.op == ARGUMENT and dialect.traits(node).input
    return _array(
        graph, name, value, dtype, known_shape(graph, tensor) if is_checked else declared_shape(graph, node)
    )


def _array(graph: Graph, name: str, value: Any, dtype: DType, shape: Shape) -> Value:
    narrow = None if dialect_of(graph).widens_narrow_types else narrow_type(str(dtype))
    array = as_type(value, dtype) if narrow is None else _as_narrow_type(value, narrow)
    if array is None:
        whole = " ".join(repr(value).split())
        shown = whole if len(whole) < 60 else whole[:57] + "..."
        raise PasslensError(f"`{name}` takes {dtype or 'a tensor'}, which {shown} is not")
    if not shape.allows(array.shape):
        raise PasslensError(f"`{name}` has shape {shape}, but is fed a value of shape {Shape(array.shape)}")
    return array if array.ndim or array.dtype.kind in "OV" else array[()]


def _as_narrow_type(value: Any, kind: Any) -> np.ndarray | None:
    try:
        return np.asarray(value).astype(kind)
    except (ValueError, TypeError):
        return None


def as_type(value: Any, dtype: DType) -> np.ndarray | None:
    """What a user gave, as an array of `dtype`; None if it is no such thing. Only floats may be rounded."""
    try:
        return _as_type(value, dtype)
    except (ValueError, TypeError, OverflowError):
        return None


def _as_type(value: Any, dtype: DType) -> np.ndarray:
    given = np.asarray(value)
    if dtype == UNKNOWN:
        defaults = {"f": "float32", "i": "int32", "U": "object", "S": "object"}
        kind = np.dtype(
            given.dtype if hasattr(value, "dtype") else defaults.get(given.dtype.kind, given.dtype)
        )
    elif (kind := numpy_type(dtype)) is None:
        raise TypeError
    if kind.kind == "O":
        items = np.asarray(value, object)
        if not all(isinstance(item, str | bytes) for item in items.flat):
            raise TypeError
        texts = [
            item.encode(errors="surrogateescape") if isinstance(item, str) else item for item in items.flat
        ]
        return np.array(texts, object).reshape(items.shape)
    if given.dtype.kind not in "biufc" or (given.dtype.kind == "c" and kind.kind != "c"):
        raise TypeError
    with np.errstate(all="ignore"):
        array = given.astype(kind)
    if kind.kind in "biu" and not np.array_equal(array, given):
        raise ValueError
    return array
