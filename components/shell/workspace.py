"""All that a server holds: its files, its plugins, and bounded caches of what it has computed."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from flask import current_app

from ...graph import Graph
from ...graph.cache import Footprint, SharedCache
from ...graph.replay import Replay
from ...passes.dumps.sequences import Unread
from ...passes.engine.plugins import Plugin
from ...passes.engine.specs import PassSpec
from ...passes.engine.stage import Stage, run_stage
from ...views.debugger.timeline import Timeline
from .activity import current_activity
from .files import Files
from .traffic import Traffic

# Weights are in nodes and journal entries, with a floor that bounds the number of tiny entries.
# The bytes of the files behind them are counted apart, by their footprints.
_FLOOR = 500


@dataclass(frozen=True, eq=False)
class Source:
    """Something that the `graph` parameter can name."""

    key: Hashable
    """Equal for two sources only if their graphs and stages are."""
    title: str
    load: Callable[[], Graph]
    stages: tuple[PassSpec, ...] = ()
    """Stages that come with it, before the user's own passes."""
    first_name: str = "input"
    passes: str | None = None
    """The pipeline to start with, if not the default preset."""
    opening_stage: str = ""
    """The name of the pass to open on, if not the first."""
    sides: tuple[str, ...] = ()
    """What to call the two panes of its last stage, if not Before and After."""
    unread: tuple[Unread, ...] = ()
    """The dumps before its first graph, which cannot be read."""


def _stage_weight(stage: Stage) -> int:
    own_nodes = 0 if stage.after is stage.before else len(stage.after.by_id)
    return (
        _FLOOR
        + len(stage.before.by_id) // 2
        + own_nodes
        + len(stage.journal.edits)
        + len(stage.journal.steps)
    )


def _files_of(stage: Stage) -> list[Footprint]:
    return [stage.before.info.footprint, stage.after.info.footprint]


class Workspace:
    def __init__(
        self, plugins: Iterable[str | Path] = (), lessons: Iterable[str | Path] = (), passes: str = ""
    ) -> None:
        self.files = Files()
        self.traffic = Traffic()
        self.opening_passes = passes
        """The pipeline given on the command line, for a URL that names no graph."""
        self.plugins = [Plugin(path) for path in plugins]
        self.lesson_folders = [Path(folder) for folder in lessons]
        self._graphs: SharedCache[Graph] = SharedCache(
            500_000, lambda graph: _FLOOR + len(graph.by_id), lambda graph: [graph.info.footprint]
        )
        self._stages: SharedCache[Stage] = SharedCache(2_000_000, _stage_weight, _files_of)
        self._recordings: SharedCache[tuple[Stage, Timeline]] = SharedCache(
            2_000_000, lambda entry: 4 * _FLOOR + _stage_weight(entry[0]), lambda entry: _files_of(entry[0])
        )

    def plugin_version(self) -> str:
        """Load any plugin that has been saved. The result changes when one has."""
        for plugin in self.plugins:
            plugin.refresh()
        return ",".join(f"{plugin.version}{'!' if plugin.error else ''}" for plugin in self.plugins)

    def graph(self, source: Source) -> Graph:
        activity = current_activity()
        activity.begin(f"Reading {source.title}")
        return self._graphs.get(source.key, source.load, activity.check)

    def stages(self, source: Source, specs: Sequence[PassSpec]) -> list[Stage]:
        """Run what has not been run yet. The list ends at a failed stage that no dump follows."""
        activity, stages = current_activity(), []
        graph = self.graph(source)
        for count, spec in enumerate(specs, 1):
            if stages and stages[-1].failure and not spec.definition.is_dump:
                break
            activity.begin(f"Running {spec.name}")
            stage = self._stages.get(
                (source.key, *specs[:count]),
                lambda graph=graph, spec=spec: run_stage(graph, spec, watch=activity.watch),
                activity.check,
            )
            stages.append(stage)
            graph = stage.after
        return stages

    def finished_stages(self, source: Source, specs: Sequence[PassSpec]) -> list[Stage]:
        """The stages that are at hand without running anything."""
        stages = []
        while len(stages) < len(specs) and (
            stage := self._stages.peek((source.key, *specs[: len(stages) + 1]))
        ):
            stages.append(stage)
        return stages

    def recording(self, stage: Stage) -> tuple[Stage, Timeline]:
        """The same pass on the same graph, run again with recording on."""
        activity = current_activity()
        activity.begin(f"Recording {stage.name}")

        def record() -> tuple[Stage, Timeline]:
            recorded = run_stage(stage.before, stage.spec, record=True, watch=activity.watch)
            return recorded, Timeline(Replay(recorded.before, recorded.journal))

        return self._recordings.get((stage.before, stage.spec), record, activity.check)


def current_workspace() -> Workspace:
    return current_app.extensions["passlens"]
