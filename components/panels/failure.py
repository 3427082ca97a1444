"""Why the stage stopped."""

from typing import Any

from dash import html

from ...graph.wording import printable
from ...passes.dumps.sequences import is_unreadable
from ..shell.extensions import fill, panel
from ..shell.view import View
from ..shell.widgets import hint, problem_text

_ROLLED_BACK = "The graph was rolled back, and later passes did not run. Step back to see what led here."
_UNREADABLE = (
    "A compiler that crashes often leaves an empty or cut file. What this stage did is not known: the "
    "picture and the other panels show the last dump that can be read."
)


@panel(
    "failure",
    "Failure",
    "detail",
    uses=("sel",),
    shown=lambda view: bool(view.stage and view.stage.failure),
    order=5,
)
def failure(view: View) -> list[Any]:
    stage = view.stage
    if stage is None or stage.failure is None:
        return []
    lines = map(printable, stage.traceback.splitlines())
    return [
        html.P(problem_text(stage.failure, stage.before), className="message error"),
        *fill("failure", view, stage),
        hint(_UNREADABLE if is_unreadable(stage) else _ROLLED_BACK),
        html.Pre("\n".join(lines), className="traceback") if stage.traceback else None,
    ]
