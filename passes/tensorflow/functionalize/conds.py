"""Switch and Merge to If, or to Case for `_SwitchN`.

1. Some of what gradients build is restated (`gradients`).
   Conditionals that have no functional form are left whole, with a warning (`selection`, `temporaries`).
2. Dead nodes, Switches and pivots are taken out (`dissolve`).
3. Merges are clustered, and each node in a branch is assigned to exactly one If (`planning`).
4. The Ifs are built, innermost first (`branch_builder`). Nothing but a Const is ever copied.

Each node moves once. The time is linear, but for the bit masks of ancestors and for values that have to be
passed through several levels of Ifs.
"""

from ....dialects.tensorflow import kinds
from ....graph import Node
from ...engine import Context, rewrite
from ..cond_states import ALWAYS, DEAD
from ..cond_states.inference import infer_cond_states
from .branch_builder import BranchBuilder
from .gradients import restate_gradients
from .library import Library
from .needs import note_new_needs
from .options import NodeFilter, Only, Skip, Variables
from .planning import plan_ifs
from .selection import Selection
from .temporaries import leave_shared_temporaries

_CONDITIONAL_OPS = kinds.ANY_SWITCH | kinds.MERGE | {"ControlTrigger"}


@rewrite("functionalize-cond")
def functionalize_cond(ctx: Context, only: Only = (), skip: Skip = (), variables: Variables = "name") -> None:
    """Turn Switches and Merges into If nodes, with a function for each branch."""
    bodies = sorted({node.function for node in ctx.graph.by_id.values() if node.op in _CONDITIONAL_OPS})
    if not bodies:
        ctx.step("The graph has no Switch or Merge, so there is no conditional to convert.")
        return
    states, selected = infer_cond_states(ctx.graph, bodies=bodies), NodeFilter(only, skip)
    library = Library(ctx, (selected, variables), variables)
    while restate_gradients(ctx, states, selected):
        states, library.original = infer_cond_states(ctx.graph, bodies=bodies), ctx.graph.fork()
    stuck = states.after_illegal_cycles(ctx.graph)
    for done, function in enumerate(bodies):
        ctx.progress(done, len(bodies))
        with ctx.phase("Convert the conditionals of {}.", function or "the top level"):
            _convert(Selection(library, states, function).choose(selected, stuck))
    library.finish()
    note_new_needs(library)


def _convert(selection: Selection) -> None:
    ctx, graph, flow = selection.ctx, selection.graph, selection.flow
    leave_shared_temporaries(selection)
    inside = selection.inside()
    copied = _unswitched_constants(selection, inside)
    triggers = [node for node in flow.order if node.op == "ControlTrigger" and _sees_no_dead(selection, node)]

    plan = plan_ifs(selection, inside)
    copied |= plan.scattered
    for planned in sorted(plan.ifs, key=lambda each: len(each.parent.conditions))[::-1]:
        with ctx.phase("Build {}.", graph[planned.node or 0]):
            BranchBuilder(selection.library, planned, copied).build()
    for node_id in sorted(plan.scattered):
        graph.remove(node_id)
    plan.stand_ins.take_names()
    for trigger in (trigger for trigger in triggers if trigger.id in graph):
        graph.update(trigger, op="NoOp")
        ctx.step("No input of {} can be dead any more, so a NoOp does its work.", trigger, kind="trigger")


def _unswitched_constants(selection: Selection, inside: set[int]) -> set[int]:
    """The outside constants that a branch reads with no Switch between. One that is fed stays an argument."""
    nodes, switches = selection.graph.by_id, selection.states.switches
    read = {src for node in inside if node not in switches for src, _ in nodes[node].inputs}
    constants = {node for node in read if nodes[node].op in kinds.CONST and not nodes[node].producers()}
    return constants - selection.library.obstacles.fed


def _sees_no_dead(selection: Selection, trigger: Node) -> bool:
    """Whether every input of a ControlTrigger will be live once the Ifs are in place."""
    if selection.flow.enters or selection.flow.sent or selection.flow.has_unpaired_recv:
        return False
    states = selection.states.of
    return not any(
        src in selection.left if states[src] is DEAD else selection.base_of(src) is not ALWAYS
        for src in trigger.controls
    )
