"""What TFLite, tf2onnx, TensorFlow.js and TensorRT make of a TensorFlow graph.

Only what the fetches or the signatures need is judged. The findings for the first three come from running
them; those for TensorRT from its error messages alone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Annotated, Any, Literal

from ....dialects.effects import is_stateful
from ....dialects.ports import known_shape, output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.in_functions import LOWER
from ....graph import TOP, Graph, Node, Output, Problem
from ....graph.functions import callees, reachable_functions
from ....graph.problems import Severity
from ....graph.reach import reach
from ....graph.values import Shape
from ....graph.wording import refs
from ...check.targets import Target, register_target, target_problems
from ...engine import Context, Refusal, analysis
from ...engine.context import describe_problem
from ...engine.pipeline import run_pipeline
from ..builder import constant_of
from ..frames import frames_of, is_loop_merge
from ..training_flags import is_random, is_update, training_flags
from . import op_support
from .dense_lists import MAKES_LIST
from .legalize import NO_CASE, WORKAROUNDS, Converter, Workaround

_ARRAYS = ("TensorArray", "TensorArrayV2", "TensorArrayV3")
_JUDGED_APART = ("TensorArray", "TensorList", "EmptyTensorList", "Var", "ReadVariable", "ResourceGather")
_DYNAMIC_IN_TFJS = (
    "Where",
    "NonMaxSuppressionV2",
    "NonMaxSuppressionV3",
    "NonMaxSuppressionV5",
    "HashTableV2",
)


@analysis("check-flags", dialects=("tensorflow",))
def check_flags(ctx: Context, target: Converter) -> None:
    """Stop at an input that switches training on, and say how to pin it."""
    flags = training_flags(ctx.graph)
    if binding := [flag for flag in flags if not is_random(flag.guarded[0])]:
        pins = " ".join(flag.command for flag in flags)
        fetches = "".join(f" --fetch {tensor}" for tensor in ctx.graph.info.fetches)
        command = f'passlens apply FILE {pins} -p "prepare{{target={target}}}"{fetches} -o OUT.pb'
        template = "The training flag {} must be pinned first, since {} runs under it: {}"
        nodes = [flag.node for flag in binding]
        raise Refusal(template, nodes, binding[0].guarded[0], command, code="training-flag")
    ctx.step("No input switches on an update or batch statistics.", kind="verdict")


@analysis("check-target", dialects=("tensorflow",))
def check_target(
    ctx: Context,
    target: Annotated[Literal["tflite", "tf2onnx", "tfjs", "tensorrt"], "the tool that reads it next"],
) -> list[Problem]:
    """Find what a converter is known to refuse, or to get wrong."""
    problems = target_problems(ctx.graph, target)
    for problem in problems:
        ctx.step("{}", problem.message, refs(problem.nodes), kind="problem")
    if not problems:
        ctx.step("Nothing is known that {} would refuse.", target, kind="verdict")
    ctx.report_all(problems)
    return problems


class _Review:
    """The findings that several tools share."""

    def __init__(self, graph: Graph, tool: str) -> None:
        self.graph, self.tool = graph, tool
        needed = reach(graph.nodes_named(graph.info.wanted()), lambda node: graph[node].producers())
        top = [graph[node] for node in sorted(needed)] or graph.nodes(TOP)
        inner = (node for name in reachable_functions(graph, top) for node in graph.nodes(name))
        self.nodes = [node for node in (*top, *inner) if not node.is_implicit]

    def found(self, severity: Severity, code: str, clause: str, *args: Any) -> Problem:
        return describe_problem(self.graph, severity, code, f"{{}} {clause}.", self.tool, *args)

    def with_op(self, ops: Collection[str]) -> list[Node]:
        return [node for node in self.nodes if node.op in ops]

    def flags(self) -> Iterator[Problem]:
        judged = {node.id for node in self.nodes}
        for flag in training_flags(self.graph):
            if guarded := [node for node in flag.guarded if node.id in judged]:
                severity = "warning" if is_random(guarded[0]) else "error"
                template = "{} switches on training, as in {}. Pin it first, with {}."
                yield describe_problem(
                    self.graph, severity, "training-flag", template, flag.node, guarded, flag.command
                )

    def variables(self) -> Iterator[Problem]:
        if updates := [node for node in self.nodes if is_update(self.graph, node)]:
            clause = "takes a graph of constants, but {} write to variables"
            yield self.found("error", "target-needs-freezing", clause, updates)
        elif variables := self.with_op(kinds.VARIABLE):
            if self.graph.info.checkpoint is None:
                yield self.found(
                    "error", "target-needs-freezing", "has no values for the variables {}", variables
                )
            else:
                clause = "needs the checkpoint as well as the graph, for the variables {}"
                yield self.found("note", "target-needs-freezing", clause, variables)

    def tables(self) -> Iterator[Problem]:
        fillers = ("InitializeTable", "LookupTableImport", "LookupTableInsert")
        tables = self.with_op({"HashTable", "HashTableV2", "MutableHashTable", "MutableHashTableV2"})
        if tables and not any(node.op.startswith(fillers) for node in self.graph.all_nodes()):
            yield self.found("error", "target-lacks-table", "would find nothing that fills {}", tables)

    def token_flow(self, is_beyond_it: Callable[[Node], bool] = lambda _: False) -> Iterator[Problem]:
        if not (wiring := self.with_op(kinds.MERGE | kinds.ANY_SWITCH)):
            return
        code, judged = "target-needs-functional", {node.id for node in self.nodes}
        left = [
            each for each in run_pipeline(self.graph, "functionalize").problems if each.severity != "note"
        ]
        if left := [each for each in left if not judged.isdisjoint(each.nodes)]:
            for each in left:
                clause = "needs If and While here, and `functionalize` cannot make them: {}"
                yield self.found(
                    "error",
                    code,
                    clause,
                    each.message.rstrip("."),
                    refs(n for n in each.nodes if n in self.graph),
                )
        elif odd := [node for node in wiring if node.op in kinds.SWITCH_N or is_beyond_it(node)]:
            yield self.found("error", code, "cannot convert the conditional at {}", odd)
        else:
            yield self.found(
                "warning", code, "converts only some forms of Switch and Merge, such as {}", wiring
            )

    def workarounds(self, workarounds: Iterable[Workaround]) -> Iterator[Problem]:
        for workaround in workarounds:
            if nodes := [node for node in self.nodes if workaround.applies(self.graph, node)]:
                yield self.found(workaround.severity, workaround.code, workaround.fault, nodes)

    def unranked_inputs(self) -> Iterator[Problem]:
        """An error only if a loop is known to take a value of unknown rank, as `annotate-shapes` records."""
        graph = self.graph
        inputs = [n for n in self.with_op(kinds.PLACEHOLDER) if known_shape(graph, n.out()).dims is None]
        held = (graph[src] for loop in self.with_op(kinds.WHILE) for src, _ in loop.inputs)
        in_loops = any(node.attr("_output_shapes", ()) == (Shape(None),) for node in held)
        for node in (node for node in inputs if node.op != "PlaceholderWithDefault"):
            clause = 'needs the rank of the input {}. Give it one, as with -p "{}" for a scalar'
            command = f"set-shape{{tensor={node.name}:0 shape=[]}}"
            yield self.found("error" if in_loops else "warning", "target-needs-rank", clause, node, command)

    def unrecorded_shapes(self) -> Iterator[Problem]:
        graph = self.graph

        def lacks_shapes(node: Node) -> bool:
            functions = filter(None, (graph.functions.get(name) for _, name in callees(graph, node)))
            return any("_output_shapes" not in graph[each].attrs for f in functions for each in f.arguments)

        if nodes := [node for node in self.with_op(kinds.IF | kinds.WHILE) if lacks_shapes(node)]:
            clause = "guesses the shapes inside {}, which the file does not record, and may fold them wrongly"
            yield self.found("warning", "target-miscompiles", clause, nodes)

    def other_ops(self, supported: Collection[str]) -> dict[str, list[Node]]:
        """The nodes of each other op, but for those that the converter can fold into constants."""
        graph, by_op = self.graph, defaultdict(list)
        sources = (
            n.id
            for n in graph.all_nodes()
            if n.is_implicit or n.op in kinds.PLACEHOLDER or is_stateful(graph, n)
        )
        varying = reach(sources, graph.consumer_ids)
        for node in self.nodes:
            is_apart = node.op in kinds.CONTROL_FLOW | kinds.CASE or node.op.startswith(_JUDGED_APART)
            is_known = node.op in supported or node.op in graph.functions
            if node.id in varying and not (is_apart or is_known or is_update(graph, node)):
                by_op[node.op].append(node)
        return by_op


def _for_tflite(graph: Graph) -> Iterator[Problem]:
    review = _Review(graph, "TFLite")
    yield from (*review.unranked_inputs(), *review.tables())
    yield from (
        *review.flags(),
        *review.variables(),
        *review.token_flow(),
        *review.workarounds(WORKAROUNDS["tflite"]),
    )
    if arrays := review.with_op(_ARRAYS):
        yield review.found(
            "error", "target-needs-tensors", "has no builtin for TensorArrays, such as {}", arrays
        )
    for node in review.with_op(MAKES_LIST - {"TensorListFromTensor"}):
        shape = (
            constant_of(graph, node.inputs[0])
            if node.op in ("TensorListReserve", "EmptyTensorList")
            else None
        )
        if not isinstance(shape, list) or -1 in shape:
            clause = "converts a list only if the shape of its elements is a constant, and that of {} is not"
            yield review.found("error", "target-needs-tensors", clause, node)
    if rare := review.with_op(
        {"TensorListScatterIntoExistingList", "TensorListPopBack", "TensorListConcatV2"}
    ):
        yield review.found("error", "target-needs-tensors", "cannot convert the ops on lists {}", rare)
    for op, nodes in review.other_ops(op_support.TFLITE).items():
        if op.startswith(op_support.NEVER_IN_TFLITE):
            yield review.found("error", "target-lacks-op", "has no builtin for {}, the op of {}", op, nodes)
        else:
            yield review.found(
                "warning", "target-lacks-op", "is not known to have a builtin for {}, the op of {}", op, nodes
            )


def _for_tf2onnx(graph: Graph, tool: str = "tf2onnx") -> Iterator[Problem]:
    review = _Review(graph, tool)

    def is_irregular(node: Node) -> bool:
        return node.op in kinds.MERGE and len(node.inputs) != 2 and not is_loop_merge(graph, node)

    yield from (*review.flags(), *review.variables(), *review.token_flow(is_irregular))
    yield from (*review.workarounds(WORKAROUNDS["tf2onnx"]), *review.unrecorded_shapes())
    yield from (*review.unranked_inputs(), *review.tables())
    if arrays := review.with_op(_ARRAYS):
        severity = "warning" if review.with_op(kinds.ENTER) else "error"
        clause = "converts a TensorArray only in the frame of a plain RNN, and {} may not be in one"
        yield review.found(severity, "target-needs-tensors", clause, arrays)
    on_lists = [node for node in review.nodes if "TensorList" in node.op]
    if odd := [node for node in on_lists if not _is_scanned(graph, node)]:
        clause = "converts a list only if one loop reads it, or writes it once in each trip, unlike {}"
        yield review.found("error", "target-needs-tensors", clause, odd)
    elif on_lists and (marked := [n for n in review.with_op(kinds.WHILE) if n.attr(LOWER, False)]):
        clause = "turns {} back into Switch and Merge, in which it cannot convert a list"
        yield review.found("error", "target-needs-tensors", clause, marked)
    elif writes := review.with_op({"TensorListSetItem"}):
        clause = "ignores the index of {}, and stacks the elements in the order of the trips"
        yield review.found("warning", "target-miscompiles", clause, writes)
    for op, nodes in review.other_ops(op_support.TF2ONNX).items():
        yield review.found("error", "target-lacks-op", "has no rule for {}, the op of {}", op, nodes)


def _is_scanned(graph: Graph, node: Node) -> bool:
    """Whether an op on a list has the place that it has in a loop over a sequence."""
    if node.op in ("TensorListReserve", "TensorListFromTensor"):
        return all(user.op in kinds.WHILE for user in graph.consumers(node))
    if node.op in ("TensorListGetItem", "TensorListSetItem"):
        loops = (each for each in graph.all_nodes() if each.op in kinds.WHILE)
        return any(("body", node.function) in callees(graph, loop) for loop in loops)
    return node.op == "TensorListStack"


def _for_tfjs(graph: Graph) -> Iterator[Problem]:
    review, code = _Review(graph, "TensorFlow.js"), "target-needs-async"
    yield from (*review.flags(), *review.variables(), *review.workarounds([NO_CASE]))
    judged = {node.id for node in review.nodes}
    frames = [frame for frame in frames_of(graph).loops if not judged.isdisjoint(frame.nodes)]
    for frame in frames:
        clause = "runs the loop in {} only with executeAsync, not with predict or execute"
        yield review.found("warning", code, clause, frame, refs([*frame.loop_conds, *frame.exits]))
    for loop in review.with_op(kinds.WHILE):
        yield review.found(
            "warning", code, "runs the loop {} only with executeAsync, not with predict or execute", loop
        )
    if nested := [frame for frame in frames if frame.depth > 1]:
        clause = "may stop with no result at {}, which is a loop in a loop"
        yield review.found(
            "warning", "target-needs-functional", clause, nested[0], refs(nested[0].loop_conds)
        )
    merges = [node for node in review.with_op(kinds.MERGE) if not is_loop_merge(graph, node)]
    if unswitched := _with_an_unswitched_input(graph, merges, review.with_op(kinds.ANY_SWITCH)):
        clause = (
            "runs a branch of constants whatever the test says, so {} can give a wrong value, with no error"
        )
        yield review.found("error", "target-needs-functional", clause, unswitched)
    if stacks := review.with_op({"Stack", "StackV2"}):
        yield review.found(
            "error", "target-lacks-op", "has no op for the stacks of a loop's gradient, {}", stacks
        )
    if others := merges + review.with_op({*kinds.IF, *_DYNAMIC_IN_TFJS}):
        yield review.found(
            "warning", code, "runs {} only with executeAsync, not with predict or execute", others
        )


def _with_an_unswitched_input(graph: Graph, merges: list[Node], switches: list[Node]) -> list[Node]:
    """The Merges with an input that only control edges can make dead."""
    switched = reach(
        (node.id for node in switches), lambda at: (e.dst for e in graph.out_edges(at) if not e.is_control)
    )
    return [merge for merge in merges if any(value.node not in switched for value in merge.inputs)]


def _for_tensorrt(graph: Graph) -> Iterator[Problem]:
    from ....isolation.extras import TENSORFLOW
    from ....runtime.frameworks.tensorflow_shapes import infer_shapes

    yield from _for_tf2onnx(graph, "tf2onnx, on the way to TensorRT,")
    review, code = _Review(graph, "TensorRT"), "target-needs-fixed-shapes"
    if not (nodes := review.with_op(kinds.WHILE | kinds.IF)):
        return
    if not TENSORFLOW.is_installed:
        yield Problem("note", "not-checked", TENSORFLOW.missing("Checking the shapes in loops and branches"))
        return
    shapes = infer_shapes(graph)

    def differ(values: Iterable[Output]) -> bool:
        return len({shapes.get(value, known_shape(graph, value)) for value in values} - {Shape(None)}) > 1

    for node in nodes:
        bodies = [graph.functions[name] for _, name in callees(graph, node) if name in graph.functions]
        for port in range(len(output_ports(graph, node) or ())):
            if node.op in kinds.WHILE and differ([*node.inputs[port : port + 1], node.out(port)]):
                yield review.found(
                    "warning",
                    code,
                    "needs one shape in every trip, and that of {} may change",
                    node.out(port),
                )
            elif node.op in kinds.IF and differ(
                v for f in bodies for r in f.results[port : port + 1] for v in graph[r].inputs
            ):
                yield review.found(
                    "warning",
                    code,
                    "needs one shape from both branches, and those of {} may differ",
                    node.out(port),
                )


register_target(
    "tflite",
    Target(
        "TFLite",
        {"tensorflow": _for_tflite},
        ("TensorFlow Lite", "TF Lite", "TFLite", "flex op", "TF Select", "ConverterError"),
        ("needs-functionalizing", "target-needs-rank"),
    ),
)
register_target(
    "tf2onnx",
    Target(
        "tf2onnx",
        {"tensorflow": _for_tf2onnx},
        (
            "Unsupported ops: Counter",
            "tf2onnx",
            "Tensorflow op [",
            "true and false graph",
            "false graph are intersected",
            "switch false",
            "find scan output index",
            "convert TensorListStack",
        ),
    ),
)
register_target("tfjs", Target("TensorFlow.js", {"tensorflow": _for_tfjs}, ("executeAsync",)))
register_target(
    "tensorrt", Target("TensorRT", {"tensorflow": _for_tensorrt}, ("IRecurrenceLayer", "IIfConditional"))
)
