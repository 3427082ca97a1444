"""TensorLists to plain tensors, with one row for each element.

TFLite converts a list only if its elements' shape is a constant. tf2onnx converts only a list that one loop
reads, or fills in the order of its trips, and assumes that order without checking it.

1. The rank of the elements, and those of their sizes that never vary, come from shape inference.
2. A size that is known only at run time starts as 1, and the first write widens the rows to it.
3. If the elements may differ in shape, the rows are padded to the largest, and a second tensor, which goes
   wherever the first does, holds each element's own shape.

A list is left whole, with a warning, if its elements' rank is unknown or an op on it has no counterpart. A
write copies the tensor, as in TFLite's own conversion, so a loop that fills n rows takes time in n squared.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....dialects.ports import input_count, output_type
from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ....graph.dtypes import INT32, INT64, UNKNOWN, DType
from ....graph.reach import follow, reach
from ....graph.values import Shape
from ...engine import Context, rewrite
from ..builder import Builder, Operand, constant_of
from ..colocation_names import mend_colocation
from ..forwarding import Forwarding, connect_companions, forward_beside, retype
from . import rows as on_rows
from .shapes import shapes_of

_MAKE_EMPTY = frozenset({"TensorListReserve", "EmptyTensorList"})
_MAKE_FULL = frozenset(
    {"TensorListFromTensor", "TensorListSplit", "TensorListScatter", "TensorListScatterV2"}
)
_ADD = frozenset({"TensorListSetItem", "TensorListPushBack", "TensorListScatterIntoExistingList"})
_CHANGE = _ADD | {"TensorListResize", "TensorListPopBack"}
_READ_SOME = frozenset({"TensorListGetItem", "TensorListGather", "TensorListConcatV2", "TensorListPopBack"})
_READ = _READ_SOME | {"TensorListStack", "TensorListLength"}
MAKES_LIST = _MAKE_EMPTY | _MAKE_FULL


@dataclass
class _List:
    """All the versions of one list."""

    values: set[Output]
    ops: list[Node]
    dtype: DType
    dims: tuple[int, ...] | None

    @property
    def may_be_ragged(self) -> bool:
        """A stack of elements that differ in shape fails, so a list that is only stacked has none."""
        sources = [node.op for node in self.ops if node.op in _MAKE_FULL or node.op in _ADD]
        if -1 not in (self.dims or ()) or sources == ["TensorListFromTensor"]:
            return False
        return any(node.op in _READ_SOME or node.op == "TensorListSplit" for node in self.ops)


@rewrite("dense-lists")
def dense_lists(ctx: Context) -> None:
    """Turn TensorLists into plain tensors, on which a converter needs no special support."""
    graph = ctx.graph
    if not any(node.op in MAKES_LIST for node in graph.all_nodes()):
        ctx.step("The graph has no TensorList, so there is nothing to convert.")
        return
    shapes, forwarding = shapes_of(ctx), Forwarding(ctx.before)
    for items in _lists(forwarding, shapes):
        made = [node for node in items.ops if node.op in MAKES_LIST]
        if obstacle := next(_obstacles(forwarding, items), None):
            clause, *args = obstacle
            ctx.report("warning", "list-left", f"{{}} stays a list, because {clause}.", made, *args)
            continue
        with ctx.phase("Convert the list {}, whose elements are {}{}.", made, items.dtype, Shape(items.dims)):
            _Conversion(ctx, forwarding, items, shapes).run()
    mend_colocation(ctx)


def _lists(forwarding: Forwarding, shapes: Mapping[Output, Shape]) -> Iterator[_List]:
    from ....runtime.frameworks.tensorflow_shapes import widest

    graph, seen = forwarding.graph, set[Output]()

    def versions(value: Output) -> Iterator[Output]:
        yield from forwarding.neighbours(value)
        yield from (Output(use.dst) for use in forwarding.uses([value]) if graph[use.dst].op in _CHANGE)
        if graph[value.node].op in _CHANGE:
            yield from graph[value.node].inputs[:1]

    for start in graph.all_nodes():
        if start.op in MAKES_LIST and start.out() in shapes and start.out() not in seen:
            values = reach([start.out()], versions)
            seen |= values
            ids = {value.node for value in forwarding.origins(values)}
            ids |= {edge.dst for edge in forwarding.uses(values)}
            ops = [graph[node] for node in sorted(ids)]
            written = [node for node in ops if node.op in _MAKE_FULL or node.op in _ADD] or [start]
            dims = widest(shapes.get(node.out(), Shape(None)).dims for node in written)
            if dims is None and ops == [start]:  # Only control edges keep it, so it needs no elements.
                dims = ()
            yield _List(values, ops, start.attr("element_dtype", UNKNOWN), dims)


def _obstacles(forwarding: Forwarding, items: _List) -> Iterator[tuple[Any, ...]]:
    graph = forwarding.graph
    for node in items.ops:
        if node.op not in MAKES_LIST | _CHANGE | _READ:
            yield ("{} is a {}, which has no counterpart on tensors", node, node.op)
        elif input_count(graph, node) != len(node.inputs):
            yield ("{} has the wrong number of inputs", node)
        elif node.attr("element_dtype", items.dtype) != items.dtype or str(items.dtype) == "variant":
            yield ("the elements of {} are lists, or of another type", node)
    for node in (graph[value.node] for value in sorted(items.values)):
        if node.op in kinds.CONTROL_FLOW:
            yield ("it goes through {}; run `functionalize` first", node)
        elif node.op in graph.functions:
            yield ("it comes back from the call {}; run `inline-calls` first", node)
    for tensor in graph.find_tensors(graph.info.wanted()):
        if tensor in items.values:
            yield ("{} is fetched, and would change its type", graph[tensor.node])
    if items.dims is None:
        yield ("the rank of its elements is unknown, or varies. Give the model's inputs shapes",)


class _Conversion:
    """`rows` stands for the list, and `sizes`, if the list may be ragged, for the shapes of its elements.

    The shape of an element that was never written is all -1, which to Slice means the whole row.
    """

    def __init__(
        self, ctx: Context, forwarding: Forwarding, items: _List, shapes: Mapping[Output, Shape]
    ) -> None:
        self.ctx, self.graph, self.forwarding = ctx, ctx.graph, forwarding
        self.items, self.shapes = items, shapes
        self.dims, self.is_ragged = items.dims or (), items.may_be_ragged
        self.sizes: dict[Output, Output] = {}

    def run(self) -> None:
        graph, values = self.graph, self.items.values
        retype(graph, values, self.items.dtype)
        if self.is_ragged:
            self.ctx.step("Its elements may differ in shape, so a second tensor holds their shapes.")
            self.sizes = forward_beside(graph, values, INT32, "_shapes")
            # Made ahead, since one op may be converted before another that it reads.
            for node in (node for node in self.items.ops if node.out() in values):
                name, place = f"{node.name}/shapes", {"function": node.function, "origins": [node.id]}
                self.sizes[node.out()] = graph.add(name, "Identity", attrs={"T": INT32}, **place).out()
            ends: dict[Output, Output] = {}
            self.sizes |= {value: self.sizes[follow(value, self.source_of, ends)] for value in sorted(values)}
        for node in self.items.ops:
            if node.out() in values:  # So that its readers see the new type, whichever comes first.
                graph.update(node, op="Identity", attrs={"T": self.items.dtype})
        for node in self.items.ops:
            self.convert(node._replace(inputs=graph[node].inputs))
            self.ctx.step("The {} {} now works on the rows of a tensor.", node.op, node, kind="access")
        if self.is_ragged:
            connect_companions(graph, values, self.sizes)

    def source_of(self, value: Output) -> Output | None:
        return None if value in self.sizes else self.forwarding.backward(value)[0]

    def convert(self, node: Node) -> None:
        graph, build = self.graph, Builder(self.graph, node)
        if node.op in MAKES_LIST:
            rows, sizes = self.make(build, node)
        else:
            rows, sizes = node.inputs[0], self.sizes.get(node.inputs[0])
        if node.op in ("TensorListPopBack", "TensorListConcatV2") and 1 in graph.ports_read(node):
            graph.redirect({node.out(1): self.second_output(build, node, rows, sizes)})
        if node.op in _CHANGE:
            rows, sizes = self.change(build, node, rows, sizes)
        if node.out() not in self.items.values:
            known = {"_output_shapes": (self.shapes.get(node.out(), Shape(None)),)}
            build.become("Identity", self.read(build, node, rows, sizes), **known)
            return
        build.become("Identity", rows)
        if sizes:
            graph.update(self.sizes[node.out()].node, inputs=[sizes])

    def make(self, build: Builder, node: Node) -> tuple[Output, Output | None]:
        match node.op, node.inputs:
            case "TensorListReserve", (shape, count):
                return self.blank(build, count, shape)
            case "EmptyTensorList", (shape, _):
                return self.blank(build, 0, shape)
            case "TensorListFromTensor", (rows, _):
                return rows, self.shapes_of_rows(build, rows)
            case "TensorListSplit", (whole, _, lengths):
                return self.split(build, whole, build.cast(lengths, INT32))
            case _:
                new, indices, shape, *count = node.inputs
                blank = self.blank(build, build.op("Maximum", count[0], 0) if count else 0, shape)
                return self.scatter(build, *blank, indices, new)

    def change(
        self, build: Builder, node: Node, rows: Output, sizes: Output | None
    ) -> tuple[Output, Output | None]:
        match node.op, node.inputs[1:]:
            case "TensorListResize", (count,):
                return self.resize(build, rows, sizes, count)
            case "TensorListPopBack", _:
                return self.resize(build, rows, sizes, build.op("Sub", build.length(rows), 1))
            case "TensorListScatterIntoExistingList", (new, indices):
                return self.scatter(build, rows, sizes, indices, new)
            case "TensorListPushBack", (item,):
                rows, new, shape = self.fit(build, rows, self.as_row(build, item))
                return build.concat(rows, new), sizes and shape and build.concat(sizes, shape)
            case _:
                _, index, item = node.inputs
                if node.attr("resize_if_index_out_of_bounds", False):
                    count = build.op("Maximum", build.length(rows), build.op("AddV2", index, 1))
                    rows, sizes = self.resize(build, rows, sizes, count)
                rows, new, shape = self.fit(build, rows, self.as_row(build, item))
                sizes = sizes and shape and on_rows.with_row(build, sizes, index, shape)
                return on_rows.with_row(build, rows, index, new), sizes

    def read(self, build: Builder, node: Node, rows: Output, sizes: Output | None) -> Output:
        match node.op:
            case "TensorListLength":
                return build.length(rows)
            case "TensorListGetItem":
                return self.element(build, rows, sizes, node.inputs[1])
            case "TensorListGather":
                sizes = sizes and on_rows.take(build, sizes, node.inputs[1])
                return self.trimmed(build, on_rows.take(build, rows, node.inputs[1]), sizes)
            case "TensorListStack":
                return self.trimmed(build, rows, sizes)
            case _:
                joined = on_rows.flattened(build, self.trimmed(build, rows, sizes))
                if sizes is None:
                    return joined
                lengths = self.lengths(build, rows, sizes)
                places = build.op("Range", 0, build.op("Max", build.concat([0], lengths), 0), 1)
                is_used = build.op(
                    "Less", build.op("ExpandDims", places, 0), build.op("ExpandDims", lengths, 1)
                )
                used = build.op("Where", build.op("Reshape", is_used, [-1]))
                return on_rows.take(build, joined, build.op("Squeeze", used, squeeze_dims=(1,)))

    def second_output(self, build: Builder, node: Node, rows: Output, sizes: Output | None) -> Output:
        if node.op == "TensorListPopBack":
            return self.element(build, rows, sizes, build.op("Sub", build.length(rows), 1))
        return build.cast(self.lengths(build, rows, sizes), INT64)

    def blank(self, build: Builder, count: Operand, declared: Output) -> tuple[Output, Output | None]:
        shape: Operand = [abs(size) for size in self.dims]
        is_computed = constant_of(self.graph, declared) is None
        if -1 in self.dims and is_computed and self.shapes.get(declared) == Shape((len(self.dims),)):
            shape = build.op("Maximum", build.cast(declared, INT32), shape)
        sizes = on_rows.filled(build, count, [len(self.dims)], INT32, -1) if self.is_ragged else None
        return on_rows.filled(build, count, shape, self.items.dtype), sizes

    def resize(
        self, build: Builder, rows: Output, sizes: Output | None, count: Output
    ) -> tuple[Output, Output | None]:
        return on_rows.resized(build, rows, count), sizes and on_rows.resized(build, sizes, count, -1)

    def scatter(
        self, build: Builder, rows: Output, sizes: Output | None, indices: Output, new: Output
    ) -> tuple[Output, Output | None]:
        ends = build.concat(build.vector(build.length(rows)), build.op("AddV2", indices, 1))
        rows, sizes = self.resize(build, rows, sizes, build.op("Max", ends, 0))
        rows, new, shapes = self.fit(build, rows, new)
        sizes = sizes and shapes and on_rows.with_rows(build, sizes, indices, shapes)
        return on_rows.with_rows(build, rows, indices, new), sizes

    def split(self, build: Builder, whole: Output, lengths: Output) -> tuple[Output, Output | None]:
        starts = build.op("ExpandDims", build.op("Cumsum", lengths, 0, exclusive=True), 1)
        steps = build.op("ExpandDims", build.op("Range", 0, build.op("Max", lengths, 0), 1), 0)
        sources = build.op(
            "Minimum", build.op("AddV2", starts, steps), build.op("Sub", build.length(whole), 1)
        )
        rows, first = on_rows.take(build, whole, sources), [1] + [0] * (len(self.dims) - 1)
        if (sizes := self.shapes_of_rows(build, rows)) is None:
            return rows, None
        rest = build.op("Mul", sizes, [1 - each for each in first])
        return rows, build.op("AddV2", rest, build.op("Mul", build.op("ExpandDims", lengths, 1), first))

    def as_row(self, build: Builder, item: Output) -> Output:
        """An unknown op does not say what type it gives, but the list does."""
        return build.op("ExpandDims", item, 0, T=self.items.dtype)

    def fit(self, build: Builder, rows: Output, new: Output) -> tuple[Output, Output, Output | None]:
        """The old and the new rows in one shape, and the shapes that the new ones had."""
        if -1 not in self.dims:
            return rows, new, None
        shape = on_rows.row_shape(build, new)
        if not self.is_ragged:
            whole = build.concat(build.vector(build.length(rows)), shape)
            return build.op("BroadcastTo", rows, whole), new, None
        largest = build.op("Maximum", shape, on_rows.row_shape(build, rows))
        return self.pad(build, rows, largest), self.pad(build, new, largest), self.shapes_of_rows(build, new)

    def pad(self, build: Builder, rows: Output, shape: Output) -> Output:
        if str(dtype := output_type(self.graph, rows)) != "bool":
            return on_rows.padded(build, rows, shape)
        return build.cast(on_rows.padded(build, build.cast(rows, INT32), shape), dtype)

    def shapes_of_rows(self, build: Builder, rows: Output) -> Output | None:
        if not self.is_ragged:
            return None
        zeros = on_rows.filled(build, build.length(rows), [len(self.dims)], INT32)
        return build.op("AddV2", zeros, on_rows.row_shape(build, rows))

    def element(self, build: Builder, rows: Output, sizes: Output | None, index: Output) -> Output:
        row = on_rows.take(build, rows, index)
        if sizes is None:
            return row
        return build.op("Slice", row, [0] * len(self.dims), on_rows.take(build, sizes, index))

    def trimmed(self, build: Builder, rows: Output, sizes: Output | None) -> Output:
        """Without the padding that all of the rows have."""
        if sizes is None:
            return rows
        rank = len(self.dims)
        largest = build.op("Max", build.concat(sizes, build.constant([[-1] * rank])), 0)
        return build.op("Slice", rows, [0] * (rank + 1), build.concat([-1], largest))

    def lengths(self, build: Builder, rows: Output, sizes: Output | None) -> Output:
        """The first size of each element."""
        if sizes is None:
            first = on_rows.take(build, build.op("Shape", rows), 1)
            return build.op("Fill", build.vector(build.length(rows)), first)
        return build.op("GatherV2", sizes, 0, 1)
