"""Values and explanations, as panels show them."""

from typing import TYPE_CHECKING, Any

from dash import html

from ...graph.wording import printable, sentence
from ..shell.widgets import goes, link, rich, selects
from .recording import Recording

if TYPE_CHECKING:
    from ...runtime.explanations import Explanation


def value_text(value: Any) -> html.Code:
    """Short, with more of a large tensor on hover."""
    from ...runtime.values import DEAD, Opaque, describe, is_array

    if value is DEAD:
        return html.Code("† dead", className="run-dead")
    if type(value) is Opaque:
        about = "Opaque: not computed, because a kernel, a feed or a weight is missing"
        return html.Code(printable(describe(value)), className="run-opaque", title=about)
    return html.Code(printable(describe(value)), title=str(value)[:1000] if is_array(value) else None)


def explanation_block(recording: Recording, explanation: "Explanation") -> html.Div:
    graph, children = recording.graph, []
    for template, args, firing in explanation.reasons:
        children += [*rich(sentence(template, args, lambda node: graph[node].name)), " "]
        if firing is not None:
            step = recording.trace.step_of(firing)
            children += ["(", link(f"step {step:,}", goes(step=step)), ") "]
    if nodes := list(dict.fromkeys(node for edge in explanation.path for node in (edge.src, edge.dst))):
        children.append(link("Select the path", selects(nodes)))
    return html.Div(children, className="run-explanation")
