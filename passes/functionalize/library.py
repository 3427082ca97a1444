"""What the two passes share while they add functions to a graph."""

from collections import Counter

from ...graph import Node, Output
from ...graph.dtypes import UNKNOWN, DType
from ...graph.node import ARGUMENT
from ...graph.ops import output_type
from ...graph.values import Shape
from ..colocation_names import colocation_targets, forget_targets, mend_colocation
from ..engine import Context
from .effects import Weights
from .obstacles import Obstacles
from .placement import Placement
from .references import References

UNKNOWN_SHAPE = Shape(None)
_TYPED_BY_T = frozenset({"Identity", ARGUMENT})


class Library:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.graph = ctx, ctx.graph
        self.original = ctx.graph.fork()
        """The graph as the pass found it, with the analyses cached for it."""
        self.weights = Weights(ctx.graph)
        self.placement = Placement(ctx.graph, self.weights)
        self.references = References(ctx.graph)
        self.obstacles = Obstacles(ctx.graph, self.references)
        self.added: list[str] = []
        self.removed: list[Node] = []
        """The computations that were taken out."""
        self._counts: Counter[str] = Counter()

    def fresh_name(self, stem: str) -> str:
        while True:
            self._counts[stem] += 1
            if (name := f"_functionalize_{stem}_{self._counts[stem]}") not in self.graph.functions:
                self.added.append(name)
                return name

    def type_of(self, tensor: Output) -> DType:
        node = self.graph[tensor.node]
        if node.op in _TYPED_BY_T and (dtype := node.attr("T", UNKNOWN)):
            return dtype.base
        ports = self.obstacles.outputs(node) or ()
        known = tensor.port < len(ports) and ports[tensor.port].dtype
        return (known or output_type(self.graph, tensor)).base

    def finish(self) -> None:
        """Make every `_class` name only nodes that are still beside it, and say what was removed."""
        if self.removed:
            template = "Removed, as stateless and either dead or unread in a branch or loop: {}."
            self.ctx.report("note", "unused-removed", template, self.removed)
        if not self.graph.journal.edits or not any(
            "_class" in node.attrs for node in self.graph.by_id.values()
        ):
            return
        with self.ctx.phase("Repair the colocation of what has moved."):
            for function in self.added:
                nodes = [node for node in self.graph.nodes(function) if "_class" in node.attrs]
                named = {name for node in nodes for name in colocation_targets(node)}
                forget_targets(self.ctx, nodes, {n for n in named if self.graph.find(n, function) is None})
            mend_colocation(self.ctx)


def recorded_shape(node: Node) -> Shape:
    """The shape of a node's first output, if the file gives it."""
    shapes = node.attr("_output_shapes", ())
    return shapes[0] if shapes and isinstance(shapes[0], Shape) else UNKNOWN_SHAPE
