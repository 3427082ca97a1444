"""The canonical form of a small graph: equal for two graphs just when they have the same shape.

1. Colour each node by its op, and refine the colours by the neighbours' until they settle.
2. While a colour is shared, single out each of its nodes in turn and refine again. Of all the orders that
   this ends in, the one with the least form is canonical. Trying every one is what makes it exact.
3. Two orders with equal forms reveal a symmetry, which rules out the choices that mirror earlier ones.

Colours are ranks in sorted order, never hashes, so the form is the same on every platform.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .ports import port_name

InLink = tuple[int, int, int]
"""Own port, the producer's port, and the producer's position."""


class Shape(NamedTuple):
    ops: tuple[str, ...]
    links: tuple[tuple[InLink, ...], ...]
    """The inbound links of each node."""

    def reordered(self, order: Sequence[int]) -> "Shape":
        rank = {node: position for position, node in enumerate(order)}
        links = (sorted((own, other, rank[src]) for own, other, src in self.links[node]) for node in order)
        return Shape(tuple(self.ops[node] for node in order), tuple(map(tuple, links)))

    def __str__(self) -> str:
        return "".join(
            f"{rank}:{op}{''.join(f'[{port_name(a)}:{port_name(b)}:{src}]' for a, b, src in links)},"
            for rank, (op, links) in enumerate(zip(self.ops, self.links, strict=True))
        )

    def words(self) -> tuple[str, str]:
        return "{}", str(self)


def canonical(shape: Shape, spend: Callable[[int], None] = lambda work: None) -> tuple[Shape, list[int]]:
    """The canonical form, and the nodes in its order. `spend` is told of the work, and may raise."""
    search = _Search(shape, spend)
    search.descend(_ranks(shape.ops), [])
    best = min(search.leaves)
    return best, search.leaves[best].order


class _Leaf(NamedTuple):
    order: list[int]
    choices: list[int]


class _Search:
    def __init__(self, shape: Shape, spend: Callable[[int], None]) -> None:
        self.shape, self.spend = shape, spend
        self.around = [list(links) for links in shape.links]
        for node, links in enumerate(shape.links):
            for own, other, src in links:
                self.around[src].append((other, own, node))
        self.cost = len(self.around) + sum(map(len, shape.links))
        self.leaves: dict[Shape, _Leaf] = {}
        self.symmetries: list[dict[int, int]] = []

    def refine(self, colours: list[int]) -> list[int]:
        while max(colours) < len(colours) - 1:
            self.spend(self.cost)
            seen = [sorted([(a, b, colours[peer]) for a, b, peer in links]) for links in self.around]
            finer = _ranks([(colour, *view) for colour, view in zip(colours, seen, strict=True)])
            if finer == colours:
                break
            colours = finer
        return colours

    def descend(self, colours: list[int], choices: list[int]) -> int:
        """Returns the depth at which the search should go on. It recurses once per node at most."""
        colours = self.refine(colours)
        tied = next((colour for colour in range(len(colours)) if colours.count(colour) > 1), None)
        if tied is None:
            return self.reach(sorted(range(len(colours)), key=colours.__getitem__), choices)
        covered: set[int] = set()
        for node in (node for node, colour in enumerate(colours) if colour == tied):
            if node not in covered:
                singled = _ranks([(colour, other != node) for other, colour in enumerate(colours)])
                depth = self.descend(singled, [*choices, node])
                if depth < len(choices):
                    return depth
                covered = self.mirror_images(covered | {node}, choices)
        return len(choices)

    def reach(self, order: list[int], choices: list[int]) -> int:
        self.spend(self.cost)
        twin = self.leaves.setdefault(self.shape.reordered(order), _Leaf(order, choices))
        if twin.order is order:
            return len(choices)
        self.symmetries.append({a: b for a, b in zip(twin.order, order, strict=True) if a != b})
        # All that lies below the choice at which the two parted is a mirror image.
        return next(depth for depth, (a, b) in enumerate(zip(twin.choices, choices, strict=False)) if a != b)

    def mirror_images(self, nodes: set[int], choices: list[int]) -> set[int]:
        usable = [moves for moves in self.symmetries if moves.keys().isdisjoint(choices)]
        while more := {moves[node] for moves in usable for node in nodes & moves.keys()} - nodes:
            nodes |= more
        return nodes


def _ranks(values: Sequence[Any]) -> list[int]:
    rank = {value: position for position, value in enumerate(sorted(set(values)))}
    return [rank[value] for value in values]
