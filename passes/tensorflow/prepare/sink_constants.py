"""Copies each small constant of booleans or integers into the functions that it is passed to.

A flag that was pinned at the top level of a TensorFlow 2 model reaches an If in a loop as an argument, and
`prune` folds only the copy. Converters need an axis, a permutation or a shape to be a Const beside its op.
"""

import math

from ....dialects import dialect_of
from ....graph import TOP, Graph, Node, Output
from ....graph.dtypes import BOOL, INT32, INT64, UNKNOWN
from ....graph.node import ARGUMENT, RESULT
from ....graph.reach import reach
from ...engine import Context, rewrite
from ...unused_functions import called_functions
from ..cond_states.flow import fed_nodes_of_the_file
from ..forwarding import Forwarding
from ..pivots import beside

_TYPES = (BOOL, INT32, INT64)
_MOST_ELEMENTS = 16


@rewrite("sink-constants")
def sink_constants(ctx: Context) -> None:
    """Copy each constant flag, axis or shape into the loops and branches that take it as an argument."""
    graph = ctx.graph
    running = {TOP, *called_functions(graph)}
    arguments = [n for n in graph.all_nodes() if n.op == ARGUMENT and n.attr("T", UNKNOWN) in _TYPES]
    if not (arguments := [node for node in arguments if node.function in running]):
        ctx.step("No function takes a boolean or an integer, so there is nothing to copy.")
        return
    forwarding = Forwarding(ctx.before)
    fed = fed_nodes_of_the_file(graph)
    copied = False
    for argument in arguments:
        first, *others = forwarding.origins(reach([argument.out()], forwarding.backward)) or [argument.out()]
        source, uses = graph[first.node], graph.out_edges(argument)
        uses = [use for use in uses if not use.is_control and graph[use.dst].op != RESULT]
        if uses and not others and source.id not in fed and _is_small_constant(graph, source):
            name, attrs = f"{argument.name}/value", source.attrs.without("_class")
            copy = graph.add(name, source.op, attrs=attrs, **beside(argument))
            for use in uses:
                graph.set_input(use.dst, use.dst_port, Output(copy.id))
            ctx.step("{} is always {}, so its readers take the copy {}.", argument, source, copy, kind="sink")
            copied = True
    if not copied:
        ctx.step("No function is always passed the same small constant, so there is nothing to copy.")


def _is_small_constant(graph: Graph, node: Node) -> bool:
    value = dialect_of(graph).constant_value(node)
    return value is not None and math.prod(value.shape.dims or ()) <= _MOST_ELEMENTS
