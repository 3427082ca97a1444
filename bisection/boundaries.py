"""How each dialect declares the inputs and outputs of a piece, and what of the old file stays with it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..formats.onnx.values import declared
from ..formats.protobuf.messages import copy_without
from ..graph import CONTROL, TOP, Graph, Output, Signature
from ..graph.functions import add_result
from ..graph.node import ARGUMENT
from ..graph.types import TensorType
from ..passes.tensorflow.colocation_names import retarget
from ..passes.tensorflow.reproducer import bare_info


class Boundary(NamedTuple):
    add_input: Callable[[Graph, str, TensorType], Output]
    finish: Callable[[Graph, Mapping[Output, TensorType]], None]
    """Takes the outputs."""


def _onnx_input(graph: Graph, name: str, given: TensorType) -> Output:
    node = graph.add(name, ARGUMENT, attrs=declared(given))
    return graph.update(node, output_names=(node.name,), types=(given,)).out()


def _finish_onnx(graph: Graph, outputs: Mapping[Output, TensorType]) -> None:
    results = {}
    for value, given in outputs.items():
        if value.port != CONTROL:
            name = graph.value_name(value)
            result = add_result(graph, TOP, f"{name}_result", value, given.dtype)
            ranked = replace(given, dims=given.dims and (None,) * len(given.dims))
            graph.update(result, attrs={**declared(ranked), "name": name}, types=(ranked,))
            results[name] = result.name
    stored = graph.info.model
    shell = copy_without(stored.proto, "graph", "functions", "metadata_props", "doc_string", "training_info")
    shell.graph.name = "reproducer"
    graph.info = replace(
        graph.info.derived(0),
        name="reproducer",
        model=replace(stored, proto=shell),
        signatures=(Signature("main", {}, results),),
        fetches=(),
        feeds={},
    )


def _tensorflow_input(graph: Graph, name: str, given: TensorType) -> Output:
    attrs = {"dtype": given.dtype, "shape": given.shape}
    return graph.add(name.replace(":", "_"), "Placeholder", attrs=attrs).out()


def _finish_tensorflow(graph: Graph, outputs: Mapping[Output, TensorType]) -> None:
    for node in graph.nodes():
        retarget(graph, node, lambda name: name if graph.find(name) else None)
    graph.info = replace(bare_info(graph), fetches=tuple(map(graph.tensor_name, outputs)))


BOUNDARIES = {
    "onnx": Boundary(_onnx_input, _finish_onnx),
    "tensorflow": Boundary(_tensorflow_input, _finish_tensorflow),
}
"""By dialect. A graph of another is not shrunk."""
