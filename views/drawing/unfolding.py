"""Builds the tree of boxes that show: the first opening, with the user's choices laid over it."""

from ..options import Grouping
from .items import Item
from .opening import Opening, first_opening, opening_inside
from .subject import Subject

_MOST_BOXES = 200_000
"""Calls that each call twice would otherwise unfold to exponentially many."""


def unfold(
    subject: Subject, function: str, grouping: Grouping, twin: Subject | None
) -> tuple[Item, frozenset[str]]:
    """The root item, and the keys of the groups that are open only to reveal a node.

    What `twin`, the other side of a stage, leaves folded at first is folded here too.
    """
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
            is_open = (is_due or item.key in options.opened) and item.key not in options.closed
            if not is_open and hides_wanted(item):
                forced.add(item.key)
            if is_open or item.key in forced:
                if not is_due:
                    by_default |= opening_inside(subject, item)
                item.children = item.inside(subject)
        pending += item.children
    return root, frozenset(forced)
