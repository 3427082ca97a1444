"""Conditionals and loops as If and While nodes, whose parts are library functions."""

from typing import Any

from ...dialects.effects import is_stateful
from ...graph import Function, Output
from ...graph.functions import add_argument, add_result
from ...graph.values import FunctionRef, Shape
from .scopes import Conditional, Loop, Place, Scope, Value, Values


class _Call:
    """One If or While node. Its functions all take the same arguments."""

    def __init__(self, outer: Scope, stem: str, place: Place) -> None:
        self.outer, self.place = outer, place
        self.name = outer.build.fresh_prefix(stem)
        self.inputs: list[Value] = []
        self.positions: dict[Output, int] = {}

    def position_of(self, captured: Value) -> int:
        if captured.output not in self.positions:
            self.positions[captured.output] = len(self.inputs)
            self.inputs.append(captured)
        return self.positions[captured.output]

    def add(self, op: str, inputs: list[Value], results: Values, **attrs: Any) -> Values:
        graph = self.outer.build.graph
        functions = [
            graph.functions[value.name] for value in attrs.values() if isinstance(value, FunctionRef)
        ]
        op = op if any(function.is_stateful for function in functions) else f"Stateless{op}"
        sources = [self.outer.use(value, self.place) for value in inputs]
        # The call asks for no device: its nodes have their own, and a variable's handle must stay put.
        place, attrs = Place(self.place.line), {**attrs, "_lower_using_switch_merge": True}
        node = self.outer.add_node(self.name, op, sources, [], place, attrs)
        return {
            name: Value(Output(node, port), value.dtype, self.outer, name)
            for port, (name, value) in enumerate(results.items())
        }


class _Body(Scope):
    def __init__(self, call: _Call, role: str) -> None:
        super().__init__(call.outer.build, call.outer, function=f"{call.name}_{role}")
        self.call = call
        self.arguments: dict[int, Value] = {}

    def argument(self, position: int) -> Value:
        if position not in self.arguments:
            value = self.call.inputs[position]
            name = value.label.lower() if value.label[0].isalpha() else "value"
            node = add_argument(self.build.graph, self.function, name, value.dtype)
            self.build.note(node.id, self.call.place)
            self.arguments[position] = value._replace(output=node.out(), scope=self)
        return self.arguments[position]

    def all_arguments(self) -> list[Value]:
        return [self.argument(position) for position in range(len(self.call.inputs))]

    def capture(self, value: Value) -> Output:
        return self.argument(self.call.position_of(value)).output

    def define(self, results: list[Value]) -> FunctionRef:
        graph, ids = self.build.graph, []
        for value in results:
            name = graph.unique_name("result", self.function)
            ids.append(add_result(graph, self.function, name, value.output, value.dtype).id)
            self.build.note(ids[-1], self.call.place)
        arguments = tuple(value.output.node for value in self.all_arguments())
        stateful = any(is_stateful(graph, node) for node in graph.nodes(self.function))
        graph.put_function(
            self.function, Function(self.function, arguments, tuple(ids), is_stateful=stateful)
        )
        return FunctionRef(self.function)

    def own(self, value: Value) -> Value:
        return value._replace(output=self.use(value, self.call.place), scope=self)


class FunctionalConditional(Conditional):
    def __init__(self, outer: Scope, predicate: Value, place: Place) -> None:
        self.call, self.predicate = _Call(outer, "cond", place), predicate
        self.bodies = _Body(self.call, "then"), _Body(self.call, "else")
        self.then, self.otherwise = self.bodies

    def join(self, results: dict[str, tuple[Value, Value]]) -> Values:
        # Both sides capture before either is defined, so that their signatures agree.
        sides = [[body.own(pair[side]) for pair in results.values()] for side, body in enumerate(self.bodies)]
        then, otherwise = (body.define(side) for body, side in zip(self.bodies, sides, strict=True))
        return self.call.add(
            "If",
            [self.predicate, *self.call.inputs],
            dict(zip(results, sides[0], strict=True)),
            Tcond=self.predicate.dtype,
            Tin=tuple(value.dtype for value in self.call.inputs),
            Tout=tuple(value.dtype for value in sides[0]),
            output_shapes=(Shape(()),) * len(results),
            then_branch=then,
            else_branch=otherwise,
        )


class FunctionalLoop(Loop):
    def __init__(self, outer: Scope, initial: Values, place: Place) -> None:
        self.call, self.initial = _Call(outer, "while", place), initial
        self.call.inputs += initial.values()
        self.condition, self.body = _Body(self.call, "cond"), _Body(self.call, "body")
        self.verdict: list[Value] = []

    def variables_in(self, body: _Body) -> tuple[Scope, Values]:
        return body, {name: body.argument(position) for position, name in enumerate(self.initial)}

    def begin_condition(self) -> tuple[Scope, Values]:
        return self.variables_in(self.condition)

    def begin_body(self, predicate: Value) -> tuple[Scope, Values]:
        self.verdict = [self.condition.own(predicate)]
        return self.variables_in(self.body)

    def finish(self, following: Values) -> Values:
        results = [self.body.own(following[name]) for name in self.initial]
        invariants = self.body.all_arguments()[len(results) :]
        return self.call.add(
            "While",
            self.call.inputs,
            self.initial,
            T=tuple(value.dtype for value in self.call.inputs),
            cond=self.condition.define(self.verdict),
            body=self.body.define(results + invariants),
            parallel_iterations=self.call.place.parallel_iterations,
        )
