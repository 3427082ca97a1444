"""One step of the debugger. This is the path that a key press waits for, so it bypasses Dash."""

from typing import Any

from ...graph import PasslensError
from ...views.debugger.moments import moment
from ...views.debugger.timeline import Breakpoints, Timeline
from ..shell.extensions import route
from ..shell.view import View


@route("step")
def step(view: View) -> dict[str, Any]:
    timeline, pane = _timeline(view), view.mode.panes(view)[-1]
    return moment(timeline, timeline.resolve(view["step"]), pane.draw(view.options_for(pane.graph)))


@route("breakpoints")
def breakpoints(view: View) -> dict[str, Any]:
    timeline, chosen = _timeline(view), Breakpoints.parse(view["break"])
    return {
        "hits": timeline.hits(chosen),
        "names": {node: timeline.replay.name_of(node) for node in chosen.nodes},
    }


def _timeline(view: View) -> Timeline:
    timeline = view.mode.timeline(view)
    if timeline is None:
        raise PasslensError("There is nothing to step through here.")
    return timeline
