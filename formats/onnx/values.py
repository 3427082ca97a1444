"""ONNX's types, tensors and attributes as attribute values (see `graph.values`)."""

from collections.abc import Callable
from typing import Any

from ...graph.dtypes import UNKNOWN, DType
from ...graph.schema import Proto, message
from ...graph.values import AttrPlaceholder, FunctionRef, Shape, Tensor
from ..protobuf.text_writer import to_text

_TYPES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "string",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128",
    16: "bfloat16", 17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2", 20: "float8_e5m2fnuz",
    21: "uint4", 22: "int4", 25: "uint2", 26: "int2",
}  # fmt: skip
_DTYPES = {number: DType.named(name) for number, name in _TYPES.items()}

# Where each type lists its values in ONNX, and where in TensorFlow. The rest go from int32_data to int_val.
_LISTS = {
    "float32": ("float_data", "float_val"),
    "float64": ("double_data", "double_val"),
    "complex64": ("float_data", "scomplex_val"),
    "complex128": ("double_data", "dcomplex_val"),
    "float16": ("int32_data", "half_val"),
    "bfloat16": ("int32_data", "half_val"),
    "int64": ("int64_data", "int64_val"),
    "uint64": ("uint64_data", "uint64_val"),
    "string": ("string_data", "string_val"),
}
_NOT_VALUES = ("name", "type", "doc_string")


def tensor_value(proto: Proto) -> Tensor | str:
    """The tensor; or, if its values are elsewhere, where. As a Tensor, it would read as zeros."""
    dtype, shape = _DTYPES.get(proto.data_type, UNKNOWN), Shape(tuple(proto.dims))
    if proto.external_data:
        return f"{dtype}{shape} in " + " ".join(as_text(entry.value) for entry in proto.external_data)
    tensor = message("TensorProto")(dtype=dtype, tensor_content=proto.raw_data)
    shape.write(tensor.tensor_shape)
    if str(dtype) == "bool":
        tensor.bool_val.extend(map(bool, proto.int32_data))
    elif str(dtype) == "uint32":
        tensor.uint32_val.extend(value & 0xFFFFFFFF for value in proto.uint64_data)
    else:
        source, target = _LISTS.get(str(dtype), ("int32_data", "int_val"))
        getattr(tensor, target).extend(getattr(proto, source))
    is_blank = all(field.name in ("dtype", "tensor_shape") for field, _ in tensor.ListFields())
    return f"{dtype}{shape}, not in the file" if is_blank and all(proto.dims) else Tensor(tensor)


def declared(value_info: Proto) -> dict[str, Any]:
    """The attributes of an input or an output: its element type, and its shape if that is given."""
    tensor = value_info.type.tensor_type
    attrs: dict[str, Any] = {"T": _DTYPES.get(tensor.elem_type, UNKNOWN)}
    if tensor.HasField("shape"):
        attrs["shape"] = Shape(
            tuple(d.dim_value if d.HasField("dim_value") else -1 for d in tensor.shape.dim)
        )
    return attrs


def attribute_value(attribute: Proto, subgraph: Callable[[Proto, str], FunctionRef]) -> Any:
    """Goes by the field that is set, because GraphEngine and old exporters leave `type` out."""

    def convert(item: Any, role: str) -> Any:
        if isinstance(item, bytes):
            return item.decode(errors="surrogateescape")
        if isinstance(item, int | float | str):
            return item
        if item.DESCRIPTOR.name == "GraphProto":
            return subgraph(item, role)
        return tensor_value(item) if item.DESCRIPTOR.name == "TensorProto" else spelled_out(item)

    if attribute.ref_attr_name:
        return AttrPlaceholder(as_text(attribute.ref_attr_name))
    name = as_text(attribute.name)
    for field, value in attribute.ListFields():
        if field.name not in _NOT_VALUES:
            if hasattr(value, "extend"):
                return tuple(convert(item, f"{name}_{index}") for index, item in enumerate(value))
            return convert(value, name)
    return {attribute.FLOAT: 0.0, attribute.INT: 0, attribute.STRING: ""}.get(attribute.type, ())


def spelled_out(proto: Proto) -> str:
    """A message that no attribute type can hold, as one line of text that can be read and compared."""
    return " ".join(line.strip() for line in to_text(proto).decode(errors="replace").splitlines())


def as_text(name: str | bytes) -> str:
    """These schemas do not enforce UTF-8, and protobuf gives bytes for a string that is not."""
    return name if isinstance(name, str) else name.decode(errors="backslashreplace")
