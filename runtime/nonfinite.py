"""Stops a run at the first NaN or infinity.

An infinity that a constant spells out, as masks and bounds do, is deliberate. So it stops nothing, nor do
the nodes that hand it on, until it turns into a NaN.
"""

from collections.abc import Sequence

import numpy as np

from ..graph.node import ARGUMENT
from .faults import Fault
from .plan import UNBOUND
from .tokens import Task, tag_words
from .values import Ref, Resource, Value, Variable, content_of, is_array


def check_finite(task: Task) -> None:
    """For a task that has just fired. Outputs that nothing reads may be scratch space, and are skipped."""
    actor = task.actor
    if task.dead or task.outputs is None:
        return
    ports = {0, *(port for port, _, _ in actor.readers)}
    made = [task.outputs[port] for port in ports if 0 <= port < len(task.outputs)]
    writes = actor.operation.writes_state and actor.op != ARGUMENT
    written = sorted(actor.operation.state_slots) if writes else ()
    made += [task.inputs[slot] for slot in written if slot < len(task.inputs)]
    for array in filter(_is_float, map(content_of, made)):
        if np.isfinite(array).all():
            continue
        has_nan = bool(np.isnan(array).any())
        if has_nan or not _hands_on_infinity(task, written):
            raise _fault(task, array, has_nan)


def _is_float(value: Value) -> bool:
    return is_array(value) and value.dtype.kind in "fc"


def _hands_on_infinity(task: Task, written: Sequence[int]) -> bool:
    actor = task.actor
    if actor.op == ARGUMENT:
        return bool(actor.node.function) or (actor.index == UNBOUND and actor.traits.constant)
    if actor.traits.constant or actor.traits.recv or actor.control:
        return True
    read = [content_of(value) for value in task.inputs]
    if written and type(task.inputs[0]) in (Ref, Variable):
        del read[0]  # It has been overwritten.
    return any(isinstance(each, Resource) or (_is_float(each) and np.isinf(each).any()) for each in read)


def _fault(task: Task, array: np.ndarray, has_nan: bool) -> Fault:
    node, tag = task.actor.node, task.iteration.tag
    wrong = np.isnan(array) if has_nan else np.isinf(array)
    verb = "is fed" if task.actor.op == ARGUMENT and task.actor.index != UNBOUND else "gave"
    message = f"`{node.name}` {verb} the first {'NaN' if has_nan else 'infinity'}"
    if tag:
        message += f" in {tag_words(tag)}"
    if array.ndim:
        first = [int(index) for index in np.unravel_index(wrong.argmax(), array.shape)]
        message += f": {np.count_nonzero(wrong):,} of {array.size:,} elements, starting at {first}"
    return Fault("not-finite", f"{message}.", node)
