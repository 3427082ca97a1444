"""Rows of slots: one for each box, and one wherever a wire passes a row, so that wires go around boxes."""

from dataclasses import dataclass, field

from . import dot, sweeps
from .model import BORDER, Level
from .slots import Segment, Slots

_BOX_MARGIN = 8
_WIRE_WIDTH = 2


@dataclass
class Grid:
    """The first slots are the boxes, in order."""

    rows: list[int]
    widths: list[float]
    lanes: list[int]
    last_row: int
    trunks: list[dict[int, int]] = field(default_factory=list)
    """For each wire, its slot in each row that it passes."""
    xs: list[float] = field(default_factory=list)
    """The centre of each slot within its lane."""

    def add_slot(self, row: int, lane: int) -> int:
        self.rows.append(row)
        self.widths.append(_WIRE_WIDTH)
        self.lanes.append(lane)
        return len(self.rows) - 1

    def row_of(self, target: int) -> int:
        return self.last_row if target == BORDER else self.rows[target]


def build_grid(level: Level, ranks: list[int]) -> Grid:
    widths = [box.width + _BOX_MARGIN for box in level.boxes]
    grid = Grid(list(ranks), widths, [box.lane for box in level.boxes], max(ranks, default=0) + 1)
    segments: list[Segment] = []
    for source, targets, _ in level.wires:
        top = -1 if source.box == BORDER else ranks[source.box]
        ahead = [target for target in targets if grid.row_of(target.box) > top]
        bottom = max((grid.row_of(target.box) + (target.box == BORDER) for target in ahead), default=top)
        lane = level.boxes[targets[0].box if source.box == BORDER else source.box].lane
        trunk = {row: grid.add_slot(row, lane) for row in range(top + 1, bottom)}
        grid.trunks.append(trunk)
        stops = {top: (source.box, source.offset or 0)} | {row: (slot, 0) for row, slot in trunk.items()}
        segments += [Segment(*stops[row - 1], slot, 0) for row, slot in trunk.items() if row]
        segments += [Segment(*stops[ranks[box] - 1], box, at or 0) for box, at in ahead if box != BORDER]
    grid.xs = [0.0] * len(grid.rows)
    for lane in range(len(level.lane_widths)):
        _arrange_lane(level, grid, lane, segments)
    return grid


def _arrange_lane(level: Level, grid: Grid, lane: int, segments: list[Segment]) -> None:
    members = [slot for slot, slot_lane in enumerate(grid.lanes) if slot_lane == lane]
    index = {slot: number for number, slot in enumerate(members)}
    slots = Slots(
        [grid.rows[slot] for slot in members],
        [grid.widths[slot] for slot in members],
        sum(slot < len(level.boxes) for slot in members),
        [
            Segment(index[upper], upper_at, index[lower], lower_at)
            for upper, upper_at, lower, lower_at in dict.fromkeys(segments)
            if upper in index and lower in index
        ],
    )
    searched = None if level.skips_dot else dot.arrange(slots)
    for slot, x in zip(members, searched or sweeps.arrange(slots), strict=True):
        grid.xs[slot] = x
