"""Counts the nodes in a binary message before it is parsed. Parsed, they take many times the file's size."""

from functools import cache

from ...graph import limits
from ...graph.reach import reach
from ...graph.schema import Proto
from . import wire

NODE_MESSAGES = frozenset(
    {"tensorflow.NodeDef", "onnx.NodeProto", "ge.proto.OpDef", "xla.HloInstructionProto"}
)

# In a graph, an HLO computation, a function and GraphEngine.
_NODE_TAGS = [wire.tag(number, wire.SIZED) for number in (1, 2, 3, 6)]
# These become nodes too, and have tags of their own.
_ONNX_FIELDS = {
    f"onnx.GraphProto.{name}" for name in ("initializer", "input", "output", "sparse_initializer")
}
_ONNX_TAGS = [wire.tag(number, wire.SIZED) for number in (1, 5, 7, 11, 12, 15)]
_LONGEST_SCANNED = 2**25

_Ways = dict[int, tuple[bool, Proto]]
"""By field number: whether the field is a node, and its message if there can be nodes further inside."""


def check_node_count(descriptor: Proto, data: bytes) -> None:
    """All the graphs of a container count together, because they are parsed together."""
    most, tags = limits.NODES.value, _ONNX_TAGS if descriptor.file.package == "onnx" else _NODE_TAGS
    if len(data) <= _LONGEST_SCANNED and sum(map(data.count, tags)) <= most:
        return  # Each node starts with one of those bytes, and they are much quicker to count.
    count, pending = 0, [(descriptor, 0, len(data))]
    while pending:
        descriptor, start, end = pending.pop()
        ways = _ways_to_nodes(descriptor)
        for number, wire_type, first, last in wire.spans(data, start, end):
            if wire_type == wire.SIZED and number in ways:
                is_node, inner = ways[number]
                count += is_node
                if count > most:
                    limits.NODES.check(count, "the graph")
                if inner and first < last <= end:
                    pending.append((inner, first, last))


@cache
def _ways_to_nodes(descriptor: Proto) -> _Ways:
    ways = {
        field.number: (
            inner.full_name in NODE_MESSAGES or field.full_name in _ONNX_FIELDS,
            inner if _holds_nodes(inner) else None,
        )
        for field in descriptor.fields
        if (inner := field.message_type)
    }
    return {number: way for number, way in ways.items() if any(way)}


def _holds_nodes(descriptor: Proto) -> bool:
    def inside(outer: Proto) -> list[Proto]:
        return [field.message_type for field in outer.fields if field.message_type]

    return any(inner.full_name in NODE_MESSAGES for inner in reach(inside(descriptor), inside))
