"""What a new node in a dump was made from. A dump does not say, so this goes by clues.

1. Its debug info may name the original nodes.
2. A node inlined from a function keeps its name there as a suffix, and its op.
3. What replaces a node is named under that node's scope.
4. A fusion stands for the nodes that are gone from its place: those that its readers read, and all that is
   gone upstream of them.
"""

from collections import defaultdict

from ...graph import TOP, Node
from ..diff import Difference

_LARGEST_FUSION = 64


class Origins:
    def __init__(self, difference: Difference) -> None:
        self._matching = difference.matching
        self._removed = {node.id for node in difference.removed}
        replaced = [change.old for change in difference.changed if change.old.op != change.new.op]
        self._gone: dict[str, list[Node]] = defaultdict(list)
        for node in (*difference.removed, *replaced):
            self._gone[node.name].append(node)

    def of(self, node: Node) -> tuple[int, ...]:
        found = self._by_debug_info(node) or self._by_suffix(node)
        if not found:
            by_scope, by_place = self._by_scope(node), self._by_place(node)
            found = by_place if {*by_scope} <= {*by_place} else by_scope
        return tuple(dict.fromkeys(origin.id for origin in found))

    def _by_debug_info(self, node: Node) -> list[Node]:
        if node.attrs.source is None:
            return []
        info = node.attrs.source.experimental_debug_info
        bodies = {*info.original_func_names, node.function}
        return [
            old for name in info.original_node_names for old in self._named(name) if old.function in bodies
        ]

    def _by_suffix(self, node: Node) -> list[Node]:
        name = node.name
        while name := name.partition("/")[2]:
            inlined = [old for old in self._named(name) if old.function != TOP and old.op == node.op]
            if inlined:
                return inlined if len(inlined) == 1 else []
        return []

    def _by_scope(self, node: Node) -> list[Node]:
        scope = node.name.removeprefix("Func/")
        while scope := scope.rpartition("/")[0]:
            if replaced := [old for old in self._named(scope) if old.function == node.function]:
                return replaced
        return []

    def _by_place(self, node: Node) -> list[Node]:
        old, new, backward = self._matching.old, self._matching.new, self._matching.backward
        readers = ((old[backward[e.dst]], e.dst_port) for e in new.out_edges(node) if e.dst in backward)
        sources = (reader.inputs[slot].node for reader, slot in readers if 0 <= slot < len(reader.inputs))
        found = [src for src in dict.fromkeys(sources) if src in self._removed]
        for each in found if node.inputs else ():
            if len(found) < _LARGEST_FUSION:
                found += sorted(self._removed.intersection(old[each].producers()).difference(found))
        return [old[each] for each in found]

    def _named(self, name: str) -> list[Node]:
        return self._gone.get(name, [])
