"""Lowering: If, While, Case and calls become Switch, Merge and frames in the top-level graph.

1. A call is replaced by a copy of its function, named `call/...`.
2. An If or Case gets a Switch for each argument, a pivot and a copy for each branch, and a Merge for each
   result.
3. A While gets a frame named after it. A variable that the body returns unchanged is a constant Enter.
4. The node itself stays, as an Identity of its results that waits for its side effects. So its name can
   still be fetched, and the control edges that left it mean what they did.
5. What the copies uncover is lowered in turn. Functions left without a caller are removed.

As in TensorFlow, a node marked for XLA or TPU, and a call to a `_noinline` function, stay, with a note.
A node is left, with a warning, if a function of its is missing, recursive or broken, does not fit, or
reads outputs of an unknown op, whose numbers cannot be known. Linear in the size of the result.
"""

from functools import cache

from ....dialects.effects import is_functional
from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node, limits
from ...engine import Context, rewrite
from ...unused_functions import called_functions, remove_unused_functions
from .conditionals import lower_conditional
from .inlining import Expansion, Scope, frame_names_in, inline_call
from .obstacles import Obstacles, functions_of
from .while_loops import lower_while

_DIFFERENTIABLE = ("float", "bfloat", "complex", "resource", "variant")


@rewrite("lower")
def lower(ctx: Context) -> None:
    """Turn If, While, Case and calls into Switch, Merge and frames, so that they can be partitioned."""
    graph = ctx.graph
    called = called_functions(graph)
    obstacles = Obstacles(graph)
    frame_names = frame_names_in(graph, TOP)
    top = Scope(is_mixed=obstacles.has_switches(TOP))
    scopes = {node.id: top for node in graph.nodes(TOP) if is_functional(graph, node)}
    limits.NODES.check(_nodes_to_copy(graph, obstacles), "the lowered graph")
    pending = ctx.stack("Still to lower")
    pending.extend(reversed(scopes))
    differentiable: list[Node] = []
    while pending:
        node = graph[pending.pop()]
        if obstacle := obstacles.to_lowering(node):
            ctx.report(
                obstacle.severity, obstacle.code, "{} stays as it is, because {}.", node, obstacle.reason
            )
            continue
        expansion = Expansion(ctx, node, scopes.pop(node.id), obstacles, frame_names)
        with ctx.phase("Lower the {} {}.", "call" if node.op in graph.functions else node.op, node):
            if node.op in kinds.WHILE:
                lower_while(expansion)
                if any(str(dtype).startswith(_DIFFERENTIABLE) for dtype in node.attr("T", ())):
                    differentiable.append(node)
            elif node.op in kinds.IF or node.op in kinds.CASE:
                lower_conditional(expansion)
            else:
                inline_call(expansion)
        uncovered = {copy.id: scope for copy, scope in expansion.copies if is_functional(graph, copy)}
        scopes.update(uncovered)
        pending.extend(reversed(uncovered))
        limits.NODES.check(len(graph.by_id), "the lowered graph")
    remove_unused_functions(ctx, called)
    if differentiable:
        template = (
            "tf.gradients will fail on {}: it can go through a While, but not through a frame from a file."
        )
        ctx.report("note", "no-gradient", template, differentiable)


def _nodes_to_copy(graph: Graph, obstacles: Obstacles) -> int:
    """Counted ahead, because a few functions that each call the next twice come to billions of nodes."""
    inlined = cache(lambda body: _inlined_in(graph, obstacles, body))
    sizes: dict[str, int] = {}
    pending = [TOP]
    while pending:
        body = pending[-1]
        if uncounted := [callee for callee in inlined(body) if callee not in sizes]:
            pending += uncounted
        else:
            sizes[pending.pop()] = graph.size(body) + sum(sizes[callee] for callee in inlined(body))
    return sizes[TOP]


def _inlined_in(graph: Graph, obstacles: Obstacles, body: str) -> list[str]:
    callers = (n for n in graph.nodes(body) if is_functional(graph, n) and not obstacles.to_lowering(n))
    return [ref.name for caller in callers for ref in functions_of(graph, caller)]
