"""The small nodes that functionalization makes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ...graph import Attrs, Node, Output
from ...graph.dtypes import STRING, DType
from ...graph.values import Shape


@cache
def constant(value: int | str, dtype: DType) -> dict[str, Any]:
    """The fields of a scalar Const."""
    from ...graph.tensors import from_array

    return {"op": "Const", "attrs": Attrs({"dtype": dtype, "value": from_array(value, dtype)})}


def filler(dtype: DType) -> dict[str, Any]:
    """The fields of a node whose value is never read. It is zero or false where the type has one."""
    from ...graph.tensors import numpy_type

    if numpy_type(dtype) is None:
        return {"op": "FakeParam", "attrs": Attrs({"dtype": dtype, "shape": Shape(())})}
    return constant("" if dtype == STRING else 0, dtype)


def identity(sources: Sequence[Output], dtypes: Sequence[DType], like: Node | None = None) -> dict[str, Any]:
    """The fields of a node that passes these tensors on, in the place of `like`."""
    attrs = like.attrs.without("N") if like else Attrs()
    if shapes := like and like.attr("_output_shapes", ()):
        attrs = attrs.updated(_output_shapes=shapes[: len(sources)])
    if len(sources) == 1:
        return {"op": "Identity", "inputs": sources, "attrs": attrs.updated(T=dtypes[0])}
    return {"op": "IdentityN", "inputs": sources, "attrs": attrs.updated(T=tuple(dtypes))}
