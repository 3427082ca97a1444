"""The protobuf messages of ONNX and GraphEngine, in a private pool."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

GRAPHENGINE_TYPES = {
    "UNDEFINED": 0, "FLOAT": 1, "FLOAT16": 2, "INT8": 3, "UINT8": 4, "INT16": 5, "UINT16": 6, "INT32": 7,
    "INT64": 8, "UINT32": 9, "UINT64": 10, "BOOL": 11, "DOUBLE": 12, "STRING": 13, "RESOURCE": 23,
}  # fmt: skip

# Each field is `name:number:type`, and `*` marks a list. Dumps are text, so only the names have to be right.
_GRAPHENGINE_MESSAGES = {
    "ModelDef": "name:1:string version:2:uint32 custom_version:3:string graph:7:*GraphDef attr:11:*Entry",
    "GraphDef": "name:1:string input:4:*string output:5:*string op:6:*OpDef attr:11:*Entry",
    "OpDef": """name:1:string type:2:string input:5:*string attr:10:*Entry has_out_attr:20:bool id:21:int64
        stream_id:22:int64 input_name:23:*string src_name:24:*string src_index:25:*int64
        dst_name:26:*string dst_index:27:*int64 input_i:28:*int64 output_i:29:*int64 workspace:30:*int64
        workspace_bytes:31:*int64 is_input_const:32:*bool input_desc:33:*TensorDescriptor
        output_desc:34:*TensorDescriptor subgraph_name:35:*string""",
    "Entry": "key:1:string value:2:AttrDef",
    "AttrDef": """list:1:ListValue s:2:bytes i:3:int64 f:4:float b:5:bool bt:7:bytes func:10:NamedAttrs
        td:11:TensorDescriptor t:12:TensorDef g:13:GraphDef list_list_int:14:ListListInt dt:15:int64""",
    "ListValue": """s:2:*bytes i:3:*int64 f:4:*float b:5:*bool bt:7:*bytes td:8:*TensorDescriptor
        t:9:*TensorDef g:10:*GraphDef na:11:*NamedAttrs dt:12:*int64 val_type:20:ListValueType""",
    "ListListInt": "list_list_i:1:*ListInt",
    "ListInt": "list_i:1:*int64",
    "NamedAttrs": "name:1:string attr:2:*Entry",
    "TensorDescriptor": """name:1:string dtype:2:DataType shape:3:ShapeDef layout:4:string attr:5:*Entry
        has_out_attr:9:bool size:10:int64 weight_size:11:int64 reuse_input:12:bool output_tensor:13:bool
        device_type:14:string input_tensor:15:bool real_dim_cnt:16:int64 reuse_input_index:17:int64
        data_offset:18:int64""",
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
def graphengine_model() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="ge_ir.proto", package="ge.proto")
    enums = {
        "DataType": {f"DT_{name}": number for name, number in GRAPHENGINE_TYPES.items()},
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
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ge.proto.ModelDef"))


def _describe(field: Any, name: str, number: str, spelled: str) -> None:
    kind = spelled.removeprefix("*")
    field.name, field.number = name, int(number)
    field.label = field.LABEL_OPTIONAL if kind == spelled else field.LABEL_REPEATED
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_MESSAGE if kind in _GRAPHENGINE_MESSAGES else field.TYPE_ENUM
        field.type_name = f".ge.proto.{kind}"
