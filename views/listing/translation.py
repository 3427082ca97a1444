"""Turns a graph into statements: the top level, then each function that is not written where it is used.

A branch or a loop body that only one node runs is written in place.
"""

from collections.abc import Iterable
from contextlib import suppress

from ...dialects.names import chosen_name
from ...graph import CONTROL, TOP, Graph, Output, PasslensError
from ...graph.control import Branch, Loop
from ...passes.control.nesting import Block, TokenBranch, TokenLoop, block_of
from .conditionals import Conditionals
from .loops import Loops
from .nodes import Step
from .ordering import Order
from .statements import Statement, Value
from .writer import listed, settle


def translate(graph: Graph) -> list[list[Statement]]:
    """The statements of each `def`."""
    return _Translation(graph).definitions()


def _drive(step: Step) -> None:
    steps, result = [step], None
    while steps:
        try:
            steps.append(steps[-1].send(result))
            result = None
        except StopIteration as stop:
            steps.pop()
            result = stop.value


class _Translation(Conditionals, Loops):
    def definitions(self) -> list[list[Statement]]:
        """Each after its first caller; those that nothing calls come last."""
        found, callers = [], self.sources.callers
        for root in sorted(self.graph.bodies(), key=lambda body: bool(body) and body in callers):
            self.called = [root]
            for function in self.called:
                if function not in self.written:
                    self.statements, self.values = [], {}
                    _drive(self.define(function))
                    found.append(self.statements)
        return found

    def define(self, function: str) -> Step:
        graph, block = self.graph, block_of(self.graph, function)
        self.written.add(function)
        if function == TOP:
            inputs = [node for node in block.nodes if self.traits(node).input and not node.producers()]
            parameters = sorted(node.id for node in inputs)
        else:
            parameters = list(graph.functions[function].arguments)
        heading = self.open("heading", ["def ", self.titles[function], "("])
        for node_id in parameters:
            value = self.values[Output(node_id)] = Value(self.parameter_name(graph[node_id]), Output(node_id))
            self.add("parameters", [], [value], [node_id])
        self.done.update(parameters)
        results = self.results(function, block)
        yield self.block(block, 0)
        if results:
            self.add("plain", ["return ", *listed(map(self.value, results))])
        for value in self.values.values():
            settle(value, heading)
        self.close()

    def results(self, function: str, block: Block) -> list[Output | None]:
        """Of the top level: its declared outputs, or else the named copies that nothing reads."""
        graph = self.graph
        if function != TOP:
            return [self.sources.result(function, at) for at in range(len(graph.functions[function].results))]
        nodes = sorted(block.nodes)
        if declared := [node.inputs[0] for node in nodes if node.inputs and self.traits(node).output]:
            return [*declared]
        with suppress(PasslensError):
            if wanted := [graph.tensor(name) for name in graph.info.wanted()]:
                return [each for each in wanted if each.port != CONTROL]
        unread = [node for node in nodes if self.traits(node).forwards and not graph.has_consumers(node)]
        return [node.out() for node in unread if "/" not in node.name or chosen_name(self.graph, node)]

    def units(self, order: Order, sequence: Iterable[int], depth: int) -> Step:
        for at in sequence:
            unit, first = order.units[at], len(self.statements)
            if isinstance(unit, TokenLoop):
                yield self.token_loop(unit, depth)
            elif isinstance(unit, TokenBranch):
                yield self.token_branch(unit, depth)
            elif isinstance(control := self.sources.controls.get(unit.id), Loop):
                yield self.loop(unit, control)
            elif isinstance(control, Branch):
                yield self.branch(unit, control)
            elif unit.id not in self.done:
                self.node(unit, control)
            if at in order.cyclic:
                note = self.add("plain", ["..."]) if first == len(self.statements) else self.statements[first]
                note.remarks.append("on a cycle, so it can never run")
