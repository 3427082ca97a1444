"""A graph or a pipeline's result, for a file or a notebook."""

import html

from ...graph import Graph
from ...passes.dumps.sequences import shared_with
from ...passes.engine.pipeline import PipelineResult
from ..drawing.palette import Theme
from ..drawing.picture import ViewOptions, draw_graph, draw_stage
from .standalone import Opening, pipeline_scenes, standalone_page
from .svg import to_svg


def graph_svg(graph: Graph, options: ViewOptions | None = None, theme: Theme = "light") -> str:
    return to_svg([(graph.info.name, draw_graph(graph, options or ViewOptions()))], theme=theme)


def pipeline_svg(result: PipelineResult, options: ViewOptions, theme: Theme = "light") -> str:
    """The last stage: before and after if it changed the graph, and otherwise once, with its highlight."""
    if not result.stages:
        return graph_svg(result.source, options, theme)
    stage = result.stages[-1]
    pictures = [(f"After {stage.name}", draw_stage(stage, "after", options))]
    if stage.changes:
        pictures.insert(
            0, (f"Before {(*shared_with(stage), stage.name)[0]}", draw_stage(stage, "before", options))
        )
    return to_svg(pictures, theme=theme)


def pipeline_frame(result: PipelineResult) -> str:
    """The exported page in a sandbox, so that it works in a saved notebook and cannot touch it."""
    scenes = pipeline_scenes(result.source, result.stages, lambda _: ViewOptions())
    page = standalone_page(result.source.info.name, scenes, Opening(len(result.stages)))
    size = 'width="100%" height="560" style="border: 1px solid #8884"'
    return f'<iframe title="passlens" sandbox="allow-scripts" {size} srcdoc="{html.escape(page)}"></iframe>'
