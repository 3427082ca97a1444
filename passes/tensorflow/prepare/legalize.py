"""Rewrites the ops that a converter refuses, or converts wrongly, in ops that it gets right.

Each `Workaround` says what the converter does with an op, which `check --target` repeats. They were found
with TensorFlow 2.21 and tf2onnx 1.17, and a test shows each fault in the converter itself.
"""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

from ....dialects.ports import input_count, output_type
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.in_functions import LOWER
from ....graph import TOP, Graph, Node
from ....graph.dtypes import FLOAT32, INT32, INT64, UNKNOWN
from ....graph.naming import unused_name
from ....graph.problems import Severity
from ....graph.reach import follow
from ...engine import Context, rewrite
from ..builder import Builder
from ..colocation_names import mend_colocation
from ..inline_calls import inline_calls
from . import empty_tensors, functional

Converter = Annotated[Literal["tflite", "tf2onnx"], "the converter that reads the result"]

_NEVER_NEGATIVE = ("Abs", "ArgMax", "ArgMin")


class Workaround(NamedTuple):
    severity: Severity
    code: str
    fault: str
    """What the converter does with the node `{}`."""
    applies: Callable[[Graph, Node], bool]
    apply: Callable[[Context, Node], None]

    def fits(self, graph: Graph, node: Node) -> bool:
        """A node with the wrong number of inputs is left as it is, for `check` to report."""
        return self.applies(graph, node) and input_count(graph, node) in (None, len(node.inputs))


@rewrite("legalize")
def legalize(ctx: Context, target: Converter) -> None:
    """Rewrite the ops that a converter refuses, or converts wrongly, in ops that it gets right."""
    graph = ctx.graph
    for workaround in WORKAROUNDS[target]:
        done: set[int] = set()  # Rewriting one node can uncover another, in a copy of a function.
        while nodes := [
            n for n in functional.running_nodes(graph) if n.id not in done and workaround.fits(graph, n)
        ]:
            done.update(node.id for node in nodes)
            functions = len(graph.functions)
            for node in nodes:
                workaround.apply(ctx, graph[node])
                ctx.step(f"{{}} {workaround.fault}, so it is rewritten.", target, node, kind=workaround.code)
            if len(graph.functions) > functions:
                inline_calls(ctx)
    if target == "tf2onnx":
        _name_apart(ctx)
    ctx.step("No op is left that {} is known to need in another form.", target, kind="verdict")


def _name_apart(ctx: Context) -> None:
    """In ONNX a loop's body sees the names around it, and tf2onnx does not keep them apart."""
    graph, nodes = ctx.graph, functional.running_nodes(ctx.graph)
    taken, seen, renamed = {node.name: 0 for node in nodes}, set[str](), list[Node]()
    for node in nodes:
        if node.name in seen and node.function != TOP:
            renamed.append(graph.update(node, name=unused_name(node.name, taken)))
        seen.add(node.name)
    if renamed:
        ctx.step("tf2onnx confuses namesakes in different functions, so {} get new names.", renamed)
        mend_colocation(ctx)


def _keep_functional(ctx: Context, node: Node) -> None:
    ctx.graph.update(node, attrs=node.attrs.without(LOWER))


def _floors_integers(graph: Graph, node: Node) -> bool:
    return node.op in ("FloorDiv", "FloorMod") and str(node.attr("T", UNKNOWN)).startswith("int")


def _floor_by_truncating(ctx: Context, node: Node) -> None:
    """The truncated quotient is one too large where the remainder and the divisor differ in sign."""
    graph = ctx.graph
    build, (x, y), dtype = Builder(graph, node, ctx.before), node.inputs, node.attr("T", UNKNOWN)
    quotient = build.op("TruncateDiv", x, y)
    remainder = build.op("Sub", x, build.op("Mul", quotient, y))
    signs = build.op("Mul", build.op("Sign", remainder), build.op("Sign", y))
    excess = build.cast(build.op("Less", signs, build.constant(0, dtype)), dtype)
    if node.op == "FloorDiv":
        build.become("Sub", quotient, excess)
    else:
        build.become("AddV2", remainder, build.op("Mul", excess, y))


def _divide_by_refining(ctx: Context, node: Node) -> None:
    """Exact: `x` is made a multiple, and each division in float32 gives 22 more bits of the quotient."""
    build, (x, y) = Builder(ctx.graph, node, ctx.before), node.inputs
    rest, divisor, parts = build.op("Sub", x, build.op("FloorMod", x, y)), build.cast(y, FLOAT32), []
    for _ in range(3):
        if parts:
            rest = build.op("Sub", rest, build.op("Mul", parts[-1], y))
        parts.append(
            build.cast(build.op("Round", build.op("RealDiv", build.cast(rest, FLOAT32), divisor)), INT64)
        )
    build.become("AddV2", build.op("AddV2", *parts[:2]), parts[2])


def _selects_floats(graph: Graph, node: Node) -> bool:
    is_select = node.op in ("Select", "SelectV2") and str(node.attr("T", UNKNOWN)) in ("float32", "float64")
    return is_select and len(node.inputs) == 3 and graph[node.inputs[0].node].op != "IsInf"


def _select_exactly(ctx: Context, node: Node) -> None:
    """tf2onnx writes a true Where only for a condition that hints at infinities, so it gets one: 1 / 0."""
    graph = ctx.graph
    build = Builder(graph, node, ctx.before)
    zero_if_true = build.cast(build.op("LogicalNot", node.inputs[0]), FLOAT32)
    graph.set_input(node, 0, build.op("IsInf", build.op("Reciprocal", zero_if_true)))


def _gathers_a_range(graph: Graph, node: Node) -> bool:
    if node.op not in ("Gather", "GatherV2") or len(node.inputs) < 2:
        return False

    def source(node_id: int) -> int | None:
        each = graph[node_id]
        return each.inputs[0].node if each.op in ("Identity", "Cast") and each.inputs else None

    return graph[follow(node.inputs[1].node, source, {})].op == "Range"


def _may_count_from_the_end(graph: Graph, node: Node) -> bool:
    if (
        node.op != "OneHot"
        or len(node.inputs) != 4
        or output_type(graph, node.inputs[0]) not in (INT32, INT64)
    ):
        return False
    return graph[node.inputs[0].node].op not in _NEVER_NEGATIVE


def _move_past_the_end(ctx: Context, node: Node) -> None:
    """`depth` gives a row that is all off, as a negative index does. The Abs shows that none is left."""
    build, (indices, depth, *_) = Builder(ctx.graph, node, ctx.before), node.inputs
    dtype = output_type(ctx.graph, indices)
    is_negative = build.op("Less", indices, build.constant(0, dtype))
    moved = build.op("SelectV2", is_negative, build.cast(depth, dtype), indices)
    ctx.graph.set_input(node, 0, build.op("Abs", moved))


def _count_dimensions(ctx: Context, rank: Node) -> None:
    build = Builder(ctx.graph, rank, ctx.before)
    build.become("Size", build.op("Shape", rank.inputs[0]))


def _hide_range(ctx: Context, gather: Node) -> None:
    """No valid index is negative, so the Maximum changes nothing."""
    build, indices = Builder(ctx.graph, gather, ctx.before), gather.inputs[1]
    zero = build.constant(0, output_type(ctx.graph, indices))
    ctx.graph.set_input(gather, 1, build.op("Maximum", indices, zero))


NO_CASE = Workaround(
    "error",
    "target-refuses",
    "has no op for the Case {}",
    lambda graph, node: node.op in kinds.CASE and functional.is_whole(graph, node),
    functional.case_to_ifs,
)
WORKAROUNDS = {
    "tflite": [
        NO_CASE,
        Workaround(
            "error",
            "target-refuses",
            "cannot divide 64-bit integers, as {} does",
            lambda graph, node: node.op == "FloorDiv" and node.attr("T", UNKNOWN) == INT64,
            _divide_by_refining,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "may overwrite a variable of {} before it has become the next value of another",
            functional.moves_between_variables,
            functional.copy_moved_results,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "leaves an older value as the result of {} if its input is empty",
            empty_tensors.may_reduce_nothing,
            empty_tensors.choose_neutral_value,
        ),
    ],
    "tf2onnx": [
        NO_CASE,
        Workaround(
            "error",
            "target-miscompiles",
            "takes the first two values of {} for a trip counter and a limit that nothing else reads",
            lambda graph, node: (
                functional.lacks_plain_counter(graph, node) and functional.is_whole(graph, node)
            ),
            functional.add_counter,
        ),
        Workaround(
            "error",
            "target-refuses",
            "changes a function as it converts it, and {} shares one with another node",
            functional.shares_functions,
            functional.copy_functions,
        ),
        Workaround(
            "warning",
            "target-may-refuse",
            "may turn {} back into Switch and Merge, which it is marked for",
            lambda graph, node: node.op in kinds.IF | kinds.WHILE and node.attr(LOWER, False),
            _keep_functional,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "rounds the integer division in {} towards zero, which is wrong for negative numbers",
            _floors_integers,
            _floor_by_truncating,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "multiplies both sides of {} by a mask, so a NaN or an infinity on the side not chosen spreads",
            _selects_floats,
            _select_exactly,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "writes {} so that onnxruntime makes it a slice, which is wrong if its range ends below zero",
            _gathers_a_range,
            _hide_range,
        ),
        Workaround(
            "warning",
            "target-miscompiles",
            "counts a negative index of {} from the end, where TensorFlow gives a row that is all off",
            _may_count_from_the_end,
            _move_past_the_end,
        ),
        Workaround(
            "warning",
            "target-may-refuse",
            "has no op for {}, and can only fold it if the rank is known",
            lambda graph, node: node.op == "Rank" and len(node.inputs) == 1,
            _count_dimensions,
        ),
    ],
}
