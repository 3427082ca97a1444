"""The part of a layout that is a search: the order of each row, and the x of each slot."""

from typing import NamedTuple

SLOT_GAP = 7


class Segment(NamedTuple):
    """A piece of wire from one row to the next, with the offset of its port at each end."""

    upper: int
    upper_offset: float
    lower: int
    lower_offset: float


class Slots(NamedTuple):
    rows: list[int]
    widths: list[float]
    box_count: int
    """The slots from this one on are passing wires."""
    segments: list[Segment]

    def stiffness(self, segment: Segment) -> int:
        """How much it matters that a segment is vertical. A long wire that wavers is hard to follow."""
        return (2, 2, 8)[(segment.upper >= self.box_count) + (segment.lower >= self.box_count)]

    def by_row(self) -> list[list[int]]:
        rows: list[list[int]] = [[] for _ in range(max(self.rows, default=-1) + 1)]
        for slot, row in enumerate(self.rows):
            rows[row].append(slot)
        return rows
