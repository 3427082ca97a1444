"""Variables, by reference or by resource handle. Each is known by `shared_name`, or else by its node."""

from collections.abc import Sequence

import numpy as np

from ...dialects.tensorflow.storage import storage_name
from ...graph.dtypes import UNKNOWN
from ...graph.tensors import numpy_type
from ...graph.values import Shape
from ..state import State
from ..tokens import Task
from ..values import Opaque, Ref, Value, Variable, is_array
from .registry import KERNELS, Unsupported, stateful_kernel

REFERENCE_VARIABLES = frozenset({"Variable", "VariableV2", "TemporaryVariable"})


def _declared(state: State, task: Task) -> Variable:
    node = task.actor.node
    container, name = node.attr("container", ""), storage_name(node)
    variable = state.variable(f"{container}:{name}" if container else name)
    if not variable.has_value and (stored := state.borrower.weights.get(node.name)) is not None:
        _restore(state, task, variable, stored)
    return variable


def _restore(state: State, task: Task, variable: Variable, stored: np.ndarray) -> None:
    node = task.actor.node
    dtype, shape = node.attr("dtype", UNKNOWN), node.attr("shape", Shape(None))
    if stored.dtype != numpy_type(dtype) or (shape.dims and not shape.allows(stored.shape)):
        found = f"{stored.dtype}{list(stored.shape)}"
        state.warn("checkpoint-unread", f"is {dtype}{shape}, but the checkpoint holds {found}", task)
    else:
        variable.value = stored if stored.ndim or stored.dtype == object else stored[()]
        variable.is_restored = True


def _variable(state: State, handle: Value) -> Variable:
    variable = state.variable_behind(handle)
    if variable is None:
        raise TypeError("its first input must be a variable, but is a value")
    return variable


@stateful_kernel(*REFERENCE_VARIABLES)
def reference_variable(state: State, task: Task) -> Sequence[Value]:
    return (Ref(_declared(state, task)),)


@stateful_kernel("VarHandleOp")
def resource_variable(state: State, task: Task) -> Sequence[Value]:
    return (_declared(state, task),)


@stateful_kernel("ReadVariableOp", "DestroyTemporaryVariable")
def read(state: State, task: Task, handle: Value) -> Sequence[Value]:
    return (_variable(state, handle).value,)


@stateful_kernel("IsVariableInitialized", "VarIsInitializedOp")
def is_initialized(state: State, task: Task, handle: Value) -> Sequence[Value]:
    """A variable with no known value may have been restored from a checkpoint that is not at hand."""
    variable = _variable(state, handle)
    return (np.True_ if variable.has_value else Opaque.made("IsInitialized", [variable]),)


@stateful_kernel("Assign", "AssignVariableOp")
def assign(state: State, task: Task, handle: Value, value: Value) -> Sequence[Value]:
    variable = _variable(state, handle)
    state.write(task, variable, value)
    return () if task.actor.op.endswith("VariableOp") else (Ref(variable),)


@stateful_kernel("AssignAdd", "AssignAddVariableOp", "AssignSub", "AssignSubVariableOp")
def update(state: State, task: Task, handle: Value, change: Value) -> Sequence[Value]:
    old, op = _variable(state, handle).value, "Add" if "Add" in task.actor.op else "Sub"
    if not (is_array(old) and is_array(change)):
        return assign(state, task, handle, Opaque.made(op, [old, change]))
    if old.shape != change.shape:
        raise ValueError(f"the variable has shape {list(old.shape)}, but the change has {list(change.shape)}")
    return assign(state, task, handle, KERNELS[op]({}, old, change))


@stateful_kernel("ResourceGather")
def resource_gather(state: State, task: Task, handle: Value, indices: Value) -> Sequence[Value]:
    value = _variable(state, handle).value
    if not (is_array(value) and is_array(indices)) or value.dtype == object:
        raise Unsupported
    return (KERNELS["Gather"](task.actor.operation.attrs, value, indices),)
