"""A folder of dumps, or a log, where a subcommand takes one graph."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from ..dialects import dialect_of
from ..formats.faults import listed
from ..formats.loading import default_graph, is_one_file
from ..formats.sources.finding import find_series
from ..graph import Graph, Problem
from ..passes.dumps.sequences import GraphSequence
from ..passes.engine.stage import Stage, run_stage
from .terminal import say, say_problem


class Opened(NamedTuple):
    """A plain model has no stages."""

    first: Graph
    first_name: str = ""
    stages: tuple[Stage, ...] = ()

    @property
    def graphs(self) -> list[tuple[str, Graph]]:
        return [(self.first_name, self.first), *((stage.name, stage.after) for stage in self.stages)]


def open_graph_or_dumps(path: str) -> Opened:
    """Of several sequences, the one that the app opens on. A recording of one run is a plain model."""
    series = find_series([path])
    sequence = GraphSequence(series[0])
    if not sequence.stages or (
        is_one_file(series, sequence.first()) and not dialect_of(sequence.first()).is_only_read
    ):
        return Opened(default_graph(series, Path(path).name))
    if others := [each.name for each in series[1:]]:
        text = f"This is {sequence.name}. The app also lists {listed(others)}."
        say_problem(Problem("note", "several-graphs", text), sys.stderr)
    stages: list[Stage] = []
    for spec in sequence.stages:
        stages.append(run_stage(stages[-1].after if stages else sequence.first(), spec))
        for problem in (each for each in stages[-1].problems if each.severity != "note"):
            say_problem(problem, sys.stderr)
    return Opened(sequence.first(), sequence.first_name, tuple(stages))


def stage_rows(opened: Opened) -> list[dict[str, Any]]:
    """The nodes of function bodies count too, and arguments and results do not."""
    rows = [
        {
            "name": opened.first_name,
            "nodes": opened.first.total_size(),
            "added": 0,
            "removed": 0,
            "changed": 0,
        }
    ]
    for stage in opened.stages:
        changes = stage.changes
        kinds = {
            "added": changes.added.values(),
            "removed": changes.removed.values(),
            "changed": [new for _, new in changes.changed.values()],
        }
        counts = {kind: sum(not node.is_implicit for node in nodes) for kind, nodes in kinds.items()}
        rows.append({"name": stage.name, "nodes": stage.after.total_size(), **counts})
    return rows


def say_stages(opened: Opened) -> None:
    rows, group = stage_rows(opened), ""
    width = max(len(row["name"]) for row in rows)
    say(f"  {'stage':{width}}    nodes    added  removed  changed")
    for row, stage in zip(rows, (None, *opened.stages), strict=True):
        if stage and stage.spec.definition.is_quiet and not stage.changes:
            continue
        if stage and stage.spec.group != group:
            say(group := stage.spec.group)
        say(f"  {row['name']:{width}}" + "".join(f"{count:9,}" for count in list(row.values())[1:]))
