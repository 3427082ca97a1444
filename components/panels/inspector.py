"""The selected node: what it is, where it runs, and what it is linked to."""

import re
from collections import Counter
from typing import Any

from dash import html

from ...dialects import dialect_of
from ...dialects.expressions import test_of
from ...dialects.ports import input_ports, output_ports
from ...graph import Graph, Node
from ...graph.control import Branch, Loop
from ...graph.devices import short_name
from ...graph.functions import callees
from ...graph.wording import counted, printable
from ...passes.tensorflow.frames import frames_of
from ...views.attribute_text import attribute_text
from ...views.labels import op_title
from ...views.short_names import short_names
from ..shell.extensions import fill, panel
from ..shell.ids import spell_ids
from ..shell.view import View
from ..shell.widgets import (
    breakpoint_button,
    button,
    facts,
    goes,
    hint,
    link,
    node_links,
    output_link,
    section,
    selects,
    shortened,
)
from .guards import guard_list, outermost_test, term_list
from .types import type_label

MOST_PORTS = 16
MOST_OPS = 8


@panel("inspector", "Inspector", "inspect", uses=("sel", "mode", "break", "_typed"))
def inspector(view: View) -> list[Any]:
    graph, nodes = _selected(view)
    if not nodes:
        return [hint("Click a node, or Shift-drag over several.")]
    return _one(view, graph, nodes[0]) if len(nodes) == 1 else _several(view, graph, nodes)


def _selected(view: View) -> tuple[Graph, list[Node]]:
    """A node that this stage removes is shown as it was before."""
    stage = view.compared
    if stage and view.selection and all(node in stage.changes.removed for node in view.selection):
        return stage.before, view.selected_in(stage.before)
    return view.graph, view.selected_in(view.graph)


def _one(view: View, graph: Graph, node: Node) -> list[Any]:
    guards = guard_list(graph, node)
    location = dialect_of(graph).attr_roles.location
    attributes = [
        (printable(n), attribute_text(value)) for n, value in node.attrs.items() if n not in location
    ]
    origin = [(name, _location_text(node.attrs[name])) for name in location if name in node.attrs]
    gone = f"It is gone after {printable(view.span.name) if view.span else 'this stage'}."
    return [
        html.H2(printable(node.name), className="node-title"),
        None if graph is view.graph else html.P(gone, className="message warning"),
        facts([*_placement(graph, node), *([] if guards else [("runs", "in no loop or branch")])]),
        term_list(graph, node) if _own_test(graph, node) else None,
        section("Runs", html.Div(guards, id="guards")) if guards else None,
        _tools(view, graph, [node]),
        *fill("inspector", view, graph, node),
        _inputs(graph, node),
        _outputs(graph, node),
        section("Attributes", facts(attributes)) if attributes else None,
        section("In the program", facts(origin)) if origin else None,
        *fill("inspector-end", view, graph, node),
    ]


def _location_text(value: Any) -> list[html.Div]:
    """A call stack takes a line for each frame."""
    lines = value if isinstance(value, tuple) else (value,)
    return [html.Div(attribute_text(line).strip('"')) for line in lines[:MOST_PORTS]]


def _placement(graph: Graph, node: Node) -> list[tuple[str, Any]]:
    rows: list[tuple[str, Any]] = [("op", html.B(printable(node.op)))]
    if len(output_ports(graph, node) or ()) == 1 and (label := type_label(graph, node.out())):
        rows.append(("type", label))
    if line := dialect_of(graph).source_line(node):
        short = printable(re.split(r"[/\\]", line)[-1])
        rows.append(("source", html.Span(short, title=printable(line), id="source-line")))
    if node.device:
        rows.append(("device", html.Span(printable(short_name(node.device)), title=printable(node.device))))
    if node.function:
        rows.append(("function", link(printable(node.function), goes(function=node.function))))
    if (frame := frames_of(graph).of.get(node.id)) and frame.parent:
        rows.append(
            (
                "frame",
                link(
                    shortened(f"`{frame.name}`", short_names([frame.name])), goes(sel=spell_ids(frame.nodes))
                ),
            )
        )
    if test := _own_test(graph, node):
        rows.append(("tests", html.Code(test, id="own-test")))
    for role, name in callees(graph, node):
        known = name in graph.functions
        rows.append(
            (role, link(printable(name), goes(function=name)) if known else f"{printable(name)} (missing)")
        )
    return rows


def _own_test(graph: Graph, node: Node) -> str:
    dialect = dialect_of(graph)
    traits = dialect.traits(node)
    decides = traits.switch or traits.loop_cond or isinstance(dialect.control(graph, node), Branch | Loop)
    return test_of(graph, node) if decides else ""


def _tools(view: View, graph: Graph, nodes: list[Node]) -> html.Div:
    ids = spell_ids(node.id for node in nodes)

    def isolates(text: str, how: str, title: str) -> html.Button:
        return button(text, selects((node.id for node in nodes), only=f"{how}:{ids}") | {"title": title})

    return html.Div(
        [
            isolates("Near", "near", "Show only its neighbourhood (i)"),
            isolates("Inputs", "inputs", "Show only what it depends on (<)"),
            isolates("Outputs", "outputs", "Show only what depends on it (>)"),
            breakpoint_button(nodes[0], view["break"])
            if len(nodes) == 1
            else isolates("Path", "path", "Show a path between them (p)"),
            *fill("selection-tools", view, graph, nodes),
        ],
        className="buttons-row",
    )


def _port_label(port: int, *words: str) -> str:
    """With a colon, since `0 inputs` would read as a count."""
    return printable(f"{port}: {' '.join(filter(None, words))}").removesuffix(": ")


def _inputs(graph: Graph, node: Node) -> html.Section | None:
    ports = input_ports(graph, node) or []
    rows: list[tuple[str, Any]] = [
        (
            _port_label(edge.dst_port, ports[edge.dst_port].argument if edge.dst_port < len(ports) else ""),
            [output_link(graph, edge.src, edge.src_port), " ", type_label(graph, edge.source)],
        )
        for edge in node.in_edges()[: min(len(node.inputs), MOST_PORTS)]
    ]
    if len(node.inputs) > MOST_PORTS:
        rows.append(("…", node_links((graph[src] for src, _ in node.inputs[MOST_PORTS:]), most=0)[1:]))
    if node.controls:
        rows.append(("control", node_links(graph[src] for src in node.controls)))
    return section("Inputs", facts(rows)) if rows else None


def _outputs(graph: Graph, node: Node) -> html.Section | None:
    ports = output_ports(graph, node) or []
    readers: dict[int, dict[int, Node]] = {port: {} for port in range(len(ports))}
    for edge in graph.out_edges(node):
        readers.setdefault(edge.src_port, {})[edge.dst] = graph[edge.dst]
    waiting = readers.pop(-1, None)
    rows: list[tuple[str, Any]] = []
    for port in sorted(readers)[:MOST_PORTS]:
        name = ports[port].argument if port < len(ports) > 1 else ""
        users = html.Div(node_links(readers[port].values()) or "unused")
        rows.append((_port_label(port, name), [type_label(graph, node.out(port)), users]))
    if len(readers) > MOST_PORTS:
        rows.append(("…", f"{len(readers) - MOST_PORTS:,} more outputs"))
    if waiting:
        rows.append(("control", node_links(waiting.values())))
    return section("Outputs", facts(rows)) if rows else None


def _several(view: View, graph: Graph, nodes: list[Node]) -> list[Any]:
    by_op: list[Any] = []
    for op, count in Counter(node.op for node in nodes).most_common(MOST_OPS):
        chosen = goes(sel=spell_ids(node.id for node in nodes if node.op == op))
        by_op += [", ", link(printable(f"{count:,} {op_title(op)}"), chosen | {"title": "Select only these"})]
    guards = None if view.is_large else guard_list(graph, *nodes)
    return [
        html.H2(counted(len(nodes), "node"), className="node-title"),
        None if view.is_large else outermost_test(graph, nodes),
        section("All run", html.Div(guards, id="guards")) if guards else None,
        _tools(view, graph, nodes),
        html.P(node_links(nodes) if len(nodes) <= MOST_OPS else by_op[1:], className="hint"),
    ]
