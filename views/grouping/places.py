"""Where a node can lie: in a frame, in a conditional, or in one of its branches.

Every Switch opens a conditional of its own. Places that nest alike, on the same predicates, are kin.
Conditionals that are kin become one when they are joined, by union-find.
"""

from collections.abc import Hashable
from typing import Literal

Kind = Literal["body", "loop", "if", "branch"]


class _Kin(dict[Hashable, "_Kin"]):
    """Holds the kin of the places inside, by their subjects. Compare it by identity."""

    def __missing__(self, subject: Hashable) -> "_Kin":
        return self.setdefault(subject, _Kin())


class Place:
    def __init__(
        self, kind: Kind, parent: "Place | None" = None, subject: Hashable = None, opener: int = -1
    ) -> None:
        self.kind: Kind = kind
        self.parent = parent
        self.subject = subject
        """The frame's name, the predicate and whether it is an index, or the Switch's port."""
        self.opener = opener
        """The node that first needed it."""
        self.depth: int = parent.depth + 1 if parent else 0
        self.kin: _Kin = parent.kin[subject] if parent else _Kin()
        self.is_forward = False
        """It is a conditional, or a branch of one, that is no gradient."""
        self.nodes: list[int] = []
        self.skeleton: list[int] = []
        """Those of its nodes that open, close or steer it."""
        self._joined: Place | None = None

    def enclosing_loop(self) -> "Place":
        place = self
        while place.kind != "loop" and place.parent:
            place = place.parent
        return place

    def meet(self, other: "Place") -> "tuple[Place, Place]":
        """The innermost places around the two that are kin."""
        place = self
        while place.kin is not other.kin:
            if place.depth >= other.depth and place.parent:
                place = place.parent
            elif other.parent:
                other = other.parent
        return place, other

    def join(self, other: "Place") -> None:
        """Make one of each pair of conditionals around the two that are kin."""
        place, other = self.meet(other)
        while place is not other and place.parent and other.parent:
            if place.kind == "if":
                mine, theirs = place.leader(), other.leader()
                if mine is theirs:
                    return
                mine._joined = theirs
            place, other = place.parent, other.parent

    def leader(self) -> "Place":
        """The one that stands for all the conditionals joined to this one."""
        place = self
        while above := place._joined:
            place._joined = above._joined or above
            place = above
        return place
