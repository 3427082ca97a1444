"""Control inputs that name a pivot which is gone, as after a tool has stripped a graph's Identity nodes.

All the nodes that waited for one pivot were in one branch, or in one loop's body. That is known from the
values which they meet: the nearest Switches upstream of those must all be on one side of one predicate.
"""

from collections.abc import Iterator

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
        template = "{} waited for ‘{}’, which is gone. They work on values from {}, so they now hang on {}."
        ctx.step(template, readers, missing.name, side, pivot, kind="anchor")


def _was_a_pivot(graph: Graph, missing: Node) -> bool:
    """It gave no data, and was all that some constant hung on."""
    anchored = (n for n in graph.consumers(missing) if n.op in kinds.CONST and n.controls == (missing.id,))
    return graph.ports_read(missing) == {CONTROL} and any(anchored)


def _side_of(graph: Graph, missing: Node) -> Output | None:
    scope, slash, leaf = missing.name.rpartition("/")
    named = graph.find(f"{scope}{slash}Switch", missing.function) if leaf in _PIVOT_NAMES else None
    sides = sorted(set(_sides_met(graph, missing)))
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


def _sides_met(graph: Graph, missing: Node) -> Iterator[Output]:
    def onward(node: int) -> list[int]:
        return [] if graph[node].op in kinds.CONTROL_FLOW else graph.consumer_ids(node)

    def back(value: Output) -> list[Output]:
        node = graph[value.node]
        return [] if node.op in kinds.CONTROL_FLOW else [edge.source for edge in node.in_edges()]

    after = reach([missing.id], onward)
    met = [graph[node] for node in after if graph[node].op not in kinds.MERGE]
    for value in reach((edge.source for node in met for edge in node.in_edges()), back):
        source = graph[value.node]
        if source.op in kinds.SWITCH and len(source.inputs) == 2 and value.port in _PIVOT_NAMES.values():
            yield value
