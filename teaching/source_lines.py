"""Follows a program's lines through the passes."""

from collections.abc import Iterable, Mapping

from ..graph.journal import NODES
from ..passes.engine.stage import Stage


def lines_through(lines: Mapping[int, int], stages: Iterable[Stage]) -> dict[int, int]:
    """The line of every node that exists at any moment of `stages`, by id, given those of the first graph.

    A new node takes the line of its first origin that has one; failing that, of its first input.
    """
    found = dict(lines)
    for stage in stages:
        for store, _, _, new in stage.journal.edits:
            if store == NODES and new:
                known = (found[source] for source in (*new.origins, *new.producers()) if source in found)
                if line := next(known, None):
                    found.setdefault(new.id, line)
    return found
