"""From a fault back to the stage, and the step in it, that brought it in."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from dash import html

from ...graph import Graph, Problem
from ...passes.check import problems_of
from ...passes.dumps.sequences import either, shared_with
from ...passes.engine.stage import Stage, run_stage
from ...views.provenance import BreakingEdit, breaking_edit, nearest_of
from ..shell.view import View
from ..shell.widgets import button, prose, selects

MOST_NODES_BISECTED = 10_000
"""Bisecting checks or runs the graph a dozen times, and a panel waits for it."""

_culprits: WeakKeyDictionary[Stage, dict[Any, BreakingEdit | None]] = WeakKeyDictionary()


def identity(problem: Problem) -> tuple[Any, ...]:
    """What stays the same when a problem is found again, in other words or at another stage."""
    return problem.code, problem.nodes[:1]


class _HasProblem(NamedTuple):
    """A test of a graph, which can also be a key."""

    sought: tuple[Any, ...]

    def __call__(self, graph: Graph) -> bool:
        return self.sought in map(identity, problems_of(graph))


def has_errors(graph: Graph) -> bool:
    return any(problem.severity == "error" for problem in problems_of(graph))


def origin(view: View, problem: Problem) -> html.P | None:
    """Nothing for a problem that came with the file."""
    is_in = _HasProblem(identity(problem))
    if not is_in(view.graph) or is_in(view.input_graph):
        return None
    at = bisect_left(view.stages, True, key=lambda stage: is_in(stage.after))
    stage = view.stages[at]
    step = problem_button(stage, at + 1, problem)
    # One error can hide another, so a stage that was given a broken graph is not blamed.
    was_broken = has_errors(stage.before)
    text = f"It first shows after `{stage.name}`. " if was_broken else f"`{stage.name}` brought this in. "
    if unread := shared_with(stage):
        text = (
            f"It first shows after `{stage.name}`, but may come from {either(unread)}, which cannot be read. "
        )
    return html.P([*prose(text), step], className="origin")


def problem_button(stage: Stage, number: int, problem: Problem) -> html.Button | None:
    ends = (end for edge in problem.path for end in (edge.src, edge.dst))
    return step_button(stage, number, [*problem.nodes, *ends], _HasProblem(identity(problem)))


def step_button(
    stage: Stage,
    number: int,
    node_ids: Iterable[int],
    has_fault: Callable[[Graph], bool | None] | None = None,
) -> html.Button | None:
    """Opens the debugger at the edit that brought in a fault, which shows at `node_ids`."""
    near = tuple(node_ids)
    if has_fault and (culprit := _culprit(stage, near, has_fault)):
        node, step = culprit.node, culprit.step
        title = "The step that brings the fault in" if culprit.is_exact else "The likeliest of a few steps"
    elif (node := nearest_edit(stage, near)) is not None:
        step, title = f"edit:{node}", "The stage's nearest edit, here or upstream"
    else:
        return None
    leaves = dict.fromkeys(("mode", "example", "only", "problem", "dialog"))
    props = selects([] if node is None else [node], stage=number, step=step, detail="changes", **leaves)
    return button("Go to the edit", props | {"title": title})


def _culprit(
    stage: Stage, near: tuple[int, ...], has_fault: Callable[[Graph], bool | None]
) -> BreakingEdit | None:
    if len(stage.before.by_id) > MOST_NODES_BISECTED:
        return None
    known, key = _culprits.setdefault(stage, {}), (near, has_fault)
    if key not in known:
        known[key] = breaking_edit(run_stage(stage.before, stage.spec, record=True), has_fault, near)
    return known[key]


def nearest_edit(stage: Stage, node_ids: Iterable[int]) -> int | None:
    """The first of these nodes that the stage edited, or else the nearest such node that feeds them."""
    changes = stage.changes
    return nearest_of({*changes.added, *changes.changed, *changes.removed}, stage.after, node_ids)
