"""Where nodes go: a branch, a loop or the top level. A scope draws in outside values as they are used."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...dialects.tensorflow import kinds
from ...graph import CONTROL, TOP, Graph, LimitError, Output, limits
from ...graph.dtypes import BOOL, DType
from ...graph.naming import unused_name
from ...graph.tensors import from_array


class Place(NamedTuple):
    """The source line that a node comes from, and what the `with` blocks around that line ask for."""

    line: int
    device: str = ""
    parallel_iterations: int = kinds.DEFAULT_PARALLEL_ITERATIONS


class Value(NamedTuple):
    """A scalar tensor. With CONTROL as its port it is only the fact that its node has run."""

    output: Output
    dtype: DType
    scope: "Scope"
    name: str = ""
    """The variable that holds it, which nodes are named after."""

    @property
    def label(self) -> str:
        return label_of(self.name)


Values = dict[str, Value]


def label_of(name: str) -> str:
    """A variable's name in the few characters that TensorFlow allows."""
    return re.sub(r"[^A-Za-z0-9_]", "", name.partition("#")[0]).lstrip("_") or "value"


@dataclass
class Build:
    """What all the scopes of one program share."""

    graph: Graph
    lines: dict[int, int] = field(default_factory=dict)
    prefixes: dict[str, int] = field(default_factory=dict)

    def note(self, node_id: int, place: Place) -> None:
        """Deep nesting multiplies nodes, so the limit on the text bounds their number too."""
        self.lines[node_id], limit = place.line, limits.PROGRAM_CHARACTERS
        if len(self.lines) > limit.value:
            raise LimitError(
                f"the program makes more than {limit.value:,} nodes; {limit.flag} raises that limit"
            )

    def fresh_prefix(self, stem: str) -> str:
        return unused_name(stem, self.prefixes)


class Scope:
    """The top level, and the base of the other scopes."""

    def __init__(
        self, build: Build, outer: "Scope | None" = None, prefix: str = "", function: str = TOP
    ) -> None:
        self.build, self.outer, self.prefix, self.function = build, outer, prefix, function
        self._captured: dict[Output, Output] = {}

    def capture(self, value: Value) -> Output:
        """Bring in a value of the enclosing scope."""
        raise AssertionError("nothing encloses the top level")

    def anchors(self, inputs: list[Output]) -> list[int]:
        """The control inputs that keep a node with just these data inputs inside this scope."""
        return []

    def use(self, value: Value, place: Place) -> Output:
        """`value` as a tensor that nodes of this scope may read."""
        if value.output not in self._captured:
            if value.scope is not self and self.outer:
                outside = value._replace(output=self.outer.use(value, place), scope=self.outer)
                self._captured[value.output] = self.capture(outside)
            elif value.output.port == CONTROL:
                done = self.constant(True, BOOL, place, name=f"{value.label}_done", after=[value.output.node])
                self._captured[value.output] = done.output
        return self._captured.get(value.output, value.output)

    def add(
        self,
        name: str,
        op: str,
        inputs: Iterable[Value],
        result: DType,
        place: Place,
        after: Iterable[int] = (),
        /,
        **attrs: Any,
    ) -> Value:
        """Add a node, and return its first output."""
        sources = [self.use(value, place) for value in inputs]
        controls = list(after) or self.anchors(sources)
        return Value(Output(self.add_node(name, op, sources, controls, place, attrs)), result, self)

    def add_node(
        self,
        name: str,
        op: str,
        inputs: list[Output],
        controls: list[int],
        place: Place,
        attrs: dict[str, Any],
    ) -> int:
        """Add a node with exactly these inputs."""
        node = self.build.graph.add(
            self.prefix + name, op, inputs, controls, device=place.device, attrs=attrs, function=self.function
        )
        self.build.note(node.id, place)
        return node.id

    def constant(
        self, value: Any, dtype: DType, place: Place, *, name: str = "Const", after: Iterable[int] = ()
    ) -> Value:
        return self.add(name, "Const", [], dtype, place, after, dtype=dtype, value=from_array(value, dtype))


class Conditional(ABC):
    """Made from (outer scope, predicate, place). Fill both branches, then join them."""

    then: Scope
    otherwise: Scope

    @abstractmethod
    def join(self, results: dict[str, tuple[Value, Value]]) -> Values:
        """Each name's value after the conditional, from its values (then, else), which have one type."""


class Loop(ABC):
    """Made from (outer scope, initial values, place). Fill the condition, then the body."""

    @abstractmethod
    def begin_condition(self) -> tuple[Scope, Values]: ...

    @abstractmethod
    def begin_body(self, predicate: Value) -> tuple[Scope, Values]: ...

    @abstractmethod
    def finish(self, following: Values) -> Values:
        """The values after the loop, given those for the next iteration."""
