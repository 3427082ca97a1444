"""Under the panes of a `patterns` stage: the repeated blocks, or the chart of small sets by count.

In the URL, `repeats` is `blocks` or `sets`. `block` or `pattern` is the rank of the chosen one, and
`occurrence` the one in view. These count from 1.
"""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from ...graph import Narrator
from ...graph.wording import counted, printable
from ...passes.dumps.sequences import is_unreadable
from ...passes.engine.specs import spell_spec
from ...passes.patterns import search
from ...passes.patterns.blocks import Block, Blocks, blocks_of
from ...passes.patterns.search import DEFAULT_BUDGET, LARGEST_SIZE, Patterns
from ...views.blocks import describe, longest_path, summary
from ...views.charts.patterns import pattern_chart
from ..panels.pipeline import insertion_point, with_passes
from ..shell.activity import current_activity
from ..shell.callbacks import navigate
from ..shell.extensions import panel, setup, slot
from ..shell.ids import spell_ids
from ..shell.view import View
from ..shell.widgets import button, current, goes, hint, label, link, pressed

Occurrences = list[tuple[int, ...]]

_PAGE = 20
_MOST_REVEALED = 4
_MOST_IN_URL = 8_000
"""Nodes, since the selection and the folds have to fit in a link."""
_FORGET = dict.fromkeys(("block", "pattern", "occurrence", "sel", "reveal", "folds"))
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
    if (
        view.stage_number < len(view.source.stages)
        or _found(view)
        or (view.stage and is_unreadable(view.stage))
    ):
        return None
    specs: list[Any] = list(view.own_specs)
    at = insertion_point(view)
    if at == len(specs) or specs[at].definition.function is not search.patterns:
        specs.insert(at, "patterns{functions=true}" if view.graph.functions else "patterns")
    props = goes(**with_passes(view, specs, at), **_FORGET, repeats=None)
    return button(
        "Patterns", props | {"title": "Find the subgraphs that recur at this stage", "id": "find-patterns"}
    )


@slot("toolbar")
def unfold(view: View) -> html.Button | None:
    return button("Unfold patterns", goes(folds=None)) if view["folds"] and not _found(view) else None


def _is_shown(view: View) -> bool:
    """Blocks are found here, in the page's own request, which shows progress and can be cancelled."""
    if _found(view) and _shows_blocks(view):
        _found_blocks(view)
    return bool(_found(view))


@panel(
    "patterns",
    "Patterns",
    "bottom",
    uses=("repeats", "block", "pattern", "occurrence", "folds"),
    shown=_is_shown,
)
def patterns(view: View) -> list[Any]:
    found = _found(view)
    if found is None:
        return []
    return _blocks(view) if _shows_blocks(view) else _sets(view, found)


def _options(view: View) -> dict[str, Any]:
    return view.stage.spec.arguments() if view.stage else {}


def _shows_blocks(view: View) -> bool:
    """Whoever names a size or a pattern wants the counts."""
    wants_sets = view["pattern"] or (view.stage and "size" in dict(view.stage.spec.settings))
    return view["repeats"] == "blocks" or not (view["repeats"] or wants_sets)


def _found_blocks(view: View) -> Blocks:
    options, activity, narrator = _options(view), current_activity(), Narrator()
    activity.begin("Searching for blocks")
    activity.watch(narrator)
    budget, functions = options.get("budget", DEFAULT_BUDGET), options.get("functions", False)
    return blocks_of(view.graph, budget, functions=functions, narrator=narrator)


def _blocks(view: View) -> list[Any]:
    found = _found_blocks(view)
    rank = view.number("block") if view.number("block") <= len(found.blocks) else 0
    bar = _search_bar(view, [html.Span(summary(found).capitalize(), id="pattern-summary")], found.complete)
    rows = [_block_row(view, found.blocks, each, each == rank) for each in range(1, len(found.blocks) + 1)]
    if rank:
        block = found.blocks[rank - 1]
        tools = [html.B(f"Block {rank}"), *_occurrence_tools(view, block.occurrences, block.occurrences)]
    else:
        tools = [html.Span("Click a block to highlight where it occurs.", className="hint")] if rows else []
    choice = html.Div(tools, className="buttons-row", id="pattern-choice")
    return [bar, choice, html.Div(rows, className="pattern-rows", id="blocks")]


def _block_row(view: View, blocks: list[Block], rank: int, is_chosen: bool) -> html.Button:
    block = blocks[rank - 1]
    words = describe(view.graph, block, blocks)
    heading = [
        html.B(f"{rank}. {words.title}"),
        html.Span(f"part of {words.part_of}") if words.part_of else None,
        html.Code(printable(words.place)),
    ]
    start = spell_ids(sorted(longest_path(view.graph, block.occurrences[0])[:_MOST_REVEALED]))
    props = goes(**_highlights(block.occurrences) | {"block": rank, "reveal": start}) | current(is_chosen)
    content = [html.Div(heading), html.Div(printable(words.path))]
    return html.Button(content, className="choice", title=printable(words.ops), **props)


def _sets(view: View, found: Patterns) -> list[Any]:
    bar = _search_bar(view, _size_tools(view, found), found.complete)
    rank = view.number("pattern") if view.number("pattern") <= len(found.patterns) else 0
    first = max(rank - 1, 0) // _PAGE * _PAGE
    page = dict(enumerate(found.patterns[first : first + _PAGE], first + 1))
    if not page:
        return [bar, hint(f"No connected set of {counted(found.size, 'node')} counts.")]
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
        bar,
        _choice_bar(view, found, rank),
        html.Div([html.Div(chart, style=room), more], className="pattern-rows"),
    ]


def _rerun(view: View, **changes: object) -> dict[str, Any]:
    specs: list[Any] = list(view.own_specs)
    at = view.stage_number - 1 - len(view.source.stages)
    options = _options(view) | changes
    specs[at] = spell_spec("patterns", {key: str(value).lower() for key, value in options.items()})
    return goes(
        **with_passes(view, specs, at), **_FORGET, repeats="blocks" if _shows_blocks(view) else "sets"
    )


def _search_bar(view: View, own_tools: list[Any], is_complete: bool) -> html.Div:
    def tab(text: str, name: str, about: str) -> html.Button:
        is_shown = (name == "blocks") == _shows_blocks(view)
        return button(
            text, goes(**_FORGET, repeats=name) | pressed(is_shown) | {"title": about, "id": f"show-{name}"}
        )

    options = _options(view)
    in_functions = options.get("functions", False)
    tabs = [
        tab("Blocks", "blocks", "The largest subgraphs that repeat without overlap"),
        tab("Counts", "sets", "How often each connected set of a few nodes occurs"),
    ]
    effect = "there may be more" if _shows_blocks(view) else "counts are lower bounds"
    cut_off = [
        html.Span(f"Cut off, so {effect}.", className="warning-mark"),
        button("Search further", _rerun(view, budget=options.get("budget", DEFAULT_BUDGET) * 2)),
    ]
    functions = button("In functions too", _rerun(view, functions=not in_functions) | pressed(in_functions))
    return html.Div(
        [
            html.Div(tabs, className="modes"),
            *own_tools,
            *(() if is_complete else cut_off),
            functions if view.graph.functions else None,
        ],
        className="buttons-row",
    )


def _size_tools(view: View, found: Patterns) -> list[Any]:
    def resize(symbol: str, text: str, size: int) -> html.Button:
        props = _rerun(view, size=size) | label(text) | {"disabled": not 1 <= size <= LARGEST_SIZE}
        return button(symbol, props, "icon")

    totals = f"{counted(found.total, 'set')} in {counted(len(found.patterns), 'pattern')}"
    return [
        resize("−", "Smaller patterns", found.size - 1),
        html.B(counted(found.size, "node")),
        resize("+", "Larger patterns", found.size + 1),
        html.Span(totals, id="pattern-summary"),
    ]


def _choice_bar(view: View, found: Patterns, rank: int) -> html.Div:
    def turn(symbol: str, text: str, to: int) -> html.Button:
        exists = 1 <= to <= len(found.patterns)
        return button(
            symbol, (goes(**_choice(found, to)) if exists else {"disabled": True}) | label(text), "icon"
        )

    parts: list[Any] = [turn("↑", "Previous pattern", rank - 1), turn("↓", "Next pattern", rank + 1)]
    if rank:
        pattern = found.patterns[rank - 1]
        parts += [
            html.B(f"Pattern {rank}"),
            *_occurrence_tools(view, pattern.occurrences, pattern.disjoint_occurrences),
        ]
    else:
        parts.append(html.Span("Click a pattern to highlight where it occurs.", className="hint"))
    return html.Div(parts, className="buttons-row", id="pattern-choice")


def _occurrence_tools(view: View, occurrences: Occurrences, disjoint: Occurrences) -> list[Any]:
    count = len(occurrences)
    at = view.number("occurrence") if view.number("occurrence") <= count else 0

    def visit(symbol: str, text: str, index: int) -> html.Button:
        index %= count
        ids = spell_ids(sorted(occurrences[index][:_MOST_IN_URL]))
        return button(symbol, goes(occurrence=index + 1, sel=ids, reveal=ids) | label(text), "icon")

    shown = _highlighted(occurrences)[1]
    apart = disjoint[: _MOST_IN_URL // len(occurrences[0])]
    everything = f"all {shown:,}" if shown == count else f"the first {shown:,} of {count:,}"
    folds = ";".join(spell_ids(sorted(occurrence)) for occurrence in apart)
    is_folded = view["folds"] == folds
    folding = goes(folds=None) if is_folded else goes(folds=folds, reveal=None)
    fold = f"Fold {len(apart):,}" + " without overlap" * (len(disjoint) < count)
    return [
        visit("‹", "Previous occurrence", max(at, 1) - 2),
        html.Span(f"occurrence {at:,} of {count:,}" if at else f"{everything} highlighted"),
        visit("›", "Next occurrence", at),
        button(fold, folding | pressed(is_folded) | {"id": "fold-pattern"}) if apart else None,
    ]


def _highlighted(occurrences: Occurrences) -> tuple[list[int], int]:
    """The nodes to select, and how many occurrences they cover."""
    members: set[int] = set()
    for covered, occurrence in enumerate(occurrences):
        if len(members) >= _MOST_IN_URL:
            return sorted(members), covered
        members.update(occurrence[:_MOST_IN_URL])
    return sorted(members), len(occurrences)


def _highlights(occurrences: Occurrences) -> dict[str, Any]:
    first = sorted(occurrences[0][:_MOST_IN_URL])
    return _FORGET | {"sel": spell_ids(_highlighted(occurrences)[0]), "reveal": spell_ids(first)}


def _choice(found: Patterns, rank: int) -> dict[str, Any]:
    return _highlights(found.patterns[rank - 1].occurrences) | {"pattern": rank}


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
