"""The pipeline: each stage with its size and time, and the means to add, remove and reorder passes."""

from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph.wording import counted, printable
from ...passes.engine.presets import (
    PRESETS,
    Preset,
    final_preset,
    leading_fixes,
    optimizers_for,
    own_work,
    with_options_of,
)
from ...passes.engine.spans import Span, combined
from ...passes.engine.specs import PassSpec, without_pass
from ...passes.engine.stage import Stage
from ...passes.loops import Loops
from ...passes.tensorflow.cond_states import CondStates
from ...passes.tensorflow.frames import Frames
from ...views.findings import tally
from ..shell.extensions import fill, panel
from ..shell.view import View
from ..shell.widgets import button, current, goes, label, menu


def whole_passes(view: View) -> list[range]:
    """The positions that each of the user's passes takes. Another tool's optimizer takes dozens."""
    starts = [at for at, spec in enumerate(view.own_specs) if str(spec)]
    return list(starmap(range, pairwise([*starts, len(view.own_specs)])))


def insertion_point(view: View, after: int | None = None) -> int:
    """Where a new pass goes among the user's own: after a stage, by default the one on show.

    It never goes between dumps, or between the stages of one pass.
    """
    position = (view.stage_number if after is None else after) - 1 - len(view.source.stages)
    return next((span.stop for span in whole_passes(view) if position in span), 0)


def with_passes(view: View, specs: Sequence[PassSpec | str], shown: int) -> dict[str, Any]:
    """The changes of URL that make `specs` the user's passes, and show the one at position `shown`."""
    text = " ".join(filter(None, map(str, specs))) or "none"
    return {"passes": text, "stage": len(view.source.stages) + shown + 1, "dialog": None}


def with_whole_pass(view: View, specs: Sequence[PassSpec | str], shown: int) -> dict[str, Any]:
    """Like `with_passes`, but if `shown` ends a pass of several stages, all of that pass is shown."""
    changes = with_passes(view, specs, shown)
    target = view.but(**changes)
    ending = (span for span in target.spans if span.positions.stop == changes["stage"])
    return changes | {"stage": next((_stage_for(target, span) for span in ending), changes["stage"])}


def _stage_for(view: View, span: Span) -> str | int:
    """A name means the first pass that has it, so a later one can show only its last stage."""
    if span.positions.stop == len(view.specs):
        return "end"
    is_first = span == next(each for each in view.spans if each.name == span.name)
    return span.name if is_first else span.positions.stop


@panel("pipeline", "Pipeline", "main", uses=("quiet", "analyse"))
def pipeline(view: View) -> list[Any]:
    finished = view.finished_stages
    rows = [_row(view, 0, view.source.first_name, [_size(f"{view.input_graph.total_size():,}", "Nodes")], [])]
    listed, offset = set(view.listed_stages), len(view.source.stages)
    spans = {
        offset + span.stop: range(offset + span.start + 1, offset + span.stop + 1)
        for span in whole_passes(view)
    }
    wholes, group = {span.positions.stop: span for span in view.spans}, ""
    for number, spec in enumerate(view.specs, 1):
        if number in listed:
            if spec.group != group:
                group = spec.group
                rows.append(html.Li(printable(group), className="stage-group", title=printable(group)))
            rows.append(
                _stage_row(view, number, spec, finished[number - 1] if number <= len(finished) else None)
            )
        if spec.whole and (unlisted := [each for each in spans.get(number, ()) if each not in listed]):
            rows.append(_unlisted_row(view, spec.whole.name, unlisted))
        if number in wholes and (row := _whole_row(view, wholes[number])):
            rows.append(row)
    return [
        html.Div([html.H3("Pipeline"), _presets(view)], className="bar pipeline-head"),
        *fill("pipeline-top", view),
        html.Ol([*fill("stages-top", view), *rows], className="stages"),
        html.Div(
            [button("+ Add a pass", goes(dialog="add")), *fill("pipeline-tools", view)],
            className="buttons-row",
        ),
        *_plugin_errors(view),
    ]


def chooses_preset(view: View, preset: Preset) -> dict[str, Any]:
    """The changes of URL."""
    passes, left_out = with_options_of(_own_work(view), preset)
    return _after_the_fixes(view, passes, left_out) | ({"stage": "end"} if preset.converts else {})


def optimizer_items(view: View) -> list[dmc.MenuItem]:
    """How many stages an optimizer has is known only once it has been loaded, so these go to the end."""

    def chooses(name: str) -> dict[str, Any]:
        left_out = [spec for spec in _own_work(view) if str(spec) != name]
        return _after_the_fixes(view, name, left_out) | {"stage": "end"}

    return [
        dmc.MenuItem(each.name, **goes(**chooses(each.name))) for each in optimizers_for(view.input_graph)
    ]


def _own_work(view: View) -> list[PassSpec]:
    return own_work(view.own_specs, view.input_graph) if view.passes_text else []


def _after_the_fixes(view: View, passes: str, left_out: list[PassSpec]) -> dict[str, Any]:
    fixes = leading_fixes(view.own_specs, view.input_graph)
    changes = with_passes(view, [*fixes, passes], len(fixes)) | {"mode": None, "detail": None}
    if left_out:
        spelled = (str(spec) for spec in sorted(left_out, key=lambda spec: not spec.settings))
        names = ", ".join(f"`{text[:60]}{'…' * (len(text) > 60)}`" for text in spelled)
        changes["_notice"] = printable(f"This pipeline leaves out {names}. The browser's Back undoes that.")
    return changes


def _presets(view: View) -> dmc.Menu:
    offered = [preset for preset in PRESETS.values() if preset.applies_to(view.input_graph)]
    chosen, earlier = final_preset(view.own_specs, view.input_graph)
    is_whole = chosen in offered and all(spec.definition.is_fix for spec in earlier)
    items: list[Any] = [dmc.MenuItem(each.title, **goes(**chooses_preset(view, each))) for each in offered]
    items.append(dmc.MenuItem("No passes", **goes(**with_passes(view, [], -1))))
    if optimizers := optimizer_items(view):
        items += [dmc.MenuDivider(), dmc.MenuLabel("Watch an optimizer"), *optimizers]
    return menu(chosen.title if chosen and is_whole else "Presets", items, "preset-menu")


def _stage_row(view: View, number: int, spec: PassSpec, stage: Stage | None) -> html.Li:
    if stage is None:
        is_unread_dump = number <= len(view.source.stages) and not view.reads_every_dump
        text = "not run" if view.has_stopped or view.defers_analyses else "…"
        figures = [] if is_unread_dump else [html.Span(text, className="stage-time")]
    elif number <= len(view.source.stages) or _is_idle(stage):  # A dump's time is only that of reading it.
        figures = [_outcome(stage)]
    else:
        figures = [_outcome(stage), html.Span(_duration(stage.seconds), className="stage-time")]
    extras = fill("stage-row", view, number, stage) if stage else []
    position = number - 1 - len(view.source.stages)
    if position >= 0 and number == view.stage_number and not view.span:
        extras.append(_tools(view, position))
    return _row(
        view, number, spec.name, figures, extras, spec.definition.summary, bool(stage and _is_idle(stage))
    )


def _whole_row(view: View, span: Span) -> html.Li | None:
    """The sum of a pass's stages, once they have all run."""
    start, stop = span.positions.start, span.positions.stop
    stages = view.finished_stages[start:stop]
    if len(stages) < stop - start or stages[-1].failure:
        return None
    is_current = view.span == span
    figures = [_outcome(combined(span, stages))] if is_current or not view.is_large else []
    props = goes(stage=_stage_for(view, span), step=None) | current(is_current)
    props["title"] = printable(f"Compare the graph before {span.name} with the graph after all its stages")
    name = html.Span(printable(f"all of {span.name}"), className="whole-name")
    main = html.Button(
        [name, html.Span(figures, className="stage-figures")], className="stage-button", **props
    )
    tools = _tools(view, stop - 1 - len(view.source.stages)) if is_current else None
    return html.Li([main, tools], className="stage whole current" if is_current else "stage whole")


def _unlisted_row(view: View, name: str, numbers: list[int]) -> html.Li:
    waiting = sum(number > len(view.finished_stages) for number in numbers)
    text = (
        f"{counted(waiting, 'stage')} not run"
        if waiting
        else f"no change in {counted(len(numbers), 'stage')}"
    )
    return _row(
        view,
        numbers[-1],
        name,
        [_size(text, "Only the stages that change something are listed")],
        [],
        idle=True,
    )


def _is_idle(stage: Stage) -> bool:
    """Whether a stage changed nothing, reported nothing, and found nothing to highlight."""
    if stage.changes or stage.problems:
        return False
    match stage.facts:
        case Loops(loops=found) | Frames(loops=found) | CondStates(switches=found):
            return not found
    return stage.spec.definition.kind == "rewrite"


def _row(
    view: View,
    number: int,
    name: str,
    figures: list[Any],
    extras: list[Any],
    summary: str = "",
    idle: bool = False,
) -> html.Li:
    is_current = number == view.stage_number and not view.span
    props = goes(stage=number) | current(is_current)
    props["title"] = printable(f"{name}: {summary.replace('`', '')}" if summary else name)
    main = html.Button(
        [html.Span(printable(name), className="stage-name"), html.Span(figures, className="stage-figures")],
        className="stage-button",
        **props,
    )
    return html.Li(
        [main, *extras], className="stage current" if is_current else "stage idle" if idle else "stage"
    )


def _size(children: Any, title: str) -> html.Span:
    return html.Span(children, className="stage-size", title=title)


def _outcome(stage: Stage) -> html.Span:
    if stage.failure:
        return _size(html.Span("failed", className="error-mark"), printable(stage.failure.message))
    changes = stage.changes
    amounts = [
        ("+", len(changes.added), "added", "added"),
        ("−", len(changes.removed), "removed", "removed"),
        ("~", changes.changed_count, "changed", "changed-mark"),
    ]
    marks = [html.Span(f"{sign}{_short(n)}", className=style) for sign, n, _, style in amounts if n]
    words = [f"{n:,} {verb}" for _, n, verb, _ in amounts if n]
    if not marks:
        notes = sum(problem.severity == "note" for problem in stage.problems)
        found = tally(stage) or (counted(notes, "note") if notes else "")
        marks, words = [html.Span(found or "no change")], [found or "No node changed"]
    if serious := [problem for problem in stage.problems if problem.severity != "note"]:
        marks.append(html.Span(f"⚠{len(serious)}", className=f"{serious[0].severity}-mark"))
        words.append(counted(len(serious), "problem"))
    return _size(marks, ", ".join(words))


def _short(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 10_000 else str(count)


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"


def _tools(view: View, position: int) -> html.Div:
    """They act on the whole pass that the stage belongs to."""
    spans, specs = whole_passes(view), view.own_specs
    at = next(index for index, span in enumerate(spans) if position in span)
    own, others = spans[at], [*spans[:at], *spans[at + 1 :]]
    spec = specs[own.start].whole or specs[own.start]

    def mover(symbol: str, text: str, target: int) -> html.Button:
        shown = sum(map(len, others[:target])) + position - own.start
        order = [specs[span.start] for span in (*others[:target], own, *others[target:])]
        moved = goes(**with_passes(view, order, shown))
        return button(symbol, moved | label(text) | {"disabled": not 0 <= target < len(spans)}, "icon")

    settings = printable(str(spec).removeprefix(spec.name))
    rest = without_pass([specs[span.start] for span in spans], at)
    removal = goes(**with_passes(view, rest, min(own.start, len(specs) - len(own) - 1)))
    buttons = [
        button("Options", goes(dialog=f"options:{own.start}")) if spec.definition.options else None,
        mover("↑", "Move up", at - 1),
        mover("↓", "Move down", at + 1),
        button("×", removal | label("Remove this pass"), "icon"),
    ]
    written = html.Code(settings, title=settings) if settings else None
    return html.Div([written, html.Span(buttons)], className="stage-tools")


def _plugin_errors(view: View) -> list[html.Div]:
    return [
        html.Div(
            [printable(plugin.error), plugin.traceback and html.Pre(plugin.traceback)],
            className="message error",
        )
        for plugin in view.workspace.plugins
        if plugin.error
    ]
