"""One run, counted."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from ...graph import Graph, Output
from ...runtime.observer import Observer
from ...runtime.running import execute
from ...runtime.settings import Settings
from ...runtime.tokens import Iteration, Task
from ...runtime.values import DEAD

_MOST_FIRINGS = 100_000


def spelled(value: object) -> str:
    """As the Run view and JSON spell it."""
    return "dead" if value is DEAD else {"True": "true", "False": "false"}.get(str(value), str(value))


class Tally(Observer):
    def __init__(self, graph: Graph, feeds: Mapping[str, Any]) -> None:
        self.tokens: dict[Output, list[str]] = defaultdict(list)
        """What each output gave, in order: a value, or `dead`."""
        self.instances: Counter[str] = Counter()
        """By frame name."""
        self.iterations = 0
        self.most_open = 0
        """The most iterations that one frame had open at once."""
        self.result = execute(graph, Settings(feeds, max_steps=_MOST_FIRINGS), observer=self)
        self.values = [spelled(value) for value in self.result.values.values()]

    def opened(self, iteration: Iteration) -> None:
        if iteration.frame.parent:
            self.iterations += 1
            self.instances[iteration.frame.name] += iteration.number == 0
            self.most_open = max(self.most_open, len(iteration.frame.iterations))

    def fired(self, task: Task) -> None:
        for port, value in enumerate(task.outputs or ()):
            self.tokens[task.actor.node.out(port)].append(spelled(value))
