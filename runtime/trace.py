"""The history of a run: every firing, with the tokens that it consumed and where each came from.

It keeps small values, and a summary of each larger one. `value_at` gets one of those back by running again.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..graph import CONTROL, Edge, Node
from .observer import Observer
from .plan import Actor, Plan
from .rendezvous import Message
from .summaries import Summary, summarise
from .tokens import Iteration, Tag, Task
from .values import DEAD, Resource, Value, Variable, byte_count, content_of, describe

_KEPT_BYTES = 512


class Token(NamedTuple):
    edge: Edge
    value: Value
    """None on a live control edge."""
    source: "Firing"
    since: int
    """The number of the firing during which it arrived."""

    def words(self) -> tuple[str, str]:
        return ("{}", describe(self.value))


@dataclass(eq=False, slots=True)
class Firing:
    number: int
    actor: Actor
    tag: Tag
    inputs: list[Token] = field(repr=False)
    dead: bool = False
    outputs: tuple[Value, ...] | None = None
    """None if the node now waits, for a message or for a function."""
    sender: "Firing | None" = field(default=None, repr=False)
    """For a Recv, the Send whose message it took."""

    @property
    def node(self) -> Node:
        return self.actor.node

    @property
    def received_dead(self) -> bool:
        return bool(self.sender and self.outputs and self.outputs[0] is DEAD)

    @property
    def is_fetch(self) -> bool:
        return self.actor.is_fetch


class _Labelled(Resource):
    """Stands for a list, array or stack, without holding on to its tensors."""

    def __init__(self, label: str) -> None:
        self.name = label

    def __repr__(self) -> str:
        return self.name


class Trace(Observer):
    def __init__(self) -> None:
        self.firings: list[Firing] = []
        self.by_node: dict[int, list[Firing]] = {}
        self.tokens: dict[Actor, dict[Tag, list[Token]]] = {}
        """All that ever reached each node."""
        self.actors: dict[int, Actor] = {}
        self.openings: dict[tuple[str, Tag], int] = {}
        """When each partition opened each iteration."""
        self._plans: set[Plan] = set()
        self._summaries: dict[int, tuple[weakref.ref[np.ndarray], Summary]] = {}
        """By the id of each array that is still alive, since most are handed on several times."""
        self._sends: dict[object, Firing] = {}

    def opened(self, iteration: Iteration) -> None:
        self.openings[iteration.frame.partition, iteration.tag] = len(self.firings)
        plan = iteration.frame.activation.plan
        if plan not in self._plans:
            self._plans.add(plan)
            self.actors.update((actor.node.id, actor) for actor in plan.actors if not actor.is_fetch)

    def started(self, task: Task) -> None:
        tag = task.iteration.tag
        inputs = list(self.tokens.get(task.actor, {}).get(tag, ()))
        firing = task.record = Firing(len(self.firings), task.actor, tag, inputs)
        self.firings.append(firing)

    def emitted(self, task: Task, iteration: Iteration) -> None:
        source, outputs = task.record, [self._kept(value) for value in task.outputs or ()]
        for port, reader, slot in task.actor.readers:
            value = outputs[port] if port != CONTROL else DEAD if task.dead else None
            edge = Edge(source.node.id, port, reader.node.id, slot)
            self.arrived(Token(edge, value, source, len(self.firings) - 1), reader, iteration)

    def arrived(self, token: Token, reader: Actor, iteration: Iteration) -> None:
        self.tokens.setdefault(reader, {}).setdefault(iteration.tag, []).append(token)

    def fired(self, task: Task) -> None:
        firing = self.firings[-1]
        firing.dead = task.dead
        firing.outputs = None if task.outputs is None else tuple(map(self._kept, task.outputs))
        if task.actor.traits.send:
            self._sends[Message.of(task).key] = firing
        elif isinstance(task.resume, Message):
            firing.sender = self._sends[task.resume.key]
        if not firing.is_fetch:
            self.by_node.setdefault(firing.node.id, []).append(firing)

    def _kept(self, value: Value) -> Value:
        if type(value) is not np.ndarray:
            is_container = isinstance(value, Resource) and type(value) is not Variable
            return _Labelled(value.label) if is_container else value
        if value.nbytes <= _KEPT_BYTES and byte_count(value) <= _KEPT_BYTES:
            return value if value.base is None else value.copy()  # A view keeps the whole alive.
        summaries, key = self._summaries, id(value)
        if key not in summaries:
            summaries[key] = weakref.ref(value, lambda _: summaries.pop(key, None)), summarise(value)
        return summaries[key][1]


class _Found(BaseException):
    """Ends a run that has come to the value wanted."""


class _Capture(Observer):
    def __init__(self, firing: int, port: int) -> None:
        self._to_go, self._port = firing, port

    def fired(self, task: Task) -> None:
        if not self._to_go:
            raise _Found(content_of((task.outputs or ())[self._port]))
        self._to_go -= 1


def value_at(run_again: Callable[[Observer], object], firing: int, port: int) -> Value:
    """An output of a firing in full, or a variable's value then. None if the run does not get there."""
    try:
        run_again(_Capture(firing, port))
    except _Found as found:
        return found.args[0]
    return None
