"""Matches the functions of two graphs, and the nodes of each pair of bodies."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Any

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node
from ...graph.functions import callees
from ...graph.values import FunctionRef
from .following import pair_by_name, pair_by_value
from .structure import Pairing, match_by_structure


class Matching(Pairing):
    """With `trust_names` off, only a graph's inputs and outputs are matched by name."""

    def __init__(self, old: Graph, new: Graph, *, trust_names: bool = True) -> None:
        super().__init__(old, new)
        self.functions: dict[str, str] = {}
        """From an old function's name to its new one; TOP too."""
        self._trust_names = trust_names
        self._taken: set[str] = set()
        self._pending: deque[str] = deque()

        is_followed = trust_names and dialect_of(old).clones_nodes and dialect_of(old) is dialect_of(new)
        if is_followed:
            self._trust_names = pair_by_name(self)
            pair_by_value(self)
        for name in old.bodies():
            if name == TOP or (name in new.functions and self._trust_names == trust_names):
                self._pair_functions(name, name)
        if is_followed:  # A node's callees go with it, even out of a function that is gone.
            self._pair_callees(old.all_nodes())
        self._match_bodies()
        # Callers have now paired what they call. TensorFlow numbers its functions anew in each trace.
        self._pair_leftovers(
            lambda side, name: hash(tuple(sorted(map(self.labels[side].of, (old, new)[side].nodes(name)))))
        )
        self._pair_leftovers(lambda _, name: re.sub(r"_\d+$", "", name))

    def with_new_names(self, value: Any) -> Any:
        """An old attribute's value, with each function called as the new graph calls it."""
        if isinstance(value, tuple):
            return tuple(map(self.with_new_names, value))
        if isinstance(value, FunctionRef):
            return FunctionRef(self.functions.get(value.name, value.name), value.attrs)
        return value

    def _pair_functions(self, old: str, new: str) -> None:
        if old not in self.functions and new not in self._taken:
            self.functions[old] = new
            self._taken.add(new)
            self._pending.append(old)

    def _pair_leftovers(self, key: Callable[[int, str], Hashable]) -> None:
        olds = [name for name in self.old.functions if name not in self.functions]
        candidates: dict[Hashable, deque[str]] = defaultdict(deque)
        for name in self.new.functions if olds else ():
            if name not in self._taken:
                candidates[key(1, name)].append(name)
        for name in olds if candidates else ():
            alike = candidates[key(0, name)]
            while alike and name not in self.functions:
                self._pair_functions(name, alike.popleft())
            self._match_bodies()

    def _match_bodies(self) -> None:
        while self._pending:
            function = self._pending.popleft()
            old_nodes, new_nodes = self.old.nodes(function), self.new.nodes(self.functions[function])
            self._match_by_name(old_nodes, new_nodes)
            match_by_structure(self, old_nodes, new_nodes)
            self._pair_callees(old_nodes)

    def _match_by_name(self, old_nodes: list[Node], new_nodes: list[Node]) -> None:
        named: dict[str, list[Node]] = defaultdict(list)  # A malformed graph repeats a name.
        for node in reversed(new_nodes):
            if node.id not in self.backward:
                named[node.name].append(node)
        for node in old_nodes:
            if (namesakes := named.get(node.name)) and node.id not in self.forward:
                other = namesakes.pop()
                if self._trust_names or (
                    node.op == other.op and _is_end(self.old, node) and _is_end(self.new, other)
                ):
                    self.pair(node.id, other.id)

    def _pair_callees(self, old_nodes: list[Node]) -> None:
        if len(self.functions) > min(len(self.old.functions), len(self.new.functions)):
            return
        for node in old_nodes:
            if node.id in self.forward and not node.is_implicit and (called := callees(self.old, node)):
                by_role = dict(callees(self.new, self.new[self.forward[node.id]]))
                for role, name in called:
                    if name in self.old.functions and by_role.get(role) in self.new.functions:
                        self._pair_functions(name, by_role[role])


def _is_end(graph: Graph, node: Node) -> bool:
    return dialect_of(graph).traits(node).input or not graph.has_consumers(node)
