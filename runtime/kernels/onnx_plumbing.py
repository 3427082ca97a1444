"""ONNX's constants and optionals. An optional that has a value is that value. All other ops are borrowed."""

from collections.abc import Sequence

import numpy as np

from ...graph.node import ARGUMENT, OMITTED
from ...graph.tensors import numpy_type
from ..state import State
from ..tokens import Task
from ..values import ABSENT, Opaque, Value
from .plumbing import const, placeholder
from .registry import Unsupported, stateful_kernel


@stateful_kernel("Constant", ARGUMENT, dialect="onnx")
def constant_or_input(state: State, task: Task) -> Sequence[Value]:
    """Sparse constants, and types that NumPy lacks, are left to ONNX to decode."""
    if not task.actor.traits.constant:
        return placeholder(state, task)
    operation = task.actor.operation
    if not operation.constants:
        tensor = operation.dialect.constant_value(operation.node)
        if tensor is None or numpy_type(tensor.dtype) is None or str(tensor.dtype) == "bfloat16":
            raise Unsupported
    return const(state, task)


@stateful_kernel(OMITTED, "Optional", dialect="onnx")
def optional(state: State, task: Task, value: Value = ABSENT) -> Sequence[Value]:
    return (value,)


@stateful_kernel("OptionalHasElement", dialect="onnx")
def has_element(state: State, task: Task, value: Value = ABSENT) -> Sequence[Value]:
    if type(value) is Opaque:
        raise Unsupported
    return (np.bool_(value is not ABSENT),)


@stateful_kernel("OptionalGetElement", dialect="onnx")
def get_element(state: State, task: Task, value: Value) -> Sequence[Value]:
    if value is ABSENT:
        raise ValueError("the optional has no value")
    return (value,)
