"""Runs a partitioned graph under every order in which its messages can arrive.

Messages stay in flight until no node is ready; then each that is awaited could be the next to arrive. Two
orders that lead to the same firings, with the same values and the same state, have the same future, so it is
explored once. The states form an acyclic graph, whose paths are the orders. The executor cannot be copied,
so each branch is reached by running again from the start.

The order of firing within a device is fixed, except as arrivals change it; scheduler seeds vary that.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..graph import SILENT, Graph, Narrator, kinds
from ..graph.wording import NodeRef
from .observer import Observer
from .rendezvous import Message
from .running import RunResult, execute
from .settings import Settings
from .tokens import Task, tag_words
from .values import Ref, Resource, Variable, fingerprint


@dataclass(eq=False)
class Ending:
    """One way in which a run can end."""

    result: RunResult
    example: list[Message]
    """An order of arrival that leads to it."""
    orders: int = 0


@dataclass
class Exploration:
    endings: list[Ending]
    states: int
    firings: int
    complete: bool
    """False if the budget ran out. The counts are then of the orders covered so far."""

    @property
    def orders(self) -> int:
        return sum(ending.orders for ending in self.endings)


class _History(NamedTuple):
    firings: int = 0
    """The sum of their hashes, which no order changes."""
    uses: tuple[tuple[str, int], ...] = ()
    """For each stack or the like, a hash of its users in order, since its contents cannot be read."""


@dataclass(eq=False)
class _State:
    path: tuple[int, ...]
    """The choices that first led here."""
    history: _History
    successors: "list[_State | Ending]" = field(default_factory=list)


class _SeenBefore(Exception):
    pass


def explore(graph: Graph, settings: Settings, budget: int, narrator: Narrator = SILENT) -> Exploration:
    """No run is started once `budget` node firings have been spent."""
    start = _State((), _History())
    states: dict[Hashable, _State] = {}
    endings: dict[Hashable, Ending] = {}
    untried: list[tuple[_State, tuple[int, ...]]] = [(start, ())]
    spent = 0
    while untried and spent < budget:
        narrator.progress(spent, budget)
        run = _Run(*untried.pop(), states, untried, narrator)
        try:
            result = execute(graph, replace(settings, deliver=run.deliver), observer=run)
            run.state.successors.append(endings.setdefault(_essence(result), Ending(result, run.arrivals)))
        except _SeenBefore:
            pass
        spent += run.firings

    orders: Counter[_State | Ending] = Counter([start])
    for state in (start, *sorted(states.values(), key=lambda state: len(state.path))):
        for successor in state.successors:
            orders[successor] += orders[state]
    for ending in endings.values():
        ending.orders = orders[ending]
    return Exploration(list(endings.values()), len(states), spent, complete=not untried)


def _essence(result: RunResult) -> Hashable:
    """A failed run stops wherever it happens to be, so only the kind of failure counts."""
    if result.failure:
        return result.failure.code
    values = (*result.values.items(), *sorted(result.variables.items()))
    lost = frozenset(message.key for message in result.unreceived)
    return tuple((name, fingerprint(value)) for name, value in values), lost


class _Run(Observer):
    """Replays `path`, then takes the first choice each time, and leaves the others in `untried`."""

    def __init__(
        self,
        state: _State,
        path: tuple[int, ...],
        states: dict[Hashable, _State],
        untried: list[tuple[_State, tuple[int, ...]]],
        narrator: Narrator,
    ) -> None:
        self.state, self.path, self.states, self.untried, self.narrator = (
            state,
            path,
            states,
            untried,
            narrator,
        )
        self.total, self.uses = state.history.firings, dict(state.history.uses)
        self.variables: set[Variable] = set()
        self.arrivals: list[Message] = []
        self.firings = 0

    def deliver(self, awaited: list[Message]) -> int:
        if len(self.arrivals) == len(self.path):
            self.reach_state(len(awaited))
        choice = self.path[len(self.arrivals)]
        self.arrivals.append(message := awaited[choice])
        if self.narrator.recording and len(self.arrivals) == len(self.path):
            template = (
                "As arrival {}, what {} sent in {} reaches {}: choice {} of the {} that could come now."
            )
            args = len(self.path), NodeRef(message.node), tag_words(message.tag), message.target
            self.narrator.step(template, *args, choice + 1, len(awaited), kind="deliver")
        return choice

    def reach_state(self, choices: int) -> None:
        history = _History(self.total, tuple(sorted(self.uses.items())))
        key = history, frozenset((each.name, fingerprint(each.value)) for each in self.variables)
        reached = self.states.setdefault(key, fresh := _State(self.path, history))
        self.state.successors.append(reached)
        if reached is not fresh:
            self.narrator.step("Another order has led to this very state, so go back.", kind="merge-orders")
            raise _SeenBefore
        self.untried += [(fresh, (*self.path, choice)) for choice in range(1, choices)]
        self.state, self.path = fresh, (*self.path, 0)

    def fired(self, task: Task) -> None:
        self.firings += 1
        outputs = task.outputs or ()
        for value in outputs:
            if type(value) is Ref or type(value) is Variable:
                self.variables.add(value.variable if type(value) is Ref else value)
        if len(self.arrivals) < len(self.path):
            return  # Still replaying, and the state that the path leaves from has all of this.
        firing = hash((task.actor.node.id, task.iteration.tag, task.dead, *map(fingerprint, outputs)))
        self.total += firing
        for used in task.inputs if task.actor.op not in kinds.CONTROL_FLOW else ():
            if isinstance(used, Resource) and type(used) is not Variable:
                self.uses[used.name] = hash((self.uses.get(used.name), firing))
