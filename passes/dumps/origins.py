"""What a new node in a dump was made from. A dump does not say, so this goes by clues.

1. Its debug info may name the original nodes.
2. A node inlined from a function keeps its op, and its name there with something before or a number after.
   The function may stay in the library. Where names say nothing, what took a call's place is walked in step
   with the function's body.
3. What replaces a node is named under that node's scope.
4. A fusion stands for the nodes that are gone from its place: those that its readers read, and all that is
   gone upstream of them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node, Output
from ...graph.control import Call
from ...graph.functions import callees, reachable_functions
from ..diff import Difference

_LARGEST_FUSION = 64
_NUMBER = re.compile(r"_+\d+$")


class Origins:
    def __init__(self, difference: Difference) -> None:
        self._matching = difference.matching
        self._removed = {node.id for node in difference.removed}
        replaced = [change.old for change in difference.changed if change.old.op != change.new.op]
        self._gone: dict[str, list[Node]] = defaultdict(list)
        for node in (*difference.removed, *replaced):
            self._gone[node.name].append(node)
        old = difference.matching.old
        gone = (node for nodes in self._gone.values() for node in nodes) if old.functions else ()
        self._inlined = set(reachable_functions(old, gone))
        """The functions that have lost a caller."""
        self._inlinable: dict[tuple[str, str], list[Node]] = defaultdict(list)
        """By name and op."""
        for function in old.functions:
            for node in old.nodes(function) if function in self._inlined else ():
                self._inlinable[node.name, node.op].append(node)
        for node in difference.removed:
            if node.function != TOP and node.function not in self._inlined:
                self._inlinable[node.name, node.op].append(node)
        changed = [(change.old, change.new) for change in difference.changed] if self._inlined else []
        self._by_wiring = inlined_nodes(old, difference.matching.new, changed, self._removed)

    def of(self, node: Node) -> tuple[int, ...]:
        found = self._by_debug_info(node)
        if all(origin.op != node.op for origin in found):  # It may name only the call that was inlined.
            wired = [self._by_wiring[node.id]] if node.id in self._by_wiring else []
            found = self._by_name_in_function(node) or wired or found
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
            old
            for name in info.original_node_names
            for old in (*self._named(name), *self._inlinable.get((name, node.op), ()))
            if old.function in bodies
        ]

    def _by_name_in_function(self, node: Node) -> list[Node]:
        for name in self._earlier_names(node.name) if self._inlinable else ():
            found = [old for old in self._inlinable.get((name, node.op), ()) if old.function != node.function]
            if len(found) > 1:
                functions = self._functions_behind(node.name)
                found = [old for old in found if old.function in functions]
                return found if len(found) == 1 else []
            if found:
                return found
        return []

    def _earlier_names(self, name: str) -> Iterator[str]:
        """The longest first. Only where a call is gone is anything but a scope taken off."""
        if not self._inlined:
            yield from (name[match.end() :] for match in re.finditer("/", name))
            return
        for start in (0, *(match.end() for match in re.finditer("[/_]", name))):
            yield name[start:]
            yield _NUMBER.sub("", name[start:])

    def _functions_behind(self, name: str) -> list[str]:
        """Those of the call whose name is the scope. `cond/then/…` is from the callee whose role says so."""
        old, scope = self._matching.old, name
        while scope := scope.rpartition("/")[0]:
            for caller in self._named(scope):
                if called := callees(old, caller):
                    word = name[len(scope) + 1 :].partition("/")[0]
                    chosen = [function for role, function in called if role.partition("_")[0] == word]
                    return chosen or [function for _, function in called]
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


def inlined_nodes(
    old: Graph, new: Graph, changed: Collection[tuple[Node, Node]], removed: Iterable[int]
) -> dict[int, Node]:
    """For each node of `new` that stands where an inlined function had a node of the same op, that node.

    It need not be a new one, since the caller may already have computed the same value.
    """
    dialect, recast = dialect_of(old), [(was, now) for was, now in changed if was.op != now.op]
    gone = {*removed, *(was.id for was, _ in recast)}
    found: dict[int, Node] = {}
    pending: list[tuple[Output, Output, tuple[Call, ...]]] = [
        (was, now, ())
        for reader, twin in changed
        for was, now in zip(reader.inputs, twin.inputs, strict=False)
    ]
    pending += [(was.out(), now.out(), ()) for was, now in recast]  # A call's name may live on.
    for was, now, calls in pending:
        original, node = old[was.node], new[now.node]
        if node.id in found:
            continue
        arguments = old.functions[calls[-1].function].arguments if calls else ()
        call = dialect.control(old, original) if calls or original.id in gone else None
        if original.id in arguments:
            operands = calls[-1].operands[arguments.index(original.id) :][:1]
            pending += [(operand, now, calls[:-1]) for operand in operands]
        elif (
            isinstance(call, Call)
            and call.function in old.functions
            and call not in calls
            and original.op != node.op
        ):
            results = old.functions[call.function].results[was.port :][:1]
            pending += [(value, now, (*calls, call)) for each in results for value in old[each].inputs]
        elif calls and original.op == node.op:
            found[node.id] = original
            pending += [(*pair, calls) for pair in zip(original.inputs, node.inputs, strict=False)]
    return found
