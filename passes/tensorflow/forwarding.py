"""Follows a value through all that only hands it on, and changes it along the whole way.

Values are handed on by Identity, by the wiring of conditionals and loops, and by the arguments and results
of functions. A function's result counts as a value too: output 0 of its implicit node.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...dialects import dialect_of
from ...dialects.ports import output_ports
from ...dialects.tensorflow import kinds
from ...graph import CONTROL, Edge, Graph, Node, Output
from ...graph.control import Branch, Call, Loop
from ...graph.dtypes import DType
from ...graph.functions import add_argument, add_result
from ...graph.node import ARGUMENT, RESULT
from ...graph.reach import reach
from ...graph.values import Shape

_ONE_TO_ONE = kinds.IDENTITY | kinds.ENTER | kinds.EXIT | kinds.NEXT_ITERATION | {RESULT}
_HANDS_ON_ONE = _ONE_TO_ONE | kinds.MERGE | kinds.ANY_SWITCH | {ARGUMENT}
_ABOUT_THE_OLD_TYPES = ("_output_shapes", "_handle_data", "_read_only_resource_inputs")


class Link(NamedTuple):
    source: Output
    target: Output
    slot: tuple[int, int] | None = None
    """The node and the input by which it goes; None if it leaves a function."""
    is_back_edge: bool = False


class Forwarding:
    """Every link in a graph, as it was when this was made."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.leaving: dict[Output, list[Link]] = defaultdict(list)
        self.arriving: dict[Output, list[Link]] = defaultdict(list)
        self._slots: set[tuple[int, int] | None] = set()
        for node in graph.all_nodes():
            for link in _links(graph, node):
                self.leaving[link.source].append(link)
                self.arriving[link.target].append(link)
                self._slots.add(link.slot)

    def onward(self, value: Output) -> list[Output]:
        return [link.target for link in self.leaving.get(value, ())]

    def backward(self, value: Output) -> list[Output]:
        return [link.source for link in self.arriving.get(value, ())]

    def neighbours(self, value: Output) -> list[Output]:
        return self.onward(value) + self.backward(value)

    def connected(self, values: Iterable[Output]) -> set[Output]:
        """All that must have the same type as these."""
        return reach(values, self.neighbours)

    def origins(self, values: Iterable[Output]) -> list[Output]:
        """Those that are computed, not handed on."""
        return sorted(value for value in values if not self.arriving.get(value))

    def uses(self, values: Iterable[Output]) -> list[Edge]:
        """The data edges by which something is done with these values."""
        edges = (edge for v in values for edge in self.graph.uses(v.node) if edge.src_port == v.port)
        return sorted(edge for edge in edges if (edge.dst, edge.dst_port) not in self._slots)


def _links(graph: Graph, node: Node) -> Iterator[Link]:
    def from_input(slot: int, target: Output) -> Link:
        source = node.inputs[slot]
        return Link(source, target, (node.id, slot), graph[source.node].op in kinds.NEXT_ITERATION)

    slots = range(len(node.inputs))
    if (node.op in _ONE_TO_ONE and len(slots) == 1) or node.op == "IdentityN":
        yield from (from_input(slot, node.out(slot)) for slot in slots)
    elif node.op in kinds.MERGE:
        yield from (from_input(slot, node.out()) for slot in slots)
    elif node.op in kinds.ANY_SWITCH and node.inputs:
        yield from (from_input(0, node.out(port)) for port in range(len(output_ports(graph, node) or ())))
    elif (control := dialect_of(graph).control(graph, node)) and _fits(graph, node, control):
        first = first_operand(node)
        functions = [graph.functions[name] for name in control.functions]
        for function in functions:
            yield from (from_input(first + at, Output(each)) for at, each in enumerate(function.arguments))
        for function in functions[-1:] if isinstance(control, Loop) else functions:
            yield from (Link(Output(each), node.out(at)) for at, each in enumerate(function.results))
        for at in slots if isinstance(control, Loop) else ():
            yield from_input(at, node.out(at))
            result = Output(functions[-1].results[at])
            yield from (Link(result, Output(each.arguments[at]), None, True) for each in functions)


def _fits(graph: Graph, node: Node, control: Branch | Loop | Call) -> bool:
    count = len(node.inputs) - first_operand(node)
    functions = [graph.functions.get(name) for name in control.functions]
    if not all(function and len(function.arguments) == count for function in functions):
        return False
    return not isinstance(control, Loop) or len(graph.functions[control.body].results) == count


def first_operand(node: Node) -> int:
    """The first input that a functional node passes to its functions."""
    return 1 if node.op in kinds.IF or node.op in kinds.CASE else 0


def retype(graph: Graph, values: Collection[Output], dtype: DType) -> None:
    """Make all that hands on these values hand on `dtype`. What computes or uses them is left as it is."""
    for node in _touching(graph, values):
        if node.op in kinds.FUNCTIONAL or node.op == "IdentityN":
            changed = {
                name: tuple(new if value in values else old for old, value in zip(olds, ends, strict=False))
                for name, olds, ends in _lists(node)
                for new in [Shape(None) if name == "output_shapes" else dtype]
            }
            _set_attrs(graph, node, changed)
        elif node.op in _HANDS_ON_ONE and node.out() in values:
            _set_attrs(graph, graph.update(node, op=node.op.removeprefix("Ref")), {"T": dtype})
    _forget_declared_types(graph, values)


def is_awaited(graph: Graph, values: Iterable[Output]) -> bool:
    """Whether a control edge leaves a node that is there only to hand on one of these values."""
    return any(graph[v.node].op in _HANDS_ON_ONE and CONTROL in graph.ports_read(v.node) for v in values)


def stop_forwarding(graph: Graph, values: Collection[Output]) -> None:
    """Remove all that hands on these values, which nothing may use or wait for any more."""
    touching = _touching(graph, values)
    _forget_declared_types(graph, values)
    moves: dict[Output, Output] = {}
    for node in (node for node in touching if node.op in kinds.FUNCTIONAL or node.op == "IdentityN"):
        kept = [node.out(at) for at in range(len(output_ports(graph, node) or ()))]
        kept = [value for value in kept if value not in values]
        moves |= {value: node.out(port) for port, value in enumerate(kept) if value.port != port}
        lists = {
            name: tuple(old for old, value in zip(olds, ends, strict=False) if value not in values)
            for name, olds, ends in _lists(node)
        }
        node = graph.update(node, inputs=[v for v in node.inputs if v not in values], control_slots=())
        if node.op == "IdentityN" and not kept:
            graph.update(node, op="NoOp", attrs={})
        else:
            _set_attrs(graph, node, lists)
    for name in sorted({node.function for node in touching if node.is_implicit}):
        function = graph.functions[name]
        arguments, results = (
            tuple(each for each in side if Output(each) not in values)
            for side in (function.arguments, function.results)
        )
        graph.put_function(name, function._replace(arguments=arguments, results=results))
    gone = {node.id for node in touching if node.out() in values and node.op in _HANDS_ON_ONE}
    for node_id in sorted(gone):
        graph.remove(node_id)
    graph.redirect(moves)


def forward_beside(
    graph: Graph, values: Collection[Output], dtype: DType, suffix: str
) -> dict[Output, Output]:
    """Give each argument, result and functional output among `values` a companion of type `dtype`.

    Returns the companions. Call `connect_companions` when those of the computed values are known too.
    """
    companions: dict[Output, Output] = {}
    for value in sorted(values):
        node = graph[value.node]
        if node.op == ARGUMENT:
            new = add_argument(graph, node.function, node.name + suffix, dtype, [node.id])
        elif node.op == RESULT:
            new = add_result(graph, node.function, node.name + suffix, node.inputs[0], dtype, [node.id])
            graph.update(new, attrs=new.attrs.updated(name=new.name))
        else:
            continue
        companions[value] = new.out()
    for name in sorted({graph[value.node].function for value in companions}):
        function = graph.functions[name]
        arguments, results = (
            (*side, *(companions[Output(each)].node for each in side if Output(each) in values))
            for side in (function.arguments, function.results)
        )
        graph.put_function(name, function._replace(arguments=arguments, results=results))
    for node in (node for node in _touching(graph, values) if node.op in kinds.FUNCTIONAL):
        count = len(output_ports(graph, node) or ())
        own = [node.out(port) for port in range(count) if node.out(port) in values]
        companions |= {value: node.out(count + at) for at, value in enumerate(own)}
        lists = {
            name: (*olds, *(new for value in ends if value in values))
            for name, olds, ends in _lists(node)
            for new in [Shape(None) if name == "output_shapes" else dtype]
        }
        _set_attrs(graph, node, lists)
    return companions


def connect_companions(graph: Graph, values: Collection[Output], companions: Mapping[Output, Output]) -> None:
    """Pass each companion wherever its value is passed. `companions` has one for each of `values`."""
    for node in _touching(graph, values):
        if node.op == RESULT and node.out() in values:
            graph.set_input(companions[node.out()].node, 0, companions[node.inputs[0]])
        elif node.op in kinds.FUNCTIONAL:
            more = [companions[value] for value in node.inputs if value in values]
            graph.update(node, inputs=[*node.inputs, *more], control_slots=())


def _touching(graph: Graph, values: Collection[Output]) -> list[Node]:
    """The nodes that give or take any of these values."""
    readers = (edge.dst for value in values for edge in graph.uses(value.node) if edge.source == value)
    return [graph[node] for node in sorted({*(value.node for value in values), *readers})]


def _lists(node: Node) -> Iterator[tuple[str, Sequence[Any], Sequence[Output]]]:
    """Each attribute that lists something of a node's values, with its items and those values."""
    for name in ("T", "Tin", "Tout", "output_shapes"):
        if items := node.attr(name, ()):
            outputs = [node.out(port) for port in range(len(items))]
            yield name, items, node.inputs[first_operand(node) :] if name == "Tin" else outputs


def _set_attrs(graph: Graph, node: Node, changed: Mapping[str, Any]) -> None:
    """Made afresh, since the NodeDef that the node was read from may hold its old full type."""
    graph.update(node, attrs={**node.attrs.without(*_ABOUT_THE_OLD_TYPES), **changed})


def _forget_declared_types(graph: Graph, values: Collection[Output]) -> None:
    for name in sorted({graph[value.node].function for value in values if graph[value.node].is_implicit}):
        forget_declared_shapes(graph, name)


def forget_declared_shapes(graph: Graph, name: str) -> None:
    """Drop what a function's definition says of its arguments and results besides their dtypes."""
    function = graph.functions.get(name)
    if function is None or function.source is None:
        return
    source = type(function.source)()
    source.CopyFrom(function.source)
    source.attr.pop("_input_shapes", None)
    source.ClearField("resource_arg_unique_id")
    for parameter in (*source.signature.input_arg, *source.signature.output_arg):
        parameter.ClearField("handle_data")
        parameter.ClearField("experimental_full_type")
    if source != function.source:
        graph.put_function(name, function._replace(source=source))
