"""A model's inputs and outputs, which stay outside every group, so that the first picture shows them."""

from collections import Counter
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import TOP, Graph, Output
from ...graph.control import Call
from ...graph.dialect import Traits
from ...graph.dtypes import RESOURCE
from ...graph.graph import split_tensor_name
from ..interface import declared_interface, interface_of, main_signature
from ..options import LARGE

_LARGEST_SCANNED = 30_000
_MOST_SHOWN, _MOST_GUESSES, _MOST_STREAMS = 10, 4, 1


class Endpoint(NamedTuple):
    is_input: bool
    name: str
    value: Output
    is_guess: bool = False
    is_stream: bool = False
    """It is a queue or an input pipeline, which nobody feeds."""


def endpoints_of(graph: Graph, function: str, is_large: bool) -> dict[int, Endpoint]:
    """By node. In a small graph a guessed output is marked only on a copy, since the mark hides the op."""
    if function != TOP:
        return _of_function(graph, function) if function == default_function(graph) else {}
    if len(graph.by_id) > _LARGEST_SCANNED:
        return {}
    found = (declared_interface if len(graph.by_id) > LARGE else interface_of)(graph)
    is_guess = not found.is_declared
    traits = dialect_of(graph).traits
    outputs = [
        Endpoint(False, name, value, is_guess)
        for name, value in found.outputs
        if is_large or not is_guess or (name == graph[value.node].name and traits(graph[value.node]).forwards)
    ]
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


def _of_function(graph: Graph, name: str) -> dict[int, Endpoint]:
    """A serving function takes the model's variables as arguments too."""
    function = graph.functions[name]
    inputs = [graph[each] for each in function.arguments if graph[each].attrs.get("T") != RESOURCE]
    outputs = [graph[each] for each in function.results]
    declared = declared_interface(graph).outputs
    names = {each.output.port: each.name for each in declared} if len(declared) == len(outputs) else {}
    found = [Endpoint(True, node.name, node.out()) for node in inputs] if len(inputs) <= _MOST_SHOWN else []
    found += [Endpoint(False, names.get(at, n.name), n.out()) for at, n in enumerate(outputs[:_MOST_SHOWN])]
    return {each.value.node: each for each in found}


def default_function(graph: Graph) -> str:
    """The top level, unless that only calls a serving function, as in a TensorFlow 2 SavedModel."""
    return graph.cached(_serving_function) if graph.functions else TOP


def _serving_function(graph: Graph) -> str:
    served = main_signature(graph)
    outputs = (
        {graph.find(split_tensor_name(name)[0]) for name in served.outputs.values()} if served else set()
    )
    call = outputs.pop() if len(outputs) == 1 else None
    function, seen = TOP, set()
    dialect = dialect_of(graph)
    while call and function not in seen:
        seen.add(function)
        control = dialect.control(graph, call)
        if not isinstance(control, Call) or control.function not in graph.functions:
            break
        function = control.function
        work = [n for n in graph.nodes(function) if not (n.is_implicit or _only_wraps(dialect.traits(n)))]
        call = work[0] if len(work) == 1 else None
    return function


def _only_wraps(traits: Traits) -> bool:
    return traits.forwards or traits.constant or traits.no_op
