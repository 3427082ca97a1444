"""Copies each constant boolean into the functions that it is passed to, where `prune` can then fold it.

A flag that was pinned at the top level of a TensorFlow 2 model reaches an If in a loop as an argument.
"""

from ....dialects.tensorflow import kinds
from ....graph import TOP, Output
from ....graph.dtypes import BOOL, UNKNOWN
from ....graph.node import ARGUMENT, RESULT
from ....graph.reach import reach
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..cond_states.flow import fed_nodes
from ..forwarding import Forwarding
from ..pivots import beside


@rewrite("sink-flags")
def sink_flags(ctx: Context) -> None:
    """Copy each constant boolean into the loops and branches that take it as an argument."""
    graph = ctx.graph
    running = {TOP, *called_functions(graph)}
    arguments = [n for n in graph.all_nodes() if n.op == ARGUMENT and n.attr("T", UNKNOWN) == BOOL]
    if not (arguments := [node for node in arguments if node.function in running]):
        ctx.step("No function takes a boolean, so there is nothing to copy.")
        return
    forwarding = Forwarding(ctx.before)
    # A Const that the file lists as an input is meant to be fed. One that `pin` made is not from the file.
    fed = {node for node in fed_nodes(graph) if graph[node].attrs.source is not None}
    for argument in arguments:
        first, *others = forwarding.origins(reach([argument.out()], forwarding.backward)) or [argument.out()]
        flag, uses = graph[first.node], graph.out_edges(argument)
        uses = [use for use in uses if not use.is_control and graph[use.dst].op != RESULT]
        if flag.op in kinds.CONST and flag.id not in fed and uses and not others:
            name, attrs = f"{argument.name}/value", flag.attrs.without("_class")
            copy = graph.add(name, flag.op, attrs=attrs, **beside(argument))
            for use in uses:
                graph.set_input(use.dst, use.dst_port, Output(copy.id))
            ctx.step("{} is always {}, so its readers take the copy {}.", argument, flag, copy, kind="sink")
