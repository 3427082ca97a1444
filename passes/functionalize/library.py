"""What the two passes share while they add functions to a graph."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ...graph import Node, Output
from ...graph.dtypes import DType
from ...graph.ops import output_type
from ...graph.values import FunctionRef, Shape
from ..colocation_names import colocation_targets, forget_targets, mend_colocation
from ..cond_states.flow import VARIABLES
from ..engine import Context
from .effects import Weights
from .obstacles import Obstacles
from .references import References

UNKNOWN_SHAPE = Shape(None)
_COMPILER_MARKS = (
    "_xla_compile_id",
    "_tpu_replicate",
    "_xla_outside_compilation",
    "_XlaCompile",
    "_XlaScope",
)


class Library:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.graph = ctx, ctx.graph
        self.original = ctx.graph.fork()
        """The graph as the pass found it, with the analyses cached for it."""
        self.weights = Weights(ctx.graph)
        self.references = References(ctx.graph)
        self.obstacles = Obstacles(ctx.graph, self.references)
        self.added: list[str] = []
        self.removed: list[Node] = []
        """The computations that were taken out."""
        self._counts: Counter[str] = Counter()
        self._devices: dict[str, tuple[set[str], set[str]]] = {}

    def fresh_name(self, stem: str) -> str:
        while True:
            self._counts[stem] += 1
            if (name := f"_functionalize_{stem}_{self._counts[stem]}") not in self.graph.functions:
                self.added.append(name)
                return name

    def type_of(self, tensor: Output) -> DType:
        return output_type(self.graph, tensor).base

    def placement(self, like: Node, functions: Sequence[str]) -> tuple[str, dict[str, Any]]:
        """The device, and the attributes about placing, for a node that calls `functions`.

        TensorFlow runs a whole function on its caller's device unless told to lower the caller again.
        """
        attrs = {mark: like.attrs[mark] for mark in _COMPILER_MARKS if mark in like.attrs}
        asked, holding = (set().union(*each) for each in zip(*map(self._devices_in, functions), strict=True))
        # A redeclared variable that names no device must not inherit one that its original lacks.
        device = "" if "" in holding else like.device
        if asked - {"", device}:
            attrs["_lower_using_switch_merge"] = True
        return device, attrs

    def _devices_in(self, function: str) -> tuple[set[str], set[str]]:
        """The devices that a function's nodes ask for, and those that hold its variables."""
        if function not in self._devices:
            asked, holding = self._devices[function] = set(), set()
            pending = [function]
            for name in pending:
                for node in self.graph.nodes(name) if name in self.graph.functions else ():
                    asked.add(node.device)
                    if node.op in VARIABLES:
                        holding.add(node.device)
                    for callee in _parts(node):
                        if callee in self._devices:
                            asked |= self._devices[callee][0]
                            holding |= self._devices[callee][1]
                        elif callee not in pending:
                            pending.append(callee)
        return self._devices[function]

    def finish(self) -> None:
        """Make every `_class` name only nodes that are still beside it, and say what was removed."""
        if self.removed:
            template = "Removed, as stateless and either dead or unread in a branch or loop: {}."
            self.ctx.report("note", "unused-removed", template, self.removed)
        if not self.graph.journal.edits:
            return
        with self.ctx.phase("Repair the colocation of what has moved."):
            for function in self.added:
                nodes = [node for node in self.graph.nodes(function) if "_class" in node.attrs]
                named = {name for node in nodes for name in colocation_targets(node)}
                forget_targets(self.ctx, nodes, {n for n in named if self.graph.find(n, function) is None})
            mend_colocation(self.ctx)


def _parts(node: Node) -> Iterable[str]:
    if node.op not in ("If", "While", "Case"):
        return ()
    values = (value for _, value in node.attrs.function_valued())
    return [ref.name for each in values for ref in ((each,) if isinstance(each, FunctionRef) else each)]


def recorded_shape(node: Node) -> Shape:
    """The shape of a node's first output, if the file gives it."""
    shapes = node.attr("_output_shapes", ())
    return shapes[0] if shapes and isinstance(shapes[0], Shape) else UNKNOWN_SHAPE
