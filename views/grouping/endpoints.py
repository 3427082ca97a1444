"""A model's inputs and outputs, which stay outside every group, so that the first picture shows them."""

from collections import Counter
from typing import NamedTuple

from ...graph import Graph, Output
from ..interface import interface_of

_LARGEST_GRAPH = 30_000
"""Guessing the outputs of a larger one would hold up its first picture."""
_MOST_SHOWN = 10


class Endpoint(NamedTuple):
    is_input: bool
    name: str
    value: Output
    is_guess: bool = False


def endpoints_of(graph: Graph, is_large: bool) -> dict[int, Endpoint]:
    """By node. A small graph shows where it ends anyway, and needs no guess."""
    if len(graph.by_id) > _LARGEST_GRAPH:
        return {}
    found = interface_of(graph)
    is_guess = not found.is_declared
    outputs = [Endpoint(False, *each, is_guess) for each in found.outputs if is_large or not is_guess]
    inputs = [Endpoint(True, *each) for each in found.inputs]
    shown = [*outputs[: _MOST_SHOWN if not is_guess else 4], *(inputs if len(inputs) <= _MOST_SHOWN else ())]
    counts = Counter(each.value.node for each in shown if not each.is_input)
    return {each.value.node: each for each in shown if counts[each.value.node] <= 1}
