"""The storage of a graph, and the one door through which it changes."""

import copy
import dataclasses
from collections.abc import Callable, Collection, Mapping
from itertools import zip_longest
from typing import Any, Self, TypeVar

from .collector import collector_paused
from .errors import ReadOnlyError
from .info import GraphInfo
from .journal import FUNCTIONS, NODES, Edit, Journal
from .node import CONTROL, Edge, Function, Node, make

T = TypeVar("T")

_MOST_IN_TUPLE = 8
"""Until they are edited, a node's uses are a tuple, a quarter the size of a set; a hub's are a list."""


class _OwnUses(dict[int, set[Any]]):
    """The sets of edges that may be written to. Any other is shared with a fork, so it is copied first."""

    def __init__(self, uses: dict[int, Collection[Edge]]) -> None:
        self._uses = uses

    def __missing__(self, src: int) -> set[Edge]:
        own = self[src] = self._uses[src] = set(self._uses.get(src, ()))
        return own


class Store:
    """Nodes and functions by key, with indexes of each body's names and each node's outgoing edges.

    No reader depends on the order in which edits came, so undoing them restores a graph exactly.
    """

    def __init__(self, info: GraphInfo | None = None) -> None:
        self.info = info or GraphInfo()
        self.journal = Journal()
        self._hold({}, {})
        self._named: dict[str, dict[str, int]] = {}
        """By body, then name: the first node of that name."""
        self._namesakes: dict[str, dict[str, tuple[int, ...]]] = {}
        """Likewise the later ones, which only a malformed graph has."""
        self._uses: dict[int, Collection[Edge]] = {}
        self._own_uses = _OwnUses(self._uses)
        self._is_view = False
        self._next_id = 0
        self._name_counters: dict[tuple[str, str], int] = {}
        self._analyses: dict[Callable[..., Any], Any] = {}

    def _hold(self, nodes: dict[int, Node], functions: dict[str, Function]) -> None:
        self._nodes, self._functions = nodes, functions
        self.by_id: Mapping[int, Node] = nodes
        """Every node of every body, in no particular order."""
        self.functions: Mapping[str, Function] = functions

    @classmethod
    def of(cls, nodes: list[Node], functions: list[Function], info: GraphInfo | None = None) -> Self:
        """A graph that starts with these contents and an empty journal."""
        graph = cls(info)
        graph._hold({node.id: node for node in nodes}, {function.name: function for function in functions})
        uses: dict[int, Any] = graph._uses
        for node in nodes:
            graph._list(node)
            edges = node.in_edges()
            for edge in edges if len(node.controls) < 2 else dict.fromkeys(edges):
                known = uses.get(edge[0], ())
                if len(known) == _MOST_IN_TUPLE:
                    known = list(known)
                known += (edge,)
                uses[edge[0]] = known
        graph._next_id = max(graph._nodes, default=-1) + 1
        return graph

    def fork(self, **info: Any) -> Self:
        """An independent copy with an empty journal, and with these fields of `info` replaced."""
        twin = self.view()
        twin._is_view = False
        twin._hold(dict(self._nodes), dict(self._functions))
        twin._named = {function: dict(names) for function, names in self._named.items()}
        twin._namesakes = {function: dict(names) for function, names in self._namesakes.items()}
        twin._uses = dict(self._uses)
        twin._own_uses = _OwnUses(twin._uses)
        self._own_uses.clear()
        if info:
            twin.info = dataclasses.replace(self.info, **info)
            twin._analyses = {}
        return twin

    def view(self) -> Self:
        """This very graph, read-only and with an empty journal. It is good until the next edit."""
        twin = copy.copy(self)
        twin.journal, twin._name_counters, twin._is_view = Journal(), dict(self._name_counters), True
        return twin

    def cached(self, analysis: Callable[[Self], T]) -> T:
        """`analysis(self)`, computed once until the next edit."""
        results = self._analyses
        if analysis not in results:
            with collector_paused():
                results[analysis] = analysis(self)
        return results[analysis]

    def remember(self, analysis: Callable[[Self], T], result: T) -> None:
        """Tell `cached` what `analysis(self)` would give. For a pass that has kept it true while editing."""
        self._analyses[analysis] = result

    def fresh_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def put(self, node_id: int, node: Node | None) -> None:
        """Add, replace or (with None) remove a node."""
        old = self._nodes.get(node_id)
        self._replace_node(old, node)
        self.journal.edits.append(make(Edit, (NODES, node_id, old, node)))

    def put_function(self, name: str, function: Function | None) -> None:
        """Add, replace or (with None) remove a function's entry. The nodes of its body are not touched."""
        old = self._functions.get(name)
        self._replace_function(name, function)
        self.journal.edits.append(Edit(FUNCTIONS, name, old, function))

    def replay(self, edit: Edit) -> None:
        """Apply an edit that some journal already holds."""
        if edit.store == NODES:
            self._replace_node(edit.old, edit.new)
        else:
            self._replace_function(edit.key, edit.new)

    def _replace_function(self, name: str, function: Function | None) -> None:
        if self._is_view:
            raise ReadOnlyError
        self._analyses = {}
        if function is None:
            self._functions.pop(name, None)
        else:
            self._functions[name] = function

    def _replace_node(self, old: Node | None, new: Node | None) -> None:
        if self._is_view:
            raise ReadOnlyError
        self._analyses = {}  # Not cleared: forks that have not changed still share the old results.
        if old is not None and new is not None:
            self._nodes[new.id] = new
            if old.function != new.function or old.name != new.name:
                self._unlist(old)
                self._list(new)
            if old.inputs is not new.inputs or old.controls is not new.controls:
                self._relink(old, new)
        elif new is not None:
            self._nodes[new.id] = new
            self._list(new)
            if new.inputs or new.controls:
                self._link(new)
        elif old is not None:
            del self._nodes[old.id]
            self._unlist(old)
            self._unlink(old)

    def _list(self, node: Node) -> None:
        names = self._named.get(node.function)
        if names is None:
            names = self._named[node.function] = {}
        first = names.setdefault(node.name, node.id)
        if first != node.id:
            later = self._namesakes.get(node.function, {}).get(node.name, ())
            self._list_all(node, [first, *later, node.id])

    def _unlist(self, node: Node) -> None:
        first = self._named[node.function].pop(node.name)
        if self._namesakes and (later := self._namesakes.get(node.function, {}).get(node.name)):
            self._list_all(node, [other for other in (first, *later) if other != node.id])

    def _list_all(self, like: Node, ids: list[int]) -> None:
        self._named[like.function][like.name], *later = sorted(ids)
        self._namesakes.setdefault(like.function, {})[like.name] = tuple(later)

    # These run for nearly every edit, so they spell out `in_edges`, and find an Edge by a plain tuple.

    def _link(self, node: Node) -> None:
        me, own = node.id, self._own_uses
        for slot, (src, port) in enumerate(node.inputs):
            own[src].add(make(Edge, (src, port, me, slot)))
        for src in node.controls:
            own[src].add(make(Edge, (src, CONTROL, me, CONTROL)))

    def _unlink(self, node: Node) -> None:
        me, own = node.id, self._own_uses
        for slot, (src, port) in enumerate(node.inputs):
            own[src].discard((src, port, me, slot))
        for src in node.controls:
            own[src].discard((src, CONTROL, me, CONTROL))

    def _relink(self, old: Node, new: Node) -> None:
        me, own = new.id, self._own_uses
        if old.inputs != new.inputs:
            for slot, (was, now) in enumerate(zip_longest(old.inputs, new.inputs)):
                if was == now:
                    continue
                if was is not None:
                    src, port = was
                    own[src].discard((src, port, me, slot))
                if now is not None:
                    src, port = now
                    own[src].add(make(Edge, (src, port, me, slot)))
        if old.controls != new.controls:
            for src in old.controls:
                own[src].discard((src, CONTROL, me, CONTROL))
            for src in new.controls:
                own[src].add(make(Edge, (src, CONTROL, me, CONTROL)))
