"""Puts each box in a row, so that wires point down and no row is much wider than a pane."""

import math
from collections import defaultdict

from ..grouping.ordering import flow_order
from .model import BORDER, Box, Level

_SPACING = 18


def assign_ranks(level: Level) -> list[int]:
    """Rows are numbered from 1 with none empty; row 0 is the border."""
    ties = [box.tie or -index - 1 for index, box in enumerate(level.boxes)]
    leaders: dict[int, Box] = {}
    for tie, box in zip(ties, level.boxes, strict=True):
        leaders[tie] = max(leaders.get(tie, box), box)
    vertex = {tie: index for index, tie in enumerate(leaders)}
    pairs = [
        (vertex[ties[wire.source.box]], vertex[ties[target.box]])
        for wire in level.wires
        for target in wire.targets
        if not wire.is_back and BORDER not in (wire.source.box, target.box)
    ]
    ranks = _rank(level._replace(boxes=tuple(leaders.values())), pairs, is_tied=len(leaders) < len(ties))
    return [ranks[vertex[tie]] for tie in ties]


def _rank(level: Level, pairs: list[tuple[int, int]], is_tied: bool) -> list[int]:
    boxes = level.boxes
    order = flow_order(len(boxes), set(pairs))
    position = {box: index for index, box in enumerate(order)}
    above: list[list[int]] = [[] for _ in boxes]
    below: list[list[int]] = [[] for _ in boxes]
    for source, target in dict.fromkeys(pairs):
        if position[source] < position[target]:
            above[target].append(source)
            below[source].append(target)
    rows = _Rows(level, is_tied)
    feeders = _feeders(level, order, above, below)
    # A box that is set aside on one side of a stage may have wires on the other.
    aside = {box for box in order if boxes[box].role == "aside" and not above[box] and not below[box]}
    inputs = [box for box in order if boxes[box].role == "input" and not above[box]]
    for box in inputs:
        rows.put(box, 0, +1)
    for box in order:
        if box not in feeders and box not in aside and box not in rows.of:
            rows.put(box, max((rows.of[s] + 1 for s in above[box] if s not in feeders), default=0), +1)
    for role in ("tail", "exit"):
        rows.gather([box for box in order if boxes[box].role == role and not below[box]])
    for box in reversed(order):
        if not below[box]:
            continue
        lowest = min(rows.of[target] for target in below[box]) - 1
        if box in feeders:
            rows.put(box, lowest, -1)
        elif boxes[box].role == "branch" or (not boxes[box].role and len(above[box]) <= len(below[box])):
            rows.sink(box, lowest)
    rows.lift(inputs)
    for box in order:
        if box in aside:
            rows.put(box, max(rows.of.values(), default=0), +1)
    numbers = {row: number for number, row in enumerate(sorted(set(rows.of.values())), 1)}
    return [numbers[rows.of[box]] for box in range(len(boxes))]


def _feeders(level: Level, order: list[int], above: list[list[int]], below: list[list[int]]) -> set[int]:
    """Sources such as constants, and chains from them into a join. They belong just above their users."""
    feeders = {box for box in order if below[box] and not above[box] and not level.boxes[box].role}
    for box in reversed(order):
        if not level.boxes[box].role and len(above[box]) == len(below[box]) == 1 and above[box][0] in feeders:
            feeders.add(box)
    return feeders


class _Rows:
    """The rows of each lane, which fill up."""

    def __init__(self, level: Level, is_tied: bool) -> None:
        self.boxes = [box._replace(lane=0) for box in level.boxes] if is_tied else level.boxes
        self.of: dict[int, int] = {}
        self.used: defaultdict[tuple[int, int], float] = defaultdict(float)
        area = sum((box.width + _SPACING) * (box.height + 2 * _SPACING) for box in level.boxes)
        lanes = len(level.lane_widths)
        widest = max((box.width for box in level.boxes), default=0)
        capacity = max(level.row_width, math.sqrt(area))
        self.capacity = max(capacity / lanes, widest) if is_tied else max(capacity / lanes**0.5, widest + 160)

    def has_room(self, box: int, row: int) -> bool:
        shape = self.boxes[box]
        return shape.role == "branch" or self.used[shape.lane, row] + shape.width <= self.capacity

    def put(self, box: int, row: int, step: int) -> None:
        while not self.has_room(box, row):
            row += step
        self.move(box, row)

    def move(self, box: int, row: int) -> None:
        shape = self.boxes[box]
        if box in self.of:
            self.used[shape.lane, self.of[box]] -= shape.width + _SPACING
        self.used[shape.lane, row] += shape.width + _SPACING
        self.of[box] = row

    def sink(self, box: int, lowest: int) -> None:
        row = next((row for row in range(lowest, self.of[box], -1) if self.has_room(box, row)), None)
        if row is not None:
            self.move(box, row)

    def lift(self, boxes: list[int]) -> None:
        """These began in row 0. If others have risen above it, these go on top again."""
        first, chosen = min(self.of.values(), default=0), set(boxes)
        if first < 0:
            taken = sum(
                self.boxes[b].width + _SPACING for b, row in self.of.items() if row == first or b in chosen
            )
            for box in boxes:
                self.move(box, self.of[box] + first - (taken > self.capacity))

    def gather(self, boxes: list[int]) -> None:
        """Move these below all other boxes, except exits, which are gathered last."""
        chosen = set(boxes)
        others = (r for box, r in self.of.items() if box not in chosen and self.boxes[box].role != "exit")
        row = max(others, default=-1) + 1
        for box in boxes:
            self.move(box, max(row, self.of[box]))
