"""The effects of one graph's normal form, and the variables that its handles, references and buffers reach.

`normal_form` reports each as its cell fires. `ordering` and the prover then compare the events of two graphs.
"""

from dataclasses import dataclass

from .cells import Cell, Frame, Kind
from .ops import ANY_LASTING, OUTSIDE, Access, Ops, State
from .outcome import Unprovable
from .terms import Operator, Term, Terms

Work = list[tuple[Term, Term, Cell]]
"""Each pure op, input and loop, with its guard: all that may fail, or never end."""

_SAME_BUFFER = ("select", "carry", "exit", "port", "input", "effect")


@dataclass(eq=False)
class Event:
    """An op with state; or the reading of a reference to a variable that the run writes, or of its buffer."""

    term: Term
    cell: Cell
    guard: Term
    access: Access
    lasts: bool = False
    arrival: Cell | None = None
    """For a reference that was sent: the Recv, after which it may be read at once."""

    @property
    def frame(self) -> Frame:
        """An Enter or an Exit runs on the side that its input is on."""
        return self.cell.inputs[0][0].frame if self.cell.inputs else self.cell.frame


class Effects:
    """`written` are the variables whose references are read as events.

    Reading any other is a pure op, and is added to `work`.
    """

    def __init__(self, terms: Terms, ops: Ops, written: set[State], work: Work) -> None:
        self.terms, self.ops, self.written, self._work = terms, ops, written, work
        self.events: list[Event] = []
        self.references: dict[Term, State] = {}
        """The variable that each reference refers to."""
        self.read_as_constant: set[State] = set()
        """If one of these turns out to be written, the normal form must be made again."""
        self._owners: dict[Term, State] = {}

    def taken(self, cell: Cell, slot: int, guard: Term, value: Term) -> Term:
        """An input as its reader takes it: a reference is read, unless the reader asks for one."""
        state, terms = self.references.get(value), self.terms
        if state is None or (cell.is_node and self.ops.keeps_reference(cell.node, slot)):
            return value
        if state not in self.written:
            self.read_as_constant.add(state)
            term = terms.make(terms.operator("read"), (value,))
            self._work.append((term, guard, cell))
            return term
        source = cell.inputs[slot][0]
        term = terms.fresh(terms.operator("read"), source.frame.depth, (source.frame.term, guard, value))
        arrival = source if source.kind is Kind.RECV else None
        self.events.append(Event(term, cell, guard, Access(reads=(state,)), arrival=arrival))
        return term

    def add(self, cell: Cell, operator: Operator, values: list[Term]) -> Term:
        """Record an op with state, and return its value."""
        node, ops, terms, frame = cell.node, self.ops, self.terms, cell.frame
        operator = terms.operator("effect", operator, ops.label(node), ops.identity(node))
        term = terms.fresh(operator, frame.depth, (frame.term, cell.guard, *values))
        owners = [self._owners.get(value) for value in values]
        access = ops.access(node, owners)
        if cell.detail:  # Its functions may do anything.
            access = access._replace(writes=(*access.writes, ANY_LASTING, OUTSIDE))
        self.events.append(Event(term, cell, cell.guard, access, ops.lasts(node) or bool(cell.detail)))
        if ops.gives_reference(node) and any(value in self.references for value in values):
            if values[0] not in self.references:
                raise unknown_variable(cell)
            return values[0]
        owner = ops.owner(node, cell, owners)
        return self.own(cell, term, owner) if owner or ops.gives_reference(node) else term

    def own(self, cell: Cell, handle: Term, owner: State | None) -> Term:
        """Record that `handle` stands for `owner`, and return it."""
        if owner is None:
            raise unknown_variable(cell)
        self._owners[handle] = owner
        if self.ops.gives_reference(cell.node):
            self.references[handle] = owner
        return handle

    def finish(self) -> None:
        """Called once every cell has fired."""
        self._link_copies()
        self._add_uses_of_buffers()

    def _add_uses_of_buffers(self) -> None:
        """What is read from a reference is the variable's own buffer, so each op that uses it reads too."""
        terms, buffers = self.terms, self._buffers()
        if not buffers:
            return

        def used_by(term: Term) -> tuple[State, ...]:
            return tuple({state: None for each in terms.operands[term] for state in buffers.get(each, ())})

        for event in self.events:
            event.access = event.access._replace(reads=event.access.reads + used_by(event.term))
        for term, guard, cell in self._work:
            if cell.kind is Kind.OP and (states := used_by(term)):
                use = terms.fresh(terms.operator("use"), cell.frame.depth, (cell.frame.term, guard, term))
                self.events.append(Event(use, cell, guard, Access(reads=states)))

    def _buffers(self) -> dict[Term, set[State]]:
        """For each value that may be the buffer of a variable that is written, which variables."""
        terms = self.terms
        buffers = {e.term: set(e.access.reads) for e in self.events if terms.kind(e.term) == "read"}
        readers: dict[Term, list[Term]] = {}
        for term in range(len(terms.varies) if buffers else 0):
            example = terms.operators[term].example
            if terms.kind(term) in _SAME_BUFFER or (example and self.ops.may_share_buffer(example[1])):
                for operand in terms.operands[term]:
                    readers.setdefault(operand, []).append(term)
        pending = list(buffers)
        while pending:
            states = buffers[term := pending.pop()]
            for reader in readers.get(term, ()):
                if not states <= buffers.setdefault(reader, set()):
                    buffers[reader] |= states
                    pending.append(reader)
        return buffers

    def _link_copies(self) -> None:
        """A seeded op goes on from call to call of its function, but each inlined copy starts afresh."""
        copies: dict[int, list[Term]] = {}
        for event in self.events:
            if self.ops.keeps_own_state(event.cell.node):
                copies.setdefault(event.cell.node.id, []).append(event.term)
        for shared in (each for each in copies.values() if len(each) > 1):
            for term in shared:
                self.terms.operands[term] += (shared[0],)


def unknown_variable(cell: Cell) -> Unprovable:
    return Unprovable("it cannot be told which variable {} refers to", cell.node)
