"""A recorded run, as the debugger's controls see it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...graph.journal import FUNCTIONS, NODES
from ...graph.replay import Replay
from ...graph.wording import plain, sentence

MOST_PHASE_MARKS = 120


def is_number(text: str) -> bool:
    """`int` raises on thousands of digits."""
    return text.isdecimal() and len(text) < 19


class Breakpoints(NamedTuple):
    nodes: frozenset[int] = frozenset()
    ops: frozenset[str] = frozenset()
    """Casefolded, so that `merge` stops at a Merge."""
    kinds: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Breakpoints":
        """From `node:12,op:Merge,kind:visit`. A bare word is an op."""
        items = [(item if ":" in item else f"op:{item}").partition(":") for item in text.split(",") if item]

        def listed(prefix: str) -> list[str]:
            return [value for kind, _, value in items if kind == prefix]

        nodes = (int(value) for value in listed("node") if is_number(value))
        return cls(frozenset(nodes), frozenset(map(str.casefold, listed("op"))), frozenset(listed("kind")))


@dataclass(eq=False)
class Timeline:
    replay: Replay
    decorate: Callable[[Replay, dict[str, Any]], None] | None = None
    """Adds to a moment, such as a run's tokens. The replay stands at that step."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Hold it while seeking: everyone who watches this run shares the one cursor."""

    @cached_property
    def outline(self) -> dict[str, Any]:
        """All that the controls need in order to move without asking the server."""
        replay, steps = self.replay, self.replay.steps
        graph_edits = (at for at, edit in enumerate(replay.journal.edits) if edit.store in (NODES, FUNCTIONS))
        return {
            "count": len(steps),
            "depths": [0, *(step.depth for step in steps)],
            "edits": list(dict.fromkeys(map(replay.step_of_edit, graph_edits))),
            "kinds": sorted({step.kind for step in steps}),
            "phases": self._phase_marks(),
        }

    def _phase_marks(self) -> list[dict[str, Any]]:
        """The outermost phases that fit on a scrubber."""
        steps = self.replay.steps
        numbers = [number for number, step in enumerate(steps, 1) if step.kind == "phase"]
        for deepest in (2, 1, 0):
            if len(numbers) > MOST_PHASE_MARKS:
                numbers = [number for number in numbers if steps[number - 1].depth <= deepest]
        marks = []
        for number in numbers[:: len(numbers) // MOST_PHASE_MARKS + 1]:
            template, args, _, _, depth = steps[number - 1]
            marks.append(
                {"step": number, "depth": depth, "text": plain(sentence(template, args, self.replay.name_of))}
            )
        return marks

    @cached_property
    def nodes_by_op(self) -> dict[str, set[int]]:
        """The nodes that have each op at some moment of the run."""
        versions = [v for edit in self.replay.journal.edits if edit.store == NODES for v in edit[2:] if v]
        with self.lock:
            versions += self.replay.graph.by_id.values()
        found: dict[str, set[int]] = {}
        for node in versions:
            found.setdefault(node.op, set()).add(node.id)
        return found

    def hits(self, breakpoints: Breakpoints) -> list[int]:
        """The numbers of the steps that stop a run, whichever way it goes."""
        replay, nodes = self.replay, set(breakpoints.nodes)
        if breakpoints.ops:
            nodes.update(*(ids for op, ids in self.nodes_by_op.items() if op.casefold() in breakpoints.ops))
        return [
            number
            for number, step in enumerate(replay.steps, 1)
            if step.kind in breakpoints.kinds or (nodes and not nodes.isdisjoint(replay.focus(number)[0]))
        ]

    def resolve(self, step: str) -> int:
        """A step's number from how a URL spells it: a number, `end`, or `edit:ID` for a node's first edit."""
        count = len(self.replay)
        if step.startswith("edit:") and is_number(step[5:]):
            positions = self.replay.node_edits.get(int(step[5:]))
            return self.replay.step_of_edit(positions[0]) if positions else 0
        return min(int(step), count) if is_number(step) else count if step == "end" else 0
