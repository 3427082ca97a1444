"""What can be watched during a run."""

from .tokens import Iteration, Task


class Observer:
    """Hears of everything and does nothing. A run without one does not even make the calls."""

    def opened(self, iteration: Iteration) -> None: ...

    def closed(self, iteration: Iteration) -> None: ...

    def emitted(self, task: Task, iteration: Iteration) -> None:
        """The outputs of `task` are about to reach its readers in `iteration`."""

    def queued(self, task: Task) -> None: ...

    def started(self, task: Task) -> None: ...

    def fired(self, task: Task) -> None:
        """All that follows from the firing has happened. A task with no outputs yet will fire again."""
