"""Two listings side by side.

Lines that stand for the same node, or whose text is unique, are anchors, as in a patience diff. `difflib`
pairs the lines between two anchors. A variable that only has another name on the other side is no change.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

from ...graph.collector import collector_paused
from .lines import Line, Listing
from .statements import Value

_MOST_PAIRS_TRIED = 250_000

Mark = Literal[" ", "+", "-", "~", "!", ">"]
"""The same, added, removed, changed; the same text on nodes whose op or attributes changed; re-indented."""


class Row(NamedTuple):
    before: int | None
    after: int | None
    mark: Mark


def side_by_side(before: Listing, after: Listing) -> list[Row]:
    if before is after:
        return [Row(at, at, " ") for at in range(len(after.lines))]
    if after.comparison is None or after.comparison[0] is not before:
        with collector_paused():
            after.comparison = before, list(_rows(before, after))
    return after.comparison[1]


def _rows(before: Listing, after: Listing) -> Iterator[Row]:
    left, right = ([line.code for line in each.lines] for each in (before, after))
    anchors = _anchors(*(list(map(_node_of, each.lines)) for each in (before, after)))
    counterparts: dict[Value, Value] = {}
    for a, b in _paired(left, right, anchors):
        if a is None or b is None:
            yield Row(a, b, "+" if a is None else "-")
            continue
        old, new = before.lines[a], after.lines[b]
        if len(old.defines) == len(new.defines):
            for pair in zip(old.defines, new.defines, strict=True):
                counterparts.setdefault(*pair)
        is_same = left[a] == right[b] or _is_renamed(old, new, counterparts)
        yield Row(a, b, _mark(before, old, after, new) if is_same else "~")


def _node_of(line: Line) -> int | None:
    return line.nodes[0] if line.nodes and not line.is_heading else None


def _is_renamed(old: Line, new: Line, counterparts: dict[Value, Value]) -> bool:
    """Whether two lines differ only in what they call the same values."""
    first, second = old.tokens(), new.tokens()
    return len(first) == len(second) and all(
        counterparts[x.value] is y.value if x.value and x.value in counterparts else x.text == y.text
        for x, y in zip(first, second, strict=True)
    )


def _mark(before: Listing, old: Line, after: Listing, new: Line) -> Mark:
    """For two lines of the same code."""
    first, second = old.statement, new.statement
    if (first.remarks, first.device, len(first.after)) != (second.remarks, second.device, len(second.after)):
        return "~"
    if first.after != second.after and before.remark(old) != after.remark(new):
        return "~"
    for node in () if new.parts[0] == "def " else map(after.graph.__getitem__, new.nodes):
        earlier = before.graph.by_id.get(node.id, node)
        if (
            earlier is not node
            and not node.is_implicit
            and (earlier.op, earlier.attrs) != (node.op, node.attrs)
        ):
            return "!"
    return " " if old.depth == new.depth else ">"


def _anchors(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest run of pairs with a unique key that rises on both sides."""
    in_left, in_right = Counter(left), Counter(right)
    position = {
        key: at for at, key in enumerate(right) if key is not None and in_left[key] == in_right[key] == 1
    }
    pairs = [(at, position[key]) for at, key in enumerate(left) if key in position]
    tails: list[int] = []
    chains: list[tuple] = []
    for pair in pairs:
        length = bisect_left(tails, pair[1])
        tails[length : length + 1] = [pair[1]]
        chains[length : length + 1] = [(pair, chains[length - 1] if length else None)]
    run, link = [], chains[-1] if chains else None
    while link:
        pair, link = link
        run.append(pair)
    return run[::-1]


def _paired(
    left: Sequence[Hashable],
    right: Sequence[Hashable],
    anchors: list[tuple[int, int]],
    *,
    is_last: bool = False,
) -> Iterator[tuple[int | None, int | None]]:
    a = b = 0
    for next_a, next_b in [*anchors, (len(left), len(right))]:
        if a < next_a or b < next_b:
            for x, y in _between(left[a:next_a], right[b:next_b], is_last):
                yield None if x is None else a + x, None if y is None else b + y
        if next_a < len(left):
            yield next_a, next_b
        a, b = next_a + 1, next_b + 1


def _between(
    left: Sequence[Hashable], right: Sequence[Hashable], is_last: bool
) -> Iterator[tuple[int | None, int | None]]:
    if left != right and len(left) * len(right) <= _MOST_PAIRS_TRIED:
        for rows, others in _blocks(left, right):
            # Among changed lines, one that opens a block goes with another that does.
            kinds = (
                [str(side[at]).endswith(":") for at in each] for side, each in ((left, rows), (right, others))
            )
            for some, more in _blocks(*kinds):
                yield from zip_longest((rows[at] for at in some), (others[at] for at in more))
    elif left == right or is_last:
        yield from zip_longest(range(len(left)), range(len(right)))
    else:
        yield from _paired(left, right, _anchors(left, right), is_last=True)


def _blocks(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[range, range]]:
    """The stretches that are equal, and those between them."""
    opcodes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    return [(range(a, end_a), range(b, end_b)) for _, a, end_a, b, end_b in opcodes]
