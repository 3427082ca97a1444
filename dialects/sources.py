"""Where a value was computed: back through copies, Switches, Enters, transfers and function arguments.

Each question looks only at the nodes on its way, so a picture can ask about the few tests that it shows.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ..graph import TOP, Graph, Node, Output
from ..graph.control import Branch, Call, Carried, Control, Loop
from ..graph.dialect import Channel
from ..graph.node import ARGUMENT
from ..graph.reach import follow
from . import dialect_of
from .lazy import cached_lazy

_DEEPEST_LOOP = 40
_DEEPEST_CALL = 4
_DEEPEST_GUARD = 12


class Variable(NamedTuple):
    """A loop variable, in either form of control flow."""

    holder: Node
    """Its Merge, or its argument of the body."""
    initial: Output | None
    following: Output | None
    """Its value for the next trip."""


def sources_of(graph: Graph) -> "Sources":
    return cached_lazy(graph, Sources)


class Sources:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.dialect = graph, dialect_of(graph)
        self._origins: dict[Output, Output] = {}
        self._is_invariant: dict[int, bool] = {}
        self._depth = 0

    @cached_property
    def controls(self) -> dict[int, Control]:
        """Of each node that runs functions."""
        graph, control = self.graph, self.dialect.control
        nodes = graph.all_nodes() if graph.functions else ()
        return {node.id: found for node in nodes if (found := control(graph, node)) is not None}

    @cached_property
    def callers(self) -> dict[str, list[int]]:
        """By function, once for each time that a node names it."""
        callers = defaultdict(list)
        for node_id, control in self.controls.items():
            for function in control.functions:
                callers[function].append(node_id)
        return dict(callers)

    @cached_property
    def _sends(self) -> dict[Channel, Node]:
        dialect = self.dialect
        return {dialect.channel(n): n for n in self.graph.by_id.values() if dialect.traits(n).send}

    def origin(self, value: Output) -> Output:
        """A loop variable is its own origin, unless no trip changes it."""
        return follow(value, self.step, self._origins)

    def inside_calls(self, value: Output) -> Output:
        """`origin`, but on into the functions and fusions that have no other caller."""
        origin = self.origin(value)
        for _ in range(_DEEPEST_CALL):
            call = self.controls.get(origin.node)
            if not (isinstance(call, Call) and self.only_use(call.function)):
                break
            origin = self.origin(self.result(call.function, origin.port) or origin)
        return origin

    def as_chosen(self, value: Output, function: str) -> Output | None:
        """For the result of a conditional: what its arm gives, if `function` runs only under the same choice.

        A conditional that was converted in parts hands values from one part to the next in this way.
        """
        if not isinstance(self.controls.get(value.node), Branch):
            return None
        around: list[tuple[Output, int]] = []
        for _ in range(_DEEPEST_GUARD):
            if (control := self.only_use(function)) is None:
                break
            if isinstance(control, Branch) and control.selector and not control.is_indexed:
                around.append((control.selector, control.functions.index(function)))
            function = self.graph[self.callers[function][0]].function
        ways: dict[Output, int] = {}
        for selector, way in reversed(around):
            ways[self._settled(selector, ways)] = way
        return self._arm_result(value, ways)

    def _settled(self, value: Output, ways: dict[Output, int]) -> Output:
        value = self.origin(value)
        for _ in range(_DEEPEST_GUARD):
            value = self.origin(self._arm_result(value, ways) or value)
        return value

    def _arm_result(self, value: Output, ways: dict[Output, int]) -> Output | None:
        branch = self.controls.get(value.node)
        if not isinstance(branch, Branch) or branch.is_indexed or not branch.selector:
            return None
        way = ways.get(self.origin(branch.selector))
        function = None if way is None else branch.functions[way]
        return self.result(function, value.port) if function and self.only_use(function) else None

    def step(self, value: Output) -> Output | None:
        """The value that this one is a copy of, in any body."""
        node = self.graph[value.node]
        if (copied := self.copied(node, value.port)) is not None:
            return copied
        if variable := self.variable(node):
            if self.is_invariant(variable):
                return variable.initial
            return None if variable.holder.id == node.id else variable.holder.out()
        if node.op == ARGUMENT:
            return self._operand(node)
        if isinstance(loop := self.controls.get(node.id), Loop):
            carried = next((each for each in loop.carried if each.output == value.port), None)
            variable = carried and self.carried(loop, carried)
            return variable.initial if variable and self.is_invariant(variable) else None
        return None

    def copied(self, node: Node, port: int) -> Output | None:
        """The value in the same body that a node hands on unchanged."""
        traits, inputs = self.dialect.traits(node), node.inputs
        if traits.forwards:
            return inputs[port] if 0 <= port < len(inputs) else None
        if traits.recv:
            send = self.send_to(node)
            return send.inputs[0] if send and send.inputs else None
        if traits.merge:
            return inputs[0] if len(inputs) == 1 and port == 0 else None
        return inputs[0] if inputs and traits.steers else None

    def send_to(self, recv: Node) -> Node | None:
        return self._sends.get(self.dialect.channel(recv))

    def is_received(self, send: Node) -> bool:
        return self.dialect.channel(send) in self._received

    @cached_property
    def _received(self) -> set[Channel]:
        dialect = self.dialect
        return {dialect.channel(n) for n in self.graph.by_id.values() if dialect.traits(n).recv}

    def variable(self, node: Node) -> Variable | None:
        """For a loop's Merge, or an argument of a loop's body or test."""
        graph, traits = self.graph, self.dialect.traits
        if traits(node).merge:
            back = [each for each in node.inputs if traits(graph[each.node]).next_iteration]
            forward = [each for each in node.inputs if each not in back]
            return Variable(node, forward[0] if forward else None, back[0]) if back else None
        if node.op == ARGUMENT and isinstance(loop := self.only_use(node.function), Loop):
            position = self._positions.get(node.id)
            carried = self._carried_at.get((node.function, position))
            return self.carried(loop, carried) if carried else None
        return None

    def carried(self, loop: Loop, carried: Carried) -> Variable | None:
        """None if the body is missing, or has no such argument."""
        body = self.graph.functions.get(loop.body)
        if body is None or carried.argument >= len(body.arguments):
            return None
        holder = self.graph[body.arguments[carried.argument]]
        return Variable(holder, carried.initial, self.result(loop.body, carried.result))

    def result(self, function: str, position: int) -> Output | None:
        found = self.graph.functions.get(function)
        inputs = self.graph[found.results[position]].inputs if found and position < len(found.results) else ()
        return inputs[0] if inputs else None

    def only_use(self, function: str) -> Control | None:
        """How a function is run, if only one node runs it."""
        callers = self.callers.get(function, ()) if function != TOP else ()
        return self.controls[callers[0]] if len(callers) == 1 else None

    def is_invariant(self, variable: Variable) -> bool:
        """Whether every trip hands the variable on as it got it."""
        holder, known = variable.holder.id, self._is_invariant
        if holder not in known and variable.following and self._depth < _DEEPEST_LOOP:
            known[holder], value, seen = False, variable.following, set()
            self._depth += 1
            while value and value.node != holder and value not in seen:
                seen.add(value)
                node = self.graph[value.node]
                value = None if node.op == ARGUMENT else self.step(value)
            self._depth -= 1
            known[holder] = value == Output(holder)
        return known.get(holder, False)

    @cached_property
    def _positions(self) -> dict[int, int]:
        functions = self.graph.functions.values()
        return {node: at for function in functions for at, node in enumerate(function.arguments)}

    @cached_property
    def _carried_at(self) -> dict[tuple[str, int | None], Carried]:
        loops = [each for each in self.controls.values() if isinstance(each, Loop)]
        return {
            (function, carried.argument): carried
            for loop in loops
            for function in loop.functions
            for carried in (*loop.carried, *([loop.condition] if loop.condition else ()))
        }

    def is_counter(self, node: Node) -> bool:
        """Whether it is the argument that receives the number of a loop's trip."""
        loop = self.only_use(node.function)
        return isinstance(loop, Loop) and loop.counter == self._positions.get(node.id, -1)

    def _operand(self, argument: Node) -> Output | None:
        control, position = self.only_use(argument.function), self._positions.get(argument.id)
        if position is None:
            return None
        if isinstance(control, Branch):
            control = next(arm for arm in control.arms if arm.function == argument.function)
        if isinstance(control, Call):
            return control.operands[position] if position < len(control.operands) else None
        captured = control.captured if control else ()
        return next((each.value for each in captured if each.argument == position), None)
