"""A fault or a remark, attached to nodes."""

from typing import Literal, NamedTuple

from .node import Edge

Severity = Literal["error", "warning", "note"]


class Problem(NamedTuple):
    """An error makes a graph invalid. A rewrite's warning means that it left a region unconverted."""

    severity: Severity
    code: str
    """Stable and in kebab case, such as `inputs-from-different-frames`."""
    message: str
    """The cause in plain words, with node names in backticks."""
    nodes: tuple[int, ...] = ()
    """The culprits, the main one first."""
    path: tuple[Edge, ...] = ()
    """The edges that show why."""
