"""A few nodes with what they need, as a small graph that still shows their fault.

The walk upstream keeps the loops and branches that the nodes are in, and variables. It stops at any value
that is always live outside all loops: that becomes a Placeholder, and so does a large Const, so no weights
go along. A node in a function comes with the whole function and a top-level node that runs it.
"""

import math
from collections.abc import Iterable
from functools import cache

from ...dialects.ports import known_shape, output_type
from ...dialects.tensorflow import kinds
from ...graph import TOP, Graph, GraphInfo, Node, Output
from ...graph.dtypes import RESOURCE, UNKNOWN, VARIANT
from ...graph.functions import reachable_functions
from ...graph.reach import reach
from ...graph.schema import message
from ...graph.values import Shape, Tensor
from .colocation_names import retarget
from .cond_states import ALWAYS, cond_states_of
from .frames import frames_of

_LARGEST_CONSTANT = 64
# Two copies of one predicate must not become two inputs, and a Send must stay with its Recv.
_NEVER_CUT = kinds.IDENTITY | kinds.PLACEHOLDER | kinds.ANY_SWITCH | kinds.SEND | kinds.RECV | {"LogicalNot"}


def reproducer(graph: Graph, selection: Iterable[int]) -> Graph:
    chosen = _at_top_level(graph, [graph[node_id] for node_id in selection])
    downstream = reach(chosen, graph.consumer_ids)
    sent = cond_states_of(graph).flows[TOP].sent
    can_cut = cache(lambda node_id: node_id not in downstream and _can_cut(graph, graph[node_id]))

    def needs(node_id: int) -> list[int]:
        senders = graph.consumers(sent[node_id].node) if node_id in sent else ()
        key = graph[node_id].attrs.get("tensor_name") if senders else None
        sends = [
            send.id for send in senders if send.op in kinds.SEND and send.attrs.get("tensor_name") == key
        ]
        return [src for src in graph[node_id].producers() if not can_cut(src)] + sends

    kept = reach(chosen, needs)
    kept |= {
        user.id
        for node in kept
        if graph[node].op in kinds.SWITCH
        for user in graph.consumers(node)
        if _is_exit(user)
    }
    nodes = [graph[node_id] for node_id in sorted(kept)]
    cut = [graph[src] for src in sorted({src for node in nodes for src in node.producers()} - kept)]
    functions = reachable_functions(graph, nodes)
    bodies = [node for function in functions for node in graph.nodes(function)]
    small = Graph.of([*cut, *nodes, *bodies], [graph.functions[name] for name in functions], bare_info(graph))
    for node in cut:
        small.update(node, inputs=(), controls=(), control_slots=())
    for node in cut:
        _stand_in_for(small, node, graph)
    for node in small.nodes():
        retarget(small, node, lambda name: name if small.find(name) or not graph.find(name) else None)
    return small


def _is_exit(node: Node) -> bool:
    return node.op in kinds.EXIT and len(node.producers()) == 1


def _at_top_level(graph: Graph, nodes: list[Node]) -> set[int]:
    chosen = {node.id for node in nodes if node.function == TOP}
    functions = {node.function for node in nodes} - {TOP}
    for caller in graph.nodes(TOP) if functions else ():
        if reached := functions.intersection(reachable_functions(graph, [caller])):
            chosen.add(caller.id)
            functions -= reached
    return chosen


def _can_cut(graph: Graph, node: Node) -> bool:
    frame = frames_of(graph).output_frame(node)
    if node.is_implicit or node.op in _NEVER_CUT or frame is None or frame.parent:
        return False
    if cond_states_of(graph).of[node.id] is not ALWAYS:
        return False
    if node.op in kinds.CONST and isinstance(value := node.attrs.get("value"), Tensor):
        return math.prod(value.shape.dims or ()) > _LARGEST_CONSTANT
    dtypes = (output_type(graph, edge.source) for edge in graph.out_edges(node) if not edge.is_control)
    return not any(dtype.is_ref or dtype in (RESOURCE, VARIANT, UNKNOWN) for dtype in dtypes)


def _stand_in_for(small: Graph, node: Node, whole: Graph) -> None:
    """A Placeholder for each output that is read, the first under the node's own name; else a NoOp."""
    ports = sorted({edge.src_port for edge in small.out_edges(node) if not edge.is_control})
    small.update(node, op="NoOp", attrs={})
    moves = {}
    for port in ports:
        attrs = {"dtype": output_type(whole, node.out(port)), "shape": _shape_of(whole, node.out(port))}
        if port == ports[0]:
            stand_in = small.update(node, op="Placeholder", attrs=attrs)
        else:
            stand_in = small.add(f"{node.name}_output_{port}", "Placeholder", attrs=attrs)
        moves[node.out(port)] = Output(stand_in.id)
    small.redirect(moves)


def _shape_of(graph: Graph, output: Output) -> Shape:
    node = graph[output.node]
    value = node.attrs.get("value") if node.op in kinds.CONST else None
    return value.shape if isinstance(value, Tensor) else known_shape(graph, output)


def bare_info(graph: Graph) -> GraphInfo:
    """Of the file, only the versions: its stack traces would give away more than the nodes do."""
    shell = message("GraphDef")()
    if graph.info.graph_def is not None:
        shell.versions.CopyFrom(graph.info.graph_def.versions)
    return GraphInfo("reproducer", dialect=graph.info.dialect, graph_def=shell, op_defs=graph.info.op_defs)
