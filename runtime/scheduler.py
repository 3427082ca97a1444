"""The order in which ready nodes fire. Any order is legal."""

from collections import deque
from random import Random

from .tokens import Task


class Scheduler:
    """First in, first out: the order that is easiest to follow."""

    def __init__(self) -> None:
        self._ready: deque[Task] = deque()

    def push(self, task: Task) -> None:
        self._ready.append(task)

    def pop(self) -> Task | None:
        return self._ready.popleft() if self._ready else None


class RandomScheduler(Scheduler):
    def __init__(self, seed: int) -> None:
        self._tasks: list[Task] = []
        self._random = Random(seed).random

    def push(self, task: Task) -> None:
        self._tasks.append(task)

    def pop(self) -> Task | None:
        tasks = self._tasks
        if not tasks:
            return None
        at = int(self._random() * len(tasks))
        tasks[at], tasks[-1] = tasks[-1], tasks[at]
        return tasks.pop()


def seeded(seed: int) -> Scheduler:
    return RandomScheduler(seed) if seed else Scheduler()
