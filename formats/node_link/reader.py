"""Node-link JSON to graph: our own (see `node_link`), or anyone's that has `nodes` and `edges` or `links`."""

from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from typing import Any

from google.protobuf import json_format

from ...dialects import all_dialects
from ...dialects.onnx.control import CAPTURED
from ...dialects.tensorflow.ops import op_def
from ...graph import CONTROL, TOP, Function, Graph, GraphInfo, Problem, limits
from ...graph.dtypes import UNKNOWN
from ...graph.schema import message
from ...graph.values import Tensor
from ...graph.wording import listed
from ..assembly import LEFT_OUT, Assembly, Source
from ..faults import Unreadable, excerpt, with_problems
from .values import from_json, type_from_json
from .writer import VERSION

UNKNOWN_OP = "Unknown"

_NODE_KEYS = ("id", "name", "op", "device", "function", "attrs", "output_names", "output_types")
_BRANCH_PORTS = {"f": 0, "false": 0, "t": 1, "true": 1}
_MOST_PORTS = 100_000


def read_node_link(document: dict[str, Any], info: GraphInfo) -> Graph:
    header = dict(document.get("graph") or {})
    version, dialect = header.get("passlens", 1), header.get("dialect", "tensorflow")
    version = str(version).removesuffix(".0")
    if version not in map(str, range(1, VERSION + 1)):
        raise Unreadable(
            f"is in version {excerpt(version)} of passlens's format; this one reads up to {VERSION}"
        )
    if dialect not in list(all_dialects()):
        raise Unreadable(
            f"has the dialect `{excerpt(dialect)}`, which is none of {', '.join(all_dialects())}"
        )
    if document.get("directed") is False:
        raise Unreadable("is an undirected graph, and data needs a direction to flow in")
    limits.NODES.check(len(document["nodes"]), "the graph")
    opsets = {_text(domain): int(number) for domain, number in header.get("opsets", {}).items()}
    info = replace(info, dialect=dialect, opsets=opsets, names_values=bool(header.get("names_values")))
    if "graph_def" in header:
        info = replace(info, graph_def=json_format.ParseDict(header["graph_def"], message("GraphDef")()))
    reader = _Reader(document, Graph(info))
    for name, fields in header.get("functions", {}).items():
        reader.define(_text(name), fields)
    if dialect == "onnx" and version == "1":
        _mark_captures(reader.assembly)
    return reader.assembly.finish(with_problems(info, *reader.remarks()))


def _mark_captures(assembly: Assembly) -> None:
    """In version 1, the outer values of an ONNX subgraph are its last arguments, and have no type."""
    for function in assembly.functions.values():
        arguments = (assembly.nodes[each] for each in reversed(function.arguments) if "/" in function.name)
        for node in takewhile(lambda node: dict(node.attrs) == {"T": UNKNOWN}, arguments):
            assembly.nodes[node.id] = node._replace(attrs=node.attrs.updated(**{CAPTURED: True}))


class _Reader:
    def __init__(self, document: dict[str, Any], empty: Graph) -> None:
        self.assembly, self.empty = Assembly(), empty
        self.skipped: dict[str, None] = {}
        entries = [_given(entry) if isinstance(entry, dict) else {"id": entry} for entry in document["nodes"]]
        keys = [_text(entry.get("id", entry.get("name", index))) for index, entry in enumerate(entries)]
        self.ids = {key: index for index, key in reversed(list(enumerate(keys)))}
        self.bodies = [_text(entry.get("function") or TOP) for entry in entries]
        by_position = [] if any("id" in entry for entry in entries) else keys  # As D3 once wrote links.
        edges = self.edges_by_target(document.get("edges") or document.get("links") or (), by_position)
        for key, entry, function in zip(keys, entries, self.bodies, strict=True):
            op, name = _text(entry.get("op", UNKNOWN_OP)), _text(entry.get("name", key))
            fields = {
                "device": _text(entry.get("device") or ""),
                "output_names": tuple(map(_text, entry.get("output_names", ()))),
                "types": tuple(map(type_from_json, entry.get("output_types", ()))),
            }
            self.assembly.add(
                key, name, op, _sources(name, edges.pop(key, [])), self.attrs(op, entry), function, **fields
            )
            if function != TOP:
                self.assembly.functions.setdefault(function, Function(function))

    def edges_by_target(self, edges: Any, by_position: list[str]) -> dict[str, list[tuple[str, Any]]]:
        found = defaultdict(list)
        for edge in edges:
            fields = edge if isinstance(edge, dict) else dict(zip(("source", "target"), edge, strict=True))
            ends = fields["source"], fields["target"]
            source, target = (
                by_position[end] if by_position and isinstance(end, int) else _text(end) for end in ends
            )
            if target not in self.ids:
                raise Unreadable(f"has an edge to `{excerpt(target)}`, which is not one of its nodes")
            if source in self.ids and self.bodies[self.ids[source]] != self.bodies[self.ids[target]]:
                raise Unreadable(
                    f"has an edge from `{excerpt(source)}` to `{excerpt(target)}`, in another function"
                )
            found[target].append((source, fields))
        return found

    def attrs(self, op: str, entry: dict[str, Any]) -> dict[str, Any]:
        """Those under `attrs`, and any other keys that the node has."""
        given = {key: value for key, value in entry.items() if key not in _NODE_KEYS} | dict(
            entry.get("attrs") or {}
        )
        definition = op_def(self.empty, op) if given else None
        kinds = {attr.name: attr.type for attr in definition.attr} if definition else {}
        attrs = {}
        for key, value in given.items():
            try:
                attrs[_text(key)] = from_json(value, kinds.get(key, ""), given)
            except ValueError:
                self.skipped[f"`{excerpt(key)}` of `{excerpt(entry.get('id'))}`"] = None
        if "dtype" in kinds and isinstance(attrs.get("value"), Tensor):
            attrs.setdefault("dtype", attrs["value"].dtype)
        return attrs

    def define(self, name: str, fields: dict[str, Any]) -> None:
        parts = [
            tuple(self.ids[_text(key)] for key in fields.get(part, ()))
            for part in ("arguments", "results", "control_results")
        ]
        if name == TOP or any(self.bodies[node] != name for part in parts for node in part):
            raise Unreadable(f"lists a node under function `{excerpt(name)}` that is not in it")
        definition = fields.get("definition")
        source = json_format.ParseDict(definition, message("FunctionDef")()) if definition else None
        self.assembly.functions[name] = Function(
            name, *parts, is_stateful=bool(fields.get("is_stateful")), source=source
        )

    def remarks(self) -> list[Problem]:
        text = f"These values fit no attribute of their kind, and were skipped: {listed(list(self.skipped))}."
        return [Problem("warning", "unknown-field", text)] if self.skipped else []


def _given(entry: dict[str, Any]) -> dict[str, Any]:
    """A table that was turned into JSON has null in each empty cell."""
    return {key: value for key, value in entry.items() if value is not None or key not in _NODE_KEYS}


def _sources(name: str, edges: list[tuple[str, Any]]) -> list[Source]:
    """Edges that name their input go there, and the others fill the free inputs in the order given."""
    placed: dict[int, Source] = {}
    unplaced, controls = [], []
    for key, edge in edges:
        port, slot = _port(edge.get("src_port") or 0, name), edge.get("dst_port")
        if str(edge.get("control")).lower() in ("true", "1") or port == CONTROL:
            controls.append((key, CONTROL))
        elif slot is None:
            unplaced.append((key, port))
        elif (slot := _port(slot, name)) in placed or slot == CONTROL:
            raise Unreadable(f"has two edges into input {slot} of `{excerpt(name)}`")
        else:
            placed[slot] = key, port
    count, rest = max(len(placed) + len(unplaced), max(placed, default=-1) + 1), iter(unplaced)
    return [placed.get(slot) or next(rest, LEFT_OUT) for slot in range(count)] + controls


def _port(value: Any, name: str) -> int:
    spelled = str(value).strip().lower().removesuffix(".0")
    if spelled in _BRANCH_PORTS:
        return _BRANCH_PORTS[spelled]
    if spelled == "-1" or (
        spelled.isascii() and spelled.isdigit() and len(spelled) < 10 and int(spelled) < _MOST_PORTS
    ):
        return int(spelled)
    raise Unreadable(
        f"has an edge into `{excerpt(name)}` whose port is `{excerpt(value)}`, not a port's number"
    )


def _text(value: Any) -> str:
    """Ids may be numbers or lists. JSON can also hold half a surrogate pair, which no file can."""
    text = str(tuple(value) if isinstance(value, list) else value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
