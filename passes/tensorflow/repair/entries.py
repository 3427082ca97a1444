"""Edges that go into a loop without an Enter.

1. A loop variable's first value gets an Enter.
2. A constant that only one part of the loop reads hangs on that part's pivot.
3. Any other value gets a constant Enter for each loop that it goes into.
4. A control edge moves to the Enters of the outermost loop that it goes into.

An edge is left if its source depends on the loop; if it feeds a branch's Merge, whose side is unknown; or if
it comes from a stateful op on constants, such as a random one, which may be meant to run once or each time.
"""

from ....dialects.effects import is_stateful
from ....dialects.ports import output_type
from ....dialects.tensorflow import kinds
from ....graph import Edge, Graph, Node, Output
from ....graph.reach import reach
from ....graph.wording import NodeRef
from ...engine import Context
from ..check.crossings import Crossing, Crossings, constant_expression, roots_of
from ..check.loop_faults import CROSSING
from ..check.loop_parts import loop_merges, loop_switches
from ..frames import Frame, frames_of, is_loop_merge
from ..pivots import beside, pivot_on
from .anchors import is_private


def mend_entries(ctx: Context, tried: set[tuple[int, int]]) -> bool:
    """Mend the first of three groups that has an edge not `tried`, since each can cause the next."""
    graph, frames = ctx.graph, frames_of(ctx.graph)

    def is_untried(edge: Edge) -> bool:
        """Where loops lie inside each other, a new Enter is misplaced too, and more would never end."""
        ends = graph[edge.src], graph[edge.dst]
        is_at_new_enter = any(end.op in kinds.ENTER and end.id not in ctx.before for end in ends)
        return (edge.src, edge.dst) not in tried and not is_at_new_enter

    finder = Crossings(graph)
    at_nodes = [c for p in frames.problems if p.code == CROSSING for c in finder.into(graph[p.nodes[0]])]
    at_enters = [c for frame in frames.loops if frame.is_broken for c in finder.into_enters(frame)]
    at_merges = [crossing for crossing in at_nodes if crossing.lacks == "variable's enter"]
    for group in (at_merges, at_enters, at_nodes):
        inward = [c for c in group if c.lacks not in ("exit", "route") and is_untried(c.edge)]
        if inward:
            tried.update((crossing.edge.src, crossing.edge.dst) for crossing in inward)
            _Mender(ctx, inward).run()
            return True
    return False


class _Mender:
    def __init__(self, ctx: Context, crossings: list[Crossing]) -> None:
        self.ctx, self.graph, self.crossings = ctx, ctx.graph, crossings
        self.end_of = {crossing.edge.dst: crossing.end for crossing in crossings}
        self.entered: dict[tuple[Output, Frame], Node] = {}
        self.tests: dict[Frame, set[int]] = {}
        self.after: dict[Frame, set[int]] = {}
        self.anchored: set[int] = set()

    def run(self) -> None:
        for crossing in self.crossings:
            edge, lacks, start, end = crossing
            source = self.graph[edge.src]
            loops = [end]
            while loops[0].parent and loops[0].parent is not start:
                loops.insert(0, loops[0].parent)
            if lacks == "variable's enter":
                if len(loops) == 1 and not self.follows(source, end):
                    self.start_variable(edge, end)
            elif source.op in kinds.NEXT_ITERATION and len(source.inputs) == 1:
                self.end_of[source.id] = end  # It belongs inside itself, so its own input is at fault.
                self.crossings.append(crossing._replace(edge=source.in_edges()[0]))
            elif source.id not in self.anchored and all(map(self.has_pivot, loops)):
                self.mend(edge, loops)

    def mend(self, edge: Edge, loops: list[Frame]) -> None:
        graph = self.graph
        source, reader = graph[edge.src], graph[edge.dst]
        expression = constant_expression(graph, source.id)
        if reader.op in kinds.MERGE and not edge.is_control:
            return
        if any(is_stateful(graph, node) for node in expression) or self.follows(source, loops[0]):
            return
        if self.anchor(expression, reader, loops[-1]):
            return
        if edge.is_control:
            self.move_control(source, reader, loops[0])
        else:
            self.bring_in(edge.source, reader, edge.dst_port, loops)

    def start_variable(self, edge: Edge, loop: Frame) -> None:
        enter = self.add_enter(edge.source, loop, is_constant=False)
        self.graph.set_input(edge.dst, edge.dst_port, enter.out())
        template = "{} is the first value of a variable of {}, so it now goes through {}."
        self.ctx.step(template, edge.source, loop, enter, kind="enter")

    def anchor(self, expression: list[Node], reader: Node, loop: Frame) -> bool:
        in_test = reader.id in self.test_of(loop)

        def is_beside(other: Node) -> bool:
            return self.end_of.get(other.id) is loop and (other.id in self.test_of(loop)) == in_test

        if not is_private(self.graph, expression, is_beside):
            return False
        pivot = self.pivot_for(reader, loop)
        roots = [self.graph.add_controls(root, [pivot.id]) for root in roots_of(expression)]
        self.anchored.update(node.id for node in expression)
        template = "{} had no input, and so was outside {}, where {} reads it. It now hangs on {}."
        self.ctx.step(template, roots, loop, reader, pivot, kind="anchor")
        return True

    def bring_in(self, value: Output, reader: Node, slot: int, loops: list[Frame]) -> None:
        inner = value
        for loop in loops:
            if (inner, loop) not in self.entered:
                enter = self.entered[inner, loop] = self.add_enter(inner, loop, is_constant=True)
                if loop.parent in loops:
                    self.graph.add_controls(enter, [self.pivot_for(reader, loop.parent).id])
            inner = self.entered[inner, loop].out()
        reader = self.graph.set_input(reader, slot, inner)
        # Fed only by constant Enters, it would run once more, in the iteration that leaves the loop.
        sources = [self.graph[src] for src in reader.producers()]
        if all(source.op in kinds.ENTER and source.attr("is_constant", False) for source in sources):
            self.graph.add_controls(reader, [self.pivot_for(reader, loops[-1]).id])
        template = "{} is outside {}, so {} now reads it through {}, which offers it to every iteration."
        self.ctx.step(template, value, loops[-1], reader, inner, kind="enter")

    def move_control(self, source: Node, reader: Node, loop: Frame) -> None:
        self.graph.update(reader, controls=[src for src in reader.controls if src != source.id])
        for enter in loop.enters:
            self.graph.add_controls(enter, [source.id])
        template = "{} is outside {}, so the whole loop waits for it, at the Enters, in place of {}."
        self.ctx.step(template, source, loop, reader, [NodeRef(enter) for enter in loop.enters], kind="enter")

    def add_enter(self, value: Output, loop: Frame, *, is_constant: bool) -> Node:
        graph, model = self.graph, self.graph[loop.enters[0]]
        dtype = output_type(graph, value)
        parallel = model.attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS)
        attrs = {
            "T": dtype.base,
            "frame_name": loop.name,
            "is_constant": is_constant,
            "parallel_iterations": parallel,
        }
        op, source = "RefEnter" if dtype.is_ref and is_constant else "Enter", graph[value.node]
        return graph.add(f"{source.name}/Enter", op, [value], attrs=attrs, **beside(source))

    def has_pivot(self, loop: Frame) -> bool:
        """A loop that switches none of its variables has no body apart from its test, so a Merge will do."""
        graph = self.graph
        readers = [user for merge in loop_merges(graph, loop) for user in graph.consumers(merge)]
        is_all_test = bool(readers) and all(user.op not in kinds.ANY_SWITCH for user in readers)
        return is_all_test or bool(loop_switches(graph, loop))

    def pivot_for(self, reader: Node, loop: Frame) -> Node:
        """A loop's test runs once more than its body, so it hangs on a Merge."""
        switches = loop_switches(self.graph, loop)
        if reader.id in self.test_of(loop) or not switches:
            return loop_merges(self.graph, loop)[0]
        return pivot_on(self.graph, switches[0].out(kinds.TRUE_PORT))

    def test_of(self, loop: Frame) -> set[int]:
        """The nodes that are needed in the last iteration too."""
        if loop not in self.tests:
            graph = self.graph
            stops = {merge.id for merge in loop_merges(graph, loop)} | set(loop.enters)
            starts = [*loop.exits, *(switch.id for switch in loop_switches(graph, loop))]
            self.tests[loop] = reach(starts, lambda node: () if node in stops else graph[node].producers())
        return self.tests[loop]

    def follows(self, source: Node, loop: Frame) -> bool:
        """Whether `source` waits for the loop, so that making the loop wait for it would deadlock."""
        if not source.producers():
            return False
        if loop not in self.after:
            self.after[loop] = reach(loop.exits, lambda node: _later_in_the_iteration(self.graph, node))
        return source.id in self.after[loop]


def _later_in_the_iteration(graph: Graph, node: int) -> list[int]:
    is_back_edge = graph[node].op in kinds.NEXT_ITERATION
    return [user.id for user in graph.consumers(node) if not (is_back_edge and is_loop_merge(graph, user))]
