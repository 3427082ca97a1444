"""Keeps nodes on their devices when they move into functions.

TensorFlow runs a whole function on its caller's device, unless the caller is marked to be lowered again
before placement. Even then, a node that names no device inherits the caller's.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ....graph import Graph, Node
from ....graph.dtypes import RESOURCE, DType
from ....graph.functions import callees

_NESTING = frozenset({"If", "While", "Case"})
_COMPILER_MARKS = (
    "_xla_compile_id",
    "_tpu_replicate",
    "_xla_outside_compilation",
    "_XlaCompile",
    "_XlaScope",
)


class Needs(NamedTuple):
    devices: set[str]
    follows_state: bool
    """Whether a stateful node names no device, and so has to go wherever its variable or stack is."""


class Placement:
    def __init__(self, graph: Graph, stateful: Callable[[list[Node]], list[Node]]) -> None:
        self.graph, self.stateful = graph, stateful
        self._needs: dict[str, Needs] = {}

    def of_caller(
        self, like: Node, functions: Sequence[str], arguments: Sequence[DType]
    ) -> tuple[str, dict[str, Any]]:
        """The device, and the attributes about placing, for a new If or While that stands for `like`."""
        attrs = {mark: like.attrs[mark] for mark in _COMPILER_MARKS if mark in like.attrs}
        if not self._has_devices:
            return "", attrs
        needs = [self._needs_of(function) for function in functions]
        device = "" if any(each.follows_state for each in needs) else like.device
        if RESOURCE in arguments or any(each.devices - {"", device} for each in needs):
            attrs["_lower_using_switch_merge"] = True
        return device, attrs

    @cached_property
    def _has_devices(self) -> bool:
        return any(node.device for node in self.graph.by_id.values())

    def _needs_of(self, function: str) -> Needs:
        graph = self.graph
        devices, follows_state, pending = set(), False, [function]
        for name in pending:
            if known := self._needs.get(name):
                devices |= known.devices
                follows_state |= known.follows_state
                continue
            nodes = graph.nodes(name)
            devices.update([node.device for node in nodes])
            for node in [node for node in nodes if node.op in _NESTING]:
                pending += [callee for _, callee in callees(graph, node) if callee not in pending]
            follows_state |= bool(self.stateful([n for n in nodes if not n.device and n.op not in _NESTING]))
        self._needs[function] = Needs(devices, follows_state)
        return self._needs[function]
