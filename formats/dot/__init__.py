"""Graphviz's DOT language."""

import re

from ...graph import Graph, GraphInfo
from ..registry import Content, Format, Writer, register
from ..series import Series

_START = rb"(?:\s++|(?://|#)[^\r\n]*+|/\*.*?\*/)*+(?:strict\s+)?"
_DIGRAPH, _GRAPH = (
    re.compile(_START + word, re.DOTALL | re.IGNORECASE) for word in (rb"digraph\b", rb"graph\b")
)


def _read(content: Content, info: GraphInfo) -> list[Series]:
    from .reader import read_dot

    graph = read_dot(content.data, info)
    return [Series.single(info.name, lambda: graph)]


def _write(graph: Graph) -> bytes:
    from .writer import to_dot

    return to_dot(graph).encode(errors="backslashreplace")


register(
    # `graph {` may also start protobuf text.
    Format("DOT", _read, "DOT", starts_text=_DIGRAPH.match, resembles_text=_GRAPH.match),
    Writer("DOT", (".dot", ".gv"), _write),
)
