"""What a node computes, whatever its name, device and place in the graph."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ..dialects.effects import is_stateful
from ..dialects.ports import input_ports, output_ports
from ..dialects.tensorflow.ops import attr_or_default, op_def
from ..graph import Attrs, Graph, Node
from ..graph.dtypes import RESOURCE, STRING, DType
from ..graph.functions import callees
from ..graph.schema import Proto
from .values import digest, encoded

# These take a resource or a reference without changing it.
_READS_ONLY = frozenset(
    [
        "DisableCopyOnRead",
        "Gather",
        "GatherNd",
        "IsVariableInitialized",
        "IteratorToStringHandle",
        "LookupTableExportV2",
        "LookupTableFindV2",
        "LookupTableSizeV2",
        "QueueIsClosedV2",
        "QueueSizeV2",
        "ReadVariableOp",
        "VarIsInitializedOp",
        "VariableShape",
    ]
)
_HINTS = frozenset({"use_locking", "validate_shape", "bad_indices_policy"})


class Attributes(Mapping[str, Any]):
    """A node's attributes, decoded when first read, with the defaults that SavedModels strip filled in."""

    __slots__ = ("_definition", "_known", "_node")

    def __init__(self, node: Node, definition: Proto) -> None:
        self._node, self._definition = node, definition
        self._known: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = attr_or_default(self._node, self._definition, name)
        if (value := self._known[name]) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        declared = () if self._definition is None else (attr.name for attr in self._definition.attr)
        return (name for name in dict.fromkeys([*self._node.attrs, *declared]) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Operation:
    """Each fact is worked out when first needed, and once."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph, self.node = graph, node
        self.definition = op_def(graph, node.op)
        self.attrs = Attributes(node, self.definition)
        self.constants: dict[int, Any] = {}
        """A Const's decoded value, by the size above which it is left opaque."""

    @cached_property
    def is_stateful(self) -> bool:
        """An unknown op is taken to be pure here: it has no state that the executor could follow."""
        return self.definition is not None and is_stateful(self.graph, self.node)

    @cached_property
    def state_slots(self) -> frozenset[int]:
        """The inputs through which the op reaches state: references, and the handles of a stateful op."""
        declared = () if self.definition is None else self.definition.input_arg
        references = {argument.name for argument in declared if argument.is_ref}
        ports = enumerate(input_ports(self.graph, self.node) or ())
        return frozenset(
            slot
            for slot, port in ports
            if port.argument in references or (port.dtype == RESOURCE and self.is_stateful)
        )

    @cached_property
    def writes_state(self) -> bool:
        return bool(self.state_slots) and self.is_stateful and self.name not in _READS_ONLY

    @cached_property
    def output_types(self) -> list[DType]:
        return [port.dtype for port in output_ports(self.graph, self.node) or ()]

    @cached_property
    def returns_reference(self) -> bool:
        return self.definition is not None and any(each.is_ref for each in self.definition.output_arg[:1])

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
        is_sum = self.name == "Add" and self.attrs.get("T") != STRING
        return is_sum or (self.definition is not None and self.definition.is_commutative)
