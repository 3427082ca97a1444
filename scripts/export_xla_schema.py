"""Remake formats/protobuf/data/xla.pb.gz from the installed TensorFlow, which readers then do not need."""

import gzip
from pathlib import Path

from export_tensorflow_schemas import descriptors
from tensorflow.compiler.xla.service import hlo_pb2

TARGET = Path(__file__).parent.parent / "formats" / "protobuf" / "data" / "xla.pb.gz"

if __name__ == "__main__":
    TARGET.write_bytes(gzip.compress(descriptors(hlo_pb2).SerializeToString(deterministic=True), mtime=0))
