"""What a URL asks for. The URL is the whole state, so one of these is made afresh for each request."""

import hashlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

# Python 3.11's own takes one lock for all instances, so one long pass would hold up every request.
from werkzeug.utils import cached_property

from ...dialects import dialect_of
from ...graph import Graph, Node, PasslensError
from ...graph.dialect import Feature
from ...passes.engine.presets import PRESETS
from ...passes.engine.spans import Span, combined, spans_of
from ...passes.engine.specs import PassSpec, applicable_specs, parse_pipeline
from ...passes.engine.stage import Stage
from ...teaching.samples import SAMPLES
from ...views.debugger.timeline import Timeline, is_number
from ...views.drawing.picture import Picture, ViewOptions
from ...views.neighbourhood import isolate
from ...views.options import LARGE
from ...views.provenance import follow
from .ids import parse_ids
from .workspace import Source, Workspace, current_workspace

MOST_NODES_ANALYSED_UNASKED = 300_000
_MOST_NODES_READ_AHEAD = 500_000
GROUPINGS = {"control": "Control structure", "device": "Device", "scope": "Name scope"}


class PaneSpec(NamedTuple):
    title: str
    graph: Graph
    key: Hashable
    """What, apart from the subject and the options, decides the picture."""
    draw: Callable[[ViewOptions], Picture]


@dataclass(frozen=True)
class Mode:
    name: str
    title: str
    panes: Callable[["View"], list[PaneSpec]]
    """One or two. The debugger steps in the last."""
    timeline: Callable[["View"], Timeline | None]
    """The run to step through, or None while the debugger is closed."""
    uses: tuple[str, ...] = ()
    """The URL parameters of its own on which the timeline depends."""
    offered: Callable[["View"], bool] = lambda view: True
    """Whether the header has a button for it while another mode is on show."""


# Modules add to these through `extensions`.
modes: dict[str, Mode] = {}
source_kinds: dict[str, Callable[["View", str], Source]] = {}


def digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class View:
    def __init__(self, state: Mapping[str, Any] | None, workspace: Workspace | None = None) -> None:
        self.state = {key: str(value) for key, value in (state or {}).items() if value is not None}
        self.workspace = workspace or current_workspace()

    def __getitem__(self, parameter: str) -> str:
        """A URL parameter; empty if absent."""
        return self.state.get(parameter, "")

    def number(self, parameter: str, default: int = 0) -> int:
        text = self[parameter]
        return int(text) if is_number(text) else default

    def but(self, **parameters: Any) -> "View":
        return View({**self.state, **parameters}, self.workspace)

    @cached_property
    def graph_key(self) -> str:
        first_named = next(iter(self.workspace.files.named), None)
        return self["graph"] or (f"file:{first_named}" if first_named else f"sample:{next(iter(SAMPLES))}")

    @cached_property
    def source(self) -> Source:
        kind, _, rest = self.graph_key.partition(":")
        if kind not in source_kinds:
            raise PasslensError(f"This link names a graph that does not exist: {self.graph_key}")
        return source_kinds[kind](self, rest)

    @cached_property
    def mode(self) -> Mode:
        return modes.get(self["mode"]) or modes["passes"]

    @property
    def passes_text(self) -> str:
        return self["passes"] or ("" if self["graph"] else self.workspace.opening_passes)

    @cached_property
    def plugin_version(self) -> str:
        return self.workspace.plugin_version()

    @cached_property
    def pipeline_key(self) -> str:
        """Changes with the graph, the passes or the plugins. Those load first, as they define passes."""
        return digest(self.plugin_version, self.source.key, [str(spec) for spec in self.specs])

    @cached_property
    def subject_key(self) -> str:
        """Changes with the stage as well."""
        return digest(self.pipeline_key, self.stage_number, *filter(None, [self.span]))

    @cached_property
    def own_specs(self) -> list[PassSpec]:
        """The passes that the user can edit. `passes=none` is the empty pipeline."""
        if self.passes_text:
            return [] if self.passes_text == "none" else parse_pipeline(self.passes_text)
        default = PRESETS["default"].passes if self.source.passes is None else self.source.passes
        return applicable_specs(default, self.input_graph) if default not in ("", "none") else []

    @cached_property
    def specs(self) -> list[PassSpec]:
        return [*self.source.stages, *self.own_specs]

    @cached_property
    def stages(self) -> list[Stage]:
        """The stages up to the one shown, run if need be. `stage` is a number, a name, `start` or `end`."""
        numbers = {span.name: span.positions.stop for span in reversed(self.spans)}
        numbers |= {spec.name: at for at, spec in reversed(list(enumerate(self.specs, 1)))}
        numbers["end"] = len(self.specs)
        wanted = self["stage"] if self["stage"] not in ("", "start") else self.source.opening_stage
        starts_quietly = self.source.stages and self.source.stages[0].definition.is_quiet
        unnamed = 0 if self._opens_on_overview or starts_quietly else 1
        count = numbers.get(wanted, unnamed)
        return self.workspace.stages(self.source, self.specs[: self.number("stage", count)])

    @property
    def _opens_on_overview(self) -> bool:
        """A model that has just been opened shows itself first. A link to a graph means its first stage."""
        is_new = self["stage"] == "start" or not (self["graph"] or self["stage"])
        has_own_stages = self.passes_text or self.source.stages or self.source.passes is not None
        return is_new and not (has_own_stages or self["step"] or self.graph_key.startswith("sample:"))

    @property
    def stage_number(self) -> int:
        """0 is the graph as it was opened."""
        return len(self.stages)

    @property
    def stage(self) -> Stage | None:
        return self.stages[-1] if self.stages else None

    @cached_property
    def spans(self) -> list[Span]:
        return spans_of(self.specs)

    @cached_property
    def span(self) -> Span | None:
        """The pass of several stages that is shown as a whole. Its name asks for that, and so does `end`."""
        if self["step"] or self.mode.name != "passes" or not self.stage or self.stage.failure:
            return None
        ending_here = (span for span in self.spans if span.positions.stop == self.stage_number)
        return next((span for span in ending_here if self["stage"] in ("end", span.name)), None)

    @property
    def compared(self) -> Stage | None:
        """What the two panes compare: the stage, or the whole pass that it ends."""
        return combined(self.span, self.stages[self.span.positions.start :]) if self.span else self.stage

    @cached_property
    def input_graph(self) -> Graph:
        return self.workspace.graph(self.source)

    @property
    def graph(self) -> Graph:
        """The graph after the stage shown."""
        return self.stage.after if self.stage else self.input_graph

    def step_in(self, timeline: Timeline) -> int:
        """With no `step`, a pass is shown because it failed, and so at its end."""
        return timeline.resolve(self["step"] or ("end" if self.mode.name == "passes" else "0"))

    def supports(self, feature: Feature) -> bool:
        return feature in dialect_of(self.input_graph).features

    @cached_property
    def finished_stages(self) -> list[Stage]:
        """Those of the whole pipeline that have been run so far."""
        finished = self.workspace.finished_stages(self.source, self.specs)
        return max(finished, self.stages, key=len)

    @property
    def has_stopped(self) -> bool:
        """Whether a failure keeps the rest of the pipeline from running."""
        done = self.finished_stages
        is_dump_next = len(done) < len(self.specs) and self.specs[len(done)].definition.is_dump
        return bool(done and done[-1].failure) and not is_dump_next

    @cached_property
    def listed_stages(self) -> list[int]:
        """What the pipeline lists and the arrows visit. A quiet stage is there only if it did something."""
        finished, listed = self.finished_stages, [0]
        for number, spec in enumerate(self.specs, 1):
            if number <= len(finished):
                stage = finished[number - 1]
                is_listed = not (spec.definition.is_quiet or self["quiet"]) or stage.changes or stage.problems
            else:
                is_listed = not spec.definition.is_quiet
            if is_listed or (number == self.stage_number and not self.span):
                listed.append(number)
        return listed

    @property
    def reads_every_dump(self) -> bool:
        """Most are read when needed. Where nodes are cloned, a node's history is the way to find it again."""
        graph = self.input_graph
        is_affordable = len(graph.by_id) * len(self.source.stages) <= _MOST_NODES_READ_AHEAD
        return bool(self["quiet"]) or (dialect_of(graph).clones_nodes and is_affordable)

    @property
    def is_large(self) -> bool:
        """Whether the picture should not wait for what is merely nice to have, such as `check`."""
        return len(self.input_graph.by_id) > LARGE

    @property
    def defers_analyses(self) -> bool:
        """Whether to start none unasked, as they would hold up browsing and triple the memory."""
        return len(self.input_graph.by_id) > MOST_NODES_ANALYSED_UNASKED and not self["analyse"]

    @cached_property
    def selection(self) -> tuple[int, ...]:
        return parse_ids(self["sel"])

    def selected_in(self, graph: Graph) -> list[Node]:
        """The selection, followed through the pipeline to one of its graphs."""
        return [graph[node_id] for node_id in follow(self.selection, graph, self.finished_stages)]

    def revealed_in(self, graph: Graph) -> list[int]:
        """One node is followed to only one, or a While would unfold the groups of all its old Enters."""
        ids = parse_ids(self["reveal"])
        return follow(ids, graph, self.finished_stages)[: 1 if len(ids) == 1 else None]

    def options_for(self, graph: Graph) -> ViewOptions:
        def followed(text: str) -> list[int]:
            return follow(parse_ids(text), graph, self.finished_stages)

        how, _, ids = self["only"].rpartition(":")
        function = self["function"]
        grouping: Any = self["group"] if self["group"] in GROUPINGS else None
        return ViewOptions(
            function="" if function == "/" else function if function in graph.functions else None,
            grouping=grouping,
            opened=frozenset(filter(None, self["open"].split(","))),
            closed=frozenset(filter(None, self["shut"].split(","))),
            reveal=tuple(dict.fromkeys([*self.revealed_in(graph), *parse_ids(self["stepped"])])),
            unfold_all=bool(self["unfold"]),
            simplify=bool(self["simple"]),
            only=isolate(graph, how, followed(ids)) or None,
            folds=tuple(filter(None, map(parse_ids, self["folds"].split(";")))),
        )
