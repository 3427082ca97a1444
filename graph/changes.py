"""The net effect of a journal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

from .collector import collector_paused
from .journal import FUNCTIONS, NODES, Edit
from .node import Edge, Function, Node

_COMPARED_FIELDS = tuple(name for name in Node._fields if name not in ("id", "origins"))
_key_and_old, _key_and_new = attrgetter("key", "old"), attrgetter("key", "new")


class Detail(NamedTuple):
    """One way in which two things differ. `what` is such as `device` or `attribute T`; None is absent."""

    what: str
    old: Any
    new: Any


@dataclass
class Changes:
    added: dict[int, Node] = field(default_factory=dict)
    removed: dict[int, Node] = field(default_factory=dict)
    changed: dict[int, tuple[Node, Node]] = field(default_factory=dict)
    """The version before and the version after."""
    functions: dict[str, tuple[Function | None, Function | None]] = field(default_factory=dict)

    # Known only where two graphs were compared.
    details: dict[int, list[Detail]] | None = None
    """How each changed node differs, if that is not simply how its two versions do."""
    function_details: dict[str, list[Detail]] = field(default_factory=dict)
    model_details: list[Detail] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.functions or self.changed_count)

    @property
    def changed_count(self) -> int:
        """Nodes, functions whose own attributes differ, and the model as a whole."""
        return len(self.changed) + len(self.function_details) + bool(self.model_details)

    @classmethod
    @collector_paused()
    def of(cls, edits: Sequence[Edit]) -> Self:
        changes = cls()
        before, after = _first_and_last(edits, NODES)
        for node_id in sorted(after):
            old, new = before[node_id], after[node_id]
            if old is None:
                if new is not None:
                    changes.added[node_id] = new
            elif new is None:
                changes.removed[node_id] = old
            elif old != new and (old.origins == new.origins or differing_fields(old, new)):
                changes.changed[node_id] = old, new
        before, after = _first_and_last(edits, FUNCTIONS)
        changes.functions = {name: (before[name], new) for name, new in after.items() if before[name] != new}
        return changes

    @cached_property
    def added_edges(self) -> set[Edge]:
        return _edges_only_of(self.added.values(), [(new, old) for old, new in self.changed.values()])

    @cached_property
    def removed_edges(self) -> set[Edge]:
        return _edges_only_of(self.removed.values(), self.changed.values())


def _first_and_last(edits: Sequence[Edit], store: str) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """For each key of a store that was edited, what it held before all the edits, and what after."""
    own = [edit for edit in edits if edit.store == store]
    return dict(map(_key_and_old, reversed(own))), dict(map(_key_and_new, own))


@collector_paused()
def _edges_only_of(nodes: Iterable[Node], versions: Iterable[tuple[Node, Node]]) -> set[Edge]:
    """The edges into `nodes`, and those into the first of each pair of `versions` but not the second."""
    edges = {edge for node in nodes for edge in node.in_edges()}
    for node, other in versions:
        if node.inputs != other.inputs or node.controls != other.controls:
            edges |= set(node.in_edges()).difference(other.in_edges())
    return edges


def differing_fields(old: Node, new: Node) -> list[str]:
    return [name for name in _COMPARED_FIELDS if getattr(old, name) != getattr(new, name)]
