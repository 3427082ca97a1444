"""Restates two things that TensorFlow's gradient of a conditional builds, and that no If could hold.

1. The gradient of a Switch merges IndexedSlices part by part. The indices or the shape may be computed
   outside the branch, so that their Merge gets two live inputs. Each goes to the branch of its values.
2. The gradient of that Merge switches on which input it took. That is to switch on the Merge's own predicate.
"""

import re

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.dtypes import UNKNOWN
from ....graph.values import Tensor
from ...engine import Context
from ..cond_states import Condition, CondStates
from ..pivots import beside
from .options import NodeFilter

_PART_OF_SLICES = re.compile(r"(.*cond_grad(?:_\d+)?)/(?:Merge_\d+|indices|dense_shape)")


def restate_gradients(ctx: Context, states: CondStates, selected: NodeFilter) -> bool:
    """Returns whether the graph changed. Then the states are stale, and may show more to restate."""
    graph, edits = ctx.graph, len(ctx.graph.journal.edits)
    faulty = [graph[node] for node in states.fault_at]
    for merge in filter(selected.accepts, faulty):
        if merge.op in kinds.MERGE and (part := _PART_OF_SLICES.fullmatch(merge.name)):
            values = graph.find(f"{part[1]}/Merge", merge.function) or graph.find(part[1], merge.function)
            if values and values.id in states.merges and len(values.inputs) == len(merge.inputs):
                _follow_values(ctx, states, merge, values)
    bodies = {node.function for node in faulty}
    wanted = graph.nodes_named(graph.info.wanted())
    for switch in map(graph.__getitem__, states.switches if bodies else ()):
        if switch.function in bodies and selected.accepts(switch) and switch.id not in wanted:
            _test_predicate(ctx, states, switch, wanted)
    return len(graph.journal.edits) > edits


def _follow_values(ctx: Context, states: CondStates, merge: Node, values: Node) -> None:
    graph, attrs = ctx.graph, {"T": merge.attr("T", UNKNOWN)}
    for slot, source in enumerate(merge.inputs):
        state = states.on(source)
        for condition in () if state.is_dead else states.on(values.inputs[slot]).conditions:
            if condition.predicate.kind == "bool" and condition.predicate not in state.branches:
                inputs = [source, condition.predicate.tensor]
                switch = graph.add(f"{merge.name}/Switch", "Switch", inputs, attrs=attrs, **beside(merge))
                source = switch.out(condition.branch)
                graph.set_input(merge, slot, source)
                template = "{} describes values that exist only when {}, so {} passes it to {} only then."
                ctx.step(template, inputs[0], condition, switch, merge, kind="gradient")


def _test_predicate(ctx: Context, states: CondStates, switch: Node, wanted: set[int]) -> None:
    graph = ctx.graph
    test = graph[switch.inputs[1].node]
    condition = _condition_tested(graph, states, test) if switch.op in kinds.SWITCH else None
    if condition is None:
        return
    merge, number = (src for src, _ in test.inputs)
    awaited = dict.fromkeys((*switch.controls, *test.controls, *graph[number].controls, merge))
    graph.update(switch, inputs=[switch.inputs[0], condition.predicate.tensor], controls=awaited)
    if condition.branch == kinds.FALSE_PORT:
        graph.redirect({switch.out(0): switch.out(1), switch.out(1): switch.out(0)})
    for unread in (test.id, number):
        if not graph.has_consumers(unread) and unread not in wanted:
            graph.remove(unread)
    ctx.step("{} holds just when {}, so {} tests that instead.", test, condition, switch, kind="gradient")


def _condition_tested(graph: Graph, states: CondStates, test: Node) -> Condition | None:
    """If `test` is `merge:1 == k` for a Merge of two branches, the condition under which it takes input k."""
    if test.op != "Equal" or len(test.inputs) != 2 or test.inputs[0] != Output(test.inputs[0].node, 1):
        return None
    choice, number = states.merges.get(test.inputs[0].node), graph[test.inputs[1].node]
    value = number.attrs.get("value") if number.op in kinds.CONST else None
    if not (choice and isinstance(value, Tensor) and value.shape.dims == ()) or choice.is_deduced:
        return None
    from ....graph.tensors import to_array  # Imported lazily, to start without NumPy.

    path = choice.paths.get(to_array(value).item(), ())
    return path[0] if len(path) == 1 and path[0].predicate.kind == "bool" else None
