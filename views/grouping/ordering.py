"""An order in which to read a graph that may have cycles."""

from collections.abc import Callable, Iterable, Iterator

Pair = tuple[int, int]


def flow_order(count: int, pairs: Iterable[Pair], lateness: Callable[[int], float] = float) -> list[int]:
    """0 to count - 1, producers first, and each as close as may be to its first user. Near linear.

    A cycle is entered at the item with the least `lateness`, which is asked for only if there is one.
    """
    sources: list[list[int]] = [[] for _ in range(count)]
    has_users = [False] * count
    for source, target in sorted(_without_cycles(count, pairs, lateness)):
        sources[target].append(source)
        has_users[source] = True
    order: list[int] = []
    seen = [False] * count
    for sink in range(count):
        path = [] if has_users[sink] else [(sink, iter(sources[sink]))]
        while path:
            for source in path[-1][1]:
                if not seen[source]:
                    seen[source] = True
                    path.append((source, iter(sources[source])))
                    break
            else:
                order.append(path.pop()[0])
    return order


def _without_cycles(count: int, pairs: Iterable[Pair], lateness: Callable[[int], float]) -> list[Pair]:
    """Peel off sources and sinks, and when there is neither, the earliest item."""
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    outs: list[set[int]] = [set() for _ in range(count)]
    ins: list[set[int]] = [set() for _ in range(count)]
    for source, target in pairs:
        outs[source].add(target)
        ins[target].add(source)
    ends = [item for item in range(count) if not ins[item] or not outs[item]]
    position: dict[int, int] = {}

    def earliest() -> Iterator[int]:
        yield from sorted((item for item in range(count) if item not in position), key=lateness)

    stuck = earliest()
    while len(position) < count:
        item = ends.pop() if ends else next(stuck)
        if item not in position:
            position[item] = len(position) if outs[item] else 2 * count - len(position)
            for near, far in ((outs, ins), (ins, outs)):
                for other in near[item]:
                    far[other].remove(item)
                    if not far[other]:
                        ends.append(other)
    return [(source, target) for source, target in pairs if position[source] < position[target]]
