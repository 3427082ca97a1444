"""Reductions over a tensor that may have no elements, for which TFLite's kernels write no result."""

import math
from collections.abc import Iterator

from ....dialects.ports import output_type
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.dtypes import BOOL, FLOAT32, INT32, INT64
from ....graph.reach import reach
from ...engine import Context
from ..builder import Builder
from ..forwarding import Forwarding

_LOWEST = {FLOAT32: -math.inf, INT32: -(2**31), INT64: -(2**63)}
_HIGHEST = {FLOAT32: math.inf, INT32: 2**31 - 1, INT64: 2**63 - 1}
_NEUTRAL = {
    "Sum": dict.fromkeys(_LOWEST, 0),
    "Prod": dict.fromkeys(_LOWEST, 1),
    "Mean": {FLOAT32: math.nan},
    "Max": _LOWEST,
    "Min": _HIGHEST,
    "All": {BOOL: True},
    "Any": {BOOL: False},
}
_FILTERS = ("Where", "NonMaxSuppressionV4", "NonMaxSuppressionV5")
_SLICES = ("Slice", "StridedSlice")


def may_reduce_nothing(graph: Graph, node: Node) -> bool:
    if node.op not in _NEUTRAL or len(node.inputs) != 2:
        return False
    is_guarded = {_asks_for_size(graph, each, node.inputs[0]) for each in graph.consumers(node)} == {True}
    has_neutral = output_type(graph, node.out()) in _NEUTRAL[node.op]
    return has_neutral and not is_guarded and node.inputs[0].node in graph.cached(_after_a_filter)


def choose_neutral_value(ctx: Context, node: Node) -> None:
    build, dtype = Builder(ctx.graph, node, ctx.before), output_type(ctx.graph, node.out())
    reduced = build.op(node.op, *node.inputs, keep_dims=node.attr("keep_dims", False))
    has_elements = build.op("Greater", build.op("Size", node.inputs[0]), 0)
    build.become("SelectV2", has_elements, reduced, build.constant(_NEUTRAL[node.op][dtype], dtype))


def _asks_for_size(graph: Graph, reader: Node, value: Output) -> bool:
    tests = [graph[src] for src, _ in reader.inputs[:1]] if reader.op == "SelectV2" else []
    sizes = [graph[src] for test in tests for src, _ in test.inputs[:1]]
    return any(size.op == "Size" and size.inputs == (value,) for size in sizes)


def _after_a_filter(graph: Graph) -> set[int]:
    """The nodes that depend on one whose size is decided by values. An input is taken not to be empty."""
    forwarding = Forwarding(graph)

    def onward(node_id: int) -> Iterator[int]:
        yield from (edge.dst for edge in graph.uses(node_id) if not edge.is_control)
        yield from (value.node for value in forwarding.onward(graph[node_id].out()))
        for edge in graph.uses(node_id):
            yield from (value.node for value in forwarding.onward(edge.source))

    return reach((node.id for node in graph.all_nodes() if _filters(graph, node)), onward)


def _filters(graph: Graph, node: Node) -> bool:
    """`x[i]` has computed bounds too, but always gives one element."""
    if node.op not in _SLICES:
        return node.op in _FILTERS
    bounds = (graph[src] for src, _ in node.inputs[1:])
    is_computed = any(each.op not in kinds.CONST for each in bounds)
    return is_computed and not node.attr("shrink_axis_mask", 0)
