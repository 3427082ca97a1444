"""Cuts a model down to inference: `prune`, for a file that may not name its outputs.

With no fetches and no signature, the outputs are the values that nothing reads, less those in a loop and
those that initialise, save or restore the model. In a graph that also trains, the loss reads the outputs, so
they must be named.
"""

from typing import Annotated

from ...dialects.tensorflow import kinds
from ...graph import TOP
from ...graph.functions import reachable_functions
from ...graph.reach import reach
from ..engine import Assumptions, Context, Refusal, rewrite
from ..prune import prune
from ..unused_functions import called_functions
from .check.outputs import fetchable_values, is_a_step, unread_nodes

Outputs = Annotated[tuple[str, ...], "the model's outputs; by default, the fetches or the signatures'"]


@rewrite("keep-outputs", assumes=lambda outputs=(): Assumptions(fetches=outputs))
def keep_outputs(ctx: Context, outputs: Outputs = ()) -> None:
    """Keep only what inference needs: no saver, no initializer, and no function that nothing calls."""
    prune(ctx, outputs or ctx.graph.info.wanted() or _unread_values(ctx))
    _remove_methods(ctx)


def _remove_methods(ctx: Context) -> None:
    """Unlike `prune`, which keeps a TensorFlow 2 model's methods for `tf.saved_model.load`."""
    graph = ctx.graph
    library = graph.info.graph_def and graph.info.graph_def.library
    pairs = [(each.function_name, each.gradient_func) for each in library.gradient] if library else []
    kept = {*called_functions(graph), *(name for pair in pairs for name in pair)}
    kept.update(reachable_functions(graph, (node for name in kept for node in graph.nodes(name))))
    if unused := sorted(graph.functions.keys() - kept):
        for name in unused:
            for node in graph.nodes(name):
                graph.remove(node)
            graph.put_function(name, None)
        ctx.step("The outputs need none of the functions {}, so they are removed.", unused, kind="remove")


def _unread_values(ctx: Context) -> tuple[str, ...]:
    graph = ctx.graph
    nodes, values = graph.nodes(TOP), fetchable_values(graph)
    fed = reach((node.id for node in nodes if node.op in kinds.PLACEHOLDER), graph.consumer_ids)
    steps = [node for node in unread_nodes(graph) if node.id in fed and is_a_step(graph, node)]
    if not values or (steps and any(node.op in kinds.VARIABLE for node in nodes)):
        template = "The file does not say which tensors are its outputs. Name each with --fetch, or outputs=."
        raise Refusal(template, code="outputs-unknown")
    ctx.step("The file names no outputs, so the values that nothing reads are kept: {}.", values)
    return tuple(node.name for node in values)
