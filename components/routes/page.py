"""What the page shows for a URL: its pictures, its panels and its timeline."""

from typing import Any

from ...graph import PasslensError
from ...graph.wording import printable
from ...passes.engine.specs import parse_pipeline
from ..panels.types import untyped_graphs
from ..shell import extensions
from ..shell.extensions import route
from ..shell.view import View, digest
from .pictures import panes


@route("page")
def page(view: View) -> dict[str, Any]:
    """`_have` lists the keys of pictures and timelines that the page holds; those are not sent again."""
    for parameters in extensions.fill("short-link", view):
        return {"go": parameters}  # The page asks again, with the link spelled out.
    return {
        "graph": view.graph_key,
        "passes": view.passes_text,
        "title": printable(view.source.title),
        "pipeline": view.pipeline_key,
        "subject": view.subject_key,
        "stage": view.stage_number,
        "stageCount": len(view.specs),
        "span": _busy_stages(view),
        "listed": view.listed_stages,
        "specs": [str(spec) for spec in view.own_specs],
        "failed": bool(view.stage and view.stage.failure),
        "finished": _is_finished(view),
        "untyped": bool(untyped_graphs(view)),
        "plugins": view.plugin_version,
        "panes": panes(view),
        "timeline": _timeline(view),
        "panels": _panels(view),
    }


def _busy_stages(view: View) -> list[int] | None:
    """Those that change something, if the panes show a pass of several stages."""
    return [at + 1 for at in view.span.positions if view.stages[at].changes] if view.span else None


def _is_finished(view: View) -> bool:
    """Whether there is nothing to run in the background."""
    stages, lazy = view.finished_stages, view.source.stages and not view.reads_every_dump
    return bool(lazy or len(stages) == len(view.specs) or view.has_stopped or view.defers_analyses)


def _timeline(view: View) -> dict[str, Any] | None:
    timeline = view.mode.timeline(view)
    if timeline is None:
        return None
    key = digest(view.subject_key, view.mode.name, [view[name] for name in view.mode.uses])
    return {
        "key": key,
        "step": view.step_in(timeline),
        "outline": None if key in view["_have"] else timeline.outline,
    }


def _panels(view: View) -> list[dict[str, Any]]:
    panels = sorted(extensions.panels.values(), key=lambda panel: (panel.order, panel.name))
    return [
        {
            "name": panel.name,
            "title": panel.title,
            "dock": panel.dock,
            "uses": panel.uses,
            "badge": panel.badge(view),
        }
        for panel in panels
        if panel.shown(view)
    ]


@route("finish")
def finish(view: View) -> dict[str, Any]:
    """Run the rest of the pipeline, so that every stage can show its size and time."""
    return {"stages": len(view.workspace.stages(view.source, view.specs)), "listed": view.but().listed_stages}


@route("draw")
def draw(view: View) -> dict[str, Any]:
    """Leave in the caches the pictures that the page is likely to ask for next."""
    if view.mode.name == "passes":
        panes(view)
    return {}


@route("pulse")
def pulse(view: View) -> dict[str, Any]:
    return {"plugins": view.plugin_version}


@route("surviving-passes")
def surviving_passes(view: View) -> dict[str, Any]:
    """The changes of URL that drop those of `_specs` which a reloaded plug-in has made invalid."""
    view.workspace.plugin_version()
    kept, reasons = [], []
    for text in view["_specs"].split("\0"):
        try:
            kept += parse_pipeline(text)
        except PasslensError as error:
            reasons.append(f"`{text}` was taken out of the pipeline: {error}")
    if not reasons:
        return {}
    changes = {"passes": " ".join(map(str, kept)) or "none", "step": None, "stepped": None}
    return {"changes": changes, "message": printable(f"The plug-in has changed. {' '.join(reasons)}")}
