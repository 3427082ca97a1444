"""Gives an input the shape that its file leaves open. Converters need at least each input's rank."""

import json
from typing import Annotated

from ....dialects.ports import existing_output, known_shape
from ....dialects.tensorflow import kinds
from ....graph import PasslensError
from ....graph.values import Shape
from ...engine import Assumptions, Context, rewrite


def _assumptions(**_: str) -> Assumptions:
    return Assumptions(unverifiable="the pass changes no op, only which feeds the graph accepts")


@rewrite("set-shape", assumes=_assumptions, is_fix=True)
def set_shape(
    ctx: Context,
    tensor: Annotated[str, "the input, such as x:0"],
    shape: Annotated[str, "its sizes in JSON, with -1 for one that varies, such as [-1,3] or []"],
) -> None:
    """Give an input the shape that its file leaves open."""
    graph = ctx.graph
    node = graph[existing_output(graph, tensor).node]
    if node.op not in kinds.PLACEHOLDER:
        raise PasslensError(f"`{node.name}` is a {node.op}, not an input")
    sizes, old = _parse(shape), known_shape(graph, node.out())
    if not old.allows(sizes):
        raise PasslensError(f"`{node.name}` has the shape {old}, so it cannot have {Shape(sizes)}")
    # Both, because in the oldest graphs an empty `shape` means an unknown one.
    graph.update(node, attrs=node.attrs.updated(shape=Shape(sizes), _output_shapes=(Shape(sizes),)))
    ctx.step("{} had the shape {}, and now has {}.", node, old, Shape(sizes), kind="shapes")


def _parse(text: str) -> tuple[int, ...]:
    try:
        sizes = json.loads(text)
    except (ValueError, RecursionError):
        sizes = None
    if not (isinstance(sizes, list) and all(type(size) is int and -1 <= size < 2**63 for size in sizes)):
        raise PasslensError(f"the shape `{text}` is not a list of sizes, such as [-1,3] or []")
    return tuple(sizes)
