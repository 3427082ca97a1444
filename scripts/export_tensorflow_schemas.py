"""Remake graph/data/ from the installed TensorFlow, so that passlens itself never needs it."""

import gzip
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import config_pb2, saved_model_pb2
from tensorflow.core.util import event_pb2
from tensorflow.python.client import pywrap_tf_session

DATA = Path(__file__).parent.parent / "graph" / "data"


def descriptors(*modules: Any) -> Any:
    """The schemas, each after those that it imports."""
    files: dict[str, Any] = {}

    def add(file: Any) -> None:
        if file.name not in files:
            for dependency in file.dependencies:
                add(dependency)
            files[file.name] = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)

    for module in modules:
        add(module.DESCRIPTOR)
    return descriptor_pb2.FileDescriptorSet(file=files.values())


def op_definitions() -> Any:
    ops = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    for op in ops.op:
        op.ClearField("summary")
        for part in (op, *op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return ops


if __name__ == "__main__":
    schemas = descriptors(saved_model_pb2, event_pb2, config_pb2)
    for name, message in (("descriptors", schemas), ("ops", op_definitions())):
        packed = gzip.compress(message.SerializeToString(deterministic=True), mtime=0)
        (DATA / f"{name}.pb.gz").write_bytes(packed)
