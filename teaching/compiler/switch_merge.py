"""Conditionals and loops from the five primitives, wired as `tf.cond` and `tf.while_loop` wire them.

Two economies: the branches share one Switch for each value, and a pivot exists only if a node hangs on it.
"""

from functools import cached_property

from ...dialects.tensorflow import kinds
from ...graph import Output
from ...graph.dtypes import RESOURCE
from .scopes import Conditional, Loop, Place, Scope, Value, Values


def _beside(value: Value, place: Place) -> Place:
    """A variable's handle must not leave its device."""
    if value.dtype != RESOURCE:
        return place
    return place._replace(device=value.scope.build.graph[value.output.node].device)


class SwitchMergeConditional(Conditional):
    def __init__(self, outer: Scope, predicate: Value, place: Place) -> None:
        self.outer, self.predicate, self.place = outer, predicate, place
        self.prefix = outer.build.fresh_prefix(f"{outer.prefix}cond") + "/"
        self.switches: dict[Output, int] = {}
        self.then, self.otherwise = _Branch(self, kinds.TRUE_PORT), _Branch(self, kinds.FALSE_PORT)

    def switch(self, value: Value) -> int:
        outer = self.outer
        inputs = [outer.use(each, self.place) for each in (value, self.predicate)]
        if inputs[0] not in self.switches:
            name = f"Switch_{value.label}" if value.name else "Switch"
            place, attrs = _beside(value, self.place), {"T": value.dtype}
            self.switches[inputs[0]] = self.then.add_node(
                name, "Switch", inputs, outer.anchors(inputs), place, attrs
            )
        return self.switches[inputs[0]]

    def join(self, results: dict[str, tuple[Value, Value]]) -> Values:
        joined = {}
        for name, (then, otherwise) in results.items():
            inputs = [self.otherwise.use(otherwise, self.place), self.then.use(then, self.place)]
            label, attrs = then._replace(name=name).label, {"T": then.dtype, "N": 2}
            merge = self.then.add_node(f"Merge_{label}", "Merge", inputs, [], self.place, attrs)
            joined[name] = Value(Output(merge), then.dtype, self.outer, name)
        return joined


class _Branch(Scope):
    def __init__(self, conditional: SwitchMergeConditional, port: int) -> None:
        super().__init__(conditional.outer.build, conditional.outer, conditional.prefix)
        self.conditional, self.port = conditional, port

    def capture(self, value: Value) -> Output:
        return Output(self.conditional.switch(value), self.port)

    def anchors(self, inputs: list[Output]) -> list[int]:
        return [] if inputs else [self.pivot]

    @cached_property
    def pivot(self) -> int:
        """A control edge from the Switch itself would be live in both branches."""
        predicate, name = self.conditional.predicate, "pivot_t" if self.port else "pivot_f"
        return self.add(
            name, "Identity", [predicate], predicate.dtype, self.conditional.place, T=predicate.dtype
        )[0].node


class SwitchMergeLoop(Scope, Loop):
    """One frame, which holds both the condition and the body."""

    def __init__(self, outer: Scope, initial: Values, place: Place) -> None:
        self.frame_name = outer.build.fresh_prefix(f"{outer.prefix}while")
        super().__init__(outer.build, outer, f"{self.frame_name}/")
        self.parent, self.place = outer, place
        self.invariants: set[Output] = set()
        self.merges: Values = {}
        self.switches: Values = {}
        for name, value in initial.items():
            entered = value._replace(output=self.enter(value, is_constant=False), scope=self)
            self.merges[name] = self.forward("Merge", entered, [entered], N=2)
        self.pivot = next(iter(self.merges.values())).output.node

    def enter(self, value: Value, *, is_constant: bool) -> Output:
        inputs = [self.parent.use(value, self.place)]
        attrs = {
            "T": value.dtype,
            "frame_name": self.frame_name,
            "is_constant": is_constant,
            "parallel_iterations": self.place.parallel_iterations,
        }
        name, place = f"Enter_{value.label}", _beside(value, self.place)
        return Output(self.add_node(name, "Enter", inputs, self.parent.anchors(inputs), place, attrs))

    def forward(self, op: str, value: Value, others: list[Value] | None = None, **attrs: int) -> Value:
        """A node that passes one loop variable on."""
        name = value.label if op == "Identity" else f"{op}_{value.label}"
        node = self.add(name, op, [value, *(others or ())], value.dtype, self.place, T=value.dtype, **attrs)
        return node._replace(name=value.name)

    def capture(self, value: Value) -> Output:
        entered = self.enter(value, is_constant=True)
        self.invariants.add(entered)
        return entered

    def anchors(self, inputs: list[Output]) -> list[int]:
        """Invariants are live in every iteration, even the last, in which the body must be dead."""
        return [self.pivot] if self.invariants.issuperset(inputs) else []

    def begin_condition(self) -> tuple[Scope, Values]:
        return self, self.merges

    def begin_body(self, predicate: Value) -> tuple[Scope, Values]:
        loop_cond = self.add("LoopCond", "LoopCond", [predicate], predicate.dtype, self.place)
        self.switches = {
            name: self.forward("Switch", merge, [loop_cond]) for name, merge in self.merges.items()
        }
        inside = {
            name: self.forward(
                "Identity", switch._replace(output=Output(switch.output.node, kinds.TRUE_PORT))
            )
            for name, switch in self.switches.items()
        }
        self.pivot = next(iter(inside.values())).output.node
        return self, inside

    def finish(self, following: Values) -> Values:
        for name, merge in self.merges.items():
            back_edge = self.forward("NextIteration", following[name]._replace(name=name))
            self.build.graph.set_input(merge.output.node, 1, back_edge.output)
        exits = {name: self.forward("Exit", switch) for name, switch in self.switches.items()}
        return {name: value._replace(scope=self.parent) for name, value in exits.items()}
