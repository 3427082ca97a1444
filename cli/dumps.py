"""A folder of dumps, or a log, where a subcommand takes one graph."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from ..dialects import dialect_of
from ..formats.loading import default_graph, is_one_file
from ..formats.sources.finding import find_series
from ..graph import Graph, PasslensError, Problem
from ..graph.wording import listed
from ..passes.dumps.search import Dumped, errors_by_stage, later_error
from ..passes.dumps.sequences import GraphSequence, Unread, readable_first, shared_with
from ..passes.engine.stage import Stage, run_stage
from .terminal import say, say_problem, say_problems_in

_COUNTS = ("nodes", "added", "removed", "changed")


class Opened(NamedTuple):
    """A plain model has no stages."""

    first: Graph
    first_name: str = ""
    stages: tuple[Stage, ...] = ()
    unread: tuple[Unread, ...] = ()
    """The dumps before the first graph."""

    @property
    def is_sequence(self) -> bool:
        return bool(self.stages or self.unread)

    @property
    def is_damaged(self) -> bool:
        return bool(self.unread) or any(stage.failure for stage in self.stages)

    def last_graph(self) -> Graph:
        if self.stages and (failure := self.stages[-1].failure):
            raise PasslensError(
                f"there is no graph after the last stage, {self.stages[-1].name}. {failure.message}"
            )
        return self.stages[-1].after if self.stages else self.first


def open_graph_or_dumps(path: str) -> Opened:
    """Of several sequences, the one that the app opens on. A recording of one run is a plain model."""
    series = find_series([path])
    if all(len(each.snapshots) == 1 for each in series):
        return Opened(default_graph(series, Path(path).name))
    sequence, *others = readable_first(list(map(GraphSequence, series)))
    if sequence.dump_count == 1 or (
        is_one_file(series, sequence.first()) and not dialect_of(sequence.first()).is_only_read
    ):
        return Opened(default_graph(series, Path(path).name))
    if others:
        text = f"This is {sequence.name}. The app also lists {listed([each.name for each in others])}."
        say_problem(Problem("note", "several-graphs", text), sys.stderr)
    stages: list[Stage] = []
    for spec in sequence.stages:
        stages.append(run_stage(stages[-1].after if stages else sequence.first(), spec))
    return Opened(sequence.first(), sequence.first_name, tuple(stages), sequence.unread_at_start)


def say_problems_of_stages(opened: Opened) -> None:
    named = [(each.name, [each.problem]) for each in opened.unread]
    for name, problems in (*named, *((stage.name, stage.problems) for stage in opened.stages)):
        say_problems_in(name, (problem for problem in problems if problem.severity != "note"))


def stage_to_check(opened: Opened) -> tuple[str, Graph, list[Problem]]:
    """The first stage that has an error, or else the last. If it has no graph, the problems say why."""
    if not opened.is_sequence:
        return "", opened.first, []
    graphs = [(opened.first_name, opened.first), *((stage.name, stage.after) for stage in opened.stages)]
    found = list(errors_by_stage(Dumped(*opened)))
    if not found or not found[0].is_unreadable:
        return *graphs[found[0].number if found else -1], []
    number, name, problem = found[0]
    return name, graphs[number][1], [problem._replace(message=f"{problem.message} {later_error(found)}")]


def stage_rows(opened: Opened) -> list[dict[str, Any]]:
    """The nodes of function bodies count too, and arguments and results do not. None is not known."""
    rows = [_failed_row(each.name, each.problem) for each in opened.unread]
    counts = dict.fromkeys(_COUNTS[1:], None if opened.unread else 0)
    rows.append({"name": opened.first_name, "nodes": opened.first.total_size(), **counts})
    for stage in opened.stages:
        rows.append(_failed_row(stage.name, stage.failure) if stage.failure else _row(stage))
    return rows


def _failed_row(name: str, failure: Problem) -> dict[str, Any]:
    return {"name": name, **dict.fromkeys(_COUNTS), "error": failure.message}


def _row(stage: Stage) -> dict[str, Any]:
    changes = stage.changes
    kinds = {
        "added": changes.added.values(),
        "removed": changes.removed.values(),
        "changed": [new for _, new in changes.changed.values()],
    }
    counts = {kind: sum(not node.is_implicit for node in nodes) for kind, nodes in kinds.items()}
    includes = {"includes": list(shared_with(stage))} if shared_with(stage) else {}
    return {"name": stage.name, "nodes": stage.after.total_size(), **counts, **includes}


def say_stages(opened: Opened) -> None:
    rows, group = stage_rows(opened), ""
    width = max(len(row["name"]) for row in rows)
    say(f"  {'stage':{width}}" + "".join(f"{title:>9}" for title in _COUNTS))
    for row, stage in zip(rows, (*[None] * (len(opened.unread) + 1), *opened.stages), strict=True):
        if stage and stage.spec.definition.is_quiet and not (stage.changes or stage.problems):
            continue
        if stage and stage.spec.group != group:
            say(group := stage.spec.group)
        counts = "".join(f"{'?':>9}" if row[key] is None else f"{row[key]:9,}" for key in _COUNTS)
        remark = f"  together with {listed(row['includes'])}" if "includes" in row else ""
        say(f"  {row['name']:{width}}{counts}{'  failed' if 'error' in row else remark}")
