"""Decides which groups are open: those that the user chose, and then as many as can be read at once."""

import heapq
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from .contents import Library
from .groups import CONTROL_KINDS
from .items import Item
from .links import links_of
from .options import Grouping
from .outline import SMALL, Outline
from .scene import Scene
from .subject import Subject


class _Allowance(NamedTuple):
    boxes: int
    width: float
    height: float


_WHOLE = _Allowance(70, 1000, 1400)
"""A small graph is worth some scrolling to see whole."""
_SUMMARY = _Allowance(32, 560, 740)
"""A large one must fit half of a laptop's screen at a zoom that can be read."""
_FOCUSED = _Allowance(44, 620, 1150)
"""It may grow beyond that to show what a stage is about."""

_MOST_TRIALS = 5
_MOST_BOXES = 200_000
"""Calls that each call twice would otherwise unfold to exponentially many."""


def unfold(
    subject: Subject, function: str, grouping: Grouping, twin: Subject | None
) -> tuple[Item, frozenset[str]]:
    """The root item, and the keys of the groups that are open only to reveal a node.

    What `twin`, the other side of a stage, leaves folded at first is folded here too.
    """
    options = subject.options
    outline = subject.outline(function, grouping)
    root = Item(outline, group=outline.root)
    root.children = root.inside(subject)
    by_default: dict[str, bool] = {}
    for side in () if options.unfold_all else filter(None, (twin, subject)):
        opening = _opening(side, side.outline(function, grouping))
        by_default |= {key: is_open and by_default.get(key, True) for key, is_open in opening.items()}
    callers = subject.callers_of(options.reveal, function)
    on_the_way = callers.union(options.reveal)
    forced: set[str] = set()
    pending, boxes = list(root.children), 0
    while pending:
        item = pending.pop()
        boxes += 1
        if not item.key:
            pending += item.children
            continue
        is_due = by_default.get(item.key) or (
            options.unfold_all and boxes < _MOST_BOXES and not item.is_recursive
        )
        is_open = (is_due or item.key in options.opened) and item.key not in options.closed
        if item.node:
            hides_wanted = item.node.id in callers and not item.is_recursive
        else:
            hides_wanted = bool(on_the_way) and not on_the_way.isdisjoint(item.nodes)
        if hides_wanted and not is_open:
            forced.add(item.key)
        if is_open or hides_wanted:
            if not is_due:
                by_default |= _worth_opening(subject, item, lambda _: True)
            item.children = item.inside(subject)
            pending += item.children
    return root, frozenset(forced)


def _opening(subject: Subject, outline: Outline) -> dict[str, bool]:
    """The groups that the first picture has open. Each is tried in a real layout, to see that it fits."""
    trial = Item(outline, group=outline.root)
    library = subject.graph.cached(Library)
    limit: list[float] = []

    def fits(allowance: _Allowance) -> bool:
        face = Scene(trial, links_of(trial, ()), library).faces[trial]
        if not limit:  # The first call is for the root alone, which may be past the allowance already.
            limit.extend((max(allowance.width, face.width), max(allowance.height, face.height)))
        return face.width <= limit[0] and face.height <= limit[1]

    return outline.openings.get(subject.focus, lambda: _worth_opening(subject, trial, fits))


def _worth_opening(subject: Subject, top: Item, fits: Callable[[_Allowance], bool]) -> dict[str, bool]:
    """Whether to open each group inside `top`. Outer groups go first, and control flow before the rest."""
    library = subject.graph.cached(Library)
    top.children = top.inside(subject)
    is_small = library.tally(top).nodes <= SMALL
    focus = frozenset() if is_small or top.parent or top.outline.lanes else subject.focus
    allowance = _WHOLE if is_small else _FOCUSED if focus else _SUMMARY
    if top.parent:  # A group that the user opens shows little more than what was asked for.
        allowance = allowance._replace(boxes=allowance.boxes * 2 // 5)
    offers: list[tuple[tuple[float, ...], int, Item]] = []
    arrival = count()

    def offer(opened: Item) -> None:
        for item in opened.walk():
            if item.key and not item.children and _may_open_unasked(item, is_small):
                nodes, loops, ifs = library.tally(item)
                is_control = item.kind in CONTROL_KINDS or item.kind == "call"
                if focus:
                    # Depth first, so that one loop or conditional is reached before a second is begun.
                    share = len(focus.intersection([*item.nodes, *library.nodes_behind(item)]))
                    if share and (is_control or loops or ifs) and item.kind != "branch":
                        heapq.heappush(offers, ((-item.depth, -share), next(arrival), item))
                elif is_small or is_control or loops or ifs or len(top.children) < allowance.boxes / 4:
                    urgency = (item.depth, item.kind != "loop" and not loops, not is_control, -nodes)
                    heapq.heappush(offers, (urgency, next(arrival), item))

    offer(top)
    if offers:
        fits(allowance)
    boxes, failures = sum(1 for _ in top.walk()), 0
    while offers and boxes < allowance.boxes and failures < _MOST_TRIALS:
        item = heapq.heappop(offers)[2]
        item.children = item.inside(subject)
        added = sum(1 for _ in item.walk()) - 1
        if boxes + added <= allowance.boxes and fits(allowance):
            boxes += added
            offer(item)
        else:
            item.children = []
            failures += 1
    return {item.key: bool(item.children) for item in top.walk() if item.key}


def _may_open_unasked(item: Item, is_small: bool) -> bool:
    if item.kind in ("aside", "pattern") or item.is_recursive:
        return False
    return is_small or item.kind not in ("repeat", "part")
