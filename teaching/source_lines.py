"""Follows a program's lines through the passes."""

from collections.abc import Iterable, Mapping

from ..passes.engine.stage import Stage


def lines_through(lines: Mapping[int, int], stages: Iterable[Stage]) -> dict[int, int]:
    """The line of every node in any graph of `stages`, by id, given those of the first graph.

    A new node takes the line of its first origin that has one; failing that, of its first input.
    """
    found = dict(lines)
    for stage in stages:
        for node in stage.changes.added.values():
            known = (found[source] for source in (*node.origins, *node.producers()) if source in found)
            if line := next(known, None):
                found[node.id] = line
    return found
