"""Where a Send meets its Recv. A Send never blocks; a Recv waits until its message comes."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ..dialects.tensorflow import channel_of
from ..graph.devices import short_name
from .faults import invalid
from .tokens import Tag, Task, tag_words
from .values import Value


class Message(NamedTuple):
    key: Hashable
    """The channel and the tag. Both sides derive the same key, in every run."""
    node: int
    """The Send, or the Recv of a message that is only awaited."""
    tensor: str
    source: str
    target: str
    tag: Tag
    value: Value = None

    @classmethod
    def of(cls, task: Task, value: Value = None) -> "Message":
        node, tag = task.actor.node, task.iteration.tag
        channel = tensor, source, target, _ = channel_of(node)
        tensor = node.attr("_src", "") or tensor
        return cls((channel, tag), node.id, tensor, short_name(source), short_name(target), tag, value)


Delivery = Callable[[list[Message]], int]
"""Given the messages in flight whose Recv waits, in the order sent: which arrives next."""


class Rendezvous:
    """Without `deliver`, messages arrive at once. With it, one arrives each time that nothing is ready."""

    def __init__(self, deliver: Delivery | None, wake: Callable[[Task], None]) -> None:
        self._deliver, self._wake = deliver, wake
        self.in_flight: dict[Hashable, Message] = {}
        self.waiting: dict[Hashable, Task] = {}
        self.traffic: Counter[tuple[str, str]] = Counter()

    def send(self, task: Task, value: Value) -> None:
        message = Message.of(task, value)
        if message.key in self.in_flight:
            raise _twice(task, "sent")
        self.in_flight[message.key] = message
        self.traffic[message.source, message.target] += 1
        if not self._deliver and message.key in self.waiting:
            self._arrive(message)

    def receive(self, task: Task) -> Message | None:
        """The message, if it is there. If not, the task is woken with it in `resume`."""
        key = Message.of(task).key
        if not self._deliver and key in self.in_flight:
            return self.in_flight.pop(key)
        if key in self.waiting:
            raise _twice(task, "awaited")
        self.waiting[key] = task
        return None

    def deliver_one(self) -> bool:
        awaited = [message for key, message in self.in_flight.items() if key in self.waiting]
        if awaited and self._deliver:
            self._arrive(awaited[self._deliver(awaited)])
        return bool(awaited)

    def _arrive(self, message: Message) -> None:
        task = self.waiting.pop(message.key)
        task.resume = self.in_flight.pop(message.key)
        self._wake(task)


def _twice(task: Task, verb: str) -> Exception:
    node = task.actor.node
    return invalid(f"The message of `{node.name}` is {verb} twice in {tag_words(task.iteration.tag)}.", node)
