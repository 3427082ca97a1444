"""Computes one live node whose inputs are known by a kernel, ours or a borrowed one; and else opaquely."""

from collections.abc import Sequence

import numpy as np

from ..graph import LimitError
from ..isolation.worker import ForeignError, NoKernel
from .faults import Fault
from .kernels import LARGEST, TooLarge, Unsupported
from .kernels.plumbing import kernel_by_traits
from .opaque import opaque_outputs
from .state import COUNTED_BYTES, State
from .tokens import Task
from .values import (
    ABSENT,
    ARRAY_TYPES,
    TensorSequence,
    Value,
    byte_count,
    dereferenced,
    is_array,
    plain_value,
)


def evaluate(state: State, task: Task) -> Sequence[Value]:
    actor, inputs = task.actor, task.inputs
    kernel, is_known = state.kernels.get(actor.op), True
    for value in inputs:
        if not isinstance(value, ARRAY_TYPES):
            keep = actor.operation.state_slots
            inputs = [each if slot in keep else dereferenced(each) for slot, each in enumerate(inputs)]
            is_known = all(map(is_array, inputs))
            break
    try:
        if kernel and is_known:
            return _as_outputs(state, kernel(actor.operation.attrs, *inputs))
        if stateful := state.stateful_kernels.get(actor.op) or kernel_by_traits(actor.traits):
            return stateful(state, task, *inputs)
        if kernel:
            return opaque_outputs(state, task, inputs)
    except TooLarge:
        return opaque_outputs(state, task, inputs)
    except Unsupported:
        pass
    except (Fault, LimitError, MemoryError):
        raise
    except Exception as error:  # Inputs of any shape reach NumPy, and users' kernels raise what they like.
        state.fail(task, str(error) or type(error).__name__)
        return opaque_outputs(state, task, inputs)
    return _borrowed_outputs(state, task, inputs) or opaque_outputs(state, task, inputs)


def _borrowed_outputs(state: State, task: Task, inputs: Sequence[Value]) -> Sequence[Value]:
    """Empty if the framework does not supply them."""
    borrower = state.borrower
    kernel = borrower.kernel(task)
    are_known = (is_array(each) or each is ABSENT or type(each) is TensorSequence for each in inputs)
    if not (kernel and all(are_known)):
        return ()
    try:
        outputs = kernel([plain_value(each) for each in inputs], borrower.waiting)
    except NoKernel as error:
        borrower.give_up(task)
        complaint = f"is left opaque, as its framework cannot run it here: {error}"
        state.warn("no-kernel", complaint.rstrip("."), task)
        return ()
    except ForeignError as error:
        state.fail(task, str(error))
        return ()
    if (largest := LARGEST.get()) and any(is_array(output) and output.size > largest for output in outputs):
        return ()
    return [_received(state, each) for each in outputs]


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
        state.hold(array, array.nbytes)
    return array


def _received(state: State, output: Value) -> Value:
    if output is None:
        return ABSENT
    if isinstance(output, list):
        return TensorSequence(_received(state, item) for item in output)
    if (size := byte_count(output)) > COUNTED_BYTES:
        state.hold(output, size)
    return output if output.ndim or output.dtype.kind in "OV" else output[()]
