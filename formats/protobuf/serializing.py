"""A protobuf message to the bytes of a file."""

import gzip
from contextlib import suppress

from google.protobuf.message import EncodeError

from ...graph import PasslensError
from ...graph.schema import Proto
from . import wire
from .parsing import parse_text
from .text_syntax import KEPT_TEXT_TAG
from .text_writer import to_text

TEXT_SUFFIXES = (".pbtxt", ".txt", ".textproto", ".textpb", ".txtpb")


def serialize(proto: Proto, file_name: str) -> bytes:
    """Any message, as text or in binary, and compressed or not, as `save` would choose."""
    name = file_name.lower()
    if name.endswith(".gz"):
        return compress(serialize(proto, name[:-3]))
    if name.endswith(TEXT_SUFFIXES):
        return to_text(proto)
    data = _encode(proto)
    if KEPT_TEXT_TAG in data:  # Fields that are known only by name have no place in a binary file.
        proto, _ = parse_text(type(proto), to_text(proto, with_kept_text=False))
        return _encode(proto)
    return data


def _encode(proto: Proto) -> bytes:
    with suppress(EncodeError):
        if len(data := proto.SerializeToString(deterministic=True)) <= wire.LARGEST_MESSAGE:
            return data
    raise PasslensError("the result is past what protobuf can hold: 2 GiB, and its depth of nesting")


def compress(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)
