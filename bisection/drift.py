"""How far each value moved between two graphs, and where that starts.

The start is the earliest value that moved by more than rounding explains, among those from which the
difference gets through to an output. That passes over a value which a correct rewrite gave another meaning.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..dialects import dialect_of
from ..graph import Graph, Node, Output
from ..graph.functions import callees
from ..graph.node import RESULT
from ..graph.reach import reach
from ..passes.dumps.become import dump_stage
from ..passes.engine.stage import run_stage
from ..runtime.feeds import resolve_fetches
from ..runtime.tokens import Tag
from ..runtime.values import Value, is_array
from ..runtime.verification.tolerances import Tolerances, distance, is_float
from .examples import Example
from .recordings import Outputs, Place, Recording, Runner


def error_of(old: Value, new: Value) -> float:
    """The largest difference, over the largest old magnitude. Infinite for another shape or a new NaN."""
    if isinstance(old, list):
        is_alike = isinstance(new, list) and len(old) == len(new)
        return max(map(error_of, old, new), default=0.0) if is_alike else math.inf
    if old is new or not (is_array(old) and is_array(new)):
        return 0.0
    if old.shape != new.shape:
        return math.inf
    if object in (old.dtype, new.dtype):
        return 0.0 if np.array_equal(old, new) else math.inf
    gaps = np.where((old == new) | ((old != old) & (new != new)), 0, distance(old, new))
    largest = float(np.nan_to_num(gaps, nan=math.inf, posinf=math.inf).max(initial=0))
    return largest and largest / (_scale(old) or 1)


def _scale(value: Value) -> float:
    return float(np.nan_to_num(distance(value, 0), posinf=0).max(initial=0))


def output_error(old: Outputs, new: Outputs) -> float | None:
    """None if either run failed, or they share no output that was computed."""
    if isinstance(old, str) or isinstance(new, str):
        return None
    pairs = [(value, new[name]) for name, value in old.items() if name in new]
    return max((error_of(*pair) for pair in pairs if all(map(is_computed, pair))), default=None)


def is_computed(value: Value) -> bool:
    return all(map(is_array, value)) if isinstance(value, list) else is_array(value)


def aligned(before: Graph, after: Graph) -> Graph:
    """`after`, with the ids that its nodes have in `before`."""
    if any(after.by_id.get(node.id) is node for node in before.by_id.values()):
        return after
    return run_stage(before, dump_stage(after.info.name, lambda: after)).after


class Start(NamedTuple):
    value: Output
    """In the earlier graph."""
    tag: Tag
    old: Value
    new: Value
    region: frozenset[int]
    """Its node, and those between that and the values which still agree."""


@dataclass(frozen=True, eq=False)
class Drift:
    before: dict[int, float]
    after: dict[int, float]
    """By node, the largest `error_of` its values. One with no counterpart, or that did not run, is absent."""
    start: Start | None = None
    start_after: int | None = None
    obstacle: str = ""
    """Why a graph did not run to its end."""
    trip: str = ""
    """The errors in the loops around the start are those of this trip alone."""


def drift_between(
    before: Graph, after: Graph, example: Example, runner: Runner, *, allows_narrowing: bool = False
) -> Drift:
    """`after` must be `aligned`. With `allows_narrowing`, the rounding of its narrowest float is no start."""
    old, new = runner.record(before, example), runner.record(after, example, before)
    twins = _counterparts(old, new)
    floor = _narrowing(old, new) if allows_narrowing else 0.0
    measured: list[tuple[Tag, int, int, float]] = []
    moved: dict[int, Start] = {}
    agreed: set[tuple[int, Tag]] = set()
    for firing in old.firings:
        for (value, at), was in firing.places():
            if not (others := new.values.get((twins[value], at)) if value in twins else None):
                continue
            error, now = min(((error_of(was, each), each) for each in others), key=lambda pair: pair[0])
            measured.append((firing.tag, value.node, twins[value].node, error))
            if error > floor and _is_beyond_rounding(old, (value, at), was, error):
                moved.setdefault(value.node, Start(value, firing.tag, was, now, frozenset()))
            else:
                agreed.add((value.node, firing.tag))
    start = _start(old, moved, {node for node, _ in agreed} - moved.keys(), agreed)
    # In later trips everything in a loop has moved, which would hide where that started.
    shown = {name: trip for name, trip in (start.tag if start else ()) if trip is not None}
    errors: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for tag, *nodes, error in measured:
        if all(shown.get(name, trip) == trip for name, trip in tag):
            for side, node in zip(errors, nodes, strict=True):
                side[node] = max(side.get(node, 0), error)
    obstacle = next((each.outputs for each in (old, new) if isinstance(each.outputs, str)), "")
    return Drift(
        *errors, start, start and twins[start.value].node, obstacle, trip_words(tuple(shown.items()))
    )


def _is_beyond_rounding(run: Recording, place: Place, value: Value, error: float) -> bool:
    if error == math.inf:
        return True
    if is_float(value) and error <= Tolerances().of(value.dtype)[0]:
        return False
    return error * (_scale(value) or 1) > run.noise.places.get(place, 0)


def _narrowing(old: Recording, new: Recording) -> float:
    def coarsest(run: Recording) -> float:
        kinds = {values[0].dtype for values in run.values.values() if is_float(values[0])}
        return max((Tolerances().of(kind)[0] for kind in kinds), default=0.0)

    return coarsest(new) if coarsest(new) > coarsest(old) else 0.0


def _counterparts(old: Recording, new: Recording) -> dict[Output, Output]:
    """By node; by name, where values have their own; and by the result or the fetch that they serve."""
    before, after = old.graph, new.graph
    olds, news = _named_values(before), _named_values(after)
    taken = {news[name] for name in olds.keys() & news.keys()}
    values = {value for value, _ in old.values if value.node in after and _is_comparable(before, value)}
    twins = {value: value for value in values - taken}
    twins |= {
        value: news[name] for name, value in olds.items() if name in news and _is_comparable(before, value)
    }
    for node in before.by_id.values():
        twin = after.by_id.get(node.id)
        if node.op == RESULT and twin and twin.op == RESULT and node.inputs and twin.inputs:
            twins[node.inputs[0]] = twin.inputs[0]
    if not (isinstance(old.outputs, str) or isinstance(new.outputs, str)):
        shared = [name for name in old.outputs if name in new.outputs]
        twins.update(zip(resolve_fetches(before, shared), resolve_fetches(after, shared), strict=True))
    return twins


def _named_values(graph: Graph) -> dict[str, Output]:
    nodes = (node for node in graph.by_id.values() if graph.info.names_values and not node.is_implicit)
    named = [(name, node.out(port)) for node in nodes for port, name in enumerate(node.output_names) if name]
    counts = Counter(name for name, _ in named)
    return {name: value for name, value in named if counts[name] == 1}


def _is_comparable(graph: Graph, value: Output) -> bool:
    """A correct rewrite may change a constant, or make wiring live more often."""
    node = graph[value.node]
    traits = dialect_of(graph).traits(node)
    is_wiring = traits.steers and not (traits.exit or (traits.merge and not value.port))
    return not (is_wiring or traits.constant or traits.weight or node.is_implicit)


def _start(
    run: Recording, moved: dict[int, Start], unmoved: set[int], agreed: set[tuple[int, Tag]]
) -> Start | None:
    graph, traits = run.graph, dialect_of(run.graph).traits

    def sources(node_id: int) -> Iterator[int]:
        node = graph[node_id]
        bodies = (graph.functions[name] for _, name in callees(graph, node) if name in graph.functions)
        found = [*(src for src, _ in node.inputs), *(result for each in bodies for result in each.results)]
        return (each for each in found if each not in unmoved)

    fetched = () if isinstance(run.outputs, str) else resolve_fetches(graph, run.outputs)
    relevant = reach((value.node for value in fetched if value.node in moved), sources) or moved.keys()
    first = next((start for node_id, start in moved.items() if node_id in relevant), None)
    if first is None:
        return None

    def is_rewritten(node: Node) -> bool:
        is_source = node.is_implicit or not node.inputs or traits(node).steers
        return not (is_source or node.id in unmoved or (node.id, first.tag) in agreed)

    region = reach(
        [first.value.node], lambda at: (src for src, _ in graph[at].inputs if is_rewritten(graph[src]))
    )
    return first._replace(region=frozenset(region))


def trip_words(tag: Tag) -> str:
    """Such as "in trip 2 of `loop`", counting from 0; nothing at the top level."""
    parts = [f"`{name}`" if trip is None else f"trip {trip:,} of `{name}`" for name, trip in reversed(tag)]
    return " ".join(f"in {part}" for part in parts)
