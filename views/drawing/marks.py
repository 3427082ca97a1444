"""The changes and problems that are marked on one side of a stage."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...graph import Edge, Output, Problem
from ...graph.changes import Changes
from ...graph.types import Type

SIGNS = {"added": "+", "removed": "−", "changed": "~", "retyped": "τ", "error": "!", "warning": "!"}


@dataclass
class Marks:
    nodes: dict[str, set[int]] = field(default_factory=dict)
    """By the name of the mark, in the order of SIGNS."""
    edges: dict[str, set[Edge]] = field(default_factory=dict)
    messages: dict[int, list[str]] = field(default_factory=dict)
    retyped: dict[Output, tuple[Type, Type]] = field(default_factory=dict)
    """The old and the new type."""
    absent_nodes: set[int] = field(default_factory=set)
    absent_edges: set[tuple[int, int, int, int]] = field(default_factory=set)
    """In a layout that both sides share, these two hold what this side lacks."""

    def add_changes(self, changes: Changes, is_before: bool) -> None:
        if is_before:
            self.nodes["removed"] = set(changes.removed)
            self.edges["removed"] = changes.removed_edges
        else:
            self.nodes["added"] = set(changes.added)
            self.edges["added"] = changes.added_edges
        self.nodes["changed"] = set(changes.changed)

    def add_retyped(self, retyped: dict[Output, tuple[Type, Type]]) -> None:
        self.retyped, self.nodes["retyped"] = retyped, {value.node for value in retyped}

    def add_problems(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            if problem.severity != "note":
                self.nodes.setdefault(problem.severity, set()).update(problem.nodes)
                self.edges.setdefault(problem.severity, set()).update(problem.path)
                for node_id in problem.nodes:
                    self.messages.setdefault(node_id, []).append(problem.message)
