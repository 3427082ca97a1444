"""Small parts that panels share. Text goes in as children, so it is never read as markup."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ...graph import Graph, Node, Problem
from ...graph.wording import Fragment, printable
from ...views.short_names import short_names
from .ids import spell_ids

MOST_REVEALED = 40
LONGEST_LINK = 40
TOP_LEVEL = "/"
"""How the `function` parameter spells the top level, since an empty one is left out of the URL."""


def goes(**parameters: Any) -> dict[str, Any]:
    """Props that make any element change these URL parameters when clicked.

    None removes one. `_notice` is no parameter, but a line for the page to show.
    """
    return {"data-go": json.dumps(parameters)}


def does(action: str) -> dict[str, Any]:
    """Props that make any element run an action that a script has registered."""
    return {"data-action": action}


def named(text: str) -> Any:
    """Props that name an element for screen readers."""
    return {"aria-label": text}


def label(text: str) -> dict[str, Any]:
    """Props that name a button which shows only a symbol."""
    return named(text) | {"title": text}


def bound(parameter: str) -> dict[str, str]:
    """The id for an input whose `value` is this URL parameter. Use it once on the page."""
    return {"parameter": parameter}


def selection(ids: Iterable[int]) -> dict[str, str]:
    """The parameters that select these nodes, open the groups around them, and bring them into view."""
    ids = list(ids)
    return {"sel": spell_ids(ids), "reveal": spell_ids(ids[:MOST_REVEALED])}


def selects(ids: Iterable[int], **parameters: Any) -> dict[str, Any]:
    return goes(**selection(ids), **parameters)


def link(children: Any, props: dict[str, Any], class_name: str = "") -> html.Button:
    return html.Button(children, className=f"link {class_name}", **props)


def button(children: Any, props: dict[str, Any], class_name: str = "") -> html.Button:
    return html.Button(children, className=f"button {class_name}", **props)


def node_link(node: Node, text: str = "", **parameters: Any) -> html.Button:
    name = text or node.name
    short = short_names([name]) if len(name) > LONGEST_LINK else {}
    props = selects([node.id], **parameters) | (expands_to(name) if short else {})
    return link(printable(short.get(name, name)), props, "node")


def output_link(graph: Graph, node_id: int, port: int) -> html.Button:
    node = graph[node_id]
    return node_link(node, f"{node.name}:{port}" if port > 0 else node.name)


def node_links(nodes: Iterable[Node], most: int = 8) -> list[Any]:
    nodes = list(nodes)
    children: list[Any] = [part for node in nodes[:most] for part in (", ", node_link(node))][1:]
    if len(nodes) > most:
        children += [" and ", link(f"{len(nodes) - most:,} more", selects(node.id for node in nodes))]
    return children


def rich(fragments: Iterable[Fragment]) -> list[Any]:
    """A sentence from `graph.wording`, with its nodes as links."""
    return [
        printable(text) if node is None else link(printable(text), selects([node]), "node")
        for text, node in fragments
    ]


def prose(text: str, nodes: Iterable[Node] = ()) -> list[Any]:
    """Text with `backticks` shown as code, and as a link where they hold the name of one of `nodes`."""
    by_name = {node.name: node for node in nodes}
    return shortened(text, short_names(named_in(text)) if by_name else {}, by_name)


def named_in(text: str) -> list[str]:
    return text.split("`")[1::2]


def shortened(text: str, short: Mapping[str, str], by_name: Mapping[str, Node] = {}) -> list[Any]:
    """As `prose`, with these short forms of names, which expand on hover."""

    def quoted(name: str) -> Any:
        node = by_name.get(name) or by_name.get(name.removeprefix("^").rpartition(":")[0] or name[1:])
        shown, props = printable(short.get(name, name)), expands_to(name) if name in short else {}
        return link(shown, selects([node.id]) | props, "node") if node else html.Code(shown, **props)

    parts = text.split("`")
    return [quoted(part) if index % 2 else printable(part) for index, part in enumerate(parts) if part]


def expands_to(name: str) -> dict[str, Any]:
    """Props for an element that shows only part of a name."""
    return {"data-full": printable(name)}


def problem_text(problem: Problem, *graphs: Graph) -> list[Any]:
    return prose(problem.message, (g[node] for g in graphs for node in problem.nodes[:50] if node in g))


def hint(*children: Any) -> html.P:
    return html.P(list(children), className="hint")


def error_text(error: Exception | str) -> html.P:
    return html.P(prose(str(error)), className="message error", role="alert")


def section(title: str, *children: Any) -> html.Section:
    return html.Section([html.H3(title), *children], className="section")


def facts(rows: Iterable[tuple[Any, Any]]) -> html.Dl:
    """A two-column list of names and values."""
    return html.Dl(
        [part for name, value in rows for part in (html.Dt(name), html.Dd(value))], className="facts"
    )


def pressed(is_on: bool) -> dict[str, Any]:
    return {"aria-pressed": str(is_on).lower()}


def current(is_on: bool) -> dict[str, Any]:
    return {"aria-current": str(is_on).lower()}


def breakpoint_button(node: Node, breakpoints: str = "") -> html.Button:
    props = {"data-breakpoint": f"node:{node.id}", "title": "Set or clear a breakpoint (b)"}
    return button(
        "Stop at", does("breakpoint") | props | pressed(f"node:{node.id}" in breakpoints.split(","))
    )


def downloads(route: str, **extra: Any) -> dict[str, Any]:
    """Props that save the file with which a route answers; see `responses.attachment`."""
    return {**does("download"), "data-route": route, "data-with": json.dumps(extra)}


def picker(name: str, choices: dict[str, str], list_width: int, **props: Any) -> dmc.Select:
    """A list that can be searched. `choices` gives the label for each value."""
    return dmc.Select(
        data=[{"value": value, "label": printable(text)} for value, text in choices.items()],
        searchable=True,
        allowDeselect=False,
        limit=200,
        size="xs",
        maxDropdownHeight=420,
        comboboxProps={"width": list_width, "position": "bottom-start"},
        **named(name),
        **props,
    )


def menu(text: str, items: list[Any], button_id: str) -> dmc.Menu:
    target = html.Span(text, className="ellipsis", id=button_id)
    # Mantine puts the menu's ARIA attributes and the focus on this wrapper, so it has to be the button.
    wrapper: Any = {"component": "button", "className": "button menu-button", "w": "auto"}
    at_once: Any = {"duration": 0}  # A menu that is fading out would swallow the next key.
    dropdown = dmc.MenuDropdown(items, className="menu-list")
    return dmc.Menu(
        [dmc.MenuTarget(target, boxWrapperProps=wrapper), dropdown],
        position="bottom-start",
        shadow="md",
        transitionProps=at_once,
    )
