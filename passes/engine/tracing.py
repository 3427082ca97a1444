"""The steps of a pipeline, as data."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...graph import Graph
from ...graph.replay import Replay
from ...graph.wording import plain
from .specs import parse_pipeline
from .stage import Stage, run_stage


class TraceStep(NamedTuple):
    text: str
    nodes: tuple[str, ...]
    """The names of the nodes that the step mentions or edits."""
    kind: str
    """A word such as `visit` or `phase`; `failure` if the pass stopped here."""
    depth: int
    """How many phases are open around the step."""
    stage: str


def trace(graph: Graph, passes: str | Iterable[str]) -> list[TraceStep]:
    """Run passes with recording on, and return every step. A pass that fails ends the list."""
    return [step for stage in recorded_stages(graph, passes) for step in steps_of(stage)]


def recorded_stages(graph: Graph, passes: str | Iterable[str]) -> Iterator[Stage]:
    for spec in parse_pipeline(passes):
        stage = run_stage(graph, spec, record=True)
        yield stage
        if stage.failure:
            return
        graph = stage.after


def steps_of(stage: Stage) -> Iterator[TraceStep]:
    replay = Replay(stage.before, stage.journal)
    for number, step in enumerate(replay.steps, 1):
        replay.seek(number)
        names = tuple(map(replay.name_of, replay.focus(number)[0]))
        yield TraceStep(plain(replay.sentence(number)), names, step.kind, step.depth, stage.name)
