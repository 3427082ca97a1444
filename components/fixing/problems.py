"""The Problems panel: what `check` finds in the graph on show, and what its stage reported."""

from collections import Counter
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph import Graph, Node, Problem
from ...graph.wording import counted, printable
from ...passes.check import SEVERITIES, problems_of
from ...passes.check.catalogue import Entry, entry_for
from ...passes.check.diagnosis import Diagnosis, Question, diagnose
from ...passes.check.remedies import Remedy, advise
from ...passes.engine.specs import read_spec
from ...views.short_names import short_names
from ..panels.guards import guard_list
from ..panels.saving import save_fixed
from ..shell.extensions import panel, route
from ..shell.ids import spell_ids
from ..shell.view import View
from ..shell.widgets import (
    MOST_REVEALED,
    TOP_LEVEL,
    bound,
    button,
    downloads,
    expands_to,
    goes,
    hint,
    named,
    problem_text,
    prose,
)
from .next_pass import applies, can_add
from .origins import has_errors, identity, origin
from .predicates import can_pin
from .reproducer import has_reproducers

PAGE = 20
MOST_ISOLATED = 200

_MARKS = {"error": "✕", "warning": "!", "note": "i"}


def problems_shown(view: View, question: Question | None = None) -> list[Problem]:
    found = question.findings(view.graph) if question else problems_of(view.graph)
    # An analysis repeats the findings in its own words, and `repair` lists those that it left.
    known = set(map(identity, found))
    reported = [p for p in (view.stage.problems if view.stage else ()) if identity(p) not in known]
    return sorted([*reported, *found], key=lambda problem: SEVERITIES.index(problem.severity))


def _badge(view: View) -> str:
    if view.is_large:
        return ""
    return f"{sum(problem.severity != 'note' for problem in problems_shown(view)):,}"


@panel("problems", "Problems", "explore", uses=("problem", "error"), badge=_badge, order=20, analyses=True)
def problems(view: View) -> list[Any]:
    question = Question(view["error"].strip())
    everything = problems_shown(view, question)
    diagnosis = diagnose(view.graph, everything, question.message)
    listed = diagnosis.findings
    is_settled = not question.message or (not diagnosis.behind and _explains(view.input_graph, question))
    # `problem` is the position of the open finding, and the page shown is the one that holds it.
    opened = view.number("problem", -1) if view.number("problem") < len(listed) else -1
    shown, repeats = _folded_notes(listed, opened)
    first = (shown.index(opened) if opened >= 0 else 0) // PAGE * PAGE
    page = shown[first : first + PAGE]
    rows = [_row(view, listed[at], at, at == opened, repeats[at]) for at in page]
    if diagnosis.behind and (others := [row for row, at in enumerate(page) if at >= len(diagnosis.behind)]):
        rows.insert(others[0], html.Li(hint("The graph's other findings:")))
    turns = [(first - PAGE, "‹ Earlier"), (first + PAGE, f"{len(shown) - first - PAGE:,} more ›")]
    pager = [
        button(text, _opens(view, listed[shown[to]], shown[to])) for to, text in turns if 0 <= to < len(shown)
    ]
    return [
        dmc.TextInput(
            id=bound("error"),
            value=view["error"],
            debounce=300,
            size="xs",
            placeholder="Paste an error message",
            **named("Find the problem behind an error message"),
        ),
        *(_summary(view, everything, question) if is_settled else _matches(diagnosis)),
        html.Ul(rows, className="plain-list", id="problem-list"),
        html.Div(pager, className="buttons-row"),
    ]


def _folded_notes(listed: list[Problem], opened: int) -> tuple[list[int], Counter[int]]:
    """The positions to list, and how many findings each stands for. Notes of one kind fold until opened."""
    open_code = listed[opened].code if opened >= 0 else None
    first_of_kind: dict[str, int] = {}
    heads = [
        first_of_kind.setdefault(problem.code, at) if problem.severity == "note" else at
        for at, problem in enumerate(listed)
    ]
    in_order = sorted(range(len(listed)), key=heads.__getitem__)
    repeats = Counter(at if listed[at].code == open_code else heads[at] for at in in_order)
    return list(repeats), repeats


def _explains(graph: Graph, question: Question) -> bool:
    return bool(diagnose(graph, question.findings(graph), question.message).behind)


def _summary(view: View, everything: list[Problem], question: Question) -> list[Any]:
    shown = view.compared
    where = f"after `{shown.name}`" if shown and shown.changes else "in this graph"
    earlier = view.stages[view.span.positions.start : -1] if view.span else []
    unlisted = sum(each.severity != "note" for stage in earlier for each in stage.problems)
    is_clean = all(problem.severity == "note" for problem in everything)
    is_after_dumps = view.stage_number >= len(view.source.stages)
    is_fixed = is_after_dumps and has_errors(view.input_graph) and not has_errors(view.graph)
    sentences = [
        "What was behind that message is gone." if view["error"].strip() else "",
        f"No problems found {where}." if is_clean else f"No errors are left {where}." if is_fixed else "",
        f"On the way, its stages reported {counted(unlisted, 'problem')}: see Changes." if unlisted else "",
        f"{counted(len(everything), 'note')}, for information:" if is_clean and everything else "",
    ]
    return [
        hint(*prose(" ".join(filter(None, sentences)))) if any(sentences) else None,
        *(save_fixed(view) if is_fixed else ()),
        *(hint(*prose(caveat)) for caveat in question.caveats(view.graph) if is_clean or is_fixed),
    ]


def _matches(diagnosis: Diagnosis) -> list[Any]:
    if diagnosis.behind:
        findings = counted(len(diagnosis.findings), "finding")
        return [hint(f"{len(diagnosis.behind):,} of {findings} can be behind that message.")]
    rest = [hint("The graph's findings:")] if diagnosis.others else []
    if not diagnosis.meanings:
        return [
            hint("That is not a message that passlens knows, and it names no node with a problem."),
            *rest,
        ]
    meanings = (
        html.P([html.B(prose(f"{each.title}. ")), *prose(each.advice)]) for each in diagnosis.meanings
    )
    return [hint("Nothing in this graph explains that message. It usually means:"), *meanings, *rest]


def _row(view: View, problem: Problem, position: int, is_open: bool, repeats: int) -> html.Li:
    graphs, entry = _graphs(view), entry_for(problem.code)
    culprit = next((graph[node] for node in problem.nodes[:1] for graph in graphs if node in graph), None)
    state: dict[str, Any] = dict.fromkeys(("aria-expanded", "aria-current"), str(is_open).lower())
    heading = html.Button(
        [
            html.Span(
                _MARKS[problem.severity], className=f"severity {problem.severity}", title=problem.severity
            ),
            html.B(prose(entry.title)),
            html.Span(f"{repeats:,} times", className="repeats") if repeats > 1 else _name(culprit),
        ],
        className="choice problem-heading",
        **(goes(problem=None, only=None) if is_open else _opens(view, problem, position)),
        **state,
    )
    return html.Li([heading, _details(view, problem, entry) if is_open else None])


def _name(node: Node | None) -> html.Code | None:
    if node is None:
        return None
    return html.Code(printable(short_names([node.name]).get(node.name, node.name)), **expands_to(node.name))


def _graphs(view: View) -> list[Graph]:
    """A stage may report on nodes that it went on to remove."""
    return [view.graph, *([view.stage.before] if view.stage else [])]


def _opens(view: View, problem: Problem, position: int) -> dict[str, Any]:
    return goes(**_opening(view, problem, position))


def _opening(view: View, problem: Problem, position: int) -> dict[str, Any]:
    """The changes of URL that isolate the offending path, with the inputs of the culprit for context."""
    culprits = [graph[node] for node in problem.nodes[:1] for graph in _graphs(view) if node in graph]
    if not culprits:
        return {"problem": position, "only": None}
    ends = (end for edge in problem.path for end in (edge.src, edge.dst))
    shown = list(dict.fromkeys([*problem.nodes, *ends, *culprits[0].producers()]))[:MOST_ISOLATED]
    return {
        "problem": position,
        "only": spell_ids(shown),
        "sel": spell_ids(problem.nodes[:1]),
        "reveal": spell_ids(shown[:MOST_REVEALED]),
        "function": culprits[0].function or TOP_LEVEL,
    }


@route("likeliest-problem")
def likeliest_problem(view: View) -> dict[str, Any]:
    """Opens the first finding behind a message that has just been pasted."""
    question = Question(view["error"].strip())
    behind = diagnose(view.graph, problems_shown(view, question), question.message).behind
    return {"changes": _opening(view, behind[0], 0)} if behind else {}


def _remedies(view: View, remedies: tuple[Remedy, ...]) -> list[html.Button]:
    """Each has been tried on the graph on show."""
    usable = [each for each in remedies if all(can_add(view, read_spec(spec)[0]) for spec in each.passes)]
    buttons = [
        button(
            printable(remedy.label),
            applies(view, *remedy.passes) | {"title": printable(f"Add {' '.join(remedy.passes)}")},
            "wraps" if rank else "wraps primary",
        )
        for rank, remedy in enumerate(usable)
    ]
    assumes_values = any(read_spec(spec)[1].get("value") for remedy in usable for spec in remedy.passes)
    if assumes_values and can_pin(view):
        buttons.append(button("Pin a predicate…", goes(detail="predicates", right=None)))
    return buttons


def _where(view: View, problem: Problem) -> html.Div | None:
    culprits = (
        (graph, graph[node]) for node in problem.nodes[:1] for graph in _graphs(view) if node in graph
    )
    guards = next((guard_list(graph, node) for graph, node in culprits), None)
    return html.Div([html.B("It runs:"), guards]) if guards else None


def _details(view: View, problem: Problem, entry: Entry) -> html.Div:
    advice = advise(view.graph, problem, Question(view["error"].strip()))
    tools = _remedies(view, advice.remedies)
    if problem.nodes and has_reproducers(view):
        title = "Save these nodes, and what they need, as a small graph"
        nodes = spell_ids(problem.nodes[:MOST_ISOLATED])
        tools.append(button("Reproducer", downloads("reproducer", _nodes=nodes) | {"title": title}))
    return html.Div(
        [
            html.P(problem_text(problem, *_graphs(view))),
            _where(view, problem),
            origin(view, problem),
            html.Div(tools, className="buttons-row"),
            html.P([html.B("What to do: "), *prose(advice.text)]) if advice.text else None,
            *(hint("Other tools say ", html.Q(wording)) for wording in entry.wording[:1]),
            hint(f"{problem.severity.capitalize()} ", html.Code(printable(problem.code))),
        ],
        className="problem-details",
    )
