"""Conditions: which predicates must hold for each node to run.

1. An edge carries its source's state. Output k of a Switch adds "its predicate chose k"; a control edge
   from a Switch adds nothing, and neither does a loop's own Switch.
2. An ordinary node joins the states of all its inputs. Dead wins; a contradiction is dead, and is reported.
3. A Merge keeps what its live data inputs have in common, if the rest forms a complete decision tree.
   Otherwise it is reported, and unless some input is always live, "this Merge is live" becomes a condition.
4. A ControlTrigger is live whatever its inputs are.
5. Everything in a loop inherits the joined state of the loop's variables.

One sweep, with joins memoised: linear, plus the depth of nesting for each distinct state.
"""

import dataclasses

from ....graph import Graph
from ....graph.dialect import Feature
from ...engine import Context, analysis
from .ancestors import Ancestry, ClusteredStates, cluster_merges
from .facts import CondStates
from .inference import infer_cond_states
from .merges import Choice
from .state import ALWAYS, DEAD, Condition, CondState, Predicate

__all__ = ["ALWAYS", "DEAD", "Choice", "CondState", "CondStates", "Condition", "Predicate", "cond_states_of"]


@analysis("cond-states", needs=(Feature.TOKEN_FLOW,), highlight="conditions")
def cond_states(ctx: Context) -> ClusteredStates:
    """Find the conditions under which each node runs, and the Merges that belong to one `if`."""
    states = infer_cond_states(ctx.graph, ctx) if ctx.recording else cond_states_of(ctx.graph)
    found = ClusteredStates(**{each.name: getattr(states, each.name) for each in dataclasses.fields(states)})
    ctx.report_all(found.problems)
    for function, flow in found.flows.items():
        with ctx.phase("Find the ancestors in {}, and cluster its Merges.", function or "the top level"):
            ancestry = found.ancestries[function] = Ancestry(found, flow).trace(ctx)
            found.clusters += cluster_merges(found, ancestry, ctx)
    return found


def cond_states_of(graph: Graph) -> CondStates:
    """The states of every body, cached until the graph changes. Treat them as read-only."""
    return graph.cached(infer_cond_states)
