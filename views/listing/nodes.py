"""Statements for ordinary nodes and for calls."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from typing import Any

from ...dialects.effects import effect_of
from ...dialects.expressions import fixed_text, spelling_of
from ...dialects.names import chosen_name, function_name, value_name
from ...dialects.ports import output_ports
from ...graph import CONTROL, TOP, Graph, Node, Output
from ...graph.control import Call
from ...graph.devices import short_name
from ...graph.dialect import EffectLevel
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, CONTROL_RESULT, MISSING, OMITTED, RESULT
from ...graph.spelling import SAME, Operand, Spelling, call
from ...graph.wording import printable
from ...passes.control.nesting import Block, block_of
from .ordering import Order, ordered
from .statements import Statement, Use, Value
from .writer import Writer, constant, listed, settle

Step = Generator["Step", Any, Any]
"""Nesting may be deeper than Python's stack, so a step yields the next, and is sent its result."""

_MOST_TARGETS = 64


class Nodes(Writer, ABC):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.written: set[str] = set()
        self.done: set[int] = set()
        """The nodes that have been given a line out of turn."""
        self.called: list[str] = [TOP]
        taken: dict[str, int] = {}
        self.titles = {body: unused_name(function_name(body or "main"), taken) for body in graph.bodies()}
        self.has_weights = any(self.traits(node).weight for node in graph.by_id.values())
        self.has_devices = len(set(map(short_name, {node.device for node in graph.by_id.values()}))) > 1

    @abstractmethod
    def units(self, order: Order, sequence: Iterable[int], depth: int) -> Step:
        """Some of the nodes, loops and conditionals of a block."""

    def block(self, block: Block, depth: int) -> Step:
        order = ordered(self.graph, block, depth)
        return self.units(order, order.sequence, depth)

    def parameter_name(self, node: Node) -> str:
        """Not what one caller happens to pass, unless its own name says nothing."""
        return chosen_name(self.graph, node) or value_name(self.graph, node.out())

    def is_weight(self, output: Output) -> bool:
        return self.traits(self.graph[self.sources.origin(output).node]).weight

    def run(self, function: str, arguments: Sequence[Value]) -> Step:
        """A branch, a test or a body. Gives its results."""
        found = self.graph.functions.get(function)
        if found is None:
            self.add("plain", ["..."]).remarks.append(f"{printable(function)} is not in the library")
            return []
        if function in self.written or len(self.sources.callers[function]) > 1:
            results = [Value("result", None) for _ in found.results]
            self.add("effect", self.call_parts(function, arguments), results)
            return results
        self.written.add(function)
        for at, node_id in enumerate(found.arguments):
            self.values[Output(node_id)] = item_at(arguments, at)
        yield self.block(block_of(self.graph, function), 0)
        return [self.value(self.sources.result(function, at)) for at in range(len(found.results))]

    def call_parts(self, function: str, arguments: Iterable[Value]) -> list[str | Use]:
        if function in self.graph.functions:
            self.called.append(function)
        return [f"{self.titles.get(function) or function_name(function)}(", *listed(arguments), ")"]

    def describe(self, heading: Statement, name: str, form: str, test: Output | Node) -> None:
        heading.remarks, heading.test = [printable(form), printable(name)], test

    def node(self, node: Node, control: Call | None) -> None:
        graph, traits = self.graph, self.traits(node)
        if node.op in (RESULT, CONTROL_RESULT, MISSING, OMITTED) or traits.output:
            self.absorb(node, self.value(node.inputs[0]) if node.inputs else None)
        elif traits.recv and self.copied(node, 0):
            self.absorb(node)
            if (home := self.value(node.out()).home) and home.kind in ("compute", "effect", "parameters"):
                home.remarks.append(f"sent to {short_name(node.device)}")
        elif traits.send and self.sources.is_received(node):
            self.absorb(node)
        elif self.copied(node, 0) or (traits.merge and self.sources.variable(node)):
            self.absorb(node, None if traits.steers else self.value(node.out()))
        elif node.op == ARGUMENT and not traits.constant:
            self.absorb(node)
        elif (
            (traits.constant or traits.weight) and self.value(node.out()).fixed and graph.has_consumers(node)
        ):
            self.absorb(node, self.value(node.out()))
        else:
            self.compute(node, control)

    def compute(self, node: Node, control: Call | None) -> None:
        graph, traits = self.graph, self.traits(node)
        effect, targets = effect_of(graph, node), self.targets(node)
        is_effect = bool(control) or (effect.is_known and effect.level == EffectLevel.EFFECT)
        if control:
            spelling, parts = None, self.call_parts(control.function, map(self.value, control.operands))
        else:
            spelling = self.spelling(node)
            parts = [
                Use(self.value(node.inputs[part.slot]), *part[1:]) if type(part) is Operand else str(part)
                for part in spelling.parts
            ]
        is_there_to_act = is_effect or (effect.is_known and effect.level and graph.has_consumers(node))
        if is_there_to_act and not control and graph.ports_read(node) <= {CONTROL}:
            targets = []
        statement = self.add("effect" if is_effect else "compute", parts, targets, [node.id])
        statement.spelling = spelling
        statement.wait_for(self.waits_for(node))
        reads_state = self.has_weights and any(map(self.is_weight, node.inputs))
        statement.is_pure = effect.level == EffectLevel.PURE and not reads_state
        statement.device = short_name(node.device) if self.has_devices and node.device else ""
        for each in node.inputs:
            if (value := self.value(each)).fixed:
                settle(value, statement)
                statement.wait_for(value.after)
        if traits.merge:
            statement.remarks.append("whichever is live")

    def spelling(self, node: Node) -> Spelling:
        traits = self.traits(node)
        if traits.forwards and node.inputs:
            return SAME if len(node.inputs) == 1 else Spelling(call("", len(node.inputs)).parts)
        if traits.constant and not traits.weight and (text := fixed_text(self.graph, node)):
            return Spelling((text.text,), text.precedence)
        return spelling_of(self.graph, node)

    def targets(self, node: Node) -> list[Value | None]:
        """One for each output, or None for one that nothing reads."""
        graph = self.graph
        read = {port for port in graph.ports_read(node) if port >= 0}
        ports = None if self.traits(node).merge else output_ports(graph, node)
        count = max(len(ports or ()), len(node.types), max(read, default=0) + 1)
        if count > _MOST_TARGETS + len(read):
            return [self.value(node.out(port)) for port in sorted(read)]
        targets = [self.value(node.out(port)) if port in (read or {0}) else None for port in range(count)]
        if targets[0] and targets[0].fixed:
            targets[0] = Value(value_name(graph, node.out()), node.out(), is_named=True)
        return targets


def item_at(values: Sequence[Value], at: int) -> Value:
    return values[at] if at < len(values) else constant("missing()")
