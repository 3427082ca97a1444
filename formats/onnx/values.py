"""ONNX's types, tensors and attributes as passlens's own (see `graph.values` and `graph.types`), and back."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from ...dialects.onnx.types import ELEMENT_TYPES
from ...graph import PasslensError
from ...graph.dtypes import STRING, UNKNOWN, DType
from ...graph.schema import Proto, message
from ...graph.types import UNKNOWN_TYPE, OptionalType, SequenceType, TensorType, Type
from ...graph.values import AttrPlaceholder, DeferredTensor, FunctionRef, Shape, Tensor
from ..protobuf.text_writer import to_text
from .extents import Extent
from .external_data import ExternalData
from .skimming import skipped_extent

_DTYPES = {number: DType.named(name) for number, name in ELEMENT_TYPES.items()}
_NUMBERS = {dtype: number for number, dtype in _DTYPES.items()}
_ITEM_SIZES = {
    1: 4,
    2: 1,
    3: 1,
    4: 2,
    5: 2,
    6: 4,
    7: 8,
    9: 1,
    10: 2,
    11: 8,
    12: 4,
    13: 8,
    14: 8,
    15: 16,
    16: 2,
}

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
_VALUE_FIELDS = ("float_data", "int32_data", "string_data", "int64_data", "double_data", "uint64_data")
_NOT_VALUES = ("name", "type", "doc_string")


def tensor_value(proto: Proto, external: ExternalData | None = None) -> Tensor | str:
    """The tensor; or, if its values cannot be had, a text that says so. A Tensor would read as zeros."""
    dtype, shape = _DTYPES.get(proto.data_type, UNKNOWN), Shape(tuple(proto.dims))
    header = message("TensorProto")(dtype=dtype)
    shape.write(header.tensor_shape)
    if skipped := skipped_extent(proto):
        return DeferredTensor(header, partial(_read_values, proto, skipped), proto)
    if proto.external_data:
        extent = external and external.extent_of(proto, _ITEM_SIZES.get(proto.data_type))
        if not extent:
            return f"{dtype}{shape} in " + " ".join(as_text(entry.value) for entry in proto.external_data)
        return DeferredTensor(header, lambda tensor: setattr(tensor, "tensor_content", extent.read()), proto)
    has_values = proto.HasField("raw_data") or any(getattr(proto, field) for field in _VALUE_FIELDS)
    if not has_values and all(proto.dims):
        return f"{dtype}{shape}, not in the file"
    return DeferredTensor(header, partial(_copy_values, proto), proto)


def _read_values(proto: Proto, extent: Extent, tensor: Proto) -> None:
    whole = copy.copy(proto)
    whole.MergeFromString(extent.read())
    _copy_values(whole, tensor)


def _copy_values(proto: Proto, tensor: Proto) -> None:
    tensor.tensor_content, dtype = proto.raw_data, str(DType(tensor.dtype))
    if dtype == "bool":
        tensor.bool_val.extend(map(bool, proto.int32_data))
    elif dtype == "uint32":
        tensor.uint32_val.extend(value & 0xFFFFFFFF for value in proto.uint64_data)
    else:
        source, target = _LISTS.get(dtype, ("int32_data", "int_val"))
        getattr(tensor, target).extend(getattr(proto, source))
    if not tensor.dtype:  # Or two types that have no dtype here would compare as equal.
        tensor.version_number = proto.data_type


def write_tensor(tensor: Tensor, proto: Proto) -> None:
    if isinstance(tensor, DeferredTensor):
        proto.CopyFrom(tensor.source)
        return
    from ...graph.tensors import narrow_type, to_array

    array = to_array(tensor)
    proto.data_type, proto.dims[:] = element_type(tensor.dtype), array.shape
    if tensor.dtype == STRING:
        proto.string_data.extend(array.flat)
    else:
        stored = narrow_type(str(tensor.dtype)) or array.dtype.newbyteorder("<")
        proto.raw_data = array.astype(stored).tobytes()


def element_type(dtype: DType) -> int:
    if dtype not in _NUMBERS:
        raise PasslensError(f"ONNX has no element type {dtype}")
    return _NUMBERS[dtype]


def read_type(proto: Proto) -> Type:
    """A map or an opaque type is unknown here, and a sparse tensor is a tensor."""
    match proto.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as field:
            tensor = getattr(proto, field)
            dims = tuple(map(_dimension, tensor.shape.dim)) if tensor.HasField("shape") else None
            return TensorType(_DTYPES.get(tensor.elem_type, UNKNOWN), dims)
        case "sequence_type":
            return SequenceType(read_type(proto.sequence_type.elem_type))
        case "optional_type":
            return OptionalType(read_type(proto.optional_type.elem_type))
    return UNKNOWN_TYPE


def _dimension(proto: Proto) -> int | str | None:
    if proto.HasField("dim_value"):
        return proto.dim_value if proto.dim_value >= 0 else None
    return as_text(proto.dim_param) or None


def write_type(value_type: Type, proto: Proto) -> None:
    proto.Clear()
    match value_type:
        case SequenceType(element):
            write_type(element, proto.sequence_type.elem_type)
        case OptionalType(element):
            write_type(element, proto.optional_type.elem_type)
        case TensorType(dtype, dims) if value_type != UNKNOWN_TYPE:
            proto.tensor_type.elem_type = element_type(dtype) if dtype else 0
            if dims is not None:
                proto.tensor_type.shape.SetInParent()
            for size in dims or ():
                proto.tensor_type.shape.dim.add(
                    **{"dim_param" if isinstance(size, str) else "dim_value": size}
                )


def declared(value_type: Type) -> dict[str, Any]:
    """The attributes of an input or an output: its element type, and its shape if that is given."""
    tensor = value_type if isinstance(value_type, TensorType) else UNKNOWN_TYPE
    return {"T": tensor.dtype} | ({} if tensor.dims is None else {"shape": tensor.shape})


def attribute_value(
    attribute: Proto, subgraph: Callable[[Proto, str], FunctionRef], external: ExternalData | None = None
) -> Any:
    """Goes by the field that is set, because GraphEngine and old exporters leave `type` out."""

    def convert(item: Any, role: str) -> Any:
        if isinstance(item, bytes):
            return item.decode(errors="surrogateescape")
        if isinstance(item, int | float | str):
            return item
        if item.DESCRIPTOR.name == "GraphProto":
            return subgraph(item, role)
        return tensor_value(item, external) if item.DESCRIPTOR.name == "TensorProto" else spelled_out(item)

    if attribute.ref_attr_name:
        return AttrPlaceholder(as_text(attribute.ref_attr_name))
    name = as_text(attribute.name)
    for field, value in attribute.ListFields():
        if field.name not in _NOT_VALUES:
            if hasattr(value, "extend"):
                return tuple(convert(item, f"{name}_{index}") for index, item in enumerate(value))
            return convert(value, name)
    return {attribute.FLOAT: 0.0, attribute.INT: 0, attribute.STRING: ""}.get(attribute.type, ())


def write_attribute(value: Any, proto: Proto) -> None:
    """Any value but a subgraph, into an AttributeProto that has its name and perhaps its former type."""
    if isinstance(value, AttrPlaceholder):
        proto.ref_attr_name = value.name
        return
    is_list = isinstance(value, tuple | list)
    items = list(value) if is_list else [value]
    if all(isinstance(item, int) for item in items) and proto.type not in (proto.FLOAT, proto.FLOATS):
        items = [element_type(item) if isinstance(item, DType) else int(item) for item in items]
        kind, field = (proto.INTS, "ints") if is_list else (proto.INT, "i")
    elif all(isinstance(item, int | float) for item in items):
        kind, field = (proto.FLOATS, "floats") if is_list else (proto.FLOAT, "f")
    elif all(isinstance(item, str | bytes) for item in items):
        items = [item.encode(errors="surrogateescape") if isinstance(item, str) else item for item in items]
        kind, field = (proto.STRINGS, "strings") if is_list else (proto.STRING, "s")
    elif all(isinstance(item, Tensor) for item in items):
        proto.type = proto.TENSORS if is_list else proto.TENSOR
        for item in items:
            write_tensor(item, proto.tensors.add() if is_list else proto.t)
        return
    else:
        raise PasslensError(f"ONNX cannot hold the value of the attribute `{proto.name}`")
    proto.type = kind if items else proto.type or kind
    if is_list:
        getattr(proto, field).extend(items)
    else:
        setattr(proto, field, items[0])


def spelled_out(proto: Proto) -> str:
    """A message that no attribute type can hold, as one line of text that can be read and compared."""
    return " ".join(line.strip() for line in to_text(proto).decode(errors="replace").splitlines())


def as_text(name: str | bytes) -> str:
    """These schemas do not enforce UTF-8, and protobuf gives bytes for a string that is not."""
    return name if isinstance(name, str) else name.decode(errors="backslashreplace")
