"""DOT to graph, by the convention in docs/formats.md."""

import json
import re
from dataclasses import replace
from typing import Any

from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.ops import op_def
from ...graph import Graph, GraphInfo, Problem
from ..faults import Unreadable, decoded, excerpt, with_problems
from ..json_files import well_formed
from ..node_link.reader import UNKNOWN_OP, read_node_link
from .parser import Attributes, parse_dot

_AS_TEXT = ("name", "op", "device", "function")
_AS_JSON = ("attrs", "output_names", "output_types")
_DRAWING = re.compile(
    r"_.*draw_|.*(?:color|label|tooltip|margin|size|width|URL|href)|font.*|label.*|image.*|shape.*|color.*"
    r"|class|comment|distortion|group|height|id|layer|orientation|ordering|peripheries|pin|pos|rank|rects"
    r"|regular|sides|skew|style|target|xlp"
)
_PORT = re.compile(r"(?:in|out|i|o|p)?(\d+)|(t|f|true|false)", re.IGNORECASE)


def read_dot(text: bytes, info: GraphInfo) -> Graph:
    dot, empty = parse_dot(decoded(text)), Graph(info)
    if dot.has_more_graphs:
        info = with_problems(
            info, Problem("warning", "skipped", "Only the first graph in the file was read.")
        )
    with well_formed():
        nodes = {key: _node(key, attributes, empty) for key, attributes in dot.nodes.items()}
        document = {
            "directed": dot.is_directed,
            "graph": _json(dot.attributes.get("passlens", "{}"), "the graph's `passlens`"),
            "nodes": list(nodes.values()),
            "edges": [
                _edge(tail, head, attributes, nodes[tail]["op"]) for tail, head, attributes in dot.edges
            ],
        }
        return read_node_link(document, replace(info, format="DOT"))


def _node(key: str, attributes: Attributes, empty: Graph) -> dict[str, Any]:
    node: dict[str, Any] = {"id": key}
    if "op" not in attributes:
        words = [*reversed(re.findall(r"\w+", attributes.get("label", ""))), key]
        node["op"] = next((word for word in words if op_def(empty, word)), UNKNOWN_OP)
    definition = op_def(empty, attributes.get("op") or node.get("op", ""))
    strings = {attr.name for attr in definition.attr if attr.type == "string"} if definition else set()
    for name, value in attributes.items():
        if name in _AS_TEXT or name in strings:
            node[name] = value
        elif name in _AS_JSON:
            node[name] = _json(value, f"`{name}` of `{excerpt(key)}`")
        elif not _DRAWING.fullmatch(name):
            node[name] = _json_or_text(value)
    return node


def _edge(tail: str, head: str, attributes: Attributes, tail_op: str) -> dict[str, Any]:
    edge = {
        "source": tail,
        "target": head,
        "control": attributes.get("control", "dashed" in attributes.get("style", "")),
    }
    branch = ("taillabel", "label") if tail_op in kinds.ANY_SWITCH else ()
    for side, spellings in (("src_port", ("tailport", *branch)), ("dst_port", ("headport",))):
        ports = (_PORT.fullmatch(attributes.get(name, "").partition(":")[0].strip()) for name in spellings)
        if port := attributes.get(side) or next((match[1] or match[2] for match in ports if match), None):
            edge[side] = port
    return edge


def _json(text: str, subject: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"has invalid JSON in {subject}: {error.msg.lower()}") from None


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except json.JSONDecodeError:
        return text
