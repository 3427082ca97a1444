"""The storage of a graph, and the one door through which it changes."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

from .collector import collector_paused
from .info import GraphInfo
from .journal import FUNCTIONS, NODES, Edit, Journal
from .node import Edge, Function, Node

T = TypeVar("T")


class Store:
    """Nodes and functions by key, with indexes of bodies, names and outgoing edges.

    No reader depends on the order in which edits came, so undoing them restores a graph exactly.
    """

    def __init__(self, info: GraphInfo | None = None) -> None:
        self.info = info or GraphInfo()
        self.journal = Journal()
        self._nodes: dict[int, Node] = {}
        self._functions: dict[str, Function] = {}
        self._members: dict[str, set[int]] = {}
        self._named: dict[tuple[str, str], tuple[int, ...]] = {}
        self._uses: dict[int, set[Edge]] = {}
        self._own_uses: set[int] = set()
        self._next_id = 0
        self._name_counters: dict[tuple[str, str], int] = {}
        self._analyses: dict[Callable[..., Any], Any] = {}

    @classmethod
    def of(cls, nodes: list[Node], functions: list[Function], info: GraphInfo | None = None) -> Self:
        """A graph that starts with these contents and an empty journal."""
        graph = cls(info)
        graph._functions = {function.name: function for function in functions}
        for node in nodes:
            graph._index(None, node)
        graph._next_id = max(graph._nodes, default=-1) + 1
        return graph

    @property
    def by_id(self) -> Mapping[int, Node]:
        """Every node of every body, in no particular order."""
        return self._nodes

    @property
    def functions(self) -> Mapping[str, Function]:
        return self._functions

    def fork(self, **info: Any) -> Self:
        """An independent copy with an empty journal, and with these fields of `info` replaced."""
        twin = copy.copy(self)
        twin.journal = Journal()
        twin._nodes = dict(self._nodes)
        twin._functions = dict(self._functions)
        twin._members = {function: set(ids) for function, ids in self._members.items()}
        twin._named = dict(self._named)
        twin._name_counters = dict(self._name_counters)
        # Each node's set of uses is shared until either graph writes to it.
        twin._uses = dict(self._uses)
        twin._own_uses, self._own_uses = set(), set()
        if info:
            twin.info = dataclasses.replace(self.info, **info)
            twin._analyses = {}
        return twin

    def cached(self, analysis: Callable[[Self], T]) -> T:
        """`analysis(self)`, computed once until the next edit."""
        results = self._analyses
        if analysis not in results:
            with collector_paused():
                results[analysis] = analysis(self)
        return results[analysis]

    def fresh_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def put(self, node_id: int, node: Node | None) -> None:
        """Add, replace or (with None) remove a node."""
        self._commit(Edit(NODES, node_id, self._nodes.get(node_id), node))

    def put_function(self, name: str, function: Function | None) -> None:
        """Add, replace or (with None) remove a function's entry. The nodes of its body are not touched."""
        self._commit(Edit(FUNCTIONS, name, self._functions.get(name), function))

    def _commit(self, edit: Edit) -> None:
        self.replay(edit)
        self.journal.edits.append(edit)

    def replay(self, edit: Edit) -> None:
        """Apply an edit that some journal already holds."""
        self._analyses = {}  # Not cleared: forks that have not changed still share the old results.
        if edit.store == NODES:
            self._index(edit.old, edit.new)
        elif edit.new is None:
            self._functions.pop(edit.key, None)
        else:
            self._functions[edit.key] = edit.new

    def _index(self, old: Node | None, new: Node | None) -> None:
        if not (old and new and old.name == new.name and old.function == new.function):
            if old:
                self._unlist(old)
            if new:
                self._list(new)
        if not (old and new and old.inputs is new.inputs and old.controls is new.controls):
            self._relink(old.in_edges() if old else [], new.in_edges() if new else [])
        if new:
            self._nodes[new.id] = new
        elif old:
            del self._nodes[old.id]

    def _list(self, node: Node) -> None:
        key = (node.function, node.name)
        others = self._named.get(key)
        self._named[key] = tuple(sorted((*others, node.id))) if others else (node.id,)
        if node.function not in self._members:
            self._members[node.function] = set()
        self._members[node.function].add(node.id)

    def _unlist(self, node: Node) -> None:
        key = (node.function, node.name)
        namesakes = self._named.pop(key)
        if len(namesakes) > 1:
            self._named[key] = tuple(other for other in namesakes if other != node.id)
        self._members[node.function].remove(node.id)

    def _relink(self, old: list[Edge], new: list[Edge]) -> None:
        uses, own = self._uses, self._own_uses
        changed = set(old).symmetric_difference(new) if old and new else old or new
        present = set(new) if old and new else new
        for edge in changed:
            src = edge[0]
            if src not in own:
                own.add(src)
                uses[src] = set(uses.get(src, ()))
            if not old or edge in present:
                uses[src].add(edge)
            else:
                uses[src].discard(edge)
