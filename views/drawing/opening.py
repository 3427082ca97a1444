"""Chooses the groups that are open before the user opens any: as many as can be read at once."""

import heapq
from collections.abc import Callable
from itertools import count
from string import digits
from typing import NamedTuple

from ..grouping.body import SMALL
from ..grouping.groups import CONTROL_KINDS
from ..grouping.outline import Outline
from ..layout import ROW_WIDTH
from .items import Item
from .links import links_of
from .scene import Scene
from .subject import Subject


class _Room(NamedTuple):
    boxes: int
    width: float = float("inf")
    height: float = float("inf")
    in_scope: float = float("inf")
    """A name scope with more members than this stays folded."""


# A small graph is worth some scrolling to see whole. A large one must fit half of a laptop's screen.
_WHOLE = _Room(70, 760, 1400)
_SUMMARY = _Room(32, 520, 760, in_scope=16)
_SURVEY = _Room(32, 620, 840, in_scope=16)
_WIDE_SUMMARY = _Room(40, 1000, 810, in_scope=16)
# The pane opens on the loop or conditional that a stage is about, so that picture can be long.
_CLOSE_UP = _Room(56, 700, 2000)
# A group that the user opens shows little more than what was asked for.
_INSIDE_SMALL, _INSIDE_LARGE = _Room(28), _Room(14)

_MOST_FAILURES = 5
_MOST_CLOSE_UPS = 2
_SPARSE = 8

Opening = dict[str, bool]
"""By key, whether each group in view is open."""

Priority = Callable[[Item], tuple[float, ...] | None]
"""The least is opened first; None is never opened."""


def first_opening(subject: Subject, outline: Outline) -> Opening:
    key = (subject.focus, subject.is_survey, subject.sought, subject.row_width)
    return outline.openings.get(key, lambda: _first_opening(subject, outline))


def opening_inside(subject: Subject, group: Item) -> Opening:
    """For a group that was opened on request."""
    is_small = group.tally.nodes <= SMALL
    group.children = group.inside(subject)
    _open(subject, group, _INSIDE_SMALL if is_small else _INSIDE_LARGE, _outer_first(group, is_small))
    return _state_of(group)


def _first_opening(subject: Subject, outline: Outline) -> Opening:
    root = Item(outline, group=outline.root)
    root.children = root.inside(subject)
    is_small = root.tally.nodes <= SMALL
    if outline.folds and not is_small:  # The user has just asked for these boxes.
        folded = frozenset().union(*outline.folds)
        _open(subject, root, _CLOSE_UP, lambda item: None if folded.isdisjoint(item.nodes) else (item.depth,))
        return _state_of(root)
    if subject.focus and not is_small and not outline.lanes:
        towards = _towards_focus(subject.focus)
        if subject.is_survey:
            _open(subject, root, _SURVEY, lambda item: towards(item) if _is_landmark(item) else None)
            if sum(1 for _ in root.walk()) > _SPARSE:
                return _state_of(root)
            root.children = root.inside(subject)
        if subject.sought:
            _open_one_place(subject, root, towards)
            return _state_of(root)
        if (
            not subject.is_survey
            and sum(towards(child) is not None for child in root.children) <= _MOST_CLOSE_UPS
        ):
            _open(subject, root, _CLOSE_UP, towards)
            if any(item.children and item.kind in ("loop", "if", "call") for item in root.walk()):
                return _state_of(root)
            root.children = root.inside(subject)
    summary = _WIDE_SUMMARY if subject.row_width > ROW_WIDTH else _SUMMARY
    _open(subject, root, _WHOLE if is_small else summary, _outer_first(root, is_small))
    return _state_of(root)


def _open_one_place(subject: Subject, root: Item, priority: Priority) -> None:
    """Down to one highlighted loop or conditional, whatever its size; then whatever else fits."""
    item = root
    while item.kind != subject.sought:
        offers = {child: rank for child in item.children if (rank := _close_up_priority(subject, child))}
        if not offers:
            break
        item = min(offers, key=offers.__getitem__)
        item.children = item.inside(subject)
        while len(item.children) == 1 and item.children[0].children:
            item = item.children[0]
    _open(subject, root, _SUMMARY, priority)


def _close_up_priority(subject: Subject, item: Item) -> tuple[int, ...] | None:
    """Least first: what is sought, then what holds no other control flow, then most of the highlight."""
    if not item.key or item.kind == "aside" or item.is_recursive:
        return None
    _, loops, ifs = item.tally
    sought, others = (loops, ifs) if subject.sought == "loop" else (ifs, loops)
    share = len(subject.focus.intersection([*item.nodes, *item.nodes_behind]))
    is_sought = item.kind == subject.sought
    return (not is_sought, others > 0, -share) if share and (is_sought or sought) else None


def _outer_first(top: Item, is_small: bool) -> Priority:
    """In a large graph only control flow is worth opening, unless there is little else to see."""

    def priority(item: Item) -> tuple[float, ...] | None:
        nodes, loops, ifs = item.tally
        is_control, is_sparse = _is_control(item), len(top.children) <= _SPARSE
        # An overview says more by the test of a folded loop than by its wiring.
        is_wanted = is_sparse or (top.parent is not None if is_control else loops or ifs)
        if not is_small and (not is_wanted or item.kind in ("repeat", "part") or item.is_gradient):
            return None
        if not is_small and not top.parent and _is_one_of_a_series(item):
            return None
        return item.depth, item.kind != "loop" and not loops, not is_control, -nodes

    return priority


def _is_one_of_a_series(item: Item) -> bool:
    """One open `block_1` among folded ones would look different from them, which it is not."""
    siblings = item.parent.children if item.parent and item.kind == "scope" else []
    return sum(other.title.rstrip(digits) == item.title.rstrip(digits) for other in siblings) > 2


def _is_landmark(item: Item) -> bool:
    return item.kind == "scope" and not item.is_gradient and not _is_one_of_a_series(item)


def _is_control(item: Item) -> bool:
    return item.kind in CONTROL_KINDS or item.kind in ("call", "wrapper")


def _towards_focus(focus: frozenset[int]) -> Priority:
    """Depth first, so that one loop or conditional is reached before a second is begun."""

    def priority(item: Item) -> tuple[float, ...] | None:
        _, loops, ifs = item.tally
        if item.kind in ("branch", "body") or not (
            item.kind in ("loop", "if", "call", "wrapper") or loops or ifs
        ):
            return None
        share = len(focus.intersection([*item.nodes, *item.nodes_behind]))
        return (-item.depth, -share) if share else None

    return priority


def _open(subject: Subject, top: Item, room: _Room, priority: Priority) -> None:
    """Open groups inside `top` one by one. Each is tried in a real layout, and folded again if too large."""
    offers: list[tuple[tuple[float, ...], int, Item]] = []
    arrival = count()

    def offer(opened: Item) -> None:
        for item in opened.walk():
            is_folded = item.key and not item.children
            may_open = is_folded and item.kind not in ("aside", "pattern", "layer") and not item.is_recursive
            if may_open and (rank := priority(item)):
                heapq.heappush(offers, (rank, next(arrival), item))

    def size() -> tuple[float, float]:
        if top.parent:
            return 0, 0
        face = Scene(top, links_of(top, ()), subject.row_width).laid_out().faces[top]
        return face.width, face.height

    offer(top)
    least_width, least_height = size() if offers else (0, 0)
    if least_height > room.height:
        return
    failures = 0
    while offers and failures < _MOST_FAILURES:
        item = heapq.heappop(offers)[2]
        item.children = item.inside(subject)
        is_plumbing = item.kind == "scope" and len(item.children) > room.in_scope
        if not is_plumbing and sum(1 for _ in top.walk()) <= room.boxes:
            width, height = size()
            if width <= max(room.width, least_width) and height <= room.height:
                offer(item)
                continue
        item.children = []
        failures += 1


def _state_of(top: Item) -> Opening:
    return {item.key: bool(item.children) for item in top.walk() if item.key}
