"""Turns what some outputs of a graph need into cells.

Each function is copied in wherever it is run, as `Dialect.control` describes it, and each Recv is wired to
its Send. Nothing is simplified here.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from ...dialects.effects import effect_of
from ...dialects.ports import input_count
from ...graph import CONTROL, Function, Graph, Narrator, Node, Output, limits
from ...graph.control import Branch, Call, Carried, Loop
from ...graph.devices import parse_device
from ...graph.dialect import PLAIN, Channel, Feature, Traits
from ...graph.functions import callees
from ...graph.node import ARGUMENT, MISSING, RESULT
from .cells import Cell, Frame, Kind, Scope, Source
from .ops import Ops
from .outcome import Unprovable

_MOST_COPIES = 20
_LEAST_CELLS = 200_000
"""Functions that each call the next twice would come to billions of cells."""

_DATA_INPUTS = {Kind.SWITCH: 2, Kind.ENTER: 1, Kind.EXIT: 1, Kind.NEXT: 1, Kind.TEST: 1, Kind.SEND: 1}


class Flattening:
    """`fed` maps a tensor to the constant that it is fed. Any of `feedable` may be fed anything."""

    def __init__(
        self, ops: Ops, fed: Mapping[Output, Node], feedable: Collection[Output], narrator: Narrator
    ) -> None:
        self.ops, self.narrator = ops, narrator
        self.graph: Graph = ops.graph
        self.dialect = ops.dialect
        self.top = Scope()
        self.cells: list[Cell] = []
        self.idle: set[Cell] = set()
        """The cells of the control loops that run beside the rest, although nothing needs them."""
        self._fed, self._feedable = fed, feedable
        self._feeds: dict[Output, Source] = {}
        self._unwired: list[Cell] = []
        self._senders: dict[str, dict[Channel, list[Node]]] = {}
        self._receivers: dict[Channel, Cell] = {}
        self._effects: dict[str, list[int]] = {}
        self._has_tokens = Feature.TOKEN_FLOW in self.dialect.features
        self._most_cells = _LEAST_CELLS + _MOST_COPIES * len(self.graph.by_id)

    def flatten(self, roots: Iterable[Output]) -> list[Source]:
        if namesakes := self.graph.namesakes():
            raise Unprovable("two nodes are named {}", namesakes[0][0])
        sources = [self.source(self.top, root) for root in roots]
        self._wire_all()
        needed = len(self.cells)
        for scope in {cell.scope: None for cell in self._receivers.values()}:
            self._add_control_loops(scope)
        self._wire_all()
        self.idle.update(self.cells[needed:])
        self._expose_lone_sends()
        return sources

    def _expose_lone_sends(self) -> None:
        """A message that this run does not receive is an output, so sending it is an effect."""
        served = {recv.inputs[0][0] for recv in self._receivers.values()}
        for cell in self.cells:
            if cell.kind is Kind.SEND and cell not in served:
                if cell.waits:
                    raise Unprovable("nothing receives {}, which sends even when it is dead", cell.node)
                cell.kind = Kind.OP

    def _wire_all(self) -> None:
        while self._unwired:
            self._wire(self._unwired.pop())
            if len(self.cells) > self._most_cells:
                raise Unprovable("its functions are called in too many places")

    def _add_control_loops(self, scope: Scope) -> None:
        for node in self.graph.nodes(scope.function):
            if self.dialect.conventions.is_in_control_loop(node.name) and self.dialect.traits(node).merge:
                frames = (self.dialect.frame(self.graph[src]) for src, _ in node.inputs)
                if any(frame in scope.frames for frame in frames):
                    self.cell(scope, node.id)

    # Nodes

    def cell(self, scope: Scope, node_id: int) -> Cell:
        cell = scope.cells.get(node_id)
        if cell is None:
            cell = scope.cells[node_id] = Cell(Kind.OP, self.graph.by_id[node_id], scope)
            self.cells.append(cell)
            self._unwired.append(cell)
        return cell

    def source(self, scope: Scope, output: Output) -> Source:
        if output in self._fed or output in self._feedable:
            return self._feed(output)
        return self.cell(scope, output[0]), output[1]

    def _feed(self, output: Output) -> Source:
        if output not in self._feeds:
            if output in self._fed:
                cell = self.add(Kind.OP, self._fed[output], self.top)
            else:
                default = (self.cell(self.top, output.node), output.port)
                cell = self.add(Kind.INPUT, default[0].node, self.top, [default], detail=output.port)
            self._feeds[output] = cell, 0
        return self._feeds[output]

    def add(
        self,
        kind: Kind,
        node: Node,
        scope: Scope,
        inputs: Sequence[Source] = (),
        waits: Sequence[Cell] = (),
        detail: object = None,
    ) -> Cell:
        self.cells.append(Cell(kind, node, scope, inputs, waits, detail))
        return self.cells[-1]

    def _wire(self, cell: Cell) -> None:
        node, scope = cell.node, cell.scope
        if node.device and parse_device(node.device) is None and self.ops.places_nodes:
            raise Unprovable("the device of {} is malformed", node)
        if node.inputs:
            cell.inputs = [self.source(scope, each) for each in node.inputs]
        if node.controls:
            cell.waits = [self.cell(scope, each) for each in node.controls]
        elif scope.start and not node.inputs:
            cell.waits = [scope.start]
        traits = self.dialect.traits(node)
        if traits is not PLAIN and node.op not in self.graph.functions and self._wire_by_traits(cell, traits):
            return
        if node.op == RESULT or self.ops.forwards(node):
            cell.kind = Kind.FORWARD
        elif node.op in (MISSING, ARGUMENT) and not traits.constant:
            raise Unprovable("{} is read, but is not in the graph", node)
        elif node.op in self.dialect.conventions.trigger_ops:
            cell.kind = Kind.TRIGGER
        elif (control := self.dialect.control(self.graph, node)) and self._has_all(control.functions):
            self.narrator.progress(len(self.cells), len(self.cells) + len(self._unwired))
            self._wire_control(cell, control)
        elif self.graph.functions and self.ops.may_call(node):
            self._wire_callees(cell)

    def _has_all(self, functions: Iterable[str]) -> bool:
        return all(name in self.graph.functions for name in functions)

    def _wire_by_traits(self, cell: Cell, traits: Traits) -> bool:
        node = cell.node
        if traits.constant:
            return True
        if traits.input:
            cell.kind = Kind.INPUT
        elif (traits.forwards or traits.no_op) and (self._has_tokens or not self.ops.is_effect(node)):
            cell.kind = Kind.FORWARD
        elif not self._has_tokens:
            return False
        elif traits.switch:
            ways = len(self.dialect.output_ports(self.graph, node) or ()) if traits.multiway else 2
            cell.kind, cell.detail = Kind.SWITCH, (ways, traits.multiway)
        elif traits.merge:
            self._wire_merge(cell)
        elif traits.enter:
            self._wire_enter(cell)
        elif traits.exit or traits.next_iteration or traits.loop_cond:
            cell.kind = Kind.EXIT if traits.exit else Kind.TEST if traits.loop_cond else Kind.NEXT
        elif traits.send and not self.ops.is_for_client(node):
            cell.kind = Kind.SEND
        elif traits.recv and not self.ops.is_for_client(node):
            self._wire_recv(cell)
        else:
            return False
        if len(node.inputs) != _DATA_INPUTS.get(cell.kind, len(node.inputs)):
            raise Unprovable("{} has the wrong number of inputs", node)
        return True

    def _wire_enter(self, cell: Cell) -> None:
        name: Hashable = self.dialect.frame(cell.node)
        if not name or self.ops.trips_at_once(cell.node) < 1:
            raise Unprovable("{} does not describe a loop that can run", cell.node)
        frame = cell.scope.frames.get(name) or cell.scope.frames.setdefault(name, Frame(cell.node))
        cell.kind, cell.detail = Kind.ENTER, (frame, self.dialect.is_invariant(cell.node))
        frame.enters.append(cell)

    def _wire_merge(self, cell: Cell) -> None:
        if not cell.inputs or input_count(self.graph, cell.node) not in (None, len(cell.inputs)):
            raise Unprovable("{} has the wrong number of inputs", cell.node)
        back = [each for each in cell.inputs if self.dialect.traits(each[0].node).next_iteration]
        if not back:
            cell.kind = Kind.MERGE
        elif len(back) == 1 and len(cell.inputs) == 2 and back[0][1] == 0:
            cell.kind, cell.detail = Kind.HEAD, back[0][0]
            cell.inputs = [each for each in cell.inputs if each is not back[0]]
        else:
            raise Unprovable("{} is not the Merge of one first value and one next value", cell.node)

    def _wire_recv(self, cell: Cell) -> None:
        node, function = cell.node, cell.scope.function
        if function not in self._senders:
            self._senders[function] = {}
            for each in self.graph.nodes(function):
                if self.dialect.traits(each).send:
                    self._senders[function].setdefault(self.dialect.channel(each), []).append(each)
        channel = self.dialect.channel(node)
        sends = self._senders[function].get(channel, ())
        if len(sends) != 1 or node.inputs or not self.ops.can_meet(sends[0], node):
            raise Unprovable("{} is not served by exactly one Send", node)
        if self._receivers.setdefault(channel, cell) is not cell:
            raise Unprovable("the message for {} is awaited twice", node)
        cell.kind, cell.inputs = Kind.RECV, [(self.cell(cell.scope, sends[0].id), CONTROL)]

    # Structured control flow

    def _wire_control(self, cell: Cell, control: Branch | Loop | Call) -> None:
        """The node waits for all its inputs, which `start` takes; the node's own cell is its end."""
        node, scope = cell.node, cell.scope
        if scope.start:
            self.ops.attributes(node)  # Refuses one that the caller gives, which `control` cannot see.
        start = self.add(Kind.FORWARD, node, scope, cell.inputs, cell.waits)
        cell.inputs = ()
        operands = {value: (start, slot) for slot, value in enumerate(node.inputs)}
        if isinstance(control, Call):
            finish = self.copy(control.function, cell, start, [operands[each] for each in control.operands])
            cell.kind, cell.waits = Kind.CHOOSE, [finish]
        elif isinstance(control, Loop):
            _LoopCells(self, cell, start, operands).wire(control)
        elif control.selector is None or not control.arms:
            raise Unprovable("{} has nothing to choose by or from", node)
        else:
            ways, finishes = (len(control.arms), control.is_indexed), []
            selector = operands[control.selector]
            switch = self.add(Kind.SWITCH, node, scope, [selector, selector], detail=ways)
            for way, arm in enumerate(control.arms):
                pivot = self.add(Kind.FORWARD, node, scope, [(switch, way)])
                finishes.append(self.copy(arm.function, cell, pivot, [operands[e] for e in arm.operands]))
            if len({len(finish.inputs) for finish in finishes}) > 1:
                raise Unprovable("the branches of {} have different numbers of results", node)
            cell.kind, cell.waits = Kind.CHOOSE, finishes

    def copy(self, name: str, caller: Cell, start: Cell, arguments: Sequence[Source]) -> Cell:
        """Copy a function in, to run when `start` is live. Returns its FINISH."""
        function, node = self.graph.functions[name], caller.node
        scope = Scope(name, caller.scope)
        if scope.depth > min(len(self.graph.functions), limits.NESTING.value):
            raise Unprovable("{} calls ‘{}’, which is recursive or nested too deeply", node, name)
        if len(arguments) != len(function.arguments):
            raise Unprovable("{} does not pass the arguments that ‘{}’ takes", node, name)
        scope.start, waits = start, [start]
        for node_id, value in zip(function.arguments, arguments, strict=True):
            scope.cells[node_id] = self.add(Kind.FORWARD, self.graph.by_id[node_id], scope, [value], waits)
        must_run = [src for each in function.control_results for src in self.graph[each].controls]
        if not self.ops.runs_only_what_is_needed(node):
            must_run += self._unread_effects(function)
        results = [(self.cell(scope, each), 0) for each in function.results]
        waits = [start, *(self.cell(scope, each) for each in must_run)]
        return self.add(Kind.FINISH, node, caller.scope, results, waits, start)

    def _unread_effects(self, function: Function) -> list[int]:
        if function.name not in self._effects:
            found = self._effects[function.name] = []
            for node in self.graph.nodes(function.name):
                effect = effect_of(self.graph, node)
                if effect.is_known and effect.runs_unread:
                    found.append(node.id)
                elif not effect.is_known and not self.graph.has_consumers(node):
                    raise Unprovable("the op of {} is unknown, so it may or may not run", node)
        return self._effects[function.name]

    def _wire_callees(self, cell: Cell) -> None:
        """An op such as a reduction calls a function in its own way, so that becomes one more operand."""
        node, scope, functions = cell.node, cell.scope, []
        called = [(role, name) for role, name in callees(self.graph, node) if name in self.graph.functions]
        for role, name in called:
            frame = Frame(node, (self.ops.label(node), role))
            start = self.add(Kind.ENTER, node, scope, cell.inputs, cell.waits, (frame, True))
            frame.enters.append(start)
            arguments = [self.graph[each] for each in self.graph.functions[name].arguments]
            details = [(at, self.ops.declared_type(each)) for at, each in enumerate(arguments)]
            values = [(self.add(Kind.PARAMETER, node, scope, (), [start], each), 0) for each in details]
            finish = self.copy(name, cell, start, values)
            results = [(finish, port) for port in range(len(finish.inputs))]
            body = self.add(Kind.BUILT_IN, node, scope, results, [finish], ("function", role, *details))
            functions.append((self.add(Kind.EXIT, node, scope, [(body, 0)]), 0))
        cell.inputs, cell.detail = [*cell.inputs, *functions], called


class _LoopCells:
    """One loop. A variable of its own, the `clock`, makes each trip wait for the one before."""

    def __init__(self, owner: Flattening, cell: Cell, start: Cell, operands: dict[Output, Source]) -> None:
        self.owner, self.cell, self.start, self.operands = owner, cell, start, operands
        self.frame = Frame(cell.node)
        self.clock = self.variable(self.built_in("clock", after=start))

    def add(
        self, kind: Kind, inputs: Sequence[Source] = (), waits: Sequence[Cell] = (), detail: object = None
    ) -> Cell:
        return self.owner.add(kind, self.cell.node, self.cell.scope, inputs, waits, detail)

    def built_in(self, *key: Hashable, inputs: Sequence[Source] = (), after: Cell) -> Source:
        return self.add(Kind.BUILT_IN, inputs, [after], key), 0

    def enter(self, value: Source, is_invariant: bool = True) -> Source:
        self.frame.enters.append(self.add(Kind.ENTER, [value], (), (self.frame, is_invariant)))
        return self.frame.enters[-1], 0

    def variable(self, first: Source) -> Cell:
        """Its NEXT is still to be given an input."""
        return self.add(Kind.HEAD, [self.enter(first, is_invariant=False)], (), self.add(Kind.NEXT))

    def initial(self, loop: Loop, carried: Carried) -> Source:
        if carried.initial is None:
            return self.built_in("left out", after=self.start)
        value = self.operands[carried.initial]
        return self.built_in("row", inputs=[value], after=self.start) if loop.is_batched else value

    def wire(self, loop: Loop) -> None:
        node, clock = self.cell.node, self.clock
        every = [*loop.carried, *([loop.condition] if loop.condition else [])]
        heads = {carried: self.variable(self.initial(loop, carried)) for carried in every}
        arguments: dict[int, Source] = {carried.argument: (head, 0) for carried, head in heads.items()}
        arguments |= {each.argument: self.enter(self.operands[each.value]) for each in loop.captured}
        is_counted = loop.counter is not None or loop.trip_count is not None or loop.scanned
        counter = self.variable(self.built_in("zero", after=self.start)) if is_counted else clock
        if loop.counter is not None:
            arguments[loop.counter] = counter, 0
        tests: list[Source] = []
        if loop.condition:  # ONNX Runtime heeds it even if it has no initial value.
            tests.append((heads[loop.condition], 0))
        if loop.trip_count is not None:
            limit = self.enter(self.operands[loop.trip_count])
            tests.append(self.built_in("below", inputs=[(counter, 0), limit], after=clock))
        for value, argument, *layout in loop.scanned:
            whole = [(counter, 0), self.enter(self.operands[value])]
            tests.append(self.built_in("has slice", *layout, inputs=whole, after=clock))
            arguments[argument] = self.built_in("slice", *layout, inputs=whole, after=clock)
        if sorted(arguments) != list(range(len(arguments))):
            raise Unprovable("{} does not pass the arguments that ‘{}’ takes", node, loop.body)
        values = [arguments[at] for at in range(len(arguments))]
        if loop.test is not None:
            tests.append((self.owner.copy(loop.test, self.cell, clock, values), 0))
        goes_on = tests[0] if len(tests) == 1 else self.built_in("each", inputs=tests, after=clock)
        test = self.add(Kind.TEST, [goes_on])
        switch = self.add(Kind.SWITCH, [(clock, 0), (test, 0)], (), (2, False))
        ended, trip = (self.add(Kind.FORWARD, [(switch, way)]) for way in (0, 1))
        body = self.owner.copy(loop.body, self.cell, trip, values)
        if len(body.inputs) != len(heads) + len(loop.stacked):
            raise Unprovable("‘{}’ does not give the results that {} takes", loop.body, node)

        clock.detail.inputs, clock.detail.waits = [(trip, 0)], [body]
        if is_counted:
            counter.detail.inputs = [self.built_in("successor", inputs=[(counter, 0)], after=body)]
        last: dict[int, Cell] = {}
        for carried, head in heads.items():
            head.detail.inputs = [(body, carried.result)]
            if carried.output is not None:
                last[carried.output] = head
        for result, output, *layout in loop.stacked:
            head = last[output] = self.variable(self.built_in("empty", after=self.start))
            longer = self.built_in("append", *layout, inputs=[(head, 0), (body, result)], after=body)
            head.detail.inputs = [longer]
        if sorted(last) != list(range(len(last))):
            raise Unprovable("‘{}’ does not give the results that {} takes", loop.body, node)
        self.cell.kind, self.cell.waits = Kind.FORWARD, [self.add(Kind.EXIT, [(ended, 0)])]
        self.cell.inputs = [(self.add(Kind.EXIT, [(last[at], 0)], [ended]), 0) for at in range(len(last))]
        if loop.is_batched:
            rows = self.cell.inputs
            self.cell.inputs = [self.built_in("all rows", inputs=[each], after=self.start) for each in rows]
