"""Fires each cell once, on terms, so that the encoding of control flow is gone.

| Cell | Its value | Its guard |
| A pure op | the op of its operands | those of all its inputs |
| Identity, Enter, a Send and its Recv, an argument | its input | likewise |
| Switch | its input | with one more literal |
| Merge, If, Case | `select(choice, arms...)` | without that literal |
| A loop variable | `carry(loop, first, next)`, or `first` if it never changes | that of its Enter |
| Exit | `exit(loop, value)` | without the loop's test |
| An effect | a fresh term, which `ordering` and the prover account for | those of all its inputs |
"""

from collections.abc import Callable, Hashable

from ...graph import CONTROL, TOP, Narrator, Node
from ...graph.dtypes import INT32
from .cells import Cell, Frame, Kind, Source
from .effects import Effects, Work, unknown_variable
from .folding import Folding
from .ops import Ops, State
from .outcome import Unprovable
from .terms import ALWAYS, DEAD, NEVER, NOTHING, Arm, Operator, Term, Terms, Token

_REPORT_EVERY = 4096

_HANDS_ON = frozenset(Kind) - {Kind.OP, Kind.INPUT, Kind.BUILT_IN, Kind.TEST, Kind.PARAMETER, Kind.TRIGGER}


class NormalForm:
    """`written` is as for `Effects`.

    `steady` are loop variables that are known never to change. Those that turn out not to are added to it.
    """

    def __init__(
        self, terms: Terms, folding: Folding, ops: Ops, written: set[State], steady: set[Cell]
    ) -> None:
        self.terms, self.folding, self.ops, self.steady = terms, folding, ops, steady
        self.work: Work = []
        self.effects = Effects(terms, ops, written, self.work)
        self.loops: list[Frame] = []
        self.fetch_guards: list[Cell] = []
        self._references = self.effects.references
        self._choices: dict[tuple[Term, Hashable], tuple[Term, int | None]] = {}
        self._ports: dict[tuple[Cell, int], Token] = {}

    def fire_all(self, order: list[Cell], narrator: Narrator) -> None:
        rules: dict[Kind, Callable[[Cell], None]] = {
            Kind.OP: self._op,
            Kind.INPUT: self._input,
            Kind.BUILT_IN: self._built_in,
            Kind.FORWARD: self._forward,
            Kind.TRIGGER: self._trigger,
            Kind.SEND: self._send,
            Kind.RECV: self._recv,
            Kind.SWITCH: self._switch,
            Kind.MERGE: self._merge,
            Kind.CHOOSE: self._choose,
            Kind.FINISH: self._finish,
            Kind.ENTER: self._enter,
            Kind.PARAMETER: self._parameter,
            Kind.HEAD: self._head,
            Kind.TEST: self._test,
            Kind.NEXT: self._next,
            Kind.EXIT: self._exit,
        }
        for cell in order:
            cell.tokens = ()
            if cell.kind is Kind.ENTER:
                cell.frame.forget()
        for start in range(0, len(order), _REPORT_EVERY):
            narrator.progress(start, len(order))
            for cell in order[start : start + _REPORT_EVERY]:
                rules[cell.kind](cell)
        for frame in self.loops:
            self._close(frame)
        self.effects.finish()

    # Reading

    def token(self, cell: Cell, port: int) -> Token:
        if port == CONTROL:
            return cell.guard, NOTHING
        if port < len(cell.tokens):
            return cell.tokens[port]
        if cell.guard == NEVER:
            return DEAD
        if (cell, port) not in self._ports:
            self._ports[cell, port] = self._further_token(cell, port)
        return self._ports[cell, port]

    def _further_token(self, cell: Cell, port: int) -> Token:
        """Most outputs but the first are made only if they are read."""
        terms = self.terms
        if cell.kind is Kind.SWITCH and port < cell.detail[0]:
            return self._side(cell, port)
        if cell.kind is Kind.OP and cell.tokens:
            return cell.guard, terms.make(terms.operator("port", port), (cell.tokens[0][1],))
        if cell.kind is Kind.MERGE and port == 1:
            guards = enumerate(self.token(*source)[0] for source in cell.inputs)
            arms = [Arm(guard, [self._integer(cell, slot)]) for slot, guard in guards if guard != NEVER]
            return cell.guard, self._select(cell, arms).values[0]
        raise Unprovable("output {} of {} is read, which has no normal form", port, cell.node)

    def _integer(self, near: Cell, number: int) -> Term:
        return self.terms.make(self._operator(self.ops.constant(number, INT32, near.node))[0])

    def _arrive(self, cell: Cell) -> list[Term]:
        """Sets the guard of a cell that needs all its inputs, and returns their values."""
        guard, values, both = ALWAYS, [], self.terms.both
        for source, port in cell.inputs:
            tokens = source.tokens
            live, value = tokens[port] if 0 <= port < len(tokens) else self.token(source, port)
            if live != guard:
                guard = both(guard, live)
            values.append(value)
        for source in cell.waits:
            if source.guard != guard:
                guard = both(guard, source.guard)
        cell.guard = guard
        if guard == NEVER:
            return []
        if self._references and not self._references.keys().isdisjoint(values):
            values = [self.effects.taken(cell, slot, guard, value) for slot, value in enumerate(values)]
        return values

    def _operands(self, cell: Cell) -> list[Term]:
        values = self._arrive(cell)
        if cell.guard == ALWAYS:
            return values
        under, guard = self.terms.under, cell.guard
        return [under(guard, value) for value in values]

    # Ops

    def _operator(self, node: Node) -> tuple[Operator, bool]:
        """A node's operator, and whether it is an effect."""
        ops = self.ops
        commutes = len(node.inputs) == 2 and ops.commutes(node)  # With more, the order decides the rounding.
        operator = self.terms.operator("op", commutes, *ops.key(node), commutes=commutes)
        is_effect = ops.is_effect(node)
        if operator.example is None and not is_effect:
            operator.example = ops.graph, node
        return operator, is_effect

    def _op(self, cell: Cell) -> None:
        values = self._operands(cell)
        if cell.guard == NEVER:
            return
        node, terms = cell.node, self.terms
        operator, is_effect = self._operator(node)
        if not is_effect and not (cell.detail and self.ops.calls_effects(cell.detail)):
            if self._references and self.ops.gives_reference(node):
                raise unknown_variable(cell)
            term = terms.make(operator, tuple(values))
            if values or not self.ops.is_literal(node):
                self.work.append((term, cell.guard, cell))
        elif variable := self.ops.variable(node):
            term = self.effects.own(cell, terms.make(operator), variable)
        elif self.ops.guards_a_fetch(node) and self._guard_fetch(cell, values):
            return
        else:
            term = self.effects.add(cell, operator, values)
        cell.tokens = ((cell.guard, term),)

    def _guard_fetch(self, cell: Cell, values: list[Term]) -> bool:
        """An assertion that a branch was taken is read as that branch's guard. The prover checks its use."""
        terms, guard, flag = self.terms, cell.guard, values[0] if values else NOTHING
        while selection := terms.selection(flag):
            choice, arms = selection
            ways = [way for way, value in arms.items() if self.folding.way(value, 2, False) != 0]
            if len(ways) != 1:
                return False
            guard, flag = terms.both(guard, terms.when(choice, ways[0])), arms[ways[0]]
        way = self.folding.way(flag, 2, False)
        if way is None:
            return False
        cell.guard = guard if way else NEVER
        self.fetch_guards.append(cell)
        return True

    def _input(self, cell: Cell) -> None:
        node, default = cell.node, self._operands(cell)
        if cell.guard != ALWAYS or cell.frame.parent:
            raise Unprovable("{} is in a branch or a loop, and would not be if it were fed", node)
        key = self.ops.key(node) if cell.detail is None else cell.detail
        operator = self.terms.operator("input", node.name, cell.scope.function == TOP, key)
        term = self.terms.make(operator, tuple(default))
        self.work.append((term, ALWAYS, cell))
        cell.tokens = ((ALWAYS, term),)

    def _built_in(self, cell: Cell) -> None:
        values = tuple(self._operands(cell))
        if cell.guard != NEVER:
            cell.tokens = ((cell.guard, self.terms.make(self.terms.operator(*cell.detail), values)),)

    def _forward(self, cell: Cell) -> None:
        values = self._arrive(cell)
        guard = cell.guard
        cell.tokens = [(guard, value) for value in values]

    def _trigger(self, cell: Cell) -> None:
        cell.guard = cell.scope.start.guard if cell.scope.start else ALWAYS

    def _send(self, cell: Cell) -> None:
        """Only the deadness of its data crosses."""
        self._arrive(cell)
        cell.detail = self.token(*cell.inputs[0])

    def _recv(self, cell: Cell) -> None:
        """A dead message leaves its control output live."""
        guard, (sent, value) = ALWAYS, cell.inputs[0][0].detail
        for source in cell.waits:
            guard = self.terms.both(guard, source.guard)
        cell.guard = guard
        cell.tokens = ((self.terms.both(guard, sent), value),)

    # Conditionals

    def _switch(self, cell: Cell) -> None:
        values, cell.detail = self._arrive(cell), cell.detail[:2]
        if cell.guard != NEVER:
            selector = self.terms.under(cell.guard, values[1])
            cell.detail = (*cell.detail, values[0], *self._choice(selector, *cell.detail))

    def _side(self, switch: Cell, way: int) -> Token:
        _, _, value, choice, fixed = switch.detail
        if fixed is not None:
            return (switch.guard, value) if way == fixed else DEAD
        guard = self.terms.both(switch.guard, self.terms.when(choice, way))
        return DEAD if guard == NEVER else (guard, value)

    def _choice(self, selector: Term, ways: int, is_indexed: bool) -> tuple[Term, int | None]:
        """The choice, and the way that it always goes, if there is one."""
        key = selector, (ways, is_indexed)
        if key not in self._choices:
            tested = selector if is_indexed else self._tested(selector)
            fixed = 0 if ways == 1 else self.folding.way(tested, ways, is_indexed)
            if tested != selector and not self.folding.was_computed(tested):
                fixed = None  # It need not be a scalar, and then its size decides, whatever its elements.
            self._choices[key] = self.terms.choice(tested, ways, is_indexed), fixed
        return self._choices[key]

    def _tested(self, value: Term) -> Term:
        example = self.terms.operators[value].example
        if example and self.ops.only_tests(example[1].op) and len(self.terms.operands[value]) == 1:
            return self.terms.operands[value][0]
        return value

    def _merge(self, cell: Cell) -> None:
        """It ignores the deadness of its control inputs."""
        arms = []
        for slot, source in enumerate(cell.inputs):
            guard, value = self.token(*source)
            if guard != NEVER:
                arms.append(
                    Arm(guard, [self.terms.under(guard, self.effects.taken(cell, slot, guard, value))])
                )
        self._hand_on(cell, arms)
        if (
            any(arm.values[0] in self._references for arm in arms)
            and cell.tokens[0][1] not in self._references
        ):
            raise unknown_variable(cell)

    def _choose(self, cell: Cell) -> None:
        under, live = self.terms.under, (each for each in cell.waits if each.guard != NEVER)
        self._hand_on(cell, [Arm(each.guard, [under(*token) for token in each.tokens]) for each in live])

    def _hand_on(self, cell: Cell, arms: list[Arm]) -> None:
        guard, values = self._select(cell, arms) if arms else (NEVER, ())
        cell.guard, cell.tokens = guard, [(guard, value) for value in values]

    def _select(self, cell: Cell, arms: list[Arm]) -> Arm:
        selected = self.terms.select(arms)
        if selected is None:
            raise Unprovable("two inputs of {} may be live at once", cell.node)
        return selected

    def _finish(self, cell: Cell) -> None:
        cell.guard = cell.detail.guard
        if cell.guard != NEVER:
            cell.tokens = [self.token(*source) for source in cell.inputs]
            for (result, _), (guard, _) in zip(cell.inputs, cell.tokens, strict=True):
                if guard != cell.guard:
                    raise Unprovable("the result {} of ‘{}’ may be dead", result.node, result.node.function)

    # Loops

    def _enter(self, cell: Cell) -> None:
        frame, terms = cell.frame, self.terms
        if frame.term == ALWAYS:
            assert frame.parent
            operator = terms.operator("loop", frame.called_as)
            frame.term = terms.fresh(operator, frame.depth - 1, (frame.parent.term,))
            self.loops.append(frame)
        self._forward(cell)

    def _parameter(self, cell: Cell) -> None:
        self._arrive(cell)
        operator, frame = self.terms.operator("parameter", cell.detail), cell.frame
        cell.tokens = ((cell.guard, self.terms.fresh(operator, frame.depth, (frame.term,))),)

    def _head(self, cell: Cell) -> None:
        guard, first = self.token(*cell.inputs[0])
        cell.guard = guard
        if cell.detail.frame is not cell.frame:
            raise Unprovable("{} has inputs from different loops", cell.node)
        if cell.waits and guard != (cell.scope.start.guard if cell.scope.start else ALWAYS):
            raise Unprovable("{} has control inputs, so it may never fire if its loop is dead", cell.node)
        if guard == NEVER:
            return
        if first in self._references and not self.ops.keeps_reference(cell.node, 0):
            raise Unprovable("{} reads a reference in its first trip only", cell.node)
        if cell not in self.steady and not self._seems_invariant(cell, first in self._references):
            if first in self._references:
                raise unknown_variable(cell)
            first = self.terms.fresh(self.terms.operator("carry"), cell.frame.depth)
        cell.tokens = ((guard, first),)

    def _seems_invariant(self, head: Cell, is_reference: bool) -> bool:
        """Whether each trip seems to hand the variable on as it is. `_close` makes sure."""
        pending: list[Source] = [(head.detail, 0)]
        seen: set[Source] = {(head, 0)}
        while pending:
            source = cell, port = pending.pop()
            if source in seen:
                continue
            seen.add(source)
            kind = cell.kind
            if kind not in _HANDS_ON and not (is_reference and self.ops.gives_reference(cell.node)):
                return False
            if kind is Kind.CHOOSE:
                pending += [(finish, port) for finish in cell.waits]
            elif kind is Kind.MERGE or kind is Kind.HEAD:
                if port or (kind is Kind.HEAD and cell.frame is head.frame):
                    return False
                pending += cell.inputs if kind is Kind.MERGE else (*cell.inputs, (cell.detail, 0))
            else:
                slot = port if kind is Kind.FORWARD or kind is Kind.FINISH else 0
                if not 0 <= slot < len(cell.inputs) or (kind is Kind.ENTER and cell.frame is head.frame):
                    return False
                pending.append(cell.inputs[slot])
        return True

    def _test(self, cell: Cell) -> None:
        values, frame, terms = self._operands(cell), cell.frame, self.terms
        if cell.guard == NEVER:
            return
        if frame.parent is None or frame.test is not None or terms.varies[cell.guard] >> frame.depth:
            raise Unprovable("{} is not the one test of a loop, made before every trip", cell.node)
        # It is fresh, so that the Switches of another loop with the same test never share its literals.
        test = terms.fresh(terms.operator("test"), frame.depth, (frame.term, self._tested(values[0])))
        frame.test, frame.guard = terms.choice(test), cell.guard
        terms.operands[frame.term] += (frame.guard, test)
        self.work.append((frame.term, frame.guard, cell))
        cell.tokens = ((cell.guard, test),)

    def _next(self, cell: Cell) -> None:
        values = self._operands(cell)
        cell.tokens = [(cell.guard, value) for value in values]

    def _exit(self, cell: Cell) -> None:
        values, frame, terms = self._operands(cell), cell.inputs[0][0].frame, self.terms
        if cell.guard == NEVER:
            return
        if not frame.called_as:
            if frame.test is None or terms.decided[cell.guard].get(frame.test) != 0:
                raise Unprovable("{} does not wait for its loop's test to fail", cell.node)
            cell.guard = terms.without(cell.guard, frame.test)
        if terms.varies[cell.guard] >> frame.depth:
            raise Unprovable("{} may be dead when its loop ends", cell.node)
        value = values[0]
        if terms.varies[value] >> frame.depth:
            if value in self._references:
                raise unknown_variable(cell)
            value = terms.make(terms.operator("exit"), (frame.term, value), ends=1 << frame.depth)
        cell.tokens = ((cell.guard, value),)

    def _close(self, frame: Frame) -> None:
        """Every variable must go round just when the test holds, or else some would fall behind."""
        terms = self.terms
        trip = NEVER if frame.test is None else terms.both(frame.guard, terms.when(frame.test, 1))
        for cell in frame.nexts:
            if cell.guard != trip:
                raise Unprovable("{} does not go round just when its loop's test holds", cell.node)
        for head in frame.heads:
            if not terms.implies(trip, head.guard):
                raise Unprovable("{} may be dead in the first trip only", head.node)
            if head.guard == NEVER:
                continue
            first, value = self.token(*head.inputs[0])[1], head.tokens[0][1]
            following = head.detail.tokens[0][1] if trip != NEVER else value
            if value != first:
                if following in self._references:
                    raise unknown_variable(head)
                if following == value and trip != NEVER:
                    self.steady.add(head)
                first = terms.under(head.guard, first)
                terms.operands[value] = (frame.term, first, following)
            elif trip != NEVER and following != terms.under(trip, first):
                raise Unprovable("{} is handed round in a way that has no normal form", head.node)
