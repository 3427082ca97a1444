"""Looks at the start of a protobuf file without parsing it.

Binary protobuf has no magic number, and often parses as the wrong message. What gives a message away is
where its first names lie: a node's op is field 2 of field 1 of a GraphDef, and so on.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from . import wire
from .text_reader import field_paths

Data = bytes | memoryview

_FIELDS_TRIED, _STATEMENTS_TRIED = 64, 5_000
_NAME = re.compile(rb"[^\x00-\x1f]+")


def first_field_paths(text: bytes) -> Iterator[str]:
    return islice(field_paths(text), _STATEMENTS_TRIED)


def first_fields(data: Data) -> list[wire.Field]:
    return list(islice(wire.fields(data), _FIELDS_TRIED))


def has(data: Data, test: Callable[[Data], object], *path: int) -> bool:
    """Whether one of the first few values at this path of field numbers passes the test."""
    number, *rest = path
    first = islice(wire.fields(data), _FIELDS_TRIED)
    found = (field.payload for field in first if (field.number, field.wire_type) == (number, wire.SIZED))
    return any(has(payload, test, *rest) if rest else test(payload) for payload in islice(found, 4))


def has_name(data: Data, *path: int) -> bool:
    return has(data, _NAME.fullmatch, *path)


def starts_with_number(data: Data) -> bool:
    return data[:1] == b"\x08"


def is_node(data: Data) -> bool:
    """A name, then an op. A faulty node has only a name, and perhaps an input, a device or an attribute."""
    if has_name(data, 2):
        return True
    is_alone = len(list(islice(wire.fields(data), 2))) == 1
    has_more = any(has_name(data, *path) for path in ((3,), (4,), (5, 1)))
    return has_name(data, 1) and (is_alone or has_more)
