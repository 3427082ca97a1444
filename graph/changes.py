"""The net effect of a journal."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .journal import FUNCTIONS, NODES, Edit
from .node import Edge, Function, Node

_COMPARED_FIELDS = (
    "name",
    "op",
    "inputs",
    "controls",
    "device",
    "attrs",
    "function",
    "control_slots",
    "output_names",
    "types",
)


@dataclass
class Changes:
    added: dict[int, Node] = field(default_factory=dict)
    removed: dict[int, Node] = field(default_factory=dict)
    changed: dict[int, tuple[Node, Node]] = field(default_factory=dict)
    """The version before and the version after."""
    added_edges: set[Edge] = field(default_factory=set)
    removed_edges: set[Edge] = field(default_factory=set)
    functions: dict[str, tuple[Function | None, Function | None]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.functions)

    @classmethod
    def of(cls, edits: Iterable[Edit]) -> "Changes":
        spans = {NODES: {}, FUNCTIONS: {}}
        for store, key, old, new in edits:
            if (span := spans.get(store)) is not None:
                span[key] = (span[key][0] if key in span else old, new)
        changes = cls(functions={name: (a, b) for name, (a, b) in spans[FUNCTIONS].items() if a != b})
        for node_id, (old, new) in sorted(spans[NODES].items()):
            changes._note(node_id, old, new)
        return changes

    def _note(self, node_id: int, old: Node | None, new: Node | None) -> None:
        if old and new:
            if not differing_fields(old, new):
                return
            self.changed[node_id] = (old, new)
            if old.inputs is new.inputs and old.controls is new.controls:
                return
        elif old:
            self.removed[node_id] = old
        elif new:
            self.added[node_id] = new
        before, after = set(old.in_edges() if old else ()), set(new.in_edges() if new else ())
        self.added_edges |= after - before
        self.removed_edges |= before - after


def differing_fields(old: Node, new: Node) -> list[str]:
    return [name for name in _COMPARED_FIELDS if getattr(old, name) != getattr(new, name)]
