"""Fixes a tensor to one value, as if it were fed in every run, and removes the branches that this decides.

A predicate is folded only if its value cannot depend on how a runtime rounds (`runtime.constants`).
"""

import json
from typing import Annotated, Any

from ...dialects import dialect_of
from ...dialects.ports import existing_output, known_shape, output_type
from ...graph import TOP, Graph, Output, PasslensError
from ...graph.dialect import Feature
from ...graph.dtypes import UNKNOWN
from ...graph.types import TensorType, symbols_in, with_size
from ..engine import Assumptions, Context, rewrite
from .simplifier import simplifier_for


def _assumptions(
    tensor: str = "", value: str = "", function: str = TOP, dim: str = "", **_: Any
) -> Assumptions:
    if dim:
        return Assumptions(narrow=lambda graph: _with_dimension(graph, dim, _size(value)))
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
) -> None:
    """Fix a tensor such as `is_training` to a value, and remove the branches that can then never run."""
    graph = ctx.graph
    if bool(tensor) + bool(dim) != bool(value):
        raise PasslensError(
            "`pin` needs a value and either a tensor or a dim, as in pin{tensor=is_training:0 value=false}"
        )
    simplifier = simplifier_for(ctx)
    if tensor:
        output = existing_output(graph, tensor, function)
        simplifier.make_constant(output, _value_for(graph, output, value), value)
    if dim:
        _fix_dimension(ctx, dim, _size(value))
    simplifier.fold(graph.info.wanted(), keep_effects)
    simplifier.finish()


def _size(text: str) -> int:
    size = parse_value(text)
    if type(size) is not int or not 0 <= size < 2**63:
        raise PasslensError(f"the size of a dimension is a whole number, unlike `{text}`")
    return size


def _with_dimension(graph: Graph, name: str, size: int) -> Graph:
    narrowed = graph.fork()
    _fix_dimension(Context(narrowed, graph), name, size)
    return narrowed


def _fix_dimension(ctx: Context, name: str, size: int) -> None:
    graph = ctx.graph
    inputs = [node for node in graph.nodes(TOP) if dialect_of(graph).traits(node).input]
    known = sorted({dim for node in inputs for each in node.types for dim in symbols_in(each)})
    if name not in known:
        listed = f"their dimensions are {', '.join(known)}" if known else "they name none"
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


def _value_for(graph: Graph, tensor: Output, text: str) -> Any:
    from ...runtime.feeds import as_type

    value, name = parse_value(text), graph.tensor_name(tensor)
    dtype, shape = output_type(graph, tensor).base, known_shape(graph, tensor)
    if dtype == UNKNOWN:
        raise PasslensError(f"the type of `{name}` is unknown, so no constant can stand for it")
    array = as_type(value, dtype)
    if array is None:
        raise PasslensError(f"`{name}` is of type {dtype}, so it cannot be `{text}`")
    if not shape.allows(array.shape):
        raise PasslensError(f"`{name}` has the shape {shape}, so it cannot be `{text}`")
    return array
