"""Statements for loops, in both forms.

Every loop starts as `while True` with a test that leaves it. If all that comes before the test is inlined,
`lines` writes the two as one.
"""

from collections.abc import Iterable, Sequence

from ...dialects.effects import effect_of
from ...dialects.expressions import is_true, is_unlimited
from ...dialects.names import counter_name, name_of_variable
from ...dialects.sources import Variable
from ...graph import Node, Output
from ...graph.control import Loop
from ...graph.dialect import EffectLevel
from ...graph.reach import reach
from ...graph.spelling import Precedence
from ...passes.control.nesting import TokenLoop
from ...passes.control.structures import loop_anchor, loop_name
from .nodes import Nodes, Step, item_at
from .ordering import Order, members_of, ordered
from .statements import Statement, Use, Value
from .writer import constant, listed, truth


class Loops(Nodes):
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
        heading.wait_for(self.waits_for(node))
        heading.declares += [held[each.holder.id] for each in self.changing(carried.values())]
        self.describe(heading, node.name, node.op, node)
        self.hide(bookkeeping.nodes, node, heading)
        if loop.test is not None:
            self.leave_unless(item_at((yield self.run(loop.test, arguments)), 0))
        if (
            flag
            and flag.initial
            and not (sources.is_invariant(carried[flag]) and is_true(graph, flag.initial))
        ):
            self.leave_unless(arguments[flag.argument])
        given = yield self.run(loop.body, arguments)
        for each, stack in zip(loop.stacked, stacks, strict=True):
            method = ".insert(0, " if each.is_reversed else ".append("
            added = self.add("plain", [Use(stack), method, Use(item_at(given, each.result)), ")"])
            added.remarks += [f"along axis {each.axis}"] if each.axis else []
        changing = [each for each, variable in carried.items() if not sources.is_invariant(variable)]
        self.move((arguments[each.argument], item_at(given, each.result)) for each in changing)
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
            numbers: list[str | Use] = ["range(", Use(self.value(limit)), ")"] if limit else ["count()"]
            ranges.append((counter, counter_name(graph, loop), numbers))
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
        self.describe(heading, loop_name(loop), "frame", anchor)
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
