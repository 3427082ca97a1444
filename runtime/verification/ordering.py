"""Schedules under which two graphs can be compared although they race.

Most training graphs race: nothing orders a read of a variable and its update. A rewrite may settle such a
race, but may not start one. So the rewritten graph leads, in an order of its own, and the original follows by
touching its variables in the same order. If it can, the results must agree. If its edges forbid that order,
the rewrite has lost an edge, and any difference in the results is real.
"""

import heapq
from collections import deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...graph import Node
from ...graph.node import RESULT
from ..plan import Actor
from ..rules import KEEPS_REFERENCES
from ..scheduler import RandomScheduler, Scheduler
from ..tokens import Task, trips
from ..values import Opaque, Ref, Variable


class Access(NamedTuple):
    """A firing that reads or writes variables, named so that the other graph can recognise it."""

    variables: tuple[str, ...]
    label: str
    trips: tuple[int, ...]


def access_of(task: Task, labels: Mapping[int, str]) -> Access | None:
    actor = task.actor
    if task.dead or task.resume or actor.traits.send or actor.is_fetch:
        return None
    variables = []
    for slot, value in enumerate(task.inputs):
        if type(value) is Ref:
            if actor.op not in KEEPS_REFERENCES or (slot and not actor.is_merge):
                variables.append(value.variable.name)
        elif type(value) in (Variable, Opaque) and _follows_handle(task, slot):
            variables.append(value.name)
    if not variables:
        return None
    label = "" if _is_control_flow(actor) else labels.get(actor.node.id, "")
    return Access(tuple(variables), label, trips(task.iteration.tag))


def _is_control_flow(actor: Actor) -> bool:
    """Rewrites add and remove such nodes, so the other graph cannot recognise them."""
    return actor.traits.steers or actor.control is not None


def _follows_handle(task: Task, slot: int) -> bool:
    actor = task.actor
    return not _is_control_flow(actor) and actor.op != RESULT and slot in actor.operation.state_slots


class Leader(Scheduler):
    """Fires in a random order, `late` nodes only when nothing else is ready, and logs the accesses."""

    def __init__(self, seed: int, labels: Mapping[int, str], late: Collection[int] = ()) -> None:
        self._labels, self._late = labels, late
        self._prompt, self._delayed = RandomScheduler(seed), RandomScheduler(seed)
        self.log: list[Access] = []

    def push(self, task: Task) -> None:
        (self._delayed if task.actor.node.id in self._late else self._prompt).push(task)

    def pop(self) -> Task | None:
        task = self._prompt.pop() or self._delayed.pop()
        if task and (access := access_of(task, self._labels)):
            self.log.append(access)
        return task


class Follower(Scheduler):
    """Holds each access back until nothing else is ready and it is its variables' turn in `log`.

    If none has its turn, this graph cannot follow, or the leader made an access that it does not. The
    earliest then goes anyway.
    """

    def __init__(self, log: list[Access], labels: Mapping[int, str]) -> None:
        super().__init__()
        self._log, self._labels = log, labels
        self._ranks: dict[Access, deque[int]] = {}
        self._turns: dict[str, deque[int]] = {}
        for rank, access in enumerate(log):
            self._ranks.setdefault(access, deque()).append(rank)
            for variable in access.variables:
                self._turns.setdefault(variable, deque()).append(rank)
        self._held: dict[int, Task] = {}
        self._earliest: list[int] = []
        self._due: list[int] = []
        self._latest: dict[tuple[str, bool], tuple[int, Node]] = {}
        self.guessed: set[str] = set()
        """Variables with an access that could not be told from another."""
        self.reversal: tuple[Node, Node] | None = None
        """Two conflicting accesses that this graph orders, and that the leader made the other way round."""

    def push(self, task: Task) -> None:
        access = access_of(task, self._labels)
        if access and not self._ranks.get(access):
            access = access._replace(label="")
        ranks = self._ranks.get(access) if access else None
        if access and not access.label and (len(ranks) > 1 if ranks else _is_control_flow(task.actor)):
            self.guessed.update(access.variables)
        if not ranks:
            super().push(task)
            return
        rank = ranks.popleft()
        self._held[rank] = task
        heapq.heappush(self._earliest, rank)
        self._offer(rank)

    def _offer(self, rank: int) -> None:
        turns = (self._turns[variable] for variable in self._log[rank].variables)
        if rank in self._held and all(not turn or turn[0] >= rank for turn in turns):
            heapq.heappush(self._due, rank)

    def pop(self) -> Task | None:
        if (task := super().pop()) or not self._held:
            return task
        rank = -1
        while rank not in self._held:
            rank = heapq.heappop(self._due or self._earliest)
        task = self._held.pop(rank)
        for variable in self._log[rank].variables:
            self._note(variable, rank, task)
            turn = self._turns[variable]
            while turn and turn[0] <= rank:
                turn.popleft()
            if turn:
                self._offer(turn[0])
        return task

    def _note(self, variable: str, rank: int, task: Task) -> None:
        writes = task.actor.operation.writes_state
        for was_write in (True, False) if writes else (True,):
            latest = self._latest.get((variable, was_write))
            if latest and latest[0] > rank and not self.reversal:
                self.reversal = (latest[1], task.actor.node)
        if rank > self._latest.get((variable, writes), (-1,))[0]:
            self._latest[variable, writes] = (rank, task.actor.node)
