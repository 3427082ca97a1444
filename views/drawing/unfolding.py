"""Builds the tree of boxes that show: the first opening, with the user's choices laid over it."""

from dataclasses import replace
from typing import NamedTuple

from ...graph.control import Loop
from ..options import Grouping
from .items import Item
from .opening import Opening, first_opening, opening_inside
from .pairing import Pairs, match
from .subject import Subject

_MOST_BOXES = 200_000
"""Calls that each call twice would otherwise unfold to exponentially many."""


class Tree(NamedTuple):
    root: Item
    revealed: frozenset[str]
    """The keys of the groups that are open only to reveal a node."""


def unfold_both(
    before: Subject, after: Subject, function: str, grouping: Grouping
) -> tuple[Tree, Tree, Pairs]:
    """Counterparts are open or folded together, even under two keys, as a loop and its While are."""
    old, new = unfold(before, function, grouping, after), unfold(after, function, grouping, before)
    pairs = match(old.root, new.root)
    if uneven := [pair for pair in pairs.items() if bool(pair[0].children) != bool(pair[1].children)]:
        options, revealed = before.options, old.revealed | new.revealed
        is_shut = {
            one: one.key in options.closed and revealed.isdisjoint((one.key, other.key))
            for one, other in uneven
        }
        opened = options.opened | {item.key for pair in uneven if not is_shut[pair[0]] for item in pair}
        closed = options.closed | {other.key for one, other in uneven if is_shut[one]}
        before, after = (
            replace(side, options=replace(side.options, opened=opened, closed=closed))
            for side in (before, after)
        )
        old = Tree(unfold(before, function, grouping, after).root, old.revealed)
        new = Tree(unfold(after, function, grouping, before).root, new.revealed)
        pairs = match(old.root, new.root)
    for one, other in pairs.items():
        other.shared_key = one.key
    return old, new, pairs


def _was_a_frame(item: Item, twin: Subject) -> bool:
    """Whether it is the body of a new While. The other side shows those nodes as soon as the loop is open."""
    caller = item.parent
    if not (
        caller and caller.node and isinstance(caller.control, Loop) and item.outline.body.is_in_large_graph
    ):
        return False
    return item.outline.body.function == caller.control.body and caller.node.id not in twin.graph


def unfold(subject: Subject, function: str, grouping: Grouping, twin: Subject | None = None) -> Tree:
    """What `twin`, the other side of a stage, leaves folded at first is folded here too."""
    options = subject.options
    by_default: Opening = {}
    for side in () if options.unfold_all else filter(None, (twin, subject)):
        opening = first_opening(side, side.outline(function, grouping))
        by_default |= {key: is_open and by_default.get(key, True) for key, is_open in opening.items()}
    outline = subject.outline(function, grouping)
    root = Item(outline, group=outline.root)
    root.children = root.inside(subject)
    callers = subject.callers_of(options.reveal, function)
    on_the_way = callers.union(options.reveal)

    def hides_wanted(item: Item) -> bool:
        if item.node:
            return item.node.id in callers and not item.is_recursive
        return bool(on_the_way) and not on_the_way.isdisjoint(item.nodes)

    forced: set[str] = set()
    pending = list(root.children)
    for boxes, item in enumerate(pending):
        if item.key:
            is_due = by_default.get(item.key) or (
                options.unfold_all and boxes < _MOST_BOXES and not item.is_recursive
            )
            is_asked = item.key in options.opened or (twin is not None and _was_a_frame(item, twin))
            is_open = (is_due or is_asked) and item.key not in options.closed
            if not is_open and hides_wanted(item):
                forced.add(item.key)
            if is_open or item.key in forced:
                if not is_due:
                    by_default |= opening_inside(subject, item)
                item.children = item.inside(subject)
        pending += item.children
    return Tree(root, frozenset(forced))
