"""Nodes, the edges between their ports, and functions. All are immutable."""

from typing import Any, NamedTuple, TypeVar

from .attrs import NO_ATTRS, Attrs
from .schema import Proto
from .types import Type

T = TypeVar("T")

make: Any = tuple.__new__
"""`make(Class, fields)` is twice as fast as a NamedTuple's own constructor, for the hottest paths."""

CONTROL = -1
"""The port number at both ends of a control edge."""

TOP = ""
"""The `function` of a node that is in no function."""

# Implicit nodes are not NodeDefs in a file. They exist so that every edge has a node at both ends.
ARGUMENT = "<argument>"
RESULT = "<result>"
CONTROL_RESULT = "<control result>"
MISSING = "<missing>"
OMITTED = "<omitted>"  # An optional input left empty, so that later inputs keep their slots.
IMPLICIT_OPS = frozenset({ARGUMENT, RESULT, CONTROL_RESULT, MISSING, OMITTED})


class Output(NamedTuple):
    """One output of a node: a tensor."""

    node: int
    port: int = 0


class Edge(NamedTuple):
    src: int
    src_port: int
    dst: int
    dst_port: int

    @property
    def is_control(self) -> bool:
        return self.src_port == CONTROL

    @property
    def source(self) -> Output:
        return make(Output, (self.src, self.src_port))


class Node(NamedTuple):
    """One version of a node. Its `id` survives every edit, renaming and moves between bodies included."""

    id: int
    name: str
    op: str
    inputs: tuple[Output, ...] = ()
    controls: tuple[int, ...] = ()
    device: str = ""
    attrs: Attrs = NO_ATTRS
    function: str = TOP
    origins: tuple[int, ...] = ()
    """The nodes that a pass made this one from."""
    control_slots: tuple[int, ...] = ()
    """Where the control inputs stood in the file, if they did not all follow the data inputs."""
    output_names: tuple[str, ...] = ()
    """The name of each output, if `GraphInfo.names_values`; an empty one is left out of the file.

    Otherwise how a function body spells each output, for an op whose definition is unknown.
    """
    types: tuple[Type, ...] = ()
    """The type of each output, where the file stores it."""

    def out(self, port: int = 0) -> Output:
        return make(Output, (self.id, port))

    def on_device(self, device: str) -> "Node":
        """Several times as fast as `_replace`, for the pass that places every node."""
        id_, name, op, inputs, controls, _, attrs, function, origins, slots, outputs, types = self
        fields = (id_, name, op, inputs, controls, device, attrs, function, origins, slots, outputs, types)
        return make(Node, fields)

    def attr(self, name: str, default: T) -> T:
        """An attribute, or `default` if it is absent or, in a malformed graph, of another type."""
        value: Any = self.attrs.get(name)
        return value if type(value) is type(default) else default

    def in_edges(self) -> list[Edge]:
        """The data edges in order, then the control edges."""
        me, edges = self.id, []
        for src, port in self.inputs:
            edges.append(make(Edge, (src, port, me, len(edges))))
        for src in self.controls:
            edges.append(make(Edge, (src, CONTROL, me, CONTROL)))
        return edges

    def producers(self) -> list[int]:
        """The source of each input, data then control, with repeats."""
        sources = []
        for source in self.inputs:  # A comprehension would cost a call of its own.
            sources.append(source[0])
        sources += self.controls
        return sources

    @property
    def is_implicit(self) -> bool:
        return self.op in IMPLICIT_OPS


class Function(NamedTuple):
    """A library function. Its body is the nodes whose `function` is `name`.

    `arguments`, `results` and `control_results` are the ids of its implicit nodes, in order.
    Arguments and results have the attribute `T`; both kinds of result have `name`, as in the signature.
    """

    name: str
    arguments: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    control_results: tuple[int, ...] = ()
    is_stateful: bool = False
    source: Proto = None
    """The FunctionDef that it was read from, for all that is not modelled here."""
