"""Fixes a tensor to one value, as if it were fed in every run, and removes the branches that this decides.

1. The tensor becomes a Const. Inside a branch or loop, it stays there by a control edge.
2. Constant values are followed to the predicates, and deadness from the side not taken (`fates`).
3. Dead nodes are removed. A decided Switch is bypassed, a Merge with one input left becomes an Identity,
   and a decided If or Case is replaced by its branch (`folding`).
4. A side effect outside a dead branch that only that branch waited for still runs (`effects`).

A loop's own test is never folded. The pass refuses if a fetch or a function's result would be dead.
Linear, for each level of If that it opens.
"""

import json
from typing import Annotated, Any

from ...dialects.effects import is_stateful
from ...dialects.ports import existing_output, input_ports, known_shape, output_ports, output_type
from ...dialects.tensorflow import constant_attrs, kinds
from ...graph import TOP, Graph, Node, Output, PasslensError
from ...graph.dtypes import UNKNOWN
from ...graph.functions import callees
from ..engine import Assumptions, Context, rewrite
from ..tensorflow.colocation_names import mend_colocation
from ..tensorflow.cond_states import ALWAYS, cond_states_of
from ..tensorflow.frames import frames_of
from ..tensorflow.pivots import add_identity, beside
from .folding import fold_constant_predicates


def _assumptions(tensor: str = "", value: str = "", function: str = TOP, **_: Any) -> Assumptions:
    if tensor and function:
        return Assumptions(unverifiable="a tensor in a function cannot be fed its pinned value")
    return Assumptions(feeds={tensor: parse_value(value)} if tensor else {})


@rewrite("pin", assumes=_assumptions, is_fix=True)
def pin(
    ctx: Context,
    tensor: Annotated[str, "the tensor to fix, such as is_training:0; with none, only constants fold"] = "",
    value: Annotated[str, "its value in JSON, such as false or 2"] = "",
    function: Annotated[str, "the function that the tensor is in, if it is not at the top level"] = TOP,
    keep_effects: Annotated[bool, "still run the updates that only a removed branch waited for"] = True,
) -> None:
    """Fix a tensor such as `is_training` to a value, and remove the branches that can then never run."""
    graph = ctx.graph
    if bool(tensor) != bool(value):
        raise PasslensError("`pin` needs both options, as in pin{tensor=is_training:0 value=false}")
    pinned = _make_constant(ctx, existing_output(graph, tensor, function), value) if tensor else None
    fold_constant_predicates(ctx, graph.info.wanted(), keep_effects)
    mend_colocation(ctx)
    if pinned and (calls := [reader for reader in graph.consumers(pinned) if callees(graph, reader)]):
        template = (
            "{} is passed to {}, and branches inside a function are not folded; run `lower` before `pin`."
        )
        ctx.report("note", "pinned-into-function", template, pinned, calls)


def parse_value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        raise PasslensError(f"the value `{text}` is not JSON, such as false, 2 or [1, 2]") from None


def _constant_for(graph: Graph, tensor: Output, text: str) -> dict[str, Any]:
    from ...runtime.feeds import as_type

    value, name = parse_value(text), graph.tensor_name(tensor)
    dtype, shape = output_type(graph, tensor).base, known_shape(graph, tensor)
    if dtype == UNKNOWN:
        raise PasslensError(f"the type of `{name}` is unknown, so no constant can stand for it")
    array = as_type(value, dtype)
    if array is None:
        raise PasslensError(f"`{name}` is of type {dtype}, so it cannot be `{text}`")
    if not shape.allows(array.shape):
        raise PasslensError(f"`{name}` has the shape {shape}, so it cannot be `{text}`")
    return constant_attrs(array, dtype)


def _make_constant(ctx: Context, tensor: Output, text: str) -> Node:
    graph = ctx.graph
    node, attrs = graph[tensor.node], _constant_for(graph, tensor, text)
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
