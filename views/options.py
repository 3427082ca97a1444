"""What a user can choose about a picture, and the size past which it shows less."""

from dataclasses import dataclass
from typing import Literal

Grouping = Literal["control", "device", "scope"]

LARGE = 8000
"""In nodes. A larger graph's picture waits for no analysis that it can do without."""


@dataclass(frozen=True)
class ViewOptions:
    function: str | None = None
    """The body to show: "" for the top level, None for the most telling one."""
    grouping: Grouping | None = None
    """None is what suits the stage."""
    opened: frozenset[str] = frozenset()
    closed: frozenset[str] = frozenset()
    """The keys of the groups that the user unfolded and folded."""
    reveal: tuple[int, ...] = ()
    """Nodes whose groups and calling nodes are open, whatever `closed` says."""
    simplify: bool = False
    """Fold pivots, Consts and Identities into their users."""
    only: frozenset[int] | None = None
    """Leave out every other node."""
    folds: tuple[tuple[int, ...], ...] = ()
    """Sets of nodes to fold to one box each."""
    unfold_all: bool = False
    """Open every group that is not in `closed`, however large the picture gets."""
