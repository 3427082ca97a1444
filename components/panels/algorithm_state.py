"""The tab for an algorithm's own tables. assets/debugger fills it on each step, without Dash."""

from typing import Any

from dash import no_update

from ..shell.extensions import panel
from ..shell.view import View


@panel("state", "State", "detail", shown=lambda view: view.mode.timeline(view) is not None, order=10)
def algorithm_state(view: View) -> Any:
    return no_update
