"""Where a Session runs a new If or While, and whether it must lower it again first.

The mark `_lower_using_switch_merge` has it do that. It is set only where it is needed, because tf2onnx obeys
it too, and so gets Switch and Merge back. It is needed because TensorFlow:

1. runs a whole function on its caller's device. Even when lowered, a node with no device inherits that one;
2. restarts a function's seeded random streams for each set of fetches;
3. starts a function only once all its inputs are in, though one of them may wait for an enqueue inside it;
4. keeps the kernel of a stateful node for the whole Session, yet renumbers the tests of loops that hold more
   control flow for each set of fetches. The kernel then calls a function that is gone, or another loop's.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ....dialects.effects import EffectLevels
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.control import function_refs
from ....dialects.tensorflow.in_functions import LOWER, hands_over, is_seeded
from ....graph import TOP, Graph, Narrator, Node
from ....graph.dialect import EffectLevel
from ....graph.dtypes import RESOURCE, DType

_NESTING = kinds.IF | kinds.WHILE | kinds.CASE
_NESTED = _NESTING | kinds.CONTROL_FLOW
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
        self._to_lower: set[str] = set()

    def add_function(self, name: str, stateful: list[Node]) -> None:
        if any(is_seeded(node) or hands_over(node) or node.attr(LOWER, False) for node in stateful):
            self._to_lower.add(name)

    def avoid_stale_kernels(self, narrator: Narrator, levels: EffectLevels) -> None:
        """Rule 4. A Session does not keep the kernel of a StatelessWhile, so that needs no mark."""
        graph = self.graph
        control_flow = [node for node in graph.by_id.values() if node.op in _NESTED]
        holders = {node.function for node in control_flow}
        callers: dict[str, list[Node]] = defaultdict(list)
        for node in sorted([node for node in control_flow if node.op in _NESTING]):
            callers[node.function].append(node)
        loops = (node for node in control_flow if node.op in kinds.WHILE)
        renamed = {loop.id for loop in loops if any(ref.name in holders for ref in function_refs(loop))}
        if len(renamed) < 2:  # A lone one gets the same names each time.
            return
        exposed = callers[TOP]
        for node in exposed:
            if node.id in renamed and node.origins and node.op == "While" and not node.attr(LOWER, False):
                if levels.of(node) is EffectLevel.PURE:
                    node = graph.update(node, op="StatelessWhile")
                    template = "{} holds more control flow and has no state, so it becomes a StatelessWhile."
                else:
                    node = graph.update(node, attrs=node.attrs.updated(**{LOWER: True}))
                    template = "{} holds more control flow and has state, so it is marked for lowering."
                narrator.step(template, node, kind="mark")
            if node.origins and node.attr(LOWER, False):  # What it holds comes to the top level too.
                exposed += [graph[each] for ref in function_refs(node) for each in callers[ref.name]]

    def of_caller(
        self, like: Node, functions: Sequence[str], arguments: Sequence[DType]
    ) -> tuple[str, dict[str, Any]]:
        """The device, and the attributes about placing, for a new If or While that stands for `like`."""
        attrs = {mark: like.attrs[mark] for mark in _COMPILER_MARKS if mark in like.attrs}
        if not self._to_lower.isdisjoint(functions):
            attrs[LOWER] = True
        if not self._has_devices:
            return "", attrs
        needs = [self._needs_of(function) for function in functions]
        device = "" if any(each.follows_state for each in needs) else like.device
        if RESOURCE in arguments or any(each.devices - {"", device} for each in needs):
            attrs[LOWER] = True
        return device, attrs

    @cached_property
    def _has_devices(self) -> bool:
        return any(node.device for node in self.graph.by_id.values())

    def _needs_of(self, function: str) -> Needs:
        graph = self.graph
        devices, follows_state, pending = set(), False, [function]
        seen = {function}
        for name in pending:
            if known := self._needs.get(name):
                devices |= known.devices
                follows_state |= known.follows_state
                continue
            nodes = graph.nodes(name)
            devices.update([node.device for node in nodes])
            for node in [node for node in nodes if node.op in _NESTING]:
                called = {ref.name for ref in function_refs(node)} - seen
                seen |= called
                pending += called
            if not follows_state:
                follows_state = bool(
                    self.stateful([n for n in nodes if not n.device and n.op not in _NESTING])
                )
        self._needs[function] = Needs(devices, follows_state)
        return self._needs[function]
