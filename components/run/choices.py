"""The opaque predicates that a run had to decide, each with the means to decide it otherwise."""

from typing import TYPE_CHECKING, Any

from dash import html

from ...graph.wording import printable
from ..shell.extensions import panel
from ..shell.view import View
from ..shell.widgets import button, goes, hint, node_link, pressed
from .parameters import PARAMETERS, is_running, json_object, spell_json
from .recording import Recording, example_of, recording_or_none

if TYPE_CHECKING:
    from ...runtime.choices import Decision

MOST_ROWS = 30
_MOST_BRANCH_BUTTONS = 8


def _decisions(view: View) -> "list[Decision]":
    recording = recording_or_none(view) if is_running(view) and not example_of(view) else None
    return recording.result.decisions if recording else []


@panel(
    "choices",
    "Choices",
    "detail",
    uses=PARAMETERS,
    shown=lambda view: bool(_decisions(view)),
    badge=lambda view: f"{len(_decisions(view)):,}",
    order=12,
)
def choices(view: View) -> list[Any]:
    recording, decisions = recording_or_none(view), _decisions(view)
    rows: list[Any] = [_choice(view, recording, each) for each in decisions[:MOST_ROWS] if recording]
    if len(decisions) > MOST_ROWS:
        rows.append(hint(f"… and {len(decisions) - MOST_ROWS:,} more. Select a Switch to decide it."))
    return [hint("These predicates are opaque, so the seed chose a branch. You can choose the other."), *rows]


def _choice(view: View, recording: Recording, decision: "Decision") -> html.Div:
    from ...runtime.tokens import shortened, trips

    node = recording.graph[decision.node]
    name = shortened(node.name) + "".join(f" #{number}" for number in trips(decision.tag))
    label = html.Span(
        node_link(node, name), className="run-label", title=printable(f"{node.name}: {decision.value}")
    )
    return html.Div([label, choice_buttons(view, decision)], className="run-row choice-row")


def choice_buttons(view: View, decision: "Decision") -> html.Div:
    chosen = json_object(view, "choose")
    ways = [(1, "true"), (0, "false")]
    if decision.branches:
        ways = [(way, str(way)) for way in range(min(decision.branches, _MOST_BRANCH_BUTTONS))]
    return html.Div(
        [
            button(
                word,
                goes(choose=spell_json(chosen | {decision.value.name: way}))
                | pressed(way == decision.branch),
            )
            for way, word in ways
        ],
        className="modes",
    )
