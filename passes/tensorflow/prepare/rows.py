"""A list's ops on a tensor whose rows are the elements, in ops that every converter has.

A write gathers from the old rows and the new, because slices can be empty, and scatters are not builtins.
"""

from ....dialects.ports import output_type
from ....graph import Output
from ....graph.dtypes import INT32, STRING, DType
from ..builder import Builder, Operand


def filled(build: Builder, count: Operand, sizes: Operand, dtype: DType, blank: int = 0) -> Output:
    """`count` rows of the shape `sizes`."""
    value = build.constant(b"" if dtype == STRING else blank, dtype)
    return build.op("Fill", build.concat(build.vector(count), sizes), value)


def row_shape(build: Builder, rows: Output) -> Output:
    return build.op("StridedSlice", build.op("Shape", rows), [1], [0], [1], end_mask=1)


def take(build: Builder, rows: Output, indices: Operand) -> Output:
    return build.op("GatherV2", rows, indices, 0)


def resized(build: Builder, rows: Output, count: Operand, blank: int = 0) -> Output:
    spare = filled(build, 1, row_shape(build, rows), output_type(build.graph, rows), blank)
    sources = build.op("Minimum", build.op("Range", 0, count, 1), build.length(rows))
    return take(build, build.concat(rows, spare), sources)


def with_row(build: Builder, rows: Output, index: Output, new: Output) -> Output:
    """`new` is one row, with its leading dimension."""
    count = build.length(rows)
    places = build.op("Range", 0, count, 1)
    moved = build.op("Mul", build.cast(build.op("Equal", places, index), INT32), count)
    return take(build, build.concat(rows, new), build.op("Maximum", places, moved))


def with_rows(build: Builder, rows: Output, indices: Output, new: Output) -> Output:
    count = build.length(rows)
    places = build.op("Range", 0, count, 1)
    column = build.op("ExpandDims", places, 1)
    hits = build.cast(build.op("Equal", column, build.op("ExpandDims", indices, 0)), INT32)
    sources = build.op("Mul", hits, build.op("AddV2", build.op("Range", 0, build.length(indices), 1), count))
    return take(build, build.concat(rows, new), build.op("Max", build.op("ConcatV2", column, sources, 1), 1))


def padded(build: Builder, rows: Output, sizes: Output) -> Output:
    """With each row filled up to the shape `sizes`."""
    after = build.concat([0], build.op("Sub", sizes, row_shape(build, rows)))
    return build.op("Pad", rows, build.op("Mul", build.op("ExpandDims", after, 1), [0, 1]))


def flattened(build: Builder, rows: Output) -> Output:
    """The rows joined along their own first dimension."""
    shape = build.op("Shape", rows)
    count = build.op("Prod", build.op("Slice", shape, [0], [2]), 0, keep_dims=True)
    rest = build.op("StridedSlice", shape, [2], [0], [1], end_mask=1)
    return build.op("Reshape", rows, build.concat(count, rest))
