"""When a node runs: the loops and branches around it, each as code. And what the names in a test mean."""

from itertools import takewhile
from typing import Any

from dash import html

from ...dialects import dialect_of
from ...dialects.expressions import terms_of
from ...graph import Graph, Node
from ...graph.wording import printable
from ...passes.control import Guard, Structure, control_structures, guards_of
from ...views.labels import short_name
from ..shell.widgets import expands_to, hint, link, section, selects

_MOST_COMPARED = 3000


def guard_list(graph: Graph, *nodes: Node) -> html.Ol | None:
    """The guards that all these nodes have, outermost first. None if there are none."""

    def row(depth: int, guard: Guard) -> html.Li:
        text = printable(str(guard))
        shown = text if guard.node is None else link(text, selects([guard.node]), "node")
        style: Any = {"--depth": depth}
        return html.Li(shown, style=style)

    rows = [row(depth, guard) for depth, guard in enumerate(_shared_guards(graph, nodes))]
    return html.Ol(rows, className="guards") if rows else None


def _shared_guards(graph: Graph, nodes: tuple[Node, ...]) -> list[Guard]:
    shared = guards_of(graph, nodes[0]) if len(nodes) <= _MOST_COMPARED else []
    for node in nodes[1:]:
        if not shared:
            break
        own = guards_of(graph, node)
        shared = [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(shared, own, strict=False))]
    return shared


def term_list(graph: Graph, node: Node) -> html.Ul | None:
    """What each name in a node's test stands for."""

    def row(name: str, source: Node, meaning: str) -> html.Li:
        shown = link(name, selects([source.id]) | expands_to(source.name), "node")
        what = (
            "an input"
            if dialect_of(graph).traits(source).input
            else f"from {short_name(source.name, most=32)}"
        )
        return html.Li([shown, " ", html.Code(meaning) if meaning else f"is {printable(what)}"])

    rows = [row(name, graph[source], meaning) for name, source, meaning in terms_of(graph, node)]
    return html.Ul(rows, className="plain-list terms") if rows else None


def outermost_test(graph: Graph, nodes: list[Node]) -> html.Section | None:
    """For a selection that is one loop or conditional, or several with one test: that of the first."""
    ids = {node.id for node in nodes}
    inside: list[Structure] = [each for each in control_structures(graph) if each.anchor in ids]
    if not inside:
        return None
    least = min(each.depth for each in inside)
    first, *others = inside if len(inside) == len(ids) else [each for each in inside if each.depth == least]
    if any(each.test != first.test for each in others):
        return None
    test = html.Code(first.heading, id="own-test")
    where = link(
        printable(short_name(first.name, most=32)), selects([first.anchor]) | expands_to(first.name), "node"
    )
    more = f" and {len(others):,} more" if others else ""
    terms = term_list(graph, graph[first.anchor])
    return section("Test", test, hint("In ", where, more), terms)
