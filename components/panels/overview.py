"""The Model tab, which a file opens on: what the graph is, what goes in and out, and what to do next."""

from typing import Any

from dash import html

from ...dialects import dialect_of
from ...dialects.types import types_of
from ...graph import Graph, Node, Output
from ...graph.dialect import Feature
from ...graph.types import symbols_in
from ...graph.wording import counted, printable
from ...passes.check import problems_of
from ...passes.control import Structure, control_structures
from ...passes.engine.presets import PRESETS
from ...passes.pin.predicates import deciding_input, predicates_of
from ...views.interface import Endpoint, callbacks_of, interface_of, parameters_of, updates_of
from ...views.labels import short_name
from ...views.short_names import short_names
from ..fixing.next_pass import applies, can_add
from ..fixing.predicates import asks_to_pin, can_pin
from ..shell.extensions import panel
from ..shell.ids import MOST_SELECTED
from ..shell.view import View
from ..shell.widgets import button, expands_to, goes, hint, link, menu, node_link, prose, section, selects
from .pipeline import chooses_preset, optimizer_items
from .types import inference_note, type_label

MOST_ENDPOINTS = 8
MOST_GUESSES = 3
MOST_STREAMS = 3
MOST_COMPONENTS = 16
MOST_STRUCTURES = 5
MOST_NAMED = 4
LONGEST_PLACE = 36
MOST_LISTED = 300

_OPENS_PROBLEMS = goes(explore="problems", problem=0, error=None, main=None, left=None)


@panel(
    "model",
    "Model",
    "detail",
    uses=("mode", "_typed"),
    shown=lambda view: view.mode.name == "passes",
    order=25,
    analyses=True,
)
def overview(view: View) -> list[Any]:
    graph, interface = view.graph, interface_of(view.graph)
    structures, flags = control_structures(graph), _flags(graph)
    sources = interface.sources
    streams = [_stream(graph, node, at == 0) if at < MOST_LISTED else None for at, node in enumerate(sources)]
    callbacks, updates = callbacks_of(graph), [] if view.is_large else updates_of(graph)
    return [
        *_summary(graph, structures),
        _line_of_names("Flags", [node_link(node) for node in flags], "model-flags"),
        _line_of_names("Pin a dimension", _dimension_links(view), "model-dimensions"),
        _next_step(view, structures, flags),
        section(
            "Inputs",
            *_endpoints(graph, interface.inputs),
            hint("From a queue or an input pipeline:") if sources else None,
            *_folded(streams, MOST_STREAMS),
            _line_of_names("From Python", list(map(_last_part, callbacks)), "model-callbacks"),
            None if interface.inputs or sources or callbacks else hint("None: nothing has to be fed."),
        ),
        section(
            "Outputs" if interface.is_declared else "Likely outputs",
            *_endpoints(graph, interface.outputs, MOST_ENDPOINTS if interface.is_declared else MOST_GUESSES),
            None if interface.is_declared else _guess_note(bool(interface.outputs), interface.leftovers),
            _updates_note(updates),
        ),
        _structures("Loops", [each for each in structures if each.kind == "loop"]),
        _structures("Conditionals", [each for each in structures if each.kind == "if"]),
        inference_note(view),
    ]


def _summary(graph: Graph, structures: list[Structure]) -> list[html.P]:
    interface, parameters = interface_of(graph), parameters_of(graph)
    title, format_name = dialect_of(graph).title, graph.info.format
    kind = format_name if title in format_name else f"{title} {format_name}"
    loops = sum(each.kind == "loop" for each in structures)
    sizes = [
        counted(graph.total_size(), "node"),
        counted(len(graph.functions), "function") if graph.functions else "",
        f"{'' if parameters.is_exact else 'at least '}{counted(parameters.elements, 'parameter')}"
        if parameters.elements
        else "",
    ]
    control = f"{_some(loops, 'loop')}, {_some(len(structures) - loops, 'conditional')}".capitalize()
    severities = [problem.severity for problem in problems_of(graph)]
    found = [counted(severities.count(each), each) for each in ("error", "warning") if each in severities]
    if any(problem.code == "not-checked" for problem in problems_of(graph)):
        found.append("only partly checked for problems")
    problems = link(", ".join(found), _OPENS_PROBLEMS) if found else "no problems found"
    return [
        html.P([html.B(printable(kind)), ", a training graph" if interface.is_training else ""]),
        html.P(", ".join(filter(None, sizes)), id="model-size"),
        html.P([f"{control}, ", problems], id="model-control"),
    ]


def _some(count: int, noun: str) -> str:
    return counted(count, noun) if count else f"no {noun}s"


def _flags(graph: Graph) -> list[Node]:
    """The inputs that choose a branch by themselves, the one that guards most first."""
    if not interface_of(graph).inputs:
        return []
    return list({n.id: n for guard in predicates_of(graph) if (n := deciding_input(graph, guard))}.values())


def _dimensions(graph: Graph) -> list[str]:
    """The symbolic dimensions of the inputs."""
    types = (each for endpoint in interface_of(graph).inputs for each in graph[endpoint.output.node].types)
    return list(dict.fromkeys(name for each in types for name in symbols_in(each)))


def _next_step(view: View, structures: list[Structure], flags: list[Node]) -> html.Div | None:
    if view.stage:
        return None
    graph, convert = view.graph, PRESETS["functionalize"]
    has_tokens = any(dialect_of(graph).traits(graph[each.anchor]).steers for each in structures)
    others = [each for each in PRESETS.values() if each.converts and each.applies_to(graph)]
    others = [each for each in others if each is not convert]
    if any(problem.severity == "error" for problem in problems_of(graph)):
        why, text, props = (
            "mend the errors that stop it from running.",
            "See the first error",
            _OPENS_PROBLEMS,
        )
    elif flags and can_pin(view):
        why = f"pin `{flags[0].name}` to keep only the branches that you need."
        text, props = "Pin a flag…", goes(detail="predicates")
        others = [convert, *others] if has_tokens and convert.applies_to(graph) else others
    elif has_tokens and convert.applies_to(graph):
        why = "convert its Switches and Merges, which most converters refuse."
        text, props = convert.title, goes(**chooses_preset(view, convert))
    elif any(each.kind == "if" for each in structures) and can_pin(view) and (sizes := _dimensions(graph)):
        why = "pin the inputs' dimensions, and the conditionals that only test shapes go."
        text, props = printable(f"Pin {sizes[0]}…"), asks_to_pin(dim=sizes[0])
    elif view.supports(Feature.EXECUTION):
        why, text, props = "watch values flow through it.", "Run it", goes(mode="run")
    elif can_add(view, "patterns"):
        why, text = "see which blocks it is made of.", "Find repeated patterns"
        props = applies(view, "patterns{functions=true}" if graph.functions else "patterns")
    else:
        return None
    actions: list[Any] = [button(text, props | {"id": "next-step"}, "primary")]
    if props is not _OPENS_PROBLEMS:
        actions += [button(each.title, goes(**chooses_preset(view, each))) for each in others]
        if len(optimizers := optimizer_items(view)) > 1:
            actions.append(menu("Optimize with", optimizers, "optimizer-menu"))
    return html.Div(
        [html.B("Next: "), *prose(why), html.Div(actions, className="buttons-row")], className="next-step"
    )


def _folded(rows: list[Any], most: int) -> list[Any]:
    """The first few rows, and the others behind a line that opens."""
    if len(rows) <= most + 1:
        return rows
    unlisted = hint(f"And {len(rows) - MOST_LISTED:,} more.") if len(rows) > MOST_LISTED else None
    return [
        *rows[:most],
        html.Details([html.Summary(f"{len(rows) - most:,} more"), *rows[most:MOST_LISTED], unlisted]),
    ]


def _endpoints(graph: Graph, endpoints: list[Endpoint], most: int = MOST_ENDPOINTS) -> list[Any]:
    short = short_names(each.name for each in endpoints[:MOST_LISTED])

    def row(name: str, output: Output) -> html.Div:
        props = selects([output.node], function=None) | (expands_to(name) if name in short else {})
        shown = link(printable(short.get(name, name)), props, "node")
        return html.Div([shown, type_label(graph, output)], className="endpoint")

    rows = [row(*each) if at < MOST_LISTED else None for at, each in enumerate(endpoints)]
    return _folded(rows, most)


def _stream(graph: Graph, node: Node, is_first: bool) -> html.Div:
    """A queue hands out many tensors at once. Only the first queue lists their types."""
    values = types_of(graph).outputs(node) or [node.out()]
    labels = [html.Span([type_label(graph, value), " "]) for value in values[:MOST_COMPONENTS]]
    if len(values) == 1:
        return html.Div([_last_part(node), *labels], className="endpoint")
    head = html.Div(
        [_last_part(node), html.Span(counted(len(values), "tensor"), className="type")], className="endpoint"
    )
    return html.Div([head, html.Div(labels, className="components") if is_first else None])


def _guess_note(has_guess: bool, leftovers: tuple[int, ...]) -> html.P:
    others = link(counted(len(leftovers), "other value"), selects(leftovers[:MOST_SELECTED]))
    return hint(
        "The file names no outputs. ",
        "These end the computation" if has_guess else "No value ends the computation",
        *([", as do " if len(leftovers) > 1 else ", as does ", others] if leftovers else []),
        ".",
    )


def _updates_note(updates: list[Node]) -> html.P | None:
    nodes = link(counted(len(updates), "node"), selects(node.id for node in updates[:MOST_SELECTED]))
    return hint("It also updates variables, in ", nodes, ".") if updates else None


def _last_part(node: Node) -> html.Button:
    return link(printable(node.name.rpartition("/")[2]), selects([node.id]) | expands_to(node.name), "node")


def _line_of_names(title: str, links: list[html.Button], line_id: str) -> html.P | None:
    rest = html.Span(f"and {len(links) - MOST_NAMED:,} more") if len(links) > MOST_NAMED else None
    return html.P([f"{title}: ", *links[:MOST_NAMED], rest], id=line_id, className="names") if links else None


def _dimension_links(view: View) -> list[html.Button]:
    names = _dimensions(view.graph) if can_add(view, "pin") else []
    return [link(printable(name), asks_to_pin(dim=name), "node") for name in names]


def _structures(title: str, structures: list[Structure]) -> html.Section | None:
    """Those with one test share a row. The outermost come first, and the gradients' last."""
    by_test: dict[str, list[Structure]] = {}
    listed = sorted(structures, key=lambda each: (_is_gradient(each), each.depth, -len(each.nodes)))[
        :MOST_LISTED
    ]
    for each in listed:
        by_test.setdefault(each.heading, []).append(each)
    short = short_names(each.name for each in listed)
    rows = []
    for test, alike in by_test.items():
        name = alike[0].name
        where = html.Span(printable(_place(short.get(name, name))), className="count", **expands_to(name))
        more = html.Span(f"and {len(alike) - 1:,} more", className="count") if len(alike) > 1 else None
        props = selects([each.anchor for each in alike], function=None, only=None)
        rows.append(html.Div([link(test, props, "node"), html.Span([where, more])], className="endpoint"))
    if len(structures) > len(listed):
        rows.append(hint(f"And {len(structures) - len(listed):,} more, in the code view."))
    return section(title, *_folded(rows, MOST_STRUCTURES)) if rows else None


def _place(name: str) -> str:
    return name if len(name) <= LONGEST_PLACE else f"…/{short_name(name, most=LONGEST_PLACE)}"


def _is_gradient(structure: Structure) -> bool:
    scope = dialect_of(structure.graph).conventions.gradient_scope
    return scope is not None and scope in structure.name
