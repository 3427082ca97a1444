"""From a pipeline that breaks a graph to the pass, the nodes and a reproducer.

1. Each pass that the user named is run whole and checked. The first that is wrong gives an example.
2. If it is another tool, its own passes and rules are bisected on that example.
3. Delta debugging finds which earlier passes the guilty one needs in order to go wrong.
4. The values of both graphs are compared, and the graph is shrunk around the first that differs.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..dialects.ports import existing_output
from ..graph import SILENT, Graph, Narrator, PasslensError
from ..graph.wording import counted
from ..passes.dumps.pruning import pruning_between
from ..passes.dumps.sequences import Unread, open_sequences
from ..passes.engine.specs import PassSpec, parse_pipeline
from ..runtime.running import names
from .checking import Agreement, Case, Checker
from .examples import Example, by_value_name
from .inquiry import MOST_NODES, Inquiry
from .judging import Command, usual_suffix
from .pipeline import Failure, Part, Step, steps_of
from .report import Culprit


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
    graph, unread = sequence.first(), sequence.unread_at_start
    return find_culprit(graph, sequence.stages, specs, unread=unread, fetches=fetches, feeds=feeds)


def find_culprit(
    graph: Graph,
    dumps: Sequence[PassSpec],
    specs: Sequence[PassSpec],
    *,
    unread: Sequence[Unread] = (),
    fetches: str | Iterable[str] = (),
    feeds: Mapping[str, Any] | None = None,
    test: str = "",
    narrator: Narrator = SILENT,
    announce: Callable[[str], None] = lambda text: None,
) -> Culprit:
    """`unread` are the dumps before `graph`, and `test` is a shell command that judges each file."""
    if not (dumps or specs or unread):
        raise PasslensError("there is nothing to bisect: name some passes, or give a folder of dumps")
    for tensor in names(fetches):
        existing_output(graph, tensor)
    graph = graph.fork(fetches=names(fetches)) if fetches else graph
    checker = Checker(by_value_name(graph, feeds or {}), narrator)
    steps = steps_of(dumps, specs)
    if not unread:
        return _search(graph, steps, checker, test, announce)
    later = [("The stages after it", _search(graph, steps, checker, test, announce).summary)] if steps else []
    return _unreadable(unread[0].name, unread[0].problem.message, later)


def _unreadable(name: str, why: str, evidence: list[tuple[str, str]], *parts: Part) -> Culprit:
    """There is no graph to compare, so there are no nodes to blame and no reproducer."""
    return Culprit("fails", f"Fails at `{name}`. {why}", (name,), evidence=tuple(evidence), parts=parts)


def _search(
    graph: Graph, steps: list[Step], checker: Checker, test: str, announce: Callable[[str], None]
) -> Culprit:
    command = Command(checker.runner, test, usual_suffix(graph)) if test else None
    example = checker.ordinary_example(graph) if command else Example({})
    if command and not command.accepts(graph, example):
        return Culprit("inconclusive", "Inconclusive: the test does not pass on the original graph.")
    source, agreements = graph, {}
    for count, step in enumerate(steps):
        announce(f"Checking {step.spec.name}")
        result = checker.pipeline.apply(graph, step.parts)
        if step.is_dump and isinstance(result, Failure):
            earlier = [(each.spec.name, agreement.words) for each, agreement in agreements.items()]
            return _unreadable(step.spec.name, result.message, earlier, *step.parts)
        if command:
            found = checker.check_by(command, example, graph, step)
        elif step.is_dump and isinstance(result, Graph) and (pruning := pruning_between(graph, result)):
            graph = graph.fork(fetches=pruning.fetches)
            found = checker.check(graph, step) if pruning.fetches else None
            found = found if isinstance(found, Case) else Agreement(pruning.doubt, True, pruning.dropped)
        else:
            found = checker.check(graph, step)
        if isinstance(found, Case):
            inquiry = Inquiry(checker, graph if step.is_dump else source, steps[:count], found)
            doubts = [(f"In doubt: {s.spec.name}", a.words) for s, a in agreements.items() if a.is_doubtful]
            return inquiry.run(doubts, announce)
        assert isinstance(result, Graph)
        agreements[step], graph = found, result
        source = graph if step.is_dump else source
    evidence = tuple((step.spec.name, each.words) for step, each in agreements.items())
    for step, each in agreements.items():
        if each.is_doubtful:
            summary = f"Inconclusive at `{step.spec.name}`: {each.words}"
            nodes = tuple(node.name for node in each.nodes[:MOST_NODES])
            return Culprit("inconclusive", summary, (step.spec.name,), nodes, evidence=evidence)
    stages = counted(sum(len(step.parts) for step in steps), "stage")
    return Culprit("same", f"Same: no fault was found in {stages}.", evidence=evidence)
