"""Tells a run as steps and tables, so that the debugger scrubs it as it does a pass."""

import bisect
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..graph import Edge, Narrator, Node, Problem
from ..graph.wording import NodeRef, refs
from .plan import Actor
from .rendezvous import Message
from .sentences import sentence_for
from .tokens import Iteration, Tag, Task, shortened, tag_words
from .trace import Firing, Token, Trace
from .values import Ref, Variable, brief, describe

ITERATIONS, MESSAGES, TOKENS = "Frames and iterations", "Messages in flight", "Tokens"


class Place(NamedTuple):
    node: int
    tag: Tag

    def words(self) -> tuple[Any, ...]:
        numbers = ".".join(str(number) for _, number in self.tag if number is not None)
        return ("{} #{}", NodeRef(self.node), numbers) if numbers else ("{}", NodeRef(self.node))


class _SilentMention(NamedTuple):
    """Makes a node the first that a step points at, wherever the sentence names it."""

    node: Node

    def words(self) -> tuple[Any, ...]:
        return ("", self.node)


class Narration(Trace):
    """One step for each firing, except that of a target, which only notes that its node has run."""

    def __init__(self, narrator: Narrator) -> None:
        super().__init__()
        self._narrator = narrator
        self._iterations = narrator.table(ITERATIONS, key="value")
        self._ready = narrator.table("Ready queue", key="value")
        self._waiting = narrator.table("Waiting Recvs", key="value")
        self._messages = narrator.table(MESSAGES, key="value")
        self._variables = narrator.table("Variables", key="value")
        self._tokens = narrator.table(TOKENS, key="value")
        self._unconsumed: dict[Iteration, list[tuple[Edge, Tag]]] = {}
        self._opened: list[Iteration] = []
        self._closed: list[Iteration] = []
        self._narrated: list[int] = []
        self.most_open, self.busiest_step = 0, 0
        """The most iterations that one loop had open at once, and the first step at which it did."""

    def step_of(self, firing: int) -> int:
        """The number of the step that tells of a firing, counting from 1."""
        return bisect.bisect_right(self._narrated, firing)

    def firing_at(self, step: int) -> Firing | None:
        return self.firings[self._narrated[step - 1]] if 0 < step <= len(self._narrated) else None

    def firings_until(self, step: int) -> int:
        """How many firings have happened once that step has been taken."""
        return (
            len(self.firings) if step >= len(self._narrated) else self._narrated[step - 1] + 1 if step else 0
        )

    def opened(self, iteration: Iteration) -> None:
        super().opened(iteration)
        self._iterations[iteration.frame.partition, iteration.tag] = "open"
        if iteration.frame.parent:
            self._opened.append(iteration)

    def closed(self, iteration: Iteration) -> None:
        self._iterations.pop((iteration.frame.partition, iteration.tag), None)
        self._closed.append(iteration)
        for key in self._unconsumed.pop(iteration, ()):
            self._tokens.pop(key, None)

    def arrived(self, token: Token, reader: Actor, iteration: Iteration) -> None:
        super().arrived(token, reader, iteration)
        if not reader.is_fetch:
            self._tokens[token.edge, iteration.tag] = token
            self._unconsumed.setdefault(iteration, []).append((token.edge, iteration.tag))

    def queued(self, task: Task) -> None:
        if not task.actor.is_fetch:
            place = Place(task.actor.node.id, task.iteration.tag)
            self._waiting.pop(place, None)
            self._ready[place] = "dead" if task.dead else _listed(task.inputs) or task.actor.op.strip("<>")

    def fired(self, task: Task) -> None:
        super().fired(task)
        firing, place = self.firings[-1], Place(task.actor.node.id, task.iteration.tag)
        closed, self._closed = self._closed, []
        while self._opened:  # Counted now, since the firing that opens one often closes another.
            if (count := len(self._opened.pop().frame.iterations)) > self.most_open:
                self.most_open, self.busiest_step = count, len(self._narrated) + 1
        if firing.is_fetch and not task.inputs:
            return
        if not firing.is_fetch:
            self._note(task, place)
        template, args, kind = sentence_for(firing, task)
        if firing.tag:
            name, number = firing.tag[-1]
            template, args = "In {}: " + template, (tag_words(((shortened(name), number),)), *args)
        ended = [each for each in closed if each.frame.parent and not each.frame.iterations]
        if ended and ended[-1].number == ended[-1].frame.newest:
            frame = ended[-1].frame
            where = f" on {frame.partition}" if len(frame.activation.plan.partitions) > 1 else ""
            template, args = template + " That ends ‘{}’{}.", (*args, shortened(frame.name), where)
        self._narrated.append(firing.number)
        self._narrator.step("{}" + template, _SilentMention(firing.node), *args, kind=kind)

    def _note(self, task: Task, place: Place) -> None:
        firing = self.firings[-1]
        self._ready.pop(place, None)
        for token in firing.inputs:
            self._tokens.pop((token.edge, firing.tag), None)
        if task.outputs is None and task.resume is None:
            self._waiting[place] = f"from {Message.of(task).source}"
        if firing.sender:
            self._messages.pop(Place(firing.sender.node.id, firing.tag))
        elif task.actor.sends_message:
            self._messages[place] = brief(task.inputs[0])
        for value in task.inputs:
            variable = value.variable if type(value) is Ref else value
            if type(variable) is Variable and variable.is_set:
                self._variables[variable.name] = brief(variable.value)

    def conclude(self, failure: Problem | None, values: dict[str, Any]) -> None:
        if failure:
            self._narrator.step("{}", _Mentioning(failure), kind="failure")
        else:
            fetched = [f"{name} = {describe(value)}" for name, value in values.items() if value is not None]
            self._narrator.step(
                "Nothing is ready, so the run is over" + (": {}." if fetched else "."), fetched, kind="end"
            )


class _Mentioning(NamedTuple):
    """A problem's message, which also points at its nodes."""

    problem: Problem

    def words(self) -> tuple[Any, ...]:
        return ("{}", self.problem.message.replace("`", ""), refs(self.problem.nodes))


def _listed(values: Iterable[Any]) -> str:
    shown = [brief(value) for value in values if value is not None]
    return ", ".join(shown[:3]) + ", …" * (len(shown) > 3)
