"""Finds where two runs part: the first tensor whose value its counterpart did not have."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import Graph, Narrator, Node
from ..observer import Observer
from ..tokens import Task, trips
from ..values import DEAD, Opaque, Value, dereferenced
from .comparison import Difference
from .tolerances import Tolerances
from .verdict import Replay, Side


class Sample(NamedTuple):
    """One value that a run computed."""

    place: Hashable
    """Equal for the values of two runs that should agree, such as a tensor's name with its iteration."""
    value: Value
    node: int
    firing: int = 0


def first_differing(old: Iterable[Sample], new: Iterable[Sample], tolerances: Tolerances) -> Sample | None:
    """The first of `new` that agrees with no value that `old` has at its place. It suits any runtime."""
    values: dict[Hashable, list[Value]] = {}
    for sample in old:
        values.setdefault(sample.place, []).append(sample.value)
    for sample in new:
        known = values.get(sample.place)
        if known and not any(tolerances.agree(each, sample.value) for each in known):
            return sample
    return None


def is_comparable(graph: Graph, node: Node) -> bool:
    """A correct rewrite may make the other nodes live more often, or give them other outputs."""
    dialect = dialect_of(graph)
    traits = dialect.traits(node)
    is_source = traits.constant or traits.input or traits.weight
    is_wiring = (traits.steers and not traits.merge) or node.is_implicit
    return not (is_source or is_wiring or dialect.control(graph, node))


def locate(
    before: Replay, after: Replay, found: Difference, tolerances: Tolerances, narrator: Narrator
) -> tuple[Side, int | None, int | None]:
    """(side, node, firing). Failing an earlier sign, it is the node at which `found` showed."""
    old, new = _Log.of(before, narrator), _Log.of(after, narrator)
    if first := first_differing(old.comparable(), new.comparable(), tolerances):
        return "after", first.node, first.firing
    own = [sample for sample in (new if found.side == "after" else old).samples if sample.node == found.node]
    live = [sample for sample in own if sample.value is not DEAD]
    return found.side, found.node, (live or own)[-1].firing if own else None


class _Log(Observer):
    def __init__(self, graph: Graph, labels: Mapping[int, str]) -> None:
        self.graph, self.labels = graph, labels
        self.samples: list[Sample] = []
        self.firings = 0

    @classmethod
    def of(cls, replay: Replay, narrator: Narrator) -> "_Log":
        assert replay.settings.probe
        log = cls(replay.graph, replay.settings.probe.labels)
        replay.run(narrator, log)
        return log

    def fired(self, task: Task) -> None:
        node = task.actor.node
        if task.actor.runs_its_node:
            value = DEAD if task.dead else dereferenced(task.outputs[0]) if task.outputs else None
            place = (self.labels.get(node.id), trips(task.iteration.tag))
            self.samples.append(Sample(place, value, node.id, self.firings))
        self.firings += 1

    def comparable(self) -> list[Sample]:
        """Opaque values that differ may yet be equal, so they show nothing."""
        ran = {sample.node for sample in self.samples} & self.labels.keys()
        nodes = {node for node in ran if is_comparable(self.graph, self.graph[node])}
        return [each for each in self.samples if each.node in nodes and type(each.value) is not Opaque]
