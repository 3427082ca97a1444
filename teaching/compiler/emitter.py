"""The compiler's state at one point of a program, and what both expressions and statements do with it.

Side effects keep their order as one more variable, EFFECTS, whose value is the last effect's node. It passes
through Switches and goes round loops like any other, so no control edge crosses into a branch or a frame.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ...dialects.tensorflow import kinds
from ...graph import CONTROL, Output
from ...graph.dtypes import BOOL, FLOAT64, INT64, DType
from .scopes import Conditional, Place, Scope, Value, Values

EFFECTS = "effects#"
TYPES = {"bool": BOOL, "int": INT64, "float": FLOAT64}
"""From the narrowest to the widest. A float is Python's; an int has 64 bits."""

_WIDTH = {dtype: width for width, dtype in enumerate(TYPES.values())}


def widest(*dtypes: DType) -> DType:
    return max(dtypes, key=_WIDTH.__getitem__)


class Emitter:
    def __init__(self, top: Scope, conditional: Callable[[Scope, Value, Place], Conditional]) -> None:
        self.top = self.scope = top
        self.new_conditional = conditional
        self.place = Place(1)
        self.values: Values = {}
        self.variables: dict[str, tuple[Value, DType]] = {}
        """The handle and the type of each `Variable`."""

    @contextmanager
    def inside(self, scope: Scope, values: Values) -> Iterator[Values]:
        """Work in `scope`, on a copy of the variables that has `values` laid over it."""
        saved = self.scope, self.values, self.place
        self.scope, self.values = scope, self.values | values
        yield self.values
        self.scope, self.values, self.place = saved

    def op(self, op: str, *inputs: Value, result: DType | None = None) -> Value:
        attrs = {} if op.startswith("Logical") else {"T": inputs[0].dtype}
        name = op.removesuffix("V2")
        return self.scope.add(name, op, inputs, result or inputs[0].dtype, self.place, **attrs)

    def cast(self, value: Value, dtype: DType) -> Value:
        if value.dtype == dtype:
            return value
        return self.scope.add("Cast", "Cast", [value], dtype, self.place, SrcT=value.dtype, DstT=dtype)

    def value_of(self, name: str, dtype: DType) -> Value:
        """A variable as `dtype`. One that has no value on this path is never read on it, so zero will do."""
        if name not in self.values:
            return self.scope.constant(0, dtype, self.place, name="unset")._replace(name=name)
        return self.cast(self.values[name], dtype)._replace(name=name)

    def after_effects(self) -> list[int]:
        """The control input that makes a node of this scope wait for the effects so far."""
        if (last := self.values.get(EFFECTS)) is None:
            return []
        # A control edge straight from a Switch, an If or a While would not wait for this one output.
        is_plain = (
            last.output.port == CONTROL or self.scope.build.graph[last.output.node].op in kinds.IDENTITY
        )
        if last.scope is not self.scope or not is_plain:
            last = self.scope.add("effects", "Identity", [last], BOOL, self.place, T=BOOL)
        return [last.output.node]

    def effect(
        self, name: str, op: str, inputs: list[Value], result: DType, place: Place, **attrs: Any
    ) -> Value:
        value = self.scope.add(name, op, inputs, result, place, self.after_effects(), **attrs)
        self.values[EFFECTS] = Value(Output(value.output.node, CONTROL), BOOL, self.scope, EFFECTS)
        return value

    def access(self, op: str, variable: str, *operands: Value) -> Value:
        """Read or write a `Variable`, on its own device."""
        handle, dtype = self.variables[variable]
        place = self.place._replace(device=self.scope.build.graph[handle.output.node].device)
        name = f"{op.removesuffix('VariableOp')}_{handle.label}"
        return self.effect(name, op, [handle, *operands], dtype, place, dtype=dtype)

    def branch(
        self, predicate: Value, then: Callable[[], None], otherwise: Callable[[], None], names: Iterable[str]
    ) -> None:
        """Build a conditional whose branches may assign `names`."""
        conditional = self.new_conditional(self.scope, predicate, self.place)
        sides: list[tuple[Scope, Values]] = []
        for scope, fill in ((conditional.then, then), (conditional.otherwise, otherwise)):
            with self.inside(scope, {}) as values:
                fill()
            sides.append((scope, values))
        results: dict[str, tuple[Value, Value]] = {}
        for name in (*names, EFFECTS):
            if all(values.get(name) is self.values.get(name) for _, values in sides):
                continue
            dtype, pair = widest(*(values[name].dtype for _, values in sides if name in values)), []
            for scope, values in sides:
                with self.inside(scope, values):
                    pair.append(self.value_of(name, dtype))
            results[name] = (pair[0], pair[1])
        self.values.update(conditional.join(results))
