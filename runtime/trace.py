"""The history of a run: every firing, with the tokens that it consumed and where each came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..dialects.tensorflow import kinds
from ..graph import CONTROL, Edge, Node
from ..graph.node import RESULT
from .observer import Observer
from .plan import Actor, Plan
from .rendezvous import Message
from .tokens import Iteration, Tag, Task
from .values import DEAD, Value, describe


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
        return is_fetch(self.actor)


def is_fetch(actor: Actor) -> bool:
    """A fetch borrows the node that it reads, so it must not be taken for that node."""
    return actor.op == RESULT and not actor.node.function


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
        self._firing_of: dict[Task, Firing] = {}
        self._sends: dict[object, Firing] = {}

    def opened(self, iteration: Iteration) -> None:
        self.openings[iteration.frame.partition, iteration.tag] = len(self.firings)
        plan = iteration.frame.activation.plan
        if plan not in self._plans:
            self._plans.add(plan)
            self.actors.update((actor.node.id, actor) for actor in plan.actors if not is_fetch(actor))

    def started(self, task: Task) -> None:
        tag = task.iteration.tag
        inputs = list(self.tokens.get(task.actor, {}).get(tag, ()))
        firing = self._firing_of[task] = Firing(len(self.firings), task.actor, tag, inputs)
        self.firings.append(firing)

    def emitted(self, task: Task, iteration: Iteration) -> None:
        source, outputs = self._firing_of[task], task.outputs or ()
        for port, reader, slot in task.actor.readers:
            value = outputs[port] if port != CONTROL else DEAD if task.dead else None
            token = Token(
                Edge(source.node.id, port, reader.node.id, slot), value, source, len(self.firings) - 1
            )
            self.arrived(token, reader, iteration)

    def arrived(self, token: Token, reader: Actor, iteration: Iteration) -> None:
        self.tokens.setdefault(reader, {}).setdefault(iteration.tag, []).append(token)

    def fired(self, task: Task) -> None:
        firing = self.firings[-1]
        firing.dead, firing.outputs = task.dead, None if task.outputs is None else tuple(task.outputs)
        if task.actor.op in kinds.SEND:
            self._sends[Message.of(task).key] = firing
        elif isinstance(task.resume, Message):
            firing.sender = self._sends[task.resume.key]
        if not firing.is_fetch:
            self.by_node.setdefault(firing.node.id, []).append(firing)
