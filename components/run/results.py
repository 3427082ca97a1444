"""How the run ended."""

from collections.abc import Mapping
from typing import Any

from dash import html

from ...graph import Graph, Output, PasslensError
from ...graph.wording import Fragment, counted, printable, sentence
from ..shell.view import View
from ..shell.widgets import (
    button,
    error_text,
    facts,
    goes,
    hint,
    link,
    node_link,
    problem_text,
    section,
    selects,
)
from .parameters import MOST_FIRINGS, short_tensor
from .reasons import explanation_block
from .recording import Recording, recording_of
from .tensors import value_link

MOST_ROWS = 8
MOST_WARNINGS = 3


def outcome(view: View) -> list[Any]:
    try:
        recording = recording_of(view)
    except PasslensError as error:
        return [error_text(error)]
    result = recording.result
    parts = _failure(recording) if result.failure else _values(recording)
    if result.decisions and not recording.settings.probe:
        chosen = counted(len(result.decisions), "chosen branch", "chosen branches")
        parts.append(hint("This rests on ", link(chosen, goes(detail="choices", right=None)), "."))
    if (trace := recording.trace).most_open > 1 and not result.failure:
        busiest = link(f"step {trace.busiest_step:,}", goes(step=trace.busiest_step))
        parts.append(hint(f"Up to {trace.most_open:,} iterations were open at once, first at ", busiest, "."))
    if result.advice:
        parts.append(hint(result.advice))
    for warning in result.warnings[:MOST_WARNINGS]:
        parts.append(html.P(problem_text(warning, recording.graph), className="message warning"))
    return [html.Div(section("Result", *parts), id="run-result")]


def outcome_in_words(view: View) -> list[list[Fragment]]:
    """The feeds and the ending as paragraphs, for an exported page. `Backticks` mark code."""
    from ...runtime.explanations import explain_failure
    from ...runtime.values import describe

    try:
        recording = recording_of(view)
    except PasslensError as error:
        return [[Fragment(printable(str(error)))]]
    graph, result = recording.graph, recording.result

    def listed(title: str, values: Mapping[str, Any]) -> list[str]:
        known = [
            f"`{short_tensor(name)} = {describe(each)}`" for name, each in values.items() if each is not None
        ]
        more = [f"and {len(known) - MOST_ROWS:,} more"] if len(known) > MOST_ROWS else []
        return [f"{title}: {', '.join(known[:MOST_ROWS] + more)}."] if known else []

    texts = listed("Fed", recording.settings.feeds)
    texts += (
        [result.failure.message] if result.failure else listed("Result", result.values) or ["The run ends."]
    )
    if result.decisions:
        texts.append(f"This rests on {counted(len(result.decisions), 'chosen branch', 'chosen branches')}.")
    paragraphs = [[Fragment(text)] for text in texts]
    failure = result.failure
    cause = failure and explain_failure(graph, recording.trace, failure.code, graph[failure.nodes[0]])
    for template, args, _ in cause.reasons if cause else ():
        paragraphs.append(list(sentence(template, args, lambda node: graph[node].name)))
    return [[Fragment(printable(text), node) for text, node in each] for each in paragraphs]


def _fetched(graph: Graph, name: str) -> Output:
    from ...runtime.feeds import resolve_fetches

    return resolve_fetches(graph, [name])[0]


def _tensor_link(graph: Graph, name: str) -> html.Span:
    from ...runtime.tokens import shortened

    node = graph[_fetched(graph, name).node]
    return html.Span(node_link(node, shortened(short_tensor(name))), title=printable(name))


def _value(recording: Recording, name: str, value: Any) -> Any:
    node, port = _fetched(recording.graph, name)
    firings = recording.trace.by_node.get(node)
    return value_link(value, firings[-1] if firings else None, port)


def _values(recording: Recording) -> list[Any]:
    result, graph = recording.result, recording.graph
    fetched = [(name, value) for name, value in result.values.items() if value is not None]
    if len(fetched) > MOST_ROWS:  # Of many sinks, those that finish last are the outputs that matter.
        finished = {node: firings[-1].number for node, firings in recording.trace.by_node.items()}
        fetched.sort(key=lambda pair: -finished.get(_fetched(graph, pair[0]).node, 0))
    rows = [
        (_tensor_link(graph, name), _value(recording, name, value)) for name, value in fetched[:MOST_ROWS]
    ]
    steps = counted(len(recording.timeline.replay), "step")
    return [
        hint("At ", link("the end", goes(step="end")), f", after {steps}:" if rows else f", after {steps}."),
        facts(rows),
        hint(f"… and {len(fetched) - MOST_ROWS:,} more.") if len(fetched) > MOST_ROWS else None,
    ]


def _failure(recording: Recording) -> list[Any]:
    from ...runtime.explanations import explain_failure

    failure, graph, limit = recording.result.failure, recording.graph, recording.settings.step_limit
    assert failure
    cause = explain_failure(graph, recording.trace, failure.code, graph[failure.nodes[0]])
    longer = failure.code == "step-limit" and limit < MOST_FIRINGS and not recording.settings.probe
    return [
        html.P(problem_text(failure, graph), className="message error"),
        explanation_block(recording, cause) if cause else None,
        html.Div(
            [
                None if recording.was_refused else button("Go to the end", goes(step="end")),
                _culprit_button(recording) if failure.code == "not-finite" else None,
                button("Run for longer", goes(limit=5 * limit)) if longer else None,
            ],
            className="buttons-row",
        ),
    ]


def _culprit_button(recording: Recording) -> html.Button:
    firing = recording.trace.firings[-1]
    return button("Select the node", selects([firing.node.id], step=recording.trace.step_of(firing.number)))
