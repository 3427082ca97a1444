"""The parts of two graphs that differ, which is where runs are aimed and what they must reach.

A node is *changed* if it has no counterpart, differs from it in op, attributes or inputs, or reads a changed
constant or Switch, and the proof did not match it. A *term* is a changed node with no other change
downstream. Its value has to agree with its counterpart's, since nothing later can make up for it.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...graph import Attrs, Graph, Node, Output
from ...graph.functions import callees
from ...graph.reach import reach
from .lineage import Lineage

_NEARBY_NODES = 400


class Edits:
    """`old_nodes` and `new_nodes` are those that may run. `matched` are new nodes that the proof matched."""

    def __init__(
        self, lineage: Lineage, old_nodes: list[Node], new_nodes: list[Node], matched: Collection[int]
    ) -> None:
        self.lineage, self.before, self.after = lineage, lineage.before, lineage.after
        self._traits = dialect_of(self.before).traits
        self._old_nodes = old_nodes
        running = {node.id for node in new_nodes}
        self._edited = [node.id for node in new_nodes if self._differs(node)]
        edited = [node_id for node_id in self._edited if node_id not in matched]
        affected_ids = reach(edited, lambda node_id: self._affected_readers(node_id, running, matched))
        affected = (node for node in new_nodes if node.id in affected_ids)
        self.changed = {node.id: node for node in affected if self._does_something(node)}
        """Nodes of the rewritten graph."""
        kept = {old.id for new_id, old in lineage.original.items() if new_id in running}
        replaced = {lineage.original[node_id].id for node_id in self.changed if node_id in lineage.original}
        self.replaced = {node.id: node for node in old_nodes if node.id in replaced or node.id not in kept}
        """Nodes of the original graph that are changed, gone, or no longer run."""
        same_op = (
            old.id
            for new_id in running
            if (old := lineage.original.get(new_id)) and old.op == self.after[new_id].op
        )
        self.gone = self.replaced.keys() - set(same_op)
        """Those of them that no longer run, or that have become another op."""
        self.lost_actions = {
            node.id: node
            for node in old_nodes
            if node.id not in kept and node.inputs and effect_of(self.before, node).is_action
        }
        upstream = self._upstream_of_changes(new_nodes)
        self.terms = {
            node_id: lineage.original[node_id]
            for node_id, node in self.changed.items()
            if node_id not in upstream and self._is_same_node(node)
            if self.computes(self.after, node) and self.computes(self.before, lineage.original[node_id])
        }
        """The counterpart of each term."""

    def __bool__(self) -> bool:
        return bool(self._edited or self.replaced)

    def _differs(self, node: Node) -> bool:
        old = self.lineage.original.get(node.id)
        if old is None or not self.same_operation(old, node):
            return True
        if tuple(map(self.original_output, node.inputs)) != old.inputs:
            return True
        return {self.original_output(Output(src)) for src in node.controls} != set(map(Output, old.controls))

    def _is_same_node(self, node: Node) -> bool:
        """A node that a pass merely made from another need not compute the same."""
        old = self.lineage.original.get(node.id)
        return old is not None and (old.id == node.id or old.name == node.name)

    def _affected_readers(self, node_id: int, running: set[int], matched: Collection[int]) -> Iterator[int]:
        """A change to a constant, or to a node that only steers a value, shows in what reads it."""
        graph, node = self.after, self.after[node_id]
        traits = self._traits(node)
        forwards_constant = traits.forwards and any(self.is_constant(graph, each) for each in node.inputs)
        if traits.constant or forwards_constant or (traits.steers and not (traits.merge or traits.exit)):
            readers = (edge.dst for edge in self.after.uses(node_id) if not edge.is_control)
            yield from (reader for reader in readers if reader in running and reader not in matched)

    def is_constant(self, graph: Graph, output: Output) -> bool:
        return self._traits(graph[output.node]).constant

    def original_output(self, output: Output) -> Output | None:
        old = self.lineage.original.get(output.node)
        return old and old.out(output.port)

    def same_operation(self, old: Node, new: Node) -> bool:
        if old.op != new.op:
            return False
        return old.attrs is new.attrs or _meaningful(self.before, old) == _meaningful(self.after, new)

    def _does_something(self, node: Node) -> bool:
        """A changed constant or argument shows in its readers."""
        return bool(node.controls) or (bool(node.inputs) and not self._traits(node).input)

    def computes(self, graph: Graph, node: Node) -> bool:
        """Whether its outputs mean the same however control flow is encoded."""
        traits = self._traits(node)
        is_wiring = traits.steers and not (traits.merge or traits.exit)
        return not (
            is_wiring or traits.constant or node.is_implicit or dialect_of(graph).control(graph, node)
        )

    def _upstream_of_changes(self, nodes: list[Node]) -> set[int]:
        """Within one iteration. A call counts as changed if a function that it calls is."""
        graph, bodies = self.after, {node.function for node in self.changed.values()}

        def sources(node_id: int) -> Iterator[int]:
            node = graph[node_id]
            if not self._traits(node).next_iteration:
                yield from (src for src, _ in node.inputs)
            for _, name in callees(graph, node) if graph.functions else ():
                yield from graph.functions[name].results if name in graph.functions else ()

        calls = [n for n in nodes if graph.functions and any(name in bodies for _, name in callees(graph, n))]
        return reach((src for node in (*self.changed.values(), *calls) for src, _ in node.inputs), sources)

    def has_kept_twin(self, gone: Node) -> bool:
        """Whether a node of the original that computes the same is still there, as after sharing."""
        kept = (node for node in self._old_nodes if node.op == gone.op and node.id not in self.gone)
        return any(self._are_alike(gone, node) for node in kept)

    def _are_alike(self, one: Node, other: Node) -> bool:
        pending, seen = [(one, other)], set()
        while pending:
            a, b = pending.pop()
            if a.id != b.id and (a.id, b.id) not in seen:
                seen.add((a.id, b.id))
                is_alike = (a.op, a.attrs, _ports(a)) == (b.op, b.attrs, _ports(b))
                if not is_alike or self._traits(a).input or (a.is_implicit and not self._traits(a).constant):
                    return False
                sources = zip(a.inputs, b.inputs, strict=True)
                pending += [(self.before[x.node], self.before[y.node]) for x, y in sources]
        return True

    def new_slots(self, merge: Node) -> set[int]:
        """The inputs of a changed Merge that a run must come through: those that are new or changed."""
        old = self.lineage.original.get(merge.id)
        had = old.inputs if old else ()
        return {
            slot
            for slot, source in enumerate(merge.inputs)
            if self.original_output(source) not in had or source.node in self.changed
        }

    @cached_property
    def past_loops(self) -> set[int]:
        """The changed nodes that may be in a loop or after one."""
        graph, dialect = self.after, dialect_of(self.after)
        starts = [
            node.id
            for node in graph.by_id.values()
            if node.function
            or self._traits(node).enter
            or self._traits(node).recv
            or dialect.control(graph, node)
        ]
        return reach(starts, graph.consumer_ids) & self.changed.keys()

    def nearby(self) -> Iterator[tuple[Graph, Node]]:
        """The nodes around the changes, the nearest first, and then the rest of the original."""
        old, new = _outwards(self.before, self.replaced), _outwards(self.after, self.changed)
        near = [(distance, self.before, node) for distance, node in islice(old, _NEARBY_NODES)]
        near += [(distance, self.after, node) for distance, node in islice(new, _NEARBY_NODES)]
        yield from ((graph, node) for _, graph, node in sorted(near, key=lambda entry: entry[0]))
        yield from ((self.before, node) for node in self._old_nodes)


def _ports(node: Node) -> list[int]:
    return [source.port for source in node.inputs]


def _meaningful(graph: Graph, node: Node) -> Attrs:
    attrs = {**dialect_of(graph).default_attrs(graph, node), **node.attrs}
    return Attrs({name: value for name, value in attrs.items() if not name.startswith("_")})


def _outwards(graph: Graph, starts: Iterable[int]) -> Iterator[tuple[int, Node]]:
    distances = dict.fromkeys(starts, 0)
    pending = deque(distances)
    while pending:
        node = graph[pending.popleft()]
        yield distances[node.id], node
        for neighbour in (*(src for src, _ in node.inputs), *graph.consumer_ids(node.id)):
            if neighbour not in distances:
                distances[neighbour] = distances[node.id] + 1
                pending.append(neighbour)
