"""Why a node's functions cannot, or should not, be copied in its place."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from ....dialects.effects import does_work, effect_of
from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.control import function_refs
from ....dialects.tensorflow.in_functions import LOWER, hands_over
from ....graph import Graph, Node
from ....graph.functions import callees
from ....graph.node import MISSING
from ....graph.problems import Severity
from ....graph.reach import reach
from ....graph.values import FunctionRef
from ...check.cycles import illegal_cycles
from ...scc import strong_components
from ..frames import infer_frames

_COMPILATION_MARKS = ("_XlaMustCompile", "_xla_compile_id", "_tpu_replicate")
_SOURCES_OF_DEADNESS = kinds.ANY_SWITCH | kinds.ENTER | kinds.RECV


class Obstacle(NamedTuple):
    reason: str
    severity: Severity = "warning"
    code: str = "not-lowered"


def functions_of(graph: Graph, node: Node) -> list[FunctionRef]:
    """By branch number, which for an If is else, then; or condition, body; or the one that is called."""
    if node.op in graph.functions:
        attrs = graph.functions[node.op].source.signature.attr if graph.functions[node.op].source else ()
        return [
            FunctionRef(node.op, tuple((a.name, node.attrs[a.name]) for a in attrs if a.name in node.attrs))
        ]
    return function_refs(node)


class Obstacles:
    """What it learns of each function it keeps, so use it only while the library does not change."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.has_switches = cache(self._has_switches)
        self.arguments_read = cache(self._arguments_read)
        self._unawaited = cache(self._find_unawaited)
        self._flaw_of = cache(self._find_flaw)
        self._needed = cache(self._find_needed)

    def to_lowering(self, node: Node) -> Obstacle | None:
        if any(node.attrs.get(mark) for mark in _COMPILATION_MARKS):
            return Obstacle("it is marked to be compiled whole, for XLA or a TPU", "note", "kept-functional")
        functions = functions_of(self._graph, node)
        if not functions:
            return Obstacle("it has no branches")
        for position, ref in enumerate(functions):
            if reason := self._flaw_of(ref.name) or self._misfit(node, position, ref.name):
                return Obstacle(f"its function ‘{ref.name}’ {reason}")
            if (effects := self.loose_effects(node, ref.name)) and self.has_switches(ref.name):
                name = self._graph[effects[0]].name
                return Obstacle(f"‘{ref.name}’ runs `{name}` unasked, and that may be in a branch or loop")
        if node.op in kinds.CALL or node.op in self._graph.functions:
            source = self._graph.functions[functions[0].name].source
            if source is not None and "_noinline" in source.attr and source.attr["_noinline"].b:
                return Obstacle("its function is marked `_noinline`", "note", "kept-functional")
        return None

    def loose_effects(self, caller: Node, function: str) -> list[int]:
        """The stateful nodes that no result waits for. A call runs them, unless TensorFlow would lower it."""
        is_lowered = caller.attr(LOWER, False) and caller.op not in self._graph.functions
        return [] if is_lowered else self._unawaited(function)

    def never_run(self, caller: Node, function: str) -> set[int]:
        """Those stateful nodes that this caller does not run, and all that reads them."""
        idle = [] if self.loose_effects(caller, function) else self._unawaited(function)
        return reach(idle, self._graph.consumer_ids)

    def nodes_run(self, caller: Node, function: str) -> set[int]:
        """What the results need, and the side effects that this caller runs besides."""
        effects = self.loose_effects(caller, function)
        return self._needed(function) | reach(effects, lambda node: self._graph[node].producers())

    def starts_early(self, caller: Node) -> bool:
        """Whether an input may be waiting for the function itself, as a dequeue does for an enqueue in it.

        That works where TensorFlow lowers the caller, since its copy does not wait for all the inputs.
        """
        is_lowered = caller.attr(LOWER, False) or caller.op in kinds.CALL
        return is_lowered and any(ref.name in self._handing_over for ref in functions_of(self._graph, caller))

    @cached_property
    def _handing_over(self) -> set[str]:
        """The functions that use a queue or the like, themselves or through another."""
        graph = self._graph
        users = {node.function for node in graph.by_id.values() if node.function and hands_over(node)}
        callers: dict[str, list[str]] = defaultdict(list)
        for name in graph.functions if users else ():
            for node in graph.nodes(name):
                for _, callee in callees(graph, node):
                    callers[callee].append(name)
        return reach(users, callers.__getitem__)

    def _find_unawaited(self, name: str) -> list[int]:
        graph, needed = self._graph, self._needed(name)
        rest = (node for node in graph.nodes(name) if node.id not in needed)
        return [node.id for node in rest if effect_of(graph, node).runs_unread and does_work(graph, node)]

    def _find_needed(self, name: str) -> set[int]:
        graph, function = self._graph, self._graph.functions[name]
        return reach([*function.results, *function.control_results], lambda node: graph[node].producers())

    def _has_switches(self, function: str) -> bool:
        """Whether some values in a body can be dead while others are live."""
        return not _SOURCES_OF_DEADNESS.isdisjoint(node.op for node in self._graph.nodes(function))

    def _arguments_read(self, name: str) -> set[int]:
        """The positions of the arguments whose values a function's results or effects need."""
        graph, function = self._graph, self._graph.functions[name]
        sources = {source.node for node in self._needed(name) for source in graph[node].inputs}
        return {position for position, argument in enumerate(function.arguments) if argument in sources}

    def _find_flaw(self, name: str) -> str:
        graph = self._graph
        if name not in graph.functions:
            return "is not in the library"
        if name in self._recursive:
            return "is recursive"
        # In a function, such a fault fails only the runs that call it; at the top level it would fail all.
        if name in self._cyclic:
            return "holds an illegal cycle"
        if self.has_switches(name) and infer_frames(graph, bodies=[name]).problems:
            return "holds a broken loop"
        if any(len(graph[result].inputs) != 1 for result in graph.functions[name].results):
            return "has a result with no value"
        for node in graph.nodes(name):
            if node.op == MISSING:
                return f"reads `{node.name}`, which is not there"
            if node.output_names and not len(node.output_names) == len(node.attr("_output_shapes", ())) == 1:
                undefined = f"the file does not define ‘{node.op}’ well enough to number that output"
                return f"reads an output of `{node.name}` by name, and {undefined}"
        return ""

    def _misfit(self, node: Node, position: int, name: str) -> str:
        function = self._graph.functions[name]
        arguments = len(node.inputs) - (node.op in kinds.IF or node.op in kinds.CASE)
        results = len(output_ports(self._graph, node) or ())
        if node.op in kinds.WHILE and results != arguments:
            return "is given other values than the loop declares"
        if node.op in kinds.WHILE and position == 0:
            results = 1
        if (len(function.arguments), len(function.results)) != (arguments, results):
            return f"does not take {arguments} values and return {results}"
        return ""

    @cached_property
    def _cyclic(self) -> set[str]:
        return {self._graph[problem.nodes[0]].function for problem in illegal_cycles(self._graph)}

    @cached_property
    def _recursive(self) -> set[str]:
        graph = self._graph
        number = {name: index for index, name in enumerate(graph.functions)}
        calls = {
            index: [number[f] for node in graph.nodes(name) for _, f in callees(graph, node) if f in number]
            for name, index in number.items()
        }
        on_cycle = {index for component in strong_components(calls) for index in component}
        return {name for name, index in number.items() if index in on_cycle or index in calls[index]}
