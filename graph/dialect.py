"""What a dialect says about its ops. Generic code asks this, and names no op.

`dialects.dialect_of(graph)` finds a graph's dialect, and docs/adding-a-dialect.md shows how to write one.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from .control import Bookkeeping, Call, Control
from .conventions import Conventions
from .dtypes import DType
from .errors import PasslensError
from .graph import Graph
from .node import ARGUMENT, RESULT, TOP, Node, Output
from .spelling import Spelling
from .types import UNKNOWN_TYPE, Type
from .values import Tensor


@dataclass(frozen=True, slots=True)
class Traits:
    """What kind of node this is. An ordinary op has none of these."""

    constant: bool = False
    """Its value is in the file."""
    input: bool = False
    """Its value comes from whoever runs the graph."""
    output: bool = False
    """It hands a value to whoever runs the graph."""
    weight: bool = False
    """It stands for a trained parameter: a variable or an initializer."""
    reads_weight: bool = False
    forwards: bool = False
    """Each output is the input at the same position."""
    no_op: bool = False
    """It computes nothing, and only joins control edges."""

    # Control flow by tokens, as in TensorFlow 1. A Switch reads (data, predicate); port 1 is its true side.
    switch: bool = False
    multiway: bool = False
    """A Switch that goes by an index."""
    merge: bool = False
    enter: bool = False
    exit: bool = False
    next_iteration: bool = False
    loop_cond: bool = False
    send: bool = False
    recv: bool = False

    @property
    def steers(self) -> bool:
        """Whether it is part of the wiring of a conditional or a loop."""
        return self.switch or self.merge or self.enter or self.exit or self.next_iteration or self.loop_cond


PLAIN = Traits()
_INPUT, _OUTPUT = Traits(input=True), Traits(output=True)


def op_set(names: str) -> frozenset[str]:
    """A long list of ops, written with spaces between them."""
    return frozenset(names.split())


def trait_table(**ops_by_trait: Collection[str]) -> dict[str, Traits]:
    """The traits of each op, from the ops that have each trait."""
    ops = {op for each in ops_by_trait.values() for op in each}
    return {op: Traits(**{trait: op in each for trait, each in ops_by_trait.items()}) for op in ops}


class Feature(Enum):
    """What a pass or a view may need of a dialect. The value completes "It needs ..."."""

    TOKEN_FLOW = "control flow made of Switch and Merge"
    OP_TABLE = "a table of the ports of every op"
    EDITING = "a dialect that can be rewritten"
    EXECUTION = "a dialect that can be run"


class Port(NamedTuple):
    """A data port: element `element` of the op's argument `argument`. Its dtype may be UNKNOWN."""

    argument: str
    element: int
    dtype: DType


class EffectLevel(IntEnum):
    PURE = 0
    STATEFUL = 1
    """Must be neither copied nor dropped, but running it unasked is not noticed."""
    EFFECT = 2
    """Must also run for just the fetches that ran it before."""


class Effect(NamedTuple):
    """What running an op does besides giving its outputs, apart from the functions that it calls."""

    level: EffectLevel = EffectLevel.PURE
    is_known: bool = True
    """If not, the op is undefined, and the other fields assume the worst."""
    runs_unread: bool = False
    """In a function, it runs even if no result depends on it."""
    is_action: bool = False
    """It is there for its effect: an update, an assertion, a print."""
    only_reads: bool = False
    """It does not change the variable, queue or table that it is handed."""
    only_makes_a_value: bool = False
    """It is stateful because its result varies, as a random number does."""


NO_EFFECT = Effect()
ACTION_EFFECT = Effect(EffectLevel.EFFECT, runs_unread=True, is_action=True)
RANDOM_EFFECT = Effect(EffectLevel.STATEFUL, only_makes_a_value=True)
UNKNOWN_EFFECT = Effect(EffectLevel.EFFECT, is_known=False, runs_unread=True)


class Channel(NamedTuple):
    """What a Send and its Recv have in common."""

    tensor: str
    sender: str
    receiver: str
    function: str


class AttrRoles(NamedTuple):
    """The attributes that say nothing of what a node computes."""

    frame: str = ""
    """It holds `Dialect.frame`."""
    colocation: str = ""
    """It holds `Dialect.colocated_with`."""
    own_name: Collection[str] = ()
    """These often just repeat the node's name."""
    inferred: Collection[str] = ()
    """These record the types that a tool inferred."""
    location: Collection[str] = ()
    """These say where in the user's program a node came from. The first is text such as `model.py:12`."""


class Dialect:
    """The defaults describe plain, pure ops of which nothing more is known. Override what differs."""

    name: str
    """As in `GraphInfo.dialect`."""
    title: str
    features: Collection[Feature] = ()
    op_traits: Mapping[str, Traits] = {}
    conventions = Conventions()
    attr_roles = AttrRoles()
    clones_nodes: bool = False
    """Its compiler renumbers nodes and clones them between functions, so `diff` also matches by value."""
    is_only_read: bool = False
    """Too little is known of what its ops compute to say that two graphs agree, or that they differ."""
    tests_by_shape: bool = False
    """A predicate that is no scalar is true if it has any elements, whatever they are."""
    omits_arguments: bool = True
    """A call may leave out its last arguments, which are then absent."""
    widens_narrow_types: bool = False
    """Its kernels here take a type that NumPy lacks, such as bfloat16, as one that it has."""
    never_rounds: Collection[str] = ()
    """The ops that only move, compare or choose among floats."""
    arithmetic: Mapping[str, Callable[..., Any]] = {}
    """What each op that rounds only once computes, on exact numbers."""

    def traits(self, node: Node) -> Traits:
        """The arguments and results of the top level are the graph's inputs and outputs."""
        if found := self.op_traits.get(node.op):
            return found
        if node.function != TOP:
            return PLAIN
        return _INPUT if node.op == ARGUMENT else _OUTPUT if node.op == RESULT else PLAIN

    def control(self, graph: Graph, node: Node) -> Control | None:
        """How a node runs functions, if that is all that it does. An op that names a function calls it."""
        return Call(node.op, node.inputs) if node.op in graph.functions else None

    def is_fusion(self, node: Node) -> bool:
        """For a Call: whether a compiler made its function for it alone, so that it goes by its own name."""
        return False

    def bookkeeping(self, graph: Graph, loop: Node) -> Bookkeeping:
        return Bookkeeping()

    def may_name_functions(self, graph: Graph, op: str) -> bool:
        """False if the op is known to have no such attribute, which spares a search of each of its nodes."""
        return True

    def input_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        """None if unknown. `dialects.ports` answers for implicit nodes and calls as well."""
        return None

    def output_ports(self, graph: Graph, node: Node) -> list[Port] | None:
        return None

    def input_count(self, graph: Graph, node: Node) -> int | None:
        ports = self.input_ports(graph, node)
        return None if ports is None else len(ports)

    def takes_list(self, graph: Graph, node: Node) -> bool:
        """Whether the number of its inputs varies from node to node."""
        return False

    def reference_arguments(self, graph: Graph, node: Node) -> Collection[str]:
        """The `Port.argument` of each input and output that is a variable itself, and not its value."""
        return ()

    def stored_type(self, graph: Graph, output: Output) -> Type:
        """What the file says of a value's type. Nothing is inferred."""
        types = graph[output.node].types
        return types[output.port] if 0 <= output.port < len(types) else UNKNOWN_TYPE

    def dtype_rule(self, node: Node, port: int) -> DType | int | None:
        """Where ports have no types: an output's dtype, or the slot of the input that has the same."""
        return None

    def spelling(self, graph: Graph, node: Node) -> Spelling | None:
        """How an op reads in tests and listings, such as `a < b`. With None it reads as a call."""
        return None

    def given_name(self, node: Node) -> str | None:
        """Where a compiler makes up names: what a person called the node, or "". None goes by its name."""
        return None

    def source_line(self, node: Node) -> str:
        """Such as `model.py:12`, or "" if the file does not say."""
        return node.attr(next(iter(self.attr_roles.location), ""), "") if self.attr_roles.location else ""

    def default_attrs(self, graph: Graph, node: Node) -> Mapping[str, Any]:
        """The value of each attribute that a node may leave out."""
        return {}

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        """Whether its data inputs may come in any order."""
        return False

    def negates(self, node: Node) -> bool:
        """Whether it is the logical negation of its one input."""
        return False

    def effect(self, graph: Graph, node: Node) -> Effect:
        """`dialects.effects` answers for implicit nodes and calls as well."""
        return NO_EFFECT

    def constant_value(self, node: Node) -> Tensor | None:
        """The value of a constant, if the file holds it."""
        value = node.attrs.get("value") if self.traits(node).constant else None
        return value if isinstance(value, Tensor) else None

    def lacks_value(self, node: Node) -> bool:
        """Whether it is a constant whose value the file leaves out. Its reader says so in text."""
        return self.traits(node).constant and isinstance(node.attrs.get("value"), str)

    def model_attrs(self, graph: Graph) -> Mapping[str, Any]:
        """What the file says of the whole model that bears on what it computes, for `diff`."""
        return {}

    def channel(self, node: Node) -> Channel:
        """For a node with the trait `send` or `recv`."""
        return Channel(node.name, "", "", node.function)

    def frame(self, node: Node) -> Hashable:
        """For a node with the trait `enter`: equal for those that enter one loop."""
        return None

    def is_invariant(self, node: Node) -> bool:
        """For a node with the trait `enter`: whether its value serves every trip, and not just the first."""
        return False

    def colocated_with(self, node: Node) -> list[str]:
        """The names of the nodes that this one must share a device with."""
        return []

    def functions_named_outside(self, graph: Graph) -> Collection[str]:
        """The functions that the file needs although no node may call them."""
        return ()

    def constant_op(self, value: Any, dtype: DType) -> tuple[str, dict[str, Any]]:
        """The op and the attributes of a constant. Needed for `Feature.EDITING`."""
        raise PasslensError(f"{self.title} graphs cannot be rewritten")

    def identity_op(self, dtype: DType) -> tuple[str, dict[str, Any]]:
        """The op and the attributes of a node that forwards one value. Needed for `Feature.EDITING`."""
        raise PasslensError(f"{self.title} graphs cannot be rewritten")
