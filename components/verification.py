"""A badge on each rewrite: proved, tested or wrong, with the evidence. assets/verification asks."""

import threading
import time
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from dash import html

from ..dialects import dialect_of
from ..graph import Graph, Narrator
from ..graph.cache import SharedCache
from ..graph.journal import Journal
from ..graph.narrator import Recorder
from ..graph.replay import Replay
from ..graph.wording import counted, printable
from ..passes.engine.stage import Stage
from ..passes.verification import verify_stage
from ..views.debugger.timeline import Timeline
from ..views.drawing.picture import draw_graph
from .fixing.origins import problem_button, step_button
from .shell.activity import current_activity
from .shell.extensions import add_mode, panel, route, slot
from .shell.traffic import Traffic
from .shell.view import Mode, PaneSpec, View
from .shell.widgets import button, does, facts, goes, hint, label, node_link, prose

if TYPE_CHECKING:
    from ..runtime import Verdict

MOST_NODES_UNASKED = 30_000
"""A larger graph is verified only on request, since that takes a core for a minute or more."""

_SYMBOLS = {"proved": "✓", "tested": "≈", "differs": "✗", "inconclusive": "?"}
_MEANINGS = {
    "tested": "The graphs before and after this stage were run on the same inputs, and their fetches, errors "
    "and side effects were compared. Agreement is evidence, not a proof: other inputs may differ.",
    "inconclusive": "Nothing showed the stage to be wrong, but the evidence is too thin to call it right.",
}
_MOST_LINKS = 12
_PAUSE_SECONDS = 0.001

_verdicts: WeakKeyDictionary[Stage, "Verdict"] = WeakKeyDictionary()
_proofs: SharedCache[Timeline] = SharedCache(
    1_000_000, lambda timeline: 1000 + len(timeline.replay.graph.by_id) + len(timeline.replay.journal.edits)
)
_one_at_a_time = threading.Lock()


class _BackgroundNarrator(Narrator):
    """Lets go of the interpreter now and then, so that requests which someone is waiting for get it."""

    traffic: Traffic | None = None

    def progress(self, done: int, total: int) -> None:
        time.sleep(_PAUSE_SECONDS)
        if self.traffic:
            self.traffic.give_way()


def verdict_of(stage: Stage, behind: Traffic | None = None) -> "Verdict":
    if stage not in _verdicts:
        activity, narrator = current_activity(), _BackgroundNarrator()
        narrator.traffic = behind
        activity.begin(f"Verifying {stage.name}")
        activity.watch(narrator)
        _verdicts[stage] = verify_stage(stage, narrator)
    return _verdicts[stage]


def _is_automatic(stage: Stage) -> bool:
    return len(stage.before.by_id) <= MOST_NODES_UNASKED and not dialect_of(stage.before).is_only_read


@route("verify")
def verify_next(view: View) -> dict[str, Any]:
    """Verifies the stage `_number`, or else the next that lacks a verdict. `again` says to ask once more."""
    stages = view.finished_stages
    if asked := stages[view.number("_number") - 1 : view.number("_number")]:
        verdict_of(asked[0])
        return {"verified": True}
    first = [view.stage] if view.stage else []
    pending = [
        s for s in dict.fromkeys([*first, *stages]) if _is_automatic(s) and s.changes and s not in _verdicts
    ]
    if not pending or not _one_at_a_time.acquire(blocking=False):
        return {"again": bool(pending)}
    try:
        verdict_of(pending[0], behind=view.workspace.traffic)
    finally:
        _one_at_a_time.release()
    return {"verified": True, "again": len(pending) > 1}


def _grade(verdict: "Verdict") -> str:
    return "proved" if verdict.proved else "tested" if verdict.outcome == "same" else verdict.outcome


@slot("stage-row")
def badge(view: View, number: int, stage: Stage) -> html.Button | None:
    if not stage.changes or dialect_of(stage.before).is_only_read:
        return None
    verdict = _verdicts.get(stage)
    if verdict:
        words, about, outcome = _grade(verdict), verdict.summary, verdict.outcome
        symbol = _SYMBOLS[words]
        if verdict.proved:
            words += " the same"
        elif outcome == "same":
            words += f": same in {counted(verdict.runs, 'run')}"
            words += f", {verdict.branches_covered}/{verdict.branches} branches" if verdict.branches else ""
        elif outcome == "inconclusive":  # The reason's first clause, so that a repair does not look suspect.
            reason = about.removeprefix("Inconclusive: ").partition(": ")[0].replace("`", "").rstrip(".")
            words += f": {printable(shorten(reason, 60, placeholder='…'))}"
    else:
        words = "verifying" if _is_automatic(stage) else "not verified"
        symbol, about, outcome = "…", f"{stage.name}: {words}", "pending"
    is_current = number == view.stage_number and not view.span
    about = printable(about.replace("`", ""))
    props = goes(dialog=f"verification:{number}")
    props |= {"title": about} if is_current else label(about)
    props |= {"data-verdict": outcome, "data-proved": str(bool(verdict and verdict.proved)).lower()}
    return html.Button(f"{symbol} {words}" if is_current else symbol, className="verdict", **props)


@panel("verification", "Verification", "dialog")
def details(view: View) -> list[Any]:
    text = view["dialog"].partition(":")[2]
    shown = view.but(stage=text if text.isdecimal() else view["stage"])
    stage = shown.stage
    if stage is None or not stage.changes:
        return [hint("This stage changes nothing, so there is nothing to verify.")]
    verdict = _verdicts.get(stage)
    if verdict is None:
        ask = button("Verify now", does("verify") | {"data-number": shown.stage_number}, "primary")
        return [html.P(f"{printable(stage.name)} has not been verified yet."), ask]
    style = {"same": "", "differs": "error", "inconclusive": "warning"}[verdict.outcome]
    rows: list[tuple[str, Any]] = [(topic, prose(finding)) for topic, finding in verdict.evidence]
    if verdict.subjects:
        rows.append(("Nodes", _subjects(shown, verdict)))
    meaning = _MEANINGS.get(_grade(verdict))
    return [
        html.H3(printable(str(stage.spec))),
        html.P(prose(verdict.summary), className=f"message {style}"),
        html.Div(facts(rows), id="evidence"),
        html.Div(_buttons(shown, stage, verdict), className="buttons-row"),
        hint(meaning) if meaning else None,
    ]


def _subjects(view: View, verdict: "Verdict") -> list[Any]:
    leaves = {"stage": view.stage_number, "dialog": None, "mode": None}
    links = [part for node in verdict.subjects[:_MOST_LINKS] for part in (", ", node_link(node, **leaves))]
    rest = len(verdict.subjects) - _MOST_LINKS
    return [*links[1:], f" and {rest:,} more" if rest > 0 else ""]


def _buttons(view: View, stage: Stage, verdict: "Verdict") -> list[html.Button | None]:
    buttons: list[html.Button | None] = []
    if example := verdict.counterexample:
        place = {"sel": example.node, "reveal": example.node, "step": "difference", "example": example.side}
        opens = goes(mode="run", stage=view.stage_number, dialog=None, main=None, **place)
        buttons.append(button("Open the counterexample in the Run view", opens, "primary"))
    if verdict.problem:
        buttons.append(problem_button(stage, view.stage_number, verdict.problem))
    elif verdict.outcome == "differs":
        near = [node.id for node in verdict.subjects]
        buttons.append(step_button(stage, view.stage_number, near, example and example.shows_in))
    if "Proof" in dict(verdict.evidence):
        opens = goes(mode="proof", stage=view.stage_number, step=1, dialog=None, example=None, detail="state")
        text = "Step through the proof" if verdict.proved else "See where the proof stops"
        buttons.append(button(text, opens, "primary" if verdict.proved else ""))
    return buttons


def _proof_panes(view: View) -> list[PaneSpec]:
    def pane(title: str, graph: Graph) -> PaneSpec:
        return PaneSpec(title, graph, title, partial(draw_graph, graph))

    if not view.stage:
        return [pane(view.source.first_name.capitalize(), view.graph)]
    return [pane("Before", view.stage.before), pane(f"Proof of {view.stage.name}", view.graph)]


def _proof_timeline(view: View) -> Timeline | None:
    stage, activity = view.stage, current_activity()
    if stage is None:
        return None

    def record() -> Timeline:
        from ..runtime.proof import prove  # Imported lazily, so that the first picture does not wait.

        recorder, assumed = Recorder(Journal()), stage.spec.assumptions()
        activity.watch(recorder)
        before = assumed.narrow(stage.before) if assumed.narrow else stage.before
        prove(before, stage.after, assumed.fetches, assumed.feeds, recorder)
        return Timeline(Replay(stage.after, recorder.journal))

    activity.begin(f"Proving {stage.name}")
    return _proofs.get(stage, record, activity.check)


add_mode(Mode("proof", "Proof", _proof_panes, _proof_timeline, offered=lambda _: False))
