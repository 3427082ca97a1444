"""One step of a recorded run, as the page shows it: a sentence, marks on the picture, and the tables."""

import bisect
from collections.abc import Collection, Iterable
from typing import Any

from ...graph import Edge, Graph
from ...graph.journal import Cell, TableSpec
from ...graph.replay import Replay
from ...graph.wording import Fragment, NodeRef, printable, refs, sentence, spell
from ...passes.control.guards import condition_text
from ...passes.tensorflow.cond_states import Condition, CondState
from ..drawing.picture import Picture
from ..short_names import PATH, short_names
from .timeline import Timeline

MOST_ROWS = 24
MOST_FOCUSED = 400
# Past this many edited nodes, only those drawn by themselves are hidden while they do not exist.
_FEW_NODES = 1500
_MOST_SCANNED = 2000
_LEADING = 3  # The first nodes of a step are the ones to bring into view.
_STEPS_BEHIND, _STEPS_AHEAD = 10, 40


def moment(timeline: Timeline, number: int, picture: Picture) -> dict[str, Any]:
    replay = timeline.replay
    with timeline.lock:
        replay.seek(number)
        nodes, edges = replay.focus(number) if number else ([], [])
        kind = replay.steps[number - 1].kind if number else "start"
        said = replay.sentence(number) if number else [Fragment("Nothing has happened yet.")]
        hidden = [node for node in nodes[:_LEADING] if node not in picture.drawn]
        result = {
            "step": number,
            "kind": kind,
            "sentence": _listed(said),
            "hidden": hidden,
            "soon": _soon_in_focus(replay, number) if hidden else [],
            "marks": {
                "focusNodes": nodes[:MOST_FOCUSED],
                "focusEdges": edges[:MOST_FOCUSED],
                "badges": _badges(replay, picture.drawn),
                "failed": kind == "failure",
                "dimHighlight": number < len(replay),
                **_presence(replay, picture.drawn),
            },
            "tables": [_table(replay, spec, nodes) for spec in replay.journal.tables.values()],
        }
        if timeline.decorate:
            timeline.decorate(replay, result)
        result["short"] = short_names(_names_in(result["sentence"]))
        for table in result["tables"]:
            cells = (row[side] for row in table["rows"] for side in ("key", "value"))
            table["short"] = short_names(name for cell in cells for name in _names_in(cell))
        return result


def _names_in(fragments: Iterable[tuple[str, int | None]]) -> list[str]:
    """Frames and functions are named in plain text."""
    return [name for text, node in fragments for name in (PATH.findall(text) if node is None else [text])]


def _soon_in_focus(replay: Replay, number: int) -> list[int]:
    """What the steps around this one are about. Opening their groups too lets the picture hold still."""
    nearby = range(max(number - _STEPS_BEHIND, 1), min(number + _STEPS_AHEAD, len(replay)) + 1)
    return list(dict.fromkeys(node for step in nearby for node in replay.focus(step)[0][:_LEADING]))


def _listed(fragments: Iterable[Fragment]) -> list[tuple[str, int | None]]:
    return [(printable(text), node) for text, node in fragments]


def _presence(replay: Replay, drawn: Collection[int]) -> dict[str, Any]:
    """The picture holds all that ever exists; say what does not exist now, or goes by another name."""
    edited = replay.node_edits
    absent_nodes: list[int] = []
    absent_edges: set[Edge] = set()
    labels = {}
    for node_id in edited if len(edited) < _FEW_NODES else [node for node in drawn if node in edited]:
        versions = [v for at in edited[node_id] for v in replay.journal.edits[at][2:] if v]
        now = replay.graph.by_id.get(node_id)
        if now is None:
            absent_nodes.append(node_id)
        elif any((version.name, version.op) != (now.name, now.op) for version in versions):
            labels[node_id] = {"name": printable(now.name), "op": printable(now.op)}
        ever = {edge for version in versions if version is not now for edge in version.in_edges()}
        absent_edges |= ever.difference(now.in_edges()) if now and ever else ever
    return {"absentNodes": absent_nodes, "absentEdges": sorted(absent_edges), "labels": labels}


def _badges(replay: Replay, drawn: Collection[int]) -> dict[int, str]:
    parts: dict[int, list[str]] = {}
    for spec in replay.journal.tables.values():
        if spec.badge and spec.key == "node":
            table = replay.tables[spec.title]
            for node in (node for node in drawn if node in table):
                text = "".join(text for text, _ in _cell(replay, spec.value, table[node]))
                parts.setdefault(node, []).append(f"{spec.badge} {text}" if text.isdecimal() else text)
    return {node: " · ".join(texts) for node, texts in parts.items()}


def _cell(replay: Replay, kind: Cell, value: Any) -> list[tuple[str, int | None]]:
    if isinstance(value, CondState):
        template, *conditions = value.words()
        return _listed(
            sentence(template, (_as_code(replay.graph, each) for each in conditions), replay.name_of)
        )
    wrapped = NodeRef(value) if kind == "node" else refs(value) if kind == "nodes" else value
    return _listed(spell(wrapped, replay.name_of))


def _as_code(graph: Graph, condition: Condition | str) -> object:
    """A pass may have removed the predicate by now, and then it goes by its name."""
    if isinstance(condition, Condition) and condition.predicate.tensor.node in graph:
        return condition_text(graph, condition)
    return condition


def _table(replay: Replay, spec: TableSpec, focus: list[int]) -> dict[str, Any]:
    table = replay.tables[spec.title]
    changed = {edit.key for edit in replay.edits_of(replay.number) if edit.store == spec.title}
    if spec.is_stack:
        keys = list(range(len(table) - 1, max(len(table) - MOST_ROWS, 0) - 1, -1))
    else:
        keys = _keys_to_show(replay, spec, focus)
    rows = [
        {
            "key": [] if spec.is_stack else _cell(replay, spec.key, key),
            "value": _cell(replay, spec.value, table[key]),
            "changed": key in changed,
        }
        for key in keys
    ]
    return {"title": spec.title, "size": len(table), "isStack": spec.is_stack, "rows": rows}


def _keys_to_show(replay: Replay, spec: TableSpec, focus: list[int]) -> list[Any]:
    """The newest first. It is read from the journal, so it is the same whichever way the cursor came."""
    table, positions = replay.tables[spec.title], replay.table_edits.get(spec.title, [])
    end = bisect.bisect_left(positions, replay.position_after(replay.number))
    scanned = len(positions) if len(table) <= MOST_ROWS else _MOST_SCANNED
    keys: dict[Any, None] = {}
    for index in range(end - 1, max(end - scanned, 0) - 1, -1):
        if len(keys) >= min(len(table), MOST_ROWS):
            break
        if (key := replay.journal.edits[positions[index]].key) in table:
            keys[key] = None
    in_focus = (
        [node for node in focus[:4] if node in table and node not in keys] if spec.key == "node" else []
    )
    return [*keys, *in_focus]
