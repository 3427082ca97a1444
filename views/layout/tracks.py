"""Wires that run upwards, such as a loop's back edges, get tracks beside the rows that they span."""

from collections import Counter
from dataclasses import dataclass

from .grid import Grid
from .model import BORDER, Level

TRACK_GAP = 5
_CLEARANCE = 9
_MOST_SHELVES = 12


@dataclass
class Track:
    lane: int
    x: float
    row: int
    """The row of its source."""
    drop: int
    """How many shelves below that row it turns aside."""
    rises: dict[int, int]
    """For each row with a target, how many shelves above the row it turns back in."""


def is_arch(level: Level, grid: Grid, source: int, target: int) -> bool:
    """Whether a wire just hops over to another lane, from top to top."""
    is_across = grid.row_of(target) == grid.rows[source] and grid.lanes[target] != grid.lanes[source]
    return is_across and level.boxes[source].is_closed


def lay_tracks(level: Level, grid: Grid) -> dict[int, Track]:
    """Short and outer wires take the inner tracks, so that tracks nest and seldom cross."""
    reach: dict[tuple[int, int, int], float] = {}
    for row, width, lane, x in zip(grid.rows, grid.widths, grid.lanes, grid.xs, strict=True):
        for side in (-1, 1):
            reach[lane, row, side] = max(reach.get((lane, row, side), -1e9), side * x + width / 2 + 3)

    def outside(lane: int, rows: range, side: int) -> float:
        return max(reach.get((lane, row, side), -1e9) for row in rows)

    climbs = []
    for index, (source, targets, _) in enumerate(level.wires):
        if source.box == BORDER:
            continue
        row, lane, x = grid.rows[source.box], grid.lanes[source.box], grid.xs[source.box]
        if boxes := [box for box, _ in targets if grid.row_of(box) <= row]:
            rows = range(min(grid.rows[box] for box in boxes), row + 1)
            middle = (x + grid.xs[boxes[0]]) / 2 if grid.lanes[boxes[0]] == lane else x
            side = 1 if outside(lane, rows, 1) - middle <= outside(lane, rows, -1) + middle + 20 else -1
            climbs.append((len(rows), -side * x, index, side, lane, rows, boxes))
    tracks: dict[int, Track] = {}
    shelves: Counter[tuple[str, int]] = Counter()

    def shelf(place: str, row: int) -> int:
        shelves[place, row] += 1
        return min(shelves[place, row], _MOST_SHELVES)

    for _, _, index, side, lane, rows, boxes in sorted(climbs, key=lambda climb: climb[:3]):
        source = level.wires[index].source.box
        if all(is_arch(level, grid, source, box) for box in boxes):
            tracks[index] = Track(lane, grid.xs[source], rows[0], 0, {rows[0]: shelf("over", rows[0])})
            continue
        distance = outside(lane, rows, side) + _CLEARANCE - 3
        reach.update({(lane, row, side): distance for row in rows})
        rises = {row: shelf("over", row) for row in {grid.rows[box] for box in boxes}}
        tracks[index] = Track(lane, side * distance, rows[-1], shelf("under", rows[-1]), rises)
    return tracks
