"""Values that fell out of their branch: constants without their pivot, and others without their Switch."""

from collections.abc import Callable

from ....dialects.ports import output_type
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node
from ...engine import Context
from ..check.crossings import constant_expression, roots_of
from ..cond_states import Condition, cond_states_of
from ..frames import frames_of, is_loop_merge
from ..pivots import add_identity, beside, pivot_on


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
        template = "{} could get two values, since {} is constant and always live. That now hangs on {}."
        _report_guard(ctx, template, merge, anchored, pivot, Condition(predicate, branch))
        tried.add((merge.id, slot))
        mended = True
    return mended


def guard_merged_values(ctx: Context) -> None:
    """Where a Merge joins a value from outside with one side of a predicate, the value is the other side.

    On that other side nothing changes. On the first, the Merge gave whichever value came first.
    """
    graph = ctx.graph
    if not any(node.op in kinds.MERGE for node in graph.by_id.values()):
        return
    states, frames = cond_states_of(graph), frames_of(graph)
    races = [graph[each.nodes[0]] for each in states.problems if each.code == "merge-of-live-inputs"]
    sides = {state: side for side, state in reversed(states.branch_states.items())}
    for merge in (merge for merge in races if merge.op == "Merge" and len(merge.inputs) == 2):
        for slot, value in enumerate(merge.inputs):
            other = states.on(merge.inputs[1 - slot])
            if other not in sides or other.parent is not states.on(value):
                continue
            (predicate, branch), model = other.conditions[-1], graph[sides[other].node]
            homes = {frames.output_frame(node) for node in (graph[value.node], model, merge)}
            if predicate.kind != "bool" or states.switches[model.id] != predicate or len(homes) > 1:
                continue
            attrs, inputs = {"T": output_type(graph, value).base}, [value, model.inputs[1]]
            switch = graph.add(f"{merge.name}/Switch", "Switch", inputs, attrs=attrs, **beside(merge))
            graph.set_input(merge, slot, switch.out(1 - branch))
            template = "{} could get two values, since {} bypassed its branch. That now goes through {}."
            _report_guard(ctx, template, merge, value, switch, Condition(predicate, branch))


def _report_guard(ctx: Context, template: str, *args: object) -> None:
    """These are the only repairs of a graph that may have run, so the user must hear what changes."""
    change = " When {}, the result is now the branch's value; it was whichever came first."
    ctx.report("note", "merge-input-guarded", template + change, *args)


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
    fetched = graph.nodes_named(graph.info.wanted())
    readers = (reader for node in expression for reader in graph.consumers(node) if reader.id not in parts)
    return bool(parts) and fetched.isdisjoint(parts) and all(map(may_read, readers))
