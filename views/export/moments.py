"""A picture as it looks at one step. The canvas lays a moment over its picture; a file has it built in."""

from typing import Any

from ..drawing.elements import Json, chip_width
from ..drawing.picture import Picture
from ..typeface import clipped

_LONGEST_NOTE = 26
_HIGHLIGHT_FIELDS = ("highlight", "stripes", "chips")


def at_moment(picture: Picture, moment: dict[str, Any]) -> Picture:
    """`moment` is what `views.debugger.moments.moment` gave for this picture."""
    data, marks = picture.to_json(), moment["marks"]
    boxes = [dict(box) for box in data["boxes"]]
    absent, focus = set(marks.get("absentNodes", ())), set(marks.get("focusNodes", ()))
    focus_mark = "error" if marks.get("failed") else "changed"
    has_present_child: set[int] = set()
    for index, box in reversed(list(enumerate(boxes))):
        nodes = _nodes_of(box)
        is_group = box["kind"] == "open" and "id" not in box
        if index not in has_present_child if is_group else absent.issuperset(nodes):
            box["ghost"] = True
        elif "parent" in box:
            has_present_child.add(box["parent"])
        if box["kind"] != "lane":
            _redraw(box, marks)
            if not focus.isdisjoint(nodes):
                box["mark"] = focus_mark
    cut, in_focus = (set(map(tuple, marks.get(name, ()))) for name in ("absentEdges", "focusEdges"))
    tokens = {tuple(token["edge"]): token for token in marks.get("tokens", ())}
    links = []
    for link in data["links"]:
        link = {key: value for key, value in link.items() if key != "label"}  # Badges need the room.
        edges, target = link.get("edges", ()), boxes[link["to"]]
        is_cut = bool(edges) and all(e in cut or e[0] in absent or e[2] in absent for e in edges)
        is_absent = is_cut or "ghost" in boxes[link["from"]] or "ghost" in target
        if not in_focus.isdisjoint(edges):
            links.append(link | {"mark": focus_mark, "ghost": is_absent})
        elif not is_absent:
            links.append(link)
        if "tip" in link and (token := next((tokens[edge] for edge in edges if edge in tokens), None)):
            text = "† dead" if token.get("dead") else token["text"] or "●"
            _add_chip(target, text, "series0", link["tip"][0] - target["x"], -19)
    is_dimmed = marks.get("dimHighlight")
    legend = [entry for entry in data["legend"] if not (is_dimmed and entry.get("tag"))]
    note = clipped(f"Step {moment['step']}: {''.join(text for text, _ in moment['sentence'])}", 140)
    return Picture(data | {"boxes": boxes, "links": links, "legend": legend, "note": note}, picture.revealed)


def _nodes_of(box: Json) -> list[int]:
    if "id" in box:
        return [box["id"]]
    ranges = box.get("nodes", [])
    return [node for start, end in zip(ranges[::2], ranges[1::2], strict=True) for node in range(start, end)]


def _redraw(box: Json, marks: dict[str, Any]) -> None:
    """Give a box the name, the op and the badge that its node has now."""
    for field in _HIGHLIGHT_FIELDS if marks.get("dimHighlight") else ():
        box.pop(field, None)
    if box["kind"] == "node" and (label := marks.get("labels", {}).get(box["id"])):
        lines = [text for text in box["texts"] if text[3] != "port"]
        ports = [text for text in box["texts"] if text[3] == "port" and label["op"] == box["op"]]
        name = lines[0][0] if label["name"] == box["name"] else label["name"].rpartition("/")[2]
        box["texts"] = [(word, *line[1:]) for word, line in zip((name, label["op"]), lines, strict=False)]
        box["texts"] += ports
        if label["op"] != box["op"]:
            box |= box.get("later", {})
    if badge := marks.get("badges", {}).get(box.get("id")):
        _add_chip(box, badge, "series6", box["w"] / 2, box["h"] + 1)


def _add_chip(box: Json, text: str, tone: str, middle: float, top: float) -> None:
    text = clipped(text, _LONGEST_NOTE)
    width = chip_width(text)
    box["chips"] = [*box.get("chips", ()), [text, tone, middle - width / 2, top, width]]
