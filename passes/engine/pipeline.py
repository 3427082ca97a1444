"""Runs passes one after another."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...dialects.ports import existing_output
from ...graph import Graph, Problem
from ...graph.collector import collector_paused
from ...graph.display import renderers
from .specs import parse_pipeline
from .stage import Stage, run_stage


@dataclass(eq=False)
class PipelineResult:
    """The stages that ran. A stage that failed is the last."""

    source: Graph
    stages: list[Stage]

    @property
    def graph(self) -> Graph:
        """The graph after the last stage that succeeded."""
        return self.stages[-1].after if self.stages else self.source

    @property
    def problems(self) -> list[Problem]:
        return [problem for stage in self.stages for problem in stage.problems]

    @property
    def failure(self) -> Problem | None:
        return self.stages[-1].failure if self.stages else None

    def _repr_html_(self) -> str:
        return renderers["pipeline"](self)


def run_pipeline(graph: Graph, passes: str | Iterable[str], *, fetches: Iterable[str] = ()) -> PipelineResult:
    """Run passes, each spelled `NAME` or `NAME{key=value}`. `graph` itself never changes.

    Rewrites keep the tensors named in `fetches` fetchable.
    """
    if wanted := (fetches,) if isinstance(fetches, str) else tuple(fetches):
        for tensor in wanted:
            existing_output(graph, tensor)
        graph = graph.fork(fetches=wanted)
    result = PipelineResult(graph, [])
    with collector_paused():  # Once for all stages, or it would walk each one's graph before the next.
        for spec in parse_pipeline(passes):
            result.stages.append(run_stage(result.graph, spec))
            if result.failure:
                break
    return result
