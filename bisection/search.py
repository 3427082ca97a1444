"""From a pipeline that breaks a graph to the pass, the nodes and a reproducer.

1. Each pass that the user named is run whole and checked. The first that is wrong gives an example.
2. If it is another tool, its own passes and rules are bisected on that example.
3. Delta debugging finds which earlier passes the guilty one needs in order to go wrong.
4. The values of both graphs are compared, and the graph is shrunk around the first that differs.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from ..dialects import dialect_of
from ..dialects.ports import existing_output
from ..graph import SILENT, Graph, Narrator, Node, PasslensError
from ..graph.dialect import Feature
from ..graph.functions import reachable_functions
from ..graph.wording import counted
from ..passes.dumps.sequences import open_sequences
from ..passes.engine.specs import PassSpec, parse_pipeline
from ..passes.foreign.stages import LOAD
from ..passes.verification import new_faults, verify
from ..runtime.running import names
from .boundaries import BOUNDARIES
from .culprit import Culprit, Reproducer
from .cutting import Cutter, Piece, operations
from .drift import Start, aligned, drift_between, is_computed, trip_words
from .examples import Example, by_value_name, draws, steered
from .judging import LARGE, Command, Fault, Judge, Validity, Verification, invalidity, shown, usual_suffix
from .pipeline import Failure, Part, Pipeline, Step, steps_of
from .recordings import Runner, runs_whole
from .shrinking import MOST_SECONDS, Shrinker, minimized, size_of

_MOST_SWITCHED_OFF = 4
_MOST_NODES = 12
_MOST_STEERED, _MOST_STEPPED = 120, 24


def bisect(
    source: Graph | str | os.PathLike[str],
    passes: str | Iterable[str] = (),
    *,
    fetches: str | Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
) -> Culprit:
    """Find the first pass whose result is invalid, fails or differs, and shrink the graph while it does.

    `source` is a graph, a file, or a folder of dumps, which come before `passes`. `feeds` are the same in
    every run, and other inputs are drawn. Raises PasslensError for unusable arguments.
    """
    specs = parse_pipeline(passes)
    if isinstance(source, Graph):
        return find_culprit(source, (), specs, fetches=fetches, feeds=feeds)
    sequence = open_sequences([source])[0]
    return find_culprit(sequence.first(), sequence.stages, specs, fetches=fetches, feeds=feeds)


def find_culprit(
    graph: Graph,
    dumps: Sequence[PassSpec],
    specs: Sequence[PassSpec],
    *,
    fetches: str | Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    test: str = "",
    narrator: Narrator = SILENT,
    announce: Callable[[str], None] = lambda text: None,
) -> Culprit:
    """`test` is a shell command that judges each file. `announce` hears what is being done."""
    if not (dumps or specs):
        raise PasslensError("there is nothing to bisect: name some passes, or give a folder of dumps")
    for tensor in names(fetches):
        existing_output(graph, tensor)
    graph = graph.fork(fetches=names(fetches)) if fetches else graph
    search = _Search(steps_of(dumps, specs), by_value_name(graph, feeds or {}), narrator, announce)
    return search.run(graph, test)


class _Case(NamedTuple):
    """A step that went wrong, and how to see that again."""

    step: Step
    fault: Fault
    example: Example
    judge: Judge


class _Agreement(NamedTuple):
    words: str
    is_doubtful: bool = False
    nodes: tuple[Node, ...] = ()


class _Search:
    def __init__(
        self, steps: list[Step], feeds: dict[str, Any], narrator: Narrator, announce: Callable[[str], None]
    ) -> None:
        self.steps, self.feeds, self.narrator, self.announce = steps, feeds, narrator, announce
        self.pipeline, self.runner = Pipeline(narrator), Runner(narrator)

    def run(self, graph: Graph, test: str) -> Culprit:
        command = Command(self.runner, test, usual_suffix(graph)) if test else None
        example = self.ordinary_example(graph) if command else Example({})
        if command and not command.accepts(graph, example):
            return Culprit("inconclusive", "Inconclusive: the test does not pass on the original graph.")
        source, agreements = graph, {}
        for step in self.steps:
            self.announce(f"Checking {step.spec.name}")
            result = self.pipeline.apply(graph, step.parts)
            found = self.check_by(command, example, graph, step) if command else self.check(graph, step)
            if isinstance(found, _Case):
                inquiry = _Inquiry(self, graph if step.is_dump else source, found)
                doubts = [
                    (f"In doubt: {s.spec.name}", a.words) for s, a in agreements.items() if a.is_doubtful
                ]
                return inquiry.run(doubts)
            assert isinstance(result, Graph)
            agreements[step], graph = found, result
            source = graph if step.is_dump else source
        evidence = tuple((step.spec.name, each.words) for step, each in agreements.items())
        for step, each in agreements.items():
            if each.is_doubtful:
                summary = f"Inconclusive at `{step.spec.name}`: {each.words}"
                nodes = tuple(node.name for node in each.nodes[:_MOST_NODES])
                return Culprit("inconclusive", summary, (step.spec.name,), nodes, evidence=evidence)
        stages = counted(sum(len(step.parts) for step in self.steps), "stage")
        return Culprit("same", f"Same: no fault was found in {stages}.", evidence=evidence)

    def check_by(self, command: Command, example: Example, graph: Graph, step: Step) -> _Case | _Agreement:
        after, command.has_skipped = self.pipeline.apply(graph, step.parts), False
        if isinstance(after, Failure):
            return _Case(step, Fault.failing("the pass fails", after.message), example, command)
        if unread := self.pipeline.warnings.get(step):
            return _Agreement(unread, is_doubtful=True)
        if after is not graph and (fault := command(graph, after, example)):
            return _Case(step, fault, example, command)
        return _Agreement(f"The test {'skips it' if command.has_skipped else 'passes'}.", command.has_skipped)

    def check(self, graph: Graph, step: Step) -> _Case | _Agreement:
        after = self.pipeline.apply(graph, step.parts)
        if after is graph:
            unread = self.pipeline.warnings.get(step)
            return _Agreement(unread or "It changes nothing.", bool(unread))
        is_failed = isinstance(after, Failure)
        if fault := Fault.failing("the pass fails", after.message) if is_failed else invalidity(graph, after):
            example = self.ordinary_example(graph)
            return _Case(step, fault, example, Validity(self.runner, graph, example))
        assert isinstance(after, Graph)
        if unverifiable := step.assumptions.unverifiable:
            return _Agreement(f"{unverifiable}.", is_doubtful=True)
        before = assumed(graph, step)
        feeds = Example({**self.feeds, **step.assumptions.feeds}).feeds_for(before)
        return self.check_whole(before, after, step, feeds) or self.check_stepwise(before, after, step, feeds)

    def check_whole(
        self, before: Graph, after: Graph, step: Step, feeds: dict[str, Any]
    ) -> _Case | _Agreement | None:
        """Fast runs in the framework's runtime. They settle a large graph if they enter all its bodies."""
        runner, judge = self.runner, Judge(self.runner)
        drawn = runner.usable(before, list(draws(before, feeds))) if runs_whole(before) else ()
        if not drawn:
            return None
        aimed = list(islice(steered(before, drawn[0], feeds), _MOST_STEERED))
        examples = (*drawn[:2], *runner.usable(before, [[each] for each in aimed]), *drawn[2:])
        if found := judge.first_fault(before, after, examples):
            return _Case(step, *found, judge)
        if (
            len(before.by_id) <= LARGE
            or not runs_whole(after)
            or not self.enters_all_bodies(before, examples)
        ):
            return None
        results = runner.outputs(after, examples, before)
        if not all(not isinstance(each, str) and all(map(is_computed, each.values())) for each in results):
            return None
        return _Agreement(
            f"Same outputs, but for rounding, in {counted(len(examples), 'run')} that reach every node."
        )

    def enters_all_bodies(self, graph: Graph, examples: Sequence[Example]) -> bool:
        left = set(reachable_functions(graph, graph.nodes()))
        for example in examples[:_MOST_STEPPED]:
            if left:
                left -= {graph[each.node].function for each in self.runner.record(graph, example).firings}
        return not left

    def check_stepwise(
        self, before: Graph, after: Graph, step: Step, feeds: dict[str, Any]
    ) -> _Case | _Agreement:
        verdict = verify(before, aligned(before, after), feeds=feeds, narrator=self.narrator)
        if verdict.outcome != "differs":
            words = verdict.summary.removeprefix("Inconclusive: ")
            return _Agreement(words, verdict.outcome == "inconclusive", verdict.subjects)
        example = (
            Example.of(verdict.counterexample) if verdict.counterexample else self.ordinary_example(before)
        )
        judge = Judge(self.runner)
        if fault := judge(before, after, example):
            return _Case(step, fault, example, judge)
        fault = Fault("differs", verdict.summary.partition(": ")[2].rstrip("."))
        return _Case(step, fault, example, Verification(self.runner))

    def ordinary_example(self, graph: Graph) -> Example:
        return ordinary_example(graph, self.feeds, self.runner)


def ordinary_example(graph: Graph, feeds: Mapping[str, Any], runner: Runner) -> Example:
    """Small numbers, on which the graph runs if it does on any that are drawn."""
    if Feature.EXECUTION not in dialect_of(graph).features:
        return Example({})
    drawn = list(islice(draws(graph, feeds), 3))
    return next((found for each in drawn for found in runner.usable(graph, [each])), drawn[0][0])


def assumed(graph: Graph, step: Step) -> Graph:
    """The graph as it is for the runs in which the step promises the same results."""
    assumptions = step.assumptions
    graph = assumptions.narrow(graph) if assumptions.narrow else graph
    return graph.fork(fetches=assumptions.fetches) if assumptions.fetches else graph


class _Inquiry:
    """Steps 2 to 4. `source` is the graph that the passes can be run on again."""

    def __init__(self, search: _Search, source: Graph, case: _Case) -> None:
        self.search, self.case, self.step = search, case, case.step
        self.pipeline, self.runner = search.pipeline, search.runner
        steps = [] if self.step.is_dump else search.steps[: search.steps.index(self.step)]
        self.earlier = [part for step in steps if not step.is_dump for part in step.parts]
        feeds = dict(search.ordinary_example(source).feeds) if self.earlier else {}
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

    def run(self, doubts: list[tuple[str, str]]) -> Culprit:
        self.search.announce(f"Bisecting {self.step.spec.name}")
        guilty = self.first_guilty(self.step.parts)
        parts = [*self.accomplices(guilty), guilty]
        self.search.announce("Comparing values")
        start = self.start(self.whole, parts)
        self.search.announce("Shrinking")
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
        self.search.announce("Looking for a way round")
        evidence += [*self.ways_round(guilty), *doubts]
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

    def first_guilty(self, own: list[Part]) -> Part:
        right, wrong = 0, len(own)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if self.fault(self.whole, [*self.earlier, *own[:middle]]):
                wrong = middle
            else:
                right = middle
        return own[wrong - 1]

    def accomplices(self, guilty: Part) -> list[Part]:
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
        is_shrunk = reproducer.piece is not self.whole or size_of(source) <= _MOST_NODES
        graph = reproducer.graph if is_shrunk and not self.step.is_dump else source
        suspects, sides = operations(graph, graph.all_nodes()), self.sides(graph, parts)
        if size_of(graph) > _MOST_NODES or self.step.is_dump:
            suspects = [node for node in suspects if start and node.id in start.region] or suspects
        if sides and isinstance(sides[1], Graph):
            after = aligned(graph, sides[1])
            blamed = {node for problem in new_faults(graph, after) for node in problem.nodes}
            if len(suspects) > _MOST_NODES:
                suspects = [node for node in suspects if node.id in blamed] or suspects
            suspects = _rewritten(graph, after, suspects) or suspects
        return [source[node.id] for node in suspects] if len(suspects) <= _MOST_NODES or start else []

    def ways_round(self, guilty: Part) -> list[tuple[str, str]]:
        """It is tried on the whole graph. Another pass may go on to make the same mistake."""
        tool = self.step.tool
        if self.step.is_dump or guilty.own_name == LOAD:
            return []
        if tool is None:
            return [("Way round", f"Leave out `{guilty.name}`.")]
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
                return [("Way round", f"{theirs and f'`{theirs}`, or '}{ours}. {then}")]
            off.append(self.first_guilty(rest))
        return [("Way round", f"None was found: the fault stays with `{guilty.name}` switched off.")]


def _rewritten(before: Graph, after: Graph, nodes: list[Node]) -> list[Node]:
    """Not those that only read another value now, because the node that gave it was replaced."""
    dialect = dialect_of(before)

    def is_replaced(node: Node) -> bool:
        twin = after.by_id.get(node.id)
        has_bodies = dialect.control(before, node) is not None
        return twin is None or twin.op != node.op or (twin.attrs != node.attrs and not has_bodies)

    def is_rewired(node: Node) -> bool:
        twin = after[node.id]
        if len(twin.inputs) != len(node.inputs) or twin.controls != node.controls:
            return True
        for old, new in zip(node.inputs, twin.inputs, strict=True):
            source = before[old.node]
            is_gone = is_replaced(source)
            if (is_gone or old != new) if dialect.traits(source).constant else (old != new and not is_gone):
                return True
        return False

    return [node for node in nodes if is_replaced(node) or is_rewired(node)]
