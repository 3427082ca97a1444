"""Chooses the outputs at which two graphs are compared, and takes each graph to its normal form."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ...dialects.ports import output_ports, output_type
from ...graph import CONTROL, TOP, Graph, Narrator, Node, Output, PasslensError
from ..feeds import as_type
from ..pruning import unread_nodes
from .cells import Cell, Kind
from .effects import Event
from .flattening import Flattening
from .folding import Folding
from .normal_form import NormalForm
from .ops import Ops, State
from .outcome import Unprovable
from .schedule import schedule
from .terms import ALWAYS, NEVER, Term, Terms, Token


class Goals(NamedTuple):
    """For one graph."""

    compared: list[Output]
    """In the same order for both graphs. With the port CONTROL, a node is only run."""
    beside: list[Output]
    """Nodes that nothing reads, and that the other graph does not have. They run too."""


def named_goals(graph: Graph, fetches: Iterable[str]) -> Goals:
    compared = []
    for name in fetches:
        node, port = graph[graph.tensor(name).node], graph.tensor(name).port
        ports = None if node.is_implicit else output_ports(graph, node)
        if name == node.name and ports == []:
            port = CONTROL
        elif ports is not None and port >= len(ports):
            raise Unprovable("there is no `{}` to fetch", name)
        compared.append(node.out(port))
    return Goals(compared, [])


def sink_goals(before: Ops, after: Ops) -> tuple[Goals, Goals]:
    """Every node that nothing reads is an output. One that was in a branch or a loop may have moved."""
    old, new, taken = Goals([], []), Goals([], []), set()
    for node in unread_nodes(before.graph):
        twin = after.graph.find(node.name)
        if twin is None:
            old.beside.append(node.out(CONTROL))
            continue
        taken.add(twin.id)
        ports = (CONTROL, *range(_values_of(before, node, twin)))
        old.compared.extend(map(node.out, ports))
        new.compared.extend(map(twin.out, ports))
    new.beside.extend(node.out(CONTROL) for node in unread_nodes(after.graph) if node.id not in taken)
    return old, new


def _values_of(ops: Ops, sink: Node, twin: Node) -> int:
    traits, ports = ops.dialect.traits(sink), output_ports(ops.graph, sink)
    if traits.send or traits.next_iteration or (traits.switch and twin.op != sink.op):
        return 0
    return 1 if ports is None or traits.merge or sink.is_implicit else len(ports)


def fed_constants(before: Ops, after: Ops, feeds: Mapping[str, Any]) -> list[dict[Output, Node]]:
    """For each graph, the constant that each tensor is fed. One that the rewrite made a constant is not."""
    old, new = {}, {}
    for name, value in feeds.items():
        tensor = before.graph.tensor(name)
        node, dtype = before.graph[tensor.node], output_type(before.graph, tensor).base
        array = as_type(value, dtype) if dtype else None
        if array is None or tensor.port == CONTROL:
            raise Unprovable("the value given for `{}` is no constant of its type", name)
        old[tensor] = before.constant(array, dtype, node)
        twin = after.graph.find(node.name)
        if twin and not after.dialect.traits(twin).constant:
            new[twin.out(tensor.port)] = after.constant(array, dtype, twin)
    return [old, new]


def feedable(ops: Ops, original: Graph, fixed: Iterable[str]) -> set[Output]:
    """The tensors that are known to be fed, although their ops are no inputs."""
    found = _existing(ops.graph, original.info.fed()) - _existing(ops.graph, fixed)
    return {tensor for tensor in found if not ops.dialect.traits(ops.graph[tensor.node]).input}


def _existing(graph: Graph, names: Iterable[str]) -> set[Output]:
    found = set()
    for name in names:
        with suppress(PasslensError):
            found.add(graph.tensor(name))
    return found


class Side:
    """One graph, as cells."""

    form: NormalForm

    def __init__(self, flat: Flattening, goals: Goals) -> None:
        self.ops, self.graph, self.goals = flat.ops, flat.graph, goals
        roots = flat.flatten([*goals.compared, *goals.beside])
        self.compared, self.beside = roots[: len(goals.compared)], roots[len(goals.compared) :]
        self.cells = schedule(flat)
        self.steady: set[Cell] = set()

    def normalise(self, terms: Terms, folding: Folding, written: set[State], narrator: Narrator) -> None:
        self.form = NormalForm(terms, folding, self.ops, written, self.steady)
        self.form.fire_all(self.cells, narrator)
        self.outputs = [self._output(*source) for source in self.compared]
        self._check_fetch_guards()

    def _output(self, cell: Cell, port: int) -> Token:
        """A reference is read when the run ends, which for a variable that is never written is any time."""
        form, (guard, value) = self.form, self.form.token(cell, port)
        if guard == NEVER:
            return guard, NEVER
        effects = form.effects
        if value in effects.references and effects.references[value] not in effects.written:
            effects.read_as_constant.add(effects.references[value])
            value = form.terms.make(form.terms.operator("read"), (value,))
        return guard, form.terms.under(guard, value)

    def _check_fetch_guards(self) -> None:
        """To fail is the same as to be dead only for a value that is fetched, and that nothing else reads."""
        fetched = {output.node for output in self.goals.compared if output.port != CONTROL}
        for guard in self.form.fetch_guards:
            readers = self.graph.consumers(guard.node)
            cells = [guard.scope.cells[reader.id] for reader in readers if reader.id in guard.scope.cells]
            only_fetched = [cell for cell in cells if cell.kind is Kind.FORWARD and cell.node.id in fetched]
            if not cells or cells != only_fetched or self.graph.readers_of(cell.node.id for cell in cells):
                raise Unprovable("{} may fail where nothing is fetched", guard.node)

    def lost_outputs(self, other: "Side") -> list[Cell]:
        """The sinks that `other` lacks, but for wiring. In a branch, only an Identity is an output."""
        inside = (node for node in other.graph.by_id.values() if node.function != TOP)
        moved = {other.ops.former_name(node) or node.name for node in inside} if self.beside else set()
        predicates = {cell.detail[3] for cell in self.cells if cell.kind is Kind.SWITCH and cell.detail[3:]}
        tested = {self.form.terms.operands[choice][0] for choice in predicates}
        lost = []
        for cell, _ in self.beside:
            if cell.guard == NEVER or cell.frame.parent or cell.kind in (Kind.INPUT, Kind.SWITCH, Kind.EXIT):
                continue
            is_copy = cell.kind is Kind.FORWARD and len(cell.inputs) == 1
            if is_copy and (_is_pivot(cell) or (cell.guard != ALWAYS and cell.tokens[0][1] in tested)):
                continue
            if cell.guard == ALWAYS or (is_copy and cell.node.name not in moved):
                lost.append(cell)
        return lost

    @cached_property
    def needed(self) -> set[Cell]:
        """What the compared outputs need, other than by way of a branch that is never taken."""
        found, pending = set(), [cell for cell, _ in self.compared]
        while pending:
            cell = pending.pop()
            if cell not in found and cell.guard != NEVER:
                found.add(cell)
                pending += cell.sources()
                if cell.kind is Kind.HEAD:
                    pending.append(cell.detail)
        return found

    @cached_property
    def origins(self) -> dict[Term, Output]:
        """The first output that has each term for its value; or else the node that it is a part of."""
        found = {event.term: event.cell.node.out() for event in self.form.effects.events}
        for cell in sorted(self.cells, key=lambda cell: not cell.is_node):
            for port, (_, value) in enumerate(cell.tokens):
                found.setdefault(value, cell.node.out(port if cell.is_node else CONTROL))
        return found

    @cached_property
    def by_label(self) -> dict[str, Term]:
        return {self.ops.label(cell.node): term for term, _, cell in self.form.work}

    def rank(self, event: Event) -> str:
        """Effects that look alike are paired in this order, and then in the order in which they fire."""
        return self.ops.label(event.cell.node) if event.cell.is_node else ""


def _is_pivot(identity: Cell) -> bool:
    """Whether it only marks a branch. With a constant predicate, that can be always live."""
    source = identity.inputs[0][0]
    return source.kind is Kind.SWITCH and source.inputs[0] == source.inputs[1]
