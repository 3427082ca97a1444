"""`pin` and `prune` for TensorFlow, where a branch is made of Switches as often as it is an If.

1. A pinned tensor becomes a Const. Inside a branch or loop, it stays there by a control edge.
2. Constant values are followed to the predicates, and deadness from the side not taken (`fates`).
3. Dead nodes are removed. A decided Switch is bypassed, a Merge with one input left becomes an Identity,
   and a decided If or Case is replaced by its branch (`edits`).
4. A side effect outside a dead branch that only that branch waited for still runs (`effects`).

A loop's own test is never folded. The pass refuses if a fetch or a function's result would be dead.
Linear, for each level of If that it opens.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from ....dialects.effects import is_stateful
from ....dialects.ports import input_ports, output_ports, output_type
from ....dialects.tensorflow import constant_attrs, kinds
from ....graph import TOP, Graph, Node, Output
from ....graph.functions import callees
from ....graph.wording import refs
from ...engine import Context, Refusal
from ...pin.simplifier import SIMPLIFIERS, Simplifier
from ..check.outputs import fetches_inside_loops
from ..colocation_names import mend_colocation
from ..cond_states import ALWAYS, cond_states_of
from ..frames import frames_of
from ..pivots import add_identity, beside
from .edits import fold_constant_predicates


@SIMPLIFIERS.register("tensorflow")
class TensorFlowSimplifier(Simplifier):
    pinned: Node | None = None

    def make_constant(self, tensor: Output, value: Any, text: str) -> Node:
        attrs = constant_attrs(value, output_type(self.graph, tensor))
        self.pinned = _make_constant(self.ctx, tensor, attrs, text)
        return self.pinned

    def fold(self, fetches: Iterable[str], keep_effects: bool = True) -> bool:
        return fold_constant_predicates(self.ctx, fetches, keep_effects)

    def roots(self, wanted: Sequence[str]) -> list[int]:
        roots = super().roots(wanted)
        if any(node.op in kinds.ENTER for node in self.graph.by_id.values()):
            for problem in fetches_inside_loops(self.graph, tuple(wanted)):
                raise Refusal("{}", problem.message, refs(problem.nodes), code=problem.code)
        return roots

    def needed_nodes(self, roots: Sequence[int]) -> set[int]:
        """A needed Recv needs its Send, and a partitioned loop its control loop."""
        from ....runtime.pruning import needed_nodes

        return {node.id for node in needed_nodes(self.graph, TOP, roots, fed=())}

    def prune_functions(self) -> None:
        """TensorFlow prunes a function itself, in a way that depends on how it is called."""

    def finish(self) -> None:
        mend_colocation(self.ctx)
        readers = self.graph.consumers(self.pinned) if self.pinned else ()
        if calls := [reader for reader in readers if callees(self.graph, reader)]:
            template = (
                "{} is passed to {}, and branches in functions are not folded; "
                "run `prepare`, or `lower` first."
            )
            self.ctx.report("note", "pinned-into-function", template, self.pinned, calls)


def _make_constant(ctx: Context, tensor: Output, attrs: dict[str, Any], text: str) -> Node:
    graph = ctx.graph
    node = graph[tensor.node]
    if _shapes_a_loop(node):
        source = node.inputs[0]
        constant = _constant_after(graph, node, source, attrs, is_guarded=True)
        graph.set_input(node, 0, constant.out())
        template = "{} is pinned, but its loop needs it, so it stays and takes {} from {}."
        ctx.step(template, node, text, constant, kind="pin")
        return constant
    frame = frames_of(graph).output_frame(node)
    is_guarded = cond_states_of(graph).on(tensor) is not ALWAYS or bool(frame and frame.parent)
    is_input = node.op in kinds.PLACEHOLDER | kinds.CONST and not node.inputs
    if is_input or (not is_guarded and _only_gives_a_value(graph, node)):
        controls = node.controls if is_input else ()
        constant = graph.update(node, op="Const", inputs=(), controls=controls, attrs=attrs, control_slots=())
        ctx.step("{} is pinned, so it becomes the constant {}.", constant, text, kind="pin")
        return constant
    uses = graph.out_edges(node)
    constant = _constant_after(graph, node, tensor, attrs, is_guarded)
    for edge in uses:
        ports = input_ports(graph, graph[edge.dst]) or ()
        needs_reference = 0 <= edge.dst_port < len(ports) and ports[edge.dst_port].dtype.is_ref
        if edge.source == tensor and not needs_reference:
            graph.set_input(edge.dst, edge.dst_port, constant.out())
    ctx.step("{} is pinned, so its readers now take {} from {}.", tensor, text, constant, kind="pin")
    return constant


def _constant_after(graph: Graph, node: Node, value: Output, attrs: dict[str, Any], is_guarded: bool) -> Node:
    """A Const for `node` that is live just where `value` is."""
    anchors = [add_identity(graph, f"{node.name}/arrived", value).id] if is_guarded else []
    return graph.add(f"{node.name}/pinned", "Const", (), anchors, attrs=attrs, **beside(node))


def _shapes_a_loop(node: Node) -> bool:
    """Whether a Merge or a Switch of a loop has to go on reading this very node."""
    is_part = node.op in ("Enter", "NextIteration", "LoopCond") and len(node.inputs) == 1
    return is_part and not node.attr("is_constant", False)


def _only_gives_a_value(graph: Graph, node: Node) -> bool:
    is_plain = not node.is_implicit and node.op not in kinds.CONTROL_FLOW and not is_stateful(graph, node)
    is_awaited = any(edge.is_control for edge in graph.out_edges(node))
    return is_plain and not is_awaited and len(output_ports(graph, node) or ()) == 1
