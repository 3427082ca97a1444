"""A model's inputs and outputs, which stay outside every group, so that the first picture shows them."""

from collections import Counter
from typing import NamedTuple

from ...graph import Graph, Output
from ..interface import interface_of

LARGEST_EXAMINED = 30_000
"""In nodes. A larger graph's first picture waits for no analysis that it can do without."""
_MOST_SHOWN, _MOST_GUESSES, _MOST_STREAMS = 10, 4, 1


class Endpoint(NamedTuple):
    is_input: bool
    name: str
    value: Output
    is_guess: bool = False
    is_stream: bool = False
    """It is a queue or an input pipeline, which nobody feeds."""


def endpoints_of(graph: Graph, is_large: bool) -> dict[int, Endpoint]:
    """By node. A small graph shows where it ends anyway, and needs no guess."""
    if len(graph.by_id) > LARGEST_EXAMINED:
        return {}
    found = interface_of(graph)
    is_guess = not found.is_declared
    outputs = [Endpoint(False, *each, is_guess) for each in found.outputs if is_large or not is_guess]
    inputs = [Endpoint(True, *each) for each in found.inputs]
    inputs += [
        Endpoint(True, node.name, node.out(), is_stream=True)
        for node in found.sources[:_MOST_STREAMS]
        if is_large
    ]
    shown = [
        *outputs[: _MOST_GUESSES if is_guess else _MOST_SHOWN],
        *(inputs if len(inputs) <= _MOST_SHOWN else ()),
    ]
    counts = Counter(each.value.node for each in shown if not each.is_input)
    return {each.value.node: each for each in shown if counts[each.value.node] <= 1}
