"""What a proof needs to know about TensorFlow's own ops: variables, TensorArrays, stacks and transfers."""

from collections.abc import Hashable, Sequence
from functools import cache, cached_property
from typing import Any

from ...dialects.effects import effect_of
from ...dialects.ports import input_ports
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.effects import IN_PLACE, UNFLAGGED, UPDATE_PREFIXES, VIEWS
from ...dialects.tensorflow.in_functions import (
    LOWER,
    hands_over,
    is_seeded,
    may_own_a_resource,
    why_top_level_only,
)
from ...dialects.tensorflow.ops import builtin_ops, declared_shape
from ...dialects.tensorflow.storage import ANONYMOUS, storage_name
from ...graph import TOP, Graph, Node
from ...graph.attrs import NO_ATTRS
from ...graph.devices import normalise
from ...graph.dialect import op_set
from ...graph.dtypes import INT32, RESOURCE, UNKNOWN
from ...graph.values import structure
from .ops import ANY_LASTING, OUTSIDE, Access, Ops, State
from .outcome import Unprovable

_ANNOTATIONS = frozenset(
    {"_class", "_output_shapes", "_user_specified_name", "_has_manual_control_dependencies", "_handle_shapes"}
)

_FOR_ONE_RUN = ("TensorArray", "Stack", "TemporaryVariable", "DestroyTemporaryVariable")
_CREATIONS = op_set("TensorArray TensorArrayV2 TensorArrayV3 Stack StackV2 TemporaryVariable")
_ARRAY_READS = tuple(f"TensorArray{verb}" for verb in ("Read", "Gather", "Concat", "Pack", "Size"))
_UPDATES = (*UPDATE_PREFIXES, "InitializeTable", "LookupTableImport", "DestroyTemporaryVariable")
_REPORTS = ("Assert", "Print", "CheckNumerics")
_WAITS_FOR_OTHERS = ("Send", "Recv", "PyFunc", "Batch", "Unbatch", "Infeed", "Outfeed", "Nccl")


class TensorFlowOps(Ops):
    places_nodes = True

    def __init__(self, graph: Graph, original: Ops | None = None) -> None:
        super().__init__(graph, original)
        self._by_encoding: dict[Hashable, Hashable] = {}
        self._is_movable: dict[str, bool] = {}
        """By op: whether it is the same in a function as at the top level."""
        self._ambiguous: dict[State, tuple[Node, Node]] | None = None

    # Identity

    def key(self, node: Node) -> tuple[Hashable, ...]:
        if node.op in kinds.VARIABLE:
            return node.op, self.attributes(node), self._storage(node)
        if node.op in kinds.PLACEHOLDER:  # An old file means something else by the same shape.
            return node.op, self.attributes(node), declared_shape(self.graph, node)
        if node.op not in self._is_movable:
            if node.op in IN_PLACE:
                raise Unprovable("{} overwrites its input, which other nodes may share", node)
            if node.op == "SymbolicGradient":
                raise Unprovable("{} takes a gradient, which its function's values do not decide", node)
            self._is_movable[node.op] = not why_top_level_only(self.graph, node._replace(attrs=NO_ATTRS))
        if not self._is_movable[node.op] and why_top_level_only(self.graph, node):
            return *super().key(node), node.function == TOP
        return super().key(node)

    def read_attributes(self, node: Node) -> Hashable:
        if node.op in kinds.VARIABLE:
            return super().read_attributes(node._replace(attrs=node.attrs.without("shared_name")))
        if node.op in kinds.CONST:
            return super().read_attributes(node)
        try:  # Most nodes have the same few attributes, and this tells so without decoding them.
            encoding = node.op, node.attrs.encoded()
        except (TypeError, ValueError):
            raise Unprovable("{} has an attribute that no file can hold", node) from None
        if encoding not in self._by_encoding:
            self._by_encoding[encoding] = super().read_attributes(node)
        return self._by_encoding[encoding]

    def exactly(self, value: Any) -> Hashable:
        return structure(value)

    def is_annotation(self, attribute: str) -> bool:
        return attribute in _ANNOTATIONS

    def output_count(self, node: Node) -> Hashable:
        return None

    # Values

    def is_literal(self, node: Node) -> bool:
        return node.op in kinds.CONST or node.op == "FakeParam"

    def forwards(self, node: Node) -> bool:
        """A Snapshot copies, which shows only if a reference variable can be overwritten under its reader."""
        if node.op == "Snapshot":
            return not self._has_references
        return node.op in ("StopGradient", "PreventGradient")

    @cached_property
    def _has_references(self) -> bool:
        return any(map(self.gives_reference, self.graph.by_id.values()))

    def only_tests(self, op: Hashable) -> bool:
        return op == "ToBool"

    def decisive_operand(self, node: Node) -> bool | None:
        return {"LogicalAnd": False, "LogicalOr": True}.get(node.op)

    def adds_integers(self, node: Node) -> bool:
        return node.op in ("Add", "AddV2") and node.attr("T", UNKNOWN) == INT32

    def may_call(self, node: Node) -> bool:
        return node.op not in builtin_ops() or _takes_functions(node.op)

    def runs_only_what_is_needed(self, caller: Node) -> bool:
        return caller.attr(LOWER, False) and caller.op not in self.graph.functions

    def guards_a_fetch(self, node: Node) -> bool:
        return node.op == "Assert" and node.function == TOP and "/assert_live" in node.name

    # Control flow by tokens

    def trips_at_once(self, loop: Node) -> int:
        return loop.attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS)

    def is_for_client(self, transfer: Node) -> bool:
        return transfer.attr("client_terminated", False)

    def can_meet(self, send: Node, recv: Node) -> bool:
        incarnations = {end.attr("send_device_incarnation", 0) for end in (send, recv)}
        same_type = send.attr("T", UNKNOWN).base == recv.attr("tensor_type", UNKNOWN).base
        return same_type and len(incarnations) == 1 and not self.is_for_client(send)

    # State

    def initializer(self) -> Node | None:
        node = self.graph.find("init")
        return node if node and node.op == "NoOp" else None

    def lasts(self, node: Node) -> bool:
        return super().lasts(node) and not node.op.startswith(_FOR_ONE_RUN)

    def variable(self, node: Node) -> State | None:
        if node.op not in kinds.VARIABLE or node.attr("shared_name", "") == ANONYMOUS:
            return None
        state = self._storage(node)
        if self._ambiguous is None:
            self._ambiguous = self._find_ambiguous()
        if state in self._ambiguous:
            raise Unprovable("{} and {} may or may not be one variable", *self._ambiguous[state])
        if node.op == "VarHandleOp" and not node.attr("shared_name", ""):
            return State(ANY_LASTING.family)  # TensorFlow takes all such handles for one variable.
        return state

    def _find_ambiguous(self) -> dict[State, tuple[Node, Node]]:
        """Variables that are declared on two devices, or with and without a model's digest."""
        firsts, found = dict[State, Node](), {}
        for node in (node for node in self.graph.all_nodes() if node.op in kinds.VARIABLE):
            pair = firsts.setdefault(self._storage(node), node), node
            names = {each.attr("shared_name", "") or each.name for each in pair}
            if len(names) > 1 or len({normalise(each.device) for each in pair if each.device}) > 1:
                found[self._storage(node)] = pair
        return found

    def _storage(self, node: Node) -> State:
        return State(ANY_LASTING.family, (node.attr("container", ""), storage_name(node)))

    def _declares(self, node: Node) -> bool:
        """Whether it names a table, a queue or the like, which is kept from run to run."""
        return may_own_a_resource(self.graph, node.op)

    def identity(self, node: Node) -> Hashable:
        is_private = self._declares(node) and not node.attr("shared_name", "")
        return node.name if is_private else None

    def keeps_own_state(self, node: Node) -> bool:
        return is_seeded(node)

    def access(self, node: Node, owners: Sequence[State | None]) -> Access:
        op, effect = node.op, effect_of(self.graph, node)
        known = tuple(filter(None, owners))
        if not effect.is_known:
            return Access(writes=(*known, ANY_LASTING, OUTSIDE), may_block=True)
        if op in _CREATIONS:
            return Access()
        if op.startswith(("TensorArray", "Stack")):
            state = next(iter(owners), None) or State("stack" if op.startswith("Stack") else "array")
            return Access(reads=(state,)) if op.startswith(_ARRAY_READS) else Access(writes=(state,))
        ports = zip(input_ports(self.graph, node) or (), owners, strict=False)
        references = self.dialect.reference_arguments(self.graph, node)
        handles = tuple(
            owner or ANY_LASTING
            for port, owner in ports
            if port.dtype == RESOURCE or port.argument in references
        )
        if op.startswith(_UPDATES):
            return Access(writes=handles)
        if op.startswith(_REPORTS):
            return Access(reads=(ANY_LASTING,), writes=(OUTSIDE,))
        if self._declares(node) and not node.inputs and not self.may_call(node):
            return Access()
        if self.lasts(node) or op in UNFLAGGED:
            may_block = hands_over(node) or any(word in op for word in _WAITS_FOR_OTHERS)
            return Access(writes=(*known, ANY_LASTING, OUTSIDE), may_block=may_block)
        return Access(handles, (State("random", node.id),) * self.keeps_own_state(node))

    def owner(self, node: Node, copy: Hashable, owners: Sequence[State | None]) -> State | None:
        if node.op in _CREATIONS:
            family = {"Tens": "array", "Stac": "stack"}.get(node.op[:4], ANY_LASTING.family)
            return State(family, copy)
        if node.op.startswith("TensorArrayGrad"):  # Taken for the array itself, whose size it shares.
            return owners[0] if owners else None
        return self._storage(node) if self._declares(node) and not node.inputs else None

    def keeps_reference(self, node: Node, slot: int) -> bool:
        if node.op in kinds.SEND or node.op in kinds.RECV:
            return True
        if node.is_implicit or node.op in self.graph.functions:
            return False
        ports = input_ports(self.graph, node)
        references = self.dialect.reference_arguments(self.graph, node)
        return ports is None or (slot < len(ports) and ports[slot].argument in references)

    def may_share_buffer(self, node: Node) -> bool:
        return node.op in VIEWS or (node.op in ("AddN", "Pack") and len(node.inputs) == 1)

    def gives_reference(self, node: Node) -> bool:
        return node.op in builtin_ops() and _gives_reference(node.op)


@cache
def _takes_functions(op: str) -> bool:
    return any("func" in attr.type for attr in builtin_ops()[op].attr)


@cache
def _gives_reference(op: str) -> bool:
    return any(output.is_ref for output in builtin_ops()[op].output_arg[:1])
