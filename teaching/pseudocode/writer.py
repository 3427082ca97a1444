"""Writes the lines, a block at a time."""

from collections import defaultdict, deque
from collections.abc import Hashable

from ...dialects.tensorflow import kinds
from ...graph import TOP, Graph, Node, Output
from ...graph.collector import collector_paused
from ...graph.functions import callees
from ...graph.wording import printable
from ...passes.tensorflow.cond_states import Condition, Predicate
from ...passes.tensorflow.frames import Frame
from .lines import Line
from .nesting import NEVER, Nesting
from .ordering import Part, sequence

_MOST_NAMED = 4
_LONGEST_ALIAS_CHAIN = 50
_FORWARDING = kinds.ANY_SWITCH | kinds.ENTER | kinds.IDENTITY | kinds.LOOP_COND


def pseudocode_of(graph: Graph, function: str = TOP) -> list[Line]:
    """The lines of one body, and of all that it calls. Each node is on exactly one line."""
    with collector_paused():
        return _Writer(graph).write(function)


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.nesting = graph, Nesting(graph)
        self.written: set[str] = set()
        self.blocks: deque[tuple[Line, list[Node], int]] = deque()
        """The headings still to be filled, each with its nodes and their depth in their own body."""

    def write(self, function: str) -> list[Line]:
        root = self.function(Line("", ""), function)
        while self.blocks:
            self.fill(*self.blocks.popleft())
        return root.body

    def function(self, heading: Line, name: str) -> Line:
        if name in self.written:
            heading.body.append(Line("", f"# {printable(name)} is written out elsewhere"))
        elif name and name not in self.graph.functions:
            heading.body.append(Line("", f"# {printable(name)} is not in the library"))
        else:
            self.written.add(name)
            self.blocks.append((heading, [n for n in self.graph.nodes(name) if not n.is_implicit], 0))
        return heading

    def fill(self, heading: Line, nodes: list[Node], depth: int) -> None:
        for subject, members in sequence(nodes, {node.id: self.part(node, depth) for node in nodes}):
            match subject:
                case None:
                    heading.body.append(_run(members))
                case Frame():
                    heading.body.append(self.loop(subject, members, depth))
                case Predicate():
                    heading.body += self.conditional(subject, members, depth)
                case int():
                    heading.body += self.call(members[0])
                case _:
                    heading.body.append(self.block(Line(NEVER, ""), members, depth))
        if heading.keyword and not heading.body:
            heading.body.append(Line("", "pass"))

    def part(self, node: Node, depth: int) -> Part:
        subject, levels = self.subject(node, depth), self.nesting.around(node)[depth:]
        whole = next((level for level in levels if not isinstance(level, Condition)), None)
        return Part(subject, whole, ends=not levels and node.op in kinds.MERGE)

    def subject(self, node: Node, depth: int) -> Hashable:
        """The construct of this block that a node is part of. A node that calls functions is its own."""
        states, path = self.nesting.states, self.nesting.around(node)
        if len(path) > depth:
            level = path[depth]
            return level.predicate if isinstance(level, Condition) else level
        if states.is_redundant(node.id):
            return None
        if node.id in states.switches:
            return states.switches[node.id]
        if node.id in states.merges:
            return states.merges[node.id].predicate
        return node.id if self.graph.functions and callees(self.graph, node) else None

    def block(self, heading: Line, nodes: list[Node], depth: int) -> Line:
        self.blocks.append((heading, nodes, depth + 1))
        return heading

    def loop(self, frame: Frame, nodes: list[Node], depth: int) -> Line:
        tests = [self.graph[node_id].out() for node_id in frame.loop_conds]
        heading, inside = Line("while", self.name(tests[0]) if tests else "?"), []
        heading.remark = printable(frame.name.removesuffix("/while_context"))
        for node in nodes:
            is_own = len(self.nesting.around(node)) == depth + 1 and self.subject(node, depth + 1) is None
            if is_own and node.op in kinds.CONTROL_FLOW:
                heading.own.append(node.id)
            else:
                inside.append(node)
        return self.block(heading, inside, depth)

    def conditional(self, predicate: Predicate, nodes: list[Node], depth: int) -> list[Line]:
        own, branches = [], defaultdict(list)
        for node in nodes:
            match self.nesting.around(node)[depth : depth + 1]:
                case [Condition(_, branch)]:
                    branches[branch].append(node)
                case _:
                    own.append(node.id)
        name = self.name(predicate.tensor)
        if predicate.kind == "index":
            cases = [self.block(Line("case", str(way)), branches[way], depth) for way in sorted(branches)]
            return [Line("match", name, own, cases)]
        lines = [self.block(Line("if", name, own), branches[kinds.TRUE_PORT], depth)]
        lines[0].remark = printable(self.graph[own[-1]].name.rpartition("/")[0]) if own else ""
        if otherwise := branches[kinds.FALSE_PORT]:
            lines.append(self.block(Line("else", ""), otherwise, depth))
        return lines

    def call(self, node: Node) -> list[Line]:
        called = dict(callees(self.graph, node))
        chooser = self.name(node.inputs[0]) if node.inputs else "?"
        if node.op in kinds.IF and called.keys() == {"then_branch", "else_branch"}:
            then = self.function(Line("if", chooser, [node.id]), called["then_branch"])
            return [then, self.function(Line("else", ""), called["else_branch"])]
        if node.op in kinds.WHILE and called.keys() == {"cond", "body"}:
            heading = Line("while", self.verdict(called["cond"]), [node.id])
            return [self.function(self.function(heading, called["cond"]), called["body"])]
        if node.op in kinds.CASE:
            cases = [self.function(Line("case", str(way)), name) for way, name in enumerate(called.values())]
            return [Line("match", chooser, [node.id], cases)]
        lines = [self.function(Line("call", printable(name)), name) for name in called.values()]
        lines[0].own.append(node.id)
        return lines

    def verdict(self, condition: str) -> str:
        function = self.graph.functions.get(condition)
        returned = self.graph[function.results[0]].inputs if function and function.results else ()
        return self.name(returned[0]) if returned else printable(condition)

    def name(self, predicate: Output) -> str:
        """Where a predicate was computed: the nodes that bring it into a branch or a frame say nothing."""
        node = self.graph[predicate.node]
        for _ in range(_LONGEST_ALIAS_CHAIN):
            if node.op not in _FORWARDING or not node.inputs:
                break
            node = self.graph[node.inputs[0].node]
        return _short(node)


def _short(node: Node) -> str:
    return printable(node.name.rpartition("/")[2] or node.name)


def _run(nodes: list[Node]) -> Line:
    """Names the nodes that say most: computations before constants and copies."""
    telling = sorted(nodes, key=lambda node: node.op in kinds.CONST or node.op in kinds.IDENTITY)
    names = [_short(node) for node in telling[:_MOST_NAMED]]
    if len(nodes) > _MOST_NAMED:
        names[-1] = f"{len(nodes) - _MOST_NAMED + 1:,} more"
    return Line("", ", ".join(names), [node.id for node in nodes])
