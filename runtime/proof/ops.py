"""What a proof needs to know about ops. This asks the dialect, and assumes the worst where that is silent."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...graph import TOP, Attrs, Graph, Node
from ...graph.dialect import EffectLevel
from ...graph.dtypes import DType
from ...graph.functions import reachable_functions
from ...graph.node import OMITTED
from ...graph.values import AttrPlaceholder, FunctionRef, Tensor, structure
from .outcome import Unprovable


class State(NamedTuple):
    """Something that effects read and write. With no `owner`, it may be any of its family."""

    family: str
    owner: Hashable = None


ANY_LASTING = State("lasting")
"""Variables, tables, queues: all that outlives a run."""
OUTSIDE = State("outside", "files, the console, and which error is reported")


class Access(NamedTuple):
    reads: tuple[State, ...] = ()
    writes: tuple[State, ...] = ()
    may_block: bool = False
    """It may wait for another such op, as on a queue."""


class Ops:
    """For one graph. `original` is the first of the two, whose names serve to pair effects."""

    places_nodes = False
    """Whether devices are named as in TensorFlow."""

    def __init__(self, graph: Graph, original: "Ops | None" = None) -> None:
        self.graph, self.dialect, self.original = graph, dialect_of(graph), original
        self._attribute_keys: dict[tuple[str, int], Hashable] = original._attribute_keys if original else {}
        self._constants: list[Node] = original._constants if original else []
        """Kept alive, because their attributes are known by `id`."""
        self._names: tuple[dict[int, str], set[str]] | None = None

    # Identity

    def key(self, node: Node) -> tuple[Hashable, ...]:
        """Equal for two nodes only if they compute the same function of their inputs."""
        key = (node.op, self.attributes(node), self.output_count(node))
        if self.dialect.traits(node).constant and self.dialect.constant_value(node) is None:
            return (*key, self.former_name(node) or node.name)
        return key

    def attributes(self, node: Node) -> Hashable:
        place = node.op, id(node.attrs)
        key = self._attribute_keys.get(place)
        if key is None:
            key = self._attribute_keys[place] = self.read_attributes(node)
        return key

    def read_attributes(self, node: Node) -> Hashable:
        values = {**self.dialect.default_attrs(self.graph, node), **node.attrs}
        kept = (name for name in values if not self.is_annotation(name))
        return frozenset((name, self._value_key(node, values[name])) for name in kept)

    def _value_key(self, node: Node, value: Any) -> Hashable:
        """A function of the library is compared as an operand, and not by its name."""
        if isinstance(value, Tensor):
            return structure(value)
        items = value if isinstance(value, tuple | list) else (value,)
        if any(isinstance(item, AttrPlaceholder) for item in items):
            raise Unprovable("{} takes an attribute from the caller of its function", node)
        if items and all(
            isinstance(item, FunctionRef) and item.name in self.graph.functions for item in items
        ):
            return FunctionRef, structure([dict(item.attrs) for item in items])
        return self.exactly(value)

    def exactly(self, value: Any) -> Hashable:
        """`structure` rounds floats to single precision."""
        return structure(value), repr(sorted(value.items()) if isinstance(value, Mapping) else value)

    def is_annotation(self, attribute: str) -> bool:
        return False

    def output_count(self, node: Node) -> Hashable:
        """An op may split its input in as many parts as it has outputs, or cast it to its result's type."""
        if self.dialect.traits(node).constant:
            return None
        if self.graph.info.names_values:
            return tuple(map(bool, node.output_names))
        return node.types or max({0, *self.graph.ports_read(node)})

    def declared_type(self, argument: Node) -> Hashable:
        return structure(argument.attrs.get("T")), argument.types

    def former_name(self, node: Node) -> str | None:
        """The name that a node had in the first graph, if it was read from the same NodeDef."""
        if self.original is None or node.attrs.source is None:
            return None
        return self.original._known_names()[0].get(id(node.attrs.source))

    def label(self, node: Node) -> str:
        """The name of the first graph's node that this one stands for. Inlining puts a prefix before it."""
        if self.original is None:
            return node.name
        parts, known = node.name.split("/"), self.original._known_names()[1]
        if node.name in known and node.function == TOP and self.original.graph.find(node.name):
            return node.name
        suffixes = ("/".join(parts[at:]) for at in range(len(parts)))
        return self.former_name(node) or next((each for each in suffixes if each in known), node.name)

    def _known_names(self) -> tuple[dict[int, str], set[str]]:
        if self._names is None:
            nodes = self.graph.all_nodes()[::-1]
            by_source = {id(node.attrs.source): node.name for node in nodes}
            self._names = by_source, {node.name for node in nodes}
        return self._names

    # Values

    def constant(self, value: Any, dtype: DType, like: Node) -> Node:
        """A node that is in no graph."""
        op, attrs = self.dialect.constant_op(value, dtype)
        self._constants.append(Node(like.id, like.name, op, attrs=Attrs(attrs)))
        return self._constants[-1]

    def is_literal(self, node: Node) -> bool:
        """Whether it only gives a fixed value, and so cannot fail."""
        return node.op == OMITTED or self.dialect.traits(node).constant

    def commutes(self, node: Node) -> bool:
        return self.dialect.is_commutative(self.graph, node)

    def forwards(self, node: Node) -> bool:
        """For a node without the trait: whether its value is its input all the same."""
        return False

    def only_tests(self, op: Hashable) -> bool:
        """Whether an op turns its input into the truth value that a Branch would see in it."""
        return False

    def decisive_operand(self, node: Node) -> bool | None:
        """The truth value that, as one operand, is also the result."""
        return None

    def adds_integers(self, node: Node) -> bool:
        return False

    def may_call(self, node: Node) -> bool:
        return True

    def runs_only_what_is_needed(self, caller: Node) -> bool:
        """Whether a stateful node in its functions stays idle unless a result waits for it."""
        return False

    def guards_a_fetch(self, node: Node) -> bool:
        """Whether a node fails unless its first input is true, in the place of a fetch that can be dead."""
        return False

    # Control flow by tokens

    def trips_at_once(self, loop: Node) -> int:
        """For an Enter or a node with a Loop: how many trips may be under way together."""
        return 1

    def is_for_client(self, transfer: Node) -> bool:
        """Whether the other end of a Send or Recv is whoever runs the graph."""
        return False

    def can_meet(self, send: Node, recv: Node) -> bool:
        """For two ends of one channel."""
        return True

    # State

    def initializer(self) -> Node | None:
        """The node that is run before any other, to give the variables their first values."""
        return None

    def is_effect(self, node: Node) -> bool:
        return effect_of(self.graph, node).level > EffectLevel.PURE and not self.is_literal(node)

    def calls_effects(self, called: Iterable[tuple[str, str]]) -> bool:
        """`called` is as from `callees`."""
        graph = self.graph
        nodes = [node for _, name in called for node in graph.nodes(name)]
        nodes += [node for name in reachable_functions(graph, nodes) for node in graph.nodes(name)]
        return any(self.is_effect(node) and not self.dialect.control(graph, node) for node in nodes)

    def lasts(self, node: Node) -> bool:
        """Whether running an effect is noticed after the run."""
        return effect_of(self.graph, node).level is EffectLevel.EFFECT

    def variable(self, node: Node) -> State | None:
        """If a node does no more than name a variable, which."""
        return None

    def identity(self, node: Node) -> Hashable:
        """What two effects must have in common besides `key`, because their state is kept by it."""
        return None

    def keeps_own_state(self, node: Node) -> bool:
        """Whether all calls of its function go on from one another, where copies of it would not."""
        return False

    def access(self, node: Node, owners: Sequence[State | None]) -> Access:
        """What an effect touches. `owners` has, for each input that is a known handle, its state."""
        if not self.lasts(node):
            return Access()
        return Access(writes=(ANY_LASTING, OUTSIDE), may_block=not effect_of(self.graph, node).is_action)

    def owner(self, node: Node, copy: Hashable, owners: Sequence[State | None]) -> State | None:
        """The state that an effect's first output is a handle of. `copy` tells this call from others."""
        return None

    def keeps_reference(self, node: Node, slot: int) -> bool:
        """Whether an input that refers to a variable is taken as it is, and not read."""
        return False

    def may_share_buffer(self, node: Node) -> bool:
        """Whether a pure op may give its input's own memory as its output."""
        return True

    def gives_reference(self, node: Node) -> bool:
        """Whether its first output is a reference. If its first input is one too, it is the same."""
        return False
