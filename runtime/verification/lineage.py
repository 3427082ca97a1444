"""Which node of the original graph each node of the rewritten graph stands for."""

from ...dialects import dialect_of
from ...dialects.ports import output_type
from ...graph import Graph, Node
from ...graph.control import Loop
from ...graph.dtypes import BOOL
from .tensorflow_ops import is_source_of_state


class Lineage:
    """Nodes are matched by id if one graph was edited into the other, then by `origins`, then by name."""

    def __init__(self, before: Graph, after: Graph) -> None:
        self.before, self.after = before, after
        self._share_ids = any(
            _is_version_of(before.by_id.get(node.id), node) for node in after.by_id.values()
        )
        self.original: dict[int, Node] = {}
        for node in after.by_id.values():
            if match := self._match(node):
                self.original[node.id] = match
        self.survivors: dict[int, Node] = {}
        """For an original node, itself as it is now or else a copy."""
        for node_id, match in self.original.items():
            if node_id == match.id or match.id not in self.survivors:
                self.survivors[match.id] = after[node_id]
        self.labels_before, self.labels_after = self._labels()

    def _match(self, node: Node) -> Node | None:
        known = self.before.by_id
        if self._share_ids:
            if node.id in known:
                return known[node.id]
            for origin in node.origins:
                if origin in known and known[origin].op == node.op:
                    return known[origin]
        return self.before.find(node.name, node.function)

    def has_rotated_loop(self) -> bool:
        """Whether a new loop carries a new flag, as it does if its test has moved into its body."""
        after, dialect = self.after, dialect_of(self.after)

        def is_new_loop(node: Node) -> bool:
            if node.id in self.original and self.original[node.id].op == node.op:
                return False
            return isinstance(loop := dialect.control(after, node), Loop) and loop.test is not None

        inputs = (value for node in filter(is_new_loop, after.by_id.values()) for value in node.inputs)
        new = (value for value in inputs if value.node not in self.original)
        return any(
            dialect.traits(after[each.node]).constant and output_type(after, each) == BOOL for each in new
        )

    def _labels(self) -> tuple[dict[int, str], dict[int, str]]:
        """If one node that makes state or random numbers has no match, all of its op go unlabelled."""
        unmatched = {node.op: node for node in self.after.by_id.values() if node.id not in self.original}
        unlabelled = {op for op, node in unmatched.items() if is_source_of_state(self.after, node)}
        before = {
            node.id: f"{node.function}/{node.name}" if node.function else node.name
            for node in self.before.by_id.values()
            if node.op not in unlabelled
        }
        return before, {node_id: before[old.id] for node_id, old in self.original.items() if old.id in before}


def _is_version_of(old: Node | None, new: Node) -> bool:
    return old is not None and (old is new or (old.attrs is new.attrs and old.name == new.name))
