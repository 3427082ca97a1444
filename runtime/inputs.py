"""A graph's inputs, and values for them: random ones, or arrays from a file."""

import math
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..dialects import dialect_of
from ..dialects.ports import known_shape, output_type
from ..graph import Graph, Node, PasslensError, limits
from ..graph.dtypes import DType
from ..graph.tensors import numpy_type
from ..graph.values import Shape
from ..graph.wording import plain, printable, spell

_UNKNOWN_SIZE, _UNKNOWN_IMAGE_SIDE = 2, 64
_IMAGE_CHANNELS = (1, 3, 4)


class Input(NamedTuple):
    tensor: str
    """As `short_name` spells it."""
    public_name: str
    """Its name in a signature, if it has one."""
    dtype: DType
    shape: Shape
    has_default: bool


def short_name(graph: Graph, tensor: str) -> str:
    """Without `:0`, unless that is part of a value's own name."""
    return tensor if graph.info.names_values else tensor.removesuffix(":0")


def node_of(graph: Graph, tensor: str) -> Node | None:
    try:
        return graph[graph.tensor(tensor).node]
    except PasslensError:
        return None


def inputs_of(graph: Graph) -> list[Input]:
    """Those of the signatures come first."""
    return graph.cached(_inputs)


def _inputs(graph: Graph) -> list[Input]:
    traits = dialect_of(graph).traits
    listed = (item for entry in graph.info.signatures for item in entry.inputs.items())
    names = {short_name(graph, tensor): public * (public != tensor) for public, tensor in listed}
    names |= {node.name: "" for node in graph.nodes() if traits(node).input and node.name not in names}
    return [input_named(graph, name, public) for name, public in names.items() if node_of(graph, name)]


def input_named(graph: Graph, name: str, public_name: str = "") -> Input:
    """Any tensor can be fed."""
    tensor = graph.tensor(name)
    node = graph[tensor.node]
    traits = dialect_of(graph).traits(node)
    # A signature's input may be any tensor, such as the output of an input pipeline, and is meant to be fed.
    has_default = bool(node.inputs) if traits.input else traits.constant or not public_name
    return Input(name, public_name, output_type(graph, tensor).base, known_shape(graph, tensor), has_default)


def random_feeds(graph: Graph, seed: int) -> dict[str, np.ndarray]:
    """For each input of a known dtype that has no default. An input's value depends only on its name."""
    feeds = {}
    for each in inputs_of(graph):
        if not each.has_default and (kind := numpy_type(each.dtype)) is not None:
            shape = _concrete(each.shape)
            limits.TENSOR_ELEMENTS.check(math.prod(shape), f"`{each.tensor}`")
            generator = np.random.default_rng([seed, zlib.crc32(each.tensor.encode(errors="replace"))])
            feeds[each.tensor] = _random_array(generator, kind, shape)
            limits.RUN_BYTES.check(sum(value.nbytes for value in feeds.values()), "this run")
    return feeds


def _concrete(shape: Shape) -> tuple[int, ...]:
    """The sides of an image are made large enough to survive some convolutions."""
    dims = list(shape.dims or ())
    is_image = len(dims) in (3, 4) and dims[-1] in _IMAGE_CHANNELS and max(dims[-3:-1]) < 0
    return tuple(
        size if size >= 0 else _UNKNOWN_IMAGE_SIDE if is_image and axis >= len(dims) - 3 else _UNKNOWN_SIZE
        for axis, size in enumerate(dims)
    )


def _random_array(generator: np.random.Generator, kind: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """Wide integers are usually indices or counts, so they stay small. A lone float is often a scale."""
    if kind.kind in "fc":
        return np.asarray(generator.random(shape, "float32") if shape else generator.uniform(0.5, 0.8), kind)
    if kind.kind == "O":
        return np.asarray(generator.choice([b"a", b"b", b"c"], shape), object)
    if kind.kind == "b" or kind == "uint8":
        return np.asarray(generator.integers(0, 2 if kind.kind == "b" else 256, shape), kind)
    return np.asarray(generator.integers(0, 2, shape) if shape else generator.integers(1, 4), kind)


def matched_feeds(graph: Graph, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """By tensor. An array may also bear a signature's name; a lone one goes to the one input that it fits."""
    inputs, feeds = inputs_of(graph), {}
    public = {each.public_name: each.tensor for each in inputs if each.public_name}
    for name, array in arrays.items():
        fitting = [each.tensor for each in inputs if len(arrays) == 1 and _fits(each, array)]
        if node_of(graph, name):
            tensor = name
        elif name in public or len(fitting) == 1:
            tensor = public.get(name) or fitting[0]
        else:
            choices = plain(spell([f"`{each.tensor}`" for each in inputs], str))
            raise PasslensError(
                printable(f"the array `{name}` is named after no tensor; the inputs are {choices}")
            )
        if short_name(graph, tensor) in feeds:
            raise PasslensError(f"`{tensor}` is fed twice")
        feeds[short_name(graph, tensor)] = array
    return feeds


def _fits(wanted: Input, array: np.ndarray) -> bool:
    kind = numpy_type(wanted.dtype)
    is_castable = kind is None or (kind.kind == "O") == (array.dtype.kind in "SU")
    return is_castable and not wanted.has_default and wanted.shape.allows(array.shape)
