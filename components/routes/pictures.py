"""The pictures that a URL asks for. The page asks for them alone until Dash has loaded."""

from typing import Any

from ...dialects.types import types_of
from ...graph.wording import counted
from ...views.drawing.picture import Picture
from .. import passes_mode, sources  # noqa: F401  (These need no Dash, so they can be drawn from the start.)
from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.view import PaneSpec, View, digest, modes, source_kinds


@route("pictures")
def pictures(view: View) -> dict[str, Any]:
    """No panes for a mode, a kind of graph or a lesson, which arrive with Dash.

    They do not wait for `check`, which may have to start a framework. Its marks come with the page.
    """
    kind = view.graph_key.partition(":")[0]
    is_known = kind in source_kinds and view["mode"] in ("", *modes)
    is_lesson = view["learn"] and not view["graph"]
    return {"panes": panes(view.but(_unchecked=True)) if is_known and not is_lesson else []}


def panes(view: View) -> list[dict[str, Any]]:
    """A picture whose key is listed in `_have` is not sent again."""
    subject, specs = view.subject_key, view.mode.panes(view)
    return [_pane(view, pane, subject) for pane in (specs[-1:] if view["single"] else specs)]


def _pane(view: View, pane: PaneSpec, subject: str) -> dict[str, Any]:
    options = view.options_for(pane.graph)
    key = digest(subject, view.mode.name, pane.key, hash(options), types_of(pane.graph).is_inferred)
    current_activity().begin(f"Drawing {counted(pane.graph.total_size(), 'node')}")
    present = [node.id for node in view.selected_in(pane.graph)]
    return {
        "key": key,
        "title": pane.title,
        "size": pane.graph.total_size(),
        "picture": None if key in view["_have"] else _picture(pane.draw(options)),
        "selection": list(dict.fromkeys([*present, *view.selection])),
        "reveal": view.revealed_in(pane.graph),
    }


def _picture(picture: Picture) -> dict[str, Any]:
    return {**picture.to_json(), "revealed": sorted(picture.revealed)}
