"""What the stage does, what it found or reported, and its changes, grouped by what happened.

`change` in the URL is the path of the open group, as in `2.1`, and `from` the place in its list.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from dash import html

from ...dialects.expressions import heading_of
from ...graph import Node, Problem
from ...graph.wording import counted, printable
from ...passes.check.catalogue import entry_for
from ...passes.diff.details import describe
from ...passes.dumps.sequences import is_unreadable
from ...passes.engine.stage import Stage
from ...views.change_groups import ChangeGroup, change_groups
from ...views.debugger.timeline import is_number
from ...views.edit_words import change_words
from ...views.findings import explanation
from ...views.labels import op_title
from ...views.short_names import short_names
from ..shell.extensions import panel, route
from ..shell.ids import spell_ids, spell_selection
from ..shell.view import View
from ..shell.widgets import (
    button,
    does,
    expands_to,
    goes,
    hint,
    label,
    link,
    named,
    named_in,
    problem_text,
    prose,
    section,
    selects,
    shortened,
)

PAGE = 40
PREVIEW = 3
MOST_REPORTS = 12
LONGEST_OPEN_NOTE = 240

_ALL_FOLDED = "none"


def _is_shown(view: View) -> bool:
    return view.stage is not None and view.mode.name == "passes"


def _badge(view: View) -> str:
    changes = view.compared and view.compared.changes
    return f"{len(changes.added) + len(changes.removed) + changes.changed_count:,}" if changes else ""


@panel("changes", "Changes", "detail", uses=("change", "from"), shown=_is_shown, badge=_badge, order=20)
def changes(view: View) -> list[Any]:
    stage = view.compared
    if stage is None:
        return []
    return [
        hint(*prose(stage.spec.definition.summary)),
        *(html.P(prose(paragraph), className="message") for paragraph in explanation(stage)),
        _list_of_changes(view, stage),
        *_reports(stage, serious=True),
        _other_stages(view),
        *_reports(stage, serious=False),
    ]


def _other_stages(view: View) -> html.Section | None:
    """The largest change of each, since one pass such as `functionalize` can be several stages."""
    if view.is_large or view.source.stages:
        return None
    rows, shown = [], view.span.positions if view.span else [view.stage_number - 1]
    for number, stage in enumerate(view.finished_stages, 1):
        if number - 1 not in shown and (groups := change_groups(stage)):
            title = shortened(groups[0].title, short_names(named_in(groups[0].title)))
            more = html.Span(f"and {len(groups) - 1:,} more", className="count") if len(groups) > 1 else None
            rows.append(html.Li([link(printable(stage.name), goes(stage=number)), ": ", *title, more]))
    return (
        section("In other stages", html.Ul(rows, className="plain-list", id="other-stages")) if rows else None
    )


def _reports(stage: Stage, serious: bool) -> list[Any]:
    problems = [p for p in stage.problems if (p.severity != "note") == serious and p is not stage.failure]
    by_code: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        by_code.setdefault((problem.severity, problem.code), []).append(problem)
    groups = [_report_group(stage, alike) for alike in sorted(by_code.values(), key=len, reverse=True)]
    return [section(counted(len(problems), "problem" if serious else "note"), *groups)] if groups else []


def _report_group(stage: Stage, alike: list[Problem]) -> html.P | html.Details:
    style = f"message {alike[0].severity}"
    lines = [problem_text(problem, stage.after, stage.before) for problem in alike[:MOST_REPORTS]]
    is_long = alike[0].severity == "note" and len(alike[0].message) > LONGEST_OPEN_NOTE
    if len(alike) == 1 and not is_long:
        return html.P(lines[0], className=style)
    count = html.Span(f"×{len(alike):,}", className="count") if len(alike) > 1 else None
    heading = html.Summary([*prose(entry_for(alike[0].code).title), count])
    rest = len(alike) - len(lines)
    more = hint(f"{rest:,} more are in Problems at their stage, and among its steps.") if rest else None
    return html.Details([heading, *map(html.P, lines), more], className=f"{style} report-group")


def _list_of_changes(view: View, stage: Stage) -> html.Section | html.P | None:
    changes = stage.changes
    if not changes:
        return _no_change(view, stage) if stage.spec.definition.kind == "rewrite" else None
    groups = change_groups(stage)
    edges = f"edges +{len(changes.added_edges):,} −{len(changes.removed_edges):,}"
    tools = [
        button("‹ Previous", does("previous-change") | {"title": "Go to the previous change (N)"}),
        button("Next ›", does("next-change") | {"title": "Go to the next change (n)"}),
        html.Span(edges, className="hint") if changes.added_edges or changes.removed_edges else None,
    ]
    everything = ChangeGroup("", (), tuple(groups))
    return section(
        "What happened",
        html.Div(_contents(view, stage, everything, ()), id="change-list"),
        html.Div(tools, className="buttons-row"),
    )


def _open_path(view: View) -> tuple[int, ...]:
    """Positions count from 1. Until the user chooses, the largest group is open."""
    return tuple(int(part) for part in (view["change"] or "1").split(".") if is_number(part))


def _contents(view: View, stage: Stage, group: ChangeGroup, path: tuple[int, ...]) -> list[Any]:
    """One page of a group's parts, or else of its nodes."""
    if group.details:
        rows = [_row("~", None, describe(detail)) for detail in group.details[:PAGE]]
        more = hint(f"And {len(group.details) - PAGE:,} more.") if len(group.details) > PAGE else None
        return [html.Ul(rows, className="plain-list"), more]
    opened, total = _open_path(view), len(group.parts or group.nodes)
    is_preview = bool(path) and not view["change"] and total > PREVIEW + 1
    # `from` is the place in the innermost open list. The lists around that show the page that holds it.
    first = max(opened[len(path)] - 1, 0) // PAGE * PAGE if len(opened) > len(path) else view.number("from")
    first = first if first < total else 0
    page = range(first, min(first + (PREVIEW if is_preview else PAGE), total))
    if group.parts:
        short = short_names(
            name for part in group.parts[first : first + PAGE] for name in named_in(part.title)
        )
        rows = [_group_row(view, stage, group.parts[at], (*path, at + 1), short) for at in page]
    else:
        rows = [_node_row(stage, group.nodes[at]) for at in page]
    spelled = _spell_path(path)
    more = (
        link(f"{total - PREVIEW:,} more", goes(change=spelled))
        if is_preview
        else _pager(spelled, first, total)
    )
    return [html.Ul(rows, className="plain-list"), more]


def _spell_path(path: Sequence[int]) -> str:
    return ".".join(map(str, path)) or _ALL_FOLDED


def _group_row(
    view: View, stage: Stage, group: ChangeGroup, path: tuple[int, ...], short: dict[str, str]
) -> html.Li:
    is_open = _open_path(view)[: len(path)] == path
    folds = goes(**{"change": _spell_path(path[:-1] if is_open else path), "from": None})
    state: dict[str, Any] = {"aria-expanded": str(is_open).lower()}
    test = _test(stage, group)
    title = html.Button(
        [
            html.Span(f"{len(group.nodes):,}", className="count", title="Nodes that it touched")
            if group.nodes
            else None,
            *shortened(group.title, short),
            html.Code(test, className="test") if test else None,
        ],
        className="change-title",
        **goes(**_brings_into_view(stage, group), change=_spell_path(path), **{"from": None}),
    )
    arrow = html.Button(className="change-fold", **folds, **state, **named("Fold" if is_open else "Unfold"))
    inside = html.Div(_contents(view, stage, group, path), className="change-inside") if is_open else None
    return html.Li([arrow, title, inside], className="change-group")


def _test(stage: Stage, group: ChangeGroup) -> str:
    sides = (graph for graph in (stage.after, stage.before) if group.subject in graph.by_id)
    return next(filter(None, (heading_of(graph, graph[group.subject or 0]) for graph in sides)), "")


def _brings_into_view(stage: Stage, group: ChangeGroup) -> dict[str, Any]:
    """Selects the group, and leads each pane to the first of its nodes that the pane has."""
    first = group.parts[0] if group.parts and group.parts[0].subject is not None else group
    if first.subject is None:
        sides = (stage.after, stage.before)
        leads = [node for graph in sides for node in islice(filter(graph.__contains__, first.nodes), 1)]
    else:
        leads = [first.subject]
    return {
        "sel": spell_selection(group.nodes),
        "reveal": spell_ids(dict.fromkeys(leads)),
        **dict.fromkeys(("only", "function")),
    }


def _no_change(view: View, stage: Stage) -> html.P:
    """Some passes do little until they are told what to work on, so this leads to their options."""
    position = view.stage_number - 1 - len(view.source.stages)
    if is_unreadable(stage):
        return hint("What changes in this stage is not known, because its dump cannot be read.")
    if position < 0 and stage.problems:
        return hint("No node changes in this stage, but see below.")
    if position < 0 or not stage.spec.definition.options:
        return hint("Nothing changes in this stage.")
    return hint("Nothing changes with these ", link("options", goes(dialog=f"options:{position}")), ".")


def _node_row(stage: Stage, node_id: int) -> html.Li:
    changes = stage.changes
    if node := changes.added.get(node_id):
        return _row("+", _name(node), op_title(node.op))
    if node := changes.removed.get(node_id):
        return _row("−", _name(node), op_title(node.op))
    return _row("~", _name(changes.changed[node_id][1]), change_words(changes, node_id))


def _name(node: Node) -> html.Button:
    name = printable(node.name)
    return link(name, selects([node.id]) | expands_to(node.name), "node")


def _row(sign: str, subject: Any, what: str) -> html.Li:
    style = {"+": "added", "−": "removed", "~": "changed-mark"}[sign]
    text = html.Span([subject, html.Span(printable(what), className="what")], className="subject")
    return html.Li([html.B(sign, className=style), text], className="change-row")


def _pager(path: str, first: int, total: int) -> html.Div | None:
    if total <= PAGE:
        return None

    def turn(symbol: str, text: str, to: int) -> html.Button:
        return button(
            symbol, goes(**{"change": path, "from": to}) | label(text) | {"disabled": not 0 <= to < total}
        )

    place = html.Span(f"{first + 1:,} to {min(first + PAGE, total):,} of {total:,}", className="hint")
    return html.Div(
        [turn("‹", "Earlier", first - PAGE), place, turn("›", "Later", first + PAGE)], className="buttons-row"
    )


@route("change")
def next_change(view: View) -> dict[str, int | None]:
    """The changed node after the selected one, or before it."""
    ids = [node for group in change_groups(view.compared) for node in group.nodes] if view.compared else []
    by = -1 if view["_by"] == "-1" else 1
    at = ids.index(view.selection[0]) if view.selection and view.selection[0] in ids else min(-by, 0)
    return {"node": ids[(at + by) % len(ids)] if ids else None}
