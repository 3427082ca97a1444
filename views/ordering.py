"""An order in which to read a graph that may have cycles."""

import heapq
from collections.abc import Mapping


def flow_order(count: int, weights: Mapping[tuple[int, int], int]) -> list[int]:
    """0 to count - 1, producers first, and each as close as may be to its first user. Near linear.

    `weights` counts the edges between each pair. Cycles are broken at light pairs, and else by number.
    """
    sources: list[list[int]] = [[] for _ in range(count)]
    has_users = [False] * count
    for source, target in _without_cycles(count, weights):
        sources[target].append(source)
        has_users[source] = True
    order: list[int] = []
    seen = [False] * count
    for sink in range(count):
        path = [] if has_users[sink] else [(sink, iter(sorted(sources[sink])))]
        while path:
            for source in path[-1][1]:
                if not seen[source]:
                    seen[source] = True
                    path.append((source, iter(sorted(sources[source]))))
                    break
            else:
                order.append(path.pop()[0])
    return order


def _without_cycles(count: int, weights: Mapping[tuple[int, int], int]) -> list[tuple[int, int]]:
    """Eades, Lin and Smyth's rule: peel off sources and sinks, and when stuck, what most resembles a source."""
    pairs = [pair for pair in weights if pair[0] != pair[1]]
    outs: list[dict[int, int]] = [{} for _ in range(count)]
    ins: list[dict[int, int]] = [{} for _ in range(count)]
    for source, target in pairs:
        outs[source][target] = ins[target][source] = weights[source, target]
    surplus = [sum(ins[item].values()) - sum(outs[item].values()) for item in range(count)]
    ends = [item for item in range(count) if not ins[item] or not outs[item]]
    stuck = [(surplus[item], item) for item in range(count)]
    heapq.heapify(stuck)
    position: dict[int, int] = {}
    while len(position) < count:
        noted, item = (surplus[ends[-1]], ends.pop()) if ends else heapq.heappop(stuck)
        if item in position or noted != surplus[item]:
            continue
        position[item] = len(position) if outs[item] else 2 * count - len(position)
        for near, far, sign in ((outs, ins, -1), (ins, outs, +1)):
            for other, weight in near[item].items():
                del far[other][item]
                surplus[other] += sign * weight
                if far[other]:
                    heapq.heappush(stuck, (surplus[other], other))
                else:
                    ends.append(other)
    return [(source, target) for source, target in pairs if position[source] < position[target]]
