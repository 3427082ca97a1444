"""Repairs the faults of a TensorFlow graph that have only one possible fix.

1. Control inputs move behind the data inputs, `N` is set to the number of inputs, and `_class` forgets
   nodes that are not there.
2. What freezing left reading a Const by reference or as a resource reads it as a value (`frozen`).
   An update of it that always runs, and that nothing in the run can notice, is dropped with a note.
3. A node that lost its pivot, or names one that is gone, gets it back (`anchors`, `lost_pivots`). A Merge's
   input that bypasses its Switch gets one, and an edge into a loop gets its Enter (`anchors`, `entries`).
4. A loop whose Switches all read one test gets exactly one LoopCond (`loop_conds`).

Every error that `check` still finds afterwards is reported as left. A sound graph does not change. A Merge
with two live inputs is not sound, though it runs: its result changes, with a note.
Linear for each level of nesting that is broken.
"""

from ....dialects.tensorflow.ops import op_def
from ....graph import TOP
from ...check.structure import has_early_controls, stale_targets
from ...engine import Context
from ...repair import REPAIRS
from ..colocation_names import forget_targets, mend_colocation
from .anchors import anchor_merged_constants, guard_merged_values
from .entries import mend_entries
from .frozen import drop_frozen_updates, read_frozen_variables_by_value
from .loop_conds import mend_loop_conds
from .lost_pivots import replace_lost_pivots


@REPAIRS.register("tensorflow")
def repair_tensorflow(ctx: Context) -> None:
    with ctx.phase("Mend input lists and `_class`."):
        _mend_input_lists(ctx)
        nodes = ctx.graph.nodes(TOP)
        forget_targets(ctx, nodes, {name for node in nodes for name in stale_targets(ctx.graph, node)})
    with ctx.phase("Make the readers of frozen variables take values."):
        read_frozen_variables_by_value(ctx)
        drop_frozen_updates(ctx)
    with ctx.phase("Put constants back in their branches, and give each edge into a loop its Enter."):
        replace_lost_pivots(ctx)
        tried: set[tuple[int, int]] = set()
        anchored: set[tuple[int, int]] = set()
        while anchor_merged_constants(ctx, anchored) or mend_entries(ctx, tried):
            pass  # Each mend can change which frame the nodes after it are in.
        guard_merged_values(ctx)
    with ctx.phase("Give each loop one LoopCond."):
        mend_loop_conds(ctx)
    mend_colocation(ctx)


def _mend_input_lists(ctx: Context) -> None:
    graph = ctx.graph
    for node in graph.all_nodes():
        if has_early_controls(node):
            graph.update(node, control_slots=())
            ctx.step(
                "The control inputs of {} now follow its data, as TensorFlow demands.", node, kind="order"
            )
        count = node.attr("N", -1)
        if count >= 0 and (definition := op_def(graph, node.op)):
            lists = [arg for arg in definition.input_arg if arg.number_attr or arg.type_list_attr]
            actual = len(node.inputs) - len(definition.input_arg) + 1
            if [arg.number_attr for arg in lists] == ["N"] and 0 < actual != count:
                graph.update(node, attrs=node.attrs.updated(N=actual))
                ctx.step(
                    "{} has {} listed inputs, not {}, so its `N` is corrected.",
                    node,
                    actual,
                    count,
                    kind="count",
                )
