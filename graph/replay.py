"""Moves back and forth through a recorded run."""

import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from .changes import differing_fields
from .graph import Graph
from .journal import FUNCTIONS, NODES, Edit, Journal, Step
from .node import Edge, Node
from .wording import Fragment, mentions, refs, sentence

_NOT_NARRATION = ("phase", "note", "problem", "failure")
FIELD_WORDS = {
    "inputs": "data inputs",
    "controls": "control inputs",
    "attrs": "attributes",
    "control_slots": "order of inputs",
    "output_names": "outputs",
}


class Replay:
    """A cursor in a journal. Steps count from 1; at 0 nothing has happened yet.

    `graph` and `tables` are the state after the step `number`. Seeking costs as much as the edits passed.
    """

    def __init__(self, start: Graph, journal: Journal) -> None:
        self.journal = journal
        self.steps = list(_with_steps_for_silent_edits(journal))
        self.graph = start.fork()
        self.tables: dict[str, dict[Any, Any]] = {title: {} for title in journal.tables}
        self.number = 0
        self._position = 0

    def __len__(self) -> int:
        return len(self.steps)

    def position_after(self, number: int) -> int:
        return self.steps[number - 1].position if number > 0 else 0

    def seek(self, number: int) -> None:
        self.number = max(0, min(number, len(self.steps)))
        target, edits = self.position_after(self.number), self.journal.edits
        for edit in edits[self._position : target]:
            self._apply(edit)
        for store, key, old, new in reversed(edits[target : self._position]):
            self._apply(Edit(store, key, new, old))
        self._position = target

    def _apply(self, edit: Edit) -> None:
        if edit.store in (NODES, FUNCTIONS):
            self.graph.replay(edit)
        elif edit.new is None:
            self.tables[edit.store].pop(edit.key, None)
        else:
            self.tables[edit.store][edit.key] = edit.new

    def edits_of(self, number: int) -> list[Edit]:
        return self.journal.edits[self.position_after(number - 1) : self.position_after(number)]

    def step_of_edit(self, position: int) -> int:
        """The number of the step that narrates the edit at `position`."""
        return bisect.bisect_right(self.steps, position, key=lambda step: step.position) + 1

    @cached_property
    def node_edits(self) -> dict[int, list[int]]:
        """For each node that the run touches, the positions of its edits."""
        positions: dict[int, list[int]] = {}
        for position, edit in enumerate(self.journal.edits):
            if edit.store == NODES:
                positions.setdefault(edit.key, []).append(position)
        return positions

    @cached_property
    def table_edits(self) -> dict[str, list[int]]:
        """For each table, the positions of its edits."""
        positions: dict[str, list[int]] = {title: [] for title in self.tables}
        for position, edit in enumerate(self.journal.edits):
            if edit.store in positions:
                positions[edit.store].append(position)
        return positions

    def node(self, node_id: int) -> Node:
        """A node as it is now, or else as it last was or first will be."""
        if node := self.graph.by_id.get(node_id):
            return node
        positions = self.node_edits.get(node_id)
        if not positions:
            return Node(node_id, f"#{node_id}", "")
        edit = self.journal.edits[positions[max(0, bisect.bisect_left(positions, self._position) - 1)]]
        return edit.old or edit.new

    def name_of(self, node_id: int) -> str:
        return self.node(node_id).name

    def sentence(self, number: int) -> list[Fragment]:
        step = self.steps[number - 1]
        return sentence(step.template, step.args, self.name_of)

    def focus(self, number: int) -> tuple[list[int], list[Edge]]:
        """The nodes and edges that a step mentions, then those that it edits."""
        found = dict.fromkeys(mentions(self.steps[number - 1].args))
        for store, key, old, new in self.edits_of(number):
            if store == NODES:
                found[key] = None
                if new:
                    had = set(old.in_edges()) if old else ()
                    found.update(dict.fromkeys(edge for edge in new.in_edges() if edge not in had))
        return [x for x in found if isinstance(x, int)], [x for x in found if isinstance(x, Edge)]


def _with_steps_for_silent_edits(journal: Journal) -> Iterator[Step]:
    """A run that never narrates is stepped edit by edit, and so is whatever follows the last step."""
    narrates = any(step.kind not in _NOT_NARRATION for step in journal.steps)
    done = 0
    for step in journal.steps:
        if not narrates or step.kind == "failure":
            yield from _edit_steps(journal.edits, done, step.position, step.depth)
        yield step
        done = step.position
    yield from _edit_steps(journal.edits, done, len(journal.edits), 0)


def _edit_steps(edits: list[Edit], start: int, end: int, depth: int) -> Iterator[Step]:
    for position in range(start, end):
        if edits[position].store in (NODES, FUNCTIONS):
            template, *args = _describe(edits[position])
            yield Step(template, tuple(args), "edit", position + 1, depth)


def _describe(edit: Edit) -> tuple[Any, ...]:
    store, key, old, new = edit
    if store == FUNCTIONS:
        return ("The function {} is {}.", key, "removed" if new is None else "changed" if old else "added")
    if new is None:
        return ("{} ({}) is removed.", old, old.op)
    if old is None:
        return (
            "{} ({}) is added" + (", reading {}." if new.producers() else "."),
            new,
            new.op,
            refs(new.producers()),
        )
    fields = differing_fields(old, new)
    if len(fields) == 1 and fields[0] in ("name", "op", "device", "function"):
        values = (getattr(node, fields[0]) or "none" for node in (old, new))
        return ("The {} of {} changes from {} to {}.", fields[0], new, *values)
    if fields == ["inputs"] and len(old.inputs) == len(new.inputs):
        was, now = zip(
            *(pair for pair in zip(old.inputs, new.inputs, strict=True) if pair[0] != pair[1]), strict=True
        )
        return ("{} now reads {} in place of {}.", new, now, was)
    return ("{} changes its {}.", new, [FIELD_WORDS.get(name, name) for name in fields])
