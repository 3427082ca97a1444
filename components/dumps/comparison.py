"""Compares two open graphs: `graph=diff:A&with=B`, where A and B are values of `graph`."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph import Graph, PasslensError
from ...graph.cache import SharedCache
from ...graph.wording import printable
from ...passes.dumps.comparing import compare
from ...passes.engine.stage import Stage
from ..panels.header import open_files
from ..shell.extensions import panel, slot, source_kind
from ..shell.view import View
from ..shell.widgets import button, does, goes, hint, prose
from ..shell.workspace import Source
from .sequence_picker import sequences_beside

_PREFIX = "diff:"
_MOST_CHOICES = 40

# A stage is cached by the identity of its pass, so each request has to get the same passes.
_comparisons: SharedCache[tuple[Source, list[Graph]]] = SharedCache(
    500_000,
    lambda entry: 5_000 + len(entry[1][1].by_id),
    lambda entry: [graph.info.footprint for graph in entry[1]],
)


@source_kind("diff")
def comparison_source(view: View, first: str) -> Source:
    if not view["with"] or any(key.startswith(_PREFIX) for key in (first, view["with"])):
        raise PasslensError("This link does not name two graphs to compare.")
    old, new = (view.but(graph=key).source for key in (first, view["with"]))

    def make() -> tuple[Source, list[Graph]]:
        graphs = [view.workspace.graph(old), view.workspace.graph(new)]
        stages, title = compare(*graphs), f"{old.title} → {new.title}"
        sides = (printable(f"Old: {old.title}"), printable(f"New: {new.title}"))
        source = Source(("diff", stages), title, old.load, stages, old.title, "", stages[-1].name, sides)
        return source, graphs

    return _comparisons.get((view.workspace, old.key, new.key), make)[0]


def _first_key(view: View) -> str:
    return view.graph_key.removeprefix(_PREFIX)


def _compares(first: str, second: str) -> dict[str, Any]:
    return goes(
        **{"graph": _PREFIX + first, "with": second, "stage": 2, "dialog": None, "sel": None, "reveal": None}
    )


@slot("graph-menu")
def compare_item(view: View) -> dmc.MenuItem:
    return dmc.MenuItem("Compare with…", **goes(dialog="compare"), id="compare-with")


@panel("compare", "Compare with", "dialog")
def compare_dialog(view: View) -> list[Any]:
    first, titles = _first_key(view), open_files(view)
    titles |= {key: sequence.name for key, sequence in sequences_beside(view, first).items()}
    titles.pop(first, None)
    title = view.but(graph=first).source.title
    pick = does("compare-file") | {"data-graph": _PREFIX + first, "id": "compare-file"}
    return [
        hint(*prose(f"`{title}` goes on the left. Nodes are matched by name, and then by structure.")),
        *(
            html.Button(html.B(printable(name)), className="choice", **_compares(first, key))
            for key, name in list(titles.items())[:_MOST_CHOICES]
        ),
        html.Div(button("Choose another file…", pick), className="buttons-row"),
    ]


@slot("pipeline-top")
def comparison_summary(view: View) -> list[Any] | None:
    if not view.graph_key.startswith(_PREFIX):
        return None
    last = view.workspace.stages(view.source, view.source.stages)[-1]
    first = _first_key(view)
    tools = [
        button("Swap", _compares(view["with"], first) | {"id": "swap"}),
        button("Stop comparing", goes(graph=first, stage="start")),
    ]
    return [
        html.P(prose(_verdict(last)), id="comparison", className="hint"),
        html.Div(tools, className="buttons-row dump-tools"),
    ]


def _verdict(last: Stage) -> str:
    if last.failure:
        return "The graphs could not be compared."
    difference = last.facts.difference
    unseen = "".join(f" Not compared: {each.rstrip('.')}." for each in difference.not_compared)
    return f"{'The graphs differ: ' * bool(difference)}{difference.summary}{unseen}"
