"""Remake formats/protobuf/data/onnx.pb.gz from the installed onnx, which readers then do not need."""

import gzip
from pathlib import Path

import onnx

TARGET = Path(__file__).parent.parent / "formats" / "protobuf" / "data" / "onnx.pb.gz"

if __name__ == "__main__":
    TARGET.write_bytes(gzip.compress(onnx.ModelProto.DESCRIPTOR.file.serialized_pb, mtime=0))
