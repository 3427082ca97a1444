"""What the page shows for a URL: its pictures, its panels and its timeline."""

import hashlib
from typing import Any

from ...graph.wording import printable
from ...views.picture import Picture
from ...views.provenance import follow
from ..shell import extensions
from ..shell.activity import by_ticket, current_activity
from ..shell.extensions import PaneSpec, route
from ..shell.ids import parse_ids
from ..shell.view import View


@route("page")
def page(view: View) -> dict[str, Any]:
    """`_have` lists the keys of pictures and timelines that the page holds; those are not sent again."""
    plugins = view.workspace.plugin_version()
    pipeline = _digest(view.source.key, [str(spec) for spec in view.specs], plugins)
    subject = _digest(pipeline, view.stage_number)
    panes = view.mode.panes(view)
    return {
        "graph": view.graph_key,
        "passes": view.passes_text,
        "title": printable(view.source.title),
        "pipeline": pipeline,
        "subject": subject,
        "stage": view.stage_number,
        "stageCount": len(view.specs),
        "failed": bool(view.stage and view.stage.failure),
        "finished": _is_finished(view),
        "plugins": plugins,
        "panes": [_pane(view, pane, subject) for pane in (panes[-1:] if view["single"] else panes)],
        "timeline": _timeline(view, subject),
        "panels": _panels(view),
    }


def _digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _is_finished(view: View) -> bool:
    """Whether there is nothing to run in the background. Dumps are read only when needed."""
    stages, lazy = view.finished_stages, view.source.stages and not view["quiet"]
    return bool(lazy or len(stages) == len(view.specs) or (stages and stages[-1].failure))


def _pane(view: View, pane: PaneSpec, subject: str) -> dict[str, Any]:
    options = view.options_for(pane.graph)
    key = _digest(subject, view.mode.name, pane.key, hash(options))
    current_activity().begin("Drawing")
    present = [node.id for node in view.selected_in(pane.graph)]
    return {
        "key": key,
        "title": pane.title,
        "size": pane.graph.total_size(),
        "picture": None if key in view["_have"] else _picture(pane.draw(options)),
        "selection": list(dict.fromkeys([*present, *view.selection])),
        "reveal": follow(parse_ids(view["reveal"]), pane.graph, view.finished_stages),
    }


def _picture(picture: Picture) -> dict[str, Any]:
    return {**picture.to_json(), "revealed": sorted(picture.revealed)}


def _timeline(view: View, subject: str) -> dict[str, Any] | None:
    timeline = view.mode.timeline(view)
    if timeline is None:
        return None
    key = _digest(subject, view.mode.name, [view[name] for name in view.mode.uses])
    opening = "end" if view.mode.name == "passes" else "0"
    return {
        "key": key,
        "step": timeline.resolve(view["step"] or opening),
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
    return {"stages": len(view.workspace.stages(view.source, view.specs))}


@route("pulse")
def pulse(view: View) -> dict[str, Any]:
    return {"plugins": view.workspace.plugin_version()}


@route("progress")
def progress(view: View) -> dict[str, Any]:
    activity = by_ticket.get(view["_of"])
    return {"text": printable(activity.text), "fraction": activity.fraction_done} if activity else {}


@route("cancel")
def cancel(view: View) -> dict[str, Any]:
    if view["_of"] and (activity := by_ticket.get(view["_of"])):
        activity.cancel()
    return {}
