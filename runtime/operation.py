"""What a node computes, whatever its name, device and place in the graph."""

from functools import cached_property
from typing import Any

from ..graph import Attrs, Graph, Node
from ..graph.dtypes import RESOURCE, DType
from ..graph.ops import input_ports, is_stateful, op_def, output_ports
from ..graph.values import decode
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


class Operation:
    """Each fact is worked out when first needed, and once."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph, self.node = graph, node
        self.definition = op_def(graph, node.op)
        self.constants: dict[int, Any] = {}
        """A Const's decoded value, by the size above which it is left opaque."""

    @cached_property
    def attrs(self) -> dict[str, Any]:
        """With the op's defaults filled in, since SavedModels strip them."""
        declared = () if self.definition is None else self.definition.attr
        defaults = {a.name: decode(a.default_value) for a in declared if a.HasField("default_value")}
        return defaults | dict(self.node.attrs)

    @cached_property
    def is_stateful(self) -> bool:
        """An unknown op is taken to be pure here: it has no state that the executor could follow."""
        return self.definition is not None and is_stateful(self.graph, self.node)

    @cached_property
    def state_slots(self) -> frozenset[int]:
        """The inputs through which the op reaches state: references, and the handles of a stateful op."""
        ports = enumerate(input_ports(self.graph, self.node) or ())
        return frozenset(
            slot for slot, port in ports if port.dtype.is_ref or (port.dtype == RESOURCE and self.is_stateful)
        )

    @cached_property
    def writes_state(self) -> bool:
        return bool(self.state_slots) and self.is_stateful and self.name not in _READS_ONLY

    @cached_property
    def output_types(self) -> list[DType]:
        return [port.dtype for port in output_ports(self.graph, self.node) or ()]

    @cached_property
    def name(self) -> str:
        """The op, with an update of a resource variable spelled like the same update through a reference."""
        return self.node.op.removeprefix("Resource")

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
        return self.definition is not None and self.definition.is_commutative
