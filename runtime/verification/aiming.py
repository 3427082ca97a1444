"""Finds inputs at which a comparison flips, and tries changed nodes on operands that no input gave them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, Literal

import numpy as np

from ...dialects import dialect_of
from ...graph import Graph, Node, Output
from ...graph.dtypes import UNKNOWN
from ...graph.node import ARGUMENT
from ...graph.reach import reach
from ..running import execute
from ..settings import Probe, Settings
from ..values import Value, describe, is_array
from .edits import Edits
from .inputs import SMALL, Numbers, Style, fitted
from .tolerances import Tolerances, is_number
from .watching import Gap

Feeds = Mapping[str, Any]
Target = tuple[Literal["before", "after"], int]

_SECANT_STEPS = 14
_INPUTS_PER_TARGET = 3
_FAR = 1000
_ISOLATED_VALUES = 24


def inputs_behind(graph: Graph, node: Node, feeds: Feeds) -> list[str]:
    """The fed numbers on which a node may depend."""
    names = [name for name, value in feeds.items() if is_number(value)]
    if node.function:
        return names
    sources = reach([node.id], lambda node_id: (src for src, _ in graph[node_id].inputs))
    behind = {graph.tensor_name(Output(node_id)) for node_id in sources}
    return [name for name in names if name in behind]


class TieSearch:
    """Moves one input at a time, by the secant method, until a node's two operands are equal.

    A target is finished once its first operand has been less than, equal to and greater than its second.
    """

    def __init__(self) -> None:
        self._signs: dict[Target, set[int]] = {}
        self._nearest: dict[Target, tuple[float, Any]] = {}
        self._latest: dict[Target, Gap] = {}

    def note(self, case: Any, gaps: dict[Target, Gap]) -> None:
        self._latest = gaps
        for target, gap in gaps.items():
            self._signs.setdefault(target, set()).update(gap.signs)
            if target not in self._nearest or abs(gap.nearest) < abs(self._nearest[target][0]):
                self._nearest[target] = (gap.nearest, case)

    def is_open(self, target: Target) -> bool:
        return 0 < len(self._signs.get(target, ())) < 3

    def cases(self, target: Target, graph: Graph, movable: Iterable[str]) -> Iterator[Any]:
        """Each must be run and noted before the next is asked for."""
        feeds = self._nearest[target][1].feeds
        names = inputs_behind(
            graph, graph[target[1]], {name: feeds[name] for name in movable if name in feeds}
        )
        for name in names[:_INPUTS_PER_TARGET]:
            gap, base = self._nearest[target]
            for shift in self._shifts(target, gap):
                if not self.is_open(target):
                    return
                self._latest = {}
                yield base._replace(feeds={**base.feeds, name: _shifted(base.feeds[name], shift)})

    def _shifts(self, target: Target, gap: float) -> Iterator[float]:
        previous, shift = 0.0, 1.0 if gap else 0.0
        for _ in range(_SECANT_STEPS if gap else 0):
            yield shift
            latest = self._latest.get(target)
            if latest is None and shift == 1:  # That left the branch which holds the target.
                shift = -1.0
            elif latest is None or latest.nearest == 0:
                break
            elif latest.nearest != gap:
                slope = (latest.nearest - gap) / (shift - previous)
                previous, gap, shift = shift, latest.nearest, shift - latest.nearest / slope
                if shift == previous or not np.isfinite(shift):
                    shift = previous
                    break
            elif abs(shift) == 1 and not previous:
                shift *= _FAR
            else:
                return
        margin = max(1.0, abs(shift) / _FAR)
        yield from (shift + margin, shift - margin)


def _shifted(value: Any, shift: float) -> Any:
    if value.dtype.kind != "f":
        shift = round(shift)
    if value.size <= SMALL:
        items = [fitted(item + shift, value.dtype) for item in value.ravel().tolist()]
        return np.array(items, value.dtype).reshape(value.shape)
    with np.errstate(all="ignore"):
        return (value + np.float64(shift)).astype(value.dtype)


def differs_in_isolation(
    edits: Edits,
    new: Node,
    operands: tuple[Sequence[Value], Sequence[Value]],
    numbers: Numbers,
    tolerances: Tolerances,
) -> str:
    """Operands on which a term and its counterpart differ, in words, or nothing.

    It applies if both read the same values apart from constants. `operands` are those that each had in a run.
    """
    old = edits.terms[new.id]
    old_keys = [None if edits.is_constant(edits.before, each) else each for each in old.inputs]
    new_keys = [
        None if edits.is_constant(edits.after, each) else edits.original_output(each) or 0
        for each in new.inputs
    ]
    seen = {key: value for key, value in zip(old_keys, operands[0], strict=True) if key}
    is_pure = not dialect_of(edits.after).effect(edits.after, new).level
    if not (
        seen
        and is_pure
        and seen.keys() == set(new_keys) - {None}
        and all(map(is_array, (*operands[0], *operands[1])))
    ):
        return ""
    if any(src in edits.changed and not edits.is_constant(edits.after, Output(src)) for src, _ in new.inputs):
        return ""
    alone = _Alone(edits.before, old), _Alone(edits.after, new)
    random = Random(0)
    for focus in numbers.special[:_ISOLATED_VALUES]:
        style = Style(0, "equal" if random.random() < 0.5 or len(seen) == 1 else "focused", focus)
        drawn: dict[Any, Value] = {
            key: numbers.array(value.dtype, value.shape, style, random) if is_number(value) else value
            for key, value in seen.items()
        }
        was, now = (
            side.value([drawn.get(key, value) for key, value in zip(keys, values, strict=True)])
            for side, keys, values in zip(alone, (old_keys, new_keys), operands, strict=True)
        )
        if is_array(was) and is_array(now) and not tolerances.agree(was, now, finite_only=True):
            return ", ".join(map(describe, drawn.values()))
    return ""


class _Alone:
    """One node in a graph of its own, with its operands as the inputs."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph = Graph(graph.info)
        self.names = [f"operand{slot}" for slot in range(len(node.inputs))]
        inputs = [self.graph.add(name, ARGUMENT, attrs={"T": UNKNOWN}).out() for name in self.names]
        self.graph.add("result", node.op, inputs, attrs=node.attrs)

    def value(self, operands: list[Value]) -> Value:
        feeds = dict(zip(self.names, operands, strict=True))
        return execute(self.graph, Settings(feeds, ("result",), probe=Probe())).values.get("result")
