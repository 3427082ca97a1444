"""Arranges slots by a fixed number of barycentre sweeps. Near linear, for what dot cannot do in time."""

from .slots import SLOT_GAP, Slots

Pull = tuple[int, float, int]
"""A neighbour, where this slot would stand relative to it for a vertical segment, and the stiffness."""

_ORDER_SWEEPS = 3
_PLACE_SWEEPS = 3


def arrange(slots: Slots) -> list[float]:
    rows = [row for row in slots.by_row() if row]
    up: list[list[Pull]] = [[] for _ in slots.rows]
    down: list[list[Pull]] = [[] for _ in slots.rows]
    for segment in slots.segments:
        shift, stiffness = segment.upper_offset - segment.lower_offset, slots.stiffness(segment)
        up[segment.lower].append((segment.upper, shift, stiffness))
        down[segment.upper].append((segment.lower, -shift, stiffness))
    xs = [0.0] * len(slots.rows)
    for row in rows:
        _settle(row, [(0.0, 1.0)] * len(row), slots.widths, xs)
    for sweep in range(_ORDER_SWEEPS + _PLACE_SWEEPS):
        for pulls, visited in ((up, rows), (down, rows[::-1])):
            for row in visited:
                wishes = {slot: _wish(xs[slot], pulls[slot], xs) for slot in row}
                if sweep < _ORDER_SWEEPS:
                    row.sort(key=lambda slot: wishes[slot][0])
                _settle(row, [wishes[slot] for slot in row], slots.widths, xs)
    return [round(x) for x in xs]


def _wish(x: float, pulls: list[Pull], xs: list[float]) -> tuple[float, float]:
    """Where a slot would like to be, and how strongly."""
    if len(pulls) == 1:
        other, shift, stiffness = pulls[0]
        return xs[other] + shift, stiffness
    weight = sum(stiffness for _, _, stiffness in pulls)
    if not weight:
        return x, 0.01
    return sum((xs[other] + shift) * stiffness for other, shift, stiffness in pulls) / weight, weight


def _settle(row: list[int], wishes: list[tuple[float, float]], widths: list[float], xs: list[float]) -> None:
    """Place a row as near to its wishes as order and widths allow, by pooling the slots that collide."""
    packed, edge = [], 0.0
    pools: list[tuple[float, float, int]] = []
    for slot, (wish, weight) in zip(row, wishes, strict=True):
        packed.append(edge + widths[slot] / 2)
        edge += widths[slot] + SLOT_GAP
        shift, count = wish - packed[-1], 1
        while pools and pools[-1][0] > shift:
            other_shift, other_weight, other_count = pools.pop()
            shift = (shift * weight + other_shift * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        pools.append((shift, weight, count))
    shifts = (shift for shift, _, count in pools for _ in range(count))
    for slot, x, shift in zip(row, packed, shifts, strict=True):
        xs[slot] = x + shift
