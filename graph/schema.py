"""TensorFlow's protobuf messages, in a private pool that can live beside an imported TensorFlow."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# The classes are made at run time, so a type checker knows nothing of their fields.
Proto: TypeAlias = Any


def read_data(name: str) -> bytes:
    return gzip.decompress((Path(__file__).parent / "data" / f"{name}.pb.gz").read_bytes())


@cache
def pool() -> Any:
    schemas = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(read_data("descriptors")).file:
        schemas.Add(file)
    return schemas


@cache
def message(name: str) -> Any:
    """The class of the message `tensorflow.<name>`."""
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"tensorflow.{name}"))
