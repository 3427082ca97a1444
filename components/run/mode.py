"""The Run mode: one pane, with the debugger always open on it."""

from dataclasses import replace

from ...dialects import dialect_of
from ...graph import Graph
from ...graph.dialect import Feature
from ...passes.check import problems_of
from ...views.debugger.timeline import Timeline
from ...views.drawing.picture import Picture, ViewOptions, draw_graph
from ..shell.extensions import add_mode
from ..shell.view import Mode, PaneSpec, View
from .parameters import PARAMETERS
from .recording import example_of, graph_of, recording_or_none


def _is_partitioned(graph: Graph) -> bool:
    traits = dialect_of(graph).traits
    return any(traits(node).recv for node in graph.by_id.values())


def _panes(view: View) -> list[PaneSpec]:
    graph = graph_of(view)
    title = f"After {view.stage.name}" if view.stage else view.source.first_name.capitalize()
    if view.stage and example_of(view):
        title = f"Counterexample, {view['example']} {view.stage.name}"

    def draw(options: ViewOptions) -> Picture:
        if options.grouping is None and graph.cached(_is_partitioned):
            options = replace(options, grouping="device")
        return draw_graph(graph, options, problems_of(graph))

    return [PaneSpec(title, graph, title, draw)]


def _timeline(view: View) -> Timeline | None:
    recording = recording_or_none(view)
    return recording.timeline if recording else None


add_mode(
    Mode("run", "Run", _panes, _timeline, PARAMETERS, offered=lambda view: view.supports(Feature.EXECUTION))
)
