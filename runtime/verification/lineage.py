"""Which node of the original graph each node of the rewritten graph stands for."""

from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.ops import op_def
from ...graph import Graph, Node
from ...graph.dtypes import BOOL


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
        """Whether a new While carries a new flag, as it does if its test has moved into its body."""
        whiles = (node for node in self.after.by_id.values() if node.op in kinds.WHILE)
        new = (
            node for node in whiles if node.id not in self.original or self.original[node.id].op != node.op
        )
        inputs = (self.after[src] for node in new for src, _ in node.inputs if src not in self.original)
        return any(each.op in kinds.CONST and each.attrs.get("dtype") == BOOL for each in inputs)

    def _labels(self) -> tuple[dict[int, str], dict[int, str]]:
        """If one node that makes state or random numbers has no match, all of its op go unlabelled."""
        strangers = {node.op: node for node in self.after.by_id.values() if node.id not in self.original}
        unlabelled = {op for op, node in strangers.items() if _is_source_of_state(self.after, node)}
        before = {
            node.id: f"{node.function}/{node.name}" if node.function else node.name
            for node in self.before.by_id.values()
            if node.op not in unlabelled
        }
        return before, {node_id: before[old.id] for node_id, old in self.original.items() if old.id in before}


def _is_version_of(old: Node | None, new: Node) -> bool:
    return old is not None and (old is new or (old.attrs is new.attrs and old.name == new.name))


def _is_source_of_state(graph: Graph, node: Node) -> bool:
    definition = op_def(graph, node.op)
    return definition is not None and definition.is_stateful and "Variable" not in node.op
