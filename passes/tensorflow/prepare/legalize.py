"""Rewrites the ops that a converter refuses, or converts wrongly, in ops that it gets right.

Each `Workaround` says what the converter does with an op, which `check --target` repeats. They were found
with TensorFlow 2.21 and tf2onnx 1.17, and a test shows each fault in the converter itself.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal, NamedTuple

from ....dialects.ports import output_type
from ....dialects.tensorflow import constant_attrs, kinds
from ....dialects.tensorflow.control import bookkeeping, function_refs
from ....dialects.tensorflow.in_functions import LOWER
from ....graph import TOP, Function, Graph, Node, Output
from ....graph.dtypes import BOOL, FLOAT32, INT32, INT64, UNKNOWN, DType
from ....graph.functions import add_argument, add_control_result, add_result
from ....graph.naming import unused_name
from ....graph.problems import Severity
from ....graph.reach import follow, reach
from ....graph.values import FunctionRef
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..builder import Builder, constant_of
from ..colocation_names import mend_colocation
from ..inline_calls import inline_calls
from ..pivots import beside

Converter = Annotated[Literal["tflite", "tf2onnx"], "the converter that reads the result"]

_MAY_VANISH = frozenset(
    {"Identity", "Snapshot", "StopGradient", "EnsureShape", "Cast", "Reshape", "Squeeze", "ExpandDims"}
    | {"BroadcastTo", "Tile", "Slice", "StridedSlice", "Transpose", "Pad", "Neg", "LogicalNot"}
)
_MAY_BE_NEUTRAL = frozenset({"Add", "AddV2", "Sub", "Mul", "RealDiv"})


class Workaround(NamedTuple):
    severity: Severity
    code: str
    fault: str
    """What the converter does with the node `{}`."""
    applies: Callable[[Graph, Node], bool]
    apply: Callable[[Context, Node], None]


@rewrite("legalize")
def legalize(ctx: Context, target: Converter) -> None:
    """Rewrite the ops that a converter refuses, or converts wrongly, in ops that it gets right."""
    graph = ctx.graph
    for workaround in WORKAROUNDS[target]:
        done: set[int] = set()  # Rewriting one node can uncover another, in a copy of a function.
        while nodes := [
            n for n in _running_nodes(graph) if n.id not in done and workaround.applies(graph, n)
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


def _running_nodes(graph: Graph) -> list[Node]:
    return [node for body in (TOP, *called_functions(graph)) for node in graph.nodes(body)]


def _name_apart(ctx: Context) -> None:
    """In ONNX a loop's body sees the names around it, and tf2onnx does not keep them apart."""
    graph, nodes = ctx.graph, _running_nodes(ctx.graph)
    taken, seen, renamed = {node.name: 0 for node in nodes}, set[str](), list[Node]()
    for node in nodes:
        if node.name in seen and node.function != TOP:
            renamed.append(graph.update(node, name=unused_name(node.name, taken)))
        seen.add(node.name)
    if renamed:
        ctx.step("tf2onnx confuses namesakes in different functions, so {} get new names.", renamed)
        mend_colocation(ctx)


def _shares_functions(graph: Graph, node: Node) -> bool:
    if node.op not in kinds.IF | kinds.WHILE or not _is_whole(graph, node):
        return False
    users = graph.cached(_users_of_functions)
    return any(users[ref.name][1:].count(node.id) for ref in function_refs(node))


def _users_of_functions(graph: Graph) -> dict[str, list[int]]:
    users = defaultdict(list)
    for node in _running_nodes(graph):
        for ref in function_refs(node) if node.op in kinds.IF | kinds.WHILE else ():
            users[ref.name].append(node.id)
    return users


def _copy_functions(ctx: Context, node: Node) -> None:
    """Each copy starts as a call of the original, which is then inlined."""
    graph = ctx.graph
    copies = {}
    for role, ref in node.attrs.function_valued():
        function = graph.functions[ref.name]
        takes, gives = (
            [graph[n].attr("T", UNKNOWN) for n in side] for side in (function.arguments, function.results)
        )
        copies[role] = _function(graph, ref, takes, partial(_call, graph, callee=ref, gives=gives))
    graph.update(node, attrs=node.attrs.updated(**copies))


def _case_to_ifs(ctx: Context, case: Node) -> None:
    """`if index == 0: first, else: (if index == 1: ...)`. Any other index takes the last, as in a Case."""
    graph = ctx.graph
    *earlier, last = function_refs(case)
    takes, gives = (INT32, *case.attr("Tin", ())), case.attr("Tout", ())

    def calling(branch: FunctionRef) -> FunctionRef:
        return _function(
            graph, branch, takes, lambda name, given: _call(graph, name, given[1:], branch, gives)
        )

    def choose(node: Node, number: int, otherwise: FunctionRef) -> Node:
        build, taken = Builder(graph, node, ctx.before), calling(earlier[number]) if earlier else otherwise
        test = build.op("Equal", node.inputs[0], number)
        attrs = {"Tcond": BOOL, "Tin": takes, "Tout": gives, "then_branch": taken, "else_branch": otherwise}
        return graph.update(node, op="If", inputs=[test, *node.inputs], attrs=attrs, control_slots=())

    rest = calling(last)
    for number in reversed(range(1, len(earlier))):

        def body(name: str, given: list[Output], number: int = number, rest: FunctionRef = rest) -> _Made:
            node = choose(graph.add("choice", "If", given, function=name, origins=[case.id]), number, rest)
            return _Made([node.out(port) for port in range(len(gives))], node)

        rest = _function(graph, earlier[number], takes, body)
    choose(case, 0, rest)


def _lacks_plain_counter(graph: Graph, node: Node) -> bool:
    if node.op not in kinds.WHILE:
        return False
    return not bookkeeping(graph, node).positions or constant_of(graph, node.inputs[1]) != -1


def _add_counter(ctx: Context, loop: Node) -> None:
    """Put a trip counter and an unlimited maximum in front, where nothing else reads them."""
    graph = ctx.graph
    test, body = function_refs(loop)
    own = loop.attr("T", ())
    takes = (INT32, INT32, *own)

    def counting(name: str, given: list[Output]) -> _Made:
        call = _call(graph, name, given[2:], body, own)
        one = graph.add("one", "Const", attrs=constant_attrs(1, INT32), function=name)
        count = graph.add("count", "AddV2", [given[0], one.out()], attrs={"T": INT32}, function=name)
        return call._replace(results=[count.out(), given[1], *call.results])

    tested = (output_type(graph, graph[graph.functions[test.name].results[0]].inputs[0]),)
    functions = {
        "cond": _function(
            graph, test, takes, lambda name, given: _call(graph, name, given[2:], test, tested)
        ),
        "body": _function(graph, body, takes, counting),
    }
    build = Builder(graph, loop, ctx.before)
    inputs = [build.constant(0), build.constant(-1), *loop.inputs]
    attrs = {"T": takes, "parallel_iterations": loop.attr("parallel_iterations", 10), **functions}
    graph.update(
        loop,
        name=graph.unique_name(f"{loop.name}/counted", loop.function),
        inputs=inputs,
        attrs=attrs,
        control_slots=(),
    )
    # The old name keeps the old outputs, so that they can still be fetched.
    outputs = graph.add(loop.name, "IdentityN", attrs={"T": own}, **beside(loop))
    graph.redirect({loop.out(port): outputs.out(port) for port in range(len(own))})
    graph.update(outputs, inputs=[loop.out(port) for port in range(2, len(takes))])


class _Made(NamedTuple):
    results: list[Output]
    must_run: Node


def _function(
    graph: Graph, around: FunctionRef, takes: Sequence[DType], fill: Callable[[str, list[Output]], _Made]
) -> FunctionRef:
    """A new function, named after the one that it wraps."""
    name = unused_name(f"{around.name}_wrapped", dict.fromkeys(graph.functions, 0))
    is_stateful = graph.functions[around.name].is_stateful
    arguments = [add_argument(graph, name, f"input_{at}", dtype) for at, dtype in enumerate(takes)]
    graph.put_function(name, Function(name))  # So that a function made by `fill` gets another name.
    made = fill(name, [argument.out() for argument in arguments])
    results = [
        add_result(graph, name, f"output_{at}", value, output_type(graph, value)).id
        for at, value in enumerate(made.results)
    ]
    effects = [add_control_result(graph, name, "effects", [made.must_run.id]).id] if is_stateful else []
    ids = tuple(argument.id for argument in arguments)
    graph.put_function(name, Function(name, ids, tuple(results), tuple(effects), is_stateful))
    return FunctionRef(name)


def _call(
    graph: Graph, body: str, operands: list[Output], callee: FunctionRef, gives: Sequence[DType]
) -> _Made:
    attrs = {"f": callee, "Tin": tuple(output_type(graph, each) for each in operands), "Tout": tuple(gives)}
    call = graph.add("call", "StatefulPartitionedCall", operands, attrs=attrs, function=body)
    return _Made([call.out(port) for port in range(len(gives))], call)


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


def _moves_between_variables(graph: Graph, node: Node) -> bool:
    return node.op in kinds.WHILE and _is_whole(graph, node) and bool(_moved_results(graph, node))


def _moved_results(graph: Graph, loop: Node) -> list[Node]:
    """The results of a body that are another variable's old value, or may be once it is simplified."""
    body = graph.functions[function_refs(loop)[1].name]

    def sources(value: Output) -> Sequence[Output]:
        node = graph[value.node]
        if node.op in kinds.WHILE or node.op == "IdentityN":
            return node.inputs[value.port : value.port + 1]
        if node.op in _MAY_BE_NEUTRAL:
            return node.inputs if any(graph[src].op in kinds.CONST for src, _ in node.inputs) else ()
        return node.inputs[:1] if node.op in _MAY_VANISH else ()

    variables = {Output(argument) for argument in body.arguments}
    pairs = zip(body.arguments, map(graph.__getitem__, body.results), strict=False)
    return [result for own, result in pairs if reach(result.inputs, sources) & variables - {Output(own)}]


def _copy_moved_results(ctx: Context, loop: Node) -> None:
    for result in _moved_results(ctx.graph, loop):
        build = Builder(ctx.graph, result)
        row = build.op("ExpandDims", result.inputs[0], 0)
        ctx.graph.set_input(result, 0, build.op("GatherV2", build.concat(row, row), 1, 0))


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


def _hide_range(ctx: Context, gather: Node) -> None:
    """No valid index is negative, so the Maximum changes nothing."""
    build, indices = Builder(ctx.graph, gather, ctx.before), gather.inputs[1]
    zero = build.constant(0, output_type(ctx.graph, indices))
    ctx.graph.set_input(gather, 1, build.op("Maximum", indices, zero))


def _is_whole(graph: Graph, node: Node) -> bool:
    refs = function_refs(node)
    return bool(node.inputs and refs) and all(ref.name in graph.functions for ref in refs)


NO_CASE = Workaround(
    "error",
    "target-refuses",
    "has no op for the Case {}",
    lambda graph, node: node.op in kinds.CASE and _is_whole(graph, node),
    _case_to_ifs,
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
            _moves_between_variables,
            _copy_moved_results,
        ),
    ],
    "tf2onnx": [
        NO_CASE,
        Workaround(
            "error",
            "target-miscompiles",
            "takes the first two values of {} for a trip counter and a limit that nothing else reads",
            lambda graph, node: _lacks_plain_counter(graph, node) and _is_whole(graph, node),
            _add_counter,
        ),
        Workaround(
            "error",
            "target-refuses",
            "changes a function as it converts it, and {} shares one with another node",
            _shares_functions,
            _copy_functions,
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
    ],
}
