"""The lines of a picture: edges between visible boxes, bundled where an end is folded."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from ...graph import CONTROL
from ..grouping.body import SMALL, TRANSFER, PlainEdge
from ..grouping.groups import Member
from ..grouping.siblings import Siblings
from .items import Item

Style = Literal["data", "control", "back", "predicate", "transfer"]

Net = tuple[Item, int]
"""A source box and its port. The links of a net share a trunk."""

_LINKS_PER_BOX = 1.35
_MOST_SIDE_BY_SIDE = 5
"""More results than this, from a loop or a call to one box, are one line."""


@dataclass(eq=False)
class Link:
    source: Item
    target: Item
    edges: list[PlainEdge]
    port: int = 0
    style: Style = "data"
    is_quiet: bool = False
    """Not routed, and shown only for the box under the pointer or selected."""

    @property
    def net(self) -> Net:
        return self.source, self.port


def links_of(root: Item, marked: Container[PlainEdge]) -> list[Link]:
    """A `marked` edge at a node is never hidden."""
    links = [link for item in root.walk() if item.kind == "body" and item.children for link in _bundles(item)]
    crowds: defaultdict[Item, defaultdict[tuple[Item, Item], list[Link]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for link in links:
        source, target = siblings_around(link)
        if link.style == "back" or source.parent is None or source is target or 0 < source.tie == target.tie:
            continue
        if "aside" in (source.kind, target.kind):
            link.is_quiet = True
        elif len(source.parent.nodes) > SMALL and not source.outline.is_flat:
            crowds[source.parent][source, target].append(link)
    for parent, between in crowds.items():
        _thin_out(parent, between, marked)
    return links


def siblings_around(link: Link) -> tuple[Item, Item]:
    """The two children of the innermost open group that holds both ends."""
    source, target = link.source, link.target
    while source.parent is not target.parent:
        if source.depth >= target.depth and source.parent:
            source = source.parent
        elif target.parent:
            target = target.parent
    return source, target


def _bundles(body: Item) -> list[Link]:
    owner: dict[int, Item] = {}
    members: list[Member] = []
    pending = list(body.children)
    for item in pending:
        if item.group and item.children:
            pending += item.children
        else:
            owner.update(dict.fromkeys(item.nodes, item))
            members.append(item.group or item.nodes[0])
    links: dict[tuple[Item, int, Item, int], Link] = {}
    edges = sorted(body.outline.body.inflow(members), key=_data_first)
    calls = body.outline.body.calls
    passed = Counter((edge[0], owner[edge[2]]) for edge in edges if edge[0] in calls) if calls else Counter()
    for edge in edges:
        source, target = owner[edge[0]], owner[edge[2]]
        port = edge[1] if source.node else TRANSFER if edge[1] == TRANSFER else 0
        key = (source, port, target, edge[3] if source.node and target.node else 0)
        if port >= 0 and passed and passed[edge[0], target] > _MOST_SIDE_BY_SIDE:
            key, port = (source, 0, target, 0), 0
        if link := links.get(key):
            link.edges.append(edge)
        else:
            links[key] = Link(source, target, [edge], port)
    for link in links.values():
        link.style = _style(link)
        if link.style == "control":
            link.port = CONTROL
        elif link.style == "back" and not link.source.node:
            link.port = 1
    return list(links.values())


def _data_first(edge: PlainEdge) -> tuple[int, int]:
    """The layout takes the order of links as a hint, so it must not depend on how nodes are grouped."""
    return max(-edge[3], 0), edge[2]


def _style(link: Link) -> Style:
    traits = link.source.outline.body.traits
    if link.port == TRANSFER:
        return "transfer"
    if all(edge[1] == CONTROL for edge in link.edges):
        return "control"
    if all(traits(src).next_iteration and traits(dst).merge for src, _, dst, _ in link.edges):
        return "back"
    if all(slot == 1 and traits(dst).switch for _, _, dst, slot in link.edges):
        return "predicate"
    return "data"


def _thin_out(
    parent: Item, between: dict[tuple[Item, Item], list[Link]], marked: Container[PlainEdge]
) -> None:
    """In a summary, quieten the links that close a cycle, then surplus ones that a longer path implies."""
    members = parent.outline.children(parent.group) if parent.group else []
    index = {child: child.tie - 1 if child.tie else number for number, child in enumerate(parent.children)}
    bundles: defaultdict[tuple[int, int], list[Link]] = defaultdict(list)
    for (source, target), links in between.items():
        bundles[index[source], index[target]] += links
    siblings = Siblings(parent.outline.body, members, set(bundles))
    spans = {
        (source, target): siblings.position[target] - siblings.position[source] for source, target in bundles
    }
    implied = [0] * len(members)
    for (source, target), span in spans.items():
        implied[source] |= siblings.below[target] if span > 0 else 0
    excess = len(between) - int(_LINKS_PER_BOX * len(index)) - 2
    # A gradient reads nearly every value of the model.
    gradients = {
        index[child]
        for child in parent.children
        if child.is_gradient and not (parent.parent and parent.is_gradient)
    }
    for source, target in sorted(bundles, key=lambda p: (spans[p] > 0, p[1] not in gradients, -spans[p])):
        links, is_surplus = bundles[source, target], excess > 0 or target in gradients
        if spans[source, target] > 0 and not (is_surplus and implied[source] >> target & 1):
            continue
        if not any(_is_wanted(link, marked) for link in links):
            excess -= len({siblings_around(link) for link in links})
            for link in links:
                link.is_quiet = True


def _is_wanted(link: Link, marked: Container[PlainEdge]) -> bool:
    """An edge between two nodes that are both drawn is always drawn, and so is a marked one at a node."""
    if link.source.node and link.target.node:
        return True
    return bool(link.source.node or link.target.node) and any(edge in marked for edge in link.edges)
