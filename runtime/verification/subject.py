"""What a test of two graphs compares, and all that is known of them before anything runs."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...dialects import dialect_of
from ...dialects.types import types_of
from ...graph import TOP, Graph, Narrator, Node
from ...graph.dtypes import BOOL
from ...graph.reach import reach
from ...isolation.extras import TENSORFLOW
from ..borrowing import can_borrow
from ..feeds import fetched_node, resolve_feeds
from ..frameworks.checkpoints import variable_values
from ..survey import ROOT, survey_of
from .edits import Edits
from .inputs import Numbers, constants_in
from .lineage import Lineage
from .scope import named_scope, nodes_in_scope, ops_without_kernels, sink_scope
from .tolerances import Tolerances
from .verdict import Verdict
from .watching import Watched


class Request(NamedTuple):
    fetches: tuple[str, ...]
    feeds: Mapping[str, Any]
    init: tuple[str, ...] | None
    runs: int
    seed: int
    tolerances: Tolerances
    narrator: Narrator
    uses_checkpoints: bool = False
    """Whether each graph's variables hold what its own checkpoint gives them, and not drawn numbers."""


class Subject:
    def __init__(self, before: Graph, after: Graph, request: Request, matched: Collection[int]) -> None:
        self.before, self.after, self.request = before, after, request
        self.lineage, self.traits = Lineage(before, after), dialect_of(before).traits
        fetches = request.fetches
        self.scope = named_scope(before, after, fetches) if fetches else sink_scope(self.lineage, ())
        if self.scope.lost:
            return
        self.old_nodes = nodes_in_scope(before, self.scope.before)
        self.new_nodes = nodes_in_scope(
            after, tuple(f"^{after[fetched_node(after, t)].name}" for t in self.scope.after)
        )
        sides = ((before, self.old_nodes), (after, self.new_nodes))
        self.opaque_ops = {op for graph, nodes in sides for op in ops_without_kernels(graph, nodes)}
        self.can_borrow = any(
            can_borrow(g, n) for g, nodes in sides for n in nodes if n.op in self.opaque_ops
        )
        self.weights = variable_values(before) if request.uses_checkpoints else self._frozen_weights()
        self.new_weights = variable_values(after) if request.uses_checkpoints else self.weights
        self.init = self._default_init() if request.init is None else request.init
        if self.init and not fetches and (rest := sink_scope(self.lineage, self.init)).before:
            self.scope = rest
        initializers = tuple(f"^{name}" for name in self.init if after.find(name))
        new_nodes = {node.id: node for node in (*self.new_nodes, *nodes_in_scope(after, initializers))}
        trusted = self._trusted(matched, new_nodes.values())
        self.edits = Edits(self.lineage, self.old_nodes, list(new_nodes.values()), trusted)
        self.numbers = Numbers(constants_in(self.edits.nearby()))
        self.fixed = resolve_feeds(before, request.feeds)

    def _trusted(self, matched: Collection[int], nodes: Iterable[Node]) -> set[int]:
        """A node that does what some old node does may be the wrong one, unless its readers match too."""
        after = self.after

        def handed_on(node_id: int) -> list[int]:
            traits = self.traits(node := after[node_id])
            return node.producers() if traits.forwards or traits.steers or node.is_implicit else []

        read = (src for node in nodes if node.id not in matched for src in node.producers())
        fetched = (fetched_node(after, name) for name in self.scope.after)
        return set(matched) - reach([*read, *fetched], handed_on) if matched else set()

    def _default_init(self) -> tuple[str, ...]:
        found = self.before.find("init"), self.after.find("init")
        is_usable = all(node and self.traits(node).no_op for node in found)
        return ("init",) if is_usable and not self.opaque_ops and not self.weights else ()

    def _frozen_weights(self) -> dict[str, Any]:
        """Once a variable has become something else, only the checkpoint's values can be compared."""

        def is_frozen(node: Node) -> bool:
            twin = self.lineage.survivors.get(node.id)
            return self.traits(node).weight and not (twin and self.traits(twin).weight)

        frozen = list(filter(is_frozen, self.old_nodes))
        stored = variable_values(self.before) if frozen and TENSORFLOW.is_installed else {}
        return {node.name: stored.get(node.name) for node in frozen}

    def verdict_without_runs(self) -> Verdict | None:
        if lost := self.scope.lost:
            return Verdict("differs", f"Differs: `{lost[0].name}` can no longer be fetched.", subjects=lost)
        if not self.scope.before:
            return Verdict("inconclusive", "Inconclusive: the graph has no outputs to compare.")
        needed = {node.name for node in self.old_nodes if not node.function}
        for node in self.new_nodes:
            if self.must_be_fed(self.after, node) and node.name not in needed:
                return Verdict("differs", f"Differs: `{node.name}` must now be fed.", subjects=(node,))
        return None

    def must_be_fed(self, graph: Graph, node: Node) -> bool:
        return self.can_be_fed(graph, node) and not node.inputs and graph.has_consumers(node)

    def can_be_fed(self, graph: Graph, node: Node) -> bool:
        is_input = self.traits(node).input and node.function == TOP and "index" not in node.attrs
        return is_input and survey_of(graph, TOP).frame_of.get(node.id) == ROOT

    def watched(self) -> tuple[Watched, Watched]:
        """Changed nodes with two operands may have a threshold, as a minimum does. So has a comparison."""
        edits, types = self.edits, types_of(self.before)
        old_pairs = {
            node.id
            for node in self._binary(self.old_nodes)
            if node.id in edits.replaced or getattr(types.of(node.out()), "dtype", None) == BOOL
        }
        new_pairs = {node.id for node in self._binary(edits.changed.values())}
        old_terms = {node.id for node in edits.terms.values()}
        return Watched(edits.replaced, old_terms, old_pairs), Watched(edits.changed, edits.terms, new_pairs)

    def _binary(self, nodes: Iterable[Node]) -> Iterable[Node]:
        return (node for node in nodes if len(node.inputs) == 2 and not self.traits(node).steers)
