"""Computes one live node: by its kernel if it has one and its inputs are known, and else opaquely."""

from collections.abc import Sequence

import numpy as np

from ..graph import LimitError
from .faults import Fault
from .kernels import KERNELS, STATEFUL_KERNELS, Unsupported
from .opaque import opaque_outputs
from .state import COUNTED_BYTES, State
from .tokens import Task
from .values import ARRAY_TYPES, Value, dereferenced, is_array


def evaluate(state: State, task: Task) -> Sequence[Value]:
    actor, inputs = task.actor, task.inputs
    kernel, is_known = KERNELS.get(actor.op), True
    for value in inputs:
        if not isinstance(value, ARRAY_TYPES):
            keep = actor.operation.state_slots
            inputs = [each if slot in keep else dereferenced(each) for slot, each in enumerate(inputs)]
            is_known = all(map(is_array, inputs))
            break
    try:
        if kernel and is_known:
            return _as_outputs(state, kernel(actor.operation.attrs, *inputs))
        if stateful := STATEFUL_KERNELS.get(actor.op):
            return stateful(state, task, *inputs)
    except Unsupported:
        pass
    except (Fault, LimitError, MemoryError):
        raise
    except Exception as error:  # Inputs of any shape reach NumPy, and users' kernels raise what they like.
        state.fail(task, str(error) or type(error).__name__)
    return opaque_outputs(state, task, inputs)


def _as_outputs(state: State, returned: Value) -> Sequence[Value]:
    if isinstance(returned, np.generic) and type(returned) is not np.bytes_:
        return (returned,)
    if returned is None:
        return ()
    return [_as_array(state, each) for each in (returned if isinstance(returned, tuple) else (returned,))]


def _as_array(state: State, value: Value) -> Value:
    array = np.asarray(value, object if isinstance(value, bytes | str) else None)
    if array.dtype.kind in "SU" or (array.dtype == object and isinstance(value, str)):
        texts = [item.encode() if isinstance(item, str) else bytes(item) for item in array.flat]
        return np.array(texts, object).reshape(array.shape)
    if array.nbytes > COUNTED_BYTES and array.base is None:
        state.hold(array)
    return array
