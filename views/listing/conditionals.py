"""Statements for conditionals, in both forms."""

from collections.abc import Iterable

from ...graph import Node, Output
from ...graph.control import Branch
from ...passes.control.nesting import TokenBranch
from ...passes.control.structures import branch_name
from ...passes.tensorflow.cond_states import Choice, Predicate
from .nodes import Nodes, Step, item_at
from .statements import Statement, Use, Value
from .writer import constant, truth


class Conditionals(Nodes):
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
            heading.wait_for(self.waits_for(node))
            arm = control.arms[way]
            given = yield self.run(arm.function, [self.value(each) for each in arm.operands])
            self.move((result, item_at(given, port)) for port, result in zip(ports, results, strict=True))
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
