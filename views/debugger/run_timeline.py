"""A recorded execution, as the debugger sees it: tokens on the edges, and a tree of open iterations."""

import bisect
from typing import Any

from ...dialects import dialect_of
from ...graph.replay import Replay
from ...graph.wording import printable
from ...runtime.narration import ITERATIONS, MESSAGES, TOKENS, Narration
from ...runtime.tokens import Tag, shortened
from ...runtime.trace import Firing
from ...runtime.values import DEAD, Value, brief
from ..grouping.body import TRANSFER
from .timeline import Breakpoints, Timeline

MOST_TOKENS = 1500
MOST_BADGES = 1500
_MOST_TREE_ROWS = 30
_INDENT = "\N{NO-BREAK SPACE}" * 2


class RunTimeline(Timeline):
    def __init__(self, replay: Replay, trace: Narration, difference: int | None = None) -> None:
        """`difference` is the firing at which a counterexample first differs."""
        super().__init__(replay, self._decorate)
        self._trace, self._difference = trace, difference
        actors = trace.actors.values()
        channels = {
            a.node.id: dialect_of(a.graph).channel(a.node) for a in actors if a.traits.send or a.traits.recv
        }
        receivers = {channels[a.node.id]: a.node.id for a in actors if a.traits.recv}
        self._recv_of = {a.node.id: receivers.get(channels[a.node.id]) for a in actors if a.traits.send}

    def resolve(self, step: str) -> int:
        if step != "difference":
            return super().resolve(step)
        return len(self.replay) if self._difference is None else self._trace.step_of(self._difference)

    def hits(self, breakpoints: Breakpoints) -> list[int]:
        """A node stops the run when it fires, not when it is named as a cause."""
        return [
            number
            for number, step in enumerate(self.replay.steps, 1)
            if step.kind in breakpoints.kinds or _is_hit(self._trace.firing_at(number), breakpoints)
        ]

    def _decorate(self, replay: Replay, moment: dict[str, Any]) -> None:
        tokens = sorted(replay.tables[TOKENS].values(), key=lambda each: (each.since, each.edge))[
            -MOST_TOKENS:
        ]
        firing, marks = self._trace.firing_at(replay.number), moment["marks"]
        marks["tokens"] = [
            {"edge": token.edge, "text": _label(token.value), "dead": token.value is DEAD} for token in tokens
        ]
        marks["tokens"] += [
            {"edge": (send, TRANSFER, recv, TRANSFER), "text": printable(text), "dead": text == brief(DEAD)}
            for (send, _), text in sorted(replay.tables[MESSAGES].items(), key=repr)[:MOST_TOKENS]
            if (recv := self._recv_of.get(send)) is not None
        ]
        marks["badges"] = self._badges(
            replay.number, {token.edge.src for token in tokens if _label(token.value)}
        )
        marks["dimHighlight"] = False
        if firing:
            marks["focusNodes"] = [firing.node.id]
            marks["focusEdges"] = [] if firing.is_fetch else [token.edge for token in firing.inputs]
            moment["hidden"] = [node for node in moment["hidden"] if node == firing.node.id]
        tree = {"title": ITERATIONS, "isStack": True, **_tree(list(replay.tables[ITERATIONS]), firing)}
        others = (table for table in moment["tables"] if table["title"] not in (ITERATIONS, TOKENS))
        moment["tables"] = [
            tree,
            *(_with_short_names(table) for table in others if replay.table_edits[table["title"]]),
        ]

    def _badges(self, step: int, with_tokens: set[int]) -> dict[int, str]:
        """What each node last gave, once its tokens have gone."""
        now, badges = self._trace.firings_until(step), {}
        for node_id, firings in self._trace.by_node.items():
            if firings[0].number >= now or len(badges) >= MOST_BADGES:
                break
            last = firings[bisect.bisect_left(firings, now, key=lambda firing: firing.number) - 1]
            if node_id in with_tokens:
                continue
            if last.dead:
                badges[node_id] = "† dead"
            elif last.outputs is None:
                badges[node_id] = "waiting"
            elif last.outputs and not (last.actor.traits.constant or last.actor.traits.send):
                badges[node_id] = _label(next((each for each in last.outputs if each is not DEAD), DEAD))
        return badges


def _is_hit(firing: Firing | None, breakpoints: Breakpoints) -> bool:
    if firing is None or firing.is_fetch:
        return False
    return firing.node.id in breakpoints.nodes or firing.node.op.casefold() in breakpoints.ops


def _label(value: Value) -> str:
    if value is DEAD:
        return "† dead"
    return "" if value is None else printable(brief(value))


def _with_short_names(table: dict[str, Any]) -> dict[str, Any]:
    rows = [{**row, "key": [(shortened(text), node) for text, node in row["key"]]} for row in table["rows"]]
    return {**table, "rows": rows}


def _tree(open_iterations: list[tuple[str, Tag]], firing: Firing | None) -> dict[str, Any]:
    """Each executor's root, with its iterations and calls beneath it. A function's roots add no row."""
    roots = {partition for partition, tag in open_iterations if not tag}
    places = {(partition if len(roots) > 1 else "", tag) for partition, tag in open_iterations}
    ordered = sorted(places, key=lambda place: (place[0], [(name, number or 0) for name, number in place[1]]))
    here = firing and (firing.actor.partition if len(roots) > 1 else "", firing.tag)
    rows = [
        {"key": [], "value": [(_row_text(partition, tag), None)], "changed": (partition, tag) == here}
        for partition, tag in ordered[:_MOST_TREE_ROWS]
    ]
    return {"size": len(ordered), "rows": rows}


def _row_text(partition: str, tag: Tag) -> str:
    if not tag:
        return printable(f"root frame on {partition}" if partition else "root frame")
    name, number = tag[-1]
    text = f"call {shortened(name)}" if number is None else f"{shortened(name)} #{number}"
    return f"{_INDENT * min(len(tag) - 1, 8)}└\N{NO-BREAK SPACE}{printable(text)}"
