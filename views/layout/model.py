"""What goes into a layout and what comes out. Lengths are CSS pixels at zoom 1, and y grows downwards."""

from typing import Literal, NamedTuple

Point = tuple[float, float]

ROW_WIDTH = 540
"""Rows wrap at about this width, which suits one of two panes."""

BORDER = -1
"""Stands for a box: as a source it is the group's top edge, and as a target its bottom edge."""

Role = Literal["", "input", "head", "branch", "tail", "exit", "aside"]
"""A model's inputs go on top, heads stay high, branches stand side by side, and tails share the last row.

Exits go below that, and what is set aside takes what room the last row has left.
"""


class Box(NamedTuple):
    width: float
    height: float
    reach: float
    """How far from its centre an edge may meet its top."""
    role: Role = ""
    lane: int = 0
    tie: int = 0
    """Boxes in different lanes with the same tie, other than 0, share a row."""
    is_closed: bool = True
    """No wire runs inside it, so one may just as well leave by its top."""


class End(NamedTuple):
    box: int
    offset: float | None = None
    """The port's distance to the right of the box's centre. None lets the layout choose."""


class Wire(NamedTuple):
    """One value on its way to all of its users. They share a trunk for as long as they can."""

    source: End
    targets: tuple[End, ...]
    is_back: bool = False


class Level(NamedTuple):
    """The children of one group, and the wires that run among them."""

    boxes: tuple[Box, ...]
    wires: tuple[Wire, ...]
    lane_widths: tuple[float, ...] = (0,)
    """The least width of each lane."""
    is_roomy: bool = False
    """Rows lie further apart, as they can in a tiny picture."""
    skips_dot: bool = False
    """One of so many levels that there is no time to ask dot about each."""
    row_width: int = ROW_WIDTH


class Plan(NamedTuple):
    width: float
    height: float
    corners: list[Point]
    """The top left of each box."""
    routes: list[list[list[Point]]]
    """For each wire, the way to each target. Points that share neither x nor y are joined by a curve."""
    lanes: list[tuple[float, float]]
    """The left and the width of each lane."""
