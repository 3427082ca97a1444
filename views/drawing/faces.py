"""What a box looks like before any highlight: its shape, size, words and ports."""

import math
from dataclasses import dataclass, field, replace

from ...dialects.types import types_of
from ...graph import CONTROL, Node
from ...graph.control import Branch, Call, Loop
from ...graph.node import OMITTED
from ...graph.wording import counted, printable
from ..grouping.body import Body
from ..grouping.endpoints import Endpoint
from ..grouping.groups import Group
from ..grouping.housekeeping import TRIP_COUNTER
from ..labels import (
    LONGEST_NAME,
    bare_name,
    const_value,
    last_words,
    main_work,
    node_lines,
    short_name,
    start_of,
    summary,
    type_text,
)
from ..typeface import clipped, text_width
from .items import Item
from .shapes import PRIMITIVES, SLANT, Shape, shape_of

Text = tuple[str, float, float, str]
"""Words, their anchor relative to the box's top left, and their font."""

_LINE, _SECOND_LINE = 21, 12
_PADDING = 4
_PORT_ROOM = 13
_MOST_NUMBERED_PORTS = 12
_LONGEST_TITLE = 26
_LONGEST_TEST = 44
_LONGEST_DETAIL = 34
_SHORT_NAME = 15
_SLIGHT = 60
_NEW_TERMINAL = 10
HEADING_ROOM = 26
"""The room before a heading, for the sign that folds its group."""


@dataclass
class Face:
    shape: Shape
    width: float
    height: float
    texts: list[Text] = field(default_factory=list)
    ports: dict[int, float] = field(default_factory=dict)
    """How far right of the centre each output is. Others are at the centre."""
    is_glue: bool = False
    """A few nodes that only lie between the large groups. It is drawn lightly, so that those stand out."""

    @property
    def reach(self) -> float:
        """How far from the centre an edge may meet the top."""
        if self.shape == "exit":
            return 2
        return max(
            0, self.width / 2 - (self.height / 2 if self.shape in ("terminal", "endpoint") else SLANT + 4)
        )


def face_of(item: Item, used_ports: set[int]) -> Face:
    """For a box that is not open."""
    if item.node and not item.key:
        face = _node_face(item, item.node, used_ports)
    elif item.group and item.kind == "layer":
        face = _layer_face(item, item.group)
    else:
        face = _folded_face(item)
    if CONTROL in used_ports and len(used_ports) > 1 and not face.ports:
        face.ports[CONTROL] = 0 if face.shape == "enter" else 10
    return face


def _folded_face(item: Item) -> Face:
    title, detail = heading(item), summary(*item.counts, len(item.devices))
    if item.group and item.group.shares_a_loop:
        detail = f"{summary(item.counts[0], 0, 0)} · split loop"
    elif item.group and item.kind in ("part", "scope") and "·" not in detail and not item.tie:
        work = main_work(item.outline.body.dialect, item.outline.body.ops_in(item.group))
        detail += work and f" · {work}"
    elif name := _loop_name(item):
        detail = f"{name} · {detail}"
    if form := _form(item):
        detail += f" · {form}"
    if item.title == TRIP_COUNTER and item.kind == "aside":
        return replace(_stacked("folded", [(title, "detail")], 0), height=_LINE + 3, is_glue=True)
    is_glue = item.kind in ("part", "repeat", "aside") and "·" not in detail and _is_slight(item)
    is_counted = item.title.endswith(f"×{detail.removesuffix(' nodes')}")
    lines = [(title, "title" if is_glue else "strong"), (detail, "detail")]
    face = _stacked("folded", lines[: 2 - is_counted], 2)
    face.height += 8
    face.texts = [(text, x, y + 2, font) for text, x, y, font in face.texts]
    face.is_glue = is_glue
    return face


def _form(item: Item) -> str:
    """What a loop or a conditional is made of. Its title is much the same in both forms."""
    body, control = item.outline.body, item.control
    if item.tie or not body.is_in_large_graph or any(item.counts[1:]):
        return ""
    if isinstance(control, Loop | Branch):
        return counted(len(set(control.functions)), "function")
    switches = sum(body.traits(each).switch for each in item.nodes) if item.kind in ("loop", "if") else 0
    return counted(switches, "Switch", "Switches") if switches else ""


def _loop_name(item: Item) -> str:
    """What it is called, unless that is only `while`."""
    if not item.nodes:  # A function with an empty body.
        return ""
    node = item.outline.body.nodes[item.nodes[0]]
    if isinstance(item.control, Loop):
        name = node.name.removesuffix("/LoopCond")
    else:
        name = item.group.title.removeprefix("while ") if item.group and item.kind == "loop" else ""
    name = short_name(name, _scope_around(item), 16)
    return "" if name.lower() in ("while", node.op.lower()) else name


def _layer_face(item: Item, layer: Group) -> Face:
    """An op, with the weights and constants that only it reads."""
    body = item.outline.body
    name, op = node_lines(body.dialect, body.nodes[layer.nodes[-1]], _scope_around(item))
    operands = (stored_text(body, node_id) for node_id in stored_operands(body, layer))
    detail = " ".join(filter(None, [op, *operands]))
    return _stacked(
        "op", [(name, "title"), *([(_cut(detail, _LONGEST_DETAIL), "detail")] if detail else [])], 0
    )


def stored_operands(body: Body, layer: Group) -> list[int]:
    """The constants and weights of a layer that its op reads, directly or through a read, in order."""
    inside, found = set(layer.nodes), []
    for source, _ in body.nodes[layer.nodes[-1]].inputs:
        if source in inside:
            inputs = body.nodes[source].inputs
            found.append(inputs[0].node if inputs and inputs[0].node in inside else source)
    return found


def stored_text(body: Body, node_id: int) -> str:
    """A constant's value, or a weight's type."""
    node = body.nodes[node_id]
    if body.traits(node_id).weight and not body.traits(node_id).constant and node_id in body.graph:
        return type_text(types_of(body.graph).of(node.out())).replace("float", "f").replace("int", "i")
    return const_value(body.dialect, node)


def _endpoint_face(item: Item, endpoint: Endpoint) -> Face:
    body = item.outline.body
    word = "in" if endpoint.is_input else "out?" if endpoint.is_guess else "out"
    node = body.nodes[endpoint.value.node]
    types, is_narrow = types_of(body.graph), item.outline.is_flat
    count = len(types.outputs(node)) if endpoint.is_stream else 1
    known = counted(count, "tensor") if count > 1 else type_text(types.of(endpoint.value))
    name = bare_name(body.dialect, node._replace(name=endpoint.name))
    name = short_name(name, most=_LONGEST_TITLE if endpoint.is_input and not is_narrow else LONGEST_NAME)
    return _stacked(
        "endpoint",
        [(name, "strong"), (clipped(f"{word} {known}".strip(), 20 if is_narrow else 50), "detail")],
        6,
    )


def _cut(text: str, most: int) -> str:
    """Code is read from its start, so the end goes."""
    return printable(text if len(text) <= most else f"{text[: most - 1].rstrip()}…")


def _is_slight(item: Item) -> bool:
    return item.parent is not None and item.tally.nodes * _SLIGHT < item.parent.tally.nodes


def heading(item: Item) -> str:
    """The title of a group or a call."""
    if item.node is None:
        title = item.title
        if item.group and item.kind == "wrapper" and item.children:
            return short_name(item.group.scope[:-1], _scope_around(item), _LONGEST_TITLE)
        if item.kind in ("loop", "if", "wrapper"):
            return _cut(title, _SHORT_NAME + 3 if item.tie else _LONGEST_TEST)
        if item.tie and len(title) > _SHORT_NAME:  # Lanes stand side by side, so each must be narrow.
            return clipped(f"{start_of(title.partition(' …')[0], _SHORT_NAME - 2)} …", _SHORT_NAME)
        return (
            short_name(title, most=_LONGEST_TITLE)
            if item.kind in ("scope", "layer")
            else clipped(title, _LONGEST_TEST if item.kind == "part" else _LONGEST_TITLE + 3)
        )
    node, scope, control, body = item.node, _scope_around(item), item.control, item.outline.body
    conventions = body.dialect.conventions
    op = clipped(conventions.op_title(node.op), LONGEST_NAME)
    if isinstance(control, Call) and body.dialect.is_fusion(node):
        return clipped(node.name, _LONGEST_TITLE)
    if isinstance(control, Call):
        return f"call {clipped(conventions.bare_name(control.function), _LONGEST_TITLE - 4)}"
    if control:
        return _cut(body.control_title(node.id), _LONGEST_TEST)
    name = short_name(node.name, scope, 18)
    return op if name.lower() == op.lower() else f"{op} {name}"


def _scope_around(item: Item) -> str:
    return item.parent.group.scope if item.parent and item.parent.group else ""


def _node_face(item: Item, node: Node, used_ports: set[int]) -> Face:
    body, dialect = item.outline.body, item.outline.body.dialect
    shape = shape_of(dialect, node)
    if node.id in body.endpoints and shape in ("terminal", "op") and node.id not in body.later_ops:
        return _endpoint_face(item, body.endpoints[node.id])
    name, op = node_lines(
        dialect, node, _scope_around(item), _SHORT_NAME if item.outline.is_flat else LONGEST_NAME
    )
    if node.id in body.later_ops:  # It needs a line for whichever op it has at the moment.
        op = clipped(node.op, LONGEST_NAME)
    elif node.is_implicit and node.id in body.stand_ins:  # It is a guest among the nodes that it replaces.
        name, op = last_words(bare_name(dialect, node), _NEW_TERMINAL), ""
    elif value := "None" if node.op == OMITTED else shape == "const" and const_value(dialect, node):
        width = _even(max(text_width(value, "value") + 8, 30))
        return Face(shape, width, 18, [(value, width / 2, 9, "value")])
    values = (const_value(dialect, operand) for operand in body.absorbed.get(node.id, ()))
    detail = clipped(" ".join(filter(None, [op, *values])), 26)
    lines = [(name, "title"), *([(detail, "detail")] if detail else [])]
    if shape == "switch" and not dialect.traits(node).multiway:
        face = _stacked(shape, lines, _PORT_ROOM + 2)
        offset = face.width / 2 - _PORT_ROOM
        face.ports = {0: -offset, 1: offset}
        face.texts += [
            (letter, face.width / 2 + side * offset, face.height - 7, "port")
            for letter, side in (("F", -1), ("T", 1))
        ]
        return face
    face = _stacked(shape, lines, 4 if shape in PRIMITIVES or shape == "terminal" else 0)
    if shape in ("enter", "exit"):
        face.height += 4
        face.texts = [(text, x, y + (4 if shape == "exit" else 0), font) for text, x, y, font in face.texts]
    numbered = sorted(port for port in used_ports if port >= 0)
    if numbered not in ([], [0]) and len(numbered) <= _MOST_NUMBERED_PORTS and shape != "enter":
        _number_ports(face, numbered)
    return face


def _stacked(shape: Shape, lines: list[tuple[str, str]], margin: float) -> Face:
    width = _even(max(max(text_width(*line) for line in lines) + 2 * (_PADDING + margin), 36))
    texts = [
        (text, width / 2, 10.5 + 14 * row - (len(lines) - 1), font) for row, (text, font) in enumerate(lines)
    ]
    return Face(shape, width, _LINE + _SECOND_LINE * (len(lines) - 1), texts)


def _number_ports(face: Face, ports: list[int]) -> None:
    width = max(face.width, 16 * len(ports) + 16)
    face.texts = [(text, width / 2, y, font) for text, _, y, font in face.texts]
    face.width, face.height = width, face.height + 8
    face.ports = {port: 16 * index - 8 * (len(ports) - 1) for index, port in enumerate(ports)}
    face.texts += [(str(port), width / 2 + at, face.height - 6, "port") for port, at in face.ports.items()]


def _even(length: float) -> int:
    """So that centres fall on whole pixels."""
    return 2 * math.ceil(length / 2)
