"""In the inspector: a node's ports and links as pattern matching sees them."""

from itertools import groupby
from typing import Any

from dash import html

from ...graph import Graph, Node
from ...passes.patterns.ports import Link, port_model
from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import facts, hint, node_link, section

_MOST_LINKS, _MOST_PORTS = 6, 16


@slot("inspector-end", order=70)
def ports_and_links(view: View, graph: Graph, node: Node) -> html.Section:
    model = port_model(graph, node)
    ports = [(port, list(links)) for port, links in groupby(model.links, key=lambda link: link.port)]
    rows = [
        ("Commutative", "yes: its inputs share i0" if model.commutative else "no"),
        ("All inputs or none", "yes" if model.all_inputs_or_none else "no"),
        *(
            (port + " (multi)" * (port in model.multi_inputs), _links(graph, links))
            for port, links in ports[:_MOST_PORTS]
        ),
    ]
    rest = hint(f"and {len(ports) - _MOST_PORTS:,} more ports") if len(ports) > _MOST_PORTS else None
    return section("Ports, for patterns", facts(rows), rest)


def _links(graph: Graph, links: list[Link]) -> list[Any]:
    shown = links[:_MOST_LINKS]
    parts = [part for link in shown for part in (", ", node_link(graph[link.node]), f" {link.other_port}")]
    return parts[1:] + [f" and {len(links) - len(shown):,} more"] * (len(links) > len(shown))
