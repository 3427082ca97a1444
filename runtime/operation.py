"""What a node computes, whatever its name, device and place in the graph."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ..dialects import dialect_of
from ..dialects.effects import effect_of
from ..dialects.ports import input_ports, output_ports
from ..graph import Attrs, Graph, Node
from ..graph.dialect import NO_EFFECT, Effect, EffectLevel, Port
from ..graph.dtypes import RESOURCE, DType
from ..graph.functions import callees
from .values import digest, encoded

_HINTS = frozenset({"use_locking", "validate_shape", "bad_indices_policy"})


class Attributes(Mapping[str, Any]):
    """A node's attributes, decoded when first read, with the defaults that SavedModels strip filled in."""

    __slots__ = ("_defaults", "_given", "_known")

    def __init__(self, given: Attrs, defaults: Mapping[str, Any]) -> None:
        self._given, self._defaults = given, defaults
        self._known: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            value = self._given.get(name)
            self._known[name] = self._defaults.get(name) if value is None else value
        if (value := self._known[name]) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in dict.fromkeys([*self._given, *self._defaults]) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Operation:
    """What the dialect says of a node. Each fact is worked out when first needed, and once."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph, self.node, self.dialect = graph, node, dialect_of(graph)
        self.attrs = Attributes(node.attrs, self.dialect.default_attrs(graph, node))
        self.constants: dict[int, Any] = {}
        """A constant's decoded value, by the size above which it is left opaque."""

    @cached_property
    def effect(self) -> Effect:
        """An unknown op is taken to be pure here: it has no state that the executor could follow."""
        effect = NO_EFFECT if self.node.op in self.graph.functions else effect_of(self.graph, self.node)
        return effect if effect.is_known else NO_EFFECT

    @cached_property
    def is_stateful(self) -> bool:
        return self.effect.level > EffectLevel.PURE

    @cached_property
    def state_slots(self) -> frozenset[int]:
        """The inputs through which the op reaches state: references, and the handles of a stateful op."""
        references = self.dialect.reference_arguments(self.graph, self.node)
        ports = enumerate(input_ports(self.graph, self.node) or ())
        return frozenset(
            slot
            for slot, port in ports
            if port.argument in references or (port.dtype == RESOURCE and self.is_stateful)
        )

    @cached_property
    def writes_state(self) -> bool:
        return self.is_stateful and not self.effect.only_reads and bool(self.state_slots)

    @cached_property
    def outputs(self) -> list[Port] | None:
        """None if the op is unknown."""
        return output_ports(self.graph, self.node)

    @cached_property
    def output_types(self) -> list[DType]:
        return [port.dtype for port in self.outputs or ()]

    @cached_property
    def returns_reference(self) -> bool:
        references = self.dialect.reference_arguments(self.graph, self.node)
        return any(port.argument in references for port in (self.outputs or ())[:1])

    @cached_property
    def functions(self) -> list[str]:
        """The library functions that its attributes name."""
        named = callees(self.graph, self.node) if self.graph.functions else ()
        return [name for _, name in named if name in self.graph.functions]

    @cached_property
    def name(self) -> str:
        """The op. Those that differ only in version, or in the kind of variable that they take, share one."""
        return "Add" if self.node.op == "AddV2" else self.node.op.removeprefix("Resource")

    @cached_property
    def identity(self) -> bytes:
        """Equal for nodes that compute the same function of their inputs."""
        meaningful = {
            name: value
            for name, value in self.attrs.items()
            if not name.startswith("_")
            and name not in _HINTS
            and not (self.state_slots and isinstance(value, DType))
        }
        return digest([encoded(self.name), Attrs(meaningful).encoded()])

    @cached_property
    def is_commutative(self) -> bool:
        return self.dialect.is_commutative(self.graph, self.node)
