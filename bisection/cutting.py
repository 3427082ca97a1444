"""Makes a graph of some nodes of one body, with the values that they read in a recorded run as its inputs."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..dialects import dialect_of
from ..dialects.types import types_of
from ..graph import CONTROL, TOP, Graph, Node, Output
from ..graph.dtypes import LAYOUTS, UNKNOWN, DType
from ..graph.functions import reachable_functions
from ..graph.node import ARGUMENT, OMITTED, RESULT
from ..graph.tensors import numpy_type
from ..graph.types import TensorType
from ..runtime.feeds import resolve_fetches
from ..runtime.pruning import default_fetches
from ..runtime.tokens import Tag
from ..runtime.values import Value, is_array
from .boundaries import BOUNDARIES
from .examples import Example
from .operands import operands_of
from .recordings import Firing, Recording


class Piece(NamedTuple):
    """Its nodes have the ids that they had in the whole graph."""

    graph: Graph
    example: Example


def operations(graph: Graph, nodes: Iterable[Node]) -> list[Node]:
    """The nodes that count towards a graph's size: not constants, inputs or outputs."""
    traits = dialect_of(graph).traits
    return [node for node in nodes if not (node.is_implicit or traits(node).constant or traits(node).input)]


class Cutter:
    def __init__(self, piece: Piece, recording: Recording | None) -> None:
        self.graph, self.example = piece
        self._dialect, self._boundary = dialect_of(self.graph), BOUNDARIES[self.graph.info.dialect]
        self._firings: dict[int, dict[Tag, Firing]] = {}
        for firing in recording.firings if recording else ():
            self._firings.setdefault(firing.node, {}).setdefault(firing.tag, firing)
        self._wanted = set(resolve_fetches(self.graph, default_fetches(self.graph)))

    def tags_of(self, function: str) -> list[Tag]:
        """The calls and trips in which a body ran."""
        nodes = operations(self.graph, self.graph.nodes(function))
        return list(dict.fromkeys(tag for node in nodes for tag in self._firings.get(node.id, ())))

    def firing(self, node: Node, tag: Tag = ()) -> Firing | None:
        firings = self._firings.get(node.id, {})
        return firings.get(tag) or next(iter(firings.values()), None)

    def cut(self, kept: Collection[int], tag: Tag = ()) -> Piece | None:
        """The nodes move to the top level. None if a value that they read is no tensor, or is unknown."""
        whole = self.graph
        nodes = [whole[node_id] for node_id in sorted(kept)]
        functions = reachable_functions(whole, nodes)
        inner = [node for name in functions for node in whole.nodes(name)]
        small = Graph.of(inner, [whole.functions[name] for name in functions], whole.info)
        while small.fresh_id() < self._last_id:
            pass
        for node in nodes:
            small.put(node.id, node._replace(function=TOP, inputs=(), controls=(), control_slots=()))
        feeds, sources = {}, {}
        for node in nodes:
            for slot, value in enumerate(node.inputs):
                if value.node in kept or value in sources:
                    continue
                if source := self._kept_source(value):
                    if source.id not in small:
                        name = small.unique_name(source.name)
                        small.put(
                            source.id, source._replace(name=name, function=TOP, controls=(), control_slots=())
                        )
                    sources[value] = source.out()
                    continue
                firing = self.firing(node, tag)
                fed = firing.inputs[slot] if firing and slot < len(firing.inputs) else None
                if not is_array(fed := self._zeros(value) if fed is None else fed):
                    return None
                sources[value] = self._input(small, value, fed)
                feeds[small.value_name(sources[value])] = fed
            inputs = [sources.get(value, value) for value in node.inputs]
            small.update(node, inputs=inputs, controls=[src for src in node.controls if src in kept])
        outputs = dict(each for node in nodes for each in self._outputs(small, node, tag))
        if not outputs:
            return None
        self._boundary.finish(small, outputs)
        return Piece(small.fork(), replace(self.example, feeds=feeds))

    @cached_property
    def _last_id(self) -> int:
        return max(self.graph.by_id)

    def _kept_source(self, value: Output) -> Node | None:
        """The constant that a value is, even from outside its loop or branch; or an input left out."""
        node, seen = self.graph[value.node], set()
        while node.id not in seen:
            seen.add(node.id)
            traits = self._dialect.traits(node)
            if traits.constant or node.op == OMITTED:
                return node
            hands_on = traits.switch or (traits.enter and self._dialect.is_invariant(node))
            outer = node.inputs[0] if hands_on and node.inputs else None
            if outer := outer or self.graph.cached(operands_of).get(node.id):
                node = self.graph[outer.node]
        return None

    def _zeros(self, value: Output) -> Value:
        """For a node that did not run. A pass can fail on it all the same."""
        known = types_of(self.graph).of(value)
        if not isinstance(known, TensorType) or (kind := numpy_type(known.dtype)) is None:
            return None
        return np.zeros([size if isinstance(size, int) else 1 for size in known.dims or ()], kind)

    def _type(self, value: Output, array: Value) -> TensorType:
        known = types_of(self.graph).of(value)
        known = known if isinstance(known, TensorType) else TensorType()
        if not is_array(array):
            return known
        is_known = known.dtype and numpy_type(known.dtype) == array.dtype
        named = (DType.named(name) for name, (kind, _) in LAYOUTS.items() if np.dtype(kind) == array.dtype)
        exact = DType.named(array.dtype.name) if array.dtype.name in LAYOUTS else next(named, UNKNOWN)
        return TensorType(known.dtype.base if is_known else exact, array.shape)

    def _input(self, small: Graph, value: Output, fed: Value) -> Output:
        """An input of the whole graph keeps its symbolic dimensions, which a pass may depend on."""
        node, wanted = self.graph[value.node], self._type(value, fed)
        declared = self._dialect.stored_type(self.graph, value)
        if (
            self._dialect.traits(node).input
            and isinstance(declared, TensorType)
            and declared.dims is not None
        ):
            wanted = replace(wanted, dims=declared.dims)
        name = self.graph.value_name(value).removesuffix(":0") if node.op != ARGUMENT else node.name
        return self._boundary.add_input(small, name, wanted)

    def _outputs(self, small: Graph, node: Node, tag: Tag) -> Iterator[tuple[Output, TensorType]]:
        """What the whole graph gave of a node; and if nothing here reads it, all that was read of it."""
        edges = [edge for edge in self.graph.uses(node.id) if edge.src_port != CONTROL]
        ports = {edge.src_port for edge in edges if self.graph[edge.dst].op == RESULT}
        ports |= {value.port for value in self._wanted if value.node == node.id}
        if not small.has_consumers(node):
            ports |= {edge.src_port for edge in edges} or ports or {CONTROL}
        firing = self.firing(node, tag)
        for port in sorted(ports):
            array = firing.outputs[port] if firing and 0 <= port < len(firing.outputs) else None
            yield node.out(port), self._type(node.out(port), array)
