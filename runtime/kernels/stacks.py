"""The stacks on which a loop saves values for its gradient."""

from collections.abc import Sequence

from ..state import State
from ..tokens import Task
from ..values import Resource, Value, is_array
from .registry import Unsupported, stateful_kernel


class Stack(Resource):
    def __init__(self, name: str, capacity: int) -> None:
        self.name, self.capacity = name, capacity
        self.items: list[Value] = []


@stateful_kernel("Stack", "StackV2")
def stack(state: State, task: Task, capacity: Value = None) -> Sequence[Value]:
    return (Stack(state.label(task.actor.node), int(capacity) if is_array(capacity) else -1),)


def _stack(handle: Value) -> Stack:
    if type(handle) is not Stack:
        raise Unsupported
    return handle


@stateful_kernel("StackPush", "StackPushV2")
def push(state: State, task: Task, handle: Value, value: Value) -> Sequence[Value]:
    target = _stack(handle)
    if len(target.items) == target.capacity:
        raise OverflowError(f"the stack is full at {target.capacity} items")
    target.items.append(value)
    return (value,)


@stateful_kernel("StackPop", "StackPopV2")
def pop(state: State, task: Task, handle: Value) -> Sequence[Value]:
    if not _stack(handle).items:
        raise IndexError("the stack is empty")
    return (handle.items.pop(),)


@stateful_kernel("StackClose", "StackCloseV2", "TensorArrayCloseV3")
def close(state: State, task: Task, handle: Value) -> Sequence[Value]:
    return ()
