"""Checks one step of a pipeline, run whole: by fast runs where those settle it, or else by verification."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..dialects import dialect_of
from ..dialects.effects import effect_of
from ..graph import Graph, Narrator, Node, PasslensError
from ..graph.dialect import PLAIN, EffectLevel, Feature
from ..graph.functions import reachable_functions
from ..graph.wording import counted
from ..passes.verification import verify
from ..runtime.proof import prove
from ..runtime.pruning import default_fetches
from ..runtime.verification.scope import nodes_in_scope
from .cutting import operations
from .drift import aligned, is_computed
from .examples import Example, draws, steered, tuned
from .judging import LARGE, Command, Fault, Judge, Validity, Verification, invalidity
from .pipeline import Failure, Pipeline, Step
from .recordings import Recording, Runner, runs_whole

_MOST_STEERED, _MOST_STEPPED, _MOST_TUNED, _FEWEST_RUNS = 120, 24, 81, 4
_LARGEST_TRIED, _GROWTH = 2**20, 64
_STEPS, _STEPS_PER_NODE = 5_000, 12


class Case(NamedTuple):
    """A step that went wrong, and how to see that again."""

    step: Step
    fault: Fault
    example: Example
    judge: Judge


class Agreement(NamedTuple):
    words: str
    is_doubtful: bool = False
    nodes: tuple[Node, ...] = ()


class Checker:
    def __init__(self, feeds: dict[str, Any], narrator: Narrator) -> None:
        self.feeds, self.narrator = feeds, narrator
        self.pipeline, self.runner = Pipeline(narrator), Runner(narrator)

    def check_by(self, command: Command, example: Example, graph: Graph, step: Step) -> Case | Agreement:
        after, command.has_skipped = self.pipeline.apply(graph, step.parts), False
        if isinstance(after, Failure):
            return Case(step, Fault.failing("the pass fails", after.message), example, command)
        if after is not graph and (fault := command(graph, after, example)):
            return Case(step, fault, example, command)
        return Agreement(f"The test {'skips it' if command.has_skipped else 'passes'}.", command.has_skipped)

    def check(self, graph: Graph, step: Step) -> Case | Agreement:
        after = self.pipeline.apply(graph, step.parts)
        if after is graph:
            return Agreement("It changes nothing.")
        is_failed = isinstance(after, Failure)
        if fault := Fault.failing("the pass fails", after.message) if is_failed else invalidity(graph, after):
            example = self.ordinary_example(graph)
            return Case(step, fault, example, Validity(self.runner, graph, example))
        assert isinstance(after, Graph)
        if unverifiable := step.assumptions.unverifiable:
            return Agreement(f"{unverifiable}.", is_doubtful=True)
        before = assumed(graph, step)
        feeds = Example({**self.feeds, **step.assumptions.feeds}).feeds_for(before)
        quickly = self.check_whole if runs_whole(before) else self.check_by_coverage
        return quickly(before, after, step, feeds) or self.check_stepwise(before, after, step, feeds)

    def check_whole(
        self, before: Graph, after: Graph, step: Step, feeds: dict[str, Any]
    ) -> Case | Agreement | None:
        """Fast runs in the framework's runtime. They settle a large graph if they enter all its bodies."""
        runner, judge = self.runner, Judge(self.runner)
        drawn = runner.usable(before, list(draws(before, feeds)))
        if not drawn:
            return None
        aimed = list(islice(steered(before, drawn[0], feeds), _MOST_STEERED))
        examples = (*drawn[:2], *runner.usable(before, [[each] for each in aimed]), *drawn[2:])
        if found := judge.first_fault(before, after, examples):
            return Case(step, *found, judge)
        if (
            len(before.by_id) <= LARGE
            or not runs_whole(after)
            or not self.enters_all_bodies(before, examples)
        ):
            return None
        return self.agreement(before, after, examples, "every node")

    def enters_all_bodies(self, graph: Graph, examples: Sequence[Example]) -> bool:
        left = set(reachable_functions(graph, graph.nodes()))
        for example in examples[:_MOST_STEPPED]:
            if left:
                left -= {graph[each.node].function for each in self.runner.record(graph, example).firings}
        return not left

    def check_by_coverage(
        self, before: Graph, after: Graph, step: Step, feeds: dict[str, Any]
    ) -> Case | Agreement | None:
        """For a large graph with no state: a few stepped runs that between them reach every changed node."""
        dialect = dialect_of(before)
        is_pure = not any(_outlasts_a_run(before, node) for node in before.all_nodes())
        if len(before.by_id) <= LARGE or not is_pure or Feature.EXECUTION not in dialect.features:
            return None
        matched, fetches = aligned(before, after), default_fetches(before)
        if prove(before, matched, before.info.wanted(), feeds, self.narrator).proved:
            return None
        computing = (
            node
            for node in operations(before, nodes_in_scope(before, fetches))
            if dialect.traits(node) is PLAIN
        )
        changed = {node.id for node in rewritten(before, matched, list(computing))}
        if not (examples := self.covering(before, changed, feeds)):
            return None
        judge = Judge(self.runner)
        if found := judge.first_fault(before, after, examples):
            return Case(step, *found, judge)
        return self.agreement(before, after, examples, "every changed node")

    def covering(self, graph: Graph, wanted: set[int], feeds: dict[str, Any]) -> tuple[Example, ...]:
        """Examples that run all of `wanted`, or none."""
        chosen, left = [], set(wanted)
        for example, run in _bounded_runs(graph, feeds, self.narrator):
            reached = left & {firing.node for firing in run.firings}
            if reached or len(chosen) < _FEWEST_RUNS:
                chosen.append(example)
                left -= reached
            if not left and len(chosen) >= _FEWEST_RUNS:
                break
        return () if left else tuple(chosen)

    def agreement(
        self, before: Graph, after: Graph, examples: tuple[Example, ...], reached: str
    ) -> Agreement | None:
        """None if some output was not computed, and so not compared."""
        results = [*self.runner.outputs(before, examples), *self.runner.outputs(after, examples, before)]
        if all(not isinstance(each, str) and all(map(is_computed, each.values())) for each in results):
            return Agreement(
                f"Same outputs, but for rounding, in {counted(len(examples), 'run')} that reach {reached}."
            )
        return None

    def check_stepwise(
        self, before: Graph, after: Graph, step: Step, feeds: dict[str, Any]
    ) -> Case | Agreement:
        verdict = verify(before, aligned(before, after), feeds=feeds, narrator=self.narrator)
        if verdict.outcome != "differs":
            words = verdict.summary.removeprefix("Inconclusive: ")
            return Agreement(words, verdict.outcome == "inconclusive", verdict.subjects)
        example = (
            Example.of(verdict.counterexample) if verdict.counterexample else self.ordinary_example(before)
        )
        judge = Judge(self.runner)
        if fault := judge(before, after, example):
            return Case(step, fault, example, judge)
        fault = Fault("differs", verdict.summary.partition(": ")[2].rstrip("."))
        return Case(step, fault, example, Verification(self.runner))

    def ordinary_example(self, graph: Graph) -> Example:
        return ordinary_example(graph, self.feeds, self.runner)


def _bounded_runs(
    graph: Graph, feeds: Mapping[str, Any], narrator: Narrator
) -> Iterator[tuple[Example, Recording]]:
    """Stepped runs that end well. Drawn sizes and scales can explode, so a huge value stops one."""
    forms = [form for each in islice(draws(graph, feeds), _FEWEST_RUNS) for form in each[::2]]
    knobs = islice(tuned(forms[1], feeds), _MOST_TUNED) if len(graph.by_id) > LARGE else ()
    weights = (dialect_of(graph).constant_value(node) for node in graph.all_nodes())
    largest = max([_LARGEST_TRIED, *(math.prod(each.shape.dims or ()) for each in weights if each)])
    fetches = default_fetches(graph, keeps_variables=bool(graph.info.checkpoint))
    for example in [*knobs, *forms, *islice(steered(graph, forms[0], feeds), _MOST_STEPPED)]:
        fed = sum(map(np.size, example.feeds.values()))
        settings = replace(
            example.settings_for(graph, fetches), max_steps=_STEPS_PER_NODE * len(graph.by_id) + _STEPS
        )
        run = Recording(graph, settings, narrator, max(largest, _GROWTH * fed))
        if not isinstance(run.outputs, str):
            yield example, run


def _outlasts_a_run(graph: Graph, node: Node) -> bool:
    """Whether it is a variable or has a side effect, so that the outputs do not tell the whole story."""
    traits = dialect_of(graph).traits(node)
    return (traits.weight and not traits.constant) or effect_of(graph, node).level == EffectLevel.EFFECT


def ordinary_example(graph: Graph, feeds: Mapping[str, Any], runner: Runner) -> Example:
    """Small numbers, on which the graph runs if it does on any that are drawn."""
    if Feature.EXECUTION not in dialect_of(graph).features:
        return Example({})
    drawn = list(islice(draws(graph, feeds), 3))
    if runs_whole(graph):
        return next(iter(runner.usable(graph, drawn)), drawn[0][0])
    with suppress(PasslensError):
        for example, _ in _bounded_runs(graph, feeds, runner.narrator):
            return example
    return drawn[0][0]


def assumed(graph: Graph, step: Step) -> Graph:
    """The graph as it is for the runs in which the step promises the same results."""
    assumptions = step.assumptions
    graph = assumptions.narrow(graph) if assumptions.narrow else graph
    return graph.fork(fetches=assumptions.fetches) if assumptions.fetches else graph


def rewritten(before: Graph, after: Graph, nodes: list[Node]) -> list[Node]:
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
