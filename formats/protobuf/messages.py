"""Copies part of a message, without passing over the weights in the rest."""

from ...graph.schema import Proto
from .text_writer import unknown_bytes


def copy_without(proto: Proto, *names: str) -> Proto:
    copy = type(proto)(
        **{field.name: value for field, value in proto.ListFields() if field.name not in names}
    )
    copy.MergeFromString(unknown_bytes(proto))
    return copy
