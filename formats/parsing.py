"""Bytes or text to a protobuf message, or else the reason why not."""

from itertools import islice
from typing import Any

from google.protobuf.message import DecodeError

from ..graph import Problem, limits
from ..graph.schema import Proto
from . import wire
from .faults import Unreadable
from .near_misses import cut_off, is_cut_off
from .text_reader import text_to_wire

_NODE_FIELD = 1
_SAMPLED_FIELDS = 200


def parse_binary(message_class: Any, data: bytes) -> Proto:
    if message_class.DESCRIPTOR.name == "GraphDef":
        _check_node_count(data)
    try:
        return message_class.FromString(data)
    except DecodeError as error:
        kind = message_class.DESCRIPTOR.name
        if "utf" in str(error).lower():
            raise Unreadable(f"is a {kind} with a name that is not UTF-8, which protobuf forbids") from None
        if "depth" in str(error).lower():
            raise Unreadable(f"is a {kind} nested deeper than protobuf allows") from None
        if is_cut_off(data):
            raise Unreadable(f"is a {kind} that {cut_off(data)}") from None
        # Before version 7, protobuf gives no reason after the colon.
        others = ", nested deeper than protobuf allows, or has a name that is not UTF-8"
        raise Unreadable(f"is a {kind} that is damaged{'' if ':' in str(error) else others}") from None


def _check_node_count(data: bytes) -> None:
    """Parsed, a node takes many times its size in the file. Counting is slow, so a sample comes first."""
    sizes = [len(field.payload) + 2 for field in islice(wire.fields(data), _SAMPLED_FIELDS)]
    if len(sizes) * len(data) > limits.NODES.value * sum(sizes):
        nodes = (field for field in wire.fields(data) if field.number == _NODE_FIELD)
        limits.NODES.check(sum(1 for _ in islice(nodes, max(limits.NODES.value, 0) + 1)), "the graph")


def parse_text(message_class: Any, text: bytes) -> tuple[Proto, list[Problem]]:
    encoded, problems = text_to_wire(text, message_class.DESCRIPTOR)
    return parse_binary(message_class, bytes(encoded)), problems
