"""When a node runs: the loops and branches around it, outermost first, each as code."""

from typing import Any

from dash import html

from ...graph import Graph, Node
from ...graph.wording import printable
from ...passes.control import Guard, guards_of
from ..shell.widgets import link, selects


def guard_list(graph: Graph, node: Node) -> html.Ol | None:
    """None for a node that nothing guards."""

    def row(depth: int, guard: Guard) -> html.Li:
        text = printable(str(guard))
        shown = text if guard.node is None else link(text, selects([guard.node]), "node")
        style: Any = {"--depth": depth}
        return html.Li(shown, style=style)

    rows = [row(depth, guard) for depth, guard in enumerate(guards_of(graph, node))]
    return html.Ol(rows, className="guards") if rows else None
