"""Runs any subset of a pipeline's stages. Another tool's own passes are switched on and off in that tool."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..graph import Graph, Narrator, PasslensError
from ..isolation.worker import ForeignError
from ..passes.engine import Assumptions
from ..passes.engine.specs import PassSpec
from ..passes.engine.stage import run_stage
from ..passes.foreign.stages import LOAD, ToolRun, ToolStage

_KEPT_RESULTS = 6


class Step(NamedTuple):
    """One pass as the user typed it, or one dump."""

    spec: PassSpec
    position: int
    """How many stages come before its first."""
    tool: ToolRun | None = None
    is_dump: bool = False

    @property
    def parts(self) -> "list[Part]":
        return [Part(self, name) for name in ((LOAD, *self.tool.names) if self.tool else ("",))]

    @property
    def assumptions(self) -> Assumptions:
        return self.spec.assumptions()


class Part(NamedTuple):
    """One stage: a step, or one of a tool's own passes and rules."""

    step: Step
    own_name: str = ""

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.step.spec.name, self.own_name)))

    @property
    def number(self) -> int:
        return self.step.position + self.step.parts.index(self) + 1


class Failure(NamedTuple):
    """A pass gave no result."""

    message: str


def steps_of(dumps: Sequence[PassSpec], specs: Sequence[PassSpec]) -> list[Step]:
    steps = [Step(spec, at, is_dump=True) for at, spec in enumerate(dumps)]
    for at, spec in enumerate(specs, len(dumps)):
        if not isinstance(stage := spec.definition.function, ToolStage):
            steps.append(Step(spec, at))
        elif not stage.count:
            steps.append(Step(spec.whole or spec, at, stage.run))
    return steps


def switched_on(step: Step, parts: Iterable[Part]) -> frozenset[str]:
    """The tool's own names for those parts. A rule needs the pass that applies it."""
    names = {part.own_name for part in parts if part.step == step}
    known = step.tool.optimizer.passes(step.tool.level) if step.tool else ()
    return frozenset(names.union(each.within for each in known if each.name in names))


class Pipeline:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._run = lru_cache(_KEPT_RESULTS)(self._run_step)
        self._encoded = lru_cache(2)(lambda encode, graph: encode(graph))

    def apply(self, graph: Graph, parts: Collection[Part]) -> Graph | Failure:
        for step in sorted({part.step for part in parts}, key=lambda step: step.position):
            result = self._run(graph, step, switched_on(step, parts))
            if isinstance(result, Failure):
                return result
            graph = result
        return graph

    def _run_step(self, graph: Graph, step: Step, on: frozenset[str]) -> Graph | Failure:
        self._waiting()
        if not step.spec.definition.applies_to(graph) and step.spec.definition.kind == "rewrite":
            raise PasslensError(run_stage(graph, step.spec).problems[-1].message)
        if step.tool:
            return self._run_tool(graph, step.tool, on)
        stage = run_stage(graph, step.spec)
        if stage.failure and stage.failure.code == "unusable-input":
            raise PasslensError(stage.failure.message)
        return Failure(stage.failure.message) if stage.failure else stage.after

    def _run_tool(self, graph: Graph, tool: ToolRun, on: frozenset[str]) -> Graph | Failure:
        optimizer = tool.optimizer
        off = frozenset(each.name for each in optimizer.passes(tool.level)) - on
        try:
            result = optimizer.run(self._encoded(optimizer.encode, graph), tool.level, off, self._waiting)
        except ForeignError as error:
            return Failure(str(error))
        return optimizer.decode(result, graph)

    def _waiting(self) -> None:
        """It raises if the user has cancelled."""
        self._narrator.step("Running a pass.")
