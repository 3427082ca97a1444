"""Control inputs that name a pivot which is gone, as after a tool has stripped a graph's Identity nodes.

All the nodes that waited for one pivot were in one branch, or in one loop's body. That is known from the
values which they meet: the nearest Switches upstream of those must all be on one side of one predicate.
Nothing shows whether the lost node did more, as an assertion does, so each repair is reported.
"""

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Graph, Node, Output
from ....graph.node import MISSING
from ....graph.reach import reach
from ...engine import Context
from ..cond_states.flow import flow_of
from ..pivots import pivot_on

_PIVOT_NAMES = {"switch_f": kinds.FALSE_PORT, "switch_t": kinds.TRUE_PORT}
"""`tf.cond` gives them these, beside the Switch that they read."""


def replace_lost_pivots(ctx: Context) -> None:
    graph = ctx.graph
    lost = [node for node in graph.all_nodes() if node.op == MISSING and _was_a_pivot(graph, node)]
    for missing, side in [(node, side) for node in lost if (side := _side_of(graph, node))]:
        readers, pivot = graph.consumers(missing), pivot_on(graph, side)
        graph.redirect({missing.out(CONTROL): pivot.out(CONTROL)})
        graph.remove(missing)
        template = "{} waited for ‘{}’, which is gone. It is taken for the pivot of {}, and replaced by {}."
        ctx.report("note", "pivot-restored", template, readers, missing.name, side, pivot)


def _was_a_pivot(graph: Graph, missing: Node) -> bool:
    """It gave no data, and was all that some constant hung on."""
    anchored = (n for n in graph.consumers(missing) if n.op in kinds.CONST and n.controls == (missing.id,))
    return graph.ports_read(missing) == {CONTROL} and any(anchored)


def _side_of(graph: Graph, missing: Node) -> Output | None:
    scope, slash, leaf = missing.name.rpartition("/")
    named = graph.find(f"{scope}{slash}Switch", missing.function) if leaf in _PIVOT_NAMES else None
    branch = _up_to_control_flow(graph, missing)
    sources = _sources(graph, branch)
    # An output is wanted on both sides, and an input of the graph reaches a branch only through a Switch.
    fetched = graph.nodes_named(graph.info.wanted())
    if any(node.id in fetched for node in branch):
        return None
    if any(graph[value.node].op in kinds.PLACEHOLDER and value.port != CONTROL for value in sources):
        return None
    sides = sorted(value for value in sources if _is_a_side(graph, value))
    if named and named.op in kinds.SWITCH and len(named.inputs) == 2:
        sides.insert(0, named.out(_PIVOT_NAMES[leaf]))
    trace = flow_of(graph, missing.function).trace
    if len({(trace(graph[side.node].inputs[1]), side.port) for side in sides}) != 1:
        return None
    # A Switch that waits for the pivot's readers itself would close a cycle.
    later = reach(
        [missing.id], lambda n: () if graph[n].op in kinds.NEXT_ITERATION else graph.consumer_ids(n)
    )
    return next((side for side in sides if side.node not in later), None)


def _up_to_control_flow(graph: Graph, missing: Node) -> list[Node]:
    """The nodes that the lost one would have made dead, as far as the next Switch, Merge or loop."""
    after = reach([missing.id], lambda n: () if graph[n].op in kinds.CONTROL_FLOW else graph.consumer_ids(n))
    return [graph[node] for node in after if graph[node].op not in kinds.MERGE]


def _sources(graph: Graph, nodes: list[Node]) -> set[Output]:
    """What these nodes read or wait for, back to the nearest Switches, Merges and loops."""

    def back(value: Output) -> list[Output]:
        node = graph[value.node]
        return [] if node.op in kinds.CONTROL_FLOW else [edge.source for edge in node.in_edges()]

    return reach((edge.source for node in nodes for edge in node.in_edges()), back)


def _is_a_side(graph: Graph, value: Output) -> bool:
    node = graph[value.node]
    return node.op in kinds.SWITCH and len(node.inputs) == 2 and value.port in _PIVOT_NAMES.values()
