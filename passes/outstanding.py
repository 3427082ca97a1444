"""Which of a stage's warnings still hold at the end of its pipeline.

A finding of `check` that a fix left holds while `check` still has one of its kind. Any other warning holds
until a fix, or a pass that narrows what is wanted, removes the node that it is about and all that was made
from it. An optimizer that removes the node may well keep the trouble, as when that is a dropped update.
"""

from ..dialects import dialect_of
from ..graph import Graph, Problem
from ..graph.reach import reach
from .check import problems_of
from .engine.pipeline import PipelineResult
from .engine.stage import Stage


def outstanding(result: PipelineResult, stage: Stage) -> list[Problem]:
    """The stage's problems, less the warnings that later stages have dealt with."""
    later = [
        each for each in result.stages[result.stages.index(stage) + 1 :] if each.after is not each.before
    ]
    if not later or all(problem.severity != "warning" for problem in stage.problems):
        return stage.problems
    faults, remaining = set(), set()
    if stage.spec.definition.is_fix:
        faults = {problem.code for problem in problems_of(stage.after)}
        remaining = {problem.code for problem in problems_of(result.graph)}

    def holds(problem: Problem) -> bool:
        if problem.code in faults:
            return problem.code in remaining
        if not problem.nodes or problem.nodes[0] not in stage.after or _lives_on(problem.nodes[0], later):
            return True
        others = [node for node in problem.nodes[1:] if node in stage.after and _lives_on(node, later)]
        return not _upstream(stage.after, problem.nodes[0]).issuperset(others) if others else False

    return [problem for problem in stage.problems if problem.severity != "warning" or holds(problem)]


def falls_short(result: PipelineResult, stage: Stage) -> bool:
    """`Stage.falls_short`, by the problems that still hold."""
    return stage.falls_short and any(problem.severity != "note" for problem in outstanding(result, stage))


def _lives_on(node_id: int, stages: list[Stage]) -> bool:
    """A node that has become a mere copy of its input, as a Merge does under `pin`, does not."""
    heirs = {node_id}
    for stage in stages:
        before, after, traits = stage.before, stage.after, dialect_of(stage.after).traits
        kept = {
            n for n in heirs if n in after and (after[n].op == before[n].op or not traits(after[n]).forwards)
        }
        if gone := {node for node in heirs if node not in after}:
            kept.update(new for new in stage.changes.added if not gone.isdisjoint(after[new].origins))
        if not kept:
            return bool(gone) and not (stage.spec.definition.is_fix or stage.spec.definition.assumes)
        heirs = kept
    return True


def _upstream(graph: Graph, node_id: int) -> set[int]:
    """A message names these to explain its subject, and they may well outlast it."""
    return reach([node_id], lambda node: graph[node].producers())
