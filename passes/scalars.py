"""Small constants. NumPy is imported on first use, since every pass module is imported at start-up."""

from typing import Any

from ..graph.dtypes import DType


def constant_attrs(value: Any, dtype: DType) -> dict[str, Any]:
    """The attributes of a Const."""
    from ..graph.tensors import from_array

    return {"dtype": dtype.base, "value": from_array(value, dtype)}
