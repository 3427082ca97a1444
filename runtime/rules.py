"""The firing rule of each op that steers tokens. Any other op is dead if an input is, and else computes."""

from collections.abc import Mapping

import numpy as np

from ..dialects import dialect_of
from ..dialects.tensorflow import kinds
from ..graph import Graph, Node
from ..graph.dialect import Feature
from ..graph.dtypes import UNKNOWN
from ..graph.node import ARGUMENT, CONTROL_RESULT, RESULT
from .branching import branch_index, is_true
from .calls import call
from .evaluation import evaluate
from .executor import Executor, Rule
from .faults import Fault, invalid
from .kernels import kernels_of, stateful_kernels_of
from .kernels.plumbing import kernel_by_traits
from .plan import MOST_OUTPUTS, UNBOUND
from .rendezvous import Message
from .tokens import Task
from .values import DEAD, Opaque, Value, dereferenced

KEEPS_REFERENCES = frozenset(op for op in kinds.CONTROL_FLOW | kinds.IDENTITY if op.startswith("Ref"))


def compute(executor: Executor, task: Task) -> None:
    if task.dead:
        executor.complete(task, task.actor.all_dead)
    elif task.actor.control or ((probe := executor.state.probe) and task.actor.operation.functions):
        call(executor, task)
    elif probe and probe.adjust:
        executor.complete(task, probe.adjust(task, evaluate(executor.state, task)))
    else:
        executor.complete(task, evaluate(executor.state, task))


def _passed_on(task: Task, slot: int = 0) -> Value:
    if task.dead:
        return DEAD
    value = task.inputs[slot]
    return value if task.actor.op in KEEPS_REFERENCES else dereferenced(value)


def switch(executor: Executor, task: Task) -> None:
    """One output gets the value and the others are dead. The control output is live either way."""
    node, state = task.actor.node, executor.state
    branches = 2 if node.op in kinds.SWITCH else node.attr("num_outs", task.actor.width)
    if not 0 < branches <= MOST_OUTPUTS:
        raise invalid(f"`{node.name}` cannot have {branches} outputs.", node)
    outputs = [DEAD] * branches
    if not task.dead:
        if node.op in kinds.SWITCH:
            taken = int(is_true(state, task, task.inputs[1]))
        else:
            taken = branch_index(state, task, task.inputs[1], branches)
        outputs[taken] = _passed_on(task)
        state.covered.add((task.actor.site, taken))
    executor.complete(task, outputs)


def merge(executor: Executor, task: Task) -> None:
    """Forwards the first live input, and its position."""
    if not task.dead:
        for slot, value in enumerate(task.inputs):
            if value is not None and value is not DEAD:
                executor.complete(task, (_passed_on(task, slot), np.int32(slot)))
                return
    task.dead = True
    executor.complete(task, (DEAD, DEAD))


def enter(executor: Executor, task: Task) -> None:
    """Delivers to the first iteration of a frame or, if constant, to every iteration present and future."""
    name, window, is_constant = task.actor.entry
    if window < 1:
        node = task.actor.node
        raise invalid(f"`{node.name}` allows {window} parallel iterations; at least 1 is needed.", node)
    frame = executor.child_frame(task.iteration, name, window)
    if frame.window != window:
        complaint = f"asks for {window} parallel iterations, but the first Enter set {frame.window}"
        executor.state.warn("parallel-iterations-differ", complaint, task)
    task.outputs = (_passed_on(task),)
    if is_constant:
        frame.invariants.append(task)
    for iteration in frame.iterations if is_constant else (frame.iterations[0],):
        executor.emit(task, iteration)
    executor.note_entry(frame, task.actor)
    executor.release(task.iteration)


def exit_(executor: Executor, task: Task) -> None:
    """A live token leaves at once. A dead one is held, and leaves only if this iteration is the last."""
    iteration, frame = task.iteration, task.iteration.frame
    if frame.parent is None:
        raise invalid(f"`{task.actor.node.name}` is an Exit, but is in no loop.", task.actor.node)
    task.outputs = (_passed_on(task),)
    if not task.dead:
        executor.emit(task, frame.parent)
    elif iteration.number == frame.newest:
        frame.dead_exits.append(task)
    executor.release(iteration)


def next_iteration(executor: Executor, task: Task) -> None:
    """A live token goes to the next iteration, once there is room for it. A dead one is swallowed."""
    iteration, frame = task.iteration, task.iteration.frame
    task.outputs = (_passed_on(task),)
    if not task.dead:
        if frame.parent is None:
            raise invalid(f"`{task.actor.node.name}` is a NextIteration, but is in no loop.", task.actor.node)
        if iteration.next or len(frame.iterations) < frame.window:
            executor.emit(task, iteration.next or executor.open_next(frame))
        else:
            frame.deferred.append(task)
    executor.release(iteration)


def loop_cond(executor: Executor, task: Task) -> None:
    """An identity. An opaque predicate is decided here, so that every Switch and device gets one answer."""
    if task.dead:
        executor.complete(task, (DEAD,))
    else:
        goes_on = is_true(executor.state, task, task.inputs[0], task.iteration.number)
        executor.complete(task, (np.bool_(goes_on),))


def control_trigger(executor: Executor, task: Task) -> None:
    task.dead = False
    executor.complete(task, ())


def send(executor: Executor, task: Task) -> None:
    """Runs even when dead. Only the deadness of its data crosses; a reference is read by its consumer."""
    if task.actor.sends_message:
        executor.rendezvous.send(task, task.inputs[0])
    executor.complete(task, ())


def recv(executor: Executor, task: Task) -> None:
    """Runs even when dead. A dead message kills its data output, and leaves its control output as it was."""
    node = task.actor.node
    if node.attr("client_terminated", False):
        executor.complete(task, (Opaque.input(node.attr("tensor_name", node.name)),))
        return
    message: Message | None = task.resume or executor.rendezvous.receive(task)
    if message:
        task.resume = message
        sent = executor.state.graph[message.node].attr("T", UNKNOWN).base
        expected = node.attr("tensor_type", UNKNOWN).base
        if sent and expected and sent != expected:
            raise invalid(f"`{node.name}` expects {expected}, but is sent {sent}.", node)
        executor.complete(task, (DEAD if task.dead else message.value,))


def argument(executor: Executor, task: Task) -> None:
    """A feed may stand in for any one output of its node, and has readers only there."""
    arguments, actor = task.iteration.frame.activation.arguments, task.actor
    if actor.index == UNBOUND:  # An input of the graph that nobody fed, or one that has a value of its own.
        compute(executor, task)
        return
    value = arguments[actor.index]
    executor.complete(task, (value,) * max(actor.width, 1))


def result(executor: Executor, task: Task) -> None:
    results, actor = task.iteration.frame.activation.results, task.actor
    if task.inputs and actor.index != UNBOUND:
        earlier = results[actor.index]
        if earlier is None or earlier is DEAD:
            # A fetched reference is read when the whole run ends.
            results[actor.index] = (
                task.inputs[0] if not (task.dead or actor.node.function) else _passed_on(task)
            )
        elif not task.dead:
            message = f"`{actor.node.name}` is inside a loop, so it has more than one value to fetch."
            raise Fault("fetch-in-loop", message, actor.node)
    executor.complete(task, ())


def control_result(executor: Executor, task: Task) -> None:
    executor.complete(task, ())


_FUNCTION_RULES: dict[str, Rule] = {ARGUMENT: argument, RESULT: result, CONTROL_RESULT: control_result}

RULES: dict[str, Rule] = {
    **dict.fromkeys(kinds.ANY_SWITCH, switch),
    **dict.fromkeys(kinds.MERGE, merge),
    **dict.fromkeys(kinds.ENTER, enter),
    **dict.fromkeys(kinds.EXIT, exit_),
    **dict.fromkeys(kinds.NEXT_ITERATION, next_iteration),
    **dict.fromkeys(kinds.LOOP_COND, loop_cond),
    **dict.fromkeys(kinds.SEND, send),
    **dict.fromkeys(kinds.RECV, recv),
    "ControlTrigger": control_trigger,
    **_FUNCTION_RULES,
}


def rules_for(graph: Graph) -> Mapping[str, Rule]:
    return RULES if Feature.TOKEN_FLOW in dialect_of(graph).features else _FUNCTION_RULES


def can_compute(graph: Graph, node: Node) -> bool:
    """Whether passlens has a rule or a kernel for the node. See also `borrowing.can_borrow`."""
    dialect = dialect_of(graph)
    tables = (rules_for(graph), kernels_of(dialect.name), stateful_kernels_of(dialect.name))
    is_listed = node.is_implicit or any(node.op in table for table in tables)
    return is_listed or bool(dialect.control(graph, node) or kernel_by_traits(dialect.traits(node)))
