"""Decides which groups are open: those that the user chose, and then as many as can be read at once."""

import heapq
from itertools import count

from .groups import CONTROL_KINDS
from .items import Item
from .options import Grouping
from .outline import SMALL
from .subject import Subject

_MOST_BOXES_WHEN_WHOLE = 64
_MOST_BOXES_IN_SUMMARY = 20
_MOST_BOXES = 200_000
"""Calls that each call twice would otherwise unfold to exponentially many."""


def unfold(subject: Subject, function: str, grouping: Grouping) -> tuple[Item, frozenset[str]]:
    """The root item, and the keys of the groups that are open only to reveal a node."""
    options = subject.options
    outline = subject.outline(function, grouping)
    root = Item(outline, group=outline.root)
    wanted = set(options.reveal)
    callers = subject.callers_of(options.reveal, function)
    on_the_way = wanted | callers
    forced: set[str] = set()
    _open_by_default(subject, root)
    pending, boxes = list(root.children), 0
    while pending:
        item = pending.pop()
        boxes += 1
        if not item.key:
            continue
        chosen = item.key in options.opened
        chosen = chosen or (options.unfold_all and boxes < _MOST_BOXES and not item.is_recursive)
        is_open = (chosen or bool(item.children)) and item.key not in options.closed
        if item.node:
            hides_wanted = item.node.id in callers and not item.is_recursive
        else:
            hides_wanted = bool(on_the_way) and not on_the_way.isdisjoint(item.nodes)
        if hides_wanted and not is_open:
            forced.add(item.key)
        if not (is_open or hides_wanted):
            item.children = []
        elif options.unfold_all and not item.children:
            item.children = item.inside(subject)
        elif not item.children:
            _open_by_default(subject, item)
        pending += item.children
    return root, frozenset(forced)


def _open_by_default(subject: Subject, top: Item) -> None:
    """Open `top`, and inside it whatever is most worth seeing, while the boxes stay few."""
    top.children = _opened(subject, top)
    is_small = sum(_extent(subject, child) for child in top.children) <= SMALL
    budget = _MOST_BOXES_WHEN_WHOLE if is_small else _MOST_BOXES_IN_SUMMARY
    boxes = sum(1 for _ in top.walk())
    offers: list[tuple[tuple[float, ...], int, Item]] = []
    arrival = count()

    def offer(opened: Item) -> None:
        for item in opened.walk():
            if item.key and not item.children and _may_open_unasked(item, is_small):
                urgency = (item.depth, item.kind not in CONTROL_KINDS, -_extent(subject, item))
                heapq.heappush(offers, (urgency, next(arrival), item))

    offer(top)
    while offers and boxes < budget:
        item = heapq.heappop(offers)[2]
        item.children = _opened(subject, item)
        added = sum(1 for _ in item.walk()) - 1
        if boxes + added > budget:
            item.children = []
        else:
            boxes += added
            offer(item)


def _may_open_unasked(item: Item, is_small: bool) -> bool:
    if item.kind in ("aside", "pattern") or item.is_recursive:
        return False
    return is_small or item.kind not in ("repeat", "part")


def _opened(subject: Subject, item: Item) -> list[Item]:
    """A call's bodies open with it, since on their own they would say nothing new."""
    children = item.inside(subject)
    if item.node and len(children) <= 2:
        for body in children:
            body.children = body.inside(subject)
    return children


def _extent(subject: Subject, item: Item) -> int:
    return len(item.nodes) + sum(subject.graph.size(function) for _, function in item.calls)
