"""Appends statements, and knows which value each output holds. Copies and wiring get no statement."""

from collections.abc import Iterable, Sequence
from itertools import count

from ...dialects.expressions import Text, fixed_text
from ...dialects.names import given_name, made_up_name, own_name, weight_name
from ...dialects.sources import sources_of
from ...graph import CONTROL, Graph, Node, Output
from ...graph.node import ARGUMENT
from ...graph.spelling import Precedence
from ...passes.control.nesting import has_token_flow, nesting_of
from .statements import Kind, Statement, Use, Value

_LONGEST_CHAIN = 200


class Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.sources = graph, sources_of(graph)
        self.traits = self.sources.dialect.traits
        self.states = nesting_of(graph).states if has_token_flow(graph) else None
        self.statements: list[Statement] = []
        self.headings: list[Statement] = []
        """Those that are open, outermost first."""
        self.values: dict[Output, Value] = {}
        self._numbers = count()
        self.scope = next(self._numbers)
        self._waits: dict[int, list[int]] = {}

    # Values

    def value(self, output: Output | None) -> Value:
        if output is None:
            return constant("None")
        if known := self.values.get(output):
            return known
        passed: dict[Output, None] = {}
        while output not in self.values and output not in passed:
            passed[output] = None
            output = self.copied(self.graph[output.node], output.port) or output
        found = self.values.get(output) or self._new_value(output)
        self.values.update(dict.fromkeys(passed, found))
        return found

    def copied(self, node: Node, port: int) -> Output | None:
        """The output that this one stands for. A copy that waits for something is a value of its own."""
        traits = self.traits(node)
        if traits.merge and self.states and self.states.is_redundant(node.id):
            return None if port else node.inputs[min(self.states.merges[node.id].paths)]
        return None if traits.forwards and self.waits_for(node) else self.sources.copied(node, port)

    def _new_value(self, output: Output) -> Value:
        graph, node = self.graph, self.graph[output.node]
        is_junction = len(node.controls) > 1 and self.waits_for(node) and CONTROL in graph.ports_read(node)
        if not is_junction and (fixed := self.fixed(node)):
            return Value("", output, fixed, after=self.waits_for(node))
        is_plain = node.id not in self.sources.controls and node.op != ARGUMENT
        if is_plain and (name := given_name(graph, output)):
            return Value(name, output, is_named=True)
        name = (made_up_name if is_plain else own_name)(graph, output)
        return Value(name.removesuffix(f"_{output.port}"), output)

    def fixed(self, node: Node) -> Text | None:
        traits = self.traits(node)
        if not (traits.constant or traits.weight or node.is_implicit):
            return None
        text = fixed_text(self.graph, node)
        return text or (Text(weight_name(self.graph, node)) if traits.constant else None)

    def waits_for(self, node: Node) -> list[int]:
        """Its control inputs, less those that only put it in a branch or a loop."""
        if not node.controls:
            return []
        if node.id not in self._waits:
            awaited = dict.fromkeys(map(self._awaited, node.controls))
            read = {-1, *(self.sources.origin(each).node for each in node.inputs)}
            self._waits[node.id] = [each for each in awaited if each not in read]
        return self._waits[node.id]

    def _awaited(self, node_id: int) -> int:
        """The node behind copies and constants; -1 for a pivot, or for what is there from the start."""
        for _ in range(_LONGEST_CHAIN):
            node = self.graph[node_id]
            traits = self.traits(node)
            is_pivot = traits.switch or traits.loop_cond or (traits.merge and self.sources.variable(node))
            if is_pivot or node.op == ARGUMENT or (traits.constant and not node.controls):
                return -1
            copied = self.sources.copied(node, 0) if len(node.inputs) < 2 else None
            if traits.constant and len(node.controls) == 1:
                node_id = node.controls[0]
            elif copied is None or traits.exit or (node.controls and traits.forwards):
                break
            else:
                node_id = copied.node
        return node_id

    # Statements

    def add(
        self,
        kind: Kind,
        parts: Sequence[str | Use],
        targets: Sequence[Value | None] = (),
        nodes: Iterable[int] = (),
        moment: int | None = None,
    ) -> Statement:
        when = next(self._numbers) if moment is None else moment
        statement = Statement(kind, len(self.headings), self.scope, when, [*parts], [*targets], [*nodes])
        statement.heading = self.headings[-1] if self.headings else None
        for part in parts:
            if type(part) is Use:
                part.value.uses += 1
                if part.value.fixed:
                    settle(part.value, statement)
                    statement.wait_for(part.value.after)
        for target in targets if kind != "move" else ():
            if target:
                settle(target, statement)
        self.statements.append(statement)
        if kind == "effect":
            self.new_scope()
        return statement

    def new_scope(self) -> None:
        """Nothing is inlined across this point."""
        self.scope = next(self._numbers)

    def open(self, kind: Kind, parts: Sequence[str | Use], nodes: Iterable[int] = ()) -> Statement:
        self.headings.append(heading := self.add(kind, parts, nodes=nodes))
        self.new_scope()
        return heading

    def close(self) -> None:
        self.headings.pop()
        self.new_scope()

    def move(self, pairs: Iterable[tuple[Value, Value]]) -> None:
        moment = next(self._numbers)
        for target, source in pairs:
            self.add("move", [Use(source)], [target], moment=moment)

    def absorb(self, node: Node, value: Value | None = None) -> None:
        """List a node that has no text: on the line of the value that it hands on, or else on the heading."""
        home = value and value.home
        if value and value.fixed and not home:
            value.unplaced.append(node.id)
        else:
            is_beside = home and home.heading is self.headings[-1]
            (home if home and is_beside else self.headings[-1]).nodes.append(node.id)


def constant(text: str) -> Value:
    return Value("", None, Text(text))


def listed(values: Iterable[Value]) -> list[str | Use]:
    return [part for value in values for part in (", ", Use(value))][1:]


def truth(value: Value, least: int = Precedence.ANY) -> Use:
    return Use(value, least, is_truth=True)


def settle(value: Value, statement: Statement) -> None:
    if value.home is None:
        value.home = statement
        statement.nodes += value.unplaced
        value.unplaced.clear()
