"""Types in the panels, and the framework's shape inference, which assets/shell/types.js asks for."""

from weakref import WeakKeyDictionary

from dash import html

from ...dialects.types import types_of
from ...graph import Graph, Output, PasslensError
from ...graph.types import UNKNOWN_TYPE
from ...graph.wording import printable
from ...passes.type_inference import can_infer, infer_types, why_not_inferred
from ..shell.activity import current_activity
from ..shell.extensions import route
from ..shell.view import View
from ..shell.widgets import hint, prose

MOST_NODES_INFERRED = 30_000

_failures: WeakKeyDictionary[Graph, str] = WeakKeyDictionary()


def type_label(graph: Graph, value: Output) -> html.Span | None:
    found = types_of(graph).of(value)
    return None if found == UNKNOWN_TYPE else html.Span(printable(str(found)), className="type")


def inference_note(view: View) -> html.P | None:
    """Why shapes may be missing."""
    graph = view.graph
    if _is_for_teaching(view):
        return None
    if can_infer(graph) and len(graph.by_id) > MOST_NODES_INFERRED:
        return hint(
            f"Shapes are those that the file stores: none are inferred past {MOST_NODES_INFERRED:,} nodes."
        )
    reason = _failures.get(graph) or why_not_inferred(graph)
    return hint(*prose(reason)) if reason else None


def _is_for_teaching(view: View) -> bool:
    """Their scalars are not worth the seconds that a framework takes to load."""
    return view.graph_key.startswith(("sample:", "program:"))


def untyped_graphs(view: View) -> list[Graph]:
    """The graphs on show whose shapes have yet to be inferred."""
    if _is_for_teaching(view):
        return []
    return [
        graph
        for graph in dict.fromkeys([view.graph, view.compared.before if view.compared else view.graph])
        if len(graph.by_id) <= MOST_NODES_INFERRED and can_infer(graph) and graph not in _failures
        if not types_of(graph).is_inferred
    ]


@route("types")
def infer(view: View) -> dict[str, bool]:
    activity = current_activity()
    for graph in untyped_graphs(view):
        activity.begin("Inferring shapes")
        try:
            infer_types(graph, activity.check)
        except PasslensError as error:
            _failures[graph] = f"Shapes could not be inferred: {error}"
    return {"done": True}
