"""Reads a predicate or a branch index, whether it is a number or opaque."""

from .choices import choices_for
from .kernels.arithmetic import to_bool
from .state import State
from .tokens import Task
from .values import Opaque, Value, dereferenced, is_array


def is_true(state: State, task: Task, predicate: Value, trip: int | None = None) -> bool:
    """`trip` is given where the predicate decides whether a loop goes on."""
    predicate = _scalar(state, task, dereferenced(predicate), "predicate", "b")
    if type(predicate) is Opaque:
        truth = bool(state.chooser.truth(predicate, task.actor.node.id, task.iteration.tag, trip or 0))
        if state.probe and trip is None and (task.actor.site, not truth) not in state.detours:
            state.detours[task.actor.site, not truth] = choices_for(predicate, not truth)
    else:
        truth = bool(predicate)
    most_trips = state.probe and state.probe.most_trips
    return truth and not (trip and most_trips and trip >= most_trips)


def truthiness(value: Value) -> Value:
    """If and While accept any tensor as a predicate."""
    return to_bool({}, value) if is_array(value) else value


def branch_index(state: State, task: Task, index: Value, branches: int) -> int:
    """An index out of range takes the last branch."""
    index = _scalar(state, task, dereferenced(index), "branch index", "iu")
    if type(index) is Opaque:
        if state.probe and (task.actor.site, 0) not in state.detours:
            state.detours.update(((task.actor.site, way), {index.name: way}) for way in range(branches))
        return state.chooser.index(index, branches, task.actor.node.id, task.iteration.tag)
    return int(index) if 0 <= index < branches else branches - 1


def _scalar(state: State, task: Task, value: Value, role: str, dtype_kinds: str) -> Value:
    if type(value) is Opaque or (is_array(value) and not value.ndim and value.dtype.kind in dtype_kinds):
        return value
    found = f"{value.dtype}{list(value.shape)}" if is_array(value) else repr(value)
    state.fail(task, f"its {role} must be one {'bool' if dtype_kinds == 'b' else 'integer'}, but is {found}")
    return Opaque.made(role, [value])
