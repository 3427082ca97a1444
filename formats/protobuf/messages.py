"""Copies part of a message, without passing over the weights in the rest."""

from ...graph.schema import Proto
from . import wire
from .text_writer import unknown_bytes


def copy_without(proto: Proto, *names: str) -> Proto:
    fields = [(field, value) for field, value in proto.ListFields() if field.name not in names]
    # A schema may allow a string that is not UTF-8, which protobuf then parses but will not assign.
    raw = {
        field.name: wire.tag(field.number, wire.SIZED) + wire.sized(value)
        for field, value in fields
        if isinstance(value, bytes) and field.type == field.TYPE_STRING
    }
    copy = type(proto)(**{field.name: value for field, value in fields if field.name not in raw})
    copy.MergeFromString(b"".join(raw.values()) + unknown_bytes(proto))
    return copy
