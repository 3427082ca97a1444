"""Constants that lost the control edge from their pivot, and so fell out of their branch or loop."""

from collections.abc import Callable

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node
from ...engine import Context
from ..check.crossings import constant_expression, roots_of
from ..cond_states import Condition, cond_states_of
from ..cond_states.flow import nodes_named
from ..frames import is_loop_merge
from ..pivots import add_identity, pivot_on


def anchor_merged_constants(ctx: Context, tried: set[tuple[int, int]]) -> bool:
    """Where a Merge joins a constant with one side of a predicate, the constant is the other side.

    `tried` holds the inputs, as (node, slot), that have been mended: a second try would never end.
    """
    graph = ctx.graph
    suspects = [
        (merge, slot)
        for merge in graph.all_nodes()
        if merge.op in kinds.MERGE and len(merge.inputs) == 2 and not is_loop_merge(graph, merge)
        for slot in range(2)
        if (merge.id, slot) not in tried and constant_expression(graph, merge.inputs[slot].node)
    ]
    if not suspects:
        return False
    states, mended = cond_states_of(graph), False
    sides = {state: side for side, state in reversed(states.branch_states.items())}
    for merge, slot in suspects:
        other = states.on(merge.inputs[1 - slot])
        if other not in sides or other.conditions[-1].predicate.kind != "bool":
            continue
        predicate, branch = other.conditions[-1]
        switch = graph[sides[other].node]
        if states.switches[switch.id] != predicate:
            continue
        pivot = pivot_on(graph, switch.out(1 - branch))
        anchored = _anchor_input(graph, merge, slot, pivot)
        template = "{} is constant and always live, but {} wants it only when {}, so it now hangs on {}."
        ctx.step(template, anchored, merge, Condition(predicate, 1 - branch), pivot, kind="anchor")
        tried.add((merge.id, slot))
        mended = True
    return mended


def _anchor_input(graph: Graph, merge: Node, slot: int, pivot: Node) -> list[Node]:
    value = merge.inputs[slot]
    expression = constant_expression(graph, value.node)
    if is_private(graph, expression, lambda reader: reader.id == merge.id):
        return [graph.add_controls(root, [pivot.id]) for root in roots_of(expression)]
    copy = add_identity(graph, f"{merge.name}/constant", value, [pivot.id])
    graph.set_input(merge, slot, copy.out())
    return [copy]


def is_private(graph: Graph, expression: list[Node], may_read: Callable[[Node], bool]) -> bool:
    """Whether an expression can be moved: no other node reads a part of it, and no part is fetched."""
    parts = {node.id for node in expression}
    fetched = nodes_named(graph, graph.info.wanted())
    readers = (reader for node in expression for reader in graph.consumers(node) if reader.id not in parts)
    return bool(parts) and fetched.isdisjoint(parts) and all(map(may_read, readers))
