"""Bytes or text to a protobuf message, or else the reason why not."""

from typing import Any

from google.protobuf.message import DecodeError

from ...graph import GraphInfo, Problem
from ...graph.schema import Proto
from ..faults import Unreadable, with_problems
from ..near_misses import cut_off, is_cut_off
from ..registry import Content
from . import wire
from .node_count import check_node_count
from .text_reader import text_to_wire

PARSE_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)
"""Protobuf in pure Python raises the last two."""


def parse_content(message_class: Any, content: Content, info: GraphInfo) -> tuple[Proto, GraphInfo]:
    """The message, and `info` with any remarks on its text."""
    if not content.is_text:
        return parse_binary(message_class, content.data), info
    proto, problems = parse_text(message_class, content.data)
    return proto, with_problems(info, *problems)


def parse_binary(message_class: Any, data: bytes) -> Proto:
    check_node_count(message_class.DESCRIPTOR, data)
    try:
        return message_class.FromString(data)
    except PARSE_ERRORS as error:
        raise Unreadable(f"is a {message_class.DESCRIPTOR.name} {_fault(str(error).lower(), data)}") from None


def _fault(error: str, data: bytes) -> str:
    if "utf" in error:
        return "with a name that is not UTF-8, which protobuf forbids"
    if "depth" in error or "nesting" in error:
        return "nested deeper than protobuf allows"
    if len(data) > wire.LARGEST_MESSAGE:
        return "of 2 GiB or more, which protobuf cannot read"
    if is_cut_off(data):
        return f"that {cut_off(data)}"
    if ":" not in error:  # Before version 7, protobuf gives no reason after a colon.
        return "that is damaged, nested deeper than protobuf allows, or has a name that is not UTF-8"
    return "that is damaged"


def parse_text(message_class: Any, text: bytes) -> tuple[Proto, list[Problem]]:
    encoded, problems = text_to_wire(text, message_class.DESCRIPTOR)
    return parse_binary(message_class, bytes(encoded)), problems
