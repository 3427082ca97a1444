"""Gives every box its place and every link its route, one open group at a time, innermost first.

A wire that crosses a group's border is laid out on both sides of it, so it avoids the boxes of both.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...graph.control import Loop
from ...graph.node import ARGUMENT, RESULT
from ..grouping.body import SMALL
from ..layout import BORDER, ROW_WIDTH, Box, End, Level, Plan, Point, Role, Wire, lay_out
from ..typeface import clipped, text_width
from .faces import HEADING_ROOM, Face, Text, face_of, heading
from .items import Item
from .links import Link, Net, siblings_around

PADDING = 8
HEADER = 17
LANE_HEADER = 24
LANE_TITLE = 40
_FEW = 14
_MANY = 2000

Stop = tuple[Item, Link | None] | None
"""Where a net goes within a group: to a child (with the link, if it ends there), or out."""


@dataclass
class _Traffic:
    """One net within one open group."""

    source: Item | None
    is_back: bool
    number: int
    stops: dict[Stop, int] = field(default_factory=dict)


class Scene:
    """Call `arrange` for all items, innermost first, and then `place`. `laid_out` does both."""

    def __init__(self, root: Item, links: list[Link], row_width: int = ROW_WIDTH) -> None:
        self.root, self.links, self.row_width = root, links, row_width
        self.items = list(root.walk())
        self.places = len(self.items)
        """Equal, like the size, for two scenes that were laid out as one."""
        self.corners: dict[Item, Point] = {root: (0, 0)}
        self.plans: dict[Item, Plan] = {}
        self._insets: dict[Item, Point] = {}
        self._traffic: defaultdict[Item, dict[Net, _Traffic]] = defaultdict(dict)
        self._legs = {link: self._book(link) for link in links if not link.is_quiet}
        used_ports: defaultdict[Item, set[int]] = defaultdict(set)
        for link in links:
            used_ports[link.source].add(link.port)
        closed = (item for item in self.items[1:] if not item.children)
        self.faces: dict[Item, Face] = {item: face_of(item, used_ports[item]) for item in closed}

    def laid_out(self) -> "Scene":
        self.arrange(reversed(self.items))
        self.place()
        return self

    def arrange(self, items: Iterable[Item]) -> None:
        for item in items:
            if item not in self.faces:
                self.adopt(item, lay_out(self.level(item)))

    def place(self) -> None:
        for item in self.items:
            if item.children:
                left, top = self.origin(item)
                for child, (x, y) in zip(item.children, self.plans[item].corners, strict=True):
                    self.corners[child] = (left + x, top + y)

    def stretch(self, item: Item, width: float, height: float) -> None:
        """Make a box larger, with its contents still in the middle."""
        face = self.faces[item]
        right, down = (width - face.width) / 2, (height - face.height) / 2
        if item.children:
            self._insets[item] = (self._insets[item][0] + right, self._insets[item][1])
        else:
            face.texts = [(text, x + right, y + down, font) for text, x, y, font in face.texts]
        face.width, face.height = width, height

    def origin(self, item: Item) -> Point:
        """Where the plan of an open group starts."""
        (x, y), (right, down) = self.corners[item], self._insets[item]
        return x + right, y + down

    def route(self, link: Link) -> list[Point]:
        points: list[Point] = []
        for group, wire, target in self._legs[link]:
            left, top = self.origin(group)
            points += [(left + x, top + y) for x, y in self.plans[group].routes[wire][target]]
        return points

    def _book(self, link: Link) -> list[tuple[Item, int, int]]:
        """Note a link in each group that it passes through, from its source to its target."""
        first, last = siblings_around(link)
        outward, inward = _ancestry(link.source, first), _ancestry(link.target, last)
        stops: list[Stop] = [(item, link if item is link.target else None) for item in reversed(inward)]
        legs = [self._note(item, link, item, None) for item in outward[:-1]]
        legs.append(self._note(first, link, first, stops[0]))
        return legs + [self._note(stop[0], link, None, stop) for stop in stops[1:] if stop]

    def _note(self, child: Item, link: Link, source: Item | None, stop: Stop) -> tuple[Item, int, int]:
        assert child.parent
        nets = self._traffic[child.parent]
        traffic = nets.get(link.net) or nets.setdefault(link.net, _Traffic(source, False, len(nets)))
        traffic.is_back |= link.style == "back"
        return child.parent, traffic.number, traffic.stops.setdefault(stop, len(traffic.stops))

    def level(self, item: Item) -> Level:
        """What is to be laid out inside an open group, whose children have their sizes."""
        index = {child: number for number, child in enumerate(item.children)}
        boxes = tuple(
            Box(
                face.width,
                face.height,
                face.reach,
                _role(item, child),
                child.lane,
                child.tie,
                not child.children,
            )
            for child in item.children
            for face in [self.faces[child]]
        )
        wires = tuple(
            Wire(
                End(index[t.source], self._exit(t.source, net)) if t.source else End(BORDER),
                tuple(
                    End(index[s[0]], None if s[1] else self._entry(s[0], net)) if s else End(BORDER)
                    for s in t.stops
                ),
                t.is_back,
            )
            for net, t in self._traffic[item].items()
        )
        lanes = item.outline.lanes.titles if item.outline.lanes and item.has_lanes else []
        least = tuple(round(text_width(clipped(lane, LANE_TITLE), "heading")) + 24 for lane in lanes)
        count = len(self.items)
        return Level(boxes, wires, least or (0,), count <= _FEW, count > _MANY, self.row_width)

    def adopt(self, item: Item, plan: Plan) -> None:
        """Give an open group its inside, and so its size."""
        self.plans[item] = plan
        top = LANE_HEADER if item.has_lanes else 0
        if not item.key:
            self._insets[item] = (0, top)
            self.faces[item] = Face("open", 2 * round(plan.width / 2), plan.height + top)
            return
        title, margin = heading(item), PADDING if item.has_lanes else 0
        width = max(plan.width + 2 * PADDING, text_width(title, "heading") + HEADING_ROOM + PADDING)
        width, top = 2 * round(width / 2), top + HEADER + margin
        self._insets[item] = ((width - plan.width) // 2, top)
        texts: list[Text] = [(title, HEADING_ROOM - 6, 11, "heading")]
        self.faces[item] = Face("open", width, plan.height + top + margin, texts)

    def _exit(self, child: Item, net: Net) -> float:
        if child is net[0]:
            return self.faces[child].ports.get(net[1], 0)
        traffic = self._traffic[child][net]
        return self._offset(child, self.plans[child].routes[traffic.number][traffic.stops[None]][-1])

    def _entry(self, child: Item, net: Net) -> float:
        return self._offset(child, self.plans[child].routes[self._traffic[child][net].number][0][0])

    def _offset(self, child: Item, point: Point) -> float:
        return self._insets[child][0] + point[0] - self.faces[child].width / 2


def _ancestry(item: Item, top: Item) -> list[Item]:
    line = [item]
    while line[-1] is not top and (parent := line[-1].parent):
        line.append(parent)
    return line


def _role(parent: Item, child: Item) -> Role:
    """Where a textbook would put it."""
    body = child.outline.body
    is_arm = parent.node is not None and not isinstance(parent.control, Loop) and len(parent.children) <= 3
    if child.kind == "branch" or is_arm:
        return "branch"
    if (
        child.node
        and parent.kind == "body"
        and child.node.op in (ARGUMENT, RESULT)
        and len(parent.nodes) <= _FEW
    ):
        return "head" if child.node.op == ARGUMENT else "tail"
    if child.outline.is_flat and child.node:
        traits = body.traits(child.node.id)
        is_steering = traits.merge or traits.switch or traits.send
        return (
            "head" if is_steering and not body.dialect.conventions.is_in_control_loop(child.node.name) else ""
        )
    if child.node and (endpoint := body.endpoints.get(child.node.id)) and len(parent.nodes) > SMALL:
        return "input" if endpoint.is_input else "tail"
    if child.kind == "aside":
        return "aside"
    if (
        not parent.group
        or child.kind not in ("node", "repeat")
        or child.nodes[0] not in parent.group.skeleton
    ):
        return ""
    traits = body.traits(child.nodes[0])
    if parent.kind == "if":
        return "tail" if traits.merge else ""
    if traits.enter or traits.merge or traits.switch:
        return "head"
    return "tail" if traits.next_iteration else "exit" if traits.exit else ""
