"""What `check` finds in an ONNX model. ONNX's own checker has the last word, where it is installed."""

from collections.abc import Iterator

from ...dialects import dialect_of
from ...dialects.expressions import test_of
from ...dialects.onnx.control import CAPTURED
from ...dialects.onnx.markers import OUT_OF_ORDER, REPEATED_NAME
from ...dialects.sources import sources_of
from ...dialects.types import types_of
from ...graph import Graph, Node, Output, PasslensError, Problem
from ...graph.control import Branch, Loop
from ...graph.dtypes import DType
from ...graph.node import MISSING, RESULT
from ...graph.reach import reach
from ...graph.types import TensorType, Type
from ...graph.wording import counted
from ..check import DIALECT_CHECKS, NAMES_CLAIM
from ..check.targets import register_target_check
from ..engine.context import describe_problem
from .scopes import name_clashes, readers_of

# ONNX Runtime's optimizers put these in the standard domain, whatever the model's opset.
_ONLY_IN_ONNX_RUNTIME = tuple(
    f"No Op registered for {op} " for op in ("LayerNormalization", "SimplifiedLayerNormalization")
)


def name_faults(graph: Graph) -> Iterator[Problem]:
    for node in graph.all_nodes():
        if node.op == MISSING and (readers := list(readers_of(graph, node.out()))):
            template = "{}{} reads {}, but no node, input or initializer has that name."
            yield _error(graph, "undefined-value", template, readers, _place(readers[0]), node)
        if OUT_OF_ORDER in node.attrs:
            yield from _early_reads(graph, node)
        if REPEATED_NAME in node.attrs:
            template = "{} has the name of an earlier node in the file, which ONNX Runtime refuses."
            yield _error(graph, "repeated-node-name", template, node)
        if returns_outer_value(graph, node):
            template = (
                "‘{}’ returns the outer value {} as it is, but must make its results itself. Add an Identity."
            )
            outer = graph[node.inputs[0].node]
            yield _error(graph, "returns-outer-value", template, node.function, outer, node)
    for name, earlier, later in name_clashes(graph):
        a, b = graph[earlier.node], graph[later.node]
        if a.function == b.function:
            yield _error(graph, "duplicate-value", "{} and {}{} both make ‘{}’.", b, a, _place(a), name)
        else:
            template = "{}{} makes ‘{}’, which hides the outer value of that name from {}."
            yield _error(graph, "shadowed-value", template, b, _place(b), name, a)


def returns_outer_value(graph: Graph, node: Node) -> bool:
    """In the file. Where a pass has left that, the writer adds the Identity."""
    source = graph[node.inputs[0].node] if node.op == RESULT and node.inputs else None
    return source is not None and CAPTURED in source.attrs and (node.attr("name", ""),) == source.output_names


def _early_reads(graph: Graph, node: Node) -> Iterator[Problem]:
    for value in dict.fromkeys(each for each in node.inputs if each.node >= node.id):
        if not graph[value.node].is_implicit:
            inner = [each for each in readers_of(graph, value) if each.function != node.function][:1]
            through = "".join(f" in ‘{each.function}’" for each in inner)
            template = "{} reads ‘{}’{}, but {}, which makes it, comes later in the file."
            args = (node, graph.value_name(value), through, graph[value.node], inner)
            yield _error(graph, "used-before-made", template, *args)


def control_faults(graph: Graph) -> Iterator[Problem]:
    for node_id, control in sources_of(graph).controls.items():
        if not all(name in graph.functions for name in control.functions):
            yield _error(graph, "subgraph-misfit", "{} lacks a subgraph that it needs.", graph[node_id])
        elif isinstance(control, Branch):
            yield from _branch_faults(graph, graph[node_id], control)
        elif isinstance(control, Loop):
            yield from _loop_faults(graph, graph[node_id], control)


def _branch_faults(graph: Graph, node: Node, branch: Branch) -> Iterator[Problem]:
    otherwise, then = (_result_types(graph, name) for name in branch.functions)
    wanted = len(node.output_names) or len(then)
    if not len(then) == len(otherwise) == wanted:
        template = "{} has {}, its then_branch {} and its else_branch {}."
        counts = (counted(wanted, "output"), len(then), len(otherwise))
        yield _error(graph, "branch-counts-differ", template, node, *counts)
        return
    for port, (a, b) in enumerate(zip(then, otherwise, strict=True)):
        template = "Output {} of {} is {} in then_branch and {} in else_branch"
        if _conflict(a, b):
            yield _error(graph, "branch-types-differ", template + ".", port, node, _element(a), _element(b))
        elif None not in (ranks := (_rank(a), _rank(b))) and ranks[0] != ranks[1]:
            template += ", which TensorRT refuses. Its test is ‘{}’."
            args = (port, node, f"of rank {ranks[0]}", f"of rank {ranks[1]}", test_of(graph, node))
            yield describe_problem(graph, "warning", "branch-ranks-differ", template, *args)


def _loop_faults(graph: Graph, node: Node, loop: Loop) -> Iterator[Problem]:
    body, types, results = graph.functions[loop.body], types_of(graph), _result_types(graph, loop.body)
    outputs = len(loop.carried) + len(loop.stacked)
    if len(node.inputs) > len(body.arguments) + (loop.counter is None) or len(node.output_names) > outputs:
        template = "{} has {} and {}, which do not fit its body ‘{}’."
        counts = (
            counted(len(node.inputs) - len(loop.captured), "input"),
            counted(len(node.output_names), "output"),
        )
        yield _error(graph, "subgraph-misfit", template, node, *counts, loop.body)
        return
    for each in (each for each in loop.carried if each.initial and each.result < len(results)):
        argument = graph[body.arguments[each.argument]]
        first, taken = types.of(each.initial or argument.out()), types.of(argument.out())
        given = results[each.result]
        if _conflict(first, given) or _conflict(first, taken):
            template = "In {}, the variable {} starts as {}, but the body takes {} and gives back {}."
            elements = map(_element, (first, taken, given))
            yield _error(graph, "loop-type-changes", template, node, argument, *elements)


def stale_types(graph: Graph) -> Iterator[Problem]:
    """As a Cast has after a conversion to float16 that changed the stored types and not its `to`."""
    dialect = dialect_of(graph)
    for node in graph.all_nodes():
        claims = [(node.out(port), each) for port, each in enumerate(node.types) if not node.is_implicit]
        if node.op == RESULT and node.inputs and node.types:
            claims = [(node.inputs[0], node.types[0])]
        for value, stored in claims:
            maker = graph[value.node]
            is_reported = node is not maker and maker.types[value.port : value.port + 1] == (stored,)
            rule = dialect.dtype_rule(maker, value.port)
            if isinstance(rule, DType) and _conflict(stored, TensorType(rule)) and not is_reported:
                template = "{}{} gives {}, but the model says that ‘{}’ is {}."
                args = (maker, _place(maker), rule, graph.value_name(value), _element(stored))
                yield _error(graph, "stale-type", template, *args)


def onnx_findings(graph: Graph) -> Iterator[Problem]:
    from ...isolation.extras import ONNX
    from ...runtime.frameworks.onnx_inspection import inference_of, rejection_of

    if not ONNX.is_installed:
        yield Problem("note", "not-checked", ONNX.missing("Checking each op's inputs, attributes and shapes"))
        return
    try:
        rejection = rejection_of(graph)
        has_branches = any(isinstance(each, Branch) for each in sources_of(graph).controls.values())
        decisions = inference_of(graph).decisions if has_branches else {}
    except PasslensError as error:
        yield Problem("warning", "not-checked", f"ONNX's checker could not be asked: {error}.")
        return
    if rejection and not _is_explained(graph, rejection.nodes):
        innermost_first = sorted(
            dict.fromkeys(rejection.nodes), key=lambda n: n in sources_of(graph).controls
        )
        said = f"ONNX's checker says: {rejection.message}"
        if rejection.message.startswith(_ONLY_IN_ONNX_RUNTIME):
            words = (
                f"{said}. ONNX Runtime has this op, but other tools may not, and the checker stopped here."
            )
            yield Problem("warning", "not-checked", words, tuple(innermost_first))
        else:
            yield Problem("error", "onnx-checker", said, tuple(innermost_first))
    for node_id, decision in decisions.items():
        if decision and decision.is_by_shape:
            template = "The shapes of the inputs fix the test of {}: ‘{}’ is always {}, by {}."
            node = graph[node_id]
            args = (node, test_of(graph, node), str(decision.value).lower(), _measures_behind(graph, node))
            yield describe_problem(graph, "note", "fixed-by-shapes", template, *args)


def _is_explained(graph: Graph, nodes: list[int]) -> bool:
    """Whether an error of our own is on or in a node that the checker names; any will do if it names none."""
    found = (each for find in (name_faults, control_faults, stale_types) for each in find(graph))
    faulty = {node for each in found if each.severity == "error" for node in each.nodes}
    around = reach(faulty, lambda node: sources_of(graph).callers.get(graph[node].function, ()))
    return bool(around.intersection(nodes) if nodes else faulty)


def _measures_behind(graph: Graph, node: Node) -> list[Node]:
    """The nearest Shape and Size nodes that an If's test comes from."""
    origin, measures = sources_of(graph).origin, ("Shape", "Size")

    def sources(each: int) -> list[int]:
        return [] if graph[each].op in measures else [origin(value).node for value in graph[each].inputs]

    behind = sorted(reach([origin(node.inputs[0]).node], sources))
    return [graph[each] for each in behind if graph[each].op in measures]


def for_tensorrt(graph: Graph) -> Iterator[Problem]:
    """From its error messages: both branches must give one shape, and a loop keep each one."""
    from ...isolation.extras import ONNX
    from ..type_inference import infer_types

    if not ONNX.is_installed:
        yield Problem("note", "not-checked", ONNX.missing("Inferring the shapes in loops and branches"))
    types, code = infer_types(graph), "target-needs-fixed-shapes"
    for node_id, control in sources_of(graph).controls.items():
        if not all(name in graph.functions for name in control.functions):
            continue
        results = [_result_types(graph, name) for name in control.functions]
        pairs = list(zip(*results, strict=False)) if isinstance(control, Branch) else []
        for each in control.carried if isinstance(control, Loop) else ():
            if each.initial and each.result < len(results[0]):
                pairs.append((types.of(each.initial), results[0][each.result]))
        for a, b in (pair for pair in pairs if _shapes_differ(*pair)):
            template = "TensorRT needs one shape for each value of {}, but one is both {} and {}."
            yield _error(graph, code, template, graph[node_id], str(a), str(b))


def _error(graph: Graph, code: str, template: str, *args: object) -> Problem:
    return describe_problem(graph, "error", code, template, *args)


def _result_types(graph: Graph, function: str) -> list[Type]:
    return [types_of(graph).of(Output(each)) for each in graph.functions[function].results]


def _conflict(a: Type, b: Type) -> bool:
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        return bool(a.dtype and b.dtype and a.dtype != b.dtype)
    if type(a) is type(b):
        return _conflict(getattr(a, "element"), getattr(b, "element"))  # noqa: B009
    return False  # A tensor or a sequence may stand for an optional one, so the checker judges these.


def _shapes_differ(a: Type, b: Type) -> bool:
    if not (isinstance(a, TensorType) and isinstance(b, TensorType)) or a.dims is None or b.dims is None:
        return False
    sizes = zip(a.dims, b.dims, strict=False)
    return len(a.dims) != len(b.dims) or any(type(x) is int is type(y) and x != y for x, y in sizes)


def _rank(value_type: Type) -> int | None:
    return (
        len(value_type.dims) if isinstance(value_type, TensorType) and value_type.dims is not None else None
    )


def _element(value_type: Type) -> str:
    return str(value_type.dtype or "unknown" if isinstance(value_type, TensorType) else value_type)


def _place(node: Node) -> str:
    return f" in ‘{node.function}’" if node.function else ""


DIALECT_CHECKS.register("onnx")(
    {
        NAMES_CLAIM: name_faults,
        "the subgraphs of each If, Loop and Scan fit it and each other": control_faults,
        "the stored types are those that the ops give": stale_types,
        "ONNX's own checker accepts the model": onnx_findings,
    }
)
register_target_check("tensorrt", "onnx", for_tensorrt)
