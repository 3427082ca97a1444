"""`pin` and `prune` for ONNX: shapes decide Ifs too, and a subgraph loses the values that nothing needs."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ...dialects import dialect_of
from ...dialects.effects import EffectLevels
from ...dialects.types import types_of
from ...graph import Node, Output
from ...graph.control import Branch, Loop
from ...graph.dialect import EffectLevel
from ...graph.naming import unused_name
from ...graph.types import TensorType, Type
from ...graph.wording import counted, refs
from ..inlining import caller_counts
from ..pin.simplifier import SIMPLIFIERS, Simplifier
from ..type_inference import infer_types
from .scopes import captures, subgraphs

T = TypeVar("T")

_FIRST_OPSET_WITHOUT_VARIABLES = 11
"""Before it, a Loop has to carry at least one."""
_PER_STACKED_OUTPUT = ("scan_output_axes", "scan_output_directions")


@SIMPLIFIERS.register("onnx")
class OnnxSimplifier(Simplifier):
    def type_of(self, value: Output) -> TensorType:
        """Few files store the types of inner values."""
        stored = super().type_of(value)
        if stored.dtype and stored.dims is not None:
            return stored
        inferred = self._inferred_type(value)
        return inferred if isinstance(inferred, TensorType) else stored

    def _inferred_type(self, value: Output) -> Type:
        return (types_of if self.graph.info.model is None else infer_types)(self.graph).of(value)

    def roots(self, wanted: Sequence[str]) -> list[int]:
        """ONNX's checker wants each output of a model to have an element type and a rank."""
        graph, roots = self.graph, super().roots(wanted)
        added = [graph[each] for each in roots if each not in self.ctx.before]
        for node, found in [(node, self._inferred_type(node.inputs[0])) for node in added]:
            graph.update(node, types=(found,))
            if isinstance(found, TensorType) and not (found.dtype and found.dims is not None):
                template = "The new output {} is only known to be {}, and ONNX's checker will ask for more."
                self.ctx.report("warning", "not-checked", template, node, str(found))
        return roots

    def fold(self, fetches: Iterable[str], keep_effects: bool = True) -> bool:
        if folded := super().fold(fetches, keep_effects):
            self._rename_moved_values()
        return folded

    def _rename_moved_values(self) -> None:
        """A branch may have used a name that the top level has too, by which the user knows that value."""
        graph, before = self.graph, self.ctx.before
        moved = {n.id for n in graph.nodes() if n in before and before[n].function != n.function}
        taken = {name: 0 for node in graph.nodes() if node.id not in moved for name in node.output_names}
        for node in map(graph.__getitem__, sorted(moved)):
            names = tuple(name and unused_name(name, taken) for name in node.output_names)
            graph.update(node, output_names=names)

    def selector_values(self) -> Callable[[Node, Output], Any]:
        from ...isolation.extras import ONNX
        from ...runtime.frameworks.onnx_inspection import inference_of

        by_constants = super().selector_values()
        if not ONNX.is_installed or self.graph.info.model is None:
            if all(problem.code != "not-checked" for problem in self.ctx.problems):
                reason = "This graph was not read from ONNX" if ONNX.is_installed else ONNX.missing("More")
                self.ctx.report(
                    "note", "not-checked", "Only tests that are plain constants were folded. {}.", reason
                )
            return by_constants
        decisions = inference_of(self.graph).decisions
        return lambda node, selector: (
            found.value if (found := decisions.get(node.id)) else by_constants(node, selector)
        )

    def trim(self) -> bool:
        callers, trimmed = caller_counts(self.graph), False
        for node in (self.graph[each] for each in self.graph.all_nodes() if each in self.graph):
            bodies = subgraphs(self.graph, node)
            if bodies and all(callers[name] == 1 for name in bodies):
                trimmed |= self._trim_outputs(node, bodies)
                trimmed |= self._trim_captures(self.graph[node], bodies)
        return trimmed

    def _trim_outputs(self, node: Node, bodies: list[str]) -> bool:
        graph, control = self.graph, dialect_of(self.graph).control(self.graph, node)
        read = graph.ports_read(node) or {0}
        if isinstance(control, Branch) and len({len(graph.functions[name].results) for name in bodies}) == 1:
            ports = results = set(range(len(graph.functions[bodies[0]].results))) - read
            slots = set()
        elif (
            isinstance(control, Loop)
            and control.body in bodies
            and len(node.inputs) == len(graph.functions[control.body].arguments)
        ):
            idle = self._idle_variables(control, read)
            is_old = graph.info.opsets.get("", math.inf) < _FIRST_OPSET_WITHOUT_VARIABLES
            if is_old and node.op == "Loop" and len(idle) == len(control.carried):
                idle = self._idle_variables(control, read | {0})
            unread = [*idle, *(each for each in control.stacked if each.output not in read)]
            ports, results = {each.output or 0 for each in unread}, {each.result for each in unread}
            slots = {each.argument for each in idle}
            first = len(control.carried)
            for name in (name for name in _PER_STACKED_OUTPUT if name in node.attrs):
                kept = _without(node.attr(name, ()), {port - first for port in ports})
                attrs = node.attrs.updated(**{name: kept}) if kept else node.attrs.without(name)
                node = node._replace(attrs=attrs)
        else:
            return False
        if not ports:
            return False
        for name in bodies:
            function = graph.functions[name]
            graph.put_function(name, function._replace(results=_without(function.results, results)))
            for at in results:
                graph.remove(function.results[at])
        graph.update(
            node,
            attrs=node.attrs,
            output_names=_without(node.output_names, ports),
            types=_without(node.types, ports),
        )
        graph.redirect({node.out(port): node.out(port - sum(gone < port for gone in ports)) for port in read})
        template = "Nothing reads {} of {}, so it gives only the rest."
        self.ctx.step(template, counted(len(ports), "output"), node, kind="remove")
        if slots:
            self.prune_functions()
            self._remove_inputs(graph[node], bodies, dict.fromkeys(bodies, slots), slots)
        return True

    def _idle_variables(self, loop: Loop, read: set[int]) -> list[Any]:
        """Those that serve only each other."""
        graph, body, levels = self.graph, self.graph.functions[loop.body], EffectLevels(self.graph)
        roots = [body.results[each.result] for each in (*loop.carried, *loop.stacked) if each.output in read]
        roots += [body.results[loop.condition.result]] if loop.condition else []
        roots += [node.id for node in graph.nodes(loop.body) if levels.of(node) is EffectLevel.EFFECT]
        while True:
            needed = self.needed_nodes(roots)
            more = [
                body.results[each.result] for each in loop.carried if body.arguments[each.argument] in needed
            ]
            if needed.issuperset(more):
                return [each for each in loop.carried if body.results[each.result] not in needed]
            roots += more

    def _trim_captures(self, node: Node, bodies: list[str]) -> bool:
        graph = self.graph
        captured = {name: captures(graph, node, name) for name in bodies}
        slots = {
            slot
            for slot in captured[bodies[0]]
            if all(slot in each and not graph.has_consumers(each[slot]) for each in captured.values())
        }
        positions = {
            name: {graph.functions[name].arguments.index(each[slot]) for slot in slots}
            for name, each in captured.items()
        }
        if slots:
            self._remove_inputs(node, bodies, positions, slots)
        return bool(slots)

    def _remove_inputs(
        self, node: Node, bodies: list[str], positions: dict[str, set[int]], slots: set[int]
    ) -> None:
        graph = self.graph
        for name in bodies:
            function = graph.functions[name]
            graph.put_function(
                name, function._replace(arguments=_without(function.arguments, positions[name]))
            )
            for at in positions[name]:
                graph.remove(function.arguments[at])
        graph.update(node, inputs=_without(node.inputs, slots))
        sources = refs(node.inputs[slot].node for slot in sorted(slots))
        self.ctx.step("{} has no use for {}, so it no longer takes that.", node, sources, kind="remove")


def _without(items: Sequence[T], positions: set[int]) -> tuple[T, ...]:
    return tuple(item for at, item in enumerate(items) if at not in positions)
