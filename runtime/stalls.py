"""Says who waits for whom, when nothing is ready and the run is not over."""

from ..dialects.tensorflow import channel_of
from .executor import Executor
from .faults import Fault
from .rendezvous import Message
from .survey import survey_of
from .tokens import Task, tag_words

_MOST_NAMED = 3


def stall_of(executor: Executor) -> Fault:
    waiting = list(executor.rendezvous.waiting.values())
    if not waiting:
        frame = next(iter(executor.half_entered))
        absent = sorted(actor.node for actor in frame.missing_enters)
        message = f"Frame ‘{frame.name}’ cannot end, because its Enter `{absent[0].name}` never fired."
        return Fault("never-fired", message, *absent)
    # The earliest wait between two devices is the cause; later ones follow from it.
    earliest: dict[tuple[str, str], Task] = {}
    for task in waiting:
        message = Message.of(task)
        earliest.setdefault((message.target, message.source), task)
    waits = [_wait_words(executor, task) for task in list(earliest.values())[:_MOST_NAMED]]
    nodes = {task.actor.node.id: task.actor.node for task in (*earliest.values(), *waiting)}
    return Fault("deadlock", f"Deadlock: {'; '.join(waits)}.", *nodes.values())


def _wait_words(executor: Executor, task: Task) -> str:
    node, message = task.actor.node, Message.of(task)
    words = f"{message.target} waits at `{node.name}` for {message.source} to send `{message.tensor}`"
    if message.tag:
        words += f" in {tag_words(message.tag)}"
    if channel_of(node) not in survey_of(executor.state.graph, node.function).senders:
        words += ", but the graph has no such Send"
    return words
