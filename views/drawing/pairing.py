"""Matches the boxes of the two sides of a stage, and lays both out as one, so that what stayed stays put.

An open group and its counterpart get one plan, made for the boxes and wires of both. A box that only one side
has leaves a gap on the other, as in a side-by-side diff.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

from ..layout import BORDER, End, Level, Plan, Wire, lay_out
from .items import Item
from .scene import Scene

T = TypeVar("T")
Pairs = dict[Item, Item]
"""From an item before the stage to its counterpart after it. Parents come before their children."""

_LEAST_SHARE = 0.5


def match(before: Item, after: Item) -> Pairs:
    """Lanes are not matched. Nor are the members of a group that has changed beyond recognition."""
    pairs: Pairs = {}
    pending = [(before, after)]
    for old, new in pending:
        found = _match_children(old, new) if not (old.has_lanes or new.has_lanes) else {}
        if found and len(found) >= _LEAST_SHARE * min(len(old.children), len(new.children)):
            pairs[old] = new
            pairs |= found
            pending += [pair for pair in found.items() if pair[0].children and pair[1].children]
    return pairs


def _match_children(old: Item, new: Item) -> Pairs:
    """By key or node, and then by the nodes in common. A new node counts as those that it was made from."""
    unmatched = {_identity(child): child for child in new.children}
    pairs = {
        child: unmatched.pop(_identity(child)) for child in old.children if _identity(child) in unmatched
    }
    owner = {node_id: child for child in old.children if child not in pairs for node_id in child.nodes}
    for child in unmatched.values():
        sources = [*child.nodes, *(child.node.origins if child.node else ())]
        votes = Counter(owner[node_id] for node_id in sources if node_id in owner)
        candidates = (other for other, _ in votes.most_common() if bool(other.key) == bool(child.key))
        if counterpart := next((other for other in candidates if other not in pairs), None):
            pairs[counterpart] = child
    return pairs


def _identity(item: Item) -> Hashable:
    return item.node.id if item.node else item.key


def arrange_together(before: Scene, after: Scene, pairs: Pairs) -> None:
    pairs = {old: new for old, new in pairs.items() if bool(old.children) == bool(new.children)}
    shared = {old.parent for old in pairs if old.parent and old.parent in pairs}
    for scene, together in ((before, shared), (after, {pairs[old] for old in shared})):
        scene.arrange(item for item in reversed(scene.items) if item not in together)
    for old in (item for item in reversed(before.items) if item in shared):
        _arrange_pair(before, old, after, pairs)
    for scene in (before, after):
        scene.place()
        scene.places = len(before.items) + len(after.items) if shared else len(scene.items)


def _arrange_pair(before: Scene, old: Item, after: Scene, pairs: Pairs) -> None:
    new = pairs[old]
    position = {pairs[child]: index for index, child in enumerate(old.children) if child in pairs}
    for child, index in position.items():
        faces = before.faces[old.children[index]], after.faces[child]
        width, height = max(face.width for face in faces), max(face.height for face in faces)
        before.stretch(old.children[index], width, height)
        after.stretch(child, width, height)
    first, second = before.level(old), after.level(new)
    boxes = list(first.boxes)
    for child, box in zip(new.children, second.boxes, strict=True):
        if child in position:
            known = boxes[position[child]]
            boxes[position[child]] = known._replace(reach=min(known.reach, box.reach))
        else:
            position[child] = len(boxes)
            boxes.append(box)
    wiring = _Wiring()
    sides = [
        (before, old, list(range(len(old.children))), first),
        (after, new, [position[child] for child in new.children], second),
    ]
    ways = [wiring.add(level, numbers) for _, _, numbers, level in sides]
    plan = lay_out(first._replace(boxes=tuple(boxes), wires=wiring.wires()))
    for (scene, item, numbers, _), own in zip(sides, ways, strict=True):
        routes = [[plan.routes[wire][target] for target in targets] for wire, targets in own]
        corners = [plan.corners[number] for number in numbers]
        scene.adopt(item, Plan(plan.width, plan.height, corners, routes, plan.lanes))


class _Wiring:
    """The wires of several levels. Those that leave one port, or enter for the same boxes, become one."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._wires: list[tuple[Wire, dict[tuple[End, int], int]]] = []

    def add(self, level: Level, numbers: list[int]) -> list[tuple[int, list[int]]]:
        """`numbers` are the joint positions of its boxes. Returns those of each wire and of its targets."""

        def moved(end: End) -> End:
            return end if end.box == BORDER else End(numbers[end.box], end.offset)

        wires = [Wire(moved(w.source), tuple(map(moved, w.targets)), w.is_back) for w in level.wires]
        keys = _numbered(wire if wire.source.box == BORDER else wire._replace(targets=()) for wire in wires)
        ways = []
        for key, wire in zip(keys, wires, strict=True):
            number = self._numbers.setdefault(key, len(self._wires))
            if number == len(self._wires):
                self._wires.append((wire, {}))
            targets = self._wires[number][1]
            ways.append((number, [targets.setdefault(end, len(targets)) for end in _numbered(wire.targets)]))
        return ways

    def wires(self) -> tuple[Wire, ...]:
        return tuple(wire._replace(targets=tuple(end for end, _ in ends)) for wire, ends in self._wires)


def _numbered(things: Iterable[T]) -> Iterator[tuple[T, int]]:
    """Each with how often it has come up, which tells equal ones apart."""
    seen: Counter[T] = Counter()
    for thing in things:
        seen[thing] += 1
        yield thing, seen[thing]
