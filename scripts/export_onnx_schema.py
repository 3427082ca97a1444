"""Remake formats/data/onnx.pb.gz from the installed onnx, so that reading a model does not need it."""

import gzip
from pathlib import Path

import onnx

TARGET = Path(__file__).parent.parent / "formats" / "data" / "onnx.pb.gz"

if __name__ == "__main__":
    TARGET.write_bytes(gzip.compress(onnx.ModelProto.DESCRIPTOR.file.serialized_pb, mtime=0))
