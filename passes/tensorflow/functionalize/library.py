"""What the two passes share while they add functions to a graph."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ....dialects.effects import EffectLevels
from ....dialects.ports import output_type
from ....dialects.tensorflow.storage import unique_shared_name
from ....graph import Node, Output
from ....graph.dialect import EffectLevel
from ....graph.dtypes import UNKNOWN, DType
from ....graph.naming import unused_name
from ....graph.node import ARGUMENT
from ....graph.reach import reach
from ....graph.values import Shape
from ...engine import Context
from ..colocation_names import colocation_targets, forget_targets, tied_nodes
from ..cond_states.flow import VARIABLES
from .naming import digest_of
from .obstacles import Obstacles
from .placement import Placement
from .references import References, storage

UNKNOWN_SHAPE = Shape(None)
_TYPED_BY_T = frozenset({"Identity", ARGUMENT})


class Library:
    def __init__(self, ctx: Context, settings: object = (), variables: str = "name") -> None:
        """`settings` are the pass's options, on which the new functions depend too."""
        self.ctx, self.graph, self._settings = ctx, ctx.graph, settings
        self.original = ctx.before
        """The graph as the pass found it, with the analyses cached for it."""
        self.levels = EffectLevels(ctx.graph)
        self.placement = Placement(ctx.graph, self.stateful)
        self.references = References(ctx.graph)
        self.obstacles = Obstacles(ctx.graph, self.references, may_name_variables=variables == "name")
        self.added: list[str] = []
        self.removed: list[Node] = []
        """The computations that were taken out."""
        self.joined: list[list[int]] = []
        """For each new If or While, the nodes whose values it now computes together."""
        self._redeclared: dict[tuple[str, str], Node] = {}
        self._pure_ops: set[str] = set()
        self._stems: dict[str, int] = {}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.original, self._settings)

    @cached_property
    def needed(self) -> dict[str, set[int]]:
        """The nodes that the user's fetches need, or else those that each signature does."""
        graph, info = self.original, self.original.info
        groups = {f"the signature ‘{each.name}’": each.outputs.values() for each in info.signatures}
        labels = {
            frozenset(graph.nodes_named(tensors)): label
            for label, tensors in ({"the run": info.fetches} if info.fetches else groups).items()
        }
        return {
            label: reach(roots, lambda n: graph[n].producers()) for roots, label in labels.items() if roots
        }

    def fresh_name(self, stem: str) -> str:
        while True:
            if (name := f"{unused_name(stem, self._stems)}_{self.digest}") not in self.graph.functions:
                self.added.append(name)
                return name

    def stateful(self, nodes: Iterable[Node]) -> list[Node]:
        """Those that are not pure. Most are known to be pure by their op alone."""
        found, pure = [], self._pure_ops
        for node in (node for node in nodes if node.op not in pure):
            if self.levels.of(node) > EffectLevel.PURE:
                found.append(node)
            elif not self.levels.is_call(node):
                pure.add(node.op)
        return found

    def effects(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in self.stateful(nodes) if self.levels.of(node) is EffectLevel.EFFECT]

    def type_of(self, tensor: Output) -> DType:
        node = self.graph[tensor.node]
        if node.op in _TYPED_BY_T and (dtype := node.attr("T", UNKNOWN)):
            return dtype.base
        ports = self.obstacles.outputs(node) or ()
        known = tensor.port < len(ports) and ports[tensor.port].dtype
        dtype = known or output_type(self.graph, tensor)
        if not dtype and tensor.node in self.original:  # A Switch that is gone may have said.
            dtype = output_type(self.original, tensor)
        return dtype.base

    def redeclaration(self, variable: Node, is_run: bool = True) -> dict[str, Any]:
        """The fields of a node that names the same storage as `variable`."""
        if is_run:
            self._redeclared.setdefault(storage(variable), variable)
        attrs = variable.attrs.without("_class").updated(shared_name=self._shared_name(variable))
        return {"op": variable.op, "device": variable.device, "attrs": attrs}

    def _shared_name(self, variable: Node) -> str:
        given = variable.attr("shared_name", "")
        return (
            given
            if given and storage(variable) not in self._unnamed
            else unique_shared_name(variable, self.digest)
        )

    @cached_property
    def _unnamed(self) -> set[tuple[str, str]]:
        """The variables that some node declares by its own name alone."""
        nodes = self.original.by_id.values()
        return {storage(node) for node in nodes if node.op in VARIABLES and not node.attr("shared_name", "")}

    def _name_redeclared(self) -> None:
        """Give all declarations of a variable one `shared_name`, and say so once over both passes."""
        if not self._redeclared:
            return
        for node in sorted(node for node in self.graph.by_id.values() if node.op in VARIABLES):
            if storage(node) in self._redeclared:
                self.graph.update(node, attrs=node.attrs.updated(shared_name=self._shared_name(node)))
        noted = {storage(n) for n in self.original.by_id.values() if n.op in VARIABLES and n.origins}
        template = "A function cannot take a reference, so it declares {} again, by the shared_name ‘{}’."
        caveat = (
            " That name is new: if you import this one file twice into a graph, both will use one variable."
            " To keep them two, use functionalize{variables=leave}."
        )
        for key, variable in self._redeclared.items():
            if key in self._unnamed or key not in noted:
                text = template + caveat * (key in self._unnamed)
                self.ctx.report("note", "variable-redeclared", text, variable, self._shared_name(variable))

    def finish(self) -> None:
        """Say what was declared again or removed, and make every `_class` name only nodes beside it."""
        self._name_redeclared()
        if self.added:
            self.placement.avoid_stale_kernels(self.ctx, self.levels)
        if self.removed:
            template = "Removed, as stateless and either dead or unread in a branch or loop: {}."
            self.ctx.report("note", "unused-removed", template, self.removed)
        if self.graph.journal.edits and (tied := tied_nodes(self.graph)):
            with self.ctx.phase("Repair the colocation of what has moved."):
                self._mend_colocation(tied)

    def _mend_colocation(self, tied: dict[str, list[int]]) -> None:
        """A new function forgets all names from elsewhere; an old body, only those that it has lost."""
        new = dict.fromkeys(function for function in self.added if function in tied)
        for function in new | tied:
            nodes = [self.graph[node_id] for node_id in tied[function]]
            named = {name for node in nodes for name in colocation_targets(node)}
            absent = (name for name in named if self.graph.find(name, function) is None)
            if gone := {name for name in absent if function in new or self.original.find(name, function)}:
                forget_targets(self.ctx, nodes, gone)
