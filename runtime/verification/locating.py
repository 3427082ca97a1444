"""Finds where two runs part: the first node to compute something that its counterpart did not."""

from collections.abc import Mapping
from typing import NamedTuple

from ...dialects.tensorflow import kinds
from ...graph import Narrator
from ..calls import FUNCTIONAL
from ..kernels.variables import REFERENCE_VARIABLES
from ..observer import Observer
from ..tokens import Task, trips
from ..values import DEAD, Value, dereferenced, same_value
from .comparison import Difference
from .verdict import Replay, Side

# A correct rewrite may make these live more often, or give them other outputs.
_NOT_TELLING = {
    *(kinds.CONTROL_FLOW - kinds.MERGE),
    *kinds.CONST,
    *kinds.PLACEHOLDER,
    *REFERENCE_VARIABLES,
    *FUNCTIONAL,
}


class _Firing(NamedTuple):
    number: int
    node: int
    op: str
    key: tuple[str, tuple[int, ...]]
    value: Value


class _Log(Observer):
    def __init__(self, labels: Mapping[int, str]) -> None:
        self.labels = labels
        self.firings: list[_Firing] = []

    def fired(self, task: Task) -> None:
        node = task.actor.node
        value = DEAD if task.dead else dereferenced(task.outputs[0]) if task.outputs else None
        key = (self.labels.get(node.id, ""), trips(task.iteration.tag))
        self.firings.append(_Firing(len(self.firings), node.id, task.actor.op, key, value))


def locate(
    before: Replay, after: Replay, found: Difference, narrator: Narrator
) -> tuple[Side, int | None, int | None]:
    """(side, node, firing). Failing an earlier sign, it is the node at which `found` showed."""
    old, new = _firings(before, narrator), _firings(after, narrator)
    values: dict[tuple[str, tuple[int, ...]], list[Value]] = {}
    for firing in old:
        if _is_telling(firing):
            values.setdefault(firing.key, []).append(firing.value)
    for firing in filter(_is_telling, new):
        known = values.get(firing.key)
        if known and not any(same_value(firing.value, each) for each in known):
            return "after", firing.node, firing.number
    own = [firing for firing in (new if found.side == "after" else old) if firing.node == found.node]
    live = [firing for firing in own if firing.value is not DEAD]
    return found.side, found.node, (live or own)[-1].number if own else None


def _is_telling(firing: _Firing) -> bool:
    return bool(firing.key[0]) and firing.op not in _NOT_TELLING and not firing.op.startswith("<")


def _firings(replay: Replay, narrator: Narrator) -> list[_Firing]:
    assert replay.settings.probe
    log = _Log(replay.settings.probe.labels)
    replay.run(narrator, log)
    return log.firings
