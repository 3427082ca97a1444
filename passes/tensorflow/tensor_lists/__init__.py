"""TensorArrays to TensorLists, in frames and in functions alike.

1. The list takes the place of the array's flow, which already goes through every loop and branch that the
   array does. The handle, and all that handed it on, is removed.
2. Each op on the array becomes its twin on lists, and keeps its name. An array of dynamic size is resized
   before each write.
3. A scatter that fills a new array becomes TensorListFromTensor, and a gather of all of it TensorListStack.

An array is left whole, with a warning, if a list would behave otherwise (see `arrays`). Runs that failed
may now succeed: a list lets an element be written or read twice. Linear, for each loop around an array.
"""

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.dtypes import INT64, UNKNOWN, VARIANT
from ....graph.values import Shape
from ...engine import Context, rewrite
from ..builder import Builder, constant_of
from ..colocation_names import mend_colocation
from ..forwarding import is_awaited, retype, stop_forwarding
from .arrays import CLOSE, TensorArray, find_arrays

_OLD_ARRAYS = ("TensorArray", "TensorArrayV2")
_DEEPEST_COMPARISON = 8


@rewrite("tensor-lists")
def tensor_lists(ctx: Context) -> None:
    """Turn TensorArrays into TensorLists, which are values and so can be converted."""
    graph, arrays = ctx.graph, find_arrays(ctx.before)
    if not arrays:
        ctx.step("The graph has no TensorArrayV3, so there is nothing to convert.")
    handles: set[Output] = set()
    unread: list[int] = []
    for array in arrays:
        if array.obstacle:
            clause, *args = array.obstacle
            ctx.report(
                "warning", "array-left", f"{{}} stays a TensorArray, because {clause}.", array.node, *args
            )
            continue
        with ctx.phase("Convert the array {}.", array.node):
            _Conversion(ctx, array).run()
        if is_awaited(graph, array.handles):
            retype(graph, array.handles, VARIANT)  # They now hand on the empty list, which nothing reads.
        else:
            handles |= array.handles
        unread += [array.node.id, *(source.node for node in array.accesses for source in node.inputs[1:-1])]
    if handles:
        stop_forwarding(graph, handles)
        ctx.step("Nothing uses the handles any more, so all that handed them on is removed.", kind="remove")
    graph.redirect({each.node.out(1): each.node.out() for each in arrays if not each.obstacle})
    _remove_unread(graph, unread)
    for node in graph.all_nodes():
        if node.op in _OLD_ARRAYS:
            template = (
                "{} stays as it is, because {} is from before TensorFlow 1.0, and has no flow of its own."
            )
            ctx.report("warning", "array-left", template, node, node.op)
    mend_colocation(ctx)


def _remove_unread(graph: Graph, candidates: list[int]) -> None:
    """What only a gather or a scatter of the whole array needed."""
    wanted = graph.nodes_named(graph.info.wanted())
    while candidates:
        node_id = candidates.pop()
        if node_id in graph and not graph.has_consumers(node_id) and node_id not in wanted:
            node = graph[node_id]
            if node.op in ("Range", "Const", "TensorListLength", "TensorListReserve"):
                graph.remove(node)
                candidates += [source.node for source in node.inputs]


class _Conversion:
    def __init__(self, ctx: Context, array: TensorArray) -> None:
        self.ctx, self.graph, self.array = ctx, ctx.graph, array
        self.dtype = array.node.attr("dtype", UNKNOWN)
        self.shape = array.node.attr("element_shape", Shape(None))
        self.grows = array.node.attr("dynamic_size", False)

    def run(self) -> None:
        ctx, array = self.ctx, self.array
        retype(self.graph, array.flows, VARIANT)
        build = self.builder(array.node)
        shape = self.element_shape(build, array.node)
        made = build.become("TensorListReserve", shape, array.node.inputs[0], element_dtype=self.dtype)
        ctx.step("{} becomes a list of {}, which goes wherever its flow went.", made, self.dtype, kind="list")
        for node in array.accesses:
            new = self.convert(self.builder(node), node)
            ctx.step("The {} {} becomes a {}.", node.op, new, new.op, kind="access")

    def builder(self, node: Node) -> Builder:
        return Builder(self.graph, node, self.ctx.before)

    def convert(self, build: Builder, node: Node) -> Node:
        if node.op == CLOSE:
            return build.become("NoOp")
        _, *operands, items = node.inputs
        typed = {"element_dtype": self.dtype}
        match node.op:
            case "TensorArraySizeV3":
                return build.become("TensorListLength", items)
            case "TensorArrayReadV3":
                return build.become(
                    "TensorListGetItem", items, *operands, self.element_shape(build, node), **typed
                )
            case "TensorArrayGatherV3" if self.gathers_all(node):
                return build.become("TensorListStack", items, self.element_shape(build, node), **typed)
            case "TensorArrayGatherV3":
                return build.become(
                    "TensorListGather", items, *operands, self.element_shape(build, node), **typed
                )
            case "TensorArrayConcatV3":
                rest = node.attr("element_shape_except0", Shape(None)).dims
                shape = self.element_shape(build, node) if rest is None else [-1, *rest]
                return build.become("TensorListConcatV2", items, shape, build.constant([], INT64), **typed)
            case "TensorArrayWriteV3":
                if self.grows:
                    needed = build.op("AddV2", operands[0], 1)
                    size = build.op("Maximum", build.op("TensorListLength", items), needed)
                    items = build.op("TensorListResize", items, size)
                return build.become("TensorListSetItem", items, *operands, **typed)
            case "TensorArrayScatterV3" if self.fills_new_array(node):
                return build.become(
                    "TensorListFromTensor", operands[1], self.element_shape(build, node), **typed
                )
            case "TensorArrayScatterV3":
                return build.become("TensorListScatterIntoExistingList", items, *reversed(operands), **typed)
            case _:  # A split writes every element.
                return build.become("TensorListSplit", operands[0], -1, operands[1], **typed)

    def element_shape(self, build: Builder, node: Node) -> Output:
        """A gather may know more than the array. An unknown rank is written as the scalar -1."""
        dims = node.attr("element_shape", Shape(None)).dims
        dims = self.shape.dims if dims is None else dims
        return build.constant(-1 if dims is None else list(dims))

    def gathers_all(self, gather: Node) -> bool:
        before = self.ctx.before
        count = _count_of_range(before, gather.inputs[1])
        if count is None:
            return False
        size = before[count.node]
        if size.op == "TensorArraySizeV3" and size.inputs[1] == gather.inputs[2]:
            return True
        return not self.grows and _are_equal(before, count, self.array.node.inputs[0])

    def fills_new_array(self, scatter: Node) -> bool:
        before, size = self.ctx.before, self.array.node.inputs[0]
        count = _count_of_range(before, scatter.inputs[1])
        if count is None or scatter.inputs[3] != self.array.node.out(1):
            return False
        return _are_equal(before, count, size) or (self.grows and _number(before, size) == 0)


def _number(graph: Graph, value: Output) -> int | None:
    """A constant size, which TensorFlow writes as a scalar or as one item of a constant shape."""
    node = graph[value.node]
    if node.op == "StridedSlice" and node.attr("shrink_axis_mask", 0) == 1 and len(node.inputs) == 4:
        shape, begin = (constant_of(graph, source) for source in node.inputs[:2])
        places = [[at] for at in range(len(shape))] if isinstance(shape, list) else []
        return shape[begin[0]] if begin in places and isinstance(shape[0], int) else None
    number = constant_of(graph, value)
    return number if isinstance(number, int) else None


def _count_of_range(graph: Graph, indices: Output) -> Output | None:
    """`n`, if the indices are `range(0, n, 1)`."""
    node = graph[indices.node]
    if node.op != "Range" or len(node.inputs) != 3:
        return None
    start, limit, step = node.inputs
    return limit if (_number(graph, start), _number(graph, step)) == (0, 1) else None


def _are_equal(graph: Graph, left: Output, right: Output, depth: int = _DEEPEST_COMPARISON) -> bool:
    """Whether two sizes are the same value, or are taken from the same shape in the same way."""
    if left == right or _number(graph, left) == _number(graph, right) is not None:
        return True
    one, other = graph[left.node], graph[right.node]
    return (
        depth > 0
        and one.op == other.op
        and one.op in {*kinds.CONST, "Shape", "StridedSlice"}
        and one.attrs == other.attrs
        and len(one.inputs) == len(other.inputs)
        and all(_are_equal(graph, a, b, depth - 1) for a, b in zip(one.inputs, other.inputs, strict=True))
    )
