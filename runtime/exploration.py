"""Runs a partitioned graph under every distinct order in which its messages can arrive.

Messages stay in flight until no node is ready; then any that is awaited could be the next to arrive.

1. Orders that lead to the same firings, values and variables have the same future, so it is explored once.
   The states form an acyclic graph, whose paths are the orders.
2. A device can tell only the order of its own arrivals, so the devices are taken one at a time while the
   others get their messages at once, which leaves it the widest choice. If each one's state turns out to
   depend only on which messages it has, no interleaving of them can do anything new.
3. Otherwise there is a race, harmless or not, and the arrivals at all devices are permuted together.

The executor cannot be copied, so each branch is reached by running again from the start. The order of firing
within a device changes only with its arrivals; scheduler seeds are what vary it otherwise.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from ..dialects.tensorflow import kinds
from ..graph import SILENT, Graph, Narrator
from ..graph.wording import NodeRef
from .observer import Observer
from .rendezvous import Message
from .running import RunResult, execute
from .settings import Settings
from .tokens import Task, tag_words
from .values import Ref, Resource, Variable, digest, encoded, fingerprint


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
    """False if the budget ran out. The counts are then of what was covered."""

    @property
    def orders(self) -> int:
        return sum(ending.orders for ending in self.endings)


def explore(
    graph: Graph, settings: Settings, budget: int, narrator: Narrator = SILENT, *, jointly: bool = False
) -> Exploration:
    """Spend about `budget` node firings. `jointly` goes straight to rule 3, and counts all interleavings."""
    receivers = sorted({target for _, target in execute(graph, settings).messages})
    if not jointly and len(receivers) > 1:
        found, has_race = _search_all(graph, settings, receivers, budget, narrator)
        if not (has_race and found.complete and len(found.endings) == 1):
            return found
    return _search_all(graph, settings, [None], budget, narrator)[0]


def _search_all(
    graph: Graph, settings: Settings, devices: Sequence[str | None], budget: int, narrator: Narrator
) -> tuple[Exploration, bool]:
    """Also says whether one set of arrivals led to two states."""
    endings: dict[Hashable, Ending] = {}
    searches = [_Search(graph, settings, narrator, device, endings) for device in devices]
    spent = 0
    while spent < budget and (unfinished := [search for search in searches if search.untried]):
        share = max((budget - spent) // len(unfinished), 1)
        for search in unfinished:
            with narrator.phase("Permute the arrivals at {}.", search.device or "all devices together"):
                stop = spent + share
                while search.untried and spent < stop:
                    narrator.progress(spent, budget)
                    spent += search.run_once()
    for search in searches:
        search.count_orders()
    states = sum(len(search.states) for search in searches)
    found = Exploration(list(endings.values()), states, spent, not any(search.untried for search in searches))
    return found, states > sum(len(search.arrived_sets) for search in searches)


@dataclass(eq=False)
class _State:
    path: tuple[int, ...] = ()
    """The choices that first led here."""
    firings: int = 0
    """The sum of their hashes, which no order changes."""
    uses: tuple[tuple[str, int], ...] = ()
    """For each stack or the like, a hash of its users in order, since its contents cannot be read."""
    successors: "list[_State | Ending]" = field(default_factory=list)


class _SeenBefore(Exception):
    pass


class _Search:
    """Of the arrivals at `device`, or at all devices if that is None."""

    def __init__(
        self,
        graph: Graph,
        settings: Settings,
        narrator: Narrator,
        device: str | None,
        endings: dict[Hashable, Ending],
    ) -> None:
        self.graph, self.settings, self.narrator = graph, settings, narrator
        self.device, self.endings = device, endings
        self.start = _State()
        self.states: dict[Hashable, _State] = {}
        self.arrived_sets: set[int] = set()
        self.untried: list[tuple[_State, tuple[int, ...]]] = [(self.start, ())]
        self.random = Random(0)

    def run_once(self) -> int:
        """Try one more branch, and return the firings that it took."""
        # At random, so that a search that is cut off has not merely shuffled the last few messages.
        run = _Run(self, *self.untried.pop(self.random.randrange(len(self.untried))))
        try:
            result = execute(self.graph, replace(self.settings, deliver=run.deliver), observer=run)
            run.state.successors.append(
                self.endings.setdefault(_outcome_key(result), Ending(result, run.arrivals))
            )
        except _SeenBefore:
            self.narrator.step("Another order has led to this very state, so go back.", kind="seen-before")
        return run.firings

    def count_orders(self) -> None:
        orders: Counter[_State | Ending] = Counter([self.start])
        for state in (self.start, *sorted(self.states.values(), key=lambda state: len(state.path))):
            for successor in state.successors:
                orders[successor] += orders[state]
        for ending in self.endings.values():
            ending.orders += orders[ending]


def _outcome_key(result: RunResult) -> Hashable:
    """A failed run stops wherever it happens to be, so only the kind of failure counts."""
    if result.failure:
        return result.failure.code
    values = (*result.values.items(), *sorted(result.variables.items()))
    lost = frozenset(message.key for message in result.unreceived)
    return tuple((name, fingerprint(value)) for name, value in values), lost


class _Run(Observer):
    """Replays `path`, then takes the first choice each time and leaves the others to later runs."""

    def __init__(self, search: _Search, state: _State, path: tuple[int, ...]) -> None:
        self.search, self.state, self.path = search, state, path
        self.total, self.uses = state.firings, dict(state.uses)
        self.variables: set[Variable] = set()
        self.arrivals: list[Message] = []
        self.chosen = self.firings = 0

    def deliver(self, awaited: list[Message]) -> int:
        device = self.search.device
        choice = next(
            (at for at, message in enumerate(awaited) if device not in (None, message.target)), None
        )
        if choice is None:
            if self.chosen == len(self.path):
                self.reach_state(len(awaited))
            choice = self.path[self.chosen]
            self.chosen += 1
            if self.search.narrator.recording and self.chosen == len(self.path):
                self.narrate(awaited, choice)
        self.arrivals.append(awaited[choice])
        return choice

    def narrate(self, awaited: list[Message], choice: int) -> None:
        message = awaited[choice]
        template = "As arrival {}, what {} sent in {} reaches {}: choice {} of the {} that could come now."
        args = self.chosen, NodeRef(message.node), tag_words(message.tag), message.target
        self.search.narrator.step(template, *args, choice + 1, len(awaited), kind="deliver")

    def reach_state(self, choices: int) -> None:
        search, fresh = self.search, _State(self.path, self.total, tuple(sorted(self.uses.items())))
        variables = frozenset((each.name, fingerprint(each.value)) for each in self.variables)
        reached = search.states.setdefault((fresh.firings, fresh.uses, variables), fresh)
        self.state.successors.append(reached)
        if reached is not fresh:
            raise _SeenBefore
        search.arrived_sets.add(hash(frozenset(message.key for message in self.arrivals)))
        search.untried += [(fresh, (*self.path, choice)) for choice in range(1, choices)]
        self.state, self.path = fresh, (*self.path, 0)

    def fired(self, task: Task) -> None:
        self.firings += 1
        outputs = task.outputs or ()
        for value in outputs:
            held = value.variable if type(value) is Ref else value
            if type(held) is Variable:
                self.variables.add(held)
        if self.chosen < len(self.path):
            return  # Still replaying, and the state that the path leaves from has all of this.
        place = encoded(f"{task.actor.node.id} {task.iteration.tag} {task.dead}")
        firing = int.from_bytes(digest([place, *map(fingerprint, outputs)]))
        self.total += firing
        for used in task.inputs if task.actor.op not in kinds.CONTROL_FLOW else ():
            if isinstance(used, Resource) and type(used) is not Variable:
                self.uses[used.name] = hash((self.uses.get(used.name), firing))
