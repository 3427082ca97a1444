"""The small nodes that functionalization makes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ....graph import Attrs, Node, Output
from ....graph.dtypes import BOOL, LAYOUTS, STRING, DType
from ....graph.schema import message
from ....graph.values import Shape, Tensor


@cache
def constant(value: int | str, dtype: DType) -> dict[str, Any]:
    """The fields of a scalar Const."""
    return {"op": "Const", "attrs": Attrs({"dtype": dtype, "value": _scalar(value, dtype)})}


def _scalar(value: int | str, dtype: DType) -> Tensor:
    """The usual types do without NumPy, which takes longer to import than most graphs do to convert."""
    field = LAYOUTS[str(dtype.base)][1]
    if field in ("half_val", "scomplex_val", "dcomplex_val"):
        from ....graph.tensors import from_array

        return from_array(value, dtype)
    listed = {field: [value.encode() if isinstance(value, str) else value]}
    return Tensor(message("TensorProto")(dtype=dtype.base, tensor_shape={}, **listed))


@cache
def filler(dtype: DType) -> dict[str, Any]:
    """The fields of a node whose value is never read. It is zero or false where the type has one."""
    if str(dtype.base) not in LAYOUTS:
        return {"op": "FakeParam", "attrs": Attrs({"dtype": dtype, "shape": Shape(())})}
    return constant({STRING: "", BOOL: False}.get(dtype, 0), dtype)


def identity(sources: Sequence[Output], dtypes: Sequence[DType], like: Node | None = None) -> dict[str, Any]:
    """The fields of a node that passes these tensors on, in the place of `like`."""
    attrs = like.attrs.without("N") if like else Attrs()
    if shapes := like and like.attr("_output_shapes", ()):
        attrs = attrs.updated(_output_shapes=shapes[: len(sources)])
    if len(sources) == 1:
        return {"op": "Identity", "inputs": sources, "attrs": attrs.updated(T=dtypes[0])}
    return {"op": "IdentityN", "inputs": sources, "attrs": attrs.updated(T=tuple(dtypes))}
