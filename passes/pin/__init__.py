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

from ...graph import TOP, Graph, Node, Output, PasslensError, kinds
from ...graph.dtypes import BOOL, UNKNOWN, DType
from ...graph.functions import callees
from ...graph.ops import input_ports, is_stateful, known_shape, output_ports, output_type
from ..colocation_names import mend_colocation
from ..cond_states import ALWAYS, cond_states_of
from ..engine import Context, rewrite
from ..frames import frames_of
from ..pivots import add_identity, beside
from ..scalars import constant_attrs
from .folding import fold_constant_predicates


@rewrite("pin")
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
    pinned = _make_constant(ctx, _output(graph, tensor, function), value) if tensor else None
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


def _output(graph: Graph, tensor: str, function: str) -> Output:
    output = graph.tensor(tensor, function)
    ports = output_ports(graph, graph[output.node])
    if output.port < 0 or (ports is not None and output.port >= len(ports)):
        raise PasslensError(f"`{graph[output.node].name}` has no output `{tensor}`")
    return output


def _constant_for(graph: Graph, tensor: Output, text: str) -> dict[str, Any]:
    import numpy as np

    value, name = parse_value(text), graph.tensor_name(tensor)
    dtype: DType = output_type(graph, tensor).base
    if dtype == UNKNOWN:
        raise PasslensError(f"the type of `{name}` is unknown, so no constant can stand for it")
    try:
        given = np.asarray(value)
        attrs = constant_attrs(value, dtype)
    except (ValueError, TypeError, OverflowError):
        given, attrs = np.asarray(None), {}
    allowed = {"bool": "bi", "string": "U"}.get(str(dtype), "iu" if "int" in str(dtype) else "iuf")
    if given.dtype.kind not in allowed or (dtype == BOOL and not np.isin(given, (0, 1)).all()):
        raise PasslensError(f"`{name}` is of type {dtype}, so it cannot be `{text}`")
    shape = known_shape(graph, tensor)
    if not shape.allows(given.shape):
        raise PasslensError(f"`{name}` has the shape {shape}, so it cannot be `{text}`")
    return attrs


def _make_constant(ctx: Context, tensor: Output, text: str) -> Node:
    graph = ctx.graph
    node, attrs = graph[tensor.node], _constant_for(graph, tensor, text)
    frame = frames_of(graph).output_frame(node)
    is_guarded = cond_states_of(graph).on(tensor) is not ALWAYS or bool(frame and frame.parent)
    is_input = node.op in kinds.PLACEHOLDER | kinds.CONST and not (is_guarded and node.inputs)
    if is_input or (not is_guarded and _only_gives_a_value(graph, node)):
        controls = node.controls if is_input else ()
        constant = graph.update(node, op="Const", inputs=(), controls=controls, attrs=attrs, control_slots=())
        ctx.step("{} is pinned, so it becomes the constant {}.", constant, text, kind="pin")
        return constant
    uses = graph.out_edges(node)
    anchors = [add_identity(graph, f"{node.name}/arrived", tensor).id] if is_guarded else []
    constant = graph.add(f"{node.name}/pinned", "Const", (), anchors, attrs=attrs, **beside(node))
    for edge in uses:
        ports = input_ports(graph, graph[edge.dst]) or ()
        needs_reference = 0 <= edge.dst_port < len(ports) and ports[edge.dst_port].dtype.is_ref
        if edge.source == tensor and not needs_reference:
            graph.set_input(edge.dst, edge.dst_port, constant.out())
    ctx.step("{} is pinned, so its readers now take {} from {}.", tensor, text, constant, kind="pin")
    return constant


def _only_gives_a_value(graph: Graph, node: Node) -> bool:
    is_plain = not node.is_implicit and node.op not in kinds.CONTROL_FLOW and not is_stateful(graph, node)
    is_awaited = any(edge.is_control for edge in graph.out_edges(node))
    return is_plain and not is_awaited and len(output_ports(graph, node) or ()) == 1
