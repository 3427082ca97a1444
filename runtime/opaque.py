"""Runs an op without computing it. Its outputs are named after the op, its attributes and its inputs.

State is followed all the same: an op reads each variable, queue or table that it is handed, and one that may
write leaves an opaque value there. A stateful op with no such input gives a new value at each node and trip.
"""

from collections.abc import Sequence

from ..graph.dtypes import RESOURCE
from .choices import operands_to_keep
from .state import State
from .tokens import Task, trips
from .values import Opaque, Ref, Value, dereferenced, digest, encoded, fingerprint


def opaque_outputs(state: State, task: Task, inputs: Sequence[Value]) -> list[Value]:
    actor, operation = task.actor, task.actor.operation
    handles = (inputs[slot] for slot in sorted(operation.state_slots) if slot < len(inputs))
    touched = [variable for handle in handles if (variable := state.variable_behind(handle))]
    parts = [
        fingerprint(v if at in operation.state_slots else dereferenced(v)) for at, v in enumerate(inputs)
    ]
    if operation.is_commutative:
        parts.sort()
    parts += [fingerprint(variable.value) for variable in touched]
    is_handle = operation.output_types[:1] == [RESOURCE]
    if operation.is_stateful and not touched:
        where = () if is_handle else trips(task.iteration.tag)
        parts.append(encoded(f"{operation.attrs.get('shared_name') or state.label(actor.node)}{where}"))
    key = digest([operation.identity, *parts])

    def made(role: str) -> Opaque:
        return Opaque(digest([key, role.encode()]), operation.name)

    if operation.writes_state:
        for position, variable in enumerate(touched):
            state.write(task, variable, made(f"state {position}"))
    elif operation.is_stateful and not touched and not is_handle:
        kind = "source" if operation.effect.only_makes_a_value else "call"
        state.log(task, kind, operation.name, made("effect"))
    if operands := operands_to_keep(actor.op, [dereferenced(value) for value in inputs]):
        depth = 1 + max(each.depth if type(each) is Opaque else 0 for each in operands)
        return [Opaque(key, actor.op, operands=operands, depth=depth)]
    outputs: list[Value] = [made(str(port)) for port in range(actor.width or 1)]
    if touched and operation.returns_reference:
        outputs[0] = Ref(touched[0])
    return [] if operation.outputs == [] else outputs
