"""One step of the debugger. This is the path that a key press waits for, so it bypasses Dash."""

import difflib
from typing import Any

from ...graph import PasslensError
from ...graph.wording import printable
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
    timeline = _timeline(view)
    items = filter(None, view["break"].split(","))
    hits = {item: timeline.hits(Breakpoints.parse(item)) for item in items}
    return {
        "hits": sorted(set().union(*hits.values())),
        "names": {node: timeline.replay.name_of(node) for node in Breakpoints.parse(view["break"]).nodes},
        "breakpoints": [_describe(timeline, item, len(steps)) for item, steps in hits.items()],
    }


def _describe(timeline: Timeline, item: str, hits: int) -> dict[str, Any]:
    """`miss` says why a breakpoint never hits."""
    parsed, text = Breakpoints.parse(item), item.replace(":", " ", 1)
    for node in parsed.nodes:
        text = timeline.replay.name_of(node)
    reason = "no step here is about it."
    for op in parsed.ops:
        known = {name.casefold(): name for name in timeline.nodes_by_op}
        if op not in known:
            close = difflib.get_close_matches(op, known, n=1)
            reason = "no node has that op." + (f" Did you mean `{known[close[0]]}`?" if close else "")
    miss = "" if hits else f"The breakpoint on `{text}` never hits: {reason}"
    return {"item": item, "text": printable(text), "hits": hits, "miss": printable(miss)}


def _timeline(view: View) -> Timeline:
    timeline = view.mode.timeline(view)
    if timeline is None:
        raise PasslensError("There is nothing to step through here.")
    return timeline
