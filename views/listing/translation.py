"""Turns a graph into statements: the top level, then each function that is not written where it is used.

A branch or a loop body that only one node runs is written in place. Nesting may be deeper than Python's
stack, so a step that needs another yields it, and `_drive` sends back its result.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ...dialects.effects import effect_of
from ...dialects.expressions import fixed_text, is_true, is_unlimited, spelling_of
from ...dialects.names import chosen_name, function_name, name_of_variable, value_name
from ...dialects.ports import output_ports
from ...dialects.sources import Variable
from ...graph import CONTROL, TOP, Graph, Node, Output, PasslensError
from ...graph.control import Branch, Call, Loop
from ...graph.devices import short_name
from ...graph.dialect import EffectLevel
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, CONTROL_RESULT, MISSING, OMITTED, RESULT
from ...graph.reach import reach
from ...graph.spelling import SAME, Operand, Precedence, Spelling, call
from ...graph.wording import printable
from ...passes.control.nesting import Block, TokenBranch, TokenLoop, block_of
from ...passes.control.structures import branch_name, loop_anchor, loop_name
from ...passes.tensorflow.cond_states import Choice, Predicate
from .ordering import Order, members_of, ordered
from .statements import Statement, Use, Value
from .writer import Writer, constant, listed, settle, truth

Step = Generator["Step", Any, Any]
_MOST_TARGETS = 64


def translate(graph: Graph) -> list[list[Statement]]:
    """The statements of each `def`."""
    return _Translation(graph).definitions()


def _drive(step: Step) -> None:
    steps, result = [step], None
    while steps:
        try:
            steps.append(steps[-1].send(result))
            result = None
        except StopIteration as stop:
            steps.pop()
            result = stop.value


class _Translation(Writer):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.written: set[str] = set()
        self.done: set[int] = set()
        """The nodes that have been given a line out of turn."""
        self.called: list[str] = [TOP]
        taken: dict[str, int] = {}
        self.titles = {body: unused_name(function_name(body or "main"), taken) for body in graph.bodies()}
        self.has_devices = len(set(map(short_name, {node.device for node in graph.by_id.values()}))) > 1

    # Functions

    def definitions(self) -> list[list[Statement]]:
        """Each after its first caller; those that nothing calls come last."""
        found, callers = [], self.sources.callers
        for root in sorted(self.graph.bodies(), key=lambda body: bool(body) and body in callers):
            self.called = [root]
            for function in self.called:
                if function not in self.written:
                    self.statements, self.values = [], {}
                    _drive(self.define(function))
                    found.append(self.statements)
        return found

    def define(self, function: str) -> Step:
        graph, block = self.graph, block_of(self.graph, function)
        self.written.add(function)
        if function == TOP:
            inputs = [node for node in block.nodes if self.traits(node).input and not node.producers()]
            parameters = sorted(node.id for node in inputs)
        else:
            parameters = list(graph.functions[function].arguments)
        heading = self.open("heading", ["def ", self.titles[function], "("])
        for node_id in parameters:
            value = self.values[Output(node_id)] = Value(self.parameter_name(graph[node_id]), Output(node_id))
            self.add("parameters", [], [value], [node_id])
        self.done.update(parameters)
        results = self.results(function, block)
        yield self.block(block, 0)
        if results:
            self.add("plain", ["return ", *listed(map(self.value, results))])
        for value in self.values.values():
            settle(value, heading)
        self.close()

    def parameter_name(self, node: Node) -> str:
        """Not what one caller happens to pass, unless its own name says nothing."""
        return chosen_name(node) or value_name(self.graph, node.out())

    def results(self, function: str, block: Block) -> list[Output | None]:
        """Of the top level: its declared outputs, or else the named copies that nothing reads."""
        graph = self.graph
        if function != TOP:
            return [self.sources.result(function, at) for at in range(len(graph.functions[function].results))]
        nodes = sorted(block.nodes)
        if declared := [node.inputs[0] for node in nodes if node.inputs and self.traits(node).output]:
            return [*declared]
        with suppress(PasslensError):
            if wanted := [graph.tensor(name) for name in graph.info.wanted()]:
                return [each for each in wanted if each.port != CONTROL]
        unread = [node for node in nodes if self.traits(node).forwards and not graph.has_consumers(node)]
        return [node.out() for node in unread if "/" not in node.name or chosen_name(node)]

    def is_weight(self, output: Output) -> bool:
        return self.traits(self.graph[self.sources.origin(output).node]).weight

    def run(self, function: str, arguments: Sequence[Value]) -> Step:
        """A branch, a test or a body. Gives its results."""
        found = self.graph.functions.get(function)
        if found is None:
            self.add("plain", ["..."]).remarks.append(f"{printable(function)} is not in the library")
            return []
        if function in self.written or len(self.sources.callers[function]) > 1:
            results = [Value("result", None) for _ in found.results]
            self.add("effect", self.call_parts(function, arguments), results)
            return results
        self.written.add(function)
        for at, node_id in enumerate(found.arguments):
            self.values[Output(node_id)] = _item(arguments, at)
        yield self.block(block_of(self.graph, function), 0)
        return [self.value(self.sources.result(function, at)) for at in range(len(found.results))]

    def call_parts(self, function: str, arguments: Iterable[Value]) -> list[str | Use]:
        if function in self.graph.functions:
            self.called.append(function)
        return [f"{self.titles.get(function) or function_name(function)}(", *listed(arguments), ")"]

    # Blocks and ordinary nodes

    def block(self, block: Block, depth: int) -> Step:
        order = ordered(self.graph, block, depth)
        return self.units(order, order.sequence, depth)

    def units(self, order: Order, sequence: Iterable[int], depth: int) -> Step:
        for at in sequence:
            unit, first = order.units[at], len(self.statements)
            if isinstance(unit, TokenLoop):
                yield self.token_loop(unit, depth)
            elif isinstance(unit, TokenBranch):
                yield self.token_branch(unit, depth)
            elif isinstance(control := self.sources.controls.get(unit.id), Loop):
                yield self.loop(unit, control)
            elif isinstance(control, Branch):
                yield self.branch(unit, control)
            elif unit.id not in self.done:
                self.node(unit, control)
            if at in order.cyclic:
                note = self.add("plain", ["..."]) if first == len(self.statements) else self.statements[first]
                note.remarks.append("on a cycle, so it can never run")

    def node(self, node: Node, control: Call | None) -> None:
        graph, traits = self.graph, self.traits(node)
        if node.op in (RESULT, CONTROL_RESULT, MISSING, OMITTED) or traits.output:
            self.absorb(node, self.value(node.inputs[0]) if node.inputs else None)
        elif traits.recv and self.copied(node, 0):
            self.absorb(node)
            if (home := self.value(node.out()).home) and home.kind in ("compute", "effect", "parameters"):
                home.remarks.append(f"sent to {short_name(node.device)}")
        elif traits.send and self.sources.is_received(node):
            self.absorb(node)
        elif self.copied(node, 0) or (traits.merge and self.sources.variable(node)):
            self.absorb(node, None if traits.steers else self.value(node.out()))
        elif node.op == ARGUMENT and not traits.constant:
            self.absorb(node)
        elif (
            (traits.constant or traits.weight) and self.value(node.out()).fixed and graph.has_consumers(node)
        ):
            self.absorb(node, self.value(node.out()))
        else:
            self.compute(node, control)

    def compute(self, node: Node, control: Call | None) -> None:
        graph, traits = self.graph, self.traits(node)
        effect, targets = effect_of(graph, node), self.targets(node)
        is_effect = bool(control) or (effect.is_known and effect.level == EffectLevel.EFFECT)
        if control:
            spelling, parts = None, self.call_parts(control.function, map(self.value, control.operands))
        else:
            spelling = self.spelling(node)
            parts = [
                Use(self.value(node.inputs[part.slot]), *part[1:]) if type(part) is Operand else str(part)
                for part in spelling.parts
            ]
        is_there_to_act = is_effect or (effect.is_known and effect.level and graph.has_consumers(node))
        if is_there_to_act and not control and graph.ports_read(node) <= {CONTROL}:
            targets = []
        statement = self.add("effect" if is_effect else "compute", parts, targets, [node.id])
        statement.spelling, statement.after = spelling, self.waits_for(node)
        reads_state = any(self.is_weight(each) for each in node.inputs)
        statement.is_pure = effect.level == EffectLevel.PURE and not reads_state
        statement.device = short_name(node.device) if self.has_devices and node.device else ""
        for each in node.inputs:
            if (value := self.value(each)).fixed:
                settle(value, statement)
        if traits.merge:
            statement.remarks.append("whichever is live")

    def spelling(self, node: Node) -> Spelling:
        traits = self.traits(node)
        if traits.forwards and node.inputs:
            return SAME if len(node.inputs) == 1 else Spelling(call("", len(node.inputs)).parts)
        if traits.constant and not traits.weight and (text := fixed_text(self.graph, node)):
            return Spelling((text.text,), text.precedence)
        return spelling_of(self.graph, node)

    def targets(self, node: Node) -> list[Value | None]:
        """One for each output, or None for one that nothing reads."""
        graph = self.graph
        read = {port for port in graph.ports_read(node) if port >= 0}
        ports = None if self.traits(node).merge else output_ports(graph, node)
        count = max(len(ports or ()), len(node.types), max(read, default=0) + 1)
        if count > _MOST_TARGETS + len(read):
            return [self.value(node.out(port)) for port in sorted(read)]
        targets = [self.value(node.out(port)) if port in (read or {0}) else None for port in range(count)]
        if targets[0] and targets[0].fixed:
            targets[0] = Value(value_name(graph, node.out()), node.out(), is_named=True)
        return targets

    # Conditionals

    def arms(self, selector: Value, ways: int | None, nodes: list[int]) -> Iterable[tuple[int, Statement]]:
        """Opens each arm in turn. Gives its number, and the heading of the whole."""
        if ways is None:
            heading = self.open("heading", ["if ", truth(selector), ":"], nodes)
            yield 1, heading
            self.close()
            self.open("heading", ["else", ":"])
            yield 0, heading
        else:
            heading = self.open("heading", ["match ", Use(selector), ":"], nodes)
            for way in range(ways):
                self.open("heading", ["case ", str(way) if way < ways - 1 else "_", ":"])
                yield way, heading
                self.close()
        self.close()

    def join(self, results: Iterable[Value]) -> None:
        self.add("end", []).declares = list(results)

    def describe(self, heading: Statement, name: str, form: str, test: Output | Node) -> None:
        heading.remarks, heading.test = [printable(name), printable(form)], test

    def branch(self, node: Node, control: Branch) -> Step:
        read = sorted(port for port in self.graph.ports_read(node) if port >= 0)
        arity = max(
            (len(f.results) for name in control.functions if (f := self.graph.functions.get(name))), default=0
        )
        ports = sorted({*read, *range(arity)})
        results = [self.value(node.out(port)) for port in ports]
        ways = len(control.arms) if control.is_indexed else None
        if ways == 0:
            return self.compute(node, None)
        for way, heading in self.arms(self.value(control.selector), ways, [node.id]):
            self.describe(heading, node.name, node.op, node)
            heading.after, arm = self.waits_for(node), control.arms[way]
            given = yield self.run(arm.function, [self.value(each) for each in arm.operands])
            self.move((result, _item(given, port)) for port, result in zip(ports, results, strict=True))
        return self.join(results)

    def token_branch(self, branch: TokenBranch, depth: int) -> Step:
        if branch.predicate is None:
            self.open("heading", ["if ", "False", ":"]).remarks.append("dead: it can never run")
            yield self.block(branch.arms[0], depth + 1)
            return self.close()
        assert self.states
        graph, choices = self.graph, self.states.merges
        merges = [node for node in branch.own if node.id in choices]
        outputs = [
            node.out(port) for node in merges for port in (0, 1) if not port or 1 in graph.ports_read(node)
        ]
        results = [self.value(output) for output in outputs]
        own = [node.id for node in (*merges, *(node for node in branch.own if node.id not in choices))]
        form = ", ".join(sorted({node.op for node in branch.own}, reverse=True)) or "continued"
        for way, heading in self.choices(branch.predicate, own):
            self.describe(heading, branch_name(graph, branch), form, branch.predicate.tensor)
            if way in branch.arms:
                yield self.block(branch.arms[way], depth + 1)
            given = []
            for output in outputs:
                paths = choices[output.node].paths
                slots = [slot for slot, path in paths.items() if path[0].branch == way]
                given.append((yield self.chosen(output, choices[output.node], slots, 1)))
            self.move(zip(results, given, strict=True))
        return self.join(results)

    def choices(self, predicate: Predicate, nodes: list[int]) -> Iterable[tuple[int, Statement]]:
        return self.arms(
            self.value(predicate.tensor), predicate.ways if predicate.kind == "index" else None, nodes
        )

    def chosen(self, output: Output, choice: Choice, slots: list[int], level: int) -> Step:
        """The value that a Merge takes in one arm. Several inputs there make a further choice."""
        if len(slots) < 2:
            given = self.graph[output.node].inputs[slots[0]] if slots else None
            return constant(str(slots[0])) if output.port and slots else self.value(given)
        result = Value(self.value(output).stem, output)
        for way, _ in self.choices(choice.paths[slots[0]][level].predicate, []):
            inner = [slot for slot in slots if choice.paths[slot][level].branch == way]
            self.move([(result, (yield self.chosen(output, choice, inner, level + 1)))])
        self.join([result])
        return result

    # Loops

    def variables(self, variables: Iterable[Variable]) -> dict[int, Value]:
        """Assigns the first values, and gives each holder its value. What never changes is no variable."""
        held, moves = {}, []
        for variable in variables:
            holder, initial = variable.holder, self.value(variable.initial)
            if self.sources.is_invariant(variable):
                held[holder.id] = initial
            else:
                held[holder.id] = Value(name_of_variable(self.graph, variable), holder.out())
                moves.append((held[holder.id], initial))
        self.move(moves)
        return held

    def changing(self, variables: Iterable[Variable]) -> list[Variable]:
        return [each for each in variables if not self.sources.is_invariant(each)]

    def leave_unless(self, test: Value) -> None:
        self.add("test", ["if ", "not ", truth(test, Precedence.BIT_OR), ": ", "break"])
        self.new_scope()

    def end_loop(self) -> None:
        heading = self.headings[-1]
        self.close()
        self.add("end", []).opening = heading

    def loop(self, node: Node, loop: Loop) -> Step:
        graph, sources = self.graph, self.sources
        body, bookkeeping = graph.functions.get(loop.body), sources.dialect.bookkeeping(graph, node)
        flag = loop.condition if loop.condition and loop.condition.initial else None
        kept = [
            each
            for each in (*loop.carried, *([flag] if flag else ()))
            if each.argument not in bookkeeping.positions
        ]
        carried = {each: variable for each in kept if (variable := sources.carried(loop, each))}
        if body is None or len(carried) < len(kept):
            self.compute(node, None)
            return self.statements[-1].remarks.append("its body is missing, or takes other arguments")
        held = self.variables(carried.values())
        arguments = [constant("True" if loop.condition else "None") for _ in body.arguments]
        for each, variable in carried.items():
            arguments[each.argument] = held[variable.holder.id]
            if each.output is not None:
                self.values[node.out(each.output)] = held[variable.holder.id]
        for each in (each for each in loop.captured if each.argument < len(arguments)):
            arguments[each.argument] = self.value(each.value)
        stacks = [self.value(node.out(each.output)) for each in loop.stacked]
        for stack in stacks:
            stack.is_named = True
            self.add("effect", ["[]"], [stack])
        heading = self.loop_heading(loop, body.arguments, arguments)
        heading.nodes.insert(0, node.id)
        heading.after = self.waits_for(node)
        heading.declares += [held[each.holder.id] for each in self.changing(carried.values())]
        self.describe(heading, node.name, node.op, node)
        self.hide(bookkeeping.nodes, node, heading)
        if loop.test is not None:
            self.leave_unless(_item((yield self.run(loop.test, arguments)), 0))
        if (
            flag
            and flag.initial
            and not (sources.is_invariant(carried[flag]) and is_true(graph, flag.initial))
        ):
            self.leave_unless(arguments[flag.argument])
        given = yield self.run(loop.body, arguments)
        for each, stack in zip(loop.stacked, stacks, strict=True):
            method = ".insert(0, " if each.is_reversed else ".append("
            added = self.add("plain", [Use(stack), method, Use(_item(given, each.result)), ")"])
            added.remarks += [f"along axis {each.axis}"] if each.axis else []
        changing = [each for each, variable in carried.items() if not sources.is_invariant(variable)]
        self.move((arguments[each.argument], _item(given, each.result)) for each in changing)
        return self.end_loop()

    def hide(self, nodes: Iterable[int], loop: Node, heading: Statement) -> None:
        """A trip counter that nothing reads. What comes before the loop has had its turn."""
        before = set(loop.producers())
        for each in map(self.graph.__getitem__, sorted(nodes)):
            is_ahead = each.function == loop.function or len(self.sources.callers.get(each.function, ())) == 1
            if is_ahead and each.id not in before and each.id not in self.done:
                self.done.add(each.id)
                heading.nodes.append(each.id)

    def loop_heading(self, loop: Loop, parameters: Sequence[int], arguments: list[Value]) -> Statement:
        """`for` if the loop counts or scans, and else `while`. Fills in the `arguments` that it provides."""
        graph, ranges = self.graph, []
        limit = loop.trip_count if loop.trip_count and not is_unlimited(graph, loop.trip_count) else None
        counter = loop.counter if loop.counter is not None and loop.counter < len(parameters) else None
        if limit or (counter is not None and graph.has_consumers(parameters[counter])):
            ranges.append((counter, "i", ["range(", Use(self.value(limit)), ")"] if limit else ["count()"]))
        for each in (each for each in loop.scanned if each.argument < len(parameters)):
            whole: list[str | Use] = [Use(self.value(each.value))]
            whole = ["slices(", *whole, f", axis={each.axis})"] if each.axis else whole
            name = self.parameter_name(graph[parameters[each.argument]])
            ranges.append((each.argument, name, ["reversed(", *whole, ")"] if each.is_reversed else whole))
        if not ranges:
            return self.open("loop", ["while ", "True", ":"])
        items = [Value(name, None if at is None else Output(parameters[at])) for at, name, _ in ranges]
        for (at, _, _), item in zip(ranges, items, strict=True):
            if at is not None:
                arguments[at] = item
        over = [part for _, _, parts in ranges for part in (", ", *parts)][1:]
        over = ["zip(", *over, ")"] if len(ranges) > 1 else over
        heading = self.open("loop", ["for ", *listed(items), " in ", *over, ":"])
        heading.declares += items
        return heading

    def token_loop(self, loop: TokenLoop, depth: int) -> Step:
        graph, sources = self.graph, self.sources
        order, anchor = ordered(graph, loop.body, depth + 1), graph[loop_anchor(graph, loop)]
        merges = sorted(node for node in loop.body.nodes if self.traits(node).merge)
        variables = [variable for node in merges if (variable := sources.variable(node))]
        held = self.variables(variables)
        self.values.update({Output(holder): value for holder, value in held.items()})
        heading = self.open(
            "loop", ["while ", "True", ":"], [anchor.id] if anchor.id in order.unit_of else []
        )
        self.done.add(anchor.id)
        heading.declares = [held[each.holder.id] for each in self.changing(variables)]
        self.describe(heading, loop_name(loop), "a frame", anchor)
        traits = self.traits(anchor)
        tested = next(iter(anchor.inputs[traits.switch :]), None) if not traits.enter else None
        head, tail = self.around_the_test(order, anchor.id, held)
        yield self.units(order, (at for at in order.sequence if at in head), depth + 1)
        if tested:
            self.leave_unless(self.value(tested))
        else:
            heading.remarks.append("it has no test")
        yield self.units(order, (at for at in order.sequence if at not in head and at not in tail), depth + 1)
        self.move((held[each.holder.id], self.value(each.following)) for each in self.changing(variables))
        ending = [at for at in order.sequence if at in tail and at not in head]
        wiring = {at for at in ending if isinstance(unit := order.units[at], Node) and self.copied(unit, 0)}
        yield self.units(order, (at for at in ending if at in wiring), depth + 1)
        self.end_loop()
        yield self.units(order, (at for at in ending if at not in wiring), depth + 1)

    def around_the_test(self, order: Order, anchor: int, merges: Iterable[int]) -> tuple[set[int], set[int]]:
        """The units that run before each test, even the last; and those that run only after the last."""
        graph, unit_of = self.graph, order.unit_of
        readers: list[list[int]] = [[] for _ in order.units]
        for at, needs in enumerate(order.needs):
            for needed in needs:
                readers[needed].append(at)
        switches = {
            reader.id
            for merge in merges
            for reader in graph.consumers(merge)
            if self.states and self.traits(reader).switch and reader.id not in self.states.switches
        }
        edges = [edge for switch in switches for edge in graph.uses(switch) if edge.dst in unit_of]
        tail, body = (
            reach((unit_of[edge.dst] for edge in edges if edge.src_port == port), readers.__getitem__)
            for port in (0, 1)
        )
        acting = [
            at
            for at, unit in enumerate(order.units)
            if at not in body and at not in tail and any(map(self.acts, members_of(unit)))
        ]
        starts = [*acting, *([unit_of[anchor]] if anchor in unit_of else ())]
        return reach(starts, order.needs.__getitem__), tail - body

    def acts(self, node: Node) -> bool:
        effect, traits = effect_of(self.graph, node), self.traits(node)
        return effect.is_known and effect.level == EffectLevel.EFFECT and not (traits.send or traits.recv)


def _item(values: Sequence[Value], at: int) -> Value:
    return values[at] if at < len(values) else constant("missing()")
