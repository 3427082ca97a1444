"""Side effects in any dialect, followed through the functions that a node calls."""

from collections import defaultdict
from collections.abc import Iterable

from ..graph import Graph, Node
from ..graph.dialect import NO_EFFECT, Effect, EffectLevel
from ..graph.functions import callees
from . import dialect_of

_STATEFUL_CALL = Effect(EffectLevel.EFFECT, runs_unread=True)


def effect_of(graph: Graph, node: Node) -> Effect:
    """By the node's op, or by the flag of the function that its op names. `EffectLevels` looks inside."""
    if node.is_implicit:
        return NO_EFFECT
    if callee := graph.functions.get(node.op):
        return _STATEFUL_CALL if callee.is_stateful else NO_EFFECT
    return dialect_of(graph).effect(graph, node)


def is_stateful(graph: Graph, node: Node) -> bool:
    """Whether running a node twice, or not at all, may be noticed. Unknown ops count as stateful."""
    return effect_of(graph, node).level > EffectLevel.PURE


def does_work(graph: Graph, node: Node) -> bool:
    """Whether running a stateful node can change anything: it is no mere declaration, and no Send."""
    return not dialect_of(graph).traits(node).send and bool(node.inputs or callees(graph, node))


def is_functional(graph: Graph, node: Node) -> bool:
    """Whether all that a node does is to run library functions."""
    return dialect_of(graph).control(graph, node) is not None


class EffectLevels:
    """A node that calls functions has the highest level of any node in them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._by_op: dict[str, EffectLevel] = {}
        self._by_function: dict[str, EffectLevel] = {}
        self._calling_ops: set[str] = set()

    def is_call(self, node: Node) -> bool:
        """`is_functional`, asked once for each op."""
        if node.op not in self._by_op and node.op not in self._calling_ops:
            if is_functional(self.graph, node):
                self._calling_ops.add(node.op)
            else:
                self._by_op[node.op] = effect_of(self.graph, node).level
        return node.op in self._calling_ops

    def of(self, node: Node) -> EffectLevel:
        level = self._by_op.get(node.op)
        if level is not None:
            return level
        if not self.is_call(node):
            return self._by_op[node.op]
        names = [name for _, name in callees(self.graph, node)]
        if any(name in self.graph.functions and name not in self._by_function for name in names):
            self._scan_library()
        return max(
            (self._by_function.get(name, EffectLevel.EFFECT) for name in names), default=EffectLevel.EFFECT
        )

    def add_function(self, name: str, nodes: Iterable[Node]) -> EffectLevel:
        """Record a new function, whose callees are complete."""
        level = self._by_function[name] = max(map(self.of, nodes), default=EffectLevel.PURE)
        return level

    def _scan_library(self) -> None:
        graph, levels, by_op, pure = self.graph, self._by_function, self._by_op, EffectLevel.PURE
        callers: dict[str, list[str]] = defaultdict(list)
        for name in graph.functions:
            nodes = graph.nodes(name)
            calls = [node for node in nodes if node.op not in by_op and self.is_call(node)]
            levels[name] = max([by_op.get(node.op, pure) for node in nodes], default=pure)
            for call in calls:
                for _, callee in callees(graph, call):
                    callers[callee].append(name)
        pending = list(callers)
        while pending:
            callee = pending.pop()
            level = levels.get(callee, EffectLevel.EFFECT)
            for caller in callers.get(callee, ()):
                if levels[caller] < level:
                    levels[caller] = level
                    pending.append(caller)
