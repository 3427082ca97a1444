"""Replaces each call with a copy of its function, in every body that runs. If, Case and While stay.

A TensorFlow 2 model is calls within calls, which hide its flags from `pin` and its dead code from `prune`.
The copies are made as by `lower`, and a call is left for the same reasons. Linear in the size of the result.
"""

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node, limits
from ...graph.control import Call
from ...graph.functions import callees
from ..engine import Context, rewrite
from ..unused_functions import called_functions, remove_unused_functions
from .lower.inlining import Expansion, Scope, frame_names_in, inline_call
from .lower.obstacles import Obstacles


@rewrite("inline-calls")
def inline_calls(ctx: Context) -> None:
    """Replace each call with a copy of its function, and leave If, Case and While as they are."""
    graph = ctx.graph
    called, obstacles = called_functions(graph), Obstacles(graph)
    if not any(_is_call(graph, node) for body in (TOP, *called) for node in graph.nodes(body)):
        ctx.step("The graph makes no call, so there is nothing to inline.")
    for body in _callees_first(graph):
        # Not `obstacles.has_switches`, which would remember a body that is about to change.
        scope = Scope(is_mixed=Obstacles(graph).has_switches(body))
        frame_names = frame_names_in(graph, body)
        for call in [node for node in graph.nodes(body) if _is_call(graph, node)]:
            if obstacle := obstacles.to_lowering(call):
                ctx.report("note", obstacle.code, "{} stays a call, because {}.", call, obstacle.reason)
                continue
            with ctx.phase("Inline the call {}.", call):
                inline_call(Expansion(ctx, call, scope, obstacles, frame_names))
            limits.NODES.check(len(graph.by_id), "the inlined graph")
    remove_unused_functions(ctx, called)


def _is_call(graph: Graph, node: Node) -> bool:
    return isinstance(dialect_of(graph).control(graph, node), Call)


def _callees_first(graph: Graph) -> list[str]:
    """The top level and the functions that it runs, so that each is finished before it is copied."""
    order: dict[str, None] = {}
    entered: set[str] = set()
    pending = [TOP]
    while pending:
        if (body := pending[-1]) in entered:
            order[pending.pop()] = None
        else:
            entered.add(body)
            names = (name for node in graph.nodes(body) for _, name in callees(graph, node))
            pending += [name for name in names if name in graph.functions and name not in entered]
    return list(order)
