"""Replaces an If or Case, whose choice is known, with the branch that it takes."""

from ....graph import Node
from ...engine import Context
from .inlining import Expansion, Scope, frame_names_in, inline_call
from .obstacles import Obstacles, functions_of


def take_branch(ctx: Context, choices: list[tuple[Node, int, list[int]]]) -> bool:
    """Each choice is a node of one body, its branch, and its control inputs. Returns whether any was inlined.

    A branch that cannot be inlined is called.
    """
    if not choices:
        return False
    graph, function = ctx.graph, choices[0][0].function
    obstacles, frame_names = Obstacles(graph), frame_names_in(graph, function)
    scope, inlined = Scope(is_mixed=obstacles.has_switches(function)), False
    for node, branch, controls in choices:
        chosen = functions_of(graph, node)[branch]
        others = ("Tcond", "then_branch", "else_branch", "branches", "output_shapes")
        attrs = node.attrs.without(*others).updated(f=chosen)
        op = "PartitionedCall" if node.op.startswith("Stateless") else "StatefulPartitionedCall"
        call = graph.update(
            node, op=op, inputs=node.inputs[1:], controls=dict.fromkeys(controls), attrs=attrs
        )
        ctx.step("{} always takes ‘{}’, so it becomes a call to that.", call, chosen.name, kind="switch")
        if not obstacles.to_lowering(call):
            inline_call(Expansion(ctx, call, scope, obstacles, frame_names))
            inlined = True
    return inlined
