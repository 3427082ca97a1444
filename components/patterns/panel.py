"""Under the panes of a `patterns` stage: the ranked chart, and the means to highlight and fold occurrences.

`pattern` in the URL is the rank of the chosen one, and `occurrence` the one in view. Both count from 1.
"""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from ...graph.wording import counted
from ...passes.engine.specs import spell_spec
from ...passes.patterns import search
from ...passes.patterns.search import DEFAULT_BUDGET, LARGEST_SIZE, Pattern, Patterns
from ...views.charts.patterns import pattern_chart
from ..panels.pipeline import insertion_point, with_passes
from ..shell.callbacks import navigate
from ..shell.extensions import panel, setup, slot
from ..shell.ids import spell_ids
from ..shell.view import View
from ..shell.widgets import button, goes, hint, label, link, pressed

_PAGE = 20
_MOST_IN_URL = 8_000
"""Nodes, since the selection and the folds have to fit in a link."""
_FORGET = dict.fromkeys(("pattern", "occurrence", "sel", "reveal", "folds"))
_SCROLL_TO_CHOSEN = """({layout: {meta: [top, bottom]}}) => {
    const rows = document.querySelector(".pattern-rows");
    if (rows) rows.scrollTop = Math.min(top, Math.max(rows.scrollTop, bottom - rows.clientHeight));
    return window.dash_clientside.no_update;
}"""


def _found(view: View) -> Patterns | None:
    facts = view.stage.facts if view.stage and view.mode.name == "passes" else None
    return facts if isinstance(facts, Patterns) else None


@slot("pipeline-tools", order=60)
def find_patterns(view: View) -> html.Button | None:
    if view.stage_number < len(view.source.stages) or _found(view):
        return None
    specs: list[Any] = list(view.own_specs)
    at = insertion_point(view)
    if at == len(specs) or specs[at].definition.function is not search.patterns:
        specs.insert(at, "patterns{functions=true}" if view.graph.functions else "patterns")
    props = goes(**with_passes(view, specs, at), **_FORGET)
    return button(
        "Patterns", props | {"title": "Find the subgraphs that recur at this stage", "id": "find-patterns"}
    )


@slot("toolbar")
def unfold(view: View) -> html.Button | None:
    return button("Unfold patterns", goes(folds=None)) if view["folds"] and not _found(view) else None


@panel(
    "patterns", "Patterns", "bottom", uses=("pattern", "occurrence", "folds"), shown=lambda v: bool(_found(v))
)
def patterns(view: View) -> list[Any]:
    found = _found(view)
    if found is None:
        return []
    rank = view.number("pattern") if view.number("pattern") <= len(found.patterns) else 0
    first = max(rank - 1, 0) // _PAGE * _PAGE
    page = dict(enumerate(found.patterns[first : first + _PAGE], first + 1))
    if not page:
        return [_search_bar(view, found), hint(f"No connected set of {counted(found.size, 'node')} counts.")]
    figure = pattern_chart(page, found.patterns[0].count, rank)
    room = {"height": figure["layout"]["height"]}  # Held while Plotly loads, so that nothing jumps.
    chart = dcc.Graph(
        id="pattern-chart",
        figure=figure,
        config={"displayModeBar": False},
        responsive=True,
        style={"height": "100%"},
    )
    more = (
        link("Rarer patterns ›", goes(**_choice(found, first + _PAGE + 1)))
        if first + _PAGE < len(found.patterns)
        else None
    )
    return [
        _search_bar(view, found),
        _choice_bar(view, found, rank),
        html.Div([html.Div(chart, style=room), more], className="pattern-rows"),
    ]


def _search_bar(view: View, found: Patterns) -> html.Div:
    assert view.stage
    options = view.stage.spec.arguments()

    def rerun(**changes: object) -> dict[str, Any]:
        specs: list[Any] = list(view.own_specs)
        at = view.stage_number - 1 - len(view.source.stages)
        specs[at] = spell_spec(
            "patterns", {key: str(value).lower() for key, value in (options | changes).items()}
        )
        return goes(**with_passes(view, specs, at), **_FORGET)

    size, in_functions = found.size, options.get("functions", False)
    summary = f"{counted(found.total, 'set')} in {counted(len(found.patterns), 'pattern')}"
    cut_off = [
        html.Span("Cut off, so counts are lower bounds.", className="warning-mark"),
        button("Search further", rerun(budget=options.get("budget", DEFAULT_BUDGET) * 2)),
    ]
    return html.Div(
        [
            button("−", rerun(size=size - 1) | label("Smaller patterns") | {"disabled": size <= 1}, "icon"),
            html.B(counted(size, "node")),
            button(
                "+",
                rerun(size=size + 1) | label("Larger patterns") | {"disabled": size >= LARGEST_SIZE},
                "icon",
            ),
            html.Span(summary, id="pattern-summary"),
            *(() if found.complete else cut_off),
            button("In functions too", rerun(functions=not in_functions) | pressed(in_functions))
            if view.graph.functions
            else None,
        ],
        className="buttons-row",
    )


def _choice_bar(view: View, found: Patterns, rank: int) -> html.Div:
    def turn(symbol: str, text: str, to: int) -> html.Button:
        exists = 1 <= to <= len(found.patterns)
        return button(
            symbol, (goes(**_choice(found, to)) if exists else {"disabled": True}) | label(text), "icon"
        )

    parts: list[Any] = [turn("↑", "Previous pattern", rank - 1), turn("↓", "Next pattern", rank + 1)]
    if rank:
        parts += [html.B(f"Pattern {rank}"), *_occurrence_tools(view, found.patterns[rank - 1])]
    else:
        parts.append(html.Span("Click a pattern to highlight where it occurs.", className="hint"))
    return html.Div(parts, className="buttons-row", id="pattern-choice")


def _occurrence_tools(view: View, pattern: Pattern) -> list[Any]:
    at = view.number("occurrence") if view.number("occurrence") <= pattern.count else 0

    def visit(symbol: str, text: str, index: int) -> html.Button:
        index %= pattern.count
        ids = spell_ids(sorted(pattern.occurrences[index]))
        return button(symbol, goes(occurrence=index + 1, sel=ids, reveal=ids) | label(text), "icon")

    shown = _highlighted(pattern)[1]
    apart = pattern.disjoint_occurrences[: _MOST_IN_URL // len(pattern.shape.ops)]
    everything = f"all {shown:,}" if shown == pattern.count else f"the first {shown:,} of {pattern.count:,}"
    folds = ";".join(spell_ids(sorted(occurrence)) for occurrence in apart)
    is_folded = view["folds"] == folds
    folding = goes(folds=None) if is_folded else goes(folds=folds, reveal=None)
    return [
        visit("‹", "Previous occurrence", max(at, 1) - 2),
        html.Span(f"occurrence {at:,} of {pattern.count:,}" if at else f"{everything} highlighted"),
        visit("›", "Next occurrence", at),
        button(
            f"Fold {len(apart):,}" + " without overlap" * (len(apart) < pattern.count),
            folding | pressed(is_folded) | {"id": "fold-pattern"},
        ),
    ]


def _highlighted(pattern: Pattern) -> tuple[list[int], int]:
    """The nodes to select, and how many occurrences they cover."""
    members: set[int] = set()
    for covered, occurrence in enumerate(pattern.occurrences):
        if len(members) >= _MOST_IN_URL:
            return sorted(members), covered
        members.update(occurrence)
    return sorted(members), pattern.count


def _choice(found: Patterns, rank: int) -> dict[str, Any]:
    pattern = found.patterns[rank - 1]
    members, occurrences = _highlighted(pattern)[0], pattern.occurrences
    return _FORGET | {"pattern": rank, "sel": spell_ids(members), "reveal": spell_ids(sorted(occurrences[0]))}


@setup
def connect_chart(app: Dash) -> None:
    app.clientside_callback(
        _SCROLL_TO_CHOSEN, Output("pattern-chart", "className"), Input("pattern-chart", "figure")
    )

    @app.callback(
        navigate(), Input("pattern-chart", "clickData"), State("state", "data"), prevent_initial_call=True
    )
    def choose(click: dict[str, Any] | None, state: dict[str, str]) -> Any:
        found = _found(View(state))
        rank = click["points"][0].get("customdata") if click else None
        return (
            _choice(found, rank)
            if found and isinstance(rank, int) and 1 <= rank <= len(found.patterns)
            else no_update
        )
