"""A scene as plain data, for the canvas and for SVG. Neither has any geometry left to work out."""

from collections import Counter
from typing import Any

from ...dialects.types import types_of
from ...graph import Graph, Output
from ...graph.control import Branch, Call, Loop
from ...graph.devices import short_name as device_name
from ..grouping.groups import id_ranges
from ..labels import op_title, short_name, summary, type_text
from ..typeface import clipped, text_width
from .edge_types import Rect, Room
from .faces import stored_operands, stored_text
from .highlights import Entry, Highlight
from .items import Item
from .links import Link
from .marks import SIGNS, Marks
from .paths import route_path
from .scene import HEADER, LANE_HEADER, LANE_TITLE, Scene
from .shapes import PRIMITIVES, outline_path, shape_of

Json = dict[str, Any]

_MOST_LISTED_EDGES = 16
_MOST_STRIPES = 8
_MOST_MESSAGES = 3
_MOST_TAGS = 4
_MOST_WITH_TYPES = 600
_LONGEST_HINT = 300
_CHIP_TOP, _CHIP_HEIGHT = -10, 13
_LOW = 20
"""A box lower than this, such as a Const, has its tag beside it."""


class Drawing:
    def __init__(self, scene: Scene, highlight: Highlight, marks: Marks) -> None:
        self.scene, self.highlight, self.marks = scene, highlight, marks
        self.has_lanes = scene.root.outline.lanes is not None
        self.shapes: dict[str, int] = {}
        self.entries_in_view: set[Entry] = set()
        self.boxes = self._lanes(scene.root)
        self.index: dict[Item, int] = {}
        for item in scene.items[1:]:
            if item.node and item.node.id in marks.absent_nodes:
                continue
            if item.group and not item.key and item.parent:
                self.index[item] = self.index[item.parent]
            else:
                self.index[item] = len(self.boxes)
                self.boxes.append(self._box(item))
            if item.children:
                self.boxes += self._lanes(item)
        drawn = {link: data for link in scene.links if (data := self._link(link))}
        if len(self.boxes) <= _MOST_WITH_TYPES:
            self._add_types(drawn)
        self.links = list(drawn.values())
        self.links.sort(key=lambda link: ("mark" in link, link["style"] != "control"))

    def _shape(self, path: str) -> int:
        return self.shapes.setdefault(path, len(self.shapes))

    def _lanes(self, item: Item) -> list[Json]:
        """One lane around everything would be false of the functions that run elsewhere, and is left out."""
        scene, lanes, boxes = self.scene, item.outline.lanes, []
        if not lanes or not item.has_lanes:
            return []
        if item is scene.root and len(lanes.titles) == 1:
            behind = (device for child in item.children for device in child.devices)
            if any(device not in lanes.titles for device in behind):
                return []
        tones = {entry.label: entry.tone for entry in self.highlight.entries if entry.is_device}
        (x, y), height = scene.origin(item), scene.plans[item].height + LANE_HEADER
        for name, members, (left, width) in zip(
            lanes.titles, lanes.nodes, scene.plans[item].lanes, strict=True
        ):
            title, nodes = clipped(name, LANE_TITLE), set(members) - self.marks.absent_nodes
            box = {"kind": "lane", "tone": "lane", "name": title}
            box |= {"x": x + left, "y": y - LANE_HEADER, "w": width, "h": height}
            box |= {"shape": self._shape(outline_path("open", width, height)), "nodes": id_ranges(nodes)}
            box |= {"texts": [(title, 10, 13, "heading")], "hint": [summary(len(nodes), 0, 0)]}
            boxes.append(box | {"stripes": [[tones[title], 8, 0, width - 16]] if title in tones else []})
        return boxes

    def _box(self, item: Item) -> Json:
        face, (x, y) = self.scene.faces[item], self.scene.corners[item]
        box: Json = {"kind": "open" if item.children else "folded" if item.key else "node"}
        box |= {"x": x, "y": y, "w": face.width, "h": face.height, "texts": face.texts}
        box["shape"] = self._shape(outline_path(face.shape, face.width, face.height))
        box["tone"] = "op" if face.is_glue else _plain_tone(item, face.shape)
        if item.parent in self.index:
            box["parent"] = self.index[item.parent]
        if item.key:
            box["key"] = item.shared_key or item.key
        chips: list[tuple[str, str]] = []
        if item.node:
            chips = self._describe_node(item, box)
        elif item.group:
            box["name"] = clipped(item.group.title if item.kind == "loop" else item.title, _LONGEST_HINT)
            box["hint"] = [summary(*item.counts)]
            if item.kind == "loop":
                box["hint"].append(clipped(item.title, _LONGEST_HINT))
            elif item.kind == "layer" and not item.children:
                box["lead"] = item.nodes[-1]
                box["op"] = clipped(item.outline.body.nodes[box["lead"]].op, 80)
                box["hint"] = self._types_of(item, box["lead"]) + self._operands(item)
            if item.kind == "body":
                box["hint"].insert(0, clipped(item.outline.body.function, _LONGEST_HINT))
        if box["kind"] == "folded":
            chips += self._describe_inside(item, box)
        right = face.width + (12 if box["kind"] == "folded" else 6)
        top = _foot_of(box) if box["kind"] == "folded" else _CHIP_TOP
        for text, tone in reversed(chips):
            width = chip_width(text)
            right -= width + 1
            box.setdefault("chips", []).append([text, tone, right, top, width])
        return box

    def _describe_node(self, item: Item, box: Json) -> list[tuple[str, str]]:
        node = item.node
        assert node
        box |= {
            "id": node.id,
            "name": clipped(node.name, _LONGEST_HINT),
            "op": clipped(op_title(node.op), 80),
        }
        box["hint"] = [clipped(device_name(node.device), 80)] if node.device else []
        box["hint"] += [clipped(f"{role}: {name}", 80) for role, name in item.calls[:_MOST_MESSAGES]]
        if item.key and item.control and not isinstance(item.control, Call):
            box["hint"].append(clipped(item.outline.body.test(node.id), _LONGEST_HINT))
        if len(self.scene.items) <= _MOST_WITH_TYPES:
            box["hint"] += self._types_of(item, node.id)
        if (endpoint := item.outline.body.endpoints.get(node.id)) and endpoint.is_guess:
            box["hint"].append("Probably an output: the file does not say")
        if later := item.outline.body.later_ops.get(node.id):
            shape = shape_of(item.outline.body.dialect, node._replace(op=later))
            path = outline_path(shape, box["w"], box["h"])
            box["later"] = {"shape": self._shape(path), "tone": _tone_of_shape(shape)}
        if absorbed := item.outline.body.absorbed.get(node.id):
            box["within"] = id_ranges(other.id for other in absorbed)
        chips = []
        for entry in self._entries([node.id]):
            self.entries_in_view.add(entry)
            box["hint"].append(clipped(entry.label, _LONGEST_HINT))
            box["tag"] = tag = self.highlight.tags.get(node.id) or entry.tag_of(node.id)
            inset, top = (3, (box["h"] - _CHIP_HEIGHT) / 2) if box["h"] < _LOW else (6, _CHIP_TOP)
            box["chips"] = [[tag, entry.tone, inset - chip_width(tag), top, chip_width(tag)]]
            if not item.children:
                box["highlight"] = entry.tone
        for mark, nodes in self.marks.nodes.items():
            if node.id in nodes:
                box["mark"] = box.get("mark", mark) if mark == "retyped" else mark
                if not (mark == "changed" and "tag" in box and box["h"] < _LOW):  # The tag says how.
                    chips.append((SIGNS[mark], mark))
        messages = self.marks.messages.get(node.id, [])[:_MOST_MESSAGES]
        box["hint"] += [clipped(message, _LONGEST_HINT) for message in messages]
        return chips

    def _types_of(self, item: Item, node_id: int) -> list[str]:
        graph = item.outline.body.graph
        values = types_of(graph).outputs(graph[node_id]) if node_id in graph else []
        texts = [(value.port, self._type_text(graph, value)) for value in values[: _MOST_MESSAGES + 1]]
        return [f"{port}: {text}" if len(values) > 1 else text for port, text in texts if text]

    def _type_text(self, graph: Graph, value: Output) -> str:
        if change := self.marks.retyped.get(value):
            return " → ".join(map(type_text, change))
        return type_text(types_of(graph).of(value)) if value.node in graph else ""

    def _operands(self, layer: Item) -> list[str]:
        assert layer.group
        body = layer.outline.body
        stored = stored_operands(body, layer.group)
        return [f"{short_name(body.nodes[n].name, most=48)}: {stored_text(body, n)}" for n in stored][
            :_MOST_TAGS
        ]

    def _add_types(self, drawn: dict[Link, Json]) -> None:
        """Each line says on hover what it carries. One from each output has a label too, if that fits."""
        scene, labelled = self.scene, set()
        routes = {link: scene.route(link) for link, data in drawn.items() if "path" in data}
        room = Room(scene.faces[scene.root].width)
        for route in routes.values():
            room.take_route(route)
        for box in self.boxes:
            for rect in _occupied(box):
                room.take(rect)
        for link, route in sorted(
            routes.items(), key=lambda entry: entry[0].edges[0][:2] not in self.marks.retyped
        ):
            body, data = link.source.outline.body, drawn[link]
            values = list(dict.fromkeys(Output(*edge[:2]) for edge in link.edges if edge[1] >= 0))
            texts = {value: self._type_text(body.graph, value) for value in values[:_MOST_TAGS]}
            names = {value: short_name(body.nodes[value.node].name, most=40) for value in texts}
            data["hint"] = [
                f"{names[v]}{f':{v.port}' * (v.port > 0)} {text}".strip() for v, text in texts.items()
            ]
            data["hint"] += [f"and {len(values) - len(texts):,} more"] * (len(values) > len(texts))
            if len(values) != 1 or not (text := texts[values[0]]) or (link.source, values[0]) in labelled:
                continue
            is_said = scene.faces[link.source].shape in ("const", "endpoint") or link.style != "data"
            is_changed = values[0] in self.marks.retyped
            if (is_changed or not is_said) and (place := room.beside(route, text_width(text, "type"))):
                labelled.add((link.source, values[0]))
                data["label"] = [text, *place, "retyped" if is_changed else "muted"]

    def _entries(self, nodes: list[int]) -> dict[Entry, int]:
        """The entries of the highlight that colour these nodes, and how many each."""
        counts = Counter(map(self.highlight.of.get, nodes)) if self.highlight.of else {}
        return {entry: n for entry, n in counts.items() if entry and not (entry.is_device and self.has_lanes)}

    def _describe_inside(self, item: Item, box: Json) -> list[tuple[str, str]]:
        """A folded box tells what it hides: stripes for the highlight, and counts of the marks."""
        nodes = item.nodes_behind
        if nodes:
            box["within"] = id_ranges(nodes)
        if item.group:
            nodes += item.nodes
            box["nodes"] = item.group.ranges
            if devices := item.devices:
                box["hint"].append(clipped(", ".join(devices), _LONGEST_HINT))
            if item.group.shares_a_loop:
                box["hint"].append("Holds part of a loop that runs on several devices")
        entries = self._entries(nodes)
        self.entries_in_view.update(entries)
        tones: Counter[str] = Counter()
        for entry, count in entries.items():
            tones[entry.tone] += count
        shares = tones.most_common(_MOST_STRIPES)
        left, room = 7.0, box["w"] - 14 - 5 * len(shares)
        for tone, count in shares:
            width = round(5 + room * count / len(nodes), 1)
            box.setdefault("stripes", []).append(
                [tone, left, box["h"] - (4 if item.kind == "layer" else 7), width]
            )
            left += width
        distinct = list(entries)
        if len(distinct) == 1 and 2 * tones.total() > len(nodes):
            box["highlight"] = distinct[0].tone
        tagged = [(entry.tag, entry.tone) for entry in distinct if not entry.is_device]
        if len(tagged) > _MOST_TAGS:
            tagged[_MOST_TAGS - 1 :] = [("…", "op")]
        left = -6.0
        for tag, tone in () if "chips" in box else tagged:
            box.setdefault("chips", []).append([tag, tone, left, _foot_of(box), chip_width(tag)])
            left += chip_width(tag) + 1
        box["hint"] += [clipped(entry.label, 60) for entry in distinct[:_MOST_MESSAGES]]
        box["hint"] += ["…"] * (len(distinct) > _MOST_MESSAGES)
        counts = {
            mark: len(marked.intersection(nodes)) for mark, marked in self.marks.nodes.items() if marked
        }
        box["hint"] += [f"{count:,} {mark}" for mark, count in counts.items() if count]
        return [
            (f"{SIGNS[mark]}{count}", mark)
            for mark, count in counts.items()
            if count and not (item.node and box.get("mark") == mark)
        ]

    def _link(self, link: Link) -> Json | None:
        if link.source not in self.index or link.target not in self.index:
            return None
        drawn: Json = {"from": self.index[link.source], "to": self.index[link.target], "style": link.style}
        edges = link.edges
        for mark, marked in self.marks.edges.items():
            if marked and not marked.isdisjoint(edges):
                drawn["mark"] = mark
        if self.marks.absent_edges.issuperset(edges):
            if "mark" not in drawn:
                return None
            drawn["ghost"] = True
        drawn["count"] = len(edges)
        if len(edges) <= _MOST_LISTED_EDGES:
            drawn["edges"] = edges
        if not link.is_quiet:
            route = self.scene.route(link)
            xs, ys = zip(*route, strict=True)
            drawn |= {"path": route_path(route), "tip": [round(xs[-1]), round(ys[-1])]}
            drawn["bounds"] = [round(edge) for edge in (min(xs), min(ys), max(xs), max(ys))]
        return drawn


def _foot_of(box: Json) -> float:
    """Where the chips of a folded box go. Along its top, so many would hide the arrowheads."""
    return box["h"] - (3 if "stripes" in box else 7)


def _occupied(box: Json) -> list[Rect]:
    """A box with its chips; or the heading and the borders of an open one."""
    left, top, right, bottom = box["x"], box["y"], box["x"] + box["w"], box["y"] + box["h"]
    rects = [
        (left + x, top + y, left + x + w, top + y + _CHIP_HEIGHT) for *_, x, y, w in box.get("chips", ())
    ]
    if box["kind"] in ("node", "folded"):
        return [*rects, (left, top, right, bottom)]
    sides = [(left - 1, top, left + 1, bottom), (right - 1, top, right + 1, bottom)]
    return [*rects, *sides, (left, top, right, top + HEADER + 2), (left, bottom - 1, right, bottom + 1)]


def chip_width(text: str) -> int:
    return max(13, round(text_width(text, "chip")) + 6)


def _plain_tone(item: Item, shape: str) -> str:
    control = item.control
    kind = "loop" if isinstance(control, Loop) else "if" if isinstance(control, Branch) else item.kind
    if item.group and item.group.shares_a_loop:
        kind = "loop"
    if item.children:
        is_arm = kind == "body" and item.parent and not isinstance(item.parent.control, Call)
        return kind if kind in ("loop", "if", "branch") else "branch" if is_arm else "region"
    if item.kind == "layer":
        return "op"
    if item.key:
        return f"folded-{kind}" if kind in ("loop", "if") else "folded-if" if kind == "branch" else "folded"
    return _tone_of_shape(shape)


def _tone_of_shape(shape: str) -> str:
    return "primitive" if shape in PRIMITIVES else shape if shape in ("const", "endpoint") else "op"
