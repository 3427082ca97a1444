"""Lays out the inside of one open group: rank, arrange, route. docs/layout.md gives the reasons."""

from functools import lru_cache

from .dot import warm_up
from .grid import build_grid
from .model import BORDER, ROW_WIDTH, Box, End, Level, Plan, Point, Role, Wire
from .ranks import assign_ranks
from .routes import route

__all__ = [
    "BORDER",
    "ROW_WIDTH",
    "Box",
    "End",
    "Level",
    "Plan",
    "Point",
    "Role",
    "Wire",
    "lay_out",
    "warm_up",
]


@lru_cache(maxsize=8192)
def lay_out(level: Level) -> Plan:
    """A level names no node, so like groups share one plan, across stages and graphs too."""
    return route(level, build_grid(level, assign_ranks(level)))
