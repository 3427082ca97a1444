"""Fixes a tensor to one value, as if it were fed in every run, and removes the branches that this decides.

A predicate is folded only if its value cannot depend on how a runtime rounds (`runtime.constants`).
"""

import json
from collections.abc import Callable
from typing import Annotated, Any

from ...dialects import dialect_of
from ...dialects.ports import existing_output
from ...graph import TOP, Graph, Output, PasslensError
from ...graph.dialect import Feature
from ...graph.dtypes import UNKNOWN
from ...graph.types import TensorType, symbols_in, with_size
from ..engine import Assumptions, Context, rewrite
from .simplifier import simplifier_for

_NO_NAMES = "they name none, so fix a whole shape, as in pin{tensor=x shape=[1,576]}"


def _assumptions(
    tensor: str = "", value: str = "", function: str = TOP, dim: str = "", shape: str = "", **_: Any
) -> Assumptions:
    if dim:
        return Assumptions(narrow=lambda graph: _narrowed(graph, _fix_dimension, dim, _size(value)))
    if shape:
        return Assumptions(narrow=lambda graph: _narrowed(graph, _fix_shape, tensor, shape))
    if tensor and function:
        return Assumptions(unverifiable="a tensor in a function cannot be fed its pinned value")
    return Assumptions(feeds={tensor: parse_value(value)} if tensor else {})


@rewrite("pin", dialects=None, needs=(Feature.EDITING,), assumes=_assumptions, is_fix=True)
def pin(
    ctx: Context,
    tensor: Annotated[str, "the tensor to fix, such as is_training:0; with none, only constants fold"] = "",
    value: Annotated[str, "its value in JSON, such as false or 2"] = "",
    function: Annotated[str, "the function that the tensor is in, if it is not at the top level"] = TOP,
    keep_effects: Annotated[bool, "still run the updates that only a removed branch waited for"] = True,
    dim: Annotated[str, "a symbolic dimension to fix, such as batch, in place of a tensor"] = "",
    shape: Annotated[str, "the shape to give an input, such as [1,576], in place of a value"] = "",
) -> None:
    """Fix a tensor such as `is_training` to a value, and remove the branches that can then never run."""
    graph = ctx.graph
    if shape and (not tensor or value or dim or function):
        raise PasslensError("a shape goes with an input and nothing else, as in pin{tensor=x shape=[1,576]}")
    if bool(tensor) + bool(dim) != bool(value or shape):
        raise PasslensError(
            "`pin` needs a value and either a tensor or a dim, as in pin{tensor=is_training:0 value=false}"
        )
    simplifier = simplifier_for(ctx)
    if shape:
        _fix_shape(ctx, tensor, shape)
    elif tensor:
        output = existing_output(graph, tensor, function)
        simplifier.make_constant(output, _value_for(graph, output, simplifier.type_of(output), value), value)
    elif dim:
        _fix_dimension(ctx, dim, _size(value))
    simplifier.fold(graph.info.wanted(), keep_effects)
    simplifier.finish()


def _size(text: str) -> int:
    size = parse_value(text)
    if type(size) is not int or not 0 <= size < 2**63:
        raise PasslensError(f"the size of a dimension is a whole number, unlike `{text}`")
    return size


def _narrowed(graph: Graph, fix: Callable[..., None], *settings: Any) -> Graph:
    narrowed = graph.fork()
    fix(Context(narrowed, graph), *settings)
    return narrowed


def _fix_shape(ctx: Context, tensor: str, text: str) -> None:
    """Its symbolic dimensions are fixed too, wherever else they stand."""
    graph, given = ctx.graph, parse_value(text)
    node = graph[existing_output(graph, tensor).node]
    if not isinstance(given, list):
        raise PasslensError(f"a shape is a list such as [1,576], unlike `{text}`")
    sizes, stored = tuple(_size(json.dumps(each)) for each in given), next(iter(node.types), None)
    if not (dialect_of(graph).traits(node).input and isinstance(stored, TensorType)):
        raise PasslensError(
            f"`{tensor}` is not an input with a stored tensor type, so its shape cannot be set"
        )
    named = {(dim, size) for dim, size in zip(stored.dims or (), sizes, strict=False) if isinstance(dim, str)}
    if not stored.shape.allows(sizes) or len(named) != len(dict(named)):
        raise PasslensError(f"`{tensor}` is {stored}, so its shape cannot be {text}")
    for name, size in sorted(named):
        _fix_dimension(ctx, name, size)
    fixed = TensorType(stored.dtype, sizes)
    if graph[node].types != (fixed,):
        graph.update(node, types=(fixed,), attrs=node.attrs.updated(shape=fixed.shape))
        ctx.step("{} is now {}.", node, str(fixed), kind="pin")


def _fix_dimension(ctx: Context, name: str, size: int) -> None:
    graph = ctx.graph
    inputs = [node for node in graph.nodes(TOP) if dialect_of(graph).traits(node).input]
    known = sorted({dim for node in inputs for each in node.types for dim in symbols_in(each)})
    if name not in known:
        listed = f"their dimensions are {', '.join(known)}" if known else _NO_NAMES
        raise PasslensError(f"the inputs have no dimension named `{name}`; {listed}")
    for node in graph.all_nodes():
        types = tuple(with_size(each, name, size) for each in node.types)
        if types != node.types:
            attrs = node.attrs
            if node.is_implicit and "shape" in attrs and isinstance(first := types[0], TensorType):
                attrs = attrs.updated(shape=first.shape)
            graph.update(node, types=types, attrs=attrs)
            ctx.step("‘{}’ is {}, so {} is now {}.", name, size, node, ", ".join(map(str, types)), kind="pin")


def parse_value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        raise PasslensError(f"the value `{text}` is not JSON, such as false, 2 or [1, 2]") from None


def _value_for(graph: Graph, tensor: Output, tensor_type: TensorType, text: str) -> Any:
    from ...runtime.feeds import as_type

    value, name = parse_value(text), graph.tensor_name(tensor)
    dtype, shape = tensor_type.dtype.base, tensor_type.shape
    if dtype == UNKNOWN:
        raise PasslensError(f"the type of `{name}` is unknown, so no constant can stand for it")
    array = as_type(value, dtype)
    if array is None:
        raise PasslensError(f"`{name}` is of type {dtype}, so it cannot be `{text}`")
    is_input = dialect_of(graph).traits(graph[tensor.node]).input
    if not array.ndim and set(shape.dims or ()) == {1} and not is_input:  # Tests often have the shape [1].
        array = array.reshape(shape.dims or ())
    if not shape.allows(array.shape):
        raise PasslensError(f"`{name}` has the shape {shape}, so it cannot be `{text}`")
    return array
