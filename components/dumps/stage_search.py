"""Finds the stage that matters in a long pipeline: where a node vanishes, or where `check` first fails."""

from collections.abc import Iterator
from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.wording import printable
from ...passes.dumps.search import Answer, Dumped, first_error, where_it_vanishes
from ...passes.dumps.sequences import Unread
from ...passes.engine.stage import Stage
from ..shell.activity import current_activity
from ..shell.extensions import route, slot
from ..shell.view import View
from ..shell.widgets import button, does, goes, hint, pressed, prose, selection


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


@slot("stages-top")
def unreadable_first_dumps(view: View) -> list[html.Li]:
    """They have no graph to show, and none before them to show instead."""
    return [_unreadable_row(each) for each in view.source.unread]


def _unreadable_row(dump: Unread) -> html.Li:
    failed = html.Span(html.Span("failed", className="stage-size error-mark"), className="stage-figures")
    heading = html.Div(
        [html.Span(printable(dump.name), className="stage-name"), failed], className="stage-button"
    )
    return html.Li([heading, hint(*prose(dump.problem.message))], className="stage unreadable")


@route("vanishing")
def vanishing(view: View) -> dict[str, Any]:
    return _reply(where_it_vanishes(_dumped(view), view.number("_node")))


@route("first-failure")
def first_failure(view: View) -> dict[str, Any]:
    answer = first_error(_dumped(view))
    opened = {"explore": "problems", "problem": 0, "error": None}  # Errors come first in that list.
    return _reply(answer, **(opened if answer.nodes else {"explore": "problems"}))


def _dumped(view: View) -> Dumped:
    return Dumped(view.input_graph, view.source.first_name, _stages(view), view.source.unread)


def _stages(view: View) -> Iterator[Stage]:
    for number in range(1, len(view.specs) + 1):
        stages = view.workspace.stages(view.source, view.specs[:number])
        if len(stages) < number:  # A pass failed.
            return
        current_activity().begin(f"Searching {stages[-1].name}")
        yield stages[-1]


def _reply(answer: Answer, **parameters: Any) -> dict[str, Any]:
    goes_to = {"stage": answer.number, **selection(answer.nodes), "only": None, **parameters}
    return {"message": printable(answer.message)} | ({} if answer.number is None else {"go": goes_to})
