"""The record of a run: every edit with its old and new value, and the steps that narrate them."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

NODES = "<nodes>"
FUNCTIONS = "<functions>"

Cell = Literal["node", "nodes", "value"]
"""How to read a table's key or value: a node id, a collection of ids, or anything `wording` can spell."""


class Edit(NamedTuple):
    """`store[key]` went from `old` to `new`; None means absent. A store is NODES, FUNCTIONS or a table."""

    store: str
    key: Any
    old: Any
    new: Any


class TableSpec(NamedTuple):
    title: str
    key: Cell
    value: Cell
    badge: str = ""
    """If set, each value is also shown on its node: a number under this short label."""
    is_stack: bool = False


class Step(NamedTuple):
    template: str
    args: tuple[Any, ...]
    kind: str
    position: int
    """How many edits had been made when the step was taken."""
    depth: int
    """How many phases are open around it. The step that announces a phase lies outside that phase."""


@dataclass
class Journal:
    edits: list[Edit] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tables: dict[str, TableSpec] = field(default_factory=dict)
