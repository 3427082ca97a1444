"""The protobuf messages of ONNX, XLA and GraphEngine, in private pools."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

GRAPHENGINE_TYPES = """UNDEFINED FLOAT FLOAT16 INT8 UINT8 INT16 UINT16 INT32 INT64 UINT32 UINT64 BOOL DOUBLE
    STRING DUAL_SUB_INT8 DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE
    STRING_REF DUAL VARIANT BF16 INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN
    FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1 FLOAT4_E1M2 HIFLOAT4 HIFLOAT4_SCALE"""
"""In the order of their numbers."""

# Each field is `name:number:type`, and `*` marks a list. Dumps are text, so only the names have to be right.
_GRAPHENGINE_MESSAGES = {
    "ModelDef": """name:1:string version:2:uint32 custom_version:3:string graph:7:*GraphDef attr:11:*Entry
        attr_groups:12:AttrGroups""",
    "GraphDef": """name:1:string input:4:*string output:5:*string op:6:*OpDef attr:11:*Entry
        attr_groups:12:AttrGroups""",
    "OpDef": """name:1:string type:2:string input:5:*string attr:10:*Entry has_out_attr:20:bool id:21:int64
        stream_id:22:int64 input_name:23:*string src_name:24:*string src_index:25:*int64
        dst_name:26:*string dst_index:27:*int64 input_i:28:*int64 output_i:29:*int64 workspace:30:*int64
        workspace_bytes:31:*int64 is_input_const:32:*bool input_desc:33:*TensorDescriptor
        output_desc:34:*TensorDescriptor subgraph_name:35:*string attr_groups:11:AttrGroups""",
    "Entry": "key:1:string value:2:AttrDef",
    "AttrDef": """list:1:ListValue s:2:bytes i:3:int64 f:4:float b:5:bool bt:7:bytes func:10:NamedAttrs
        td:11:TensorDescriptor t:12:TensorDef g:13:GraphDef list_list_int:14:ListListInt dt:15:int64
        list_list_float:16:ListListFloat expression:17:bytes""",
    "ListValue": """s:2:*bytes i:3:*int64 f:4:*float b:5:*bool bt:7:*bytes td:8:*TensorDescriptor
        t:9:*TensorDef g:10:*GraphDef na:11:*NamedAttrs dt:12:*int64 val_type:20:ListValueType""",
    "ListListInt": "list_list_i:1:*ListInt",
    "ListInt": "list_i:1:*int64",
    "ListListFloat": "list_list_f:1:*ListFloat",
    "ListFloat": "list_f:1:*float",
    "AttrGroups": "other_group_def:1:OtherGroup attr_group_def:2:*AttrGroup",
    "OtherGroup": "attr:1:*Entry",
    "AttrGroup": "tensor_attr_group:3:TensorGroup",
    "TensorGroup": "origin_symbol_shape:1:*string symbolic_value:2:*string",
    "NamedAttrs": "name:1:string attr:2:*Entry",
    "TensorDescriptor": """name:1:string dtype:2:DataType shape:3:ShapeDef layout:4:string attr:5:*Entry
        has_out_attr:9:bool size:10:int64 weight_size:11:int64 reuse_input:12:bool output_tensor:13:bool
        device_type:14:string input_tensor:15:bool real_dim_cnt:16:int64 reuse_input_index:17:int64
        data_offset:18:int64 cmps_size:19:int64 cmps_tab:20:string cmps_tab_offset:21:int64
        attr_groups:6:AttrGroups""",
    "ShapeDef": "dim:1:*int64",
    "TensorDef": "desc:1:TensorDescriptor data:2:bytes",
}
_LIST_TYPES = "NONE STRING INT FLOAT BOOL BYTES TENSOR_DESC TENSOR GRAPH NAMED_ATTRS DATA_TYPE"


@cache
def onnx_message(name: str) -> Any:
    return message_factory.GetMessageClass(_onnx_pool().FindMessageTypeByName(f"onnx.{name}"))


@cache
def _onnx_pool() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(gzip.decompress((Path(__file__).parent / "data" / "onnx.pb.gz").read_bytes()))
    return pool


@cache
def xla_message(name: str) -> Any:
    return message_factory.GetMessageClass(_xla_pool().FindMessageTypeByName(f"xla.{name}"))


@cache
def _xla_pool() -> Any:
    pool = descriptor_pool.DescriptorPool()
    packed = (Path(__file__).parent / "data" / "xla.pb.gz").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(gzip.decompress(packed)).file:
        pool.Add(file)
    return pool


@cache
def graphengine_message(name: str) -> Any:
    return message_factory.GetMessageClass(_graphengine_pool().FindMessageTypeByName(f"ge.proto.{name}"))


@cache
def _graphengine_pool() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="ge_ir.proto", package="ge.proto")
    enums = {
        "DataType": {f"DT_{name}": number for number, name in enumerate(GRAPHENGINE_TYPES.split())},
        "ListValueType": {f"VT_LIST_{name}": number for number, name in enumerate(_LIST_TYPES.split())},
    }
    for name, values in enums.items():
        enum = file.enum_type.add(name=name)
        for value, number in values.items():
            enum.value.add(name=value, number=number)
    for name, fields in _GRAPHENGINE_MESSAGES.items():
        described = file.message_type.add(name=name)
        for field in fields.split():
            _describe(described.field.add(), *field.split(":"))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def _describe(field: Any, name: str, number: str, spelled: str) -> None:
    kind = spelled.removeprefix("*")
    field.name, field.number = name, int(number)
    field.label = field.LABEL_OPTIONAL if kind == spelled else field.LABEL_REPEATED
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_MESSAGE if kind in _GRAPHENGINE_MESSAGES else field.TYPE_ENUM
        field.type_name = f".ge.proto.{kind}"
