"""From a step that went wrong to the stage, the value, the nodes, a reproducer and a workaround."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..dialects import dialect_of
from ..graph import Graph, Node, PasslensError
from ..passes.foreign.stages import LOAD
from ..passes.verification import new_faults
from .boundaries import BOUNDARIES
from .checking import Case, Checker, assumed, rewritten
from .cutting import Cutter, Piece, operations
from .drift import Start, aligned, drift_between, trip_words
from .examples import Example
from .finding import Reproducer
from .judging import Fault, shown
from .pipeline import Failure, Part, Step
from .report import Culprit
from .shrinking import MOST_SECONDS, Shrinker, minimized, size_of

_MOST_SWITCHED_OFF = 4
MOST_NODES = 12


class Inquiry:
    """`source` is the graph on which the passes can be run again, and `before` the steps that came first."""

    def __init__(self, checker: Checker, source: Graph, before: list[Step], case: Case) -> None:
        self.case, self.step = case, case.step
        self.pipeline, self.runner = checker.pipeline, checker.runner
        steps = [] if self.step.is_dump else before
        self.earlier = [part for step in steps if not step.is_dump for part in step.parts]
        inputs = (
            source.value_name(node.out()) for node in source.nodes() if dialect_of(source).traits(node).input
        )
        has_lost_inputs = self.earlier and not case.example.feeds.keys() >= set(inputs)
        feeds = dict(checker.ordinary_example(source).feeds) if has_lost_inputs else {}
        for step in steps:
            feeds |= Example(step.assumptions.feeds).feeds_for(source)
        self.whole = Piece(source, replace(case.example, feeds={**feeds, **case.example.feeds}))

    def sides(self, graph: Graph, parts: Sequence[Part]) -> tuple[Graph, Graph | Failure] | None:
        """What the guilty step is given and what it gives, when only these parts run."""
        try:
            before = self.pipeline.apply(graph, [part for part in parts if part.step != self.step])
            if isinstance(before, Failure):
                return None
            own = [part for part in parts if part.step == self.step]
            return assumed(before, self.step), self.pipeline.apply(before, own)
        except PasslensError:  # An option names a node that is not there.
            return None

    def any_fault(self, piece: Piece, parts: Sequence[Part]) -> Fault | None:
        if (sides := self.sides(piece.graph, parts)) is None:
            return None
        before, after = sides
        if isinstance(after, Failure):
            return Fault.failing("the pass fails", after.message)
        return self.case.judge(before, after, piece.example)

    def fault(self, piece: Piece, parts: Sequence[Part]) -> Fault | None:
        found, wanted = self.any_fault(piece, parts), self.case.fault
        return found if found and (found.outcome, found.kind) == (wanted.outcome, wanted.kind) else None

    def run(self, doubts: list[tuple[str, str]], announce: Callable[[str], None]) -> Culprit:
        announce(f"Bisecting {self.step.spec.name}")
        guilty = self.first_faulty(self.step.parts)
        parts = [*self.prerequisites(guilty), guilty]
        announce("Comparing values")
        start = self.start(self.whole, parts)
        announce("Shrinking")
        reproducer = self.shrunk(parts, start)
        nodes = self.nodes(parts, start, reproducer)
        source, fault = self.whole.graph, self.case.fault
        tensor = start and source.value_name(start.value)
        evidence = []
        if start:
            where = trip_words(start.tag)
            evidence.append(
                ("First difference", f"`{tensor}`{where and f' {where}'} {shown(start.old, start.new)}.")
            )
        if nodes:
            evidence.append(("Nodes", ", ".join(f"`{node.name}` ({node.op})" for node in nodes)))
        announce("Looking for a workaround")
        evidence += [*self.workarounds(guilty), *doubts]
        after = " and ".join(f"`{part.name}`" for part in parts[:-1])
        where = f"`{guilty.name}`, only after {after}" if after else f"`{guilty.name}`"
        summary = f"{fault.outcome.capitalize()} at {where}: {fault.words}."
        return Culprit(
            fault.outcome,
            summary,
            tuple(part.name for part in parts),
            tuple(node.name for node in nodes),
            tensor,
            tuple(evidence),
            reproducer,
            tuple(parts),
            tuple(node.id for node in nodes),
            self.whole.example,
        )

    def first_faulty(self, own: list[Part]) -> Part:
        right, wrong = 0, len(own)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if self.fault(self.whole, [*self.earlier, *own[:middle]]):
                wrong = middle
            else:
                right = middle
        return own[wrong - 1]

    def prerequisites(self, guilty: Part) -> list[Part]:
        others = [*self.earlier, *(part for part in self.step.parts[1:] if part.number < guilty.number)]
        return minimized(others, lambda kept: bool(self.fault(self.whole, [*kept, guilty])))

    def start(self, piece: Piece, parts: list[Part]) -> Start | None:
        sides = self.sides(piece.graph, parts)
        if self.case.fault.outcome == "fails" or not sides or isinstance(sides[1], Failure):
            return None
        try:
            return drift_between(
                piece.graph, aligned(piece.graph, sides[1]), piece.example, self.runner
            ).start
        except PasslensError:
            return None

    def shrunk(self, parts: list[Part], start: Start | None) -> Reproducer:
        """A piece must show the fault with just these parts, and also with their tools run whole."""
        whole, fault = self.whole, self.case.fault
        if whole.graph.info.dialect not in BOUNDARIES:
            return Reproducer(whole, fault, f"{dialect_of(whole.graph).title} graphs are not shrunk.")
        if self.step.is_dump:
            piece = start and Cutter(whole, self.runner.record(*whole)).cut(start.region, start.tag)
            what = "the nodes at the first difference, from the dump before" if piece else "the dump before"
            return Reproducer(
                piece or whole, fault, f"This is {what}. A dump cannot be made again, so it is untested."
            )
        everything = [part for step in dict.fromkeys(part.step for part in parts) for part in step.parts]

        def shows_fault(piece: Piece) -> bool:
            return bool(
                self.case.judge.accepts(*piece) and self.fault(piece, parts) and self.fault(piece, everything)
            )

        shrinker = Shrinker(whole, shows_fault, self.runner)
        piece = shrinker.shrink(start)
        remark = f"Shrinking was stopped after {MOST_SECONDS} seconds." if shrinker.is_out_of_time else ""
        return Reproducer(piece, self.fault(piece, everything) or fault, remark)

    def nodes(self, parts: list[Part], start: Start | None, reproducer: Reproducer) -> list[Node]:
        """Of the reproducer's nodes, or those at the first difference, the ones that the passes rewrote."""
        source = self.whole.graph
        is_shrunk = reproducer.piece is not self.whole or size_of(source) <= MOST_NODES
        graph = reproducer.graph if is_shrunk and not self.step.is_dump else source
        suspects, sides = operations(graph, graph.all_nodes()), self.sides(graph, parts)
        if size_of(graph) > MOST_NODES or self.step.is_dump:
            suspects = [node for node in suspects if start and node.id in start.region] or suspects
        if sides and isinstance(sides[1], Graph):
            after = aligned(graph, sides[1])
            blamed = {node for problem in new_faults(graph, after) for node in problem.nodes}
            if len(suspects) > MOST_NODES:
                suspects = [node for node in suspects if node.id in blamed] or suspects
            suspects = rewritten(graph, after, suspects) or suspects
        return [source[node.id] for node in suspects] if len(suspects) <= MOST_NODES or start else []

    def workarounds(self, guilty: Part) -> list[tuple[str, str]]:
        """It is tried on the whole graph. Another pass may go on to make the same mistake."""
        tool = self.step.tool
        if self.step.is_dump or guilty.own_name == LOAD:
            return []
        if tool is None:
            return [("Workaround", f"Leave out `{guilty.name}`.")]
        off = [guilty]
        while len(off) <= _MOST_SWITCHED_OFF and off[-1].own_name != LOAD:
            names = [part.own_name for part in off]
            rules = {each.name for each in tool.optimizer.passes(tool.level) if each.within in names}
            rest = [part for part in self.step.parts if part not in off and part.own_name not in rules]
            if not self.fault(self.whole, [*self.earlier, *rest]):
                other = self.any_fault(self.whole, [*self.earlier, *rest])
                then = (
                    f"Then another fault shows: {other.words}." if other else "With that the fault is gone."
                )
                ours = f"`-p '{tool.optimizer.name}{{skip={','.join(names)}}}'` in passlens"
                theirs = tool.optimizer.usage.switching_off(names)
                return [("Workaround", f"{theirs and f'`{theirs}`, or '}{ours}. {then}")]
            off.append(self.first_faulty(rest))
        return [("Workaround", f"None was found: the fault stays with `{guilty.name}` switched off.")]
