"""Keeps only what some outputs need, as a Session does before it runs them.

1. A node is needed if it is an output, or a data or control input of a needed node. A side effect that no
   output waits for is not needed.
2. Constant predicates are folded, as by `pin`, and what only their dead branches needed goes too.
3. So do the functions that nothing calls and, where the dialect allows, the values that a loop or a
   conditional takes or gives for nothing.

The outputs are those of the option, or else the fetches given, or else the graph's own. Linear time.
"""

from typing import Annotated

from ..dialects.effects import is_stateful
from ..graph import TOP, Graph, PasslensError
from ..graph.dialect import Feature
from ..graph.wording import counted, refs
from .engine import Assumptions, Context, rewrite
from .pin.simplifier import Simplifier, result_nodes, simplifier_for
from .unused_functions import remove_unused_functions


def _knows_outputs(graph: Graph) -> bool:
    return bool(graph.info.wanted() or result_nodes(graph))


def _assumptions(outputs: tuple[str, ...] = ()) -> Assumptions:
    return Assumptions(fetches=outputs)


@rewrite(
    "prune",
    dialects=None,
    needs=(Feature.EDITING,),
    assumes=_assumptions,
    is_fix=True,
    works_unaided=_knows_outputs,
)
def prune(
    ctx: Context,
    outputs: Annotated[tuple[str, ...], "the tensors or nodes to keep; by default, the fetches"] = (),
) -> None:
    """Keep only what the chosen outputs need, and fold the branches whose predicate is a constant."""
    graph = ctx.graph
    results = [] if outputs or graph.info.fetches else result_nodes(graph)
    wanted = outputs or graph.info.wanted() or tuple(node.name for node in results)
    if not wanted:
        raise PasslensError("`prune` needs to know the outputs: write prune{outputs=a,b}, or give --fetch")
    simplifier = simplifier_for(ctx)
    roots = [node.id for node in results] or simplifier.roots(wanted)
    _keep_ancestors(simplifier, roots)
    if simplifier.fold(wanted):
        _keep_ancestors(simplifier, roots)
    remove_unused_functions(ctx, list(graph.functions))
    while simplifier.trim():
        _keep_ancestors(simplifier, roots)
        remove_unused_functions(ctx, list(graph.functions))
    simplifier.finish()


def _keep_ancestors(simplifier: Simplifier, roots: list[int]) -> None:
    ctx, graph = simplifier.ctx, simplifier.graph
    simplifier.prune_functions()
    needed = simplifier.needed_nodes(roots)
    if ctx.recording:
        _narrate_needs(ctx, roots, needed)
    if unneeded := [node for node in graph.nodes(TOP) if node.id not in needed]:
        effects = [node for node in unneeded if is_stateful(graph, node)]
        for node in unneeded:
            graph.remove(node)
        template = "No output depends on {}, {} of them stateful, so they are removed."
        ctx.step(template, counted(len(unneeded), "node"), len(effects), unneeded, kind="remove")


def _narrate_needs(ctx: Context, roots: list[int], needed: set[int]) -> None:
    with ctx.phase("Walk upstream from {}.", refs(roots)):
        reasons = ctx.table("Needed by", value="node")
        found = list(dict.fromkeys(roots))
        reasons.update({root: root for root in found})
        for node in (ctx.graph[node_id] for node_id in found):
            if new := [src for src in dict.fromkeys(node.producers()) if src not in reasons]:
                reasons.update(dict.fromkeys(new, node.id))
                found += new
                ctx.step("{} is needed, and so what it reads is too: {}.", node, refs(new), kind="visit")
        if remote := sorted(needed - reasons.keys()):
            ctx.step("Across devices, those also need {}.", refs(remote), kind="visit")
