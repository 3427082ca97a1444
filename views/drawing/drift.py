"""Colours each node by how far its value moved between two graphs."""

import math
from bisect import bisect_left
from typing import TYPE_CHECKING

from .highlights import Entry, Highlight, Overlay

if TYPE_CHECKING:
    from ...bisection.drift import Drift

_BANDS = {1e-5: "up to 1e-5", 1e-3: "up to 1e-3", 1e-1: "up to 0.1", math.inf: "above 0.1"}
_NOTE = "A node's error is its largest difference, over its largest value."


def error_text(error: float) -> str:
    """One digit, to fit on a tag."""
    if error == math.inf:
        return "∞"
    return (
        f"{error:.1g}"
        if 0.01 <= error < 9.5 or not error
        else f"{error:.0e}".replace("e-0", "e-").replace("e+0", "e")
    )


def drift_overlay(drift: "Drift") -> Overlay:
    start = drift.start and drift.start.value.node
    trip = f"Loops around the start are shown {drift.trip}." if drift.trip else ""
    note = (f"Not everything ran: {drift.obstacle}" if drift.obstacle else trip).replace("`", "")
    sides = _highlight(drift.before, start, note), _highlight(drift.after, drift.start_after, note)
    first = {start, drift.start_after, *(drift.start.region if drift.start else ())}
    return Overlay(*sides, frozenset(node for node in first if node is not None))


def _highlight(errors: dict[int, float], start: int | None, note: str) -> Highlight:
    moved = {node: error for node, error in errors.items() if error}
    nothing = "No value moved on these inputs." if errors else "No value could be compared."
    highlight = Highlight(note or (_NOTE if moved else nothing))
    highlight.tags = {node: error_text(error) for node, error in moved.items()}
    if start is not None:
        highlight.add(Entry("starts here", "error", "▶", [start]))
        highlight.tags[start] = f"▶ {highlight.tags[start]}"
    bands: list[list[int]] = [[] for _ in _BANDS]
    for node, error in moved.items():
        if node != start:
            bands[bisect_left(list(_BANDS), error)].append(node)
    for number, (words, nodes) in enumerate(zip(_BANDS.values(), bands, strict=True)):
        highlight.add(Entry(words, f"drift{number}", "•" * (number + 1), nodes))
    return highlight
