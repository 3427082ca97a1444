"""Finds the stage that matters in a long pipeline: where a node vanishes, or where `check` first fails."""

from collections.abc import Iterator
from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.wording import printable
from ...passes.check import problems_of
from ...passes.engine.stage import Stage
from ..shell.activity import current_activity
from ..shell.extensions import route, slot
from ..shell.view import View
from ..shell.widgets import button, does, goes, pressed, selection


def _has_dumps(view: View) -> bool:
    return view.graph_key.startswith(("file:", "sample:")) and bool(view.source.stages)


@slot("pipeline-top")
def dump_tools(view: View) -> html.Div | None:
    if not _has_dumps(view):
        return None
    is_quiet = bool(view["quiet"])
    hide = goes(quiet=not is_quiet) | pressed(is_quiet) | {"id": "hide-unchanged"}
    find = does("find-stage") | {"data-route": "first-failure", "id": "first-failure"}
    return html.Div(
        [
            button(
                "Hide unchanged", hide | {"title": "Read every stage, and hide those that change nothing"}
            ),
            button("First error", find | {"title": "Go to the first stage at which check finds an error"}),
        ],
        className="buttons-row dump-tools",
    )


@slot("selection-tools", order=20)
def vanishing_tool(view: View, graph: Graph, nodes: list[Node]) -> html.Button | None:
    if len(nodes) != 1 or not _has_dumps(view):
        return None
    props = does("find-stage") | {"data-route": "vanishing", "data-node": nodes[0].id, "id": "vanishing"}
    return button("Where does it vanish?", props | {"title": "Go to the first stage that no longer has it"})


@route("vanishing")
def vanishing(view: View) -> dict[str, Any]:
    node_id = view.number("_node")
    for number, stage in _stages(view):
        if node := stage.changes.removed.get(node_id):
            return _found(number, [node_id], f"`{node.name}` vanishes at `{stage.name}`.")
    return {"message": "This node is still there after the last stage."}


@route("first-failure")
def first_failure(view: View) -> dict[str, Any]:
    if found := _error_in(view.input_graph, 0, view.source.first_name):
        return found
    for number, stage in _stages(view):
        if stage.after is not stage.before and (found := _error_in(stage.after, number, stage.name)):
            return found
    return {"message": "`check` finds no error at any stage."}


def _stages(view: View) -> Iterator[tuple[int, Stage]]:
    """Each is read only when the one before it was not the answer."""
    for number in range(1, len(view.specs) + 1):
        stages = view.workspace.stages(view.source, view.specs[:number])
        if len(stages) < number:  # A pass failed.
            return
        yield number, stages[-1]


def _error_in(graph: Graph, number: int, name: str) -> dict[str, Any] | None:
    current_activity().begin(f"Checking {name}")
    error = next((problem for problem in problems_of(graph) if problem.severity == "error"), None)
    opened = {"explore": "problems", "problem": 0, "error": None}  # Errors come first in that list.
    return error and _found(number, list(error.nodes), f"`check` first fails at `{name}`.", **opened)


def _found(number: int, nodes: list[int], message: str, **parameters: Any) -> dict[str, Any]:
    return {
        "go": {"stage": number, **selection(nodes), "only": None, **parameters},
        "message": printable(message),
    }
