"""Questions about a drawn picture."""

import re
from itertools import combinations, pairwise

from passlens.views.drawing.picture import ViewOptions, draw_graph


def boxes(picture, *kinds):
    return [box for box in picture.to_json()["boxes"] if not kinds or box["kind"] in kinds]


def box_named(picture, name):
    return next(box for box in boxes(picture) if box["name"] == name)


def titles(picture, *kinds):
    return [box["texts"][0][0] for box in boxes(picture, *kinds)]


def groups_around(picture, name):
    """The titles of the open groups around a box, outermost first."""
    box, found = box_named(picture, name), []
    while "parent" in box:
        box = boxes(picture)[box["parent"]]
        found.insert(0, box["texts"][0][0])
    return found


def ids_in(ranges):
    return [node for start, end in zip(ranges[::2], ranges[1::2], strict=True) for node in range(start, end)]


def named_links(picture):
    """(source name, target name) -> link."""
    names = [box["name"] for box in boxes(picture)]
    return {(names[link["from"]], names[link["to"]]): link for link in picture.to_json()["links"]}


def legend(picture):
    """Label -> the ids that the entry selects."""
    return {entry["label"]: ids_in(entry.get("nodes", [])) for entry in picture.to_json()["legend"]}


def unfolded(graph, **options):
    return draw_graph(graph, ViewOptions(unfold_all=True, **options))


def points_along(path):
    """Points on a link's path, a few on each piece."""
    at = (0, 0)
    for command, numbers in re.findall(r"([MLQC])([^MLQC]+)", path):
        values = list(map(float, numbers.split()))
        controls = [at, *zip(values[::2], values[1::2], strict=True)]
        at = controls[-1]
        steps = (
            0 if command == "M" else 6 + int(abs(at[0] - controls[0][0]) + abs(at[1] - controls[0][1])) // 15
        )
        for step in range(1, steps):
            points, t = controls, step / steps
            while len(points) > 1:
                points = [(a + (c - a) * t, b + (d - b) * t) for (a, b), (c, d) in pairwise(points)]
            yield points[0]


def _is_inside(box, x, y, margin=1):
    return (
        box["x"] + margin < x < box["x"] + box["w"] - margin
        and box["y"] + margin < y < box["y"] + box["h"] - margin
    )


def assert_is_tidy(picture):
    """Boxes nest and never overlap, and every link runs from its source to its target around other boxes."""
    data, everything = picture.to_json(), boxes(picture)
    families = {}
    for box in boxes(picture, "node", "folded", "open"):
        families.setdefault(box.get("parent"), []).append(box)
        frame = (
            everything[box["parent"]]
            if "parent" in box
            else {"x": 0, "y": 0, "w": data["width"], "h": data["height"]}
        )
        assert _is_inside(frame, box["x"], box["y"], -1), box["name"]
        assert _is_inside(frame, box["x"] + box["w"], box["y"] + box["h"], -1), box["name"]
    for a, b in (pair for family in families.values() for pair in combinations(family, 2)):
        is_apart = [a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in ("xw", "yh")]
        assert any(is_apart), (a["name"], b["name"])
    solid = boxes(picture, "node", "folded")
    for link in (link for link in data["links"] if "path" in link):
        source, target = everything[link["from"]], everything[link["to"]]
        start = map(float, re.match(r"M(\S+) ([-\d.]+)", link["path"]).groups())
        assert _is_inside(source, *start, -1.5) and _is_inside(target, *link["tip"], -1.5)
        left, top, right, bottom = link["bounds"]
        near = [
            b
            for b in solid
            if b["x"] < right and b["x"] + b["w"] > left and b["y"] < bottom and b["y"] + b["h"] > top
        ]
        crossed = {
            box["name"] for x, y in points_along(link["path"]) for box in near if _is_inside(box, x, y)
        }
        assert not crossed, (source["name"], target["name"], crossed)


def assert_shows_everything(picture, graph):
    """Each node of the body is in just one box, and each edge between two boxes is in just one link."""
    data = picture.to_json()
    nodes = graph.nodes(data["function"])
    mine = {node.id for node in nodes}
    holders = [
        (node, index)
        for index, box in enumerate(data["boxes"])
        if box["kind"] != "lane"
        for node in ([box["id"]] if "id" in box else ids_in(box.get("nodes", [])))
        if node in mine
    ]
    assert sorted(node for node, _ in holders) == sorted(mine)
    owner = dict(holders)
    edges = {edge for node in nodes for edge in node.in_edges()}
    crossing = [e for e in edges if owner[e.src] != owner[e.dst] or "id" in data["boxes"][owner[e.src]]]
    held = set(owner.values())
    drawn = [link for link in data["links"] if link["from"] in held and link["style"] != "transfer"]
    assert sum(link["count"] for link in drawn) == len(crossing)
    assert {(link["from"], link["to"]) for link in drawn} == {(owner[e.src], owner[e.dst]) for e in crossing}
