"""Graph to DOT that Graphviz can draw and `load` can read back. docs/formats.md gives the convention."""

import html
import json
from typing import Any

from ...dialects import dialect_of
from ...dialects.tensorflow import WEIGHTS_MISSING
from ...graph import TOP, Graph
from ...graph.dialect import PLAIN, Traits
from ...graph.wording import printable
from ..node_link.writer import to_node_link

_LONGEST_TENSOR = 4096
_LONGEST_RUN = 2048  # Graphviz cannot scan a long string, but it joins short ones.
_ESCAPES = {code: f"\\x{code:02x}" for code in range(32)} | str.maketrans(
    {"\\": r"\\", '"': r"\"", "\n": r"\n"}
)
_SHAPES = {
    "switch": "trapezium",
    "merge": "invtrapezium",
    "enter": "invhouse",
    "exit": "house",
    "next_iteration": "ellipse",
}


def to_dot(graph: Graph) -> str:
    import pydot

    document, op_traits = to_node_link(graph), dialect_of(graph).op_traits
    traits = {node["id"]: op_traits.get(node["op"], PLAIN) for node in document["nodes"]}
    dot = pydot.Dot("G", graph_type="digraph", passlens=_quoted(_compact(document["graph"])))
    dot.set_node_defaults(shape="box", fontname="Helvetica")
    bodies: dict[str, Any] = {TOP: dot}
    for number, name in enumerate(graph.functions):
        bodies[name] = pydot.Subgraph(f"cluster_{number}", label=_label(name))
    for node in document["nodes"]:
        drawn = pydot.Node(_quoted(node["id"]))
        drawn.get_attributes().update(_node_attributes(node, traits[node["id"]]))
        bodies[node.get("function", TOP)].add_node(drawn)
    for name in graph.functions:
        dot.add_subgraph(bodies[name])
    for edge in document["edges"]:
        attributes = _edge_attributes(edge, traits[edge["source"]])
        dot.add_edge(pydot.Edge(_quoted(edge["source"]), _quoted(edge["target"]), **attributes))
    return dot.to_string()


def _node_attributes(node: dict[str, Any], traits: Traits) -> dict[str, str]:
    attributes = {"label": _label(node.get("name", node["id"]), node["op"])}
    if shape := next((shape for trait, shape in _SHAPES.items() if getattr(traits, trait)), None):
        attributes["shape"] = shape
    _leave_out_weights(node.get("attrs", {}))
    for key, value in node.items():
        if key != "id":
            attributes[key] = _quoted(value if isinstance(value, str) else _compact(value))
    return attributes


def _leave_out_weights(attrs: dict[str, Any]) -> None:
    match attrs.get("value"):
        case {"tensor": tensor} if len(_compact(tensor)) > _LONGEST_TENSOR:
            del attrs["value"]
            dims = tensor.get("tensorShape", {}).get("dim", ())
            attrs[WEIGHTS_MISSING] = {"shape": [int(dim.get("size", 0)) for dim in dims]}


def _edge_attributes(edge: dict[str, Any], source: Traits) -> dict[str, Any]:
    attributes: dict[str, Any] = {"constraint": "false"} if source.next_iteration else {}
    if edge.get("control"):
        return attributes | {"control": "true", "style": "dashed"}
    if source.switch and not source.multiway and edge["src_port"] < 2:
        attributes["taillabel"] = "FT"[edge["src_port"]]
    return attributes | {"src_port": edge["src_port"], "dst_port": edge["dst_port"]}


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _label(*lines: str) -> str:
    # Graphviz reads entities even in a plain label.
    return _quoted("\n".join(html.escape(printable(line), quote=False) for line in lines))


def _quoted(text: str) -> str:
    runs = (text[start : start + _LONGEST_RUN] for start in range(0, len(text), _LONGEST_RUN))
    escaped = (run.translate(_ESCAPES) for run in runs)
    return '"' + "\\\n".join(escaped) + '"'
