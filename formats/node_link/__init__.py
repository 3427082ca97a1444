"""Node-link JSON and networkx graphs. Other JSON comes in here too, and `json_files` hands it on."""

import json
import re

from ...graph import Graph, GraphInfo
from ..registry import Content, Format, Writer, register
from ..series import Series

_START = re.compile(rb"(?:\s|//[^\n]*+)*+\{(?!\\rtf)")
_GRAPH_KEY = re.compile(rb'"(?:modelTopology|weightsManifest|nodes?|passlens)"\s*:|"graph-model"')


def _read(content: Content, info: GraphInfo) -> list[Series]:
    from ..json_files import read_json

    graph = read_json(content.data, info, content.file)
    return [Series.single(info.name, lambda: graph)]


def _write(graph: Graph) -> bytes:
    from .writer import to_node_link

    return json.dumps(to_node_link(graph), ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


register(
    Format("JSON", _read, "JSON graph", starts_text=_START.match, is_among_others=_GRAPH_KEY.search),
    Writer("Node-link JSON", (".json",), _write),
)
