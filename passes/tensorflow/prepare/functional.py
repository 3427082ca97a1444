"""The workarounds of `legalize` that rebuild a Case, an If or a While, and the tests for when each is needed.

A function with other arguments starts as a call of the original, which `legalize` then inlines.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ....dialects.ports import output_type
from ....dialects.tensorflow import constant_attrs, kinds
from ....dialects.tensorflow.control import bookkeeping, function_refs
from ....graph import TOP, Function, Graph, Node, Output
from ....graph.dtypes import BOOL, INT32, UNKNOWN, DType
from ....graph.functions import add_argument, add_control_result, add_result
from ....graph.naming import unused_name
from ....graph.reach import reach
from ....graph.values import FunctionRef
from ...engine import Context
from ...unused_functions import called_functions
from ..builder import Builder, constant_of
from ..pivots import beside

_RESHAPING = frozenset(
    {"Reshape", "ExpandDims", "BroadcastTo", "Tile", "Slice", "StridedSlice", "Transpose", "Pad", "PadV2"}
)
"""These may hand on their first input, whatever computes their others."""
_ALWAYS_COMPUTED = frozenset(
    {"Tanh", "Sigmoid", "Softmax", "LogSoftmax", "Sin", "Cos", "Square", "Conv2D", "Shape", "Size", "ArgMax"}
    | {"Less", "LessEqual", "Greater", "GreaterEqual", "MatMul", "TopKV2"}
)
_UNIFORM = kinds.CONST | {"Fill", "ZerosLike", "OnesLike"}


def case_to_ifs(ctx: Context, case: Node) -> None:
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


def lacks_plain_counter(graph: Graph, node: Node) -> bool:
    if node.op not in kinds.WHILE:
        return False
    return not bookkeeping(graph, node).positions or constant_of(graph, node.inputs[1]) != -1


def add_counter(ctx: Context, loop: Node) -> None:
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
    window = loop.attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS)
    attrs = {"T": takes, "parallel_iterations": window, **functions}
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


def shares_functions(graph: Graph, node: Node) -> bool:
    if node.op not in kinds.IF | kinds.WHILE or not is_whole(graph, node):
        return False
    users = graph.cached(_users_of_functions)
    return any(users[ref.name][1:].count(node.id) for ref in function_refs(node))


def _users_of_functions(graph: Graph) -> dict[str, list[int]]:
    users = defaultdict(list)
    for node in running_nodes(graph):
        for ref in function_refs(node) if node.op in kinds.IF | kinds.WHILE else ():
            users[ref.name].append(node.id)
    return users


def copy_functions(ctx: Context, node: Node) -> None:
    graph = ctx.graph
    copies = {}
    for role, ref in node.attrs.function_valued():
        function = graph.functions[ref.name]
        takes, gives = (
            [graph[n].attr("T", UNKNOWN) for n in side] for side in (function.arguments, function.results)
        )
        copies[role] = _function(graph, ref, takes, partial(_call, graph, callee=ref, gives=gives))
    graph.update(node, attrs=node.attrs.updated(**copies))


def moves_between_variables(graph: Graph, node: Node) -> bool:
    return node.op in kinds.WHILE and is_whole(graph, node) and bool(_moved_results(graph, node))


def _moved_results(graph: Graph, loop: Node) -> list[Node]:
    """The results of a body that are another variable's old value, or may be once it is simplified."""
    body = graph.functions[function_refs(loop)[1].name]

    def sources(value: Output) -> Sequence[Output]:
        node = graph[value.node]
        if node.op in kinds.WHILE or node.op == "IdentityN":
            return node.inputs[value.port : value.port + 1]
        if node.op in _RESHAPING:
            return node.inputs[:1]
        # Almost any op has constant operands for which it does nothing, and the converter then removes it.
        varying = [source for source in node.inputs if graph[source.node].op not in _UNIFORM]
        return varying if len(varying) == 1 and node.op not in _ALWAYS_COMPUTED else ()

    variables = {Output(argument) for argument in body.arguments}
    pairs = zip(body.arguments, map(graph.__getitem__, body.results), strict=False)
    return [result for own, result in pairs if reach(result.inputs, sources) & variables - {Output(own)}]


def copy_moved_results(ctx: Context, loop: Node) -> None:
    for result in _moved_results(ctx.graph, loop):
        build = Builder(ctx.graph, result)
        row = build.op("ExpandDims", result.inputs[0], 0)
        ctx.graph.set_input(result, 0, build.op("GatherV2", build.concat(row, row), 1, 0))


def running_nodes(graph: Graph) -> list[Node]:
    return [node for body in (TOP, *called_functions(graph)) for node in graph.nodes(body)]


def is_whole(graph: Graph, node: Node) -> bool:
    refs = function_refs(node)
    if not (node.inputs and refs and all(ref.name in graph.functions for ref in refs)):
        return False
    return node.op not in kinds.WHILE or (len(refs) == 2 and bool(graph.functions[refs[0].name].results))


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
